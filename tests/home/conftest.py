from contextlib import closing

import pytest

from backchat.skills.home.connection import open_home
from tests.home import real_home


@pytest.fixture(scope="session")
def hass(tmp_path_factory):
    if not real_home.PYTHON.exists():
        pytest.skip(real_home.MISSING)
    with real_home.running(tmp_path_factory.mktemp("hass")) as running:
        yield running


@pytest.fixture(scope="module")
def home(hass):
    with closing(open_home(hass.settings())) as connection:
        connection.look_s = 60  # A machine that stalls must not fail a test.
        real_home.wait_until(lambda: connection.house)
        yield connection
