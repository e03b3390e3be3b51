"""Runs each program of this folder under ThreadSanitizer, which ends it at the first data race."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# Before gcc 14, ThreadSanitizer dies at random where Linux randomises more than 28 address bits.
FIXED_ADDRESSES = ["setarch", "--addr-no-randomize"]
NO_START = re.compile(r"FATAL: ThreadSanitizer|\A\Z")


def run(command):
    return subprocess.run(command, cwd=ROOT, text=True, errors="replace", timeout=600,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          env=os.environ | {"TSAN_OPTIONS": "halt_on_error=1"})


def run_sanitized(program):
    if run([*FIXED_ADDRESSES, "true"]).returncode == 0:
        return run([*FIXED_ADDRESSES, program])
    # A container may forbid that. Then try until a start gets addresses that it can use.
    for _ in range(5000):
        result = run([program])
        if not NO_START.match(result.stdout):
            break
    return result


@pytest.mark.parametrize("name", sorted(source.stem for source in HERE.glob("test_*.c")))
def test_program(name):
    result = run_sanitized(ROOT / "build/threads" / name)
    assert result.returncode == 0, result.stdout
    assert re.search(r"\[  PASSED  \] [1-9]", result.stdout), result.stdout
