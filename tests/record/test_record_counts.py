"""Exact counts and simulated events, against callgrind and cachegrind; and diff on them."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from cachegrind import counts_by_function, counts_of_program
from export_readers import pprof
from host.launcher import FAILURE, PROGRAMS, REGRESSION, tickprof
from machine import BUILD, TIMEOUT
from objects import compile_object, run
from profiles import counted_by_callgrind, function_of, own_functions, shares
from recordings import build, record, rows, stacks, write_disk
from second_kernel import assert_share

DEMOS = BUILD / "modules"
TWIN = Path(__file__).parent / "twin"
LEAF = r"""
__asm__(".globl leaf\n.type leaf, @function\nleaf: .rept 96\nnop\n.endr\nret\n.size leaf, .-leaf");
__asm__(".globl main\n.type main, @function\nmain: mov $300000, %ecx\n1: call leaf\ndec %ecx\n"
        "jnz 1b\nxor %eax, %eax\nret\n.size main, .-main");
"""


def record_iso(line, modules, *options, cwd, qemu=()):
    given = [word for module in modules if module.parent != DEMOS
             for word in ("-fw_cfg", f"name=opt/tickprof/{module.stem},file={module}")]
    done = tickprof("record", "--symbols", BUILD / "kernel.elf", *modules, "--iso",
                    BUILD / "tickprof.iso", "--prompt", "tickprof> ", *options, "--", *given,
                    *qemu, cwd=cwd, typed=line.encode())
    assert done.returncode == 0, done.stderr
    return done


def own_counts(folder, module, column):
    counts = Counter()
    for name, row in rows(folder, module.stem).items():
        counts[function_of(name)] += row[column]
    return +counts


def calls_by_callgrind(output):
    """A jump to f.cold, or f's own call of f.part.0, is a part of the same call."""
    calls = Counter()
    for key, value in re.findall(r"^(fn|cfn|calls)=([^ '\n]+)", output.read_text(), re.M):
        if key == "fn":
            caller = value
        elif key == "cfn":
            callee = value
        elif ".cold" not in callee and not (".part." in callee and callee != caller and
                                            function_of(callee) == function_of(caller)):
            calls[function_of(callee)] += int(value)
    return calls


@pytest.fixture(scope="module")
def by_callgrind(tmp_path_factory):
    answers = {}
    for module in DEMOS / "zlib.o", DEMOS / "stb.o":
        folder, own = tmp_path_factory.mktemp("callgrind"), own_functions(module)
        answers[module] = [Counter({name: counts[name] for name in own & set(counts)})
                           for counts in (counted_by_callgrind(module, folder),
                                          calls_by_callgrind(folder / "callgrind.out"))]
    return answers


@pytest.mark.parametrize("cpus, mib", [(1, 256), (2, 256), (4, 256), (2, 1)])
def test_calls_and_instructions_equal_callgrinds(by_callgrind, tmp_path, cpus, mib):
    """With little room for them, QEMU drops all its translations again and again."""
    record_iso(f"Spawn cpu={cpus - 1} Run zlib; Run stb; Wait", list(by_callgrind), "--cpus", cpus,
               cwd=tmp_path, qemu=["-accel", f"tcg,tb-size={mib}"])
    for module, (instructions, calls) in by_callgrind.items():
        folder = tmp_path / "tickprof-out"
        assert len(calls) > 20 and own_counts(folder, module, "calls") == calls
        ours, theirs = shares(own_counts(folder, module, "instructions")), shares(instructions)
        worst = max(abs(ours[name] - theirs[name]) for name in ours | theirs)
        print(f"{module.stem}: {len(calls)} functions, the worst off by {worst:.4f} points")
        assert worst < 0.1


