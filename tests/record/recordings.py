"""Builds the kernel in kernel/, records it, and reads the results."""

import csv
import subprocess
from collections import Counter
from pathlib import Path

from host.launcher import tickprof
from machine import BUILD

SOURCES = Path(__file__).parent / "kernel"
RUNS_AT = 0xFFFF800000010000
WITH_RULES, WITHOUT_RULES = "-g", "-fno-asynchronous-unwind-tables"
FLAGS = """-O2 -ffreestanding -fPIE -mno-red-zone -mgeneral-regs-only -fno-stack-protector
           -fcf-protection=none -fno-optimize-sibling-calls""".split()
PLUGIN = BUILD / "tickprof-counters.so"


def build(folder, flags=WITH_RULES, base=RUNS_AT, link=(), last_work=1000):
    """Makes kernel.elf, alpha.elf, beta.elf, first.o, second.o and disk.img."""
    def run(*command):
        subprocess.run(list(map(str, command)), cwd=folder, check=True)

    def link_at(address, name, *rest):
        run("ld", "--no-warn-rwx-segments", f"--defsym=BASE={address:#x}", "-T",
            SOURCES / "link.ld", *rest, "-o", f"{name}.elf")
        run("objcopy", "-O", "binary", "-R", ".eh_frame", f"{name}.elf", f"{name}.bin")

    folder.mkdir(exist_ok=True)
    for name, work in ("alpha", 3000), ("beta", 1000):
        run("gcc", *FLAGS, *flags.split(), f"-DPROGRAM={name}", f"-DWORK={work}", "-c",
            SOURCES / "user.c")
        link_at(0x200000, name, "user.o")
    for name, work in ("first", 10), ("second", 20):
        run("gcc", *FLAGS, *flags.split(), f"-DNAME={name}_work", f"-DWORK={work}", "-c",
            SOURCES / "module.c", "-o", f"{name}.o")
        run("objcopy", "-O", "binary", "-j", ".text", f"{name}.o", f"{name}.bin")
    run("gcc", *FLAGS, *flags.split(), f"-DLAST_WORK={last_work}", "-c", SOURCES / "kernel.c")
    run("nasm", "-f", "elf64", SOURCES / "entry.asm", "-o", "entry.o")
    link_at(base, "kernel", *link, "entry.o", "kernel.o")
    write_disk(folder / "disk.img", folder / "kernel.bin")
    return folder


def write_disk(disk, kernel):
    content = (BUILD / "port/boot.bin").read_bytes() + kernel.read_bytes()
    disk.write_bytes(content.ljust(1 << 20, b"\0"))


def qemu_command(folder, *more):
    return ["qemu-system-x86_64", "-accel", "tcg", "-nic", "none", "-display", "none", "-serial",
            "stdio", "-snapshot", "-drive", f"file={folder}/disk.img,format=raw", *more]


def record(kernel, scene, *options, cwd, symbols=("kernel.elf", "alpha.elf", "beta.elf"), **rest):
    """In exact mode, so that the timer's interrupts repeat."""
    return tickprof("record", "--symbols", *(kernel / name for name in symbols), "--disk",
                    kernel / "disk.img", "--mode", "exact", "--prompt", "scene>", *options, cwd=cwd,
                    typed=f"{scene}\n".encode(), **rest)


def rows(folder, module=None):
    """The rows of profile.csv by function, with their numbers as numbers."""
    with open(folder / "profile.csv", newline="") as file:
        return {row["function"]: {key: int(value) if value.isdigit() else value
                                  for key, value in row.items()}
                for row in csv.DictReader(file) if module in (None, row["module"])}


def stacks(folder):
    """Samples by stack, as tuples that begin with the task."""
    counts = Counter()
    for line in (folder / "profile.folded").read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        task, *frames = stack.split(";")
        counts[(task.partition(" [samples of")[0], *frames)] += int(count)
    return counts
