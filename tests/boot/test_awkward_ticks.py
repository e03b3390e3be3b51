"""Ticks that land in the kernel's own delicate code, and reports on very many addresses."""

import re
from collections import Counter

import pytest

from blocks import files_in
from chance import attempts
from machine import Machine
from objects import compile_object

# Each round takes a task switch, and the last one a fault.
RESTLESS = """
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    for (int round = atoi(argv[1]); round > 0; round--)
        usleep(1);
    return *(volatile int *)0;
}
"""

# As many instructions in a row as asked, so that nearly every sample has an address of its own.
STRAIGHT = """
#include <stdlib.h>
int main(int argc, char **argv)
{
    for (int round = atoi(argv[1]); round > 0; round--)
        __asm__ volatile(".fill 100000, 1, 0x90");
    return 0;
}
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ticks")
    sources = {"left": RESTLESS, "right": RESTLESS, "straight": STRAIGHT}
    return {name: compile_object(folder / f"{name}.o", text) for name, text in sources.items()}


@pytest.fixture(scope="module")
def one(files):
    with Machine(files=files, screen=False) as machine:
        yield machine


def folded(machine, options=""):
    output = machine.command(f"ProfExport folded {options}")
    text = files_in(output).get("profile.folded", b"").decode()  # no file without samples
    rows = (line.rpartition(" ") for line in text.splitlines())
    return Counter({stack: int(count) for stack, _, count in rows})


def test_a_handler_on_an_idle_cpu_is_not_idle_and_its_stack_goes_on(one):
    report = one.command("Prof depth=7 rate=20000; Sleep 1000; ProfRep")
    assert 98 < float(re.search(r"([\d.]+) \w+:SYS_IDLE_PT", report)[1]) < 100
    assert "0x0000000000000000" not in report

    stacks = folded(one)
    assert [stack for stack in stacks if stack.startswith("idle")] == ["idle"]
    handlers = [stack for stack in stacks if stack.startswith("[interrupts]")]
    assert any(stack.startswith("[interrupts];idle_loop;interrupt_entry;") for stack in handlers)


def test_ticks_in_task_switches_and_faults_give_no_corrupt_sample(one):
    one.command("Modules left; Modules right")
    seen = Counter()
    for attempt in attempts("a tick in a task switch, and one in a fault handler"):
        one.command("Prof depth=31 rate=20000; " + "Spawn Run left 20; Spawn Run right 20; " * 15 +
                    "Wait; " + "Spawn Run left 0; Wait; " * 30 + "ProfStop")
        seen += folded(one)
        if attempt >= 2 and all(any(re.search(place, stack) for stack in seen)
                                for place in ("(switch|resume)_stack|prof_task_switch", "fault_")):
            break
    for stack in seen - Counter(idle=seen["idle"]):
        task, root, *_ = stack.split(";")
        assert task in ("shell", "left", "right", "[interrupts]"), stack
        assert root in ("task_entry", "idle_loop", "[truncated]") and "0x" not in stack, stack
    cut = sum(count for stack, count in seen.items() if "[truncated]" in stack)
    assert cut < (seen.total() - seen["idle"]) / 10


def test_ticks_among_other_nmis_keep_their_cpu(files):
    with Machine(cpus=3, files=files, screen=False) as machine:
        machine.command("Modules left; Modules right")
        seen = [set(), set(), set()]
        for attempt in attempts("a tick in a task on each CPU"):
            machine.command("Prof depth=31 cpu=all rate=20000")
            # Typing and Kill both arrive as NMIs.
            output = machine.command("Spawn cpu=1 Run left 99999; Spawn cpu=2 Run right 99999; "
                                     "Spawn cpu=1 Run left 5; Spawn cpu=2 Run right 5; Sleep 20")
            tasks = re.findall(r"Task (\d+)", output)[:2]
            machine.command("".join(f"Kill {task}; " for task in tasks) + "Wait #" + "x" * 500)
            assert machine.status == 0
            machine.command("ProfStop")
            for cpu, names in enumerate(seen):
                names |= {stack.split(";")[0] for stack in folded(machine, f"cpu={cpu}")}
                names -= {"idle", "[interrupts]"}
            if attempt >= 4 and all(seen):
                break
        assert seen == [{"shell"}, {"left"}, {"right"}]


def test_a_reports_cost_grows_in_step_with_its_addresses(one):
    def instructions_a_sample(rounds):
        one.command(f"Prof rate=20000; Run straight {rounds}; ProfStop")
        seen = int(re.search(r"(\d+) seen", one.command("ProfStatus"))[1])
        one.command("SectionReset; Section report ProfRep 99999")
        table = files_in(one.command("ProfExport sections"))["sections.csv"].decode()
        return int(re.search(r"^report,1,(\d+)", table, re.M)[1]) / 8 / seen

    one.command("Modules straight")
    few, many = instructions_a_sample(60), instructions_a_sample(600)
    assert many < 1.5 * few
