"""Samples with a weight on the reference kernel: known splits, and every view and export."""

import json
import re
from collections import Counter

import pytest

import export_readers as exports
from blocks import files_in
from machine import Machine
from objects import compile_object
from view_readers import read_task_times


def stacks_of(machine, kind, options=""):
    files = files_in(machine.command(f"ProfExport folded of={kind} {options}"))
    return exports.read_folded(files[f"profile-{kind}.folded"])


def share(stacks, name):
    return 100 * sum(n for stack, n in stacks.items() if name in stack) / sum(stacks.values())


def test_the_demo_is_idle_and_its_waits_have_their_known_split(exact):
    assert "with=waits" in exact.command("Profile Run sleepy")
    assert "ProfWaits" in exact.command("Profile with=all Run sleepy")
    waits = stacks_of(exact, "waits", "task=sleepy")
    assert share(waits, "read_block") == pytest.approx(75, abs=0.5)
    assert share(waits, "flush_log") == pytest.approx(25, abs=0.5)
    assert share(waits, "[sleep]") == 100
    assert sum(waits.values()) == pytest.approx(100 * 5e6, rel=0.01)
    assert sorted(stacks_of(exact, "disk").values()) == [25 * 512, 75 * 4096]
    assert re.search(r" 75 +4\.9\d+  sleepy: sleep\n(.*\n)?.*wait_for_disk < read_block",
                     exact.command("ProfWaits"))


def test_ready_time_has_its_known_split(exact):
    """Three share the CPU for 300 ms, and then two for 600 ms."""
    exact.command("Prof with=ready; Spawn Busy 900; Spawn Busy 900; Spawn Busy 300; Wait; ProfStop")
    _, tasks = read_task_times(exact.command("ProfWaits"))
    ready = sorted(task.ready for task in tasks if task.name == "Busy")
    assert [100 * ms / sum(ready) for ms in ready] == pytest.approx([200 / 12, 500 / 12, 500 / 12],
                                                                    abs=2)
    stacks = stacks_of(exact, "ready", "task=Busy")
    assert sum(stacks.values()) / 1e6 == pytest.approx(sum(ready), rel=1e-3)
    assert share(stacks, "busy_work") > 98 and share(stacks, "[preempted]") > 98


def test_a_modules_bytes_are_exact(tmp_path):
    module = compile_object(tmp_path / "allocating.o", "allocating.c")
    with Machine(files={"allocating": module}, screen=False) as machine:
        machine.command("Profile with=alloc Run allocating")
        innermost = Counter()
        for stack, count in stacks_of(machine, "alloc").items():
            innermost[stack[-1]] += count
    assert innermost == {"few": 3000000, "many": 1000000}


def test_each_tasks_times_add_up_to_its_lifetime_on_four_cpus(smp):
    spawned = smp.command("; ".join(f"Spawn cpu={cpu} {work}" for cpu in range(4) for work in (
        "Busy 10000000", "Busy 10000000 30", "Run sleepy 100000", "Sleep 10000000")))
    ids = list(map(int, re.findall(r"Task (\d+) ", spawned)))
    smp.wait_until(lambda: smp.command("Tasks").count("sleepy") == 4)
    smp.command("Prof cpu=all rate=5000 with=all; Sleep 1500; ProfFuncs; Sleep 1500; ProfStop")
    length, tasks = read_task_times(smp.command("ProfWaits top=30"))
    smp.command("; ".join(f"Kill {task}" for task in ids) + "; Wait")
    assert len(ids) == 16
    for task in ids:
        rows = [row for row in tasks if row.id == task]
        assert sum(row.running + row.ready + row.blocked for row in rows) == pytest.approx(
            length, rel=0.01), rows


def test_a_task_that_blocked_before_the_profile_shows_its_stack(exact):
    task = re.search(r"Task (\d+) ", exact.command("Spawn Sleep 10000000; Sleep 5"))[1]
    report = exact.command("Prof with=waits; Busy 200; ProfStop; ProfWaits")
    exact.command(f"Kill {task}; Wait")
    assert re.search(r"Sleep: sleep \(still\)\n.*thread_sleep_ns", report), report
    blocked = [row.blocked for row in read_task_times(report)[1] if row.name == "Sleep"]
    assert blocked == pytest.approx([200], rel=0.01)


def test_a_sleeping_lock_has_its_name_and_holder(exact):
    """A new task waits until Spawn has printed its line."""
    report = exact.command("Prof with=locks; Spawn Busy 1; Wait; ProfWaits")
    assert re.search(r"Busy: spawn, held by shell\n +mutex_lock < run_copy", report), report


def test_the_share_with_interrupts_off_is_the_demos(exact):
    exact.command("Profile rate=20000 Run irqoff 300")
    share_off = re.search(r"Interrupts off\D*([\d.]+)%", exact.command("ProfTasks"))[1]
    assert float(share_off) == pytest.approx(30, abs=2)
    assert share(stacks_of(exact, "irqoff"), "work_under_lock") > 97


KINDS = {"waits": ("ms", "nanoseconds"), "alloc": ("bytes", "bytes"), "disk": ("bytes", "bytes")}


@pytest.mark.parametrize("kind", KINDS)
def test_every_view_and_export_has_the_unit_and_the_same_sum(exact, kind):
    shown, unit = KINDS[kind]
    exact.command("Profile with=all Run sleepy")
    for view in ("Funcs", "Tree", "Callers main", "Lines", "Flame", "Tasks"):
        report = exact.command(f"Prof{view} of={kind}")
        assert re.search(rf"{kind}, [\d.]+ {shown} in all", report), report
    stacks = stacks_of(exact, kind)
    total = sum(stacks.values())
    assert f"Total:{total} {unit} of {kind}" in exact.command(f"ProfRep of={kind}")
    files = files_in(exact.command("; ".join(f"ProfExport {name} of={kind}"
                                             for name in ("pprof", "csv", "svg", "trace"))))
    raw = exports.pprof(files[f"profile-{kind}.pb"], "-raw")
    assert f"{kind}/{unit}" in raw
    assert sum(map(int, re.findall(r"(?m)^ *\d+ +(\d+): [\d ]+$", raw))) == total
    rows = exports.read_csv(files[f"profile-{kind}.csv"])
    assert sum(int(row[f"self_{unit}"]) for row in rows) == total
    assert re.search(rf"<title>main \([\d.]+ {shown}, ", files[f"profile-{kind}.svg"].decode())
    assert "load_record" in {event["name"] for event in
                             json.loads(files[f"trace-{kind}.json"])["traceEvents"]}
    assert exports.trace_times(files[f"trace-{kind}.json"])


def test_a_diff_of_waits_finds_what_waits_longer(exact):
    report = exact.command("Profile with=waits report=OFF Run sleepy 10; ProfKeep of=waits; "
                           "Profile with=waits report=OFF Run sleepy 20; "
                           "ProfDiff of=waits time=total")
    old, new = re.search(r"([\d.]+) +([\d.]+) .* flush_log", report).groups()
    assert (float(old), float(new)) == pytest.approx((50, 100), rel=0.02), report
    assert "of=waits" in exact.command("ProfDiff") and exact.status != 0
