"""It is Wednesday 10 March at 14:05 in Bristol. The stand-in's `weather_at` gives the weather."""

import re
import socket
from datetime import datetime

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backchat.dialogue.decision import Move
from backchat.errors import BackchatError
from backchat.integrations import Household as Integrations
from backchat.settings import Settings
from backchat.skills.parsing.places import town_named
from tests.home.real_home import wait_until
from tests.skills.household import Household

ANSWERS = {
    "What's the weather?": "It's clear and 16 degrees. "
    "Today will be clear, with a high of 16 and a low of 9.",
    "Weather for tomorrow": "Tomorrow it will be rainy, "
    "with a high of 14, a low of 7 and an 80% chance of rain.",
    "What's the weather in two hours?": "At 4:05 PM it will be clear and 15 degrees.",
    "Weather in the morning": "Tomorrow morning it will be cloudy and between 10 and 12 degrees.",
    "Do I need an umbrella?": "No, there's only a 5% chance of rain today.",
    "Do I need an umbrella tomorrow?": "Yes, rain is likely tomorrow from about 3 PM, with an 80% chance.",
    "Will it rain tomorrow evening?": "No, there's only a 5% chance of rain tomorrow evening.",
    "Will it rain before noon tomorrow?": "No, there's only a 5% chance of rain before noon tomorrow.",
    "Will it rain tomorrow after 7?": "Yes, rain is likely after 7 AM tomorrow from about 3 PM, "
    "with an 80% chance.",
    "Will it rain between 3 and 5 PM tomorrow?": "Yes, rain is likely from 3 PM to 5 PM tomorrow, "
    "with an 80% chance.",
    "Will it rain today or tomorrow?": "Yes, rain is likely tomorrow, with an 80% chance.",
    "Will it snow from Thursday to Saturday?": "No, there's no snow in the forecast "
    "from tomorrow to Saturday.",
    "Will it rain in the next few hours?": "No, there's only a 5% chance of rain until 5:05 PM.",
    "Will it rain tonight or tomorrow?": "Yes, rain is likely tomorrow, with an 80% chance.",
    "What's the temperature at dinner time?": "It will be 14 degrees at 6 PM.",
    "Will it snow this winter?": "I couldn't tell which day you mean.",
    "Will it rain on Sunday?": "Snow is likely on Sunday, but no rain.",
    "Is it raining?": "No, it's clear and 16 degrees right now.",
    "When will it rain?": "Rain is likely from 3 PM tomorrow, with an 80% chance.",
    "How much snow will we get on Sunday?": "About 12 centimeters of snow should fall on Sunday.",
    "Do I need a jacket tonight?": "Yes, it will be between 7 and 14 degrees tonight.",
    "Will it be icy on Sunday night?": "Yes, it will be between minus 1 and 6 degrees on Sunday night.",
    "Will it be windy on Sunday?": "Yes, the wind will be up to 30 miles an hour on Sunday.",
    "What's the high tomorrow?": "The high tomorrow is 14 degrees.",
    "What's the temperature in Fahrenheit?": "It's 61 degrees Fahrenheit right now.",
    "Should I wear sunscreen?": "Yes, the UV index will be 5 today.",
    "What time does the sun set?": "The sun sets at 6:05 PM today.",
    "When is sunrise in Tokyo?": "The sun rose at 6:00 AM today in Tokyo, and rises at 5:58 AM tomorrow.",
    "What was the weather yesterday?": "I only have the forecast, and no past weather.",
    "What's the weather on June 5th?": "I have no forecast for Saturday, June 5th.",
    "What's the weather on February 30th?": "There is no such date.",
    "What's the weather in Zzyzzx?": "I can't find a place called Zzyzzx.",
    "Any flood warnings?": "I don't get weather warnings, so please check your national weather service.",
}


@pytest.mark.parametrize("question", ANSWERS)
def test_it_answers_what_was_asked_whether_or_not_the_forecast_is_kept(house, question):
    assert house.say(question) == ANSWERS[question]
    house.dialogue.forget()
    assert (house.say(question), house.by) == (ANSWERS[question], "weather")


def test_follow_ups_keep_the_question_the_day_and_the_place(house):
    house.say("What's the weather today?")
    assert house.say("And tomorrow?").startswith("Tomorrow it will be rainy")
    assert house.say("What about the evening?").startswith("Tomorrow evening it")
    assert house.say("In Chicago?").startswith("Tomorrow evening in Chicago it")
    assert house.say("Will it be windy?").endswith("an hour tomorrow evening in Chicago.")
    assert house.say("What time is it there?") == "It's 8:05 AM in Chicago."
    assert "degrees in Chicago." in house.say("What's the weather like there?")
    assert "Chicago" not in house.say("What's the weather?")
    house.say("Will it rain tomorrow?")
    assert house.say("When will it stop?") == "The rain should end around 6 PM tomorrow."
    assert house.say("How much?") == "About 6 millimeters of rain should fall tomorrow."


def test_there_is_the_last_place_that_was_named(house):
    house.say("What's the weather in Chicago tomorrow?")
    house.say("What time is it in Rome?")
    assert "degrees in Rome." in house.say("What's the weather like there?")


def test_remarks_and_double_questions_keep_the_day_and_the_place(house):
    house.say("I'm packing for a long trip with my two brothers. What's the weather tomorrow?")
    assert house.say("What's the forecast for Chicago?").startswith("Tomorrow in Chicago")
    assert house.say("Will it be windy? How humid will it be?").count("tomorrow in Chicago") == 2
    assert house.say("Cool. What about Friday?").count("on Friday in Chicago") == 1


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("What's the weather on 3/12?", "I couldn't tell which day you mean."),
        ("What's the forecast for Australia Day?", "I couldn't tell which day you mean."),
        ("What's the weather like Nowhere Hills?", "I can't find a place called Nowhere Hills."),
        ("Is it sunny on the coast?", "Which town is that in?"),
    ],
)
def test_a_day_or_place_that_is_not_understood_is_not_taken_for_here_and_now(house, text, reply):
    assert house.say(text) == reply


