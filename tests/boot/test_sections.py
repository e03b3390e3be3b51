"""Sections and probes in the kernel, against code whose instructions can be counted by eye."""

import csv
import io
import json
import re
from collections import Counter

import pytest

from blocks import files_in
from machine import ISO, Machine, clean
from objects import SOURCES, compile_object, link_for_host, run
from screen_reader import wait_for_screen

BUILD = ISO.parent
NS = 8  # an instruction, in exact mode
QUESTION = r"or q \(quit\)\? "


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    flags = f"-O2 -g -I{BUILD.parent}/profiler/include"
    return {"known": compile_object(tmp_path_factory.mktemp("known") / "known.o", "known.c", flags)}


@pytest.fixture(scope="module")
def one_cpu(files):
    """No screen, whose task would preempt a section at any moment."""
    with Machine(files=files, screen=False) as machine:
        yield machine


@pytest.fixture
def m(one_cpu):
    """The exact machine, with no section known."""
    start = len(one_cpu.log)
    yield one_cpu
    typed = one_cpu.log[start:].decode(errors="replace")
    for name in set(re.findall(r"Section(?:Probe|Irq|Break|Exclude) (\w+)", typed)):
        one_cpu.command(f"SectionRemove {name}")
    one_cpu.command("SectionReset")


def do(machine, line):
    output = machine.command(line)
    assert machine.status == 0, output
    return output


def figures(machine, line):
    """The rows of sections.csv after the line, and the lines under it."""
    output = do(machine, f"{line}; ProfExport sections")
    rows = csv.DictReader(io.StringIO(files_in(output)["sections.csv"].decode()))
    return ({row["section"]: {key: int(value) if value.isdigit() else value
                              for key, value in row.items()} for row in rows},
            output.partition("TICKPROF-END")[2])


def near(instructions):
    return pytest.approx(instructions * NS, rel=0.01)


def assert_lengths(row, calls, each, self_each=None):
    assert row["calls"] == calls
    assert row["total_ns"] == near(calls * each)
    assert row["self_ns"] == near(calls * (self_each or each))


def assert_is_sound(machine, first):
    rows = figures(machine, f"{first}; Run known nested")[0]
    assert [(rows[name]["calls"], rows[name]["min_ns"]) for name in ("outer", "inner")] == [
        (2000, 173 * NS), (2000, 21 * NS)]


def test_short_nested_sections_read_within_one_percent(m):
    rows, notes = figures(m, "Run known nested 40000")
    assert [rows[name]["min_ns"] for name in ("outer", "middle", "inner")] == [
        173 * NS, 72 * NS, 21 * NS]
    assert_lengths(rows["outer"], 40000, 173, 101)
    assert_lengths(rows["middle"], 40000, 72, 51)
    assert_lengths(rows["inner"], 40000, 21)
    assert (rows["inner"]["parent"], rows["middle"]["work1"]) == ("middle", 120000)
    assert "Warning" not in notes


def test_the_ticks_of_a_profile_are_taken_out(m):
    rows = figures(m, "Prof 30 rate=10000; Run known nested 40000; Run known long; ProfStop")[0]
    assert_lengths(rows["outer"], 40000, 173, 101)
    assert_lengths(rows["long"], 4, 5000001)


def test_other_is_the_unmarked_time(m):
    report = do(m, "Run known nested; Sleep 50; Sections unit=ns")
    other, total = (int(re.search(rf"^{name} +(\d+)", report, re.M)[1])
                    for name in ("Other", "Total"))
    assert other == pytest.approx(2000 * 1001 * NS, rel=0.02)  # and the loop, and the start
    assert total - other == pytest.approx(2000 * 173 * NS, rel=0.02)


def test_recursion_counts_once(m):
    row = figures(m, "Run known recursive")[0]["recurse"]
    assert_lengths(row, 1000, 2001 + 10)  # a few more to call itself
    assert (row["recursive_calls"], row["mean_ns"]) == (900, near(20110))


def test_an_excluded_section_leaves_the_outer_one(m):
    rows = figures(m, "Run known waits")[0]
    assert_lengths(rows["job"], 20, 40002, 10001)
    rows = figures(m, "SectionReset; SectionExclude wait job; Run known waits")[0]
    assert_lengths(rows["job"], 20, 10001)
    assert_lengths(rows["wait"], 20, 30001)


