"""Report time and memory as the samples grow, when every address differs.

Filling four arrays in the guest would take minutes, so callgrind counts the same code on the host.
"""

import re

from machine import BUILD
from objects import run

PROGRAM = BUILD / "bench/scaling"
SIZES = (100_000, 1_000_000, 4 * 0x100000)


def print_scaling(options):
    print("All addresses differ   Addresses  Instructions each  Bytes each")
    for command in ("ProfRep filter=0xFFFFFFFF", "ProfFuncs"):
        for size in SIZES:
            report = run(PROGRAM, size, command)
            assert f"\n{size} samples" in report and "memory is short" not in report, report
            counts = options.folder / "callgrind.out"
            run("valgrind", "--tool=callgrind", "--toggle-collect=measured",
                f"--callgrind-out-file={counts}", PROGRAM, size, command)
            instructions = int(re.search(r"^summary: (\d+)", counts.read_text(), re.M)[1])
            kib = int(re.search(r"kib=(\d+)", report)[1])
            print(f"{command.split()[0]:22}{size:10}{instructions / size:19.0f}"
                  f"{kib * 1024 / size:12.0f}", flush=True)