def test_a_place_that_is_not_named_is_asked_for(house):
    assert house.say("What's the weather at the beach tomorrow?") == "Which town is that in?"
    assert house.say("Brighton.").startswith("Tomorrow in Brighton")


def test_a_small_town_is_looked_up_in_its_region_or_near_home(house):
    assert "in Ludlow, England." in house.say("What's the weather in Ludlow?")
    assert "in Kenwood, California." in house.say("What's the weather in Kenwood, CA?")
    assert house.server.requests[-1][1]["latitude"] == "38.41"


@pytest.mark.parametrize(
    ("words", "town"),
    [
        ("nyc", "New York"),
        ("france", "Paris"),
        ("the uk", "London"),
        ("texas", "Houston"),
        ("georgia", "Atlanta"),
    ],
)
def test_the_table_gives_a_town_for_a_name(words, town):
    assert town_named(words).name.startswith(town) and town_named(words).position


@pytest.mark.parametrize("words", ["kenwood california", "scotland", "eastern"])
def test_a_region_never_stands_for_a_place_that_is_not_it(words):
    assert town_named(words) is None


@pytest.mark.parametrize(
    ("place", "units", "expected"),
    [
        ("Portland, Maine", None, "5 miles an hour.*6[01] degrees"),
        ("48.8566,2.3522", None, "8 kilometers an hour.*16 degrees"),
        ("Paris", "us", "5 miles an hour.*6[01] degrees"),
    ],
)
def test_units_are_the_users(household_in, place, units, expected):
    hour_there = 19 if "Maine" in place else 13
    house = household_in(place, units, start=datetime(2027, 3, 10, hour_there, 5))
    assert re.search(expected, house.say("How windy is it?") + house.say("What's the temperature?"))
    assert len(house.server.requests[0][1]["latitude"].partition(".")[2]) == 2


def test_hours_after_the_clocks_change_are_told_in_the_new_time(household_in):
    house = household_in(start=datetime(2027, 3, 27, 9))
    assert "from 4 PM tomorrow" in house.say("When will it rain?")


def test_a_kept_forecast_needs_no_call_until_it_is_old(house):
    assert not house.server.requests
    house.say("What's the weather?")
    house.say("Will it rain on Friday?")
    assert (house.decision.move, len(house.server.requests)) == (Move.ANSWER, 1)
    house.now += 3600
    house.say("What's the weather?")
    assert len(house.server.requests) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Why does it rain?",
        "How hot is the sun?",
        "It's cold today.",
        "What's the temperature in the bedroom?",
        "When is hurricane season?",
        "Tell me a joke about the weather.",
        "Remind me to take an umbrella tomorrow at 8 am.",
    ],
)
def test_other_sentences_are_left_alone(house, text):
    house.say(text)
    assert house.by != "weather"


def test_with_no_service_it_says_how_to_set_one_up_and_connects_to_nothing(embedder, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was made"))
    assert Integrations(Settings(), print).weather is None
    house = Household(embedder)
    refusal = house.say("What's the weather in Chicago?")
    assert "place option" in refusal and house.say("And tomorrow?") == refusal
    assert Household(embedder, brain_may_act=True).say("What's the weather in Chicago?") is None


def test_a_position_that_is_not_on_earth_is_refused():
    with pytest.raises(BackchatError, match="--place"):
        Integrations(Settings(place="151.2,-33.9"), print)


def with_temperatures(value):
    return lambda reply: reply | {"current": reply["current"] | {"temperature_2m": value}}


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda _: (429, b"{}"), "error 429"),
        (lambda _: (200, b"<html>"), "don't understand"),
        (lambda _: [], "don't understand"),
        (lambda reply: reply | {"timezone": "Nowhere/Land"}, "don't understand"),
        (lambda reply: reply | {"hourly": reply["hourly"] | {"snowfall": [0]}}, "don't understand"),
        *((with_temperatures(value), "don't understand") for value in (None, "warm", 9999, float("nan"))),
    ],
)
def test_nonsense_is_never_spoken_as_weather(house, spoil, reason):
    house.server.spoil = spoil
    assert reason in house.say("What's the weather?")


def test_a_service_that_is_down_is_said_to_be(house):
    house.server.close()
    assert house.say("What's the weather?") == "I can't reach the weather service."


def test_a_slow_service_is_not_waited_for_and_its_late_answer_is_kept(house):
    house.server.may_answer.clear()
    house.service.wait_s = 0.05
    assert "taking too long" in house.say("What's the weather?")
    house.server.may_answer.set()
    wait_until(lambda: house.service.kept("", house.now))
    assert house.say("What's the weather?").startswith("It's clear")


@pytest.mark.parametrize("extra", [{"hourly": "temprature"}, {"forecast_days": 17}, {"days": 1}])
def test_the_stand_in_refuses_what_the_schema_does(house, extra):
    parameters = {"latitude": 1, "longitude": 2, **extra}
    assert httpx.get(f"{house.server.url}/v1/forecast", params=parameters, trust_env=False).status_code == 400


WORDS = """will it rain snow be hot above 99 in at for the next last 0 3 99 days hours weekend week tonight
morning tomorrow Paris there when how much stop sunrise high wind February 30th year midnight C"""


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(WORDS.split()), max_size=7))
def test_any_question_gets_words_or_goes_to_the_brain(house, caplog, words):
    reply = house.say(f"What's the weather {' '.join(words)}?")
    assert reply is None or (reply and "broke off" not in reply)
    assert not caplog.records
