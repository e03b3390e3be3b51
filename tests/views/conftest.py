import pytest

from replay import Replay


@pytest.fixture
def replay():
    with Replay() as library:
        yield library
