"""The launcher's inlined calls against llvm-symbolizer, and debug data in its other states."""

import functools
import os
import random
import re
import shutil
import subprocess

import pytest

from launcher import PROGRAMS
from workloads import CPLUSPLUS, MAIN, chains, instructions_of, run, rust_library

MODULE_ADDRESS = 0x10000000
WORKLOAD = PROGRAMS / "workload.cpp"


def symbolized(program, addresses):
    """[(linkage name, line)] for each address."""
    text = run("llvm-symbolizer", "--no-demangle", "--output-style=LLVM", f"--obj={program}",
               input="".join(f"{address:#x}\n" for address in addresses))
    blocks = (block.split("\n") for block in text.rstrip("\n").split("\n\n"))
    return [[(name, place.rpartition(":")[0]) for name, place in zip(lines[::2], lines[1::2])]
            for lines in blocks]


def short(line):
    return "" if line.endswith(":0") else os.path.basename(line)


@functools.cache
def without_hashes(name):
    return re.sub(r"::h[0-9a-f]{16}$", "", run("c++filt", name).strip())


def is_same_function(ours, theirs):
    """One function may have several linkage names, and gcc gives some functions none."""
    if theirs == ours.linkage_name:
        return True
    if theirs.startswith(("_Z", "_R")):
        return without_hashes(theirs) == without_hashes(ours.linkage_name)
    own = re.match(r"operator|\w*", theirs)[0]
    return bool(own) and own in ours.name


def assert_same_chains(program, least_inlined):
    addresses = instructions_of(program)
    ours, notes = chains(program, addresses)
    assert notes == ""
    inlined = 0
    expected = symbolized(program, addresses)
    for address, frames, theirs in zip(addresses, ours, expected, strict=True):
        if not frames:  # padding between symbols
            continue
        assert [short(frame.line) for frame in frames] == [short(line) for _, line in theirs], \
            hex(address)
        for frame, (name, _) in zip(frames[:-1], theirs):
            assert is_same_function(frame, name), (hex(address), frame, name)
        inlined += len(frames) > 1
    assert inlined > least_inlined


@pytest.mark.parametrize("command", [
    "g++", "g++ -flto", "g++ -gdwarf-4 -ffunction-sections -Wl,--gc-sections",
    "clang++", "clang++ -flto -fuse-ld=lld", "clang++ -flto=thin -fuse-ld=lld -gdwarf-4",
])
def test_every_instruction_of_cplusplus(tmp_path, command):
    run(*command.split(), *CPLUSPLUS, WORKLOAD, "-xc++", "-", "-o", tmp_path / "program",
        input='extern "C" long workload(long); int main(int n, char **) { return workload(n); }')
    assert_same_chains(tmp_path / "program", 1000)


@pytest.mark.parametrize("flags", ["", "-Clto", "-Csymbol-mangling-version=v0",
                                   "-Clto -Csymbol-mangling-version=v0"])
