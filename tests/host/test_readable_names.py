"""Names of C++, Rust and Zig, in the tables and in what a user sees."""

import re
import string
import subprocess

import pytest

import export_readers as exports
from launcher import PROGRAMS, SCRIPT_ERROR, tickprof
from machine import BUILD, PROMPT, ROOT, Machine
from workloads import (CPLUSPLUS, MAIN, chains, function_rows, instructions_of, row_ending, run,
                       rust_library)


def names_of(folder, symbols):
    """What each symbol is called, in an object that has one instruction for each."""
    run("as", "-o", folder / "names.o", input="".join(
        f'.globl "{name}"; .type "{name}", @function; "{name}": ret; .size "{name}", 1\n'
        for name in symbols))
    found, _ = chains(folder / "names.o", range(0x10000000, 0x10000000 + len(symbols)))
    return [chain[0].name for chain in found]


def test_each_scheme_is_demangled_without_hashes_or_needless_parameters(tmp_path):
    expected = {
        "_ZN6kernel2mm6BitmapILm16EE11alloc_frameEv": "kernel::mm::Bitmap<16>::alloc_frame",
        "_ZN2io5writeEi": "io::write(int)",
        "_ZN2io5writeEPKc": "io::write(char const*)",
        "_Z3maxIiET_S0_S0_": "max<int>",
        "_ZN6kernel5sched9pick_next17h0123456789abcdefE": "kernel::sched::pick_next",
        "_ZN4core3ptr5write17h0123456789abcdefE": "core::ptr::write",
        "_ZN4core3ptr5write17hfedcba9876543210E.llvm.42": "core::ptr::write (#2)",
        "_RNvNtCs1234_6kernel3net8checksum": "kernel::net::checksum",
        "mem.sort__anon_1234": "mem.sort",
        "plain__anon_1": "plain__anon_1",
    }
    assert dict(zip(expected, names_of(tmp_path, expected))) == expected


def test_what_will_not_demangle_is_shown_as_it_is(tmp_path):
    doubling = "".join(f"S_IS{digit}_S{digit}_E"
                       for digit in string.digits + string.ascii_uppercase)
    names = ["_Z", "_ZN3foo", "_Reset", "_Z999x", "_ZN" + "1a" * 32768 + "Ev",
             "_Z1fI" + "P" * 4000 + "iEvv", "_RI" + "I" * 3000, "x" * 65536,
             f"_Z1fI1AIiiE{doubling}Evv", "_RNvC1a1fINvC1a1fFGzzzzzzzzz_EuE"]
    assert names_of(tmp_path, names) == names


def test_a_name_of_64_kib_passes_through_every_view_and_export(tmp_path):
    name = "start_" + "<(" * 32768 + "_end"
    (tmp_path / "long.s").write_text(f'''
        .globl main; .type main, @function; main: call "{name}"; xor %eax, %eax; ret
        .type "{name}", @function; "{name}": mov $1000000, %ecx; 1: loop 1b; ret''')
    assert name in tickprof("run", "long.s", cwd=tmp_path).stdout
    assert name in (tmp_path / "tickprof-out/profile.folded").read_text()
    views = ("ProfFuncs; ProfTree; ProfFlame; ProfLines; ProfTop; ProfCallers main; "
             "ProfKeep; ProfDiff")
    guest = tickprof("boot", "long.s", cwd=tmp_path, typed=f"Profile Run long\n{views}".encode())
    for done in guest, tickprof("report", "-c", views, cwd=tmp_path, COLUMNS=80):
        assert done.returncode == 0 and done.stdout.count("(_end") >= 6
        assert max(len(line) for line in done.stdout.splitlines() if PROMPT not in line) <= 80


