"""Runs each cmocka program that `make test` has built from this folder."""

import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


@pytest.mark.parametrize("name", sorted(source.stem for source in HERE.glob("test_*.c")))
def test_program(name):
    result = subprocess.run([ROOT / "build/unit" / name], cwd=ROOT, text=True, errors="replace",
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=600)
    assert result.returncode == 0, result.stdout
    assert re.search(r"\[  PASSED  \] [1-9]", result.stdout), result.stdout
