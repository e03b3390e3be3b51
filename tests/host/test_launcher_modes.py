"""Which clock the launcher asks for, of a mock QEMU that claims any version."""

import os

import pytest

from launcher import tickprof, write_program
from machine import ROOT

MOCK_QEMU = """#!/usr/bin/python3
import os, re, sys
if sys.argv[1:] == ["--version"]:
    print(os.environ["VERSION_TEXT"])
    sys.exit()
words = " ".join(sys.argv)
open(os.environ["WORDS_FILE"], "w").write(words)
os.write(int(re.search(r"tickprof-debug,fd=(\\d+)", words)[1]), b"exit 0\\n")
"""
OLD, NEW = "7.2.22 (Debian 1:7.2+dfsg-7)", "10.0.2 (Debian 1:10.0.2+ds-2)"


@pytest.fixture
def launch(tmp_path):
    """Gives whether QEMU was told to count instructions, and the launcher's notes."""
    write_program(tmp_path / "bin/qemu-system-x86_64", MOCK_QEMU)

    def launch(version, arguments, **options):
        done = tickprof(*arguments.split(), **{"cwd": tmp_path, **options},
                        PATH=f"{tmp_path}/bin:{os.environ['PATH']}", WORDS_FILE=tmp_path / "words",
                        VERSION_TEXT=version and f"a warning\nQEMU emulator version {version}")
        assert done.returncode == 0, done.stderr
        return "-icount shift=3" in (tmp_path / "words").read_text(), done.stderr

    return launch


@pytest.mark.parametrize("version, is_exact", [
    (OLD, False), ("8.0.50", False), ("8.1.0", True), ("9.0.0", True), (NEW, True), ("", False)])
def test_several_cpus_get_exact_mode_where_qemu_lets_them_take_turns(launch, version, is_exact):
    assert launch(version, "boot --cpus 4") == (is_exact, "")


def test_one_cpu_gets_exact_mode_on_any_qemu(launch):
    assert launch(OLD, "boot") == (True, "")


@pytest.mark.parametrize("choice", ["--mode fast", "-- -enable-kvm", "-- -accel tcg,thread=multi",
                                    "-- -machine q35,accel=kvm", "-- -accel kvm"])
@pytest.mark.parametrize("cpus", [1, 2])
def test_the_users_choice_wins(launch, cpus, choice):
    assert launch(NEW, f"boot --cpus {cpus} {choice}") == (False, "")


@pytest.mark.parametrize("words", ["-accel tcg,tb-size=64", "-cpu kvm64"])
def test_one_cpu_stays_exact_with_arguments_that_allow_it(launch, words):
    assert launch(NEW, f"boot -- {words}") == (True, "")


def test_only_an_old_qemu_gets_a_warning_about_exact_mode(launch):
    assert launch(NEW, "boot --cpus 2 --mode exact") == (True, "")
    is_exact, notes = launch(OLD, "boot --cpus 2 --mode exact")
    assert is_exact and "starve" in notes


@pytest.mark.parametrize("version, is_exact", [(OLD, False), (NEW, True)])
def test_make_run_chooses_the_same(launch, version, is_exact):
    assert launch(version, "--assume-old=all run CPUS=2", program="make", cwd=ROOT)[0] == is_exact
