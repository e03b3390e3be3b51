"""The check of the layers finds each kind of fault."""

import subprocess

import pytest

import layers


@pytest.mark.parametrize("source, header, fault", [
    ("profiler/view/a.c", "profiler/profile/tally.h", None),
    ("kernel/a.c", "profiler/base/port.h", None),
    ("profiler/image/a.c", "profiler/profile/tally.h", "higher layer"),
    ("profiler/image/a.c", "profiler/image/build/build.h", "higher layer"),
    ("profiler/host/cli/a.c", "shell/table.h", "higher layer"),
    ("kernel/cpu/a.c", "kernel/console/console.h", "higher layer"),
    ("profiler/base/a.c", "tests/unit/support/host.h", "no layer"),
    ("kernel/a.c", "profiler/record/session.h", "public headers"),
    ("profiler/view/a.c", "profiler/record/session.h", "live profile"),
])
def test_includes(tmp_path, source, header, fault):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f'#include "{header}"\n')
    found = list(layers.include_faults(tmp_path))
    assert [fault in line for line in found] == [True] * bool(fault)


def test_globals(tmp_path):
    for name, text in {"record/live": "int live; const int limit = 3;",
                       "view/reads": "extern int live; int f(void) { return live; }",
                       "view/keeps": "static int kept; int g(void) { return ++kept; }",
                       "view/pure": "extern const int limit; int h() { return limit; }"}.items():
        path = tmp_path / f"profiler/{name}.o"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".c").write_text(text)
        subprocess.run(["gcc", "-c", path.with_suffix(".c"), "-o", path], check=True)
    assert list(layers.global_faults(tmp_path, tmp_path)) == [
        "profiler/view/keeps.o uses the global kept", "profiler/view/reads.o uses the global live"]