def test_a_preempted_section_has_its_own_time_and_a_longer_elapsed_time(m):
    row = figures(m, "Spawn Run known long; Spawn Run known long; Wait")[0]["long"]
    assert_lengths(row, 8, 5000001)
    assert row["elapsed_ns"] == pytest.approx(2 * row["total_ns"], rel=0.15)


def test_a_command_contains_its_module_and_sleep_is_only_elapsed(m):
    rows = figures(m, "Section all Run known sleeps")[0]
    assert rows["sleep"]["parent"] == "all"
    assert rows["sleep"]["total_ns"] < 100_000 and rows["sleep"]["elapsed_ns"] >= 20_000_000
    assert rows["all"]["elapsed_ns"] > rows["sleep"]["elapsed_ns"]


def test_interrupts_are_a_section_that_can_be_excluded(m):
    included = figures(m, "SectionIrq irq; Run known long")[0]
    assert included["long"]["total_ns"] > included["long"]["self_ns"]
    rows = figures(m, "SectionReset; SectionExclude irq long; Run known long")[0]
    assert rows["irq"]["calls"] >= 160  # one a millisecond
    assert rows["long"]["total_ns"] == rows["long"]["self_ns"] == near(4 * 5000001)


def test_interrupt_markers_keep_every_register(m):
    assert_lengths(figures(m, "Run known traps")[0]["trapped"], 2000, 200)
    assert "page fault" in m.command("Run known fault")
    assert "breakpoint (int3)" in m.command("Run known int3")


def test_probed_functions_read_within_one_percent(m):
    for name in "leaf twice tail looping descend ping pong".split():
        do(m, f"SectionProbe {name} {name}")
    rows = figures(m, "Run known hot")[0]
    assert_lengths(rows["leaf"], 20000, 100)
    assert (rows["twice"]["total_ns"], rows["twice"]["min_ns"]) == (near(2030000), 203 * NS)

    rows, notes = figures(m, "SectionReset; Run known functions; Run known tail")
    assert {name: (rows[name]["calls"], rows[name]["min_ns"] // NS) for name in rows} == {
        "leaf": (140, 100), "twice": (50, 203), "tail": (40, 101), "looping": (30, 1001),
        "descend": (2000, 399), "ping": (5000, 3000), "pong": (5, 2998)}
    assert "Warning" not in notes


def test_the_clocks_cycles_are_a_sections_time(m):
    """Most timer interrupts are held back by a trap here, and their cost is taken out late."""
    rows = figures(m, "SectionProbe only_ret; Counters cache; Sleep 50; Run known brief")[0]
    do(m, "Counters off")
    assert rows["only_ret"]["cycles"] == pytest.approx(rows["only_ret"]["total_ns"], rel=0.01)


def test_conditions_and_sixteen_probes_at_once(m):
    calls = {"edi==0": 1, "edi!=0": 4, "edi<0": 2, "edi<=0": 3, "edi>0": 2, "edi>=-1": 4,
             "rdi>1": 1, "arg1<-1": 1, "RDI&1": 2, "edi=0x2": 1}
    names = [f"p{number}" for number in range(16)]
    conditions = list(calls) + ["rsp!=0"] * 6
    for name, condition in zip(names, conditions):
        do(m, f"SectionProbe {name} only_ret if={condition}")
    rows = figures(m, "Run known functions")[0]
    assert [rows[name]["calls"] for name in names] == [*calls.values(), *[5] * 6]


def test_a_range_between_two_lines(m):
    lines = (SOURCES / "known.c").read_text().splitlines()
    begin, end = (next(number for number, line in enumerate(lines, 1) if mark in line)
                  for mark in ("the range begins", "the range has ended"))
    do(m, f"SectionProbe part begin=known.c:{begin} end=known.c:{end}")
    row = figures(m, "Run known functions")[0]["part"]
    assert (row["calls"], row["min_ns"]) == (10, near(1003))
    assert "part began again before it reached its end" in figures(m, "Run known skips")[1]


def test_a_step_leaves_the_flags_alone(m):
    for name in "read_flags flags_off flags_on write_flags repeating".split():
        do(m, f"SectionProbe {name} {name}")
    do(m, "SectionProbe popf begin=write_flags+1 end=write_flags+2")
    rows = figures(m, "Run known flags; Run known flags")[0]
    assert {name: row["min_ns"] // NS for name, row in rows.items() if name != "repeating"} == {
        "read_flags": 3, "flags_off": 5, "flags_on": 5, "write_flags": 6, "popf": 1}
    assert rows["repeating"]["calls"] == 2


def calls_by_callgrind(module, folder, *arguments):
    """The number of calls of each function, and of each pair of a caller and a function."""
    output = folder / "callgrind.out"
    run("valgrind", "--tool=callgrind", "--compress-strings=no", f"--callgrind-out-file={output}",
        link_for_host(module, folder), *arguments)
    calls = Counter()
    text = re.sub(r"^(c?fn=\w+)\..*", r"\1", output.read_text(), flags=re.M)  # f.isra.0 is f
    for caller, body in (block.split("\n", 1) for block in text.split("\nfn=")[1:]):
        for function, count in re.findall(r"^cfn=(.*)\ncalls=(\d+)", body, re.M):
            calls[function] += int(count)
            calls[caller, function] += int(count)
    return calls


def test_probes_on_zlib_count_what_callgrind_counts(m, tmp_path):
    expected = calls_by_callgrind(BUILD / "modules/zlib.o", tmp_path, "3")
    unprobed = do(m, "Run zlib 3")
    names = ["deflate", "inflate", "fill_window", "_tr_flush_block", "adler32"]
    for name in names:
        do(m, f"SectionProbe {name} {name} in=zlib")
    assert do(m, "Run zlib 3") == unprobed
    rows = figures(m, "Sleep 0")[0]
    assert [rows[name]["calls"] for name in names] == [expected[name] for name in names]
    assert expected["deflate"] >= 3


def sampled_stacks(machine, module, arguments):
    line = f"Prof 40 rate=20000; Run {module} {arguments}; ProfStop; ProfExport folded"
    lines = files_in(do(machine, line))["profile.folded"].decode().splitlines()
    stacks = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)
              if stack.startswith(f"{module};")}
    assert not [stack for stack in stacks if "[truncated]" in stack or "0x" in stack]
    return stacks


