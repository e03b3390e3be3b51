"""Boots the second kernel from its disk, and types at it."""

import base64
import contextlib
import math
import re
from collections import Counter

import pexpect
from machine import TIMEOUT

PROMPT = "second> "


class SecondKernel:
    def __init__(self, disk, prompt, cpus, shift):
        self.prompt = prompt
        # At 128 ns an instruction, a 100 Hz tick gives thousands of samples in a few seconds.
        self.qemu = pexpect.spawn(
            "qemu-system-x86_64",
            ["-accel", "tcg", "-nic", "none", "-display", "none", "-no-reboot", "-serial", "stdio",
             "-icount", f"shift={shift},sleep=off", "-smp", str(cpus), "-blockdev",
             f"file,node-name=disk,filename={str(disk).replace(',', ',,')},locking=off",
             "-device", "ide-hd,drive=disk"], timeout=TIMEOUT, encoding="utf-8")
        self.qemu.delaybeforesend = None
        self.banner = self._read_to_prompt()

    def _read_to_prompt(self):
        assert self.qemu.expect_exact([self.prompt, "FAULT"]) == 0, self.qemu.before
        return self.qemu.before.replace("\r", "")

    def type(self, *lines):
        """Sends the lines at once, with no idle time between. Returns the last's output."""
        self.qemu.send("".join(line + "\r" for line in lines))
        return [self._read_to_prompt() for _ in lines][-1].partition("\n")[2]

    def export(self, kind):
        block = re.findall(r"^\|(.*)", self.type(f"ProfExport {kind}"), re.M)
        return b"".join(map(base64.b64decode, block)).decode()

    def stacks(self):
        rows = (line.rsplit(" ", 1) for line in self.export("folded").splitlines())
        return Counter({stack: int(count) for stack, count in rows})

    def close(self):
        self.qemu.close(force=True)


def boot(disk, prompt=PROMPT, cpus=1, shift=7):
    return contextlib.closing(SecondKernel(disk, prompt, cpus, shift))


def assert_share(count, total, expected):
    """Within five standard deviations."""
    assert abs(count / total - expected) <= 5 * math.sqrt(expected * (1 - expected) / total)


def hits_by_function(report):
    hits = Counter()
    for count, name in re.findall(r"^ *[0-9.]+ ([0-9A-F]{8}):&(\w+)\+", report, re.M):
        hits[name] += int(count, 16)
    return hits
