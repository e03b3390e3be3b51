"""Drives replay.c: made-up images and stacks go in through the real tick, and commands run."""

import subprocess

from blocks import files_in
from machine import BUILD

FUNCTION_SIZE = 0x100
MS = 1_000_000  # the clock moves on by this much with each tick of CPU 0


def encoded(text):
    return (text if isinstance(text, bytes) else text.encode()).hex()


class Replay:
    def __init__(self, **port):
        self.process = subprocess.Popen([BUILD / "unit/replay"], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE)
        self.attach(**port)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.process.communicate()
        assert failure or self.process.returncode == 0

    def send(self, *words):
        self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n")

    def attach(self, cpus=1, memory=4 << 20, addresses=0, columns=80, color=False, tsc_hz=10**9,
               tick_hz=1000):
        self.addresses = {}
        self.send("port", cpus, memory, addresses, columns, int(color), tsc_hz, tick_hz)

    def image(self, module, base, names):
        """Afterwards a frame may be given as a function's name, or as (module, name)."""
        self.send("image", base, encoded(module), *map(encoded, names))
        for index, name in enumerate(names):
            address = base + index * FUNCTION_SIZE + 0x10
            self.addresses[name] = self.addresses[module, name] = address

    def tick(self, times, *stack, cpu=0, task="work", task_id=1, kind="whole"):
        """The stack is outermost first. `kind` is whole, lost or idle."""
        frames = [self.addresses.get(frame, frame) for frame in reversed(stack)]
        self.send("tick", times, cpu, task_id, encoded(task), kind, *frames)

    def idle(self, times, cpu=0):
        self.tick(times, 0x1234, cpu=cpu, kind="idle")

    def switch(self, task_id, name="work"):
        self.send("switch", task_id, encoded(name))

    def attempt(self, line):
        """Returns the output, and sets `status` and `free_memory`."""
        self.send("run", encoded(line))
        self.process.stdin.flush()
        self.status, self.free_memory, length = map(int, self.process.stdout.readline().split())
        return self.process.stdout.read(length).decode()

    def run(self, line):
        output = self.attempt(line)
        assert self.status == 0, output
        return output

    def fail(self, line):
        output = self.attempt(line)
        assert self.status != 0 and "ERROR: " in output, output
        return output

    def export(self, arguments):
        (contents,) = files_in(self.run(f"ProfExport {arguments}")).values()
        return contents
