"""Timers, alarms and reminders over several turns."""

import pytest

from backchat.skills.alarm.requests import AlarmRequest, AlarmVerb
from backchat.skills.timer.requests import TimerRequest
from backchat.skills.timer.verbs import TimerVerb
from tests.skills.household import Household


def after(house, conversation):
    return [house.say(text) for text in conversation.split(" / ")][-1]


@pytest.mark.parametrize(
    ("conversation", "timers"),
    [
        (
            "Set a pasta timer for 9 minutes. / And one for the sauce, 25 minutes.",
            {"pasta": 540, "sauce": 1500},
        ),
        ("Set a rice timer for 9 minutes. / And another for 20 minutes.", {"rice": 540, "20 minute": 1200}),
        ("Set a rice timer for 9 minutes. / And 20 minutes.", {"rice": 540}),
        ("Set a rice timer for 9 minutes. / And 20 minutes for the fish.", {"rice": 540, "fish": 1200}),
        ("Set a timer for ten minutes, oh, forget it.", {}),
        ("Set a timer for 8 minutes. / Who wrote Emma? / Cancel it.", {}),
        (
            "Timer for 8 minutes. / Another for 9 minutes. / Another for 10. / Cancel all my timers.",
            {},
        ),
        ("Set an egg timer for 8 minutes. / No, 5. / No, 6. / Add a minute to it.", {"egg": 420}),
        ("Set a timer for 8 minutes. / Set a timer for 8 minutes. / Never mind.", {"8 minute": 480}),
        ("Set a timer for 8 minutes. / Cancel the timer. / Undo that.", {"8 minute": 480}),
        ("Set a timer for 8 minutes. / Change the timer to 3 minutes. / Never mind.", {"8 minute": 480}),
        (
            "Tea timer, 3 minutes. / One for the egg. / 5 minutes. / Cancel the tea timer. / No, the egg.",
            {"tea": 180},
        ),
        (
            "Set a timer for 8 minutes. / Set another one. / 4 minutes. / Cancel the first one.",
            {"4 minute": 240},
        ),
        ("Set a timer for 8 minutes. / Tell me a joke. / Another one. / 4 minutes.", {"8 minute": 480}),
        ("Set a tea timer for 4 minutes and an egg timer for 6.", {"tea": 240, "egg": 360}),
        ("Set an alarm for 7 am and a timer for 5 minutes.", {"5 minute": 300}),
        ("Start a timer in 5 minutes.", {}),
        ("Set a timer for 25. / Seconds.", {"25 second": 25}),
        ("Set a timer for 25. / Yes.", {"25 minute": 1500}),
        ("Set an oven timer for 5 minutes. / Turn off the oven.", {"oven": 300}),
        ("Set a timer called cut the grass for 5 minutes. / Cancel it.", {}),
    ],
)
def test_timers(house, conversation, timers):
    after(house, conversation)
    assert house.timers() == timers


@pytest.mark.parametrize(
    ("conversation", "alarms"),
    [
        ("Set an alarm for 6:30 tomorrow morning. / And another one at seven.", ["Thu 06:30", "Thu 07:00"]),
        ("Remind me to take the bins out tomorrow at eight. / Is that in the morning?", []),
        ("Remind me to take the bins out tomorrow at eight. / Is that in the morning? / PM.", ["Thu 20:00"]),
        ("Wake me at 7. / Who wrote Emma? / Move it to 8.", ["Thu 08:00"]),
        ("Wake me at 7. / Change my alarm to 8. / No, 9. / Never mind.", ["Thu 07:00"]),
        ("Wake me at 7. / Wake me at 7. / Never mind.", ["Thu 07:00"]),
        ("Wake me at 7. / Thursday.", ["Thu 07:00"]),
        ("Wake me at 7. / And 8. / Cancel the 7 am alarm. / No, the 8 o'clock one.", ["Thu 07:00"]),
        ("Wake me at 7. / And 8. / Cancel my alarm. / Both.", []),
        ("Remind me in an hour to cancel the 5 pm alarm. / Who wrote Emma? / Cancel it.", []),
        ("Remind me in 20 minutes to stretch. / No, 30.", ["Wed 14:35"]),
        ("Remind me in an hour to stretch. / Make it two hours.", ["Wed 16:05"]),
        ("Wake me at 5 on Friday. / And on Saturday at 8. / Delete the Saturday one.", ["Fri 05:00"]),
        ("Wake me at 7 every day. / Not on Fridays. / Skip tomorrow.", ["Sat 07:00"]),
        ("Wake me at 7. / Change my alarm to 8. / And at 9 too.", ["Thu 08:00", "Thu 09:00"]),
        ("Wake me at 7. / What alarms do I have? / Forget it.", ["Thu 07:00"]),
        ("Remind me at 4 pm to call Sam. / Move the reminder to buy milk. / 5 pm.", ["Wed 16:00"]),
        ("Set a reminder. / Call the vet. / Friday at 9 am.", ["Fri 09:00"]),
    ],
)
def test_alarms(house, conversation, alarms):
    after(house, conversation)
    assert house.alarms() == alarms


