"""A short soak; `make soak` is the long one."""

import re

import pytest

from machine import Machine
from restarts import restart
from soak import soak
from sums import check_sums


def test_random_commands_on_four_cpus():
    assert soak(200, seed=1).counts.total() == 200


@pytest.mark.parametrize("cpus", [1, 4])
def test_restarts_never_load_a_count_that_could_stall_the_pit(cpus, tmp_path):
    """The stall is a rare race, so this looks for its cause: a period shorter than QEMU's work."""
    log = tmp_path / "writes"
    with Machine(cpus=cpus, mode="fast", screen=False, arguments=["-D", log]) as machine:
        machine.ask("trace-event memory_region_ops_write on")
        restart(machine, 300)
    written = [int(byte, 16) for byte in
               re.findall(r"addr 0x40 value (\w+) size 1 name 'pit'", log.read_text())]
    counts = [low + 256 * high for low, high in zip(written[::2], written[1::2])]
    assert len(counts) >= 300 and min(counts) >= 20


@pytest.mark.parametrize("command, figure, complaint", [
    ("ProfStatus", r"(?<=rate=)", "ticks on each CPU"),
    ("ProfStatus", r"(?<=CPU 0:    )", "the footer"),
    ("ProfTasks", r"(?=\d+\.\d\d +[\d.]+ +\d+ )", "tasks' shares"),
    ("ProfTasks", r"(?=\d+\.\d\d\d )", "tasks' times"),
    ("ProfFuncs", r"(?=\d+\.\d\d +[\d.]+ +[\d.]+ +\d+  )", "the share of"),
    ("ProfFuncs", r"(?=share_50)", "exported samples"),
])
def test_the_sums_notice_a_wrong_figure(exact, command, figure, complaint):
    def with_an_extra_digit(line):
        output = exact.command(line)
        return re.sub(figure, "1", output, count=1) if command in line else output

    exact.command("Prof 7 rate=5000; Run split 10; Sleep 50; ProfStop")
    assert check_sums(exact.command)
    with pytest.raises(AssertionError, match=complaint):
        check_sums(with_an_extra_digit)
