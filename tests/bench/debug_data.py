"""Time, memory and table size of `tickprof embed`, for C++ kernels of up to 50 MB of debug data."""

import os
import re
import subprocess

from machine import BUILD, ROOT
from objects import run

MEGABYTES = [5, 25, 50]
TRIES = 3  # the quickest counts, since other work on the host only adds time


def debug_bytes(path):
    sizes = re.findall(r"(?m)^\.debug_\w+ +(\d+)", run("size", "-A", path))
    return sum(map(int, sizes))


def link_copies(folder, unit, count):
    """Each copy has a namespace of its own, so functions and names grow with the debug data."""
    for number in range(count):
        (folder / f"{number}.o").write_bytes(
            unit.replace(b"kxxxxx", b"k%05d" % number).replace(b"wxxxxx", b"w%05d" % number))
    (folder / "array.s").write_text(
        ".data; .balign 8; .globl prof_embedded_tables\n"
        f"prof_embedded_tables: .fill {count * 100_000}, 1, 1\n"
        ".size prof_embedded_tables, . - prof_embedded_tables\n")
    run("gcc", "-nostdlib", "-static", "-Wl,-e0,-z,noexecstack,--unresolved-symbols=ignore-all",
        folder / "array.s", *(folder / f"{number}.o" for number in range(count)),
        "-o", folder / "kernel.elf")
    return folder / "kernel.elf"


def embed(kernel):
    """CPU seconds, peak MiB and the tables' bytes."""
    process = subprocess.Popen([BUILD / "bin/tickprof", "embed", kernel], text=True,
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    size = re.fullmatch(r"Embedded .*: (\d+) of \d+ bytes\n", output)
    assert status == 0 and size, output
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, int(size[1])


def print_debug_data(options):
    folder = options.folder
    run("g++", "-std=c++20", "-O2", "-g", "-fno-exceptions", "-fno-rtti", "-Dkernel=kxxxxx",
        "-Dworkload=wxxxxx", "-c", ROOT / "tests/host/programs/workload.cpp",
        "-o", folder / "unit.o")
    unit = (folder / "unit.o").read_bytes()
    few, more = (debug_bytes(link_copies(folder, unit, count)) for count in (4, 5))
    print("Debug data, MB   Seconds       MiB   Tables, MB   For each MB: ms    MiB   Tables, kB")
    for wanted in MEGABYTES:
        kernel = link_copies(folder, unit, wanted * 10 ** 6 // (more - few) + 1)
        size = debug_bytes(kernel) / 1e6
        seconds, mib, tables = min(embed(kernel) for _ in range(TRIES))
        print(f"{size:14.1f}{seconds:10.2f}{mib:10.0f}{tables / 1e6:13.2f}"
              f"{1000 * seconds / size:18.1f}{mib / size:7.1f}{tables / 1000 / size:13.0f}",
              flush=True)
