"""The modules' C library gives glibc's results, and carries real libraries."""

import math
import re
import tempfile

import pytest

from machine import BUILD, Machine
from objects import compile_object, link_for_host, run

GROUPS = ["integer_formats", "other_formats", "float_formats", "float_parsing", "integer_parsing",
          "scanning", "strings", "characters", "random_numbers", "sorting", "dates", "jumps",
          "options"]
# Of glibc 2.38, for a host that is older.
NEWER_NAMES = {"__strlcpy_chk", "__strlcat_chk",
               *(f"__isoc23_{kind}scanf" for kind in ("", "f", "s", "v", "vf", "vs")),
               *(f"__isoc23_strto{kind}" for kind in ("l", "ll", "ul", "ull", "imax", "umax"))}
# glibc's own results are up to 2 units in the last place off, or 4 for cbrt.
MATH_TOLERANCE = 4
EXACT_FUNCTIONS = ("fabs", "rint", "floor", "ceil", "trunc", "round", "sqrt", "fmod", "remainder",
                   "exponent_of", "fraction_of", "scaled_down", "single_precision")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libc")
    builds = {"probe": ("libc_probe.c", "-O1 -fno-builtin"),
              "fortified": ("libc_probe.c", "-O2 -D_FORTIFY_SOURCE=3 -fstack-protector-all"),
              "math": ("math_probe.c", "-O1 -fno-builtin"),
              "tool": ("small_tool.c", "-O2"),
              "heap": ("heap_check.c", "-O1 -fno-builtin"),
              "own_malloc": ("own_malloc.c", "-O1 -fno-builtin"),
              "lua": ("with_lua.c", "-O2", "gcc", ["-llua5.4"]),
              "sqlite": ("with_sqlite.c", "-O2", "gcc", ["-lsqlite3"])}
    return {name: compile_object(folder / f"{name}.o", *build) for name, build in builds.items()}


@pytest.fixture(scope="module")
def machine(files):
    with Machine(files=files, memory=128, screen=False) as booted:
        yield booted


@pytest.fixture(scope="module")
def on_glibc(files):
    return {name: link_for_host(files[name], files[name].parent)
            for name in ("probe", "fortified", "math")}


@pytest.mark.parametrize("build, group", [
    *(("probe", group) for group in GROUPS),
    *(("fortified", group) for group in ("other_formats", "strings", "jumps"))])
def test_results_equal_glibcs(machine, on_glibc, build, group):
    if machine.command(f"Run {build} {group}") != run(on_glibc[build], group):
        ours = machine.command(f"Run {build} {group} verbose").split("\n")
        theirs = run(on_glibc[build], group, "verbose").split("\n")
        pytest.fail(f"ours, glibc's: {[p for p in zip(ours, theirs) if p[0] != p[1]][:8]}")


def agree(name, ours, theirs):
    if name.startswith(EXACT_FUNCTIONS) or not math.isfinite(theirs) or theirs == 0:
        return ours.hex() == theirs.hex()
    return abs(ours - theirs) <= MATH_TOLERANCE * math.ulp(theirs)


def math_differences(*outputs):
    ours, theirs = ({(name, index): float.fromhex(value)
                     for name, *values in map(str.split, output.splitlines())
                     for index, value in enumerate(values)} for output in outputs)
    assert ours.keys() == theirs.keys() and len(ours) > 3000
    return [(key, ours[key], theirs[key]) for key in ours
            if not agree(key[0], ours[key], theirs[key])]


def test_math_agrees_with_glibc(machine, on_glibc):
    assert math_differences(machine.command("Run math"), run(on_glibc["math"])) == []


def test_each_function_is_there_under_every_name_that_glibcs_headers_give_it():
    with tempfile.NamedTemporaryFile() as names:
        run("objcopy", "-Obinary", "-j.rodata.export_names",
            BUILD / "kernel/kernel/libc/export_list.o", names.name)
        ours = set(names.read().decode().split("\0"))
    library = run("gcc", "-print-file-name=libc.so.6").strip()
    theirs = set(re.findall(r" (\w+)@", run("nm", "-D", "--defined-only", library))) | NEWER_NAMES
    forms = "__{}_chk", "__{}_2", "__isoc99_{}", "__isoc23_{}", "{}64", "{}_unlocked"
    wanted = {form.format(name) for name in ours for form in forms} & theirs
    assert len(wanted) > 70 and wanted - ours <= {"strtof64"}  # no form of strtof


def test_a_command_line_tool_starts_afresh_and_reports_as_usual(machine):
    for _ in range(2):
        assert machine.command("Run tool one -n 5 two") == "n=5, then one; some time used\n"
    assert machine.command("Run tool -q").splitlines() == [
        "tool: invalid option -- 'q'", "tool: bad option q", "ERROR: tool returned 2"]
    assert machine.command("Run tool").startswith("tool: no input: Invalid argument\n")


def test_the_heap_keeps_contents_and_joins_what_is_freed(machine):
    assert machine.command("Run heap") == "heap checked\n"


def test_a_module_can_take_all_memory_and_it_comes_back(machine):
    machine.command("Run heap all")
    free = machine.free_memory()
    taken = int(machine.command("Run heap all").split()[0])
    assert free - 4096 < taken < free
    assert machine.free_memory() == free


def test_a_modules_own_definitions_win(machine):
    assert machine.command("Run own_malloc") == "0 16 copy 4\n"


def test_lua_runs_unchanged(machine):
    script = ("local t = {} for i = 1, 500 do t[i] = ('%05.1f'):format(i * 37 % 500 / 2) end "
              "table.sort(t) print(t[500], 2^0.5, pcall(error, 'caught')) "
              "print(os.date('!%F', 86400 * 365), io.read(), io.open('x'))")
    assert machine.command(f'Run lua "{script}"').partition("Note:")[0] == (
        "249.5\t1.4142135623731\tfalse\tcaught\n"
        "1971-01-01\tnil\tnil\tx: No such file or directory\t2\n")


def test_sqlite_runs_unchanged(machine):
    query = ("create table t as with recursive n(i) as (select 1 union all select i + 1 from n "
             "where i < 2000) select i, hex(randomblob(8)) h from n; create index x on t(h); "
             "select count(distinct h), sum(i), pow(2, 10) from t")
    assert machine.command(f'Run sqlite "{query}"').startswith(
        '2000|2001000|1024.0\nNote: It found no file "/dev/urandom".\n')
