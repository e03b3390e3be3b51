"""Starts a running profile again and again on plain emulation, where that can stall QEMU's PIT."""

from machine import Machine

PER_LINE = 100


def restart(machine, count):
    for done in range(0, count, PER_LINE):
        machine.forget_past()
        try:
            output = machine.command("Prof cpu=all; " * PER_LINE)
        except AssertionError as failure:
            raise AssertionError(f"a stall after {done} restarts: {failure}"[:200]) from None
        assert machine.status == 0, output


def restart_on(cpus, count):
    with Machine(cpus=cpus, mode="fast", screen=False, lifetime=1800 + count // 10) as machine:
        restart(machine, count)
        assert "State:    running" in machine.command("ProfStatus")
