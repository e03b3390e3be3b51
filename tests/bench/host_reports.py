"""Time and memory of `tickprof report`, for full arrays on four CPUs and for ten times as much."""

import os
import subprocess

from machine import BUILD
from objects import run

FULL = 0x100000
LIMIT_SECONDS = 2
TRIES = 3  # the quickest counts, since other work on the host only adds time
SHAPES = {"Depth 63, every stack differs": (63, 4), "Depth 0, 102,400 addresses": (0, 400)}
COMMANDS = ["ProfStatus", "ProfRep", "ProfFuncs", "ProfTasks", "ProfTree", "ProfTree invert=ON",
            "ProfCallers function_1", "ProfLines", "ProfFlame", "ProfTop", "ProfKeep; ProfDiff",
            "ProfSlots", "ProfWho 0",
            *(f"ProfExport {kind}" for kind in "folded pprof svg csv trace raw".split())]


def make_image(folder, functions):
    (folder / "code.s").write_text("".join(
        f".type function_{i},@function\nfunction_{i}:\n" + "nop\n" * 256
        + f".size function_{i},256\n" for i in range(functions)))
    run("gcc", "-g", "-nostdlib", "-no-pie", "-Wl,-e0,-Ttext=0x400000,--build-id=none",
        folder / "code.s", "-o", folder / "code.elf")


def measure(folder, capture, command):
    """CPU seconds and peak MiB, reading the capture and writing the file included."""
    with open(folder / "report.txt", "w+") as output:
        process = subprocess.Popen([BUILD / "bin/tickprof", "report", capture, "-c", command,
                                    "--symbols", folder / "code.elf", "--out", folder / "out"],
                                   stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        report = output.read()
    assert status == 0 and "memory is short" not in report, report[-2000:]
    for export in (folder / "out").glob("*"):
        export.unlink()
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def print_host_reports(options):
    folder = options.folder
    for title, (depth, functions) in SHAPES.items():
        make_image(folder, functions)
        captures = [folder / f"{scale}.tick" for scale in (1, 10)]
        for capture in captures:
            with open(capture, "wb") as file:
                subprocess.run([BUILD / "bench/full_capture", str(depth),
                                str(FULL * int(capture.stem)), str(functions)],
                               stdout=file, check=True)
        print(f"{title:30}Seconds      MiB   Ten times the samples: time  memory")
        for command in COMMANDS:
            seconds, mib = min(measure(folder, captures[0], command) for _ in range(TRIES))
            more_seconds, more_mib = measure(folder, captures[1], command)
            verdict = "" if seconds < LIMIT_SECONDS else f"  over {LIMIT_SECONDS} s"
            print(f"  {command:28}{seconds:7.2f}{mib:9.0f}{more_seconds / seconds:29.1f}x"
                  f"{more_mib / mib:7.1f}x{verdict}", flush=True)
