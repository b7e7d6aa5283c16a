"""The weather skill, with a real Home Assistant behind it."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from backchat.settings import Settings
from backchat.skills.weather.service import WeatherService
from tests.home.real_home import wait_until
from tests.skills.household import Household

STATIONS = {"weather.q_daily", "weather.q_hourly"}


def asking(home):
    service = WeatherService(Settings(), home)
    service.wait_s = 60  # the machine may stall
    return Household(None, start=datetime.now(), skills=["weather"], weather=service).say


@pytest.fixture
def stations(hass, home):
    hass.expose(*STATIONS)
    wait_until(lambda: home.house.entities.keys() >= STATIONS)
    yield
    hass.expose(*STATIONS, exposed=False)
    hass.command("config/core/update", time_zone="UTC")
    wait_until(lambda: not STATIONS & home.house.entities.keys() and home.house.time_zone == "UTC")


def test_the_weather_is_never_given_for_another_place(home):
    say = asking(home)
    assert say("What's the weather like in New York?").startswith("It's clear and 22 degrees in New York.")
    assert "a high of" in say("What's the forecast for tomorrow?")
    assert "between" in say("What's the forecast this week?")
    assert say("What's the weather in Tokyo?").startswith("I only have the weather for your home.")


@pytest.mark.parametrize("zone", ["Pacific/Honolulu", "Pacific/Kiritimati", "UTC"])
def test_tomorrow_is_the_homes_tomorrow_in_daily_and_hourly_forecasts(hass, home, stations, zone):
    hass.command("config/core/update", time_zone=zone)
    wait_until(lambda: home.house.time_zone == zone)
    say = asking(home)
    assert say("What's the weather in Meadow tomorrow?").endswith("rainy, with a high of 20.")
    assert say("What's the weather in Harbour tomorrow?").endswith("a high of 20 and a low of 6.")
    only_its_morning = f"{datetime.now(ZoneInfo(zone)) + timedelta(2):%A}"
    assert say(f"What's the weather in Harbour on {only_its_morning}?").startswith("I have no forecast for")


def test_a_days_forecast_is_not_passed_off_as_an_hours(home, stations):
    assert "whole day's" in asking(home)("What's the weather in Meadow tomorrow at 3 pm?")
