"""Profiles whose right answer is known. Each takes enough samples for four standard deviations."""

import csv
import re

import pytest

from blocks import files_in
from machine import BUILD, Machine
from objects import compile_object
from profiles import counted_by_callgrind, own_functions, sampled, shares


@pytest.mark.parametrize("name, rounds", [("zlib", 16), ("stb", 5)])
def test_shares_are_within_a_point_of_callgrinds(exact, tmp_path, name, rounds):
    module = BUILD / "modules" / f"{name}.o"
    own = own_functions(module)
    counts = counted_by_callgrind(module, tmp_path, rounds)
    hits, _ = sampled(exact, f"Prof rate=20000; Run {name} {rounds}")
    assert sum(hits[function] for function in own) >= 40000

    expected = shares({function: counts[function] for function in own})
    measured = shares({function: hits[function] for function in own})
    worst = max(own, key=lambda function: abs(measured[function] - expected[function]))
    print(f"{name}: worst is {worst}, {measured[worst]:.2f} for {expected[worst]:.2f}")
    assert measured[worst] == pytest.approx(expected[worst], abs=1)


def test_the_known_split_is_read(exact):
    measured = shares(sampled(exact, "Prof rate=20000; Run split 120")[0])
    print(measured.most_common(4))
    for share in (50, 30, 15, 5):
        assert measured[f"share_{share}"] == pytest.approx(share, abs=1.5)


def test_work_with_interrupts_off_is_seen(exact):
    measured = shares(sampled(exact, "Prof; Run irqoff 350")[0])
    print(measured.most_common(2))
    assert measured["work_under_lock"] == pytest.approx(30, abs=3.5)


def test_work_in_step_with_the_scheduler_is_seen(tmp_path):
    module = compile_object(tmp_path / "in_step.o", "in_step.c")
    with Machine(files={"in_step": module}, screen=False) as machine:
        hits, report = sampled(machine, "Prof; Run in_step 8000")
    print(report[-300:])
    seconds = float(re.search(r"Total Time:([\d.]+)s", report)[1])
    assert seconds == pytest.approx(8, rel=0.02), "it must wake on every tick"
    assert float(re.search(r"in_step ([\d.]+)%", report)[1]) == pytest.approx(25, abs=3)
    assert shares(hits)["SYS_IDLE_PT"] == pytest.approx(75, abs=3)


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


def test_each_of_four_cpus_shows_its_own_idle_share(smp):
    work = "Spawn cpu=2 Run split 1000000"
    task = re.search(r"^ *(\d+) .*(split|Run)", smp.command(f"{work}; Sleep 200; Tasks"), re.M)[1]
    try:
        alone = {}
        for cpu in range(4):
            alone |= idle_shares(sampled(smp, f"Prof cpu={cpu}; Sleep 400")[1])
        hits, report = sampled(smp, "Prof cpu=all; Sleep 600")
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
