"""The views and exports at the real shell, on real code."""

import collections
import json
import re

import pytest

import export_readers as exports
import view_readers as views
from blocks import files_in
from chance import doubling
from machine import Machine
from objects import SOURCES, compile_object
from screen_reader import Screen

SOURCE = SOURCES / "two_loops.c"


def line_of(comment):
    (number,) = (number for number, line in enumerate(SOURCE.read_text().split("\n"), 1)
                 if comment in line)
    return number


def functions_in(report):
    """{name: own samples}, from ProfFuncs."""
    own = collections.Counter()
    for samples, name in re.findall(r"(?m)^ *[\d.]+ +[\d.]+ +[\d.]+ +(\d+)  (.*?)  ", report):
        own[name] += int(samples)
    return +own


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """As under a script: one CPU, a wide console and nobody at the keys."""
    folder = tmp_path_factory.mktemp("views")
    files = {"loops": compile_object(folder / "loops.o", SOURCE.name),
             "bare": compile_object(folder / "bare.o", SOURCE.name, "-O2")}
    with Machine(files=files, screen=False,
                 settings={"interactive": "off", "columns": 160}) as booted:
        yield booted


def test_other_tools_read_the_exports_with_the_shells_totals(machine):
    machine.command('Profile rate=10000 "Run zlib; Sleep 100"')
    report = machine.command("ProfFuncs top=1000 inline=OFF")
    own, samples = functions_in(report), views.sample_count(report)
    idle = samples - own.total()
    assert own["longest_match"] > 1000 and idle > 800
    files = files_in(machine.command("; ".join(
        f"ProfExport {name} inline=OFF" for name in ("folded", "pprof", "svg", "csv", "trace"))))

    rows = {row["function"]: row for row in exports.read_csv(files["profile.csv"])}
    counts = {name: (int(row["self_samples"]), int(row["total_samples"]))
              for name, row in rows.items()}
    assert {name: pair[0] for name, pair in counts.items() if pair[0]} == {**own, "idle": idle}
    assert exports.pprof_top(files["profile.pb"]) == counts
    assert exports.pprof_top(files["profile.pb"], "-tagfocus=cpu=0") == counts
    assert exports.pprof_top(files["profile.pb"], "-tagfocus=task=idle") == {"idle": (idle, idle)}
    assert "mode=exact" in exports.pprof(files["profile.pb"], "-comments")

    theirs = exports.flamegraph_boxes(files["profile.folded"])
    ours = {box.name: box.samples for box in exports.svg_boxes(files["profile.svg"])}
    for name, expected in {"all": samples, "idle": idle, "deflate": counts["deflate"][1]}.items():
        assert theirs[name] == ours[name] == expected

    assert json.loads(files["trace.json"])["otherData"]["samples"] == samples
    times = exports.trace_times(files["trace.json"])
    in_ticks = float(re.search(r"Profiler: at least ([\d.]+)%", report)[1]) / 100
    assert times.total() * 1000 * (1 - in_ticks) == pytest.approx(
        sum(int(row["self_ns"]) for row in rows.values()), rel=0.01)
    matching = sum(time for (_, stack), time in times.items() if stack[-1] == "longest_match")
    # The trace gives a sample the random wait for the next: 3 % of noise in a thousand.
    assert matching * 1000 == pytest.approx(int(rows["longest_match"]["self_ns"]), rel=0.15)


def test_lines_name_the_hot_source_lines(machine):
    own = functions_in(machine.command("Profile rate=10000 Run loops 50"))
    lines = views.read_lines(machine.command("ProfLines"))
    for name in ("steady", "tunable"):
        assert lines[f"modules/{SOURCE.name}:{line_of(name + chr(39))}"] == pytest.approx(
            own[name], abs=3)
    share = re.search(rf"[\d.]+ +([\d.]+) +\d+  \S+:{line_of('the call')}\n",
                      machine.command("ProfLines main"))[1]
    assert float(share) == pytest.approx(100 / 3, abs=5)

    listing = exports.pprof(files_in(machine.command("ProfExport pprof"))["profile.pb"],
                            "-sample_index=samples", "-list=^tunable$")
    hits = re.search(r"(\d+) +\d+ +\d+: +SPIN\(percent \* STEPS_PER_PERCENT\)", listing)[1]
    assert int(hits) == pytest.approx(own["tunable"], abs=3)

    assert "bare has no source lines; build it with -g" in machine.command(
        "Profile Run bare 1; ProfLines steady")


def test_diff_marks_a_fifth_more_time_and_nothing_in_the_same_work(tmp_path):
    # One comparison in 100 has a false mark, so the ticks must repeat: their seed is new.
    run = "Profile rate=10000 report=OFF Run loops"
    with Machine(files={"loops": compile_object(tmp_path / "loops.o", SOURCE.name)},
                 screen=False, settings={"interactive": "off", "columns": 160}) as fresh:
        same = fresh.command(f"Run loops; Sleep 10; {run}; ProfKeep; {run}; ProfDiff")
        slower = fresh.command(f"Sleep 10; {run} 120; ProfDiff")
    assert views.marks_in(same) == {} and "Nothing changed" in same
    assert views.marks_in(slower) == {"tunable": "slower", "[all busy time]": "slower"}
    change = views.read_diff(slower)["tunable"]
    assert change.new_ms / change.old_ms == pytest.approx(1.2, abs=0.14)