def test_sampled_stacks_through_a_probed_deflate_are_calls_that_callgrind_saw(m, tmp_path):
    calls = calls_by_callgrind(BUILD / "modules/zlib.o", tmp_path, "1")
    functions = set(re.findall(r" [tT] (\w+)", run("nm", BUILD / "modules/zlib.o")))
    do(m, "SectionProbe deflate; SectionProbe fill_window; SectionProbe longest_match")
    stacks = sampled_stacks(m, "zlib", "1")
    jumps_from = {"compress2": "compress", "adler32_z": "adler32"}  # a tail call leaves no frame
    in_traps = 0
    for stack, count in stacks.items():
        own = [frame for frame in stack.split(";") if frame in functions]
        if {"deflate", "fill_window", "longest_match"} & set(own):
            assert stack.startswith("zlib;task_entry;guard_main;libc_start_main;main;"), stack
            for caller, callee in zip(own, own[1:]):
                assert calls[caller, callee] or calls[caller, jumps_from.get(callee)], stack
            in_traps += count * ("on_breakpoint" in stack)
    assert in_traps > 200


def test_sampled_stacks_through_probes_stay_exact(m):
    do(m, "SectionProbe leaf leaf; SectionProbe twice twice")
    stacks = sampled_stacks(m, "known", "hot")
    inside = {stack: count for stack, count in stacks.items() if ";twice" in stack}
    assert sum(inside.values()) > 2000
    for stack in inside:
        own = [frame for frame in stack.split(";") if frame in ("main", "twice", "leaf")]
        assert stack.startswith("known;task_entry;guard_main;libc_start_main;main;twice"), stack
        assert own in (["main", "twice"], ["main", "twice", "leaf"]), stack
    assert not [stack for stack in stacks if ";leaf" in stack and stack not in inside]


def test_a_probe_in_the_kernel_and_its_removal(m):
    rows, notes = figures(m, "SectionProbe length strlen in=kernel; Run known strlen")
    assert rows["length"]["calls"] >= 100 and "can be lost" not in notes
    assert figures(m, "SectionRemove length; Run known strlen")[0] == {}


