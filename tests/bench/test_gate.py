"""`make bench` fails just when a cost is over its target."""

import subprocess
import sys

import pytest

from machine import ROOT


@pytest.mark.parametrize("cost, status", [(110.0, 0), (110.1, 1)])
def test_the_status_follows_the_target(cost, status):
    program = ("import bench, targets\n"
               f"targets.measure = lambda _: [('A section', {cost}, 110), ('A probe', 1, 550)]\n"
               "bench.main()")
    done = subprocess.run([sys.executable, "-c", program, "targets"], cwd=ROOT, text=True,
                          env={"PYTHONPATH": "tests:tests/boot:tests/bench"}, capture_output=True)
    assert done.returncode == status, done.stderr
    assert done.stderr == "Missed targets:\n  A section\n" * status
