"""The command line, the manual, and what QEMU is asked for. No guest boots here."""

import json
import os
import re
import subprocess

import pytest

from launcher import (CRASH, FAILURE, PROGRAMS, USAGE, at_terminal, environment, status_of,
                      tickprof, write_program)
from machine import ROOT

# Records its arguments, says what TELL holds on the debug console, and ends.
FAKE_QEMU = """#!/usr/bin/python3
import json, os, re, sys
json.dump(sys.argv[1:], open("arguments.json", "w"))
if "gtk" in sys.argv:
    sys.exit("gtk initialization failed")
words = "\\n".join(sys.argv)
with open(re.search("tickprof-serial,path=(.*)", words)[1] + ".out", "wb") as serial:
    serial.write(b"Tickprof\\r\\nlast words\\r\\n")
debug = int(re.search("tickprof-debug,fd=(.*)", words)[1])
os.write(debug, os.environ.get("TELL", "exit 0\\n").encode())
"""


@pytest.fixture
def fake_path(tmp_path):
    write_program(tmp_path / "bin/qemu-system-x86_64", FAKE_QEMU)
    return f"{tmp_path}/bin:{os.environ['PATH']}"


def qemu_words(tmp_path):
    return " ".join(json.loads((tmp_path / "arguments.json").read_text()))


@pytest.mark.parametrize("arguments, message", [
    ("", "give a command"),
    ("rnu a.c", '"rnu" is not a command'),
    ("run", "run needs a file"),
    ("run a.c --rate 49", '--rate is "49", but must be a whole number from 50 to 20000'),
    ("run a.c --depth 128", "from 0 to 127"),
    ("run a.c --repeat 0", "from 1 to 1000000"),
    ("run a.c --repeat 1e3", '--repeat is "1e3"'),
    ("run a.c --out", "--out needs a value"),
    ("run a.c --out=", "needs a value"),
    ("run a.c --script x", "run has no option --script"),
    ("run a.c -x", "run has no option -x"),
    ("run a.c 100", "Arguments for the module go after --"),
    ("boot --cpus 17", "from 1 to 16"),
    ("boot --mode slow", "exact, fast or kvm"),
    ("boot --timeout nan", '--timeout is "nan"'),
    ("boot a.c ./a.c", 'both be named "a"'),
    ("diff a", "two folders"),
    ("diff a b --fail-over -1", '--fail-over is "-1"'),
    ("diff a b --fail-over 2,5", "such as 2.5%"),
    ("extract", "one log"),
])
def test_wrong_usage(tmp_path, arguments, message):
    (tmp_path / "a.c").write_text("int main(void) { return 0; }")
    done = tickprof(*arguments.split(), cwd=tmp_path)
    assert done.returncode == USAGE
    assert done.stderr.startswith("ERROR: ") and message in done.stderr


def test_version_help_and_manual_agree_with_the_source(tmp_path):
    version = re.search(r'PROF_VERSION "(.*)"', (ROOT / "profiler/include/tickprof.h").read_text())
    assert tickprof("--version", cwd=tmp_path).stdout == f"tickprof {version[1]}\n"
    text = tickprof("--help", cwd=tmp_path).stdout
    assert max(map(len, text.splitlines())) <= 80
    page = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou",
                           ROOT / "profiler/host/tickprof.1"], capture_output=True, text=True)
    assert (page.returncode, page.stderr) == (0, "")
    source = (ROOT / "profiler/host/cli/options.c").read_text()
    names = re.findall(r'\{"([a-z0-9-]+)", \w*COMMAND', source)
    assert len(names) > 15
    for name in names:
        assert f"--{name}" in text and f"--{name}" in page.stdout
    assert "inlin" in page.stdout


@pytest.mark.parametrize("command", "run record report annotate boot diff extract embed".split())
def test_a_commands_help_lists_just_the_options_that_it_takes(tmp_path, command):
    def listed(*words):
        lines = re.findall(r"^  --.*?(?:  |$)", tickprof(*words, cwd=tmp_path).stdout, re.M)
        return set(re.findall(r"--[a-z-]+", " ".join(lines)))

    def is_taken(option):
        return tickprof(command, option, "1", "--help", cwd=tmp_path).stderr != (
            f"ERROR: {command} has no option {option}; see tickprof --help\n")

    own = listed(command, "--help")
    assert own == listed("help", command) != set()
    shortened = {"--time"} if "--timeout" in own else set()
    assert own | shortened == set(filter(is_taken, listed("--help")))


