"""For a test that needs something to happen which is only likely, or that counts samples.

    for _ in attempts("a tick in a fault handler"):
        stacks += profile()
        if any("fault" in stack for stack in stacks):
            break

Leave the loop once the event has been seen, whatever the product made of it, and judge that after
the loop. Trying again until the answer is right would hide a bug.
"""

import math

import pytest


def about(samples):
    """Ticks come at random, so their count is Poisson's. This allows five standard deviations."""
    return pytest.approx(samples, abs=5 * math.sqrt(samples))


def attempts(awaited, most=200):
    yield from range(most)
    raise AssertionError(f"never seen in {most} attempts: {awaited}")


def doubling(first, awaited, most=8):
    """Ever longer times, for a wait on the host's clock, of which a guest may get little."""
    return (first * 2 ** attempt for attempt in attempts(awaited, most))
