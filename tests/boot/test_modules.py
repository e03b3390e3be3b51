"""Loading and running modules: what compilers emit, files that are no modules, and bad endings."""

import re
import struct

import pytest

from chance import attempts, doubling
from machine import ROOT, Machine
from objects import SOURCES, compile_object, link_for_host, run

BIG_FRAME = """__attribute__((noipa)) int big(void) { volatile char a[300000]; return a[0] = 1; }
int main(void) { return big() - 1; }"""
BUILDS = {
    "gcc_plain": ("gcc", ""),
    "gcc_no_pic": ("gcc", "-O2 -g -fno-pic -fcommon -fstack-protector-all -fcf-protection"),
    "gcc_pic": ("gcc", "-O2 -fPIC -fno-plt -ffunction-sections -fdata-sections -g3"),
    "gcc_initial_exec": ("gcc", "-Os -fPIC -ftls-model=initial-exec -Wa,-mrelax-relocations=no"),
    "gcc_descriptors": ("gcc", "-O2 -fPIC -mtls-dialect=gnu2"),
    "gcc_large": ("gcc", "-O2 -fPIC -mcmodel=large -fcommon"),
    "gcc_medium": ("gcc", "-O2 -mcmodel=medium -mlarge-data-threshold=16 -fcommon"),
    "gcc_fat_lto": ("gcc", "-O2 -flto -ffat-lto-objects"),
    "clang_plain": ("clang", "-O0 -g"),
    "clang_no_pic": ("clang", "-O2 -fno-pic -fcommon"),
    "clang_pic": ("clang", "-O2 -g -fPIC -ffunction-sections -fstack-protector-strong"),
}
HELLO = 'int puts(const char *); int main(void) { return puts("hello") < 0; }'
ECHO = ('int printf(const char *, ...); int main(int n, char **v)'
        '{ while (*v) printf("[%s]", *v++); return 0; }')
TEMPLATES = """extern "C" int printf(const char *, ...);
template <class T> struct Counter { static T count; ~Counter() { printf("%d\\n", count); } };
template <class T> T Counter<T>::count = 40;
inline int next() { return Counter<int>::count++; }
"""
MISSING = [f"absent_function_{number}" for number in range(40)]
REFUSALS = {
    "text": "is not an ELF object",
    "cut_header": "is cut short",
    "cut_half": "is cut short",
    "arm": r"is for another machine \(ARM\)",
    "bits32": r"is for another machine \(32-bit x86\)",
    "linked": "is a linked program.*\n.*gcc -c",
    "archive": "is an archive.*\n.*ld -r",
    "no_main": "has no main",
    "stripped": "has no symbols",
    "gcc_lto": ".*without -flto",
    "clang_lto": ".*without -flto",
    "ifunc": r"uses an indirect function \(IFUNC\).*: chosen",
    "huge": "has over 512 MiB",
    "crel": r"has relocations in an unsupported format \(0x40000014\)",
    "crel_by_lld": "has relocations in an unsupported format",
    "rel": "has relocations in an unsupported format",
    "future": "has relocations in an unsupported format",
}
CRASHES = {
    "null": ("crashed: page fault: read of 0x0", "go_wrong"),
    "null_call": ("crashed: page fault: jump to 0x0", "go_wrong"),
    "library": ("crashed: page fault: read of 0x8", "go_wrong"),
    "constant": ("crashed: page fault: write to", "go_wrong"),
    "divide": ("crashed: division by zero", "go_wrong"),
    "trap": ("crashed: invalid instruction", "go_wrong"),
    "overflow": ("crashed: stack overflow", "recurse"),
    "assert": ("failed an assertion", "go_wrong"),
    "abort": ("called abort", "go_wrong"),
    "smash": ("wrote past the end of a buffer on its stack", "smash"),
    "fortify": ("was about to write 8 bytes to a buffer of 4", "go_wrong"),
    "double_free": (r"freed 0x\w+ twice", "go_wrong"),
    "stray_free": (r"freed 0x\w+, which malloc did not return", "go_wrong"),
    "heap_overrun": (r"freed 0x\w+, .* an overrun has spoilt", "go_wrong"),
}


