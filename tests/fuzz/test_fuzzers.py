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


def stored_report(name, commands):
    return subprocess.run([ROOT / "build/bin/tickprof", "report",
                           HERE / f"seeds/capture/{name}.tick", "-c", commands],
                          capture_output=True, text=True, check=True).stdout


def test_a_stored_capture_of_version_1_still_opens():
    """If the format drifted, the seeds would also stop at the reader's first check."""
    report = stored_report("sections", "ProfTasks; Sections")
    assert "12 samples at 200 Hz, 0 missed" in report
    assert re.search(r"^    clear +3 +0\.928 +0\.928 +0\.928 +51\.77 +6\.73$", report, re.M)


def test_a_stored_capture_of_version_2_still_opens():
    report = stored_report("idle", "ProfTasks")
    assert re.search(r"^  idle +- +59\.83 +18\.137 +20 ", report, re.M)
    assert "33 samples at 1000 Hz, 0 missed\nProfiler: at least 0.17%" in report


def test_a_stored_capture_of_version_3_still_opens():
    report = stored_report("recorded", "ProfCounts")
    assert re.search(r"^ +16\.55 +443 +1  0x0*10000000 +second$", report, re.M)


def test_a_stored_capture_of_version_4_still_opens():
    report = stored_report("waits", "ProfWaits")
    assert re.search(r"^  reader +2 +98\.150 +90\.135 +120\.870 ", report, re.M)
    assert "reader: disk" in report
