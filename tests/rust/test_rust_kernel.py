"""The Rust binding: its declarations against the C header's, and a kernel that uses it."""

import csv
import re
import subprocess

import pytest

from machine import BUILD, ROOT
from second_kernel import assert_share, boot

BINDING = BUILD / "dist/tickprof.rs"
PLAIN_TYPES = {"i32": "int", "u32": "uint32_t", "u64": "uint64_t", "usize": "size_t",
               "bool": "bool", "": "void", "c_char": "char", "c_void": "void",
               "Status": "enum prof_status", "Callback": "__typeof__(void (*)(void))"}


def c_type(rust):
    if found := re.fullmatch(r'Option<unsafe extern "C" fn\((.*)\)(?: -> (.*))?>', rust):
        return function_type(found[1], found[2])
    if found := re.fullmatch(r"\*(const|mut) (.*)", rust):
        return f"{'const ' * (found[1] == 'const')}{c_type(found[2])} *"
    return PLAIN_TYPES.get(rust) or "struct prof" + re.sub("([A-Z])", r"_\1", rust).lower()


def function_type(parameters, result):
    listed = ", ".join(c_type(each.split(": ")[-1]) for each in parameters.split(", "))
    return f"{c_type(result or '')} (*)({listed})"


def same_type(expression, expected):
    return f"__builtin_types_compatible_p(__typeof__({expression}), {expected})"


def test_its_layouts_types_and_constants_are_the_headers(tmp_path):
    source = BINDING.read_text()
    numbers, claims = {}, []  # the same numbers as C and Rust spell them, and claims in C
    structs = re.findall(r"(?s)#\[repr\(C\)]\npub struct (\w+) \{(.*?)}", source)
    for name, body in structs:
        theirs = c_type(name)
        numbers[f"sizeof({theirs})"] = f"size_of::<{name}>()"
        numbers[f"_Alignof({theirs})"] = f"align_of::<{name}>()"
        for field, kind in re.findall(r"(\w+): (.*),\n", body):
            if field != "private":
                numbers[f"offsetof({theirs}, {field})"] = f"core::mem::offset_of!({name}, {field})"
                claims.append(same_type(f"(({theirs} *)0)->{field}", c_type(kind)))
    for indent, name in re.findall(r"(?m)^( *)pub const ([A-Z_]+):", source):
        numbers[f"PROF_{name}"] = f"Status::{name}.0" if indent else name
    functions = re.findall(r"fn (prof_\w+)\(\s*([^;]*?),?\s*\)(?:\s+-> (.*))?;", source)
    claims += [same_type(f"&{name}", function_type(" ".join(parameters.split()), result))
               for name, parameters, result in functions]
    assert len(structs) == 5 and len(functions) == source.count("fn prof_") > 15

    prints = "".join(f'println!("{{}}", {number});' for number in numbers.values())
    (tmp_path / "main.rs").write_text(f"{source}\nfn main() {{ {prints} }}")
    subprocess.run(["rustc", "--edition", "2021", "main.rs"], cwd=tmp_path, check=True)
    values = subprocess.check_output([tmp_path / "main"], text=True).split()
    claims += [f"{number} == {value}" for number, value in zip(numbers, values, strict=True)]
    check = '#include "tickprof.h"\n' + "".join(
        f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    done = subprocess.run(["gcc", "-fsyntax-only", "-Dvolatile=", "-I", BUILD / "dist", "-xc", "-"],
                          input=check, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def kernel():
    with boot(BUILD / "port/rust.img", prompt="rust> ") as booted:
        assert "ERROR" not in booted.banner
        booted.type("Prof 5", "split", "ProfStop")
        yield booted


def test_the_kernel_reports_a_known_split_with_callers(kernel):
    stacks = kernel.stacks()
    shade, blend = (stacks[f"main;start;kernel_main;split;{name}"] for name in ("shade", "blend"))
    assert shade + blend > 2500
    assert_share(shade, shade + blend, 0.7)


def test_a_scope_times_its_block(kernel):
    (row,) = csv.DictReader(kernel.export("sections").splitlines())
    assert (row["section"], row["calls"]) == ("shading", "1000")
    assert int(row["total_ns"]) == pytest.approx(1000 * 140_000 * 128, rel=0.02)


def test_the_guide_shows_its_whole_port():
    (shown,) = re.findall(r"(?s)```rust\n(use .*?)```", (ROOT / "docs/porting.md").read_text())
    assert shown == (ROOT / "tests/rust/profiler.rs").read_text()
