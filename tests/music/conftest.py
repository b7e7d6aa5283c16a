from contextlib import ExitStack, closing

import pytest

from backchat.settings import Settings
from backchat.skills.music import mpd_player
from backchat.skills.music.service import MusicService
from tests.music import real_mpd
from tests.pulse import wait_until
from tests.skills.conftest import embedder  # noqa: F401
from tests.skills.household import Household


@pytest.fixture(scope="session")
def running_mpd(tmp_path_factory):
    if not real_mpd.PROGRAM:
        pytest.skip(real_mpd.MISSING)
    folder = tmp_path_factory.mktemp("mpd")
    real_mpd.furnish(folder)
    with closing(real_mpd.RealMpd(folder)) as running:
        yield running


@pytest.fixture
def mpd(running_mpd, monkeypatch):
    monkeypatch.setattr(mpd_player, "_PAGE_TRACKS", 4)  # so that the library takes several pages
    monkeypatch.setattr(mpd_player, "_LIBRARY_WAIT_S", 60)  # the machine may stall
    running_mpd.reset()
    return running_mpd


@pytest.fixture
def household_with(embedder, tmp_path):  # noqa: F811
    with ExitStack() as opened:

        def make(address):
            service = MusicService(Settings(mpd=address), None, tmp_path / "lowered-music.json")
            opened.callback(service.close)
            service.wait_s = 60
            service.start()
            house = Household(embedder, music=service)
            house.service = service
            return house

        yield make


@pytest.fixture
def house(household_with, mpd):
    house = household_with(mpd.address)
    wait_until(lambda: house.service.sort_of("jazz"))  # the library is read in the background
    return house