@pytest.fixture(scope="module", params=["g++", "clang++", "rustc"])
def workload(request, tmp_path_factory):
    """A folder with the workload as one module, and its result."""
    folder = tmp_path_factory.mktemp("workload")
    if request.param == "rustc":
        code = rust_library(folder / "code.a")
    else:
        code = folder / "code.o"
        run(request.param, *CPLUSPLUS, "-c", PROGRAMS / "workload.cpp", "-o", code)
    run("gcc", "-O2", "-g", "-r", "-nostdlib", MAIN, code, "-o", folder / "work.o")
    done = tickprof("run", "work.o", "--", 10, cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    return folder


def report(folder, commands, **variables):
    done = tickprof("report", "-c", commands, cwd=folder, **variables)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def test_inlined_functions_are_rows_and_pprof_agrees(workload):
    text = report(workload, "ProfFuncs top=100000")
    rows = function_rows(text)
    for name in "pick_next", "alloc_frame":
        assert row_ending(rows, name).total_share > 5
    assert row_ending(rows, "alloc_frame").is_inlined
    assert rows["workload"].share < 5 and "[i] marks an inlined function" in text
    assert not [name for name in rows if re.search(r"^_[ZR]|h[0-9a-f]{16}", name)]
    samples = int(re.search(r"(?m)^(\d+) samples at", text)[1])
    assert sum(row.samples for row in rows.values()) == samples

    profile = (workload / "tickprof-out/profile.pb").read_bytes()
    theirs = {re.sub(r" \((partial-)?inline\)$", "", name): pair
              for name, pair in exports.pprof_top(profile).items()}
    assert set(theirs) == set(rows)
    for name, (own, total) in theirs.items():
        assert own == rows[name].samples
        assert 100 * total / samples == pytest.approx(rows[name].total_share, abs=0.0051)


def test_the_other_exports_have_the_frames_under_their_plain_names(workload):
    files = {path.name: path.read_bytes() for path in (workload / "tickprof-out").glob("*.*")}
    stacks = exports.read_folded(files["profile.folded"])
    [name] = {frame for stack in stacks for frame in stack if frame.endswith("::alloc_frame")}
    samples = sum(count for stack, count in stacks.items() if name in stack)
    assert sum(box.samples for box in exports.svg_boxes(files["profile.svg"])
               if box.name == name) == samples > 50
    assert any(name in stack for _, stack in exports.trace_times(files["trace.json"]))


def test_symbols_stay_whole_with_inline_off_and_in_the_csv(workload):
    rows = function_rows(report(workload, "ProfFuncs top=100000 inline=OFF"))
    assert rows["workload"].share > 30 and not any(row.is_inlined for row in rows.values())
    in_csv = exports.read_csv((workload / "tickprof-out/profile.csv").read_bytes())
    assert {row["function"]: int(row["self_samples"]) for row in in_csv} == \
        {name: row.samples for name, row in rows.items()}
    assert "alloc_frame" not in report(workload, "ProfRep")


def test_the_prompt_has_them_too_in_80_columns(workload):
    done = tickprof("boot", "work.o", cwd=workload, typed=b"Profile rate=10000 Run work 10\n"
                    b"ProfFuncs top=100000\nProfCallers pick_next\nProfLines alloc_frame")
    table = done.stdout.split(PROMPT)[2]
    rows = function_rows(table)  # which refuses two that print alike
    assert len(rows) > 50 and max(map(len, table.splitlines())) <= 80
    assert all([name for name in rows if re.search(rf"::{ending}(@\d+)?$", name)]
               for ending in ("pick_next", "alloc_frame"))
    assert done.returncode == 0 and "tickprof embed" not in done.stdout


def test_each_short_name_can_be_typed_back_and_is_the_same_in_profdiff(workload):
    rows = function_rows(report(workload, "ProfFuncs top=100000", COLUMNS=80))
    hot = [name for name, row in rows.items() if row.samples > 5]
    assert any("~" in name for name in hot) and any("@" in name for name in hot)
    answers = report(workload, "\n".join(f'ProfLines "{name}" top=1' for name in hot))
    assert list(map(float, re.findall(r"%, self ([\d.]+)%", answers))) == \
        [rows[name].share for name in hot]

    # A row of ProfDiff that sums several functions has a number that no other view has.
    numbered = r"(\w{8}|:\w+|\(\)|\}\})@\d+$"
    in_funcs = {found[0]: row.share for name, row in rows.items()
                if (found := re.search(numbered, name))}
    changes = re.findall(r"(?m)([\d.]+) {10}(\S.*)$",
                         report(workload, "ProfKeep; ProfDiff top=100000", COLUMNS=90))
    pairs = [(float(share), in_funcs[found[0]]) for share, name in changes
             if (found := re.search(numbered, name)) and found[0] in in_funcs]
    assert len(pairs) > 3 and all(ours == theirs for ours, theirs in pairs)


def test_one_function_inlined_in_two_crates_is_one_and_its_source_is_found(tmp_path):
    (tmp_path / "util").mkdir()
    (tmp_path / "util/lib.rs").write_text("""#![no_std]
        #[inline(always)]
        pub fn spin(n: u64) { for _ in 0..n { unsafe { core::arch::asm!("") } } }
        #[inline(never)]
        pub fn inside(n: u64) { spin(n) }""")
    (tmp_path / "top.rs").write_text("""#![no_std]
        #[no_mangle]
        extern "C" fn workload(n: u64) -> u64 { util::inside(n << 15); util::spin(n << 15); 0 }
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }""")
    run("rustc", "-O", "-g", "-Cpanic=abort", "--crate-type=rlib", "--crate-name=util", "lib.rs",
        cwd=tmp_path / "util")
    rust_library(tmp_path / "top.a", "--extern", f"util={tmp_path}/util/libutil.rlib",
                 source=tmp_path / "top.rs")
    rows = function_rows(tickprof("run", MAIN, "top.a", cwd=tmp_path).stdout)
    assert [row.total_share > 95 for name, row in rows.items() if "spin" in name] == [True]
    assert "pub fn inside" in tickprof("annotate", "inside", cwd=tmp_path).stdout


def test_no_false_note_about_lines(workload):
    assert "Note" not in report(workload, "ProfLines; ProfLines workload")


def test_a_function_is_found_by_each_of_its_names(workload):
    profile = (workload / "tickprof-out/profile.pb").read_bytes()
    mangled = re.search(r"(?m)::alloc_frame(?:<\S*>)? \S+ s=\d+\((_[ZR]\S*)\)$",
                        exports.pprof(profile, "-raw"))[1]  # its system_name
    expected = report(workload, "ProfCallers alloc_frame")
    full = expected.splitlines()[1].partition(" [i]")[0]
    assert "::mm::Bitmap<" in full
    for name in full, mangled, "Bitmap::alloc_frame", full.partition("::")[2], "work:alloc_frame":
        assert report(workload, f'ProfCallers "{name}"') == expected
    for typed, answer in [("loc_frame", "Unknown function"), ("aloc_frame", "mean alloc_frame?"),
                          ("alloc_frame inline=OFF", "has no symbol of its own")]:
        done = tickprof("report", "-c", f"ProfCallers {typed}", cwd=workload)
        assert done.returncode == SCRIPT_ERROR and answer in done.stdout


def test_tables_made_in_the_guest_say_once_how_to_get_the_rest(workload):
    with Machine(files={"work": workload / "work.o"}, screen=False) as machine:
        assert "tickprof embed" not in machine.command("Profile Run split 1")
        first = machine.command("Profile Run work 2")
        assert "The tables of work have no inlined functions" in first and "tickprof embed" in first
        assert "tickprof embed" not in machine.command("ProfFuncs; ProfTree")


SPIN = '#define SPIN(n) for (long left = n; left; left--) __asm__ volatile("")\n'
OVERLOADS = SPIN + """
    namespace hobby_kernel::memory_management {
    struct virtual_address_range;
    template <class Key> struct red_black_tree_allocator {
        [[gnu::noinline]] void insert() { SPIN(sizeof(Key) * 100000); }
        [[gnu::noinline]] void remove() { SPIN(sizeof(Key) * 200000); }
    };
    }
    using namespace hobby_kernel::memory_management;
    int main() {
        red_black_tree_allocator<virtual_address_range *> wide;
        red_black_tree_allocator<char[3]> narrow;
        wide.insert(), wide.remove(), narrow.insert();
    }"""


def test_long_names_keep_their_ends_and_namesakes_get_numbers(tmp_path):
    (tmp_path / "tree.cpp").write_text(OVERLOADS)
    whole = tickprof("run", "tree.cpp", "-std=c++17", cwd=tmp_path).stdout
    assert "hobby_kernel::memory_management::red_black_tree_allocator<char [3]>::insert " in whole
    rows = function_rows(report(tmp_path, "ProfFuncs", COLUMNS=80))
    assert [re.sub(r"^hobby\w*~\w*|\d$", "", name) for name in rows][:3] == \
        ["::remove", "::insert@", "::insert@"]
    diff = report(tmp_path, "ProfKeep; ProfDiff", COLUMNS=80)
    assert all(f"::{ending}\n" in diff for ending in ("remove", "insert@1", "insert@2"))

    refusal = tickprof("report", "-c", "ProfCallers insert", cwd=tmp_path).stdout
    assert "2 sampled functions" in refusal
    for name in list(rows)[1:3]:
        typed = name.rpartition(":")[2]
        assert f'"{typed}"' in refusal
        assert f"self {rows[name].share:.2f}%" in report(tmp_path, f"ProfCallers {typed}")


def test_a_probe_takes_a_demangled_ending(tmp_path):
    (tmp_path / "tree.cpp").write_text(OVERLOADS)
    done = tickprof("boot", "tree.cpp", "-std=c++17", cwd=tmp_path,
                    typed=b"SectionProbe gone remove\nRun tree\nSections")
    assert re.search(r"(?m)^gone +1 ", done.stdout), done.stdout
    done = tickprof("boot", cwd=tmp_path, typed=b"SectionProbe p cross_interrupt_edge")
    assert "it may be inlined" in done.stdout and "Did you mean" not in done.stdout


TWINS = "".join(f"""{{0}} __attribute__((noinline)) unsigned {name}_sum(unsigned n)
    {{{{ unsigned h = 1; for (unsigned i = 0; i < n; i++) h = h * 33 + i; return h; }}}}
    """ for name in ("video", "audio")) + """int main(void)
    {{ volatile unsigned few = 10, many = 1000000;
       return audio_sum(few) + video_sum(many) == 7; }}"""


def test_functions_that_the_compiler_folded_show_both_names(tmp_path):
    (tmp_path / "twins.c").write_text(TWINS.format("static"))
    text = tickprof("run", "twins.c", cwd=tmp_path).stdout
    assert function_rows(text)["audio_sum or video_sum"].share > 95 and "share their code" in text
    assert report(tmp_path, "ProfCallers video_sum") == report(tmp_path, "ProfCallers audio_sum")


def test_so_do_those_that_the_linker_folded_but_not_mere_aliases(tmp_path):
    run("clang", "-O2", "-g", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all", "-xc", "-",
        "-o", tmp_path / "program", input=TWINS.format("") + """
        int __main(void) __attribute__((alias("main")));
        int start(void) __attribute__((weak, alias("main")));""")
    found, _ = chains(tmp_path / "program", instructions_of(tmp_path / "program"))
    names = {chain[-1].name for chain in found if chain}
    assert {name for name in names if re.search("sum|main", name)} == \
        {"audio_sum or video_sum", "main"}


def test_a_short_name_with_no_number_does_not_also_mean_a_folded_namesake(tmp_path):
    (tmp_path / "twins.cpp").write_text("""
        #define SPIN(rounds) { for (int i = 0; i < rounds; i++) asm volatile(""); }
        template <int N> [[gnu::noinline]] static void spin() SPIN(N * 1000000)
        [[gnu::noinline]] static void wait() SPIN(1000000)
        int main() { spin<1>(); wait(); spin<5>(); }""")
    rows = function_rows(tickprof("run", "twins.cpp", cwd=tmp_path).stdout)
    assert any("spin<1>" in name and " or " in name for name in rows)
    assert report(tmp_path, "ProfCallers spin") == report(tmp_path, 'ProfCallers "spin<5>"')


def linked_names(folder, compiler, source):
    """The innermost function of each instruction, where lld folds what it can."""
    run(*compiler.split(), "-O2", "-g", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all",
        "-xc++", "-", "-o", folder / "program", input=source)
    found, _ = chains(folder / "program", instructions_of(folder / "program"))
    return {chain[0].name for chain in found if chain}


def test_folded_overloads_and_what_is_inlined_in_them_name_no_one_function(tmp_path):
    names = linked_names(tmp_path, "clang++", "".join(f"""
        struct {kind} {{
            unsigned n;
            unsigned mix() {{ unsigned h = 1; while (n--) h = h * 33 + n; return h; }}
        }};
        [[gnu::noinline]] unsigned sum({kind} &x) {{ return x.mix() + 1; }}
        """ for kind in ("Audio", "Video")) + """
        int main(int n, char **) { Audio a{1u * n}; Video v{2u * n}; return sum(a) + sum(v); }""")
    assert {name for name in names if re.search("sum|mix", name)} == \
        {"sum(Audio&) or sum(Video&)", "Audio::mix or another"}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_lambda_is_a_function_of_its_own(tmp_path, compiler):
    (tmp_path / "lambdas.cpp").write_text(SPIN + """
        template <class F> [[gnu::noinline]] void apply(F f) { f(); SPIN(5); }
        int main() {
            apply([] { SPIN(2000000); });
            apply([] { SPIN(6000000); });
        }""")
    rows = function_rows(tickprof("run", "lambdas.cpp", cwd=tmp_path, CC=compiler).stdout)
    for part in "operator()", "apply":
        assert sorted(row.total_share for name, row in rows.items() if part in name) == \
            pytest.approx([25, 75], abs=6)


def test_an_inlined_recursion_counts_once(tmp_path):
    (tmp_path / "deep.cpp").write_text("""
        inline long fib(long n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        int main(int count, char **) { return fib(28 + count) == 7; }""")
    rows = function_rows(tickprof("run", "deep.cpp", cwd=tmp_path, CC="gcc").stdout)
    assert rows["fib"].is_inlined and 95 < rows["fib"].share <= rows["fib"].total_share <= 100
    assert "It is recursive" in report(tmp_path, "ProfCallers fib")


def test_the_iso_s_kernel_and_demos_have_inlined_functions():
    with Machine(screen=False) as machine:
        machine.command('Profile rate=10000 "Busy 50; Run zlib"')
        text = machine.command("ProfFuncs top=1000")
    assert all(re.search(rf"  {module} \[i\]$", text, re.M) for module in ("kernel", "zlib"))


def test_the_c_library_and_the_known_split_keep_their_own_rows(tmp_path):
    (tmp_path / "text.c").write_text("""
        #include <string.h>
        char text[100000];
        int main(void)
        { memset(text, 'a', 99999); for (int i = 0; i < 200; i++) text[strlen(text) - 1] = 0; }""")
    assert function_rows(tickprof("run", "text.c", cwd=tmp_path).stdout)["strlen"].share > 90
    done = tickprof("boot", cwd=tmp_path, typed=b"Profile Run split")
    assert function_rows(done.stdout)["share_50"].share > 40


def test_our_kernel_without_embedded_tables_reads_its_own_sections(tmp_path):
    (tmp_path / "iso/boot/grub").mkdir(parents=True)
    (tmp_path / "iso/boot/grub/grub.cfg").write_text((ROOT / "iso/grub.cfg").read_text() + "boot\n")
    run("objcopy", "-R", ".debug_info", "-R", ".debug_loclists", BUILD / "kernel.elf",
        tmp_path / "iso/boot/kernel.elf")
    run("grub-mkrescue", "--fonts=", "--locales=", "--themes=", "-o", "plain.iso", "iso",
        "--install-modules=normal multiboot2 all_video", cwd=tmp_path, stderr=subprocess.STDOUT)
    with Machine(iso=tmp_path / "plain.iso", screen=False) as machine:
        text = machine.command("Profile Busy 300; ProfLines")
    assert function_rows(text)["busy_work"].share > 90 and "load.c:" in text
    assert text.count("The tables of kernel have no inlined functions") == 1
