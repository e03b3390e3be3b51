"""tickprof boot, from scripts and at a terminal, with our kernel and with another."""

import os
import pty
import re
import signal
import subprocess
import termios

import pytest

from chance import about, doubling
from launcher import (CRASH, FAILURE, FAULTED, PROGRAMS, SCRIPT_ERROR, TICKPROF, TIMED_OUT,
                      at_terminal, block, contents, environment, eventually, is_running, qemu_of,
                      self_samples, status_of, tickprof)
from machine import ISO, TIMEOUT, clean

MISBEHAVE = PROGRAMS / "misbehave.c"
PROMPT = "tickprof> "
CTRL_RIGHT_BRACKET = "\x1d"
OTHER_EXPORT = b"task;main 3\n"


def test_piped_input_is_all_typed_and_blocks_pass_through_for_extract(tmp_path):
    filler = "".join(f"# {number} {'x' * 900}\n" for number in range(20))
    done = tickprof("boot", cwd=tmp_path,
                    typed=f"{filler}Profile Busy 50\nProfExport csv; ProfExport pprof".encode())
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Tickprof ") and "\x1b" not in done.stdout
    assert re.findall(r"^tickprof> (#.*\n)", done.stdout, re.M) == filler.splitlines(keepends=True)
    assert os.listdir(tmp_path) == []
    assert tickprof("extract", "-", cwd=tmp_path, typed=done.stdout.encode()).returncode == 0
    done = tickprof("diff", "tickprof-out", "tickprof-out", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "") and "exact mode" in done.stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_from_windows_with_files_and_out(tmp_path, encoding):
    many = [tmp_path / f"script{number}.txt" for number in range(40)]
    for path in many:
        path.write_bytes("Busy 5\r\n".encode(encoding))
    long_name = tmp_path / ("w" * 60 + ".c")
    long_name.write_bytes((PROGRAMS / "work.c").read_bytes())
    (tmp_path / "lines").write_bytes(
        f"Prof\t3\r\n\r\nSource script39\r\nRun {'w' * 42}\r\nProfExport csv\r\nExit 9"
        .encode(encoding))
    done = tickprof("boot", *many, long_name, "--script", "lines", "--out", "a, b", cwd=tmp_path)
    assert done.returncode == 9 and "ERROR" not in done.stdout + done.stderr
    assert "Saved a, b/profile.csv" in done.stdout and "TICKPROF-" not in done.stdout
    assert "Sent " not in done.stdout and "tickprof extract" not in done.stdout
    assert self_samples(tmp_path / "a, b")["first"] == about(160)


@pytest.mark.parametrize("line, status", [("Nonsense", SCRIPT_ERROR), ("Run misbehave 5", 5)])
def test_a_script_stops_at_its_first_error(tmp_path, line, status):
    done = tickprof("boot", MISBEHAVE, cwd=tmp_path,
                    typed=f"Sleep 1\r\n{line}\r\nTasks\r\n".encode())
    assert done.returncode == status and "line 2" in done.stderr
    assert "ERROR: " in done.stdout and "Tasks" not in done.stdout


def test_a_timeout_in_a_script_gives_the_profile_so_far(tmp_path):
    for seconds in doubling(4, "a run that got as far as spinning", most=5):
        done = tickprof("boot", MISBEHAVE, "--timeout", seconds, cwd=tmp_path,
                        typed=b"Prof; Run misbehave spin\nTasks\n")
        assert done.returncode == TIMED_OUT and "Tasks" not in done.stdout
        if "spinning" in done.stdout:
            break
    assert re.search(r"\d+ +spin +misbehave", done.stdout)


def test_a_timeout_adds_no_report_to_that_of_profile(tmp_path):
    done = tickprof("boot", MISBEHAVE, "--timeout", 4, cwd=tmp_path,
                    typed=b"Profile Run misbehave spin\n")
    assert done.returncode == TIMED_OUT
    assert len(re.findall(r"\d+ +spin +misbehave", done.stdout)) == 1