@pytest.mark.parametrize(
    ("conversation", "label"),
    [
        ("Good, now add an alarm for 5 pm and call it swimming.", "swimming"),
        ("Set a go to bed alarm for 10 pm.", "go to bed"),
        ("Set two alarms, at 4 pm and 5 pm.", ""),
        ("Set an alarm for 5 pm. / Rename the alarm to tea.", "tea"),
        ("Set a reminder. / Call the vet. / 5 pm.", "call the vet"),
        ("Remind me at 5 pm to set the table.", "set the table"),
        ("The match starts at 8 pm, remind me at 7 pm.", "the match starts at 8 pm"),
        ("Remind Ana to pack at 5 pm.", "remind ana to pack"),
    ],
)
def test_labels(house, conversation, label):
    after(house, conversation)
    assert house.schedule.entries.alarms[-1].label == label


@pytest.mark.parametrize(
    "text",
    [
        "Set an alarm for 6 am while the builders are here.",
        "Set a recurring alarm for 6 am.",
        "Change my alarm to 6 am.",
        "Remind me to post the form before 5 pm.",
        "Remind me next Friday at 5 pm to post the form.",
        "Remind me on Monday, March 12th at 5 pm to post the form.",
        "Remind me on 4/5 at 5 pm to post the form.",
    ],
)
def test_what_is_not_wholly_understood_is_asked_about(house, text):
    assert house.say(text).endswith("?")
    assert house.alarms() == []


@pytest.mark.parametrize(
    "first", ["Set a tea timer for 9 minutes.", "Timer for 9 minutes.", "Remind me at 5 pm to call Sam."]
)
@pytest.mark.parametrize(
    "text",
    [
        "Grab a spoon and stir it.",
        "Explain that.",
        "How's it looking?",
        "No, that's silly.",
        "My name is Ada.",
        "I hate this tune, skip it.",
    ],
)
def test_talk_is_not_taken_to_be_about_what_was_just_set(embedder, first, text):
    house = Household(embedder, skills=["timer", "alarm"])
    house.say(first)
    assert house.say(text) is None


def test_a_weekend_alarm_repeats(house):
    assert house.say("Set a weekend alarm for 9 am.") == "Alarm set for 9:00 AM on weekends."


@pytest.mark.parametrize("is_silenced", [False, True])
@pytest.mark.parametrize("text", ["Turn it off.", "I'm up.", "Cancel it.", "Switch off the alarm."])
def test_words_to_a_ring_spare_the_reminder(house, text, is_silenced):
    after(house, "Set a timer for 5 seconds. / Remind me in ten minutes to check the oven.")
    assert house.wait(5)
    if is_silenced:
        house.schedule.dismiss()
    assert house.say(text) == "Okay, it's off."
    assert (house.timers(), house.alarms()) == ({}, ["Wed 14:15"])


def test_a_reminder_can_be_cancelled_while_a_timer_rings(house):
    after(house, "Set a timer for 5 seconds. / Remind me in ten minutes to check the oven.")
    house.wait(5)
    house.say("Cancel the reminder.")
    assert house.alarms() == []


@pytest.mark.parametrize("text", ["Set a timer for 3 minutes.", "Snooze."])
def test_a_timer_that_is_set_just_after_a_ring_can_be_cancelled(house, text):
    house.say("Set a timer for 5 seconds.")
    house.wait(5)
    assert after(house, f"Stop. / {text} / Cancel the timer.").startswith("Cancelled")
    assert house.timers() == {}


def test_a_time_that_the_brain_gave_is_offered(house):
    house.say("How long do I boil an egg?", brain="About seven minutes for a firm yolk.")
    assert "7 minutes?" in house.say("Set a timer for that.")
    assert house.timers() == {}
    assert house.say("Yes.") == "Timer set for 7 minutes."


def test_both_ends_of_a_range_are_offered(house):
    house.say("How long do I boil an egg?", brain="Boil it for 9-12 minutes.")
    assert house.say("Set a timer for that.") == "Do you mean 9 minutes or 12 minutes?"
    assert house.say("Twelve.") == "Timer set for 12 minutes."


@pytest.mark.parametrize(
    ("name", "filled", "summary"),
    [
        ("timer", TimerRequest(length="Ten minutes", label="Tea"), "Set the tea timer for 10 minutes"),
        ("timer", TimerRequest(TimerVerb.PAUSE, label="egg"), "Pause the egg timer"),
        ("timer", TimerRequest(length="5 or 6 minutes"), None),
        ("alarm", AlarmRequest(time="Friday at 7 PM"), "Set an alarm for 7:00 PM on Friday"),
        ("alarm", AlarmRequest(AlarmVerb.MOVE, time="8"), "Move the alarm to 8:00 AM tomorrow"),
        ("alarm", AlarmRequest(AlarmVerb.CANCEL, time="9 am"), None),
        ("alarm", AlarmRequest(time="an hour before 7 pm"), None),
    ],
)
def test_a_request_that_a_brain_filled_in_is_checked(house, name, filled, summary):
    after(house, "Set an egg timer for 5 minutes. / Wake me at 7.")
    skill = next(skill for skill in house.skills if skill.name == name)
    assert getattr(skill.plan(filled), "summary", None) == summary
