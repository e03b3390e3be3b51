"""What waits cost, beyond the task switches that a port of release 1.0 reports."""

import re

import objects
import second_kernel
from machine import BUILD, ROOT
from meter import HERE, readings, run
from ports import GuidePort

WAITS = 20000
SCHEDULER_CALLS = ("prof_task_switch", "prof_task_switch_for", "prof_task_wake")
TIMED = "Prof 31 rate=50"


def build_waiting_work(folder):
    kernel = objects.run("nm", BUILD / "kernel.elf")
    addresses = {name: address for address, name in re.findall(r"(\w+) \w (\w+)", kernel)}
    (folder / "calls.s").write_text("".join(
        f".globl {name}; .set {name}, 0x{addresses[name]}\n" for name in SCHEDULER_CALLS))
    objects.run("gcc", "-r", "-nostdlib", "-O2", "-Wa,--noexecstack", f"-I{ROOT}/profiler/include",
                HERE / "waiting_work.c", folder / "calls.s", "-o", folder / "waiting.o")
    return folder / "waiting.o"


def wait_cost(machine, start, calls, module):
    """Of one wait: two switches and a wake-up."""
    return readings(run(machine, f"{start}; Run {module} waits {calls} {WAITS}"))[0] / WAITS


def recorded_wait_cost(machine, kinds="waits", module="waiting"):
    def frames():
        table = run(machine, "ProfStop; ProfFuncs top=100 of=waits task=sleeper inline=OFF")
        return len(re.findall(r"(?m)^ +0.00 +0.00 +100.00 ", table))

    wait_cost(machine, f"{TIMED} with=waits", 1, module)
    calls = 1 + 16 - frames()
    cost = wait_cost(machine, f"{TIMED} with={kinds}", calls, module)
    assert frames() == 16
    return cost - wait_cost(machine, TIMED, calls, module)


def unrecorded_switch_cost():
    """Against the guide's port with neither the calls nor that part, profiling or not."""
    costs = []
    for disk in ("bench-no-waits.img", "bench-full.img"):
        with second_kernel.boot(BUILD / "port" / disk, shift=3) as kernel:
            costs.append([wait_cost(GuidePort(kernel), start, 1, "fixed") / 2
                          for start in ("ProfStop", TIMED)])
    return max(now - before for before, now in zip(*costs))
