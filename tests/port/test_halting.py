"""A kernel whose work starts just after each tick, since the tick ends its `hlt`.

Exact mode and the seeded period make each profile the same in every run of one build.
"""

import math
import random
import re

import pytest
from machine import BUILD
from second_kernel import boot
from view_readers import read_diff


@pytest.fixture
def kernel():
    with boot(BUILD / "port/halting.img", shift=3) as booted:
        yield booted


def read_tasks(table):
    """{name: (id, share by the clock, samples)}"""
    rows = re.findall(r"(?m)^  (\S+) +(\S+) +([\d.]+) +[\d.]+ +(\d+) ", table)
    return {name: (task, float(share) / 100, int(samples)) for name, task, share, samples in rows}


@pytest.mark.parametrize("rounds, microseconds", [(20000, 20), (10000, 100), (4000, 400),
                                                  (3000, 1000), (1000, 5000)])
def test_work_after_each_wake_up_has_the_clocks_share(kernel, rounds, microseconds):
    table = kernel.type(f"wake {rounds} 1 {microseconds} 4", "ProfTasks")
    tasks = read_tasks(table)
    _, by_clock, busy = tasks["worker"]
    samples = busy + tasks["idle"][2]
    print(f"{busy / samples:.2%} of {samples} samples, and {by_clock:.2%} by the clock")
    assert by_clock == pytest.approx(microseconds / (microseconds + 1000), rel=0.15)
    assert abs(busy / samples - by_clock) <= 4 * math.sqrt(by_clock * (1 - by_clock) / samples)
    assert " 0 missed" in table and "Note" not in table


def test_removing_the_halt_is_no_regression(kernel):
    kernel.type("wake 2000 1 900 4", "ProfKeep")
    change = read_diff(kernel.type("wake 2000 0 900 4", "ProfDiff"))["burn"]
    assert change.mark == ""
    assert (change.old_ms, change.new_ms) == pytest.approx((1800, 1800), abs=4 * math.sqrt(1800))


def test_idle_takes_no_room_from_busy_samples(kernel):
    status = kernel.type("wake 50 490 10000 32", "ProfStatus")
    capacity = int(re.search(r"(\d+) samples at depth 32", status)[1])
    counts = re.search(r"(\d+) seen, (\d+) kept.* missed\n +(\d+) were idle", status)
    seen, kept, idle = map(int, counts.groups())
    assert idle > 20 * capacity and kept == seen - idle == pytest.approx(500, abs=90)
    assert re.search(rf" {kept}  burn ", kernel.type("ProfFuncs"))


def test_many_tasks_of_one_name_are_added_up(kernel):
    tasks = read_tasks(kernel.type("fork 300 1000", "ProfTasks"))
    assert set(tasks) == {"idle", "worker", "child"}
    assert tasks["child"][:2] == ("many", pytest.approx(0.75, abs=0.002))
    assert re.search(r"(?m)^  child +2 ", kernel.type("ProfTasks task=2"))


def test_the_printed_margin_holds_the_true_share(kernel):
    chance = random.Random(1)
    held = []
    for _ in range(200):
        microseconds = chance.choice([100, 200, 250, 1000, chance.randrange(100, 5000)])
        rounds = chance.randrange(20000, 100000) // microseconds
        table = kernel.type(f"loop {rounds} {microseconds}", "ProfFuncs")
        rows = re.findall(r"(?m)^ *([\d.]+) +([\d.]+) .* part_(\d+) ", table)
        held += [abs(float(share) - int(true)) <= float(margin) for share, margin, true in rows]
    print(f"the margin held in {sum(held)} of {len(held)} rows")
    assert len(held) == 800 and 0.92 <= sum(held) / 800 <= 0.98


def test_a_port_that_reports_no_handlers_is_told_that_they_count_as_idle(kernel):
    assert "Idle includes any interrupt handlers" in kernel.type("wake 200 1 100 4", "ProfFuncs")