def test_a_straight_leaf_reads_97_on_four_cpus_which_are_shown_apart(tmp_path):
    module = compile_object(tmp_path / "leaf.o", LEAF)
    line = "".join(f"Spawn cpu={cpu} Run leaf; " for cpu in range(4)) + "Wait"
    done = record_iso(line, [module], "--cpus", 4, "--period", 10000, cwd=tmp_path)
    counts = rows(tmp_path / "tickprof-out")
    leaf, main = counts["leaf"], counts["main"]
    assert (leaf["instructions"], main["instructions"]) == (97 * 1200000, 3 * 1200000 + 12)
    assert_share(leaf["self_samples"], leaf["self_samples"] + main["self_samples"], 0.97)
    assert all(stack[-2] == "main" for stack in stacks(tmp_path / "tickprof-out")
               if stack[-1] == "leaf")
    assert len(re.findall(r"^CPU \d: \d+ instructions; halted for", done.stdout, re.M)) == 4
    for cpu in range(4):
        table = tickprof("report", "-c", f"ProfCounts cpu={cpu}", cwd=tmp_path).stdout
        assert re.search(r" 29100000 +300000  leaf ", table)


def test_a_full_array_stays_a_fair_part_of_the_whole(tmp_path):
    module = compile_object(tmp_path / "leaf.o", LEAF)
    done = record_iso("Run leaf", [module], "--period", 200, cwd=tmp_path)
    seen, kept = map(int, re.search(r"(\d+) samples at .*; (\d+) kept", done.stdout).groups())
    counts = rows(tmp_path / "tickprof-out")
    assert seen > 10 * kept == 10 * sum(row["self_samples"] for row in counts.values())
    assert_share(counts["leaf"]["self_samples"], kept,
                 counts["leaf"]["instructions"] / sum(it["instructions"] for it in counts.values()))


def by_function(counts, event):
    summed = Counter()
    for name, events in counts.items():
        summed[function_of(name)] += events[event]
    return summed


def build_twin(module, folder):
    """One file that runs both as a kernel and as a process."""
    run("nasm", "-f", "elf64", TWIN / "start.asm", "-o", folder / "start.o")
    run("gcc", "-O1", "-ffreestanding", "-c", TWIN / "libc.c", "-o", folder / "libc.o")
    run("ld", "-static", "--unresolved-symbols=ignore-all", "-T", TWIN / "link.ld",
        folder / "start.o", folder / "libc.o", module, "-o", folder / "twin")
    run("objcopy", "-O", "binary", folder / "twin", folder / "twin.bin")
    write_disk(folder / "disk.img", folder / "twin.bin")
    return folder / "twin"


