"""A skill's calls that are put off: stored, listed, cancelled, and made once."""

import json
import re
from datetime import datetime, timedelta

import pytest

from backchat.brain.brain import ToolCall, ToolSchema
from backchat.errors import BackchatError
from backchat.session.errands import run_errand
from backchat.skills.schedule.later import Later
from backchat.skills.skill import Skill
from backchat.tools.executor import ToolExecutor
from backchat.tools.journal import CallJournal
from backchat.tools.tool import Effects, Tool
from tests.skills.household import Household


class Feeder(Skill):
    """Feeding a tiger needs consent, and the fish's feeder is jammed."""

    name = "feeder"

    def __init__(self, surroundings):
        self.fed, self.dangerous = [], {"tiger"}
        schema = ToolSchema("feeder.feed", "Feed a pet.", {"type": "object"})
        feed = Tool(
            schema, self._feed, Effects.CONFIRMED, is_harmless=lambda it: it["pet"] not in self.dangerous
        )
        self._later = Later(self.name, surroundings.schedule, [feed])
        self.tools = [feed, *self._later.tools()]

    def read(self, sentence):
        return re.fullmatch(r"feed the (\w+) (?:in (\d+) minutes|at (\d+))", sentence.tidy)

    def plan(self, request):
        pet, minutes, hour = request.groups()
        when = timedelta(minutes=int(minutes)) if minutes else datetime(2027, 3, 10, int(hour))
        return self._later.plan(f"Feed the {pet}", [ToolCall("feeder.feed", {"pet": pet})], when)

    def _feed(self, arguments):
        if arguments["pet"] == "fish":
            raise BackchatError("The feeder is jammed.")
        self.fed.append(arguments["pet"])
        return "Fed."


@pytest.fixture
def new_house(embedder, tmp_path):
    """Each is another process on the same file."""
    return lambda: Household(embedder, path=tmp_path / "timers.json", skills=[Feeder, "later", "timer"])


def pass_time(house, minutes):
    """What goes wrong with the errands that are then due."""
    assert house.wait(60 * minutes) is None
    executor = ToolExecutor(house.tools.values(), CallJournal())
    failures = [run_errand(each, house.schedule, executor) for each in house.schedule.errands_due()]
    return " ".join(filter(None, failures))


def test_it_outlives_a_restart_and_runs_once_between_two_processes(new_house, tmp_path):
    assert new_house().say("Feed the cat in 10 minutes.") == "I'll feed the cat in 10 minutes."
    assert json.loads((tmp_path / "timers.json").read_text())["version"] == 2
    houses = [new_house(), new_house()]
    assert not pass_time(houses[0], 9) and houses[0].skills[0].fed == []
    houses[1].now += 600
    [errand] = houses[1].schedule.errands_due()
    assert not pass_time(houses[0], 1) and not pass_time(houses[0], 1)
    assert not run_errand(errand, houses[1].schedule, ToolExecutor(houses[1].tools.values(), CallJournal()))
    assert [house.skills[0].fed for house in houses] == [["cat"], []]


def test_a_failure_is_told(new_house):
    house = new_house()
    house.say("Feed the fish in 10 minutes.")
    assert pass_time(house, 10) == "I was going to feed the fish. The feeder is jammed."
    assert not house.schedule.entries.errands


def test_a_call_that_needs_consent_is_never_made_later(new_house):
    house = new_house()
    assert "can't do it later" in house.say("Feed the tiger in 10 minutes.")
    with pytest.raises(BackchatError, match="can't do it later"):
        calls = json.dumps([{"name": "feeder.feed", "arguments": {"pet": "tiger"}}])
        house.tools["feeder.later"].run({"summary": "Feed", "calls": calls, "seconds": 5})
    house.say("Feed the dog in 10 minutes.")
    house.skills[0].dangerous.add("dog")
    assert "can't do it later" in pass_time(house, 10)
    assert house.skills[0].fed == []


@pytest.mark.parametrize(("was_begun", "ending"), [(False, "haven't."), (True, "don't know if it worked.")])
def test_one_that_is_overdue_or_was_cut_short_is_told_and_not_run(new_house, was_begun, ending):
    house = new_house()
    house.say("Feed the cat at 15.")
    if was_begun:
        house.now += 55 * 60
        house.schedule.claim(*house.schedule.errands_due())
    house = new_house()
    assert not pass_time(house, 120) and house.skills[0].fed == []
    told = house.schedule.missed_ring(*house.schedule.entries.missed).text
    assert told.startswith("I was going to feed the cat at 3:00 PM today") and told.endswith(ending)


def test_nothing_is_promised_or_run_that_cannot_be_saved(new_house, tmp_path):
    house = new_house()
    house.say("Feed the cat in 10 minutes.")
    (tmp_path / "timers.json.partial").mkdir()
    assert "couldn't save" in pass_time(house, 10) and house.skills[0].fed == []
    assert house.say("Feed the dog in 10 minutes.") == "I couldn't save that, so nothing changed."


@pytest.mark.parametrize(
    ("conversation", "left"),
    [
        ("Never mind.", ["cat"]),
        ("Who wrote Emma? / Cancel it.", ["cat"]),
        ("Don't feed the cat.", ["dog"]),
        ("Cancel feeding the cat. / Undo that.", ["dog", "cat"]),
        ("Cancel the scheduled action. / The cat.", ["dog"]),
        ("Cancel everything that's scheduled.", []),
        ("Cancel my dentist appointment.", ["cat", "dog"]),
        ("Did you cancel the cat?", ["cat", "dog"]),
        ("Set a cat timer for 5 minutes. / Cancel the cat timer.", ["cat", "dog"]),
    ],
)
def test_cancelling(new_house, conversation, left):
    house = new_house()
    for text in ["Feed the cat at 19.", "Feed the dog in 10 minutes.", *conversation.split(" / ")]:
        house.say(text)
    assert [errand.summary.split()[-1] for errand in house.schedule.entries.errands] == left


def test_listing(new_house):
    house = new_house()
    assert house.say("What's scheduled?") == "I have nothing scheduled to do."
    assert house.say("Feed the cat at 13.") == "That time has already passed."
    house.say("Feed the cat at 19.")
    house.say("Feed the dog in 10 minutes.")
    both = "I'll feed the dog in 10 minutes and feed the cat at 7:00 PM today."
    assert house.say("What have you got scheduled?") == both
    assert house.say("When are you going to feed the cat?") == "I'll feed the cat at 7:00 PM today."
    assert house.say("What's on my schedule?") is None
