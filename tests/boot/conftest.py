"""Booted machines that a file's tests share. Leave one at its prompt, with no task running.

Each file gets new ones, since which files run in one process differs from run to run.
"""

import pytest

from machine import Machine


@pytest.fixture(scope="module")
def exact():
    """One CPU that counts instructions: for statistics."""
    with Machine() as machine:
        yield machine


@pytest.fixture(scope="module")
def smp():
    """Four CPUs on plain emulation: for loose counts."""
    with Machine(cpus=4) as machine:
        yield machine


@pytest.fixture(autouse=True)
def pause_machines_between_tests():
    yield
    for machine in list(Machine.running):
        machine.pause()
