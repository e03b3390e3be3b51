"""Measures in guest instructions: how much longer fixed work takes under -icount."""

import re
from pathlib import Path

from machine import ROOT, Machine
from objects import compile_object

HERE = Path(__file__).parent
CYCLES_PER_INSTRUCTION = 8
CHUNKS = 100000
ROUNDS = 100000


def build_fixed_work(folder, name="fixed", flags="-O2"):
    return compile_object(folder / f"{name}.o", str(HERE / "fixed_work.c"),
                          f"{flags} -I{ROOT}/profiler/include")


def boot(options, **files):
    machine = Machine(files={"fixed": build_fixed_work(options.folder), **files}, memory=512,
                      screen=False)
    run(machine, "Run fixed clock")
    return machine


def run(machine, line):
    output = machine.command(line, timeout=900)
    assert machine.status == 0, output
    return output


def readings(output):
    return [int(cycles) / CYCLES_PER_INSTRUCTION for cycles in re.findall(r"cycles=(\d+)", output)]


def work(machine, arguments):
    return readings(run(machine, f"Run fixed {arguments}"))[0]


def between_readings(machine, line, before="", after=""):
    first, second = readings(
        run(machine, f"{before}; Run fixed clock; {line}; Run fixed clock; {after}"))
    return second - first


def instructions_of(machine, line):
    return between_readings(machine, line) - between_readings(machine, "")


def samples_seen(machine):
    """A full array would flatter the cost, since a sample that is not kept is not walked."""
    seen, kept = re.search(r"(\d+) seen, (\d+) kept", run(machine, "ProfStop; ProfStatus")).groups()
    assert seen == kept
    return int(seen)


def mean_frames(machine):
    """The functions' total shares add up to it, since this code does not recurse."""
    table = run(machine, "ProfFuncs top=100000")
    return sum(map(float, re.findall(r"^ +[\d.]+ +[\d.]+ +([\d.]+) +\d+ ", table, re.M))) / 100


def sample_cost(machine, depth, calls, module="fixed", chunks=CHUNKS):
    line = f"Run {module} stack {calls} {chunks}"
    alone, sampled = readings(run(machine, f"{line}; Prof {depth} rate=10000; {line}; ProfStop"))
    return (sampled - alone) / samples_seen(machine)


def deep_sample_cost(machine, module="fixed", chunks=CHUNKS):
    """Of 16 frames, with the kernel's own below main."""
    run(machine, f"Run {module} clock; Prof 31 rate=10000; Run {module} stack 1 5000; ProfStop")
    cost = sample_cost(machine, 31, 1 + 16 - round(mean_frames(machine)), module, chunks)
    assert round(mean_frames(machine)) == 16
    return cost


def section_cost(machine):
    return (work(machine, f"marked {ROUNDS}") - work(machine, f"plain {ROUNDS}")) / ROUNDS


def probe_cost(machine):
    alone = work(machine, f"calls {ROUNDS}")
    run(machine, "SectionProbe call probed")
    probed = work(machine, f"calls {ROUNDS}")
    assert re.search(rf"call +{ROUNDS} ", run(machine, "Sections call").replace(",", ""))
    run(machine, "SectionRemove call")
    return (probed - alone) / ROUNDS
