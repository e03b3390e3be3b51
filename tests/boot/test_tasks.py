"""The scheduler, and the commands that start, list and end tasks."""

import re
import time

import pytest


def number(pattern, text):
    match = re.search(pattern, text)
    assert match, text
    return float(match[1])


def spawn(machine, command):
    return int(number(r"Task (\d+) ", machine.command(f"Spawn {command}")))


def task_rows(text):
    """The id, CPU, seconds and name of each row of Tasks."""
    rows = re.findall(r"^ *(\d+) +(\d+) +\w+ +([\d.]+)s +(.*)$", text, re.M)
    return [(int(id_), int(cpu), float(seconds), name) for id_, cpu, seconds, name in rows]


def test_work_in_step_with_the_scheduler_reads_its_true_share(exact):
    # Five standard deviations of 8,000 samples are 2.4 points.
    report = exact.command("Prof; Busy 8000 25; ProfRep")
    assert number(r"Busy ([\d.]+)%", report) == pytest.approx(25, abs=3)
    by_clock = number(r"Busy +\d+ +([\d.]+)", exact.command("ProfTasks"))
    assert by_clock == pytest.approx(25, abs=0.2)


def test_two_tasks_that_work_in_bursts_leave_the_rest_idle(exact):
    exact.command("Prof 30 rate=20000; Spawn Busy 1000 30; Busy 1000 20; Wait; ProfStop")
    tasks = exact.command("ProfTasks")
    shares = sorted(map(float, re.findall(r"Busy +\d+ +([\d.]+)", tasks)))
    assert shares == pytest.approx([20, 30], abs=0.5)
    assert "Problem" not in exact.command("ProfStatus")


def test_an_idle_machine_reads_idle(exact):
    # The scheduler's tick takes 0.2 %, and five standard deviations are 0.08 points.
    report = exact.command("Prof; Sleep 80000; ProfRep")
    assert number(r"idle ([\d.]+)%", report) > 99.7


def test_a_sleeper_wakes_on_time_beside_a_busy_task(exact):
    task = spawn(exact, "Busy 10000000")
    report = exact.command("Prof; " + "Sleep 10; " * 20 + "ProfRep")
    exact.command(f"Kill {task}")
    assert 0.200 <= number(r"Total Time:([\d.]+)s", report) <= 0.225


def test_busy_tasks_share_a_cpu_evenly(exact):
    output = exact.command("Spawn Busy 700; " * 3 + "Sleep 600; Tasks; Wait")
    times = [seconds for _, _, seconds, name in task_rows(output) if name == "Busy"]
    assert times == pytest.approx([0.2] * 3, abs=0.015)


def test_tasks_does_not_give_a_command_the_time_of_the_one_before(exact):
    output = exact.command('Spawn "Sleep 1; Busy 300; Busy 300"; Sleep 400; Tasks; Wait')
    times = [seconds for _, _, seconds, name in task_rows(output) if name == "Busy"]
    assert times == pytest.approx([0.1], abs=0.015)


def test_tasks_shows_the_time_of_a_task_that_has_its_cpu_to_itself(smp):
    task = spawn(smp, "cpu=1 Busy 10000000")
    smp.wait_until(lambda: any(id_ == task and seconds > 0.2
                               for id_, _, seconds, _ in task_rows(smp.command("Tasks"))))
    smp.command(f"Kill {task}")


def test_the_clock_does_not_run_ahead_of_the_hosts(smp):
    start = time.monotonic()
    smp.command("Sleep 500")
    assert time.monotonic() - start > 0.495


def test_spawn_spreads_tasks_and_kill_ends_each_alone(smp):
    free = smp.free_memory()
    tasks = [spawn(smp, "Sleep 10000000") for _ in range(4)]
    rows = [row for row in task_rows(smp.command("Tasks")) if row[3] == "Sleep"]
    assert [row[:2] for row in rows] == list(zip(tasks, [1, 2, 3, 0]))
    assert smp.free_memory() < free
    while tasks:
        assert "ended" in smp.command(f"Kill {tasks.pop()}")
        assert [row[0] for row in task_rows(smp.command("Tasks")) if row[3] == "Sleep"] == tasks
    assert smp.free_memory() == free


def test_a_full_table_of_tasks_is_an_error_and_all_comes_back(smp):
    free = smp.free_memory()
    output = smp.command("Spawn Sleep 10000000; " * 70)
    tasks = re.findall(r"Task (\d+) ", output)
    assert len(tasks) == 62 and "ERROR: Spawn" in output
    smp.command("; ".join(f"Kill {task}" for task in tasks))
    assert (smp.status, smp.free_memory()) == (0, free)


def test_tasks_that_come_and_go_on_every_cpu_leak_nothing(smp):
    free = smp.free_memory()
    smp.command("Prof 16 all 5000")
    for _ in range(5):
        output = smp.command('Spawn "Busy 1; Spawn Sleep 1; Wait"; ' * 20 + "Wait")
        assert len(re.findall(r"Task \d+ \(\w+\) started on CPU \d\n", output)) == 40
    smp.command("ProfStop")
    assert smp.free_memory() == free


def test_ctrl_c_ends_wait_but_not_the_tasks(smp):
    task = spawn(smp, "Sleep 10000000")
    smp.send("Wait\r")
    assert "^C" in smp.interrupt()
    assert "ended" in smp.command(f"Kill {task}")


def test_kill_refuses_the_shell_and_unknown_ids(smp):
    assert smp.command("Kill 1").startswith("ERROR: ")
    assert "no task 999999" in smp.command("Kill 999999")
    assert smp.command("Spawn cpu=4 Sleep 1").startswith("ERROR: Invalid CPU")