def spoiled(module, section):
    """The module's bytes, with the start of a section overwritten."""
    listing = run("readelf", "-SW", module)
    offset = int(re.search(rf" {re.escape(section)} +\S+ +\w+ (\w+)", listing)[1], 16)
    contents = bytearray(module.read_bytes())
    contents[offset:offset + 16] = b"\x7f" * 16
    return bytes(contents)


def with_relocation_type(contents, number, prefix):
    """The bytes of an object whose RELA sections claim another format."""
    changed = bytearray(contents.replace(b".rela.", prefix))
    table, count = struct.unpack_from("<Q12xH", contents, 40)
    for place in range(table + 4, table + 64 * count, 64):
        if struct.unpack_from("<I", contents, place) == (4,):
            struct.pack_into("<I", changed, place, number)
    return bytes(changed)


def shared_templates(folder):
    """Two C++ files whose COMDAT groups ld -r has merged."""
    bodies = ["Counter<int> last; int other() { return next(); }",
              "int other(); int main() { return other() + 1 - next(); }"]
    parts = [folder / f"part{index}.o" for index in range(len(bodies))]
    for part, body in zip(parts, bodies):
        run("g++", "-c", "-g", "-fno-exceptions", "-xc++", "-", "-o", part, stdin=TEMPLATES + body)
    run("ld", "-r", *parts, "-o", folder / "templates.o")
    return folder / "templates.o"