def test_a_terminal_by_uefi(tmp_path):
    """One boot, as UEFI is slow: no noise, early keys, Ctrl-C, a saved export, the way out."""
    with at_terminal("boot", MISBEHAVE, "--uefi", "--mode", "fast", cwd=tmp_path) as child:
        child.expect_exact("Ctrl-]")
        child.send("Profile Run misbehave spin\r")
        child.expect("Tickprof")
        assert not re.search(r"Bds|GRUB|\x1b\[[0-9;=]*[HJh]", child.before)
        child.expect("spinning")
        child.expect_exact("\n")
        child.sendintr()
        child.expect("was ended")
        child.expect_exact(PROMPT)
        child.send("ProfExport svg\r")
        child.expect_exact("Saved tickprof-out/profile.svg")
        assert "TICKPROF-" not in child.before and "\n|" not in child.before
        child.expect_exact(PROMPT)
        child.send(CTRL_RIGHT_BRACKET)
        assert status_of(child) == 0
    assert b"</svg>" in (tmp_path / "tickprof-out/profile.svg").read_bytes()


def test_views_follow_a_resized_terminal(tmp_path):
    def await_top(rows, columns):
        """Returns what came before the first picture of that size, and the picture's rows."""
        child.setwinsize(rows, columns)
        child.expect(rf"\x1b\[(\d+)r((?:(?!\x1b8).)*[^─]─{{{columns}}})\x1b")
        picture = clean(child.match[2]).split("\n")
        assert len(picture) + 1 == int(child.match[1]) < rows
        return child.before, picture

    with at_terminal("boot", "--mode", "fast", cwd=tmp_path) as child:
        child.expect_exact(PROMPT)
        child.send("Prof; ProfTop Busy 600000\r")
        await_top(30, 100)
        for rows, columns in (12, 60), (40, 130):
            before, picture = await_top(rows, columns)
            assert "\x1b[r" in before and "\r\n" * rows in before.replace("\r\r", "\r")
            assert before.endswith("\x1b[?7l")  # so a title that is too long is cut, not wrapped
            assert picture[0].startswith("Top: ") and max(map(len, picture[1:])) == columns
        child.send("q")
        child.expect_exact(PROMPT)
        child.setwinsize(24, 70)
        child.send("Color OFF; ProfFlame busy_work\r")
        child.expect_exact("Clock: ")
        boxes = [row for row in clean(child.before).split("\n") if re.match(r"[\[|]", row)]
        assert max(map(len, boxes)) == 70, child.before


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGSEGV])
def test_qemu_ends_with_the_launcher_and_the_terminal_is_restored(tmp_path, ending):
    master, terminal = pty.openpty()
    before = termios.tcgetattr(terminal)
    with subprocess.Popen([TICKPROF, "boot", "--", "-S"], cwd=tmp_path,
                          env=environment(TMPDIR=tmp_path),
                          stdin=terminal, stdout=terminal, stderr=terminal) as launcher:
        try:
            qemu = eventually(lambda: qemu_of(launcher.pid))
            assert termios.tcgetattr(terminal) != before
            eventually(lambda: not os.listdir(tmp_path))
            launcher.send_signal(ending)
            assert launcher.wait(TIMEOUT) in (-ending, 128 + ending)
        finally:
            launcher.kill()  # or a failure would wait for it for ever
    eventually(lambda: not is_running(qemu))
    eventually(lambda: termios.tcgetattr(terminal) == before)
    os.close(master)
    os.close(terminal)


def test_a_full_disk_under_the_output_is_named(tmp_path):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([TICKPROF, "boot", "--iso", ISO], stdin=subprocess.DEVNULL,
                              stdout=full, stderr=subprocess.PIPE, text=True, timeout=TIMEOUT)
    assert done.returncode == FAILURE and "No space left on device" in done.stderr


def build_other_os(folder, *flags):
    """Returns the launcher's arguments."""
    (folder / "export.txt").write_text(block("profile.folded", OTHER_EXPORT))
    subprocess.run(["nasm", "-fbin", *flags, PROGRAMS / "other_os.asm", "-o", "os, 1:.img"],
                   cwd=folder, check=True)
    return "boot", "--disk", "os, 1:.img", "--out", "out"


