from datetime import datetime

import pytest

from tests.skills.household import Household

HOUR = 3600


@pytest.mark.parametrize(
    ("text", "alarms"),
    [
        ("Set an alarm for 7.30 a.m.", ["Thu 07:30"]),
        ("Wake me at quarter to seven.", ["Thu 06:45"]),
        ("I need to be up by 5:45", ["Thu 05:45"]),
        ("Set an alarm for 5 today.", ["Wed 17:00"]),
        ("Set an alarm for 1 tonight.", ["Thu 01:00"]),
        ("Set an alarm for midnight on Friday.", ["Sat 00:00"]),
        ("Set an alarm for 7 am, no, 8 am.", ["Thu 08:00"]),
        ("Create one alarm for 330 pm and one for 8 pm", ["Wed 15:30", "Wed 20:00"]),
        ("Set alarms for one in the afternoon and ten at night", ["Thu 13:00", "Wed 22:00"]),
        ("Wake me in an hour.", ["Wed 15:05"]),
        ("Set a timer for 5 pm.", ["Wed 17:00"]),
    ],
)
def test_setting(house, text, alarms):
    house.say(text)
    assert house.alarms() == alarms


@pytest.mark.parametrize(
    ("text", "when", "label"),
    [
        ("to book a table for 4 at 6 pm", "Wed 18:00", "book a table for 4"),
        ("at 3 pm that the train is at 4 pm", "Wed 15:00", "the train is at 4 pm"),
        ("to buy Christmas presents tomorrow at 10 am", "Thu 10:00", "buy christmas presents"),
        ("about the Sunday roast on Saturday at 6pm", "Sat 18:00", "the sunday roast"),
        (
            "in an hour to cancel the timer and turn off the oven",
            "Wed 15:05",
            "cancel the timer and turn off the oven",
        ),
    ],
)
def test_a_reminder_keeps_its_own_words(house, text, when, label):
    house.say(f"Remind me {text}.")
    assert (house.alarms(), house.schedule.entries.alarms[0].label) == ([when], label)


@pytest.mark.parametrize(
    ("text", "question", "answer", "alarm"),
    [
        ("Set an alarm.", "For what time?", "6 am", "Thu 06:00"),
        ("Set an alarm for 7.", "7:00 AM or PM?", "In the evening.", "Wed 19:00"),
        ("Set an alarm for 8 am this weekend.", "On which day?", "Saturday.", "Sat 08:00"),
        ("Set an alarm for 7 am EST.", "For what time?", "noon", "Thu 12:00"),
        ("Remind me on Friday to call Sam.", "At what time?", "9 a.m.", "Fri 09:00"),
        (
            "Remind me 30 minutes before my meeting at 3 pm.",
            "When should I remind you?",
            "2:30 pm",
            "Wed 14:30",
        ),
    ],
)
def test_what_is_missing_is_asked_for(house, text, question, answer, alarm):
    assert (house.say(text), house.calls) == (question, [])
    house.say(answer)
    assert house.alarms() == [alarm]


@pytest.mark.parametrize(
    "when",
    ["7 am on February 30th", "7 am yesterday", "7 am on the last Friday of every month", "25 o'clock"],
)
def test_what_cannot_be_set_is_not(house, when):
    assert house.say(f"Set an alarm for {when}.")
    assert house.alarms() == []


@pytest.mark.parametrize(
    ("text", "alarms"),
    [
        ("No, 7:45.", ["Thu 07:45"]),
        ("PM.", ["Wed 19:30"]),
        ("And 8.", ["Thu 07:30", "Thu 08:00"]),
        ("Move my alarm 15 minutes later.", ["Thu 07:45"]),
        ("Cancel that.", []),
        ("Don't wake me tomorrow.", []),
        ("Did you cancel my alarm?", ["Thu 07:30"]),
        ("Cancel the 8 am alarm.", ["Thu 07:30"]),
        ("Disarm the alarm.", ["Thu 07:30"]),
    ],
)
def test_what_follows_a_setting(house, text, alarms):
    house.say("Set an alarm for 7:30 am.")
    house.say(text)
    assert house.alarms() == alarms


def test_choosing_among_several(house):
    house.say("Set alarms for 6 am, 7 am, 8 am and 9 am.")
    assert house.say("Cancel my alarm.").endswith("Which one?")
    house.say("The 8 o'clock one.")
    assert house.alarms() == ["Thu 06:00", "Thu 07:00", "Thu 09:00"]
    house.say("Cancel all my alarms except the 7 am.")
    assert house.say("What alarms do I have?") == "1 alarm: 7:00 AM tomorrow."