@pytest.mark.parametrize("arguments, present, absent", [
    ("", ["-icount shift=3,sleep=off", "-smp 1", "-display none", "color=off", "interactive=off"],
     ["kvm"]),
    ("--cpus 4", ["-smp 4"], ["kvm"]),
    ("--mode fast --window", ["-display none"], ["-icount"]),
    ("--iso a,b:c.iso -- -m 64", ["-icount", "file=./a,,b:c.iso,"], ["tickprof.iso"]),
])
def test_flags_for_qemu(tmp_path, fake_path, arguments, present, absent):
    (tmp_path / "a,b:c.iso").touch()
    assert tickprof("boot", *arguments.split(), cwd=tmp_path, PATH=fake_path).returncode == 0
    words = qemu_words(tmp_path)
    assert [word for word in ["-nic none", *present] if word not in words] == []
    assert [word for word in absent if word in words] == []
    assert words.endswith(arguments.partition("-- ")[2])


@pytest.mark.parametrize("variables, color", [({}, "on"), ({"NO_COLOR": 1}, "off"),
                                              ({"NO_COLOR": ""}, "on"), ({"TERM": "dumb"}, "off")])
def test_the_guest_is_told_of_the_terminal(tmp_path, fake_path, variables, color):
    with at_terminal("boot", cwd=tmp_path, PATH=fake_path, **variables) as child:
        assert status_of(child) == 0
    assert f"columns=100\nrows=30\ncolor={color}\ninteractive=on\n" in qemu_words(tmp_path)
    assert "sleep=on" in qemu_words(tmp_path)


@pytest.mark.parametrize("display, reason", [("pretended", "QEMU could not"), ("", "neither")])
def test_a_window_that_cannot_open_does_not_stop_the_boot(tmp_path, fake_path, display, reason):
    done = tickprof("boot", "--window", cwd=tmp_path, PATH=fake_path, DISPLAY=display)
    assert done.returncode == 0 and f"No window: {reason}" in done.stderr
    assert "-display none" in qemu_words(tmp_path)


@pytest.mark.parametrize("display", ["pretended", ""])
def test_make_run_asks_for_a_window_only_where_there_is_a_display(display):
    shown = subprocess.run(["make", "-n", "run"], cwd=ROOT, env=environment(DISPLAY=display),
                           capture_output=True, text=True, check=True).stdout
    assert ("--window" in re.search("tickprof boot.*", shown)[0]) == bool(display)


@pytest.mark.parametrize("command", [["boot"], ["run", PROGRAMS / "work.c"]])
def test_a_panic_is_shown_and_named(tmp_path, fake_path, command):
    done = tickprof(*command, cwd=tmp_path, PATH=fake_path, TELL="panic\n")
    assert done.returncode == CRASH
    assert "last words" in done.stdout and "kernel panicked" in done.stderr


def test_a_guest_that_vanishes_is_no_success(tmp_path, fake_path):
    done = tickprof("boot", cwd=tmp_path, PATH=fake_path, TELL="")
    assert done.returncode == CRASH and "stopped" in done.stderr


def test_missing_qemu_and_compiler(tmp_path):
    done = tickprof("boot", cwd=tmp_path, PATH=tmp_path)
    assert done.returncode == FAILURE and "apt-get install qemu-system-x86" in done.stderr
    done = tickprof("run", PROGRAMS / "work.c", cwd=tmp_path, CC="no-such-cc")
    assert done.returncode == FAILURE and "cannot run no-such-cc" in done.stderr


def test_qemu_s_own_complaint_is_shown(tmp_path):
    done = tickprof("boot", "--", "-no-such-flag", cwd=tmp_path)
    assert done.returncode == FAILURE and "-no-such-flag: invalid option" in done.stderr


def test_compile_and_link_errors_leave_nothing_behind(tmp_path):
    (tmp_path / "bad.c").write_text("int main(void) { return undeclared; }")
    done = tickprof("run", "bad.c", cwd=tmp_path, TMPDIR=tmp_path)
    assert done.returncode == FAILURE
    assert "bad.c:1:" in done.stderr and "ERROR: compiling bad.c failed" in done.stderr
    done = tickprof("run", PROGRAMS / "work.c", "-lnowhere", cwd=tmp_path, TMPDIR=tmp_path)
    assert done.returncode == FAILURE and "-lnowhere" in done.stderr
    assert os.listdir(tmp_path) == ["bad.c"]


def test_an_unusable_folder_is_refused_before_the_run(tmp_path):
    (tmp_path / "file").touch()
    done = tickprof("run", "absent.c", "--out", "file/out", cwd=tmp_path)
    assert done.returncode == FAILURE and "file/out: Not a directory" in done.stderr
