import pytest

from tests.home import real_home


@pytest.fixture(scope="session")
def hass(tmp_path_factory):
    if not real_home.PYTHON.exists():
        pytest.skip(real_home.MISSING)
    with real_home.running(tmp_path_factory.mktemp("hass")) as running:
        yield running
