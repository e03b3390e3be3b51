"""Make's installing of packages, on a pretended bare system: apt-get, sudo and id are fakes."""

import os
import shutil
import subprocess
import sys

import pytest

from launcher import write_program
from machine import ROOT, TIMEOUT

TABLE = """
build          compiler-package  gcc  arch-cc  fedora-cc
run,test       emulator-package  no-such-program|qemu-system-x86_64  arch-qemu  fedora-qemu
test           header-package    {folder}/include/*.h
uefi           firmware-package  {folder}/firmware
lint           linter-package    clang-tidy
"""

# It knows no package until its lists have been fetched.
APT_GET = """#!/bin/sh
case "$*" in *--simulate*) ;; *) echo "apt-get $*" >> "$LOG" ;; esac
[ "$1" != update ] || : > "$LOG.lists"
[ -e "$LOG.lists" ] && [ -z "$BROKEN" ]
"""


class BareSystem:
    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "bin"
        write_program(self.bin / "apt-get", APT_GET)
        write_program(self.bin / "sudo", '#!/bin/sh\necho sudo >> "$LOG"\nexec "$@"\n')
        write_program(self.bin / "id", '#!/bin/sh\necho "$USER_ID"\n')
        for program in ("sh", "make", "sed", "find", "env", "mkdir"):
            (self.bin / program).symlink_to(shutil.which(program))
        (folder / "packages.txt").write_text(TABLE.format(folder=folder))
        (folder / "log").touch()

    def make(self, *arguments, answer="", user=0, **variables):
        done = subprocess.run(
            ["make", f"BUILD={self.folder}/build", *arguments], cwd=ROOT, input=answer, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=TIMEOUT,
            env={"PATH": str(self.bin), "LOG": str(self.folder / "log"), "USER_ID": str(user),
                 "TICKPROF_PACKAGES": str(self.folder / "packages.txt"), **variables})
        return done.returncode, done.stdout

    def calls(self):
        return (self.folder / "log").read_text().splitlines()


@pytest.fixture
def bare(tmp_path):
    return BareSystem(tmp_path)


def install(*packages):
    names = " ".join(f"{name}-package" for name in packages)
    return f"apt-get install -y --no-install-recommends {names}"


@pytest.mark.parametrize("goal, packages", [
    ("deps-run", ["compiler", "emulator"]),
    ("deps-run UEFI=1", ["compiler", "emulator", "firmware"]),
    ("deps-test", ["compiler", "emulator", "header"]),
    ("deps-lint", ["compiler", "linter"]),
    ("deps", ["compiler", "emulator", "header", "linter"]),
])
def test_each_goal_installs_only_what_it_needs(bare, goal, packages):
    status, output = bare.make(*goal.split())
    assert status == 0 and install(*packages) in output
    assert bare.calls() == ["apt-get update", install(*packages)]


def test_packages_come_before_any_compiling_even_in_parallel(bare):
    write_program(bare.bin / "cc-log", '#!/bin/sh\necho compile >> "$LOG"\nexit 1\n')
    bare.make("-j8", "run", "CC=cc-log")
    assert bare.calls()[:3] == ["apt-get update", install("compiler", "emulator"), "compile"]


def test_lists_that_are_there_are_not_fetched_and_what_is_there_is_left(bare):
    (bare.folder / "log.lists").touch()
    write_program(bare.bin / "gcc", "#!/bin/sh\n")
    bare.make("deps-run")
    assert bare.calls() == [install("emulator")]


def test_nothing_happens_when_all_is_there(bare):
    for program in ("gcc", "qemu-system-x86_64"):
        write_program(bare.bin / program, "#!/bin/sh\n")
    write_program(bare.folder / "include/a.h", "")
    assert bare.make("deps-test") == (0, "")
    assert bare.calls() == []


def test_a_user_is_asked_before_sudo(bare):
    for answer in ("n\n", ""):
        status, output = bare.make("deps-lint", user=1000, answer=answer)
        assert status != 0 and "sudo " + install("compiler", "linter") in output
        assert bare.calls() == []
    assert bare.make("deps-lint", user=1000, answer="y\n")[0] == 0
    assert bare.calls() == ["sudo", "apt-get update", "sudo", install("compiler", "linter")]


def test_elsewhere_the_line_for_arch_or_fedora_is_printed(bare):
    (bare.bin / "apt-get").unlink()
    arch, fedora = "pacman -S --needed arch-cc arch-qemu\n", "dnf install fedora-cc fedora-qemu\n"
    status, output = bare.make("run")
    assert status != 0 and arch in output and fedora in output
    assert "linters: clang-tidy" in bare.make("lint")[1]
    write_program(bare.bin / "dnf", "#!/bin/sh\n")
    output = bare.make("run")[1]
    assert fedora in output and "pacman" not in output


def test_a_failed_install_stops_make(bare):
    status, output = bare.make("run", BROKEN="yes")
    assert status != 0 and "could not install" in output
    assert not (bare.folder / "build").exists()


def test_plain_make_and_a_dry_run_install_nothing(bare):
    status, output = bare.make()
    assert status != 0 and install("compiler") in output and "CC " not in output
    bare.make("-n", "deps")
    assert bare.calls() == []


def test_the_real_table_finds_this_system_complete():
    done = subprocess.run(["sh", "profiler/host/packages.sh", "--check", "build", "run", "test"],
                          cwd=ROOT, env={**os.environ, "PYTHON": sys.executable},
                          capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
