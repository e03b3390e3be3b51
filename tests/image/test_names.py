"""Which name an address gets."""

import pytest

from images import link, places, run, symbols, tables


def function(name, size=4, binding="local"):
    return (f'.{binding} "{name}"\n.type "{name}", @function\n"{name}": .fill {size}, 1, 0xC3\n'
            f'.size "{name}", {size}\n')


def source(file, *pieces):
    return f'.file "{file}"\n.section .note.GNU-stack\n.text\n' + "".join(pieces)


def names(image):
    return [(symbol.name, symbol.function_name) for symbol in symbols(image)]


def test_past_its_size_a_symbol_names_nothing(tmp_path):
    image = link(tmp_path, {"a.s": source("a.c", function("f"), ".fill 2\n", function("g"))})
    start = symbols(image)[0].address
    assert [place.name for place in places(image, range(start + 3, start + 7))] == \
        ["f", "??", "??", "g"]


def test_a_label_reaches_to_the_next_symbol_or_its_sections_end(tmp_path):
    image = link(tmp_path, {"a.s": source("a.s", "first: .fill 5\n", function("f"),
                                          'last: .fill 3\nat_end:\n.section .more, "ax"\n'
                                          ".balign 64\n.fill 8\n")})
    assert [(symbol.name, symbol.size) for symbol in symbols(image)] == \
        [("first", 5), ("f", 4), ("last", 3)]


def test_nasm_local_labels_and_aliases_do_not_split_a_routine(tmp_path):
    image = link(tmp_path, {"a.asm": """
        section .note.GNU-stack noalloc noexec nowrite progbits
        section .text
        global copy, sized:function (sized.end - sized)
        copy:
        __copy_alias:  nop
        .loop:  nop
        ..@inner:  nop
        .done:  ret
        copy_more:  ret
        sized:  nop
        inside:  ret
        sized.end:
        """})
    assert [(symbol.name, symbol.size) for symbol in symbols(image)] == \
        [("copy", 4), ("copy_more", 1), ("sized", 2)]


def test_statics_of_one_name_are_told_apart(tmp_path):
    image = link(tmp_path, {
        "1.s": source("a.c", function("helper"), function("helper.cold"), function("alone")),
        "2.s": source("src/b.c", function("helper.isra.0")),
        "3.s": source("lib/b.c", function("helper")),
        "4.s": source("c.c", function("other"), function("helper", binding="globl"))})
    assert names(image) == [
        ("helper (a.c)", "helper (a.c)"), ("helper.cold (a.c)", "helper (a.c)"),
        ("alone", "alone"), ("helper.isra.0 (b.c)", "helper (b.c)"),
        ("helper (b.c #2)", "helper (b.c #2)"), ("other", "other"), ("helper", "helper")]
    assert len({symbol.function for symbol in symbols(image)}) == 6


@pytest.mark.parametrize("binding", ["local", "globl"])
def test_clones_are_one_function(tmp_path, binding):
    clones = ["f.cold", "f.part.0", "f.isra.0", "f.constprop.1", "f.part.0.constprop.0.cold"]
    image = link(tmp_path, {"a.s": source("a.c", *map(function, clones), function("f", 4, binding),
                                          function("f.other"), function("g.constprop.0"))})
    assert names(image) == [(name, "f") for name in [*clones, "f"]] + \
        [("f.other", "f.other"), ("g.constprop.0", "g")]
    assert len({symbol.function for symbol in symbols(image)}) == 3


def test_statics_stay_apart_after_link_time_optimisation(tmp_path):
    text = ("static __attribute__((noipa)) int helper(int x) {{ return x * {0}; }}\n"
            "int use{0}(int x) {{ return helper(x) + 1; }}\n")
    image = link(tmp_path, {"a.c": text.format(3), "b.c": text.format(5)},
                 "-O2", "-flto", "-Wl,-uuse3,-uuse5")
    helpers = [symbol for symbol in symbols(image) if symbol.name.startswith("helper.lto_priv.")]
    assert sorted(symbol.function_name for symbol in helpers) == ["helper", "helper (#2)"]


def test_boot_code_far_from_a_higher_half_kernel_is_left_out(tmp_path):
    image = link(tmp_path, {"a.s": source("a.s", function("kernel_main", 64),
                                          '.section .boot, "ax"\n', function("start"))},
                 "-Wl,-Ttext=0xFFFFFFFF80100000,--section-start=.boot=0x100000")
    assert [(symbol.name, symbol.address) for symbol in symbols(image)] == \
        [("kernel_main", 0xFFFFFFFF80100000)]


def test_a_stripped_image_says_so(tmp_path):
    image = link(tmp_path, {"a.c": "int f(void) { return 1; }"})
    run("strip", image)
    assert "image has no symbols" in tables("symbols", image).stderr