@pytest.mark.parametrize("arguments, reason", [
    ("interrupt_entry", "entry code, the scheduler or the profiler may run it"),
    ("schedule", "the scheduler"), ("memcpy", "may run it"), ("console_write", "may run it"),
    ("on_breakpoint", "may run it"), ("prof_tick", "it is part of the profiler"),
    ("begin=leaf+2 end=leaf+1", "not at a known instruction boundary"),
    ("leaf+1", "not where a function starts"), ("leaf+999", "past the end"),
    ("deflat", "Did you mean deflate"), ("begin=leaf", "both begin= and end="),
    ("leaf in=nowhere", "must be kernel, or"), ("0x5", "no code at 0x5"),
    ("leaf if=rxx>1", "start with a register"), ("leaf if=rdi<>1", "compare by"),
    ("leaf if=edi>0x100000000", "number that fits"),
])
def test_unsafe_or_wrong_probes_are_refused_with_the_reason(one_cpu, arguments, reason):
    output = one_cpu.command(f"SectionProbe refused {arguments}")
    assert one_cpu.status != 0 and output.startswith("ERROR: ") and reason in output
    assert max(map(len, output.splitlines())) <= 80


def test_no_trap_or_tick_reaches_code_that_may_be_probed():
    """Outside the range, only code that starts the machine or a command may name what is in it."""
    kernel = BUILD / "kernel.elf"
    symbols = {name: int(address, 16)
               for address, name in re.findall(r"(\w+) T (\w+)", run("nm", kernel))}
    probeable = {name for name, address in symbols.items()
                 if symbols["probe_text_start"] <= address < symbols["probe_text_end"] and
                 "_text_" not in name}
    assert {"strlen", "module_run"} <= probeable and "memcpy" not in probeable
    needs = run("nm", "-A", "-u", *(BUILD / "kernel").rglob("*.o"))
    outside = {path for path, name in re.findall(r"(\w+/\w+)\.o: +U (\w+)", needs)
               if name in probeable and path.split("/")[0] not in ("commands", "module", "libc")}
    assert outside <= {"boot/main", "console/session", "probe/place", "probe/command"}


def test_saved_flags_go_to_a_register():
    """gcc 12 pops them to the wrong stack slot, which would leave interrupts off."""
    code = run("objdump", "-d", "--no-show-raw-insn", BUILD / "kernel.elf")
    assert "pushf" in code and not re.findall(r"\tpop +\w*\(%rsp\)", code)


def test_a_break_at_a_command(m):
    m.send("Section first Busy 1; SectionBreak second; Section second Sleep 1\r")
    assert "(shell) paused at second" in m.expect(QUESTION).string
    m.send("\r")
    m.wait_for_prompt()
    assert m.status == 0


def test_mistakes_are_named_and_corrupt_nothing(m):
    do(m, "SectionProbe jumps_out jumps_out")
    rows, notes = figures(m, "Run known jumps; Section \"shell's\" Run known mistakes")
    for warning in ["never_begun ended without a begin",
                    "second was open when first ended: crossed",
                    "abandoned was open when around ended: crossed, or a longjmp",
                    "jumps_out was left by a longjmp, or its return was missed (4 times)",
                    "recurse was not timed: the limit is 128 nested sections (73 times)",
                    "shell's ended without a begin", "forgotten was still open when known ended"]:
        assert f"Warning: {warning}" in notes
    assert rows["shell's"]["calls"] == 1
    assert_is_sound(m, "Sleep 0")


def test_too_many_sections_are_named_and_a_reset_makes_room(m):
    notes = do(m, "Run known flood; Sections s0")
    assert "s512 was not timed: the limit is 512 sections" in notes
    assert_is_sound(m, "SectionReset")


def test_ending_a_module_by_force_in_sections_and_probes(m):
    do(m, "SectionProbe leaf leaf; SectionProbe twice twice")
    for _ in range(8):
        m.send("Run known forever\r")
        m.expect("spinning")
        assert "known was ended" in m.interrupt()
    report = do(m, "Spawn Run known forever; Sleep 20; SectionRemove leaf; Sleep 5; Tasks")
    do(m, f"Kill {re.search(r'([0-9]+) .* known', report)[1]}; Wait")
    notes = figures(m, "Sleep 0")[1]
    assert re.search(r"forever was still open when known ended \([2-9] times", notes)
    assert "a task is in" not in notes
    rows = figures(m, "SectionReset; Run known nested; Run known functions")[0]
    assert (rows["inner"]["min_ns"], rows["twice"]["min_ns"]) == (21 * NS, 203 * NS)


