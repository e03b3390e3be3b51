import pytest
import recordings


@pytest.fixture(scope="session")
def kernel(tmp_path_factory):
    """The folder of the usual build of kernel/."""
    return recordings.build(tmp_path_factory.mktemp("kernel"))
