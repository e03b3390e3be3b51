"""Runs the launcher as a user would, and writes export blocks independently of the library."""

import base64
import contextlib
import csv
import os
import re
import subprocess
import time
import zlib
from pathlib import Path

import pexpect

from machine import BUILD, TIMEOUT

TICKPROF = BUILD / "bin" / "tickprof"
PROGRAMS = Path(__file__).resolve().parent / "programs"
EXPORTS = {"profile.folded", "profile.pb", "profile.svg", "profile.csv", "trace.json"}

SCRIPT_ERROR, MODULE_FAILED, REGRESSION, USAGE, CRASH, TIMED_OUT, FAILURE = 1, *range(120, 126)
INTERRUPTED, FAULTED = 130, 134


def environment(**changes):
    unset = ("CC", "NO_COLOR", "DISPLAY", "WAYLAND_DISPLAY", "MAKEFLAGS", "MAKELEVEL", "MFLAGS",
             "COLUMNS")
    kept = {name: value for name, value in os.environ.items() if name not in unset}
    return {**kept, "TERM": "xterm", **{name: str(value) for name, value in changes.items()}}


def tickprof(*arguments, cwd, typed=b"", program=TICKPROF, preexec_fn=None, **variables):
    """The finished process, with its output as text."""
    done = subprocess.run([program, *map(str, arguments)], cwd=cwd, input=typed, timeout=TIMEOUT,
                          capture_output=True, env=environment(**variables), preexec_fn=preexec_fn)
    done.stdout = done.stdout.decode(errors="replace")
    done.stderr = done.stderr.decode(errors="replace")
    return done


@contextlib.contextmanager
def at_terminal(*arguments, cwd, program=TICKPROF, **variables):
    child = pexpect.spawn(str(program), list(map(str, arguments)), cwd=cwd, timeout=TIMEOUT,
                          env=environment(**variables), dimensions=(30, 100), encoding="utf-8",
                          codec_errors="replace")
    try:
        yield child
    finally:
        child.close(force=True)


def status_of(child):
    child.expect(pexpect.EOF)
    return child.wait()


def block(name, content):
    data = "".join(f"|{base64.b64encode(content[at:at + 57]).decode()}\n"
                   for at in range(0, len(content), 57))
    return (f"==TICKPROF-BEGIN 1 {name}==\n{data}"
            f"==TICKPROF-END {name} {len(content)} {zlib.crc32(content):08x}==\n")


def contents(folder):
    """Every file below a folder, hidden ones too."""
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def copies_in(folder):
    """A result's images and sources, the latter without the hash in their names."""
    return {re.sub(r"/[0-9a-f]{8}-", "/", name): content for name, content in
            contents(folder).items() if name.startswith(("images/", "sources/"))}


def self_samples(folder):
    with open(folder / "profile.csv", newline="") as file:
        return {row["function"]: int(row["self_samples"]) for row in csv.DictReader(file)}


def write_program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def qemu_of(launcher_id):
    """The process id of the launcher's QEMU, or None."""
    for child in Path(f"/proc/{launcher_id}/task/{launcher_id}/children").read_text().split():
        with contextlib.suppress(OSError):
            if Path(f"/proc/{child}/comm").read_text().startswith("qemu"):
                return int(child)
    return None


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False
