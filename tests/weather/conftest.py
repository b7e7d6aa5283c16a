from contextlib import ExitStack, closing

import pytest

from backchat.settings import Settings
from backchat.settings.acting import Weather
from backchat.skills.weather.service import WeatherService
from tests.skills.conftest import embedder, in_london  # noqa: F401
from tests.skills.household import Household
from tests.weather.open_meteo import OpenMeteo


@pytest.fixture
def household_in(embedder):  # noqa: F811
    """Makes a household whose `server` is the stand-in for Open-Meteo."""
    with ExitStack() as opened:

        def make(place="Bristol", units=None, **given):
            server = opened.enter_context(closing(OpenMeteo(lambda: house.now)))
            settings = Settings(place=place, weather=Weather(units, server.url))
            service = opened.enter_context(closing(WeatherService(settings, None)))
            service.wait_s = 60  # the machine may stall
            house = Household(embedder, settings=settings, weather=service, **given)
            house.server, house.service = server, service
            return house

        yield make


@pytest.fixture
def house(household_in):
    return household_in()
