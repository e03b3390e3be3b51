"""tickprof diff knows a function again, whatever its builds call it and wherever it was inlined."""

import re

import pytest

from blocks import files_in
from launcher import PROGRAMS, REGRESSION, tickprof
from machine import Machine
from test_launcher_diff import blamed, diff
from workloads import MAIN, run, rust_library


def marked(done):
    return re.findall(r"(?m)  (slower|faster)  (.*)$", done.stdout)


@pytest.mark.parametrize("old, new", [
    ({"f": 9000}, {"f(int) const": 9000}),
    ({"f": 9000}, {"f (a.c)": 9000}),
    ({"video": 9000}, {"audio or video": 9000}),
    ({"audio": 2000, "video": 7000}, {"audio or video": 9000}),
    ({"f": 9000, "f (b.c)": 3000}, {"f": 3000, "f (a.c)": 9000}),
    ({"f": 9000, "f (#2)": 3000}, {"f": 3000, "f (#2)": 9000}),
    ({"f (a.rs:3)": 9000, "f (a.rs:5)": 3000}, {"f (a.rs:5)": 9000, "f (a.rs:7)": 3000}),
    ({"_ZN1a1fEi": 9000, "_ZL1gv (a.cpp)": 3000}, {"a::f": 9000, "g": 3000}),
    ({"_ZN1a1f17h0123456789abcdefE": 9000, "_ZN1a1f17hfedcba9876543210E": 3000},
     {"a::f<u8>": 9000, "a::f": 3000}),
    ({"mem.sort__anon_12": 9000}, {"mem.sort__anon_99": 9000}),
])
def test_one_function_under_two_names_is_no_change(tmp_path, old, new):
    done = diff(tmp_path, old, new)
    assert (done.returncode, marked(done)) == (0, [])
    done = diff(tmp_path, old, {name: 2 * count for name, count in new.items()})
    assert done.returncode == REGRESSION and "  new " not in done.stdout


@pytest.mark.parametrize("old, new, slower", [
    (["f(int)", "f(char)", "f(long)"], ["f(int)", "f(char)"], "f(char)"),
    (["_Z1fi", "_Z1fc"], ["f(int)", "f(char)"], "f(char)"),
    (["_ZL1fv (a.cpp)", "_ZL1fv (b.cpp)"], ["f (a.cpp)", "f (b.cpp)"], "f (b.cpp)"),
    (*[["_ZN1a1f17h0123456789abcdefE", "_ZN1a1f17hfedcba9876543210E"]] * 2, "a::f ("),
])
def test_namesakes_that_keep_their_names_stay_apart(tmp_path, old, new, slower):
    [name] = blamed(diff(tmp_path, dict(zip(old, [9000, 3000, 1])), dict(zip(new, [3000, 9000]))))
    assert name.startswith(slower)


def test_totals_of_functions_that_cannot_be_told_apart_are_not_added(tmp_path):
    done = diff(tmp_path, {"f": 9000, "f (#2)": 3000, "g": 500}, {"f": 12000, "g": 500},
                "--time", "total")
    assert not re.search(r"(?m)  f$", done.stdout) and "whose totals overlap" in done.stdout


def profile(folder, name, *arguments, **variables):
    done = tickprof("run", "--out", name, *arguments, cwd=folder, **variables)
    assert done.returncode == 0, done.stderr


def compare(folder, *options):
    return tickprof("diff", "old", "new", "--fail-over", 10, *options, cwd=folder)


