"""The kernel and the demos, as `make CC=clang` builds them."""

import re
import subprocess

import pytest

from machine import BUILD, ROOT, Machine
from objects import compile_object, link_for_host, run
from test_libc import math_differences


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    return compile_object(tmp_path_factory.mktemp("math") / "math.o", "math_probe.c",
                          "-O1 -fno-builtin")


@pytest.fixture(scope="module")
def machine(tmp_path_factory, probe):
    """The launcher that makes its tables is the one already built, which halves the time."""
    folder = tmp_path_factory.mktemp("clang")
    (folder / "bin").mkdir()
    launcher, iso = folder / "bin" / "tickprof", folder / "tickprof.iso"
    launcher.symlink_to(BUILD / "bin" / "tickprof")
    made = subprocess.run(["make", "-s", "-C", ROOT, "CC=clang", f"BUILD={folder}", "-o", launcher,
                           iso], capture_output=True, text=True)
    assert (made.returncode, made.stderr) == (0, "")
    assert "clang" in run("readelf", "-p", ".debug_str", folder / "kernel.elf")
    with Machine(iso=iso, files={"math": probe}, screen=False) as booted:
        yield booted


def test_it_profiles_a_known_split(machine):
    report = machine.command("Profile rate=10000 Run split")
    shares = {int(name): float(share)
              for share, name in re.findall(r"^ +([\d.]+) .* share_(\d+) ", report, re.M)}
    assert shares == pytest.approx({share: share for share in (50, 30, 15, 5)}, abs=5), report
    assert "[truncated]" not in report


def test_its_math_agrees_with_glibc(machine, probe):
    assert math_differences(machine.command("Run math"),
                            run(link_for_host(probe, probe.parent))) == []
