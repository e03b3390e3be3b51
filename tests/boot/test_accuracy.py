"""Profiles whose right answer is known.

Each either repeats exactly, or has samples enough for five standard deviations.
"""

import csv
import math
import re

import pytest

from blocks import files_in
from chance import doubling
from machine import BUILD, Machine
from objects import compile_object
from profiles import (counted_by_callgrind, deviations, output_with, own_functions, sampled,
                      sampled_repeatably, shares)


@pytest.mark.parametrize("name, rounds", [("zlib", 24), ("stb", 7)])
def test_each_share_is_within_four_deviations_of_callgrinds(tmp_path, name, rounds):
    module = BUILD / "modules" / f"{name}.o"
    own = own_functions(module)
    counts = counted_by_callgrind(module, tmp_path, rounds)
    hits = sampled_repeatably(f"Prof rate=20000; Run {name} {rounds}")
    assert sum(hits[function] for function in own) >= 62500
    errors = deviations({function: hits[function] for function in own}, counts)
    print(name, errors.most_common(3))
    assert max(errors.values()) <= 4


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_equal_work_at_depths_1_and_100_reads_equal(tmp_path, level):
    module = compile_object(tmp_path / "deep.o", "deep_and_shallow.c", level)
    hits = sampled_repeatably("Prof depth=127 rate=20000; Run deep 99", files={"deep": module})
    print(hits["deep"], hits["shallow"])
    assert hits["deep"] + hits["shallow"] > 8000
    assert abs(hits["deep"] - hits["shallow"]) <= 4 * math.sqrt(hits["deep"] + hits["shallow"])


def test_the_known_split_is_read(exact):
    measured = shares(sampled(exact, "Prof rate=20000; Run split 150")[0])
    print(measured.most_common(4))
    for share in (50, 30, 15, 5):
        assert measured[f"share_{share}"] == pytest.approx(share, abs=1.5)


def test_work_with_interrupts_off_is_seen(exact):
    measured = shares(sampled(exact, "Prof; Run irqoff 600")[0])
    print(measured.most_common(2))
    assert measured["work_under_lock"] == pytest.approx(30, abs=3.5)


def test_work_in_step_with_the_scheduler_is_seen(tmp_path):
    module = compile_object(tmp_path / "in_step.o", "in_step.c")
    with Machine(files={"in_step": module}, screen=False) as machine:
        hits, report = sampled(machine, "Prof; Run in_step 16000")
    print(report[-300:])
    seconds = float(re.search(r"Total Time:([\d.]+)s", report)[1])
    assert seconds == pytest.approx(16, rel=0.02), "it must wake on every tick"
    assert float(re.search(r"in_step ([\d.]+)%", report)[1]) == pytest.approx(25, abs=3)
    assert shares(hits)["SYS_IDLE_PT"] == pytest.approx(75, abs=3)


def test_a_long_profile_of_a_sound_kernel_has_no_warning():
    with Machine(screen=False) as fresh:
        table = fresh.command("Sleep 10; Prof rate=20000; Busy 3000 50; ProfTasks")
    assert "[interrupts]" in table and " 0 missed" in table and "Note" not in table


def test_a_run_longer_than_the_array_keeps_both_halves(exact):
    exact.command("Run split 1; Run irqoff 1")
    hits, report = sampled(exact, "Prof depth=63 rate=20000; Run split 130; Run irqoff 130")
    print(report[-400:])
    kept = hits["share_50"] + hits["share_30"] + hits["share_15"] + hits["share_5"]
    seen = int(re.search(r"^(\d+) samples", report, re.M)[1])
    assert 12000 < 2 * kept < seen / 2, "the array must have filled twice over"
    for task in ("split", "irqoff"):
        assert float(re.search(rf"{task} ([\d.]+)%", report)[1]) == pytest.approx(50, abs=2)
    for function, share in (("share_50", 25), ("work_unlocked", 35)):
        rows = re.findall(rf"^ *([\d.]+) \w+:&{function}\+", report, re.M)
        assert sum(map(float, rows)) == pytest.approx(share, abs=2)


def idle_shares(report):
    return {int(cpu): float(idle) for cpu, idle in re.findall(r"CPU (\d): idle ([\d.]+)%", report)}


def well_sampled(machine, cpu):
    """The hits and the report of a sleep that was long enough for 300 ticks on each chosen CPU."""
    for ms in doubling(400, "300 ticks on each CPU"):
        hits, report = sampled(machine, f"Prof cpu={cpu}; Sleep {ms}")
        counts = [re.search(r"^(\d+) samples", machine.command(f"ProfTasks cpu={each}"), re.M)
                  for each in (range(4) if cpu == "all" else [cpu])]
        if all(count and int(count[1]) >= 300 for count in counts):
            return hits, report


def test_each_of_four_cpus_shows_its_own_idle_share(smp):
    task = re.search(r"Task (\d+)", smp.command("Spawn cpu=2 Run split 1000000"))[1]
    try:
        output_with("share_50", smp, "Prof cpu=2; Sleep {ms}; ProfRep")  # it has begun
        alone = {}
        for cpu in range(4):
            alone |= idle_shares(well_sampled(smp, cpu)[1])
        hits, report = well_sampled(smp, "all")
    finally:
        smp.command(f"Kill {task}; Wait")
    print(alone, idle_shares(report))
    for idle in (alone, idle_shares(report)):
        assert idle[2] < 10 and min(idle[0], idle[1], idle[3]) > 80
    assert hits["share_50"] > 0 and hits["SYS_IDLE_PT"] > 0


def test_exported_times_hold_where_ticks_are_lost_unevenly(smp):
    output = smp.command("Prof cpu=all rate=20000; Busy 700; Sleep 700; ProfStop; ProfExport csv")
    rows = csv.DictReader(files_in(output)["profile.csv"].decode().splitlines())
    exported = sum(int(row["self_ns"]) for row in rows if row["function"] != "idle") / 1e6
    tasks = smp.command("ProfTasks").partition("All CPUs")[2]
    timed = sum(map(float, re.findall(r"^  (?!idle)\S+ +\S+ +\S+ +([\d.]+)", tasks, re.M)))
    assert timed > 650 and exported == pytest.approx(timed, rel=0.1)


@pytest.mark.parametrize("name", ["zlib", "stb", "split", "irqoff"])
def test_a_demo_checks_its_result_and_its_argument(exact, name):
    output = exact.command(f"Run {name} 1")
    assert re.fullmatch(f"{name}.{{1,{80 - len(name)}}}\n", output)
    assert output.endswith("checked\n")
    assert exact.command(f"Run {name} many").startswith(f"Usage: Run {name} [rounds]")
