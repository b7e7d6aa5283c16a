import pytest

from tests.tiny_gemma import write_tiny_gemma


@pytest.fixture(scope="session")
def gemma(tmp_path_factory):
    return write_tiny_gemma(tmp_path_factory.mktemp("gemma"))