def test_a_break_shows_the_place_and_goes_on_or_ends(m):
    m.send("SectionProbe stop only_ret if=edi==2; SectionBreak stop sleep; Run known functions\r")
    shown = m.expect(QUESTION).string
    assert re.search(r"paused at stop.*\n  #0 +only_ret\+0x0000 .*\n  #1 +functions\+", shown)
    assert "rdi 0000000000000002" in shown
    m.send("c\r")
    m.wait_for_prompt()
    assert m.status == 0 and figures(m, "Sleep 0")[0]["stop"]["elapsed_ns"] < 5000

    m.send("Run known sleeps\r")
    assert re.search(r"paused at sleep.*\n  #0 +sleeps\+", m.expect(QUESTION).string)
    m.send("q\r")
    assert "known was ended" in m.wait_for_prompt()

    m.send("SectionBreak trapped; Run known traps\r")
    assert "r15 0000000001234567" in m.expect(QUESTION).string
    m.send("r\r")
    m.wait_for_prompt()
    assert m.status == 0 and figures(m, "SectionRemove sleep")[0]["trapped"]["calls"] == 2000


def test_a_background_task_waits_at_a_break(m):
    assert "SectionGo" in do(m, "SectionBreak sleep; Spawn Run known sleeps; Sleep 100")
    assert "a task is in sleep now" in do(m, "Sections")
    assert figures(m, "SectionGo; Wait")[0]["sleep"]["calls"] == 1
    assert "no task is paused" in m.command("SectionGo")


def test_the_demo_has_frames_overruns_and_spans(m):
    rows = figures(m, "Prof; Run frames 32; ProfStop")[0]
    assert [rows["draw"][key] for key in ("calls", "overruns", "work1")] == [32, 2, 152000]
    assert rows["draw"]["worst_frame_ns"] == rows["draw"]["max_ns"]
    report = do(m, "Sections")
    assert re.search(r"32 frames, (59|60|61)\.\d a second", report)
    assert max(map(len, report.splitlines())) <= 80
    assert "\033[91m  draw" in m.command("Sections", raw=True)

    events = json.loads(files_in(do(m, "ProfExport trace"))["trace.json"])["traceEvents"]
    spans = [event for event in events if event["pid"] == 2 and event["ph"] == "X"]
    assert Counter(span["name"] for span in spans) == dict.fromkeys(rows, 32)
    frames = [span for span in spans if span["name"] == "frame"]
    for frame, draw in zip(frames, (span for span in spans if span["name"] == "draw")):
        assert frame["ts"] < draw["ts"] < draw["ts"] + draw["dur"] < frame["ts"] + frame["dur"]


def test_probes_breaks_and_the_overlay_on_several_cpus(files):
    with Machine(cpus=3, files=files) as machine:
        rows, notes = figures(machine, "SectionProbe leaf; SectionProbe strlen in=kernel; " +
                              "Spawn Run known nested; Spawn Run known functions; " * 3 + "Wait")
        assert (rows["inner"]["calls"], rows["leaf"]["calls"]) == (6000, 300)
        assert "hits of strlen can be lost" in notes and "hits of leaf" not in notes

        start = len(machine.log)
        do(machine, "SectionBreak sleep; " + "Spawn Run known sleeps; " * 3 + "Sleep 1")
        machine.wait_until(lambda: machine.log.count(b"lets it go on", start) == 3)
        shown = clean(machine.log[start:].decode())
        assert re.findall("paused at|rax|rflags", shown) == ["paused at", "rax", "rflags"] * 3
        assert len(re.findall(r"(?: +r\w+ [0-9A-F]{16}){3}\n", shown)) == 3 * 6
        do(machine, "SectionRemove sleep; Wait")

        do(machine, "SectionReset; SectionOsd ON us; Spawn Run frames 100000")
        machine.expect(r"frame \d+ took")
        assert "frames" in do(machine, "Tasks")
        wait_for_screen(machine, lambda screen: "Sections, us" in screen.lines[0] and
                        any(re.match(r" +draw .*%", row) for row in screen.lines[:12]))
        do(machine, "SectionOsd OFF")
        wait_for_screen(machine, lambda screen: "Sections, us" not in screen.lines[0])
