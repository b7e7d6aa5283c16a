"""A change to a timer or an alarm is worded before it is made."""

import pytest


@pytest.fixture
def busy(house):
    house.say("Set an alarm for 7 am.")
    house.say("Set a pasta timer for 10 minutes.")
    return house


@pytest.mark.parametrize(
    "text",
    [
        "Cancel the pasta timer.",
        "Cancel it.",
        "Add 3 minutes to the timer.",
        "Add 2 minutes to the timer and then pause the timer.",
        "Cancel all my timers.",
        "Cancel my alarm.",
    ],
)
def test_the_reply_is_what_the_calls_will_say_and_nothing_changes_yet(busy, text):
    before = busy.schedule.entries
    plan = busy.dialogue.decide(text)
    assert busy.schedule.entries == before
    assert plan.say == " ".join(busy.tools[each.call.name].run(each.call.arguments) for each in plan.calls)
    assert busy.schedule.entries != before


def test_a_snooze_leaves_the_ring_going_until_it_is_made(busy):
    busy.wait(600)
    assert "9 minutes" in busy.dialogue.decide("Snooze.").say
    assert busy.schedule.ringing


def test_a_change_that_would_be_refused_is_not_announced(busy):
    assert not busy.dialogue.decide("Take 20 minutes off the timer.").say
