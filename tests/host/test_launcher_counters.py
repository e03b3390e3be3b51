"""--counters in the launcher, and the plugin as QEMUs of other versions would load it."""

import csv
import re
import shutil
import subprocess

import pytest

from launcher import FAILURE, PROGRAMS, REGRESSION, TICKPROF, USAGE, tickprof, write_program
from machine import BUILD, ROOT

PLUGIN = BUILD / "tickprof-counters.so"
QEMU = shutil.which("qemu-system-x86_64")


def wrapped_qemu(folder, script):
    """A PATH on which QEMU is this shell script."""
    write_program(folder / "path" / "qemu-system-x86_64", f"#!/bin/sh\n{script}\n")
    return f"{folder}/path:/usr/bin:/bin"


def test_run_prints_counts_exports_them_and_leaves_no_file_behind(tmp_path):
    (tmp_path / "temporary").mkdir()
    done = tickprof("run", ROOT / "iso/modules/misses.c", "--dcache", "48K,12", "--", 1,
                    cwd=tmp_path, TMPDIR=tmp_path / "temporary")
    assert done.returncode == 0, done.stderr
    assert "Source: simulated in QEMU (I-cache 32K,8,64; D-cache 48K,12,64)" in done.stdout
    assert int(re.search(r"dcache-misses +(\d+)", done.stdout)[1]) > 512 * 512
    with open(tmp_path / "tickprof-out" / "sections.csv") as file:
        misses = {row["section"]: int(row["dcache-misses"]) for row in csv.DictReader(file)}
    assert misses["columns"] == pytest.approx(512 * 512, rel=0.05)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["temporary", "tickprof-out"]
    assert not list((tmp_path / "temporary").iterdir())


def test_qemu_gets_the_plugin_only_when_asked_and_shares_no_named_file(tmp_path):
    path = wrapped_qemu(tmp_path, 'echo "$@" >> lines; echo "tickprof-counters: no"; exit 1')
    tickprof("boot", cwd=tmp_path, PATH=path)
    assert not re.search("-plugin|ivshmem", (tmp_path / "lines").read_text())
    tickprof("boot", "--counters", cwd=tmp_path, PATH=path)
    assert re.search(r"counts=(/proc/self/fd/\d+),.*mem-path=\1 ", (tmp_path / "lines").read_text())


def test_a_qemu_without_plugins_gets_a_clear_message(tmp_path):
    path = wrapped_qemu(tmp_path, 'echo "qemu: -plugin: invalid option" >&2; exit 1')
    done = tickprof("boot", "--counters", cwd=tmp_path, PATH=path)
    assert done.returncode == FAILURE
    assert "cannot load the plugin" in done.stderr and "-plugin: invalid option" in done.stderr


def test_a_plugin_that_qemu_refuses_gets_the_same_with_qemus_reason(tmp_path):
    (tmp_path / "a,b" / "bin").mkdir(parents=True)
    program = shutil.copy(TICKPROF, tmp_path / "a,b" / "bin")
    (tmp_path / "a,b" / "tickprof.iso").symlink_to(BUILD / "tickprof.iso")
    subprocess.run(["gcc", "-shared", "-xc", "-", "-o", tmp_path / "a,b" / PLUGIN.name], check=True,
                   input=b"int qemu_plugin_version = 99; int qemu_plugin_install() { return 0; }")
    done = tickprof("boot", "--counters", cwd=tmp_path, program=program)
    assert done.returncode == FAILURE
    assert "cannot load the plugin" in done.stderr and "version 99" in done.stderr


@pytest.mark.parametrize("words, message", [
    ("boot --dcache 48K", "ways x line x a power of two"),
    ("boot --icache big", "SIZE[,WAYS[,LINE]]"),
    ("boot --counters --mode kvm", "the CPU's own counters"),
    ("run a.c --events misses", "icache, dcache, cache, branch or stalls"),
])
def test_wrong_options_are_named(tmp_path, words, message):
    done = tickprof(*words.split(), cwd=tmp_path)
    assert done.returncode == USAGE and message in done.stderr


def test_the_plugin_leaves_a_file_that_is_not_its_own(tmp_path):
    (tmp_path / "notes").write_text("mine")
    done = subprocess.run([QEMU, "-nodefaults", "-display", "none", "-S", "-plugin",
                           f"{PLUGIN},counts=notes"], cwd=tmp_path, capture_output=True, timeout=60)
    assert b"tickprof-counters: notes: File exists" in done.stderr
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize("version, release", [(1, "7.2.0"), (2, "9.0.0"), (4, "10.0.0"),
                                              (6, "11.0.3"), (7, "11.1.0")])
def test_one_file_serves_every_version_of_the_interface(tmp_path, version, release):
    """The mock runs a loop of two instructions, which it hands over as that version would."""
    programs = ROOT / "tests/host/programs/mock_qemu"
    subprocess.run(["gcc", f"-DMOCK_VERSION={version}", f'-DMOCK_RELEASE="{release}"', "-rdynamic",
                    programs / "main.c", "-ldl", "-o", tmp_path / "mock"], check=True)
    subprocess.run([tmp_path / "mock", PLUGIN, f"counts={tmp_path}/counts"], check=True)
    events = memoryview((tmp_path / "counts").read_bytes()[128:256]).cast("Q")
    instructions, accesses, branches = events[1], events[5], events[12]
    assert (instructions, accesses, branches) == (200, 100, 99)


def test_diff_passes_a_cache_fix_that_takes_more_instructions(tmp_path):
    for name, rows in (("old", 1), ("new", 4)):
        done = tickprof("run", PROGRAMS / "transpose.c", f"-DROWS={rows}", "-fno-tree-vectorize",
                        "--counters", "--out", name, cwd=tmp_path)
        counted = int(re.search(r"^  cycles +(\d+)", done.stdout, re.M)[1])
        saved = re.search(r"^cycles=(\d+)", (tmp_path / name / "result.txt").read_text(), re.M)
        assert int(saved[1]) == pytest.approx(counted, rel=0.01)
    done = tickprof("diff", "old", "new", "--fail-over", 5, cwd=tmp_path)
    assert done.returncode == 0 and re.search(r" more +transpose$", done.stdout, re.M)
    assert re.search(r"^Simulated cycles .* faster$", done.stdout, re.M)
    assert tickprof("diff", "new", "old", "--fail-over", 5, cwd=tmp_path).returncode == REGRESSION