@pytest.mark.parametrize("scheme", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust_with_other_hashes_and_code_that_never_runs(tmp_path, scheme):
    (tmp_path / "workload.rs").write_text((PROGRAMS / "workload.rs").read_text().replace(
        "pub struct Rng", """#[no_mangle]
        pub fn unused(v: &mut [u16]) { v.sort_unstable_by_key(|x| !*x) }
        pub struct Rng"""))
    flags = [*scheme, "-Ccodegen-units=1"]  # among several, new code changes what is inlined
    rust_library(tmp_path / "old.a", *flags, "-Cmetadata=a")
    rust_library(tmp_path / "new.a", *flags, "-Cmetadata=b", source=tmp_path / "workload.rs")
    for name in "old", "new":
        profile(tmp_path, name, MAIN, f"{name}.a", "--", 10)
    done = compare(tmp_path)
    assert (done.returncode, marked(done)) == (0, []) and "::" in done.stdout


def test_statics_of_one_name_under_thin_lto(tmp_path):
    for name, turns in ("a", 3000000), ("b", 1000000):
        (tmp_path / f"{name}.c").write_text(f"""
            static __attribute__((noinline)) void helper(void)
            {{ for (long left = {turns}; left; left--) __asm__ volatile(""); }}
            void {name}(void) {{ helper(); }}""")
    (tmp_path / "main.c").write_text("void a(void), b(void); int main(void) { a(); b(); }")
    for name, files in ("old", ["a.c", "b.c"]), ("new", ["b.c", "a.c"]):
        run("clang", "-O2", "-g", "-flto=thin", "-fuse-ld=lld", "-r", "-nostdlib", "main.c", *files,
            "-o", f"{name}.o", cwd=tmp_path)
        assert run("nm", tmp_path / f"{name}.o").count(" helper.llvm.") == 2
        profile(tmp_path, name, f"{name}.o")
    done = compare(tmp_path)
    assert (done.returncode, marked(done)) == (0, [])
    assert "helper (a.c)" in done.stdout and "helper (b.c)" in done.stdout


def test_mangled_names_as_release_1_0_exports_them(tmp_path):
    """Tables made in the guest give the same names as that release."""
    run("gcc", "-O2", "-g", "-r", "-nostdlib", MAIN, rust_library(tmp_path / "code.a"), "-o",
        tmp_path / "work.o")
    with Machine(files={"work": tmp_path / "work.o"}, screen=False) as machine:
        machine.command("Profile rate=10000 Run work 10")
        files = files_in(machine.command("ProfExport csv; ProfExport pprof; ProfExport raw"))
    (tmp_path / "old").mkdir()
    for name, content in files.items():
        (tmp_path / ("" if name == "profile.tick" else "old") / name).write_bytes(content)
    tickprof("report", "profile.tick", "--symbols", "work.o", "--out", "new", "-c",
             "ProfExport csv; ProfExport pprof", cwd=tmp_path)
    assert re.search(rb"\n_[ZR]", files["profile.csv"])
    assert not re.search(r"\n_[ZR]", (tmp_path / "new/profile.csv").read_text())
    done = compare(tmp_path)
    assert done.returncode == 0 and set(re.findall(r"[-+][\d.]+%|  new ", done.stdout)) <= \
        {"+0.0%", "-0.0%"}


CALLS = """
    #define SPIN(n) __asm__ volatile("mov %0, %%ecx; 1: dec %%ecx; jnz 1b" : : "i"(n) : "rcx")
    INLINE void callee(void) { SPIN(TURNS); }
    __attribute__((noinline)) void caller(void) { SPIN(1000000); callee(); SPIN(1); }
    int main(void) { caller(); }"""


def profile_calls(folder, name, is_inlined, *flags, turns=4000000):
    (folder / "calls.c").write_text(CALLS)
    profile(folder, name, "calls.c", f"-DTURNS={turns}", *flags,
            "-DINLINE=" + ("" if is_inlined else "__attribute__((noinline))"))


@pytest.mark.parametrize("lacks_capture", [False, True])
def test_a_function_that_became_inlined_is_no_regression_of_its_caller(tmp_path, lacks_capture):
    profile_calls(tmp_path, "old", False)
    profile_calls(tmp_path, "new", True)
    assert "callee" not in (tmp_path / "new/profile.csv").read_text()
    if lacks_capture:  # as a result of release 1.0 does
        (tmp_path / "old/profile.tick").unlink()
    for done in (compare(tmp_path), compare(tmp_path, "--time", "total"),
                 tickprof("diff", "new", "old", "--fail-over", 10, cwd=tmp_path)):
        assert (done.returncode, marked(done)) == (0, []) and "  callee\n" in done.stdout

    profile_calls(tmp_path, "new", True, turns=8000000)
    assert blamed(compare(tmp_path)) == ["callee", "the whole run"]


def test_a_function_that_is_no_longer_inlined_fails_only_with_the_total(tmp_path):
    profile_calls(tmp_path, "old", True, turns=1000000)
    profile_calls(tmp_path, "new", False, turns=8000000)
    done = compare(tmp_path, "--fail-over", 450)  # the total grows by 350 %, and callee by 700
    assert done.returncode == 0 and ("slower", "callee") in marked(done)
    assert blamed(compare(tmp_path)) == ["callee", "the whole run"]
    profile_calls(tmp_path, "old", False, turns=1000000)
    assert blamed(compare(tmp_path, "--fail-over", 450)) == ["callee"]


@pytest.mark.parametrize("old_flag", ["-g", "-g0"])
def test_copies_that_one_result_cannot_show_are_no_regression(tmp_path, old_flag):
    (tmp_path / "both.c").write_text("""
        static inline void fill(long n) { while (n--) __asm__ volatile(""); }
        void (*volatile pointer)(long) = fill;
        __attribute__((noinline)) void draw(void) { fill(6000000); }
        int main(void) { pointer(TURNS); draw(); }""")
    profile(tmp_path, "old", "both.c", "-DTURNS=2000000", old_flag)
    profile(tmp_path, "new", "both.c", "-DTURNS=500000")
    if old_flag == "-g":
        (tmp_path / "old/profile.tick").unlink()
    done = compare(tmp_path)
    assert (done.returncode, marked(done)) == (0, [("faster", "fill"), ("faster", "Total")])


def test_without_debug_data_it_says_what_may_have_happened(tmp_path):
    profile_calls(tmp_path, "old", False)
    profile_calls(tmp_path, "new", True, "-g0")
    assert "callee is gone. If it was inlined" in compare(tmp_path).stdout
