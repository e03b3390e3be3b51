"""Sampled stacks in QEMU, against the only stacks that the code can have."""

import re
from collections import Counter

import pytest

from blocks import files_in
from chance import attempts
from machine import ROOT, Machine
from objects import compile_object

BUILDS = {f"{compiler}{level}": (compiler, f"-{level} -g -fstack-clash-protection")
          for compiler in ("gcc", "clang") for level in ("O0", "O2", "Os")}
BUILDS["no_tables"] = ("clang", "-O2 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer")
BUILDS["gcc_no_tables"] = ("gcc", "-O2 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer")
BUILDS["debug_frame"] = ("gcc", "-O2 -g -fno-asynchronous-unwind-tables -fstack-clash-protection")
ODD_BUILDS = {"odd": "-O2",
              "odd_no_tables": "-O2 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer"}
SAMPLES_EACH = 17_000

# Each path below one_round in known_stacks.c. A sample may stand at any point along it.
PATHS = ["chain_outer;chain_inner;tiny_leaf", "recurse;" * 5 + "bottom", "sort;qsort;compare",
         "realigned;fill", "big_frame;touch", "catcher;setjmp", "split;rarely",
         "catcher;ends_in_call;escape;longjmp", "bare_framed;bare_frameless;called_back",
         "through_pointer;hooked"]
CALLED_TAIL = ["tail_caller;tail_callee"]
JUMPED_TAIL = ["tail_caller", "tail_callee"]


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stacks")
    source = str(ROOT / "tests/image/known_stacks.c")
    files = {name: compile_object(folder / f"{name}.o", source, flags, compiler)
             for name, (compiler, flags) in BUILDS.items()}
    for name, flags in ODD_BUILDS.items():
        files[name] = compile_object(folder / f"{name}.o", "odd_stacks.c", flags)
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
    paths = PATHS + (CALLED_TAIL if build.endswith("O0") else JUMPED_TAIL)
    possible = {";".join(["one_round", *path.split(";")[:length]])
                for path in paths for length in range(8)}
    machine.command(f"Run {build}")
    stacks = Counter()
    for _ in attempts("every possible stack, and an interrupt", most=20):
        stacks += stacks_of(machine, build, 60_000)
        ours = Counter({stack: count for stack, count in stacks.items() if "one_round" in stack})
        found = {simplified(stack) for stack in ours} - {"one_round;catcher;longjmp"}
        assert found <= possible
        if (stacks.total() >= SAMPLES_EACH and found == possible
                and any(";interrupt_" in stack for stack in ours)):
            break
    roots = {stack.partition(";one_round")[0].partition(";")[2] for stack in ours}
    assert len(roots) == 1 and re.fullmatch(r"task_entry;.*;main", roots.pop())

    # The rest is main itself and the kernel's work around it.
    functions = {name for path in paths for name in path.split(";")}
    rest = stacks - ours
    assert not [stack for stack in rest if functions & set(stack.split(";")) - {"longjmp"}]
    cut = sum(count for stack, count in rest.items() if "[truncated]" in stack)
    print(sum(stacks.values()), "samples,", cut, "truncated")
    assert cut < SAMPLES_EACH / 1000


@pytest.mark.parametrize("build", ODD_BUILDS)
@pytest.mark.parametrize("case, expected", [
    ("jump", "task_entry;.*;main;tail_jumper;body;spin"),
    ("carved", "task_entry;.*;main;carved;switch_stack;body;spin"),
    ("thread", "body;spin"),
    ("heap", r"\[truncated\];spin")])  # the kernel knows no bounds for it
def test_odd_stacks(machine, build, case, expected):
    stacks = stacks_of(machine, build, case)
    found = {stack.partition(";")[2] for stack in stacks if stack.endswith(";spin")}
    assert len(found) == 1 and re.fullmatch(expected, found.pop()), stacks


@pytest.mark.parametrize("module", ["zlib", "stb"])
def test_real_code_reaches_main(machine, module):
    machine.command(f"Modules {module}")
    stacks = stacks_of(machine, module)
    # Loading and unloading are the task's work too, and have their own complete stacks.
    lost = sum(count for stack, count in stacks.items() if ";task_entry;" not in stack)
    in_main = sum(count for stack, count in stacks.items() if re.search(r";main\b", stack))
    print(module, in_main, "in main,", lost, "lost, of", sum(stacks.values()))
    assert in_main > 5000 and lost <= in_main / 1000
