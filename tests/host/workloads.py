"""Builds the C++ and Rust workloads, and reads reports in which names are whole."""

import collections
import re
import subprocess

from launcher import PROGRAMS
from machine import BUILD

MAIN = PROGRAMS / "workload_main.c"
CPLUSPLUS = "-std=c++20 -O2 -g -fno-exceptions -fno-rtti".split()
RUSTC = "rustc --edition 2021 -O -g -Cpanic=abort --crate-type staticlib -Awarnings".split()

Frame = collections.namedtuple("Frame", "name linkage_name line")
Row = collections.namedtuple("Row", "share total_share samples is_inlined")


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, text=True, stdout=subprocess.PIPE,
                          **options).stdout


def rust_library(output, *flags, source=PROGRAMS / "workload.rs"):
    run(*RUSTC, *flags, source, "-o", output)
    return output


def instructions_of(program):
    listing = run("objdump", "-d", "--no-show-raw-insn", "-j", ".text", program)
    return [int(address, 16) for address in re.findall(r"(?m)^ +([0-9a-f]+):\t", listing)]


def chains(program, addresses):
    """The frames of each address by the launcher's tables, and the notes that it printed."""
    done = subprocess.run([BUILD / "host/chains", program], text=True, capture_output=True,
                          input="".join(f"{address:x}\n" for address in addresses), timeout=120)
    assert done.returncode == 0, done.stderr
    rows = (line.split("\t")[:-1] for line in done.stdout.splitlines())
    return [[Frame(*row[at:at + 3]) for at in range(0, len(row), 3)] for row in rows], done.stderr


def function_rows(report):
    """ProfFuncs by name. No name may come twice in a module."""
    found = re.findall(r"(?m)^ *([\d.]+) +[\d.]+ +([\d.]+) +(\d+)  (.*?)  +(\S+)( \[i\])?$", report)
    assert len({(name, module) for *_, name, module, _ in found}) == len(found) > 0
    return {name: Row(float(share), float(total), int(samples), bool(mark))
            for share, total, samples, name, _, mark in found}


def row_ending(rows, ending):
    [row] = [row for name, row in rows.items() if re.search(rf"(^|::){ending}(<.*)?$", name)]
    return row
