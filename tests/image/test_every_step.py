"""The unwinder at every instruction that known_stacks.c runs, against the calls really made."""

import json

import pytest

from images import BUILT, HERE, instructions, link, places, run, tables

NO_TABLES = "-fno-asynchronous-unwind-tables"
STEPS_IN_PLT = 3  # it has no symbols, so no rows without .eh_frame
BUILDS = [f"{compiler} {flags}" for compiler in ("gcc", "clang")
          for flags in ("-O0", "-O2", "-Os", "-O2 -fcf-protection -fno-omit-frame-pointer")]


def step_through(folder, build):
    library = folder / "known.so"
    run(*build.split(), "-shared", "-fPIC", "-Wl,-Bsymbolic", HERE / "known_stacks.c",
        "-o", library)
    counts = json.loads(run(BUILT / "stepper", library).stdout)
    assert counts["wrong"] == 0 and counts["steps"] > 500, counts
    return library, counts


@pytest.mark.parametrize("build", BUILDS)
def test_by_eh_frame(tmp_path, build):
    library, counts = step_through(tmp_path, f"{build} -fstack-clash-protection")
    assert counts["lost"] == 0
    rows = json.loads(tables("libdw", library).stdout)
    assert rows["wrong"] == 0
    if build == "gcc -O2":
        assert rows["r10"] and rows["r11"] and rows["at_rbp"]


@pytest.mark.parametrize("build", BUILDS)
def test_without_eh_frame(tmp_path, build):
    _, counts = step_through(tmp_path, f"{build} {NO_TABLES}")
    assert counts["lost"] <= STEPS_IN_PLT


@pytest.mark.parametrize("build", BUILDS)
def test_by_debug_frame(tmp_path, build):
    """The loop that probes a large frame cannot be followed without it."""
    _, counts = step_through(tmp_path, f"{build} {NO_TABLES} -g -fstack-clash-protection")
    assert counts["lost"] <= STEPS_IN_PLT


@pytest.mark.parametrize("tables_flag", ["", NO_TABLES])
@pytest.mark.parametrize("level", ["-O0", "-O2", "-O2 -fno-omit-frame-pointer"])
@pytest.mark.parametrize("build", [
    "gcc -mindirect-branch=thunk", "gcc -mindirect-branch=thunk-inline",
    "gcc -mfunction-return=thunk", "gcc -mfunction-return=thunk-inline", "clang -mretpoline"])
def test_retpolines(tmp_path, build, level, tables_flag):
    _, counts = step_through(tmp_path, f"{build} {level} {tables_flag} -fcf-protection=none")
    assert counts["lost"] <= (STEPS_IN_PLT if tables_flag else 0)


@pytest.mark.parametrize("flags", ["-O0", "-O2", f"-O2 {NO_TABLES}"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("error_code, pushed", [("", 40), (", unsigned long code", 48)])
def test_an_interrupt_handler_written_in_c(tmp_path, compiler, flags, error_code, pushed):
    source = f"""volatile int ticks; __attribute__((noinline)) void tick(void) {{ ticks++; }}
        __attribute__((interrupt)) void handler(void *frame{error_code}) {{ tick(); }}"""
    image = link(tmp_path, {"a.c": source}, "-mgeneral-regs-only", *flags.split(),
                 compiler=compiler)
    code = instructions(image)
    found = zip(code, places(image, [each.address for each in code]))
    rules = [(each.text, place.rule) for each, place in found if place.name == "handler"]
    assert rules[0][1] == f"interrupt-rsp {pushed} 0"
    assert rules[-1] == ("iretq", "interrupt-rsp 40 0")
    assert all(rule.startswith("interrupt-") for _, rule in rules)


def test_flags_that_inline_assembly_keeps_on_the_stack(tmp_path):
    source = """volatile long flags;
        __attribute__((noinline)) void inner(void) {
            __asm__ volatile("pushf; pop %0" : "=r"(flags));
            __asm__ volatile("push %0; popf" : : "r"(flags));
        }
        int main(void) { inner(); return 0; }"""
    library = link(tmp_path, {"a.c": source}, "-O2", "-mno-red-zone", "-fPIC", "-shared",
                   "-Wl,-Bsymbolic")
    counts = json.loads(run(BUILT / "stepper", library).stdout)
    assert (counts["wrong"], counts["lost"]) == (0, 0) and counts["steps"] > 10
    assert json.loads(tables("libdw", library).stdout)["mended"]


@pytest.mark.parametrize("body, size", [
    ("push $0; push $32; jmp common", ""),
    ("push $0; push $32; jmp common", ".size stub, . - stub"),
    ("push $32", ".size stub, . - stub"), ("cli; jmp common", "")])
def test_an_interrupts_stub_is_not_taken_for_a_function(tmp_path, body, size):
    """On top of its stack is the CPU's frame, where a function has its return address."""
    image = link(tmp_path, {"a.s": f""".section .note.GNU-stack\n.text
        stub: {body}\n{size}
        common: push %rax; pop %rax; add $16, %rsp; iretq"""})
    found = places(image, [each.address for each in instructions(image)])
    assert {place.rule for place in found if place.name == "stub"} == {"unknown 0 0"}
    assert found[-1].rule == "interrupt-rsp 40 0"
