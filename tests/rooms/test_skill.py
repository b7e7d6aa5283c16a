"""What one room may ask of the others."""

from collections import defaultdict

import pytest

from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.skills.rooms.directory import Joining, Rooms
from tests.rooms.support import KEY
from tests.skills.household import Household


@pytest.fixture(scope="module")
def embedder():
    return Embedder(Store().fetch("minilm"))


class Home:
    def __init__(self, embedder):
        self.rooms, self.announced, self._embedder = Rooms(Settings(), None), defaultdict(list), embedder
        self.kitchen, self.bedroom, self.hall = map(self._talker, ("Kitchen", "Bedroom", "Hall"))
        self.rooms.join(Joining(True, "Attic"))
        stranger = self.rooms.join(Joining(False, "Study", KEY))
        stranger.announce = lambda text, _: self.announced["stranger"].append(text)

    def _talker(self, name):
        room = self.rooms.join(Joining(True, name))
        room.announce = lambda text, _: self.announced[name].append(text)
        talker = Household(self._embedder, room=room, rooms=self.rooms)
        room.schedule = talker.schedule
        return talker


@pytest.fixture
def home(embedder):
    return Home(embedder)


@pytest.mark.parametrize(
    "text",
    [
        "How long is left on the kitchen timer?",
        "How much time is left on the timer in the kitchen?",
        "Are there any timers in the kitchen?",
        "In the kitchen, how long is left on the pasta timer?",
    ],
)
def test_another_room_s_timer_is_read(home, text):
    home.kitchen.say("Set a pasta timer for 9 minutes.")
    home.hall.say("Set a timer for 2 minutes.")
    reply = home.hall.say(text)
    assert reply.startswith("In the kitchen: ") and "9 minutes" in reply


def test_the_talk_about_it_goes_on_in_that_room(home):
    home.hall.say("Set a timer for 2 minutes.")
    assert home.hall.say("Set a timer in the kitchen.") == "In the kitchen: For how long?"
    home.hall.say("Five minutes.")
    home.hall.say("No, six.")
    assert list(home.kitchen.timers().values()) == [360]
    home.hall.say("Cancel it.")
    assert not home.kitchen.timers()
    home.hall.say("Undo that.")
    assert list(home.kitchen.timers().values()) == [360] and list(home.hall.timers().values()) == [120]


@pytest.mark.parametrize("setting", ["Set an alarm for 2:10 PM every day.", "Set a timer for 5 minutes."])
@pytest.mark.parametrize("text", ["Stop the alarm in the bedroom.", "Turn off the bedroom alarm."])
def test_a_ring_is_stopped_from_another_room_and_a_second_try_cancels_nothing(home, setting, text):
    home.bedroom.say(setting)
    home.hall.say("Set an alarm for 7 AM.")
    assert home.bedroom.wait(300)
    assert home.hall.say(text) == "In the bedroom: Okay, it's off."
    assert not home.bedroom.schedule.ringing
    left = home.bedroom.alarms()
    home.bedroom.wait(600)
    home.hall.say(text)
    assert home.bedroom.alarms() == left and len(left) == ("alarm" in setting) and home.hall.alarms()


@pytest.mark.parametrize(
    ("text", "by"),
    [
        ("Set a kitchen timer for 5 minutes.", "timer"),
        ("Remind me at 5 PM to sweep in the kitchen.", "alarm"),
        ("Turn off the lights in the bedroom.", "home"),
        ("Remember that the timer in the kitchen is broken.", "notes"),
    ],
)
def test_a_room_s_name_alone_sends_nothing_there(home, text, by):
    home.hall.say(text)
    assert home.hall.by == by
    assert not home.kitchen.timers() and not home.kitchen.alarms()


def test_a_timer_here_that_is_named_after_a_room_is_the_one_that_is_meant(home):
    home.hall.say("Set a kitchen timer for 5 minutes.")
    assert "5 minutes" in home.hall.say("How long is left on the kitchen timer?")


def test_a_room_that_cannot_ring_is_said_to_be_away(home):
    assert home.hall.say("Set an alarm in the attic for 7 AM.").startswith(
        "In the attic, which isn't connected"
    )
    assert home.hall.say("Tell the attic that dinner is ready.") == "The attic isn't connected."


@pytest.mark.parametrize(
    ("text", "words", "hearers"),
    [
        ("Tell everyone dinner is ready.", "Dinner is ready.", "Bedroom Hall"),
        ("Could you let everybody know that we leave at 8:15?", "We leave at 8:15.", "Bedroom Hall"),
        ("Announce dinner is in the hall.", "Dinner is in the hall.", "Bedroom Hall"),
        ("Tell everyone it's late. Turn off the lights.", "It's late. Turn off the lights.", "Bedroom Hall"),
        ("Tell the bedroom to set a timer for 5 minutes.", "Set a timer for 5 minutes.", "Bedroom"),
        ("Say good night to everyone in the hall.", "Good night.", "Hall"),
    ],
)
def test_an_announcement_is_the_speaker_s_words_in_the_household_s_other_rooms(home, text, words, hearers):
    reply = home.kitchen.say(text)
    assert home.announced == {name: [f"Announcement from the kitchen: {words}"] for name in hearers.split()}
    assert reply == "I'll tell the " + " and the ".join(hearers.lower().split()) + "."


def test_the_words_are_asked_for(home):
    assert home.kitchen.say("Make an announcement.") == "What should I say?"
    home.kitchen.say("The bus is here.")
    assert home.announced["Hall"] == ["Announcement from the kitchen: The bus is here."]


@pytest.mark.parametrize(
    "text",
    [
        "Tell everyone a joke.",
        "Don't tell everyone it's my birthday.",
        "Tell the study hello.",
        "Tell me the time.",
    ],
)
def test_other_tellings_are_not_announced(home, text):
    home.kitchen.say(text)
    assert not home.announced
