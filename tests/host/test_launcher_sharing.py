"""The launcher beside other programs: in one folder, and on output that nobody reads."""

import contextlib
import fcntl
import os
import select
import signal
import subprocess
from pathlib import Path

import pytest

from chance import doubling
from launcher import (INTERRUPTED, PROGRAMS, TICKPROF, TIMED_OUT, block, contents, environment,
                      eventually, self_samples, tickprof)
from machine import TIMEOUT

QUICK_RUN = ("run", PROGRAMS / "work.c", "-DFIRST=1000000", "-DSECOND=1000000")


@contextlib.contextmanager
def started(*arguments, cwd, **streams):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **streams}
    with subprocess.Popen([TICKPROF, *map(str, arguments)], cwd=cwd, env=environment(),
                          **streams) as launcher:
        try:
            yield launcher
        finally:
            launcher.kill()


@contextlib.contextmanager
def locked(folder):
    descriptor = os.open(folder, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    yield
    os.close(descriptor)


def await_wait_for_lock(launcher):
    def is_waiting():
        assert launcher.poll() is None
        return any("->" in line and str(launcher.pid) in line.split()
                   for line in Path("/proc/locks").read_text().splitlines())
    eventually(is_waiting)


@pytest.fixture
def folder(tmp_path):
    assert tickprof(*QUICK_RUN, cwd=tmp_path).returncode == 0
    return tmp_path / "tickprof-out"


def test_every_command_waits_for_a_folder_that_is_being_written(folder, tmp_path):
    (tmp_path / "log").write_text(block("profile.svg", b"other"))
    (tmp_path / "script").write_text("Profile Busy 20; ProfExport svg")
    for command in (QUICK_RUN, ("diff", folder, folder), ("report",), ("extract", "log"),
                    ("boot", "--script", "script", "--out", folder)):
        before = contents(folder)
        with contextlib.ExitStack() as stack:
            with locked(folder):
                launcher = stack.enter_context(started(*command, cwd=tmp_path))
                await_wait_for_lock(launcher)
                assert contents(folder) == before
            assert launcher.wait(TIMEOUT) == 0


def test_a_signal_ends_the_wait_for_a_folder(tmp_path):
    with locked(tmp_path), started(*QUICK_RUN, "--out", ".", cwd=tmp_path) as launcher:
        await_wait_for_lock(launcher)
        launcher.terminate()
        assert launcher.wait(TIMEOUT) == -signal.SIGTERM


def test_two_writers_leave_the_files_of_one(tmp_path):
    for log in "ab":
        (tmp_path / log).write_text("".join(block(f"file{n}", log.encode()) for n in range(200)))
    for _ in range(20):
        with started("extract", "a", cwd=tmp_path) as first:
            with started("extract", "b", cwd=tmp_path) as second:
                assert first.wait(TIMEOUT) == second.wait(TIMEOUT) == 0
        assert len(set(contents(tmp_path / "tickprof-out").values())) == 1


@pytest.mark.parametrize("lines", [0, 2000])
def test_a_run_is_saved_when_its_reader_leaves_early(tmp_path, lines):
    (tmp_path / "talk.c").write_text(f"""
        #include <stdio.h>
        __attribute__((constructor)) void talk(void)
        {{
            for (int line = 0; line < {lines}; line++)
                puts("a line that nobody reads");
        }}""")
    with started(*QUICK_RUN, "talk.c", cwd=tmp_path, stdout=subprocess.PIPE) as launcher:
        launcher.stdout.close()
        launcher.wait(TIMEOUT)
    assert "complete=1" in (tmp_path / "tickprof-out/result.txt").read_text()
    assert self_samples(tmp_path / "tickprof-out")["second"] > 100


@pytest.fixture
def pipe():
    """The writing end of a small pipe that is never read."""
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    yield writer
    os.close(reader)
    os.close(writer)


def is_full(pipe):
    return not select.select([], [pipe], [], 0)[1]


def fill(pipe):
    os.write(pipe, bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, INTERRUPTED), (signal.SIGTERM, 143)])
def test_a_signal_ends_a_run_whose_output_and_errors_block(tmp_path, pipe, stop, status):
    with started("run", PROGRAMS / "misbehave.c", "--", "chatter", cwd=tmp_path, stdout=pipe,
                 stderr=pipe) as launcher:
        eventually(lambda: is_full(pipe))
        launcher.send_signal(stop)
        assert launcher.wait(TIMEOUT) == status
    assert (tmp_path / "tickprof-out/profile.svg").exists() == (stop == signal.SIGINT)


def test_a_timeout_ends_a_run_whose_output_blocks_and_saves_its_profile(tmp_path, pipe):
    fill(pipe)
    for seconds in doubling(1, "a run that got as far as its loop", most=6):
        with started("run", PROGRAMS / "misbehave.c", "--timeout", seconds, "--", "chatter",
                     cwd=tmp_path, stdout=pipe, stderr=subprocess.PIPE) as launcher:
            assert launcher.wait(TIMEOUT) == TIMED_OUT
            assert b"nothing read the output" in launcher.stderr.read()
        if self_samples(tmp_path / "tickprof-out"):
            break


@pytest.mark.parametrize("command", [QUICK_RUN, ("boot",)], ids=["report", "banner"])
def test_a_timeout_ends_other_output_that_blocks(tmp_path, pipe, command):
    fill(pipe)
    with started(*command, "--timeout", 3, cwd=tmp_path, stdout=pipe) as launcher:
        assert launcher.wait(TIMEOUT) == TIMED_OUT
