"""In exact mode the host shows only while the guest idles. That is left out, or else explained."""

import re
import subprocess

import pytest

from chance import attempts
from machine import BUILD, TIMEOUT, Machine
from second_kernel import PROMPT

CAVEAT = "Idle includes any wait for input or a disk"


@pytest.fixture(scope="module")
def scripted():
    with Machine(screen=False, settings={"interactive": "off"}) as machine:
        yield machine


def let_time_pass(machine):
    """Until the guest, at its prompt, has run many thousand instructions of its own timer's."""
    def instructions():
        return machine.monitor("query-replay")["icount"]

    enough = instructions() + 100000
    machine.wait_until(lambda: instructions() > enough)


def total_ms(report):
    return 1000 * float(re.search(r"Total Time:([\d.]+)", report)[1])


def test_the_wait_for_a_scripts_next_line_is_not_sampled(scripted):
    for line in "Prof", "Busy 20":
        scripted.command(line)
        let_time_pass(scripted)
    report = scripted.command("Busy 20; ProfRep")
    assert 40 <= total_ms(report) < 43 and "&busy_work" in report


def test_a_background_task_is_sampled_between_a_scripts_lines(scripted):
    task = re.search(r"Task (\d+)", scripted.command("Spawn Busy 10000000; Prof rate=20000"))[1]
    let_time_pass(scripted)
    assert total_ms(scripted.command(f"ProfStop; Kill {task}; ProfRep")) > 100000 * 8e-6


def report_across_a_wait(machine, work):
    machine.command(f"Prof rate=20000; {work}")
    let_time_pass(machine)
    return machine.command("ProfRep")


def test_only_a_profile_that_holds_a_wait_says_so(exact, scripted):
    assert CAVEAT in report_across_a_wait(exact, "Busy 100 50")
    for report in (exact.command("Profile rate=20000 Busy 100 50"),
                   report_across_a_wait(scripted, "Busy 100 50")):
        assert re.search(r"CPU 0: idle [45]\d", report) and CAVEAT not in report


def test_another_kernels_report_says_so_too():
    done = subprocess.run([BUILD / "bin/tickprof", "boot", "--disk", BUILD / "port/minimal.img",
                           "--prompt", PROMPT], input="Prof\nsleep 5\nProfRep\npower 0\n",
                          capture_output=True, text=True, timeout=TIMEOUT)
    assert "SYS_IDLE_PT" in done.stdout and CAVEAT in done.stdout


def test_ticks_missed_in_real_time_idle_are_put_down_to_the_host():
    """As at a terminal. At this rate, an idle host is late enough too."""
    with Machine(screen=False, arguments=["-icount", "shift=3,sleep=on"]) as machine:
        for _ in attempts("a host that woke QEMU late"):
            status = machine.command("Prof rate=20000; Sleep 200; ProfStop; ProfStatus")
            if "many ticks were missed" in status:
                break
        assert "the host wakes an idle QEMU late" in status and "NMI" not in status
        status = machine.command("Prof rate=20000; Run split 20; ProfStop; ProfStatus")
        assert "were missed" not in status