def test_top_does_not_hold_up_a_script(machine):
    output = machine.command("Prof; Busy 1500 40; ProfTop; ProfStop", raw=True)
    assert "\x1b7" not in output and machine.status == 0
    assert views.read_top(machine.command("Prof; ProfTop; ProfStop"))[0][0] < 5
    output = machine.command("ProfTop Busy 2000 40")
    assert "in place of the earlier samples" in output
    loads, functions = views.read_top(output)
    assert loads[0] == pytest.approx(40, abs=8) and max(functions, key=functions.get) == "busy_work"
    assert "not live" in machine.command("ProfTop")


@pytest.mark.parametrize("top", ["ProfTop", "ProfTop Sleep 500"])
def test_top_does_not_stop_a_profile_that_another_task_starts(top):
    with Machine(screen=False) as fresh:
        fresh.command(f"Spawn {top}; Sleep 100; Prof; Wait")
        assert "Profiler Not Active" not in fresh.command("ProfRep")


@pytest.fixture(scope="module")
def watched():
    """Four CPUs, a screen and somebody at the keys."""
    with Machine(cpus=4) as booted:
        yield booted


def test_top_is_live_until_a_key(watched):
    watched.send("ProfTop\r")
    watched.expect(r"(?s)(Top: the last .*?CPU 3.*?){2}")
    watched.wait_until(lambda: "any key ends it" in Screen(watched).lines[0])
    watched.press("up")
    assert "samples at 1000 Hz" in watched.wait_for_prompt() and watched.status == 0
    assert watched.command("ProfStop") == ""  # the key is not left on the next line


def test_top_keeps_its_commands_output_and_a_key_ends_both(watched):
    watched.send('ProfTop "Run split 1; Sleep 600000"; Modules\r')
    watched.expect(r"(?s)checked.*Top: the last")
    watched.wait_until(lambda: re.match(r"(?s)Top: the last.*checked", Screen(watched).text))
    watched.send("q")
    output = watched.wait_for_prompt()
    assert "Top: the whole profile" in output and "Summary" in output and watched.status == 0
    assert "ProfTop" not in watched.command("Tasks")

    watched.send("ProfTop Sleep 600000; Modules\r")
    watched.expect("Top: ")
    assert "Summary" not in watched.interrupt() and watched.status != 0


def test_top_loses_no_line_that_was_typed_ahead(watched):
    # QEMU passes on input whenever it passes on a tick, so this counts ticks and not time.
    watched.send("Sleep 1; " * 300 + "Prof; ProfTop; ProfStop\rModules\r")
    watched.wait_for_prompt()
    assert "Summary" in watched.wait_for_prompt()


def test_views_add_up_while_four_cpus_go_on_sampling(watched):
    started = watched.command("Spawn cpu=1 Run split 100000; Spawn cpu=2 Busy 600000 20;"
                              "Spawn cpu=3 Busy 600000 10; Prof 31 all 5000")
    for ms in doubling(300, "ticks on every CPU, and in share_50"):
        watched.command(f"Sleep {ms}")
        reports = [watched.command(f"ProfFuncs cpu={cpu}") for cpu in (1, 2, 3)]
        if "share_50" in reports[0] and all("busy_work" in report for report in reports[1:]):
            break
    counts = []
    for _ in range(3):
        output = watched.command("Sleep 50; ProfTree min=0 invert=ON task=split")
        first_level = re.findall(r"(?m)^ *\d+\.\d\d +(\d+)  [^ │├└]", output)
        assert sum(map(int, first_level)) == views.sample_count(output)

        output = watched.command("ProfCallers share_50")
        callers, callees = views.read_callers(output)
        assert sum(callers.values()) == sum(callees.values()) > 0

        output = watched.command("ProfSlots threshold=1")
        slots = views.read_slots(output)
        assert sum(hits for _, hits in slots.rows.values()) == slots.hits
        assert slots.hits + slots.misses == views.sample_count(output)

        output = watched.command("ProfExport pprof")
        samples = exports.pprof_samples(files_in(output)["profile.pb"])
        assert sum(sample[3] for sample in samples) == views.sample_count(output)
        assert {sample[0] for sample in samples} == {0, 1, 2, 3}
        assert {sample[0] for sample in samples if sample[1] == "split"} == {1}
        counts.append(int(re.search(r"(\d+) samples at", output)[1]))
    assert counts[0] < counts[1] < counts[2]
    watched.command("ProfStop;" + ";".join(f"Kill {task}"
                                           for task in re.findall(r"Task (\d+)", started)))


def test_a_trees_cost_grows_in_step_with_its_samples_when_few_stacks_repeat(tmp_path):
    tangle = compile_object(tmp_path / "tangle.o", """
        #include <stdlib.h>
        void left(int), right(int);
        #define BODY { if (depth) (rand() & 64 ? left : right)(depth - 1); __asm__(""); }
        void left(int depth) BODY
        void right(int depth) BODY
        int main(int argc, char **argv) { for (int n = atoi(argv[1]); n--;) left(100); }""",
                            "-O1 -fno-inline")
    with Machine(files={"tangle": tangle}, screen=False) as fresh:
        def time_a_sample(rounds):
            fresh.command(f"Modules tangle; Prof 127 rate=20000; Run tangle {rounds}; ProfStop")
            tree = fresh.command("SectionReset; Section view ProfTree min=100")
            table = files_in(fresh.command("ProfExport sections"))["sections.csv"]
            (row,) = exports.read_csv(table)
            return int(row["total_ns"]) / views.sample_count(tree)

        assert time_a_sample(3000) < 1.5 * time_a_sample(300)
