"""A mistyped function among 50,000. The cost is in guest instructions, which repeat."""

import random
import re

import pytest

from machine import Machine
from objects import run

WORDS = "alloc free page table frame queue thread device buffer read write lock cache inode".split()
PICK = random.Random(1)
NAMES = ["_".join([*PICK.choices(WORDS, k=4), str(number)]) for number in range(50000)]
NS_PER_INSTRUCTION = 8


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    module = tmp_path_factory.mktemp("many") / "many.o"
    run("as", "-o", module, stdin="".join(f".globl {name}; .type {name}, @function; {name}: ret\n"
                                          for name in ["main", *NAMES]))
    with Machine(files={"many": module}, screen=False) as machine:
        machine.command("Modules many; Profile Busy 20")
        yield machine


@pytest.mark.parametrize("command, most", [("ProfCallers", 7000), ("SectionProbe probe", 14000)])
def test_a_near_name_is_found_in_few_instructions_a_function(machine, command, most):
    meant = NAMES[30000]
    output = machine.command(f"SectionReset; Section search {command} {meant.title()}x")
    assert f"Did you mean {meant}?" in output
    figures = machine.command("Sections search unit=ns")
    ns = float(re.search(r"(?m)^search +1 +([\d.]+)", figures)[1])
    assert ns / NS_PER_INSTRUCTION / len(NAMES) < most
