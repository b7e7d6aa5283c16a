import copy
from contextlib import closing, contextmanager

import pytest

from backchat.integrations import Household
from tests.servers.support import no_hurry, served  # noqa: F401
from tests.session.scene import variant


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return tmp_path / "backchat"


@pytest.fixture
def start(engines, folder):
    """Starts a server that knows only what is on the disk."""

    @contextmanager
    def started(*replies, **flags):
        fresh = copy.copy(engines)
        fresh.household = Household(variant(engines, **flags).settings, print)
        with closing(fresh.household), served(fresh, *replies, **flags) as server:
            server.rooms = fresh.household.rooms
            yield server

    return started
