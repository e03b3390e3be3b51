"""The markers of tickprof.h, as compilers see them."""

import re
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).resolve().parents[2] / "profiler/include"
COMPILERS = [("gcc", "c", "c11"), ("clang", "c", "c99"), ("clang", "c++", "c++11")]
SOURCE = """
#include <tickprof.h>
int work(int);
int step(int count)
{
    PROF_EXPECT("step", 500);
    PROF_SCOPE("step");
    PROF_BEGIN("loop");
    for (int i = 0; i < count; i++) {
        PROF_SCOPE_AT(3, "third");
        PROF_BEGIN_AT(2, "second");
        if (work(i))
            return i;
        PROF_END_AT(2, "second");
    }
    PROF_END("loop");
    PROF_WORK("loop", "items", work(count));
    PROF_FRAME();
    return count;
}
"""


def compiled(source, folder, compiler, language, standard, *flags):
    output = folder / "step.o"
    subprocess.run([compiler, f"-x{language}", f"-std={standard}", "-Wall", "-Wextra", "-Wshadow",
                    "-pedantic", "-Werror", f"-I{INCLUDE}", *flags, "-c", "-", "-o", output],
                   input=source.encode(), check=True)
    return output.read_bytes()


@pytest.mark.parametrize("optimization", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", COMPILERS, ids=str)
def test_level_0_gives_the_object_code_of_no_markers(tmp_path, compiler, optimization):
    unmarked = compiled(re.sub(r"PROF_.*", "", SOURCE), tmp_path, *compiler, optimization)
    assert compiled(SOURCE, tmp_path, *compiler, optimization, "-DPROF_LEVEL=0") == unmarked
    assert compiled(SOURCE, tmp_path, *compiler, optimization) != unmarked


@pytest.mark.parametrize("compiler", COMPILERS, ids=str)
def test_a_level_keeps_the_markers_up_to_it(tmp_path, compiler):
    def names(*flags):
        code = compiled(SOURCE, tmp_path, *compiler, "-O2", *flags)
        return [name for name in ("loop", "second", "third") if name.encode() + b"\0" in code]

    assert names("-DPROF_LEVEL=1") == ["loop"]
    assert names("-DPROF_LEVEL=2") == ["loop", "second"]
    assert names() == ["loop", "second", "third"]
