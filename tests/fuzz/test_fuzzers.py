"""Runs each fuzz target briefly, from its seeds and with a fixed random seed."""

import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
RUNS = 3000


@pytest.mark.parametrize("name", sorted(source.stem[5:] for source in HERE.glob("fuzz_*.c")))
def test_brief_run(name, tmp_path):
    seeds = [folder for folder in (ROOT / "build/fuzz/seeds" / name, HERE / "seeds" / name)
             if folder.is_dir()]
    result = subprocess.run([ROOT / "build/fuzz" / name, "-seed=1", f"-runs={RUNS}", "-timeout=60",
                             f"-artifact_prefix={tmp_path}/", tmp_path, *seeds],
                            cwd=ROOT, capture_output=True, text=True, errors="replace", timeout=600)
    assert result.returncode == 0, result.stderr[-5000:]
    assert int(re.search(r"DONE +cov: (\d+)", result.stderr)[1]) > 30
