"""Damaged unwind data or .debug_line costs that feature alone, and gets a message."""

import random

import pytest

from images import BUILT, HERE, instructions, link, places, run, section_range, tables

IMAGE = BUILT / "stb-gcc-dwarf-5.elf"
DAMAGES = {
    "ones": lambda old: b"\xFF" * len(old),
    "zeros": lambda old: bytes(len(old)),
    "noise": lambda old: random.Random(1).randbytes(len(old)),
    "noise in the middle": lambda old: old[:400] + random.Random(2).randbytes(64) + old[464:],
    "a length past the end": lambda old: b"\xF0\xFF\xFF\x7F" + old[4:],
}


def damaged(folder, section, damage, image=IMAGE):
    contents = bytearray(image.read_bytes())
    span = section_range(image, section)
    contents[span.start:span.stop] = DAMAGES[damage](contents[span.start:span.stop])
    (folder / "damaged").write_bytes(contents)
    addresses = [each.address for each in instructions(image) if "call" in each.text]
    return (tables("symbols", folder / "damaged").stderr, places(image, addresses),
            places(folder / "damaged", addresses))


@pytest.mark.parametrize("damage", DAMAGES)
def test_eh_frame(tmp_path, damage):
    notes, before, after = damaged(tmp_path, ".eh_frame", damage)
    assert "image: .eh_frame is damaged" in notes and notes.count("\n") == 1
    # The rows now come from the code.
    assert [place[:3] for place in after] == [place[:3] for place in before]


@pytest.mark.parametrize("damage", DAMAGES)
def test_debug_frame(tmp_path, damage):
    image = link(tmp_path, {}, "-g", "-fno-asynchronous-unwind-tables", HERE / "known_stacks.c",
                 "-Wl,--unresolved-symbols=ignore-all")
    notes, before, after = damaged(tmp_path, ".debug_frame", damage, image)
    assert "image: .debug_frame is damaged" in notes and notes.count("\n") == 1
    assert [place[:3] for place in after] == [place[:3] for place in before]


@pytest.mark.parametrize("damage", DAMAGES)
def test_debug_line(tmp_path, damage):
    notes, before, after = damaged(tmp_path, ".debug_line", damage)
    assert "image: .debug_line is damaged" in notes and notes.count("\n") == 1
    assert [place[:3] for place in after] == [(place.name, "??:0", place.rule) for place in before]


def test_compressed_lines_say_what_to_do(tmp_path):
    run("objcopy", "--compress-debug-sections", IMAGE, tmp_path / "small")
    assert "-gz=none" in tables("symbols", tmp_path / "small").stderr


@pytest.mark.parametrize("flags", ["-gdwarf-2", "-gdwarf-4", "-gdwarf-5 -gdwarf64",
                                   "-g -fno-asynchronous-unwind-tables"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_code_that_the_linker_discarded_is_not_damage(tmp_path, compiler, flags):
    source = "int unused(int x) { return x; }\n\nint used(void) { return 7; }"
    image = link(tmp_path, {"a.c": source}, *flags.split(), "-ffunction-sections",
                 "-Wl,--gc-sections,-eused", compiler=compiler)
    assert tables("symbols", image).stderr == ""
    place = places(image, [instructions(image)[0].address])[0]
    assert place.name == "used" and place.line.endswith("a.c:3")


@pytest.mark.parametrize("unused, line", [("x * x / (x - 5)", "a.c:3"), ("7", None)])
def test_code_at_address_0_has_its_own_lines_or_none(tmp_path, unused, line):
    """What the linker discarded is at 0 too, and may have the same size."""
    source = f"int unused(int x) {{ return {unused}; }}\n\nint used(void) {{ return 7; }}"
    image = link(tmp_path, {"a.c": source}, "-g", "-O2", "-ffunction-sections",
                 "-Wl,--gc-sections,-eused,-Ttext=0,--build-id=none")
    assert tables("symbols", image).stderr == ""
    place = places(image, [0])[0]
    assert place.name == "used"
    assert place.line.endswith(line) if line else "a.c" not in (place.line or "")
