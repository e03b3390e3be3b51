"""Where the files of release 1.0 are, and how the tests run today's programs on them."""

import subprocess
from pathlib import Path

from machine import BUILD, TIMEOUT

HERE = Path(__file__).resolve().parent
V1 = HERE / "v1.0"
BUILT = BUILD / "release"


def run(*command, status=0, typed=b"", cwd=None):
    """The output of a program that must end with this status."""
    done = subprocess.run(list(map(str, command)), input=typed, cwd=cwd, capture_output=True,
                          timeout=2 * TIMEOUT)
    assert done.returncode == status, (done.stdout[-2000:] + done.stderr).decode()
    return done.stdout.decode()


def tickprof(*arguments, **options):
    return run(BUILD / "bin/tickprof", *arguments, **options)
