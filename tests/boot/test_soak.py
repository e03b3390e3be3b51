"""A short soak; `make soak` is the long one."""

from soak import soak


def test_random_commands_on_four_cpus():
    assert soak(200, seed=1)[0].total() == 200