def test_every_instruction_of_rust(tmp_path, flags):
    library = rust_library(tmp_path / "workload.a", *flags.split())
    # Away from address 0, where llvm-symbolizer would find the lines of discarded code.
    run("gcc", "-g", "-no-pie", MAIN, library, "-Wl,--gc-sections", "-o", tmp_path / "program")
    assert_same_chains(tmp_path / "program", 3000)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with the C++ workload as an object and as a program."""
    folder = tmp_path_factory.mktemp("built")
    run("g++", *CPLUSPLUS, "-c", WORKLOAD, "-o", folder / "object.o")
    run("gcc", MAIN, folder / "object.o", "-o", folder / "program")
    return folder


def all_chains(program, model=None):
    return chains(program, instructions_of(model or program))


@pytest.mark.parametrize("compiler", ["g++", "clang++", "g++ -gz"])
def test_an_object_has_the_chains_of_the_same_code_when_it_is_linked(tmp_path, compiler):
    run(*compiler.split(), *CPLUSPLUS, "-c", WORKLOAD, "-o", tmp_path / "object.o")
    script = f"SECTIONS {{ . = {MODULE_ADDRESS}; .text : {{ *(.text .text.*) }} }}"
    (tmp_path / "script").write_text(script)
    run("ld", "-T", "script", "--unresolved-symbols=ignore-all", "object.o", cwd=tmp_path)

    def read(*files):
        """Twins have the linkage name of whichever comes first among the symbols."""
        found, notes = all_chains(*files)
        return [[frame._replace(linkage_name="") if " or " in frame.name else frame
                 for frame in chain] for chain in found], notes

    linked = read(tmp_path / "a.out")
    assert read(tmp_path / "object.o", tmp_path / "a.out") == linked
    assert max(map(len, linked[0])) > 5


def test_compressed_sections_are_read(built, tmp_path):
    run("objcopy", "--compress-debug-sections=zlib", built / "program", tmp_path / "program")
    assert (tmp_path / "program").stat().st_size < (built / "program").stat().st_size * 0.7
    assert all_chains(tmp_path / "program") == all_chains(built / "program")


@pytest.mark.parametrize("name, is_linked", [("kernel.debug", False), ("kernel.elf.sym", False),
                                             (".debug/other", True), ("other", True)])
def test_a_separate_debug_file_is_found(built, tmp_path, name, is_linked):
    (tmp_path / ".debug").mkdir()
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", built / "program",
        tmp_path / name)
    link = [f"--add-gnu-debuglink={tmp_path / name}"] * is_linked
    run("objcopy", "--strip-debug", *link, built / "program", tmp_path / "kernel.elf")
    assert all_chains(tmp_path / "kernel.elf") == all_chains(built / "program")


def test_a_debug_file_that_cannot_be_checked_gets_a_note(built, tmp_path):
    run("objcopy", "-R", ".note.gnu.build-id", built / "program", tmp_path / "whole")
    run("objcopy", "--only-keep-debug", tmp_path / "whole", tmp_path / "kernel.debug")
    run("objcopy", "--strip-debug", tmp_path / "whole", tmp_path / "kernel.elf")
    found, notes = all_chains(tmp_path / "kernel.elf")
    assert "kernel.debug, which may be stale" in notes
    assert (found, "") == all_chains(tmp_path / "kernel.debug", tmp_path / "whole")


def test_missing_debug_data_or_another_build_s_costs_only_lines_and_calls(built, tmp_path):
    run("objcopy", "--strip-debug", built / "program", tmp_path / "kernel.elf")
    for cause in "has no debug data", "kernel.debug is the debug file of another build":
        found, notes = all_chains(tmp_path / "kernel.elf")
        assert cause in notes and notes.count("kernel.elf") == 1
        assert {(len(chain), chain[0].line) for chain in found if chain} == {(1, "??:0")}
        assert "kernel::vfs::TmpFs<600>::readdir" in {chain[0].name for chain in found if chain}
        run("g++", *CPLUSPLUS, "-O1", "-xc", MAIN, "-xc++", WORKLOAD, "-w", "-o",
            tmp_path / "kernel.debug", stderr=subprocess.STDOUT)


def section_range(program, name):
    found = re.search(rf" {name} +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", program))
    return range(int(found[1], 16), int(found[1], 16) + int(found[2], 16))


def overwritten(built, folder, section, choose):
    shutil.copy(built / "program", folder)
    content = bytearray((built / "program").read_bytes())
    for offset, byte in choose(section_range(built / "program", section)):
        content[offset] = byte
    (folder / "program").write_bytes(content)
    return all_chains(folder / "program", built / "program")


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_rnglists"])
def test_damage_costs_only_the_inlined_calls_with_one_message(built, tmp_path, section):
    found, notes = overwritten(built, tmp_path, section,
                               lambda span: ((at, 0xFF) for at in span[len(span) // 2:]))
    assert notes == f"{tmp_path}/program: .debug_info cannot be read, so there are no inlined " \
                    "functions\n"
    whole, _ = all_chains(built / "program")
    assert [[frame.line for frame in chain] for chain in found] == \
        [[frame.line for frame in chain[:1]] for chain in whole]


def test_damaged_lines_leave_the_inlined_functions(built, tmp_path):
    found, notes = overwritten(built, tmp_path, ".debug_line",
                               lambda span: ((at, 0xFF) for at in span[:8]))
    assert len(notes.splitlines()) == 1 and ".debug_line is damaged" in notes
    whole, _ = all_chains(built / "program")
    assert list(map(len, found)) == list(map(len, whole))
    assert {frame.line for chain in found for frame in chain} == {"??:0"}


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_str"])
def test_a_few_wrong_bytes_give_sound_tables(built, tmp_path, section):
    pick = random.Random(section)
    for _ in range(5):
        found, notes = overwritten(built, tmp_path, section, lambda span: (
            (pick.choice(span), pick.randrange(32, 127)) for _ in range(4)))
        assert any(found) and len(notes.splitlines()) <= 1