@pytest.fixture
def other_os(tmp_path):
    return build_other_os(tmp_path)


def test_no_line_is_typed_into_a_kernel_that_is_still_booting(tmp_path):
    done = tickprof(*build_other_os(tmp_path, "-DSLOW"), "--mode", "fast", cwd=tmp_path,
                    typed=b"one\n")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "Loading ###Other OS\nos$ one\nos$ \n"


def test_a_kernel_with_no_prompt_still_gets_its_line(tmp_path):
    arguments = build_other_os(tmp_path, '-DPROMPT=""')
    for seconds in doubling(12, "a run that got as far as its line", most=4):
        done = tickprof(*arguments, "--mode", "fast", "--timeout", seconds, cwd=tmp_path,
                        typed=b"reset\n")
        if done.returncode != TIMED_OUT:
            break
    assert done.returncode == CRASH and "No prompt was seen" in done.stderr


def test_another_kernel_gets_every_line_and_its_export_is_saved(tmp_path, other_os):
    done = tickprof(*other_os, cwd=tmp_path, typed=b"one\nexport\ntwo")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == ("Other OS\nos$ one\nos$ export\nSaved out/profile.folded (12 bytes)\n"
                           "os$ two\nos$ \n")
    assert contents(tmp_path / "out") == {"profile.folded": OTHER_EXPORT}


@pytest.mark.parametrize("line, options, status, message", [
    ("reset", [], CRASH, "was reset"),
    ("x", ["--", "-device", "isa-debug-exit,iobase=0xf4"], 3 * 2 + 1, ""),
])
def test_how_another_kernel_ends(tmp_path, other_os, line, options, status, message):
    done = tickprof(*other_os, "--prompt", "os$ ", *options, cwd=tmp_path,
                    typed=f"export\n{line}\n".encode())
    assert done.returncode == status and message in done.stderr
    assert contents(tmp_path / "out") == {"profile.folded": OTHER_EXPORT}


def test_another_kernel_that_hangs_is_timed_out(tmp_path, other_os):
    for seconds in doubling(4, "the kernel's echo of hang", most=6):
        done = tickprof(*other_os, "--prompt", "os$ ", "--timeout", seconds, cwd=tmp_path,
                        typed=b"export\nhang\n")
        assert done.returncode == TIMED_OUT and "timed out" in done.stderr
        if "os$ hang" in done.stdout:
            break
    assert contents(tmp_path / "out") == {"profile.folded": OTHER_EXPORT}


def test_another_kernel_at_a_terminal_can_be_left_when_it_hangs(tmp_path, other_os):
    with at_terminal(*other_os, cwd=tmp_path) as child:
        child.expect_exact("os$ ")
        assert "Other OS" in child.before and "\x1b[2J" not in child.before
        child.send("hang\r")
        child.expect("hang")
        child.send(CTRL_RIGHT_BRACKET)
        assert status_of(child) == 0


@pytest.mark.parametrize("lines, status", [
    ("Spawn Run misbehave fault; Wait", FAULTED),
    ("Spawn Run misbehave 5; Wait; Spawn Run misbehave 0; Wait\nExit", 5),
    ("Spawn ProfExport csv; Wait", SCRIPT_ERROR),
    ("Spawn Run misbehave spin; Sleep 20; Kill 2; Wait", 0),
])
def test_a_background_task_that_fails_fails_the_script(tmp_path, lines, status):
    done = tickprof("boot", MISBEHAVE, cwd=tmp_path, typed=lines.encode())
    assert done.returncode == status, done.stdout
    assert ("A background task failed" in done.stderr) == (status != 0)


def test_a_name_that_holds_a_marker_is_shown_and_loses_no_export(tmp_path):
    name = "==TICKPROF-BEGIN 1 a.txt=="
    line = f'Profile Section "{name}" Busy 20; Sections; ProfExport csv'
    done = tickprof("boot", "--out", "out", cwd=tmp_path, typed=line.encode())
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(rf"{name} +1 ", done.stdout)
    assert set(contents(tmp_path / "out")) == {"profile.csv"}