def unusable_files(folder, build, hello):
    run("ar", "rc", folder / "archive.a", hello)
    run("strip", hello, "-o", folder / "stripped.o")
    contents = hello.read_bytes()
    (folder / "crel.o").write_bytes(with_relocation_type(contents, 0x40000014, b".crel."))
    run("ld.lld", "-r", folder / "crel.o", "-o", folder / "crel_by_lld.o")
    return {
        "crel": folder / "crel.o",
        "crel_by_lld": folder / "crel_by_lld.o",
        "rel": with_relocation_type(contents, 9, b".rel.."),
        "future": with_relocation_type(contents, 0x60000002, b".next."),
        "text": (SOURCES / "twin.c").read_bytes(),
        "cut_header": contents[:40],
        "cut_half": contents[:len(contents) // 2],
        "arm": contents[:18] + struct.pack("<H", 183) + contents[20:],
        "bits32": build("bits32", HELLO, "-m32"),
        "linked": link_for_host(hello, folder),
        "archive": folder / "archive.a",
        "no_main": build("no_main", "int mane(void) { return 0; }"),
        "stripped": folder / "stripped.o",
        "gcc_lto": build("gcc_lto", HELLO, "-flto"),
        "clang_lto": build("clang_lto", HELLO, "-flto", "clang"),
        "ifunc": build("ifunc", '__attribute__((target_clones("avx", "default"))) '
                       "int chosen(void) { return 0; } int main(void) { return chosen(); }"),
        "huge": build("huge", "char all[1 << 30]; int main(void) { return all[1]; }"),
        "big": build("big", "char most[400 << 20]; int main(void) { return most[1]; }"),
        "missing": build("missing", "".join(f"int {name}(void);" for name in MISSING)
                         + "int main(void) { return " + "() + ".join(MISSING) + "(); }"),
    }


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")

    def build(name, *how):
        return compile_object(folder / f"{name}.o", *how)

    hello = build("hello", HELLO)
    return {
        **{name: build(name, "features.c", flags, cc) for name, (cc, flags) in BUILDS.items()},
        **{"bad" + section: spoiled(hello, section)
           for section in (".eh_frame", ".rela.eh_frame", ".debug_line", ".rela.debug_line")},
        **unusable_files(folder, build, hello),
        "compressed": build("compressed", "twin.c", "-g -gz"),
        "templates": shared_templates(folder),
        "echo": build("echo", ECHO),
        "big_frame": build("big_frame", BIG_FRAME),
        "big_frame_plain": build("big_frame_plain", BIG_FRAME, "-O0"),
        "twin": build("twin", "twin.c", "-O0"),
        "trouble": build("trouble", "trouble.c",
                         "-O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong "
                         f"-I{ROOT}/profiler/include"),
    }


@pytest.fixture(scope="module")
def machine(files):
    with Machine(cpus=2, files=files, screen=False) as booted:
        booted.command("Run trouble result")  # a file's tables are kept from its first run
        yield booted


def last_module_status(machine):
    return int([event for event in machine.events if event.startswith("module")][-1].split()[1])


@pytest.mark.parametrize("build", BUILDS)
def test_an_object_behaves_as_when_ld_links_it_and_starts_afresh(machine, files, build):
    expected = run(link_for_host(files[build], files[build].parent), "word")
    assert machine.command(f"Run {build} word; Run {build} word") == expected * 2


def test_merged_comdat_groups_are_one(machine):
    assert machine.command("Run templates") == "42\n"


def test_arguments_reach_main_as_typed(machine):
    assert machine.command(r'Run echo a=b "two words" "" -x "\x41;"') == (
        "[echo][a=b][two words][][-x][A;]\n")


def test_runs_at_once_have_their_own_data(machine):
    line = "Spawn cpu=0 Run twin 4; Spawn cpu=1 Run twin 8; Run twin 12; Wait"
    for _ in attempts("two runs at the same time, and so at two addresses"):
        runs = re.findall(r"twin at (\w+): 120 220 20 (\d+)", machine.command(line))
        assert sorted(total for _, total in runs) == ["20000", "40000", "60000"]
        if len({address for address, _ in runs}) > 1:
            break


def test_a_result_other_than_zero_is_shown_and_fails_the_line(machine):
    assert machine.command("Run trouble result; Run echo") == (
        "no newline\nERROR: trouble returned 3\n")
    assert machine.status != 0 and last_module_status(machine) == 3


def test_a_failure_after_a_refused_call_names_the_call(machine):
    assert "Its call of tmpfile failed" in machine.command("Run trouble file")


def test_bench_repeats_until_a_run_fails(machine):
    assert machine.command("Bench echo 3 a") == machine.command("Run echo a") * 3
    assert machine.command("Bench trouble 3 result") == "no newline\nERROR: trouble returned 3\n"


def test_modules_are_listed_completed_and_suggested(machine):
    listing = machine.command("Modules")
    assert re.search(r"^zlib +\d+ KiB  ISO   Real code", listing, re.M)
    assert re.search(r"^echo +\d+ KiB  host$", listing, re.M)
    assert re.search(r"^no_main .*not usable", listing, re.M)
    assert max(map(len, listing.splitlines())) <= 80
    assert 'no module "zlib.o". Did you mean zlib?' in machine.command("Run zlib.o")
    assert machine.command("Run ech\t") == "[echo]\n"


@pytest.mark.parametrize("name", REFUSALS)
def test_a_file_that_is_no_module_is_refused_with_the_reason(machine, name):
    free = machine.free_memory()
    output = machine.command(f"Run {name}")
    assert re.match(f"ERROR: {name} {REFUSALS[name]}", output), output
    assert machine.status != 0 and machine.free_memory() == free


def test_a_module_too_large_for_the_machine_is_refused(machine):
    assert machine.command("Run big").startswith("ERROR: Not enough memory to load big")


def test_all_missing_symbols_are_listed(machine):
    output = machine.command("Run missing")
    assert output.startswith("ERROR: missing needs 40 missing symbols")
    assert sorted(re.findall(r"absent_\w+", output)) == sorted(MISSING)
    assert max(map(len, output.splitlines())) <= 80


@pytest.mark.parametrize("name, lost", [
    ("bad.eh_frame", ".eh_frame"), ("bad.rela.eh_frame", ".eh_frame"),
    ("bad.debug_line", ".debug_line"), ("bad.rela.debug_line", ".debug_line"),
    ("compressed", "compressed")])
def test_damaged_debug_sections_cost_one_note(machine, name, lost):
    note, result = re.split(r"\n(?=hello|twin at)", machine.command(f"Run {name}"))
    assert machine.status == 0 and result
    assert lost in note.replace(name, "", 1) and note.count(name + " ") <= 1


@pytest.mark.parametrize("how", CRASHES)
def test_a_crash_ends_the_module_alone_with_a_backtrace(machine, how):
    message, function = CRASHES[how]
    free = machine.free_memory()
    output = machine.command(f"Run trouble {how}")
    assert output.startswith("no newline")
    assert re.search(f"^ERROR: trouble {message}", output, re.M), output
    backtrace = output.partition("ERROR")[2]
    assert re.search(rf"\b{function}\b", backtrace), output
    assert how in ("overflow", "smash") or re.search(r"\bmain\b", backtrace), output
    assert last_module_status(machine) == 134 and machine.free_memory() == free


def test_samples_outlive_every_kind_of_bad_module(machine):
    for rounds in doubling(10, "a tick in share_50", most=12):
        output = machine.command(f"Prof; Run split {rounds}; ProfStop; ProfRep")
        if "share_50" in (report := output.partition("Active\n")[2]):
            break
    for line in ("Run text", "Run missing", "Run trouble null", "Run trouble overflow"):
        assert "ERROR" in machine.command(line)
    assert machine.command("ProfRep").endswith(report)


@pytest.mark.parametrize("how", ["plain", "cli", "cli_memset", "sleep", "malloc"])
def test_ctrl_c_ends_a_module_and_leaves_the_profile_running(machine, how):
    free = machine.free_memory()
    machine.send(f"Prof; Run trouble spin {how}\r")
    machine.expect("spinning")
    assert "trouble was ended" in machine.interrupt()
    assert last_module_status(machine) == 130 and machine.free_memory() == free
    assert "Profiler Not Active" not in machine.command("ProfRep")


def test_one_ctrl_c_ends_a_module_that_is_seldom_in_its_own_code(files):
    with Machine(files=files, screen=False) as machine:
        for before in ["ProfStop", "Prof rate=200"] * 3:
            machine.send(f"{before}; Run trouble spin markers\r")
            machine.expect("spinning")
            assert "trouble was ended" in machine.interrupt()
        assert "1000 Hz, 0 missed" in machine.command("Prof rate=1000; Busy 100; ProfRep")


def test_kill_from_another_cpu_ends_a_module_with_interrupts_off(machine):
    free = machine.free_memory()
    before = len(machine.log)
    machine.command("Spawn cpu=1 Run trouble spin cli")
    machine.wait_until(lambda: b"spinning" in machine.log[before:])
    task = re.search(r"^ *(\d+) .*trouble", machine.command("Tasks"), re.M)[1]
    assert "trouble was ended" in machine.command(f"Kill {task}; Wait")
    machine.wait_until(lambda: machine.free_memory() == free)


def test_spawn_loads_a_module_before_it_returns(machine):
    """A first load pauses sampling, so it must not overlap the commands that follow."""
    assert machine.command("Spawn Run zlb; Tasks").endswith("Did you mean zlib?\n")
    output = machine.command("Spawn Run missing; Tasks")
    assert "missing symbols" in output and "Task" not in output


@pytest.mark.parametrize("how, advice", [("overflow", "stack is 256 KiB"), ("trap", "-cpu max")])
def test_a_fault_that_linux_would_not_have_is_explained(machine, how, advice):
    assert advice in machine.command(f"Run trouble {how}")


@pytest.mark.parametrize("build", ["big_frame", "big_frame_plain"])
def test_an_overflow_is_traced_to_its_callers(machine, build):
    output = machine.command(f"Run {build}")
    assert re.search(r"#0 +big\+.*\n +#1 +main\+", output) and "[truncated]" not in output, output
    assert "more times" in machine.command("Run trouble overflow")
