"""Costs in a port that is written in C from the porting guide."""

import second_kernel
from machine import BUILD
from meter import deep_sample_cost, sample_cost, section_cost

LIBRARIES = {"-O2": "bench-full.img", "-Os": "bench-small.img"}
DEEP_CHUNKS = 30000  # its block holds no more samples of that depth


class GuidePort:
    """What meter.py needs of a Machine. A command that fails prints FAULT, which `type` refuses."""

    status = 0

    def __init__(self, kernel):
        self.command = lambda line, timeout: kernel.type(line)


def print_ports(_):
    print(f"{'A port in C, library at':26}{'Depth 0':>9}{'16 frames':>11}{'A section':>11}")
    for level, disk in LIBRARIES.items():
        with second_kernel.boot(BUILD / "port" / disk, shift=3) as kernel:
            port = GuidePort(kernel)
            flat, deep = sample_cost(port, 0, 1), deep_sample_cost(port, chunks=DEEP_CHUNKS)
            print(f"{level:26}{flat:9.1f}{deep:11.1f}{section_cost(port):11.1f}")
