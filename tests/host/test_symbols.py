"""The launcher's tables of a module are, byte for byte, those that the kernel's loader makes."""

import collections
import re
import subprocess

import pytest

from machine import BUILD, ROOT

Tables = collections.namedtuple("Tables", "address symbols rows lines damaged")


def same_tables(path, address=0x10000000):
    done = subprocess.run([BUILD / "host/same_tables", path, hex(address)], capture_output=True,
                          text=True)
    assert done.returncode == 0, done.stderr
    tables = Tables(*map(int, done.stdout.split()))
    assert tables.address == address and tables.symbols and tables.rows
    return tables


def compiled(tmp_path, command):
    subprocess.run([*command.split(), "-w", "-c", ROOT / "tests/boot/modules/features.c", "-o",
                    tmp_path / "module.o"], check=True)
    return tmp_path / "module.o"


@pytest.mark.parametrize("name", ["zlib", "stb", "split"])
def test_the_demos(name):
    assert not same_tables(BUILD / f"modules/{name}.o", 0x20200000).damaged


@pytest.mark.parametrize("command", [
    "gcc -O2 -g", "gcc -O0 -gdwarf-4 -fno-pic -fcommon", "gcc -Os -g -fPIC -mcmodel=large",
    "gcc -O2 -g -ffunction-sections -falign-functions=256", "gcc -O2 -g -fexceptions",
    "gcc -O2 -g -fno-asynchronous-unwind-tables", "clang -O2 -g -ffunction-sections",
])
def test_each_way_to_compile(tmp_path, command):
    tables = same_tables(compiled(tmp_path, command))
    assert tables.lines and not tables.damaged


def test_code_without_unwind_data_has_its_jumps_relocated(tmp_path):
    source = ROOT / "tests/boot/modules/odd_stacks.c"
    subprocess.run(["gcc", "-O2", "-fno-asynchronous-unwind-tables", "-c", source, "-o",
                    tmp_path / "module.o"], check=True)
    assert not same_tables(tmp_path / "module.o").damaged


@pytest.mark.parametrize("section", ["eh_frame", "debug_line"])
def test_a_relocation_outside_its_section_costs_only_that_section(tmp_path, section):
    path = compiled(tmp_path, "gcc -O2 -g")
    headers = subprocess.check_output(["readelf", "-SW", path], text=True)
    offset = int(re.search(rf"\.rela\.{section} +RELA +\w+ (\w+)", headers)[1], 16)
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write((1 << 40).to_bytes(8, "little"))
    tables = same_tables(path)
    assert (tables.damaged, bool(tables.lines)) == (1, section == "eh_frame")
