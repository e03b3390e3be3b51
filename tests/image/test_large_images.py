"""Rows, lines and the decoder against libdw and binutils, at every instruction of large images."""

import json
import os
import re

import pytest

from images import BUILT, KERNEL, instructions, places, run, tables

STB = [BUILT / f"stb-{compiler}-dwarf-{version}.elf"
       for compiler in ("gcc", "clang") for version in (4, 5)]
LIBRARIES = [BUILT / "libsqlite3.elf", BUILT / "liblua5.4.elf"]
GLIBC = "/lib/x86_64-linux-gnu/libc.so.6"
PADDING = re.compile(r"nop|xchg +%ax,%ax|int3")


def bytes_after_pushf(image):
    """Where the flags are on the stack, which gcc's .eh_frame does not mention."""
    found, is_pushed = set(), False
    for each in instructions(image):
        if is_pushed or each.text.startswith("popf"):
            found.update(range(each.address, each.address + each.size))
        is_pushed = each.text.startswith("pushf") or (is_pushed and not each.text.startswith("pop"))
    return found


@pytest.mark.parametrize("image", [KERNEL, *LIBRARIES, *STB, GLIBC], ids=os.path.basename)
def test_rows_agree_with_libdw(image):
    result = tables("libdw", image)
    counts = json.loads(result.stdout)
    print({**counts, "mended": len(counts["mended"])})
    assert counts["wrong"] == 0, result.stderr
    assert set(counts["mended"]) <= (bytes_after_pushf(image) if image == KERNEL else set())
    assert counts["compared"] > 40_000
    if image == GLIBC:  # longjmp, vfork and the like, which are counted
        assert 0 < counts["unsupported"] < counts["compared"] / 100
        assert re.search(r"\[truncated\] at \d+ unsupported unwind rules", result.stderr)
    else:
        assert (counts["unsupported"], result.stderr) == (0, "")
    assert (counts["interrupt"] > 0) == (image == KERNEL)


def lines_by_addr2line(image, addresses):
    for line in run("addr2line", "-e", image, addresses=addresses).stdout.splitlines():
        path, _, number = line.split(" (discriminator")[0].rpartition(":")
        # binutils 2.40 names file 0 where a DWARF 5 sequence keeps its default, file 1.
        if path.endswith("large_source.c"):  # which has no code
            path = "/usr/include/stb/stb_image.h"
        yield ("??", 0) if number in ("?", "0") else (os.path.normpath(path), int(number))


@pytest.mark.parametrize("image", [KERNEL, *STB], ids=os.path.basename)
def test_lines_agree_with_addr2line(image):
    addresses = [each.address for each in instructions(image) if not PADDING.search(each.text)]
    ours = [place.line.rpartition(":") for place in places(image, addresses)]
    ends = {name: int(address, 16) for address, name in
            re.findall(r"(\w+) . ((?:libc|bytes)_text_\w+)", run("nm", image).stdout)}
    in_libc = {address for part in ("libc", "bytes") if ends
               for address in range(ends[f"{part}_text_start"], ends[f"{part}_text_end"])}
    # Before DWARF 5, .debug_line does not say where the compiler ran. And addr2line needs
    # .debug_info, which the kernel's C library lacks.
    wrong = [(hex(address), path, number, expected)
             for address, (path, _, number), expected
             in zip(addresses, ours, lines_by_addr2line(image, addresses), strict=True)
             if (int(number) != expected[1] or not expected[0].endswith(os.path.normpath(path)))
             and address not in in_libc]
    print(len(addresses), "instructions")
    assert not wrong, (len(wrong), wrong[:10])
    assert sum(number != "0" for _, _, number in ours) > 10_000


@pytest.mark.parametrize("image", [KERNEL, LIBRARIES[1], GLIBC], ids=os.path.basename)
def test_instruction_sizes_agree_with_objdump(image):
    # The boot code's 32-bit far jump is "(bad)", and its six bytes of address may read as anything.
    operands = {each.address + offset for each in instructions(image) if "(bad)" in each.text
                for offset in range(7)}
    # objdump joins fwait to the next instruction.
    known = [each for each in instructions(image) if each.address not in operands
             and not re.match(r"f(stsw|stcw|stenv|clex|init|save)|\.byte", each.text)]
    sizes = tables("sizes", image, [each.address for each in known]).stdout.split()
    wrong = [each for each, size in zip(known, sizes, strict=True) if each.size != int(size)]
    assert not wrong, (len(wrong), wrong[:10])
    assert len(known) > 10_000


def is_same_frame(given, inferred):
    """A compiler may mention the saved rbp late, while the register still has that value."""
    return inferred == given or (given.endswith(" 0") and inferred.split()[:2] == given.split()[:2])


@pytest.mark.parametrize("image", [*LIBRARIES, *STB], ids=os.path.basename)
def test_rows_from_code_alone_agree_with_the_compilers(image):
    code = [each for each in instructions(image) if not PADDING.search(each.text)]
    lines = tables("inferred", image, [each.address for each in code]).stdout.splitlines()
    known = [(each, *line.split("\t")) for each, line in zip(code, lines, strict=True)
             if not re.search(r"\t(unknown|never-returns)", line)]
    wrong = [(hex(each.address), each.text, given, inferred) for each, given, inferred in known
             if not is_same_frame(given, inferred)]
    print(f"{len(known)} of {len(code)} instructions have a rule")
    assert not wrong, (len(wrong), wrong[:10])
    assert len(known) > 0.97 * len(code)


@pytest.mark.parametrize("image", [KERNEL, *STB[1:3]], ids=os.path.basename)
def test_every_boundary_starts_an_instruction(image):
    code = instructions(image)
    every_byte = range(code[0].address, code[-1].address)
    boundaries = {address for address, place in zip(every_byte, places(image, every_byte))
                  if place.is_boundary}
    assert len(boundaries) > 1000
    assert not boundaries - {each.address for each in code}