def test_a_repeating_alarm_outlives_a_snooze_a_stop_and_a_skip(house):
    house.say("Wake me at 7 on weekdays.")
    assert house.wait(17 * HOUR - 300) == "It's 7:00 AM. This is your alarm."
    assert house.say("Five more minutes.") == "Snoozed for 5 minutes."
    assert house.wait(299) is None
    assert house.wait(1)
    house.say("Turn off the alarm.")
    assert house.alarms() == ["Fri 07:00"]
    house.say("Cancel my alarm for tomorrow.")
    assert house.alarms() == ["Mon 07:00"]


def test_tomorrow_is_asked_about_just_after_midnight(embedder):
    house = Household(embedder, start=datetime(2027, 3, 11, 0, 30))
    assert (
        house.say("Wake me at 7 tomorrow.") == "It's past midnight. Do you mean today, Thursday, or Friday?"
    )
    house.say("Today.")
    assert house.alarms() == ["Thu 07:00"]


@pytest.mark.parametrize(
    ("evening", "text", "hours"),
    [
        (datetime(2027, 3, 27, 22), "Wake me at 7.", 8),
        (datetime(2027, 10, 30, 22), "Wake me at 7.", 10),
        (datetime(2027, 3, 27, 22), "Wake me in 9 hours.", 9),
        (datetime(2027, 3, 27, 22), "Set an alarm for 1:30 am.", 3.5),  # which that night does not have
        (datetime(2027, 10, 30, 22), "Set an alarm for 1:30 am every day.", 3.5),  # which it has twice
    ],
)
def test_across_a_change_of_clocks_it_rings_once_and_on_time(embedder, evening, text, hours):
    house = Household(embedder, start=evening)
    house.say(text)
    assert house.wait(hours * HOUR - 1) is None
    assert house.wait(1)
    house.schedule.dismiss()
    assert house.wait(HOUR) is None


def test_after_a_long_suspend_a_daily_alarm_is_missed_once(house):
    house.say("Wake me at 7 every day.")
    assert house.wait(72 * HOUR) == "You missed your alarm at 7:00 AM on Thursday, March 11th."
    assert house.wait(20) is None
    assert house.alarms() == ["Sun 07:00"]


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("to water the ferns every Friday at 6 pm until March 20", ["2027-03-12", "2027-03-19"]),
        ("every day at 9 am to water the ferns until Friday", ["2027-03-11", "2027-03-12"]),
        ("to water the ferns at 9 am every day for 2 days", ["2027-03-11", "2027-03-12"]),
        ("to water the ferns on the 31st of every month at 9 am", ["2027-03-31", "2027-04-30", "2027-05-31"]),
        ("monthly on the 10th at 9 am to water the ferns", ["2027-04-10", "2027-05-10", "2027-06-10"]),
        (
            "every year on February 29th at noon to water the ferns",
            ["2028-02-29", "2029-02-28", "2030-02-28"],
        ),
        ("to water the ferns every other Friday at 6 pm", ["2027-03-12", "2027-03-26", "2027-04-09"]),
        ("to water the ferns every 3 days at 6 pm", ["2027-03-10", "2027-03-13", "2027-03-16"]),
        ("to water the ferns every hour until 5 pm", ["2027-03-10", "2027-03-10"]),
        ("to water the ferns every day at 9 am until June", []),
    ],
)
def test_the_days_on_which_a_reminder_repeats(house, text, days):
    house.say(f"Remind me {text}.")
    rung_on = []
    while house.schedule.entries.alarms and len(rung_on) < 3:
        [reminder] = house.schedule.entries.alarms
        assert house.wait(reminder.due_at - house.now) == "Reminder: water the ferns."
        house.schedule.dismiss()
        rung_on.append(f"{datetime.fromtimestamp(house.now):%F}")
    assert rung_on == days


@pytest.mark.parametrize("day", ["on the 31st", "on the last day", "at the end"])
def test_a_reminder_for_the_end_of_every_month_starts_in_a_short_one(embedder, day):
    house = Household(embedder, start=datetime(2027, 2, 3, 9))
    house.say(f"Remind me {day} of every month at 5 pm to invoice.")
    [first] = house.schedule.entries.alarms
    assert (first.label, first.local) == ("invoice", datetime(2027, 2, 28, 17))
    assert first.after(first.due_at).local == datetime(2027, 3, 31, 17)
