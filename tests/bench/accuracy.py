"""How far profiles lie from answers that are known. The tests hold the same figures to limits."""

import re

from machine import BUILD, Machine
from objects import compile_object
from profiles import counted_by_callgrind, deviations, own_functions, sampled, shares

RUNS = 12


def print_against_callgrind(machine, folder, name, rounds):
    """One run can be lucky, so it prints the range of several."""
    module = BUILD / "modules" / f"{name}.o"
    own = own_functions(module)
    counts = counted_by_callgrind(module, folder, rounds)
    expected = shares({function: counts[function] for function in own})
    points, in_deviations = [], []
    for _ in range(RUNS):
        hits, _ = sampled(machine, f"Prof rate=20000; Run {name} {rounds}")
        hits = {function: hits[function] for function in own}
        points.append(max(abs(share - expected[function])
                          for function, share in shares(hits).items()))
        in_deviations.append(max(deviations(hits, counts).values()))
    print(f"{name}: against callgrind, the worst function of each of {RUNS} runs is off by "
          f"{min(points):.2f} to {max(points):.2f} points, or {min(in_deviations):.1f} to "
          f"{max(in_deviations):.1f} standard deviations, in {sum(hits.values())} samples")


def print_lost_callers(machine, name, rounds):
    machine.command(f"Prof depth=31 rate=20000; Run {name} {rounds}; ProfStop")
    table = machine.command(f"ProfFuncs top=100000 task={name}")
    reach = re.search(r"([\d.]+) +\d+  main ", table)[1]
    lost = re.search(r"(\d+) stacks .* could not be followed", table)
    samples = sum(map(int, re.findall(r"^ +[\d.]+ +[\d.]+ +[\d.]+ +(\d+) ", table, re.M)))
    print(f"{name}: {reach} % of {samples} stacks reach main; "
          f"{lost[1] if lost else 0} could not be followed")


def print_accuracy(options):
    in_step = compile_object(options.folder / "in_step.o", "in_step.c")
    with Machine(files={"in_step": in_step}, screen=False) as machine:
        print_against_callgrind(machine, options.folder, "zlib", 16)
        print_against_callgrind(machine, options.folder, "stb", 5)
        print_lost_callers(machine, "zlib", 8)
        print_lost_callers(machine, "stb", 2)

        hits, _ = sampled(machine, "Prof rate=20000; Run split 120")
        split = "/".join(f"{shares(hits)[f'share_{share}']:.1f}" for share in (50, 30, 15, 5))
        print(f"A split of 50/30/15/5 reads {split}, in {hits.total()} samples")

        hits, report = sampled(machine, "Prof; Run in_step 20000")
        share = re.search(r"in_step ([\d.]+)%", report)[1]
        print(f"25 % in step with the scheduler reads {share}, in {hits.total()} samples")

        hits, _ = sampled(machine, "Prof rate=20000; Run irqoff 1000")
        print(f"30 % with interrupts off reads {shares(hits)['work_under_lock']:.2f}, "
              f"in {hits.total()} samples")
