"""Builds small images, and asks the `tables` program and binutils about any image."""

import collections
import functools
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILT = ROOT / "build/image-tests"
KERNEL = ROOT / "build/kernel.elf"

Symbol = collections.namedtuple("Symbol", "address size function name function_name")
Place = collections.namedtuple("Place", "name line rule is_boundary")
Instruction = collections.namedtuple("Instruction", "address size text")


def run(*command, addresses=()):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            errors="replace", timeout=300,
                            input="".join(f"{address:x}\n" for address in addresses))
    assert result.returncode == 0, result.stderr
    return result


def tables(command, image, addresses=()):
    return run(BUILT / "tables", command, image, addresses=addresses)


def symbols(image):
    rows = (line.split("\t") for line in tables("symbols", image).stdout.splitlines())
    return [Symbol(*map(int, row[:3]), *row[3:]) for row in rows]


def places(image, addresses):
    rows = (line.split("\t") for line in tables("at", image, addresses).stdout.splitlines())
    return [Place(*row[:3], row[3] == "1") for row in rows]


@functools.lru_cache(maxsize=None)
def instructions(image):
    listing = run("objdump", "-d", "-j", ".text", "--insn-width=16", image).stdout
    return [Instruction(int(address, 16), len(code.split()), text)
            for address, code, text in re.findall(r"^ *([0-9a-f]+):\t(.*)\t(.*)$", listing, re.M)]


def link(folder, sources, *flags, compiler="gcc"):
    """Links a program from a dict of names and texts: C, GNU assembly (.s) or NASM (.asm)."""
    inputs = []
    for name, text in sources.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        if path.suffix == ".asm":
            run("nasm", "-felf64", path)
            path = path.with_suffix(".o")
        inputs.append(path)
    run(compiler, "-nostdlib", "-no-pie", "-fno-pie", "-Wl,-e0", *flags, *inputs,
        "-o", folder / "a")
    return folder / "a"


def section_range(image, name):
    """Where a section lies in the file."""
    headers = run("readelf", "-SW", image).stdout
    found = re.search(rf" {re.escape(name)} +\S+ +\S+ (\S+) (\S+)", headers)
    return range(int(found[1], 16), int(found[1], 16) + int(found[2], 16))
