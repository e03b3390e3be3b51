"""Where a port reports task switches, the clock checks the samples and gives the times."""

import json
import random

import pytest

import export_readers as exports
import view_readers as views
from replay import MS

BASE = 0x100000
WARNING = "idle is 80.00% of the samples, but 50.00% of the time by the clock"


def profile(replay, *turns, name="work"):
    """Each turn is (the task's id or 0 for idle, its function, its ticks, its milliseconds)."""
    replay.switch(0)
    replay.run("Prof 3")
    for task, function, ticks, ms in turns:
        replay.switch(task, name)
        replay.tick(ticks, function)
        replay.send("wait", (ms - ticks) * MS % 2**64)
    replay.run("ProfStop")


@pytest.fixture
def kernel(replay):
    replay.image("kernel", BASE, ["halt", "f", "g"])
    return replay


@pytest.fixture
def skewed(kernel):
    """No tick is missed, but too many fall on idle."""
    profile(kernel, (0, "halt", 1600, 1000), (1, "f", 400, 1000))
    return kernel


@pytest.mark.parametrize("view", ["ProfRep", "ProfFuncs", "ProfTasks", "ProfTree", "ProfFlame",
                                  "ProfCallers f", "ProfKeep", "ProfExport csv",
                                  "ProfExport folded", "ProfFuncs task=1"])
def test_every_view_reports_a_disagreement(skewed, view):
    output = skewed.run(view)
    assert f"Note: {WARNING}\n" in output and "were missed" not in output


def test_exports_carry_it(skewed):
    assert f"warning: {WARNING}\n" in exports.pprof(skewed.export("pprof"), "-comments")
    assert f">Warning: {WARNING}<" in skewed.export("svg").decode()
    assert WARNING in json.dumps(json.loads(skewed.export("trace")))


def test_a_diff_reports_it_of_either_side_and_goes_by_the_clock(skewed):
    skewed.run("ProfKeep")
    profile(skewed, (0, "halt", 1000, 1000), (1, "f", 1000, 1000))
    output = skewed.run("ProfDiff")
    assert f"Note: baseline: {WARNING}" in " ".join(output.split())
    assert views.read_diff(output)["f"][:2] == (1000, 1000) and views.marks_in(output) == {}


def test_noise_is_no_disagreement_but_twice_the_limit_is(kernel):
    chance = random.Random(1)
    for _ in range(100):
        samples, share = chance.choice([200, 2000, 20000]), chance.choice([0.01, 0.2, 0.5, 0.95])
        busy = sum(chance.random() < share for _ in range(samples))
        ms = round(samples * share)
        profile(kernel, (0, "halt", samples - busy, samples - ms), (1, "f", busy, ms))
        assert "by the clock" not in kernel.run("ProfRep")
    profile(kernel, (0, "halt", 5400, 5000), (1, "f", 4600, 5000))
    assert "idle is 54.00% of the samples, but 50.00%" in kernel.run("ProfRep")


def test_top_reports_it_with_a_window(kernel):
    kernel.switch(0)
    kernel.run("Prof")
    kernel.switch(1)
    kernel.send("wait", 1000 * MS)
    kernel.switch(0)
    kernel.tick(2000, "halt")
    kernel.send("wait", -1000 * MS % 2**64)
    output = kernel.run("ProfTop")
    assert "the last 1.00 s" in output and "idle is 100.00% of the samples, but 50.00%" in output


def test_a_task_with_no_sample_is_not_simply_absent(kernel):
    profile(kernel, (0, "halt", 2000, 1000), (1, "f", 0, 1000))
    assert "idle is 100.00% of the samples, but 50.00%" in kernel.attempt("ProfFuncs task=work")


def test_many_brief_tasks_chosen_by_name_get_the_note_and_the_clocks_time(kernel):
    profile(kernel, (0, "halt", 1000, 900), *((task, "f", 10, 20) for task in range(1, 11)),
            *((task, "f", 1, 10) for task in range(11, 61)), (0, "halt", 950, 500))
    assert "by the clock" in kernel.run("ProfFuncs task=work")
    (row,) = exports.read_csv(kernel.export("csv task=work"))
    assert int(row["self_ns"]) == pytest.approx(700 * MS, rel=1e-6)


def test_idle_is_checked_by_all_its_ticks_when_the_array_is_full(replay):
    replay.attach(addresses=400)
    replay.image("kernel", BASE, ["halt", "f"])
    profile(replay, (0, "halt", 10000, 8800), (1, "f", 10000, 11200))
    output = replay.run("ProfFuncs")
    assert "200 kept" in output and "idle is 50.00% of the samples, but 44.00%" in output


def test_a_small_task_is_checked_too(kernel):
    profile(kernel, (0, "halt", 99900, 99700), (1, "f", 100, 300))
    assert "work is 0.10% of the samples, but 0.30% of the time" in kernel.run("ProfFuncs")


def test_each_tasks_samples_share_that_tasks_own_time(kernel):
    profile(kernel, (1, "f", 1900, 2000), (2, "g", 100, 2000))
    times = {row["function"]: int(row["self_ns"]) for row in exports.read_csv(kernel.export("csv"))}
    each = pytest.approx({"f": 2000 * MS, "g": 2000 * MS}, rel=1e-6)
    assert times == each
    samples = exports.pprof_samples(kernel.export("pprof"))
    assert {stack[-1]: ns for _, _, stack, _, ns in samples} == each


def test_a_tasks_name_stays_text_in_a_warning(kernel):
    profile(kernel, (1, "f", 100, 2000), (2, "g", 950, 1000), (3, "g", 950, 1000),
            name='<b>"&\033[2J\\')
    assert '<b>"&\\x1b[2J\\ is 5.00% of the samples' in kernel.run("ProfRep")
    assert exports.svg_boxes(kernel.export("svg")) and json.loads(kernel.export("trace"))
