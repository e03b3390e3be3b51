"""How long `tickprof run` takes when nearly every stack differs, against a plain loop as long."""

import re
import resource
import statistics
import subprocess
import time

from machine import BUILD, ROOT

PROGRAM = ROOT / "tests/host/programs/varied_stacks.c"
ROUNDS = 5
VARIED = 50, 80000
ALIKE = 0, 127000  # with no recursion, and as many samples


def processor_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed_run(folder, depth, rounds):
    start, used = time.monotonic(), processor_seconds()
    report = subprocess.check_output([BUILD / "bin/tickprof", "run", PROGRAM, "--out", folder,
                                      "--", str(depth), str(rounds)], text=True)
    return (time.monotonic() - start, processor_seconds() - used,
            int(re.search(r"^(\d+) samples at", report, re.M)[1]),
            (folder / "profile.tick").stat().st_size)


def print_run_times(options):
    runs = [[timed_run(options.folder / "result", *shape) for shape in (ALIKE, VARIED)]
            for _ in range(ROUNDS)]
    alike, varied = ([statistics.median(column) for column in zip(*kind)] for kind in zip(*runs))
    print(f"tickprof run, median of {ROUNDS}   Seconds  CPU seconds  Samples  Capture bytes")
    for name, (seconds, used, samples, size) in (("Stacks alike", alike), ("Varied", varied)):
        print(f"{name:27}{seconds:8.2f}{used:13.2f}{samples:9}{size:15}")
    print(f"{'Ratio':27}{varied[0] / alike[0]:8.2f}{varied[1] / alike[1]:13.2f}")
