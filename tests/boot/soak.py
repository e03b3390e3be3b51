"""Random commands on four CPUs that sample at 20000 Hz: no hang, fault, leak or wrong sum.
Then restarts of a running profile, on one CPU and on four.

    soak.py COUNT SEED RESTARTS
"""

import random
import re
import sys
from collections import Counter

from blocks import files_in
from machine import Machine
from restarts import restart_on
from sums import check_sums

CPUS = 4
MOST_TASKS = 4
DEMOS = ["zlib", "split", "irqoff", "frames"]
FUNCTIONS = ["deflate", "longest_match", "adler32_z", "share_50", "share_5", "work_under_lock"]
SECTIONS = ["a", "b", "c", "irq"]
FAULT = re.compile(r"crashed|panic|fault|memory|unknown command", re.I)
NO_CHANGE_OF_STATE = ["ProfFuncs", "ProfTasks", "ProfTree", "ProfTree invert=ON", "ProfFlame",
                      "ProfLines", "ProfSlots", "ProfStatus", "ProfDiff", "Sections", "Tasks",
                      "ProfRep filter=3 leave=ON", "ProfCallers main", "ProfWho 2", "ProfWaits",
                      "ProfTree of=waits", "ProfFuncs of=alloc"]


class Soak:
    def __init__(self, machine, seed):
        self.machine = machine
        self.pick = random.Random(seed)
        self.counts = Counter()
        self.refused = Counter()
        self.history = []
        self.sums = 0

    def type(self, line):
        self.history.append(line)
        self.machine.forget_past()
        return self.check(self.machine.command(line))

    def check(self, output):
        """A refusal is in order, as of a view with no samples. Anything worse is not."""
        errors = re.findall(r"^ERROR: .*", output, re.M)
        assert not any(map(FAULT.search, errors)), output
        assert not re.search(r"(zlib|split|irqoff|frames) returned", output), output
        return output

    def background_tasks(self):
        listing = self.type("Tasks")
        return [task for task, name in re.findall(r"^ +(\d+) +\d+ .* (\S+)$", listing, re.M)
                if name not in ("shell", "screen", "overlay")]

    def start(self):
        depth = self.pick.choice([0, 3, 15, 127])
        cpu = self.pick.choice(["all"] * 8 + list(range(CPUS)))
        kinds = self.pick.choice(["", " with=all", " with=waits+alloc"]) if depth else ""
        self.type(f"Prof {depth} {cpu} rate=20000{kinds}")

    def stop(self):
        self.type(self.pick.choice(["ProfStop", "ProfRep filter=5", "ProfKeep"]))

    def report(self):
        self.type(self.pick.choice(NO_CHANGE_OF_STATE))

    def export(self):
        kind = self.pick.choice(["folded", "csv", "pprof", "svg", "trace", "sections"])
        files_in(self.type(f"ProfExport {kind}"))

    def add_up(self):
        self.sums += check_sums(self.type)

    def run(self):
        self.type(self.pick.choice(["Run split 1", "Run irqoff 1", "Section c Run frames 1",
                                    "Busy 3 50", "Sleep 3", "Profile rate=20000 Busy 3"]))

    def spawn(self):
        if len(self.background_tasks()) < MOST_TASKS:
            work = self.pick.choice([f"Run {demo} {rounds}" for demo in DEMOS for rounds in (1, 9)]
                                    + ["Busy 200 30", "ProfTree", "Section c Run split 2"])
            self.type(f"Spawn cpu={self.pick.randrange(1, CPUS)} {work}")

    def kill(self):
        if tasks := self.background_tasks():
            self.type(f"Kill {self.pick.choice(tasks)}")

    def interrupt(self):
        self.history.append("Run, then Ctrl-C")
        self.machine.send(f"Modules; Run {self.pick.choice(DEMOS)} 100000\r")
        self.machine.expect("To profile one")
        self.check(self.machine.interrupt())

    def probe(self):
        name = self.pick.choice(SECTIONS)
        self.type(self.pick.choice([
            f"SectionProbe {name} {self.pick.choice(FUNCTIONS)}", f"SectionRemove {name}",
            f"SectionProbe {name} deflate if=rsi>1", f"SectionRemove {name}", "SectionIrq irq",
            f"SectionExclude {name} c", "SectionReset"]))

    def settle(self):
        """Ends and undoes everything, and returns the memory that is then free."""
        for task in self.background_tasks():
            self.type(f"Kill {task}")
        self.type("Wait")
        for name in SECTIONS:
            self.type(f"SectionRemove {name}")
        array = re.search(r"(\d+) addresses", self.type("Prof cpu=all; ProfStop; ProfStatus"))[1]
        return self.machine.free_memory(), int(array)

    def warm_up(self):
        """A module keeps its tables, and an address for each run that went on at the same time."""
        for demo in DEMOS:
            self.type("; ".join([f"Spawn cpu=1 Run {demo} 100000"] * (MOST_TASKS + 1)))
            while self.type("Tasks").count("0.000s"):
                pass
            self.settle()

    def go(self, count):
        actions = {self.start: 12, self.stop: 6, self.report: 22, self.export: 8, self.run: 14,
                   self.spawn: 12, self.kill: 10, self.probe: 14, self.interrupt: 2,
                   self.add_up: 5}
        self.warm_up()
        before = self.settle()
        for action in self.pick.choices(list(actions), list(actions.values()), k=count):
            action()
            self.counts[action.__name__] += 1
            self.refused[action.__name__] += self.machine.status != 0
        for name in ("start", "report", "export", "run", "spawn", "kill", "probe"):
            assert self.refused[name] < self.counts[name] * 0.8, f"{name} hardly ever works"
        assert self.sums > self.counts["add_up"] * 0.2, "hardly any profile has samples"
        after = self.settle()
        assert after == before, f"free KiB and the array's size went from {before} to {after}"


def soak(count, seed):
    with Machine(cpus=CPUS, memory=512, lifetime=1800 + count) as machine:
        run = Soak(machine, seed)
        try:
            run.go(count)
        except AssertionError as failure:
            raise AssertionError(f"{failure}\nseed {seed}, after: {run.history[-12:]}") from None
        return run


if __name__ == "__main__":
    commands, seed, restarts = map(int, sys.argv[1:])
    run = soak(commands, seed)
    done = run.counts
    print(f"{done.total()} random commands with no hang, fault or leak: {dict(done)}")
    print(f"Of them, refused with a message or interrupted: {dict(+run.refused)}")
    print(f"{run.sums} profiles whose figures add up", flush=True)
    for cpus in 1, CPUS:
        restart_on(cpus, restarts)
        print(f"{restarts} restarts with no stall, with cpus={cpus}", flush=True)