@pytest.mark.parametrize("module, cache", [("zlib", "1024,4,32"), ("stb", "32768,8,64")])
def test_every_functions_misses_equal_cachegrinds_in_the_same_program(tmp_path, module, cache):
    twin = build_twin(DEMOS / f"{module}.o", tmp_path)
    counts = counts_of_program(twin, cache, cache)
    del counts["???"]  # the assembly
    # Valgrind does `bt` of two registers through the stack, which can cost it a miss.
    for event, slack in ("icache-misses", 0), ("dcache-misses", 1):
        done = tickprof("record", "--symbols", twin, "--disk", "disk.img", "--from", "run",
                        "--until", "finished", "--by", event, "--icache", cache, "--dcache", cache,
                        "--timeout", TIMEOUT, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        ours = own_counts(tmp_path / "tickprof-out", twin, "simulated_" + event.replace("-", "_"))
        del ours["run"]
        theirs = by_function(counts, event)
        print(f"{module} {event}: {len(theirs)} functions; {ours - theirs}, {theirs - ours}")
        assert len(+theirs) > 20
        assert all(abs(ours[name] - theirs[name]) <= slack for name in ours | theirs)


@pytest.mark.parametrize("module, event, cache", [
    ("misses", "dcache-misses", "32768,8,64"), ("zlib", "dcache-misses", "32768,8,64"),
    ("zlib", "icache-misses", "1024,4,32")])
def test_a_modules_misses_are_cachegrinds_and_a_few_of_the_timers(tmp_path, module, event, cache):
    path = DEMOS / f"{module}.o"
    done = tickprof("run", path, "--by", event, "--icache", cache, "--dcache", cache, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    ours = own_counts(tmp_path / "tickprof-out", path, "simulated_" + event.replace("-", "_"))
    theirs = by_function(counts_by_function(path, tmp_path, cache, cache), event)
    large = [name for name in theirs if theirs[name] >= 0.01 * theirs.total()]
    for name in large:
        print(f"{name:20} {event} {ours[name]:9} {theirs[name]:9}")
    assert len(large) >= 2 and all(abs(ours[it] / theirs[it] - 1) < 0.05 for it in large)
    # Each interrupt evicts lines, which the interrupted function then misses.
    assert all(abs(ours[it] - theirs[it]) < 0.0025 * theirs.total() for it in theirs
               if it not in large)


def test_samples_of_an_event_are_on_the_line_that_has_it(tmp_path):
    source = tmp_path / "events.c"
    source.write_text("""char memory[64 << 20];
        int main(void) {
            unsigned long random = 1;
            for (int i = 0; i < 200000; i++) {
                random = random * 6364136223846793005 + 1;
                ((volatile char *)memory)[random >> 38];
                if (random >> 37 & 1)
                    __asm__ volatile("nop");
            }
        }""")
    for event, line, least in (("dtlb-misses", 6, 190000), ("dcache-misses", 6, 190000),
                               ("branch-misses", 7, 90000)):
        assert tickprof("run", source, "--by", event, cwd=tmp_path).returncode == 0
        counted = rows(tmp_path / "tickprof-out")["main"]["simulated_" + event.replace("-", "_")]
        assert least < counted < 1.2 * least
        report = tickprof("report", "-c", "ProfLines main", cwd=tmp_path).stdout
        assert float(re.search(rf"^ *([\d.]+) .*events.c:{line}$", report, re.M)[1]) > 97


@pytest.fixture(scope="module")
def transposed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transposed")
    for name, size in ("plain", 1), ("tiled", 4):
        done = tickprof("run", PROGRAMS / "transpose.c", f"-DROWS={size}", "-fno-tree-vectorize",
                        "--by", "cycles", "--out", name, cwd=folder)
        assert done.returncode == 0, done.stderr
    return folder


def test_a_cache_fix_that_takes_more_instructions_is_faster_by_cycles(transposed):
    plain, tiled = (rows(transposed / name)["transpose"] for name in ("plain", "tiled"))
    assert tiled["instructions"] > plain["instructions"]
    done = tickprof("diff", "plain", "tiled", "--fail-over", 0.5, cwd=transposed)
    assert done.returncode == 0 and "Exact counts of simulated cycles" in done.stdout
    assert re.search(rf" {plain['simulated_cycles']} +{tiled['simulated_cycles']} .* faster "
                     r" transpose$", done.stdout, re.M)
    for time in "self", "total":
        assert tickprof("diff", "tiled", "plain", "--fail-over", 5, "--time", time,
                        cwd=transposed).returncode == REGRESSION


def test_every_report_and_export_names_its_unit(transposed):
    for command in ("ProfFuncs", "ProfCounts", "ProfRep", "ProfTasks", "ProfTree", "ProfFlame",
                    "ProfCallers transpose", "ProfLines", "ProfSlots", "ProfTop", "ProfStatus"):
        done = tickprof("report", "plain", "-c", command, cwd=transposed)
        assert done.returncode == 0 and "simulated cycles" in done.stdout, command
        assert not re.search(r"\b(Hz|ms|idle|Clock|Prof depth|Problem)\b", done.stdout), command
    assert "simulated cycles" in tickprof("annotate", "plain", "transpose", cwd=transposed).stdout
    folder = transposed / "plain"
    for name in "profile.svg", "profile.folded", "trace.json":
        assert "simulated cycles" in (folder / name).read_text()
    assert json.loads((folder / "trace.json").read_text())["traceEvents"]
    whole = sum(row["simulated_cycles"] for row in rows(folder).values())
    top = pprof((folder / "profile.pb").read_bytes(), "-top")
    assert "Type: simulated cycles" in top and f"of {whole} total" in top


def test_diff_fails_on_half_a_percent_and_passes_the_same_code(tmp_path):
    for name, work in ("old", 1000000), ("same", 1000000), ("new", 1006000):
        kernel = build(tmp_path / f"{name}-kernel", last_work=work)
        done = record(kernel, "counted", "--from", "counted", "--until", "power_off", "--out", name,
                      cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    assert tickprof("diff", "old", "same", "--fail-over", 0, cwd=tmp_path).returncode == 0
    assert tickprof("diff", "old", "new", "--fail-over", 0.7, cwd=tmp_path).returncode == 0
    done = tickprof("diff", "old", "new", "--fail-over", 0.5, cwd=tmp_path)
    assert done.returncode == REGRESSION and "spin has 0.60% more instructions" in done.stdout


def test_diff_does_not_blame_a_caller_for_what_was_inlined_into_it(tmp_path):
    (tmp_path / "a.c").write_text("""
        static HOW void work(void) { for (int i = 0; i < 1000; i++) __asm__ volatile(""); }
        int main(void) { for (int i = 0; i < 1000; i++) work(); }""")
    for name, how in ("old", "__attribute__((noinline))"), ("new", "inline"):
        tickprof("run", "a.c", f"-DHOW={how}", "--by", "instructions", "--out", name, cwd=tmp_path)
    assert "work" in rows(tmp_path / "old") and "work" not in rows(tmp_path / "new")
    assert tickprof("diff", "old", "new", "--fail-over", 1, cwd=tmp_path).returncode == 0


def test_diff_refuses_what_counts_another_thing(transposed, tmp_path):
    source = tmp_path / "a.c"
    source.write_text('int main(void) { for (int i = 0; i < 300000; i++) __asm__ volatile(""); }')
    for options, message in (([], "counts time"), (["--by", "instructions"], "counts instructions"),
                             (["--by", "cycles", "--dcache", "64K"], "caches differ"),
                             (["--by", "cycles", "--mode", "fast"], "modes differ")):
        tickprof("run", source, *options, cwd=tmp_path)
        done = tickprof("diff", transposed / "plain", "tickprof-out", cwd=tmp_path)
        assert done.returncode == FAILURE and message in done.stderr


def test_repeats_leave_out_the_loading_and_are_divided_by_diff(tmp_path):
    (tmp_path / "a.c").write_text("""char data[8 << 20];
        int main(void) { for (int i = 0; i < 100000; i++) __asm__ volatile(""); }""")
    for repeat in 1, 3:
        tickprof("run", "a.c", "--by", "instructions", "--repeat", repeat, "--out", repeat,
                 cwd=tmp_path)
    counts = rows(tmp_path / "3")
    assert counts["main"]["calls"] == 3
    assert counts["main"]["instructions"] > 0.98 * sum(it["instructions"] for it in counts.values())
    assert re.search(r"\+0\.00% +main$", tickprof("diff", 1, 3, cwd=tmp_path).stdout, re.M)


def test_a_recording_too_short_for_a_sample_has_its_counts(kernel, tmp_path):
    done = record(kernel, "counted", "--from", "straddle", "--until", "touch", "--period", 10**9,
                  cwd=tmp_path)
    assert done.returncode == 0 and "lower --period" in done.stdout
    straddle = rows(tmp_path / "tickprof-out")["straddle"]
    assert (straddle["self_samples"], straddle["calls"], straddle["instructions"]) == (0, 1, 4)
    assert tickprof("diff", "tickprof-out", "tickprof-out", cwd=tmp_path).returncode == 0


def test_a_profile_of_ticks_has_no_exact_counts(tmp_path):
    tickprof("run", PROGRAMS / "work.c", cwd=tmp_path)
    done = tickprof("report", "-c", "ProfCounts", cwd=tmp_path)
    assert done.returncode and "only tickprof record and run --by" in done.stdout
