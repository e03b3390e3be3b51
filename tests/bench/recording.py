"""What `tickprof record` costs beside plain emulation of the same work, and the memory it takes."""

import os
import re
import statistics
import subprocess

from machine import BUILD
from record import recordings

ROUNDS = 5
TARGET = 1.4
WORK = "Run zlib 40; Run stb 12"
SYMBOLS = [BUILD / "kernel.elf", BUILD / "modules/zlib.o", BUILD / "modules/stb.o"]


def used_by(command):
    """CPU seconds, and the MiB of its largest process."""
    process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL,
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def qemu(folder, line, cpus, accelerator="tcg"):
    (folder / "startup").write_text(f"{line}\nExit\n")
    return ["qemu-system-x86_64", "-accel", accelerator, "-nic", "none", "-display", "none",
            "-vga", "none", "-no-reboot", "-m", 640, "-smp", cpus, "-boot", "d", "-cdrom",
            BUILD / "tickprof.iso", "-fw_cfg", f"name=opt/tickprof/startup,file={folder}/startup"]


def recorded(folder, command, *options):
    return [BUILD / "bin/tickprof", "record", "--symbols", *SYMBOLS, "--out", folder / "recording",
            *options, "--", *command]


def print_costs(options):
    print(f"CPU seconds, median of {ROUNDS}   Plain  Recorded  Ratio  Lowest  Highest")
    for cpus in 1, 2, 4:
        shared = "".join(f"Spawn cpu={cpu} Run zlib {40 // cpus}; Spawn cpu={cpu} Run stb "
                         f"{12 // cpus}; " for cpu in range(cpus))
        command = qemu(options.folder, shared + "Wait", cpus)
        pairs = [(used_by(command)[0], used_by(recorded(options.folder, command))[0])
                 for _ in range(ROUNDS)]
        plain, with_plugin = map(statistics.median, zip(*pairs))
        ratios = [second / first for first, second in pairs]
        ratio = statistics.median(ratios)
        print(f"{f'--cpus {cpus}':24}{plain:8.2f}{with_plugin:10.2f}{ratio:7.2f}{min(ratios):8.2f}"
              f"{max(ratios):9.2f}", flush=True)
        if ratio > TARGET:
            options.missed.append(f"record on {cpus} CPUs: {ratio:.2f} times, not {TARGET}")
    command = qemu(options.folder, WORK, 1)
    plain, simulated = (used_by(it)[0] for it in
                        (command, recorded(options.folder, command, "--by", "cycles")))
    print(f"{'--by cycles, once':24}{plain:8.2f}{simulated:10.2f}{simulated / plain:7.2f}")


def print_memory(options):
    """QEMU's own translations would grow to 1 GiB, and ours with them, so they get 8 MiB."""
    print("\nMiB at the peak             Plain  Recorded")
    for times in 3, 15:
        command = qemu(options.folder, "\n".join([WORK] * times), 1, "tcg,tb-size=8")
        plain, with_plugin = (used_by(it)[1] for it in (command, recorded(options.folder, command)))
        print(f"{f'The work, {times} times':24}{plain:9.0f}{with_plugin:10.0f}", flush=True)


def print_halted_time(options):
    kernel = recordings.build(options.folder / "kernel")
    done = recordings.record(kernel, "half", "--from", "half", "--until", "power_off", "--mode",
                             "fast", cwd=options.folder)
    print("\nA kernel that halts for every second tick:", re.search("halted .*", done.stdout)[0])


def print_recording(options):
    print_costs(options)
    print_memory(options)
    print_halted_time(options)
