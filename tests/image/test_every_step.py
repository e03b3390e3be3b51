"""The unwinder at every instruction that known_stacks.c runs, against the calls really made."""

import json

import pytest

from images import BUILT, HERE, run, tables

NO_TABLES = "-fno-asynchronous-unwind-tables"
BUILDS = [f"{compiler} {flags}" for compiler in ("gcc", "clang")
          for flags in ("-O0", "-O2", "-Os", "-O2 -fcf-protection -fno-omit-frame-pointer")]


def step_through(folder, build):
    library = folder / "known.so"
    run(*build.split(), "-shared", "-fPIC", "-Wl,-Bsymbolic", HERE / "known_stacks.c", "-o", library)
    counts = json.loads(run(BUILT / "stepper", library).stdout)
    assert counts["wrong"] == 0 and counts["steps"] > 500, counts
    return library, counts


@pytest.mark.parametrize("build", BUILDS)
def test_by_eh_frame(tmp_path, build):
    library, counts = step_through(tmp_path, f"{build} -fstack-clash-protection")
    assert counts["lost"] == 0
    rows = json.loads(tables("libdw", library).stdout)
    assert rows["wrong"] == 0
    if build == "gcc -O2":
        assert rows["r10"] and rows["r11"] and rows["at_rbp"]


@pytest.mark.parametrize("build", BUILDS)
def test_without_eh_frame(tmp_path, build):
    _, counts = step_through(tmp_path, f"{build} {NO_TABLES}")
    # gcc's realigned frame cannot be worked out from its code.
    assert counts["lost"] < (60 if build.startswith("gcc") else 1)
