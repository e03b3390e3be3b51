"""Sampled stacks in QEMU, against the only stacks that the code can have."""

import re
from collections import Counter

import pytest

from blocks import files_in
from machine import ROOT, Machine
from objects import compile_object

BUILDS = {f"{compiler}{level}": (compiler, f"-{level} -g -fstack-clash-protection")
          for compiler in ("gcc", "clang") for level in ("O0", "O2", "Os")}
BUILDS["no_tables"] = ("clang", "-O2 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer")
SAMPLES_EACH = 17_000

# Each path below one_round in known_stacks.c. A sample may stand at any point along it.
PATHS = ["chain_outer;chain_inner;tiny_leaf", "recurse;" * 5 + "bottom", "sort;qsort;compare",
         "realigned;fill", "big_frame;touch", "catcher;setjmp", "split;rarely",
         "catcher;ends_in_call;escape;longjmp", "bare_framed;bare_frameless;called_back"]
CALLED_TAIL = ["tail_caller;tail_callee"]
JUMPED_TAIL = ["tail_caller", "tail_callee"]


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stacks")
    source = str(ROOT / "tests/image/known_stacks.c")
    files = {name: compile_object(folder / f"{name}.o", source, flags, compiler)
             for name, (compiler, flags) in BUILDS.items()}
    with Machine(files=files, screen=False) as booted:
        yield booted


def stacks_of(machine, module, arguments=""):
    output = machine.command(f"Prof depth=31 rate=20000; Run {module} {arguments}; ProfStop; "
                             "ProfExport folded")
    assert machine.status == 0, output
    folded = files_in(output)["profile.folded"].decode()
    rows = (line.rpartition(" ") for line in folded.splitlines())
    return Counter({stack: int(count) for stack, _, count in rows
                    if re.match(rf"{module}\b", stack)})


def simplified(stack):
    """From one_round on, without an interrupt's frames or the C library's inner functions."""
    stack = re.sub(r";interrupt_.*", "", stack[stack.index("one_round"):])
    stack = re.sub(r";qsort\w*(;(?!compare)[^;]+)*", ";qsort", stack)
    return re.sub(r";_*(setjmp|longjmp)\w*", r";\1", stack)


@pytest.mark.parametrize("build", BUILDS)
def test_no_stack_is_wrong(machine, build):
    machine.command(f"Run {build}")
    stacks = Counter()
    while sum(stacks.values()) < SAMPLES_EACH:
        stacks += stacks_of(machine, build, 60_000)
    ours = Counter({stack: count for stack, count in stacks.items() if "one_round" in stack})
    roots = {stack.partition(";one_round")[0].partition(";")[2] for stack in ours}
    assert len(roots) == 1 and re.fullmatch(r"task_entry;.*;main", roots.pop())

    paths = PATHS + (CALLED_TAIL if build.endswith("O0") else JUMPED_TAIL)
    possible = {";".join(["one_round", *path.split(";")[:length]])
                for path in paths for length in range(8)}
    assert {simplified(stack) for stack in ours} - {"one_round;catcher;longjmp"} == possible
    assert any(";interrupt_" in stack for stack in ours)

    # The rest is main itself and the kernel's work around it.
    functions = {name for path in paths for name in path.split(";")}
    rest = stacks - ours
    assert not [stack for stack in rest if functions & set(stack.split(";")) - {"longjmp"}]
    cut = sum(count for stack, count in rest.items() if "[truncated]" in stack)
    print(sum(stacks.values()), "samples,", cut, "truncated")
    assert cut < SAMPLES_EACH / 1000


@pytest.mark.parametrize("module", ["zlib", "stb"])
def test_real_code_reaches_main(machine, module):
    machine.command(f"Modules {module}")
    stacks = stacks_of(machine, module)
    # Loading and unloading are the task's work too, and have their own complete stacks.
    lost = sum(count for stack, count in stacks.items() if ";task_entry;" not in stack)
    in_main = sum(count for stack, count in stacks.items() if re.search(r";main\b", stack))
    print(module, in_main, "in main,", lost, "lost, of", sum(stacks.values()))
    assert in_main > 5000 and lost <= in_main / 1000
