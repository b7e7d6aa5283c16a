import json
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.errors import BackchatError
from backchat.skills.schedule import Ring, RunningTimer, Schedule
from backchat.skills.schedule.clock import ClockWatch
from tests.skills.household import Household

# Written by the first release with timers. Every later one must read it.
VERSION_1 = Path(__file__).with_name("timers_version_1.json").read_text()
HOUR, DAY = 3600, 86400


class Clocked(Household):
    """Its wall clock can be set."""

    def __init__(self, embedder, path=None):
        self.error_s = 0
        with patch("backchat.skills.schedule.schedule.ClockWatch", self._watch):
            super().__init__(embedder, path=path)

    def set_clock(self, step_s):
        self.error_s += step_s
        return self.wait(step_s)

    def _watch(self, wall, _):
        return ClockWatch(wall, lambda: self.now - self.error_s)


def test_version_1_opens_whole(embedder, tmp_path):
    path = tmp_path / "timers.json"
    path.write_text(VERSION_1, "utf-8-sig")
    house = Household(embedder, path=path)
    assert house.schedule.running() == [RunningTimer("pasta", 300, False), RunningTimer("", 45, True)]
    assert house.alarms() == ["Thu 07:00", "Wed 15:05", "Sat 17:30"]
    house.schedule.change(lambda entries: entries)
    stored, released = json.loads(path.read_text()), json.loads(VERSION_1)
    added = {"every_days": 0, "every_months": 0, "month_day": 0, "until": None, "planned_at": None}
    assert stored["version"] == 1
    assert stored["timers"] == released["timers"]
    assert stored["alarms"] == [alarm | added for alarm in released["alarms"]]
    assert not list(tmp_path.glob("*damaged*"))


def test_a_ring_repeats_and_then_gives_up(house):
    house.say("Set a tea timer for 1 minute.")
    house.now += 60
    [timer] = house.schedule.entries.timers
    assert house.schedule.ring_due() == Ring("Your tea timer is done.", "timer", (timer.id,))
    rings = [second for second in range(1, 400) if house.wait(1)]
    assert rings == list(range(12, 301, 12))
    assert house.timers() == {}
    assert [timer.label for timer in house.schedule.entries.missed] == ["tea"]


def test_a_missed_reminder_outlives_a_restart_and_a_daily_one_is_kept_once(embedder, tmp_path):
    house = Household(embedder, path=tmp_path / "timers.json")
    house.say("Remind me in an hour to call Sam.")
    house.say("Wake me at 7 every day.")
    for _ in range(3):
        assert house.wait(DAY) and not house.wait(400)
    house.schedule.close()
    schedule = Schedule.open(tmp_path / "timers.json", lambda: house.now)
    reminder, alarm = schedule.entries.missed
    assert "call sam" in schedule.missed_ring(reminder).text.lower()
    assert schedule.missed_ring(alarm).text == "You missed your alarm at 7:00 AM today."


def test_a_ring_that_was_never_dismissed_is_missed_after_a_restart(embedder, tmp_path):
    path = tmp_path / "timers.json"
    first = Household(embedder, path=path)
    first.say("Set a tea timer for 5 minutes.")
    assert first.wait(300)
    first.schedule.close()
    second = Household(embedder, start=datetime(2027, 3, 10, 14, 30), path=path)
    assert second.wait(0) == "You missed your tea timer. It was done 20 minutes ago."
    assert second.schedule.dismiss()
    second.schedule.close()
    assert Schedule.open(path).running() == []


def test_a_change_by_another_process_is_followed(embedder, tmp_path):
    here, there = (Household(embedder, path=tmp_path / "timers.json") for _ in range(2))
    there.say("Set a timer for 5 minutes.")
    revision = here.schedule.revision
    here.wait(2)
    here.schedule.close()  # which waits for the reading
    assert (here.timers(), here.schedule.revision) == ({"5 minute": 298}, revision + 1)


@pytest.fixture
def unwritable(embedder, tmp_path):
    """A house with a timer and an alarm, whose file can no longer be replaced."""
    house = Household(embedder, path=tmp_path / "timers.json")
    house.say("Set a tea timer for 1 minute.")
    house.say("Set an alarm for 7 am.")
    (tmp_path / "timers.json.partial").mkdir()
    return house


@pytest.mark.parametrize("text", ["Set an alarm for 8 am.", "Cancel my alarm.", "Set a timer for an hour."])
def test_a_change_that_cannot_be_saved_is_not_claimed(unwritable, text):
    before = unwritable.schedule.entries
    unwritable.say("Pause the timer.")  # this fault shows only when it is met
    assert unwritable.say(text) == "I couldn't save that, so nothing changed."
    assert unwritable.schedule.entries == before


def test_a_disk_that_is_known_to_be_full_gets_no_reply_ahead_of_the_save(embedder, tmp_path):
    with patch("shutil.disk_usage", return_value=SimpleNamespace(free=0)):
        house = Household(embedder, path=tmp_path / "timers.json")
    assert house.dialogue.decide("Set an alarm for 8 am.").say == ""
    house.wait(1)
    house.schedule.close()
    assert "8:00 AM" in house.dialogue.decide("Set an alarm for 8 am.").say


def test_a_ring_stops_though_that_cannot_be_saved_and_a_snooze_that_fails_leaves_it_ringing(unwritable):
    assert unwritable.wait(60)
    unwritable.say("Snooze.")
    assert unwritable.wait(12)
    assert unwritable.schedule.dismiss()
    assert not unwritable.wait(12)


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_daily_alarm_rings_tomorrow_after_a_month_of_error(embedder, tmp_path, is_stopped):
    house = Clocked(embedder, tmp_path / "timers.json")
    house.say("Wake me at 7 every day.")
    assert house.set_clock(30 * DAY)
    if is_stopped:
        house.schedule.dismiss()
    house.wait(20)
    house.schedule.close()
    restarted = Household(embedder, path=tmp_path / "timers.json")
    assert not restarted.schedule.entries.missed
    assert restarted.wait(17 * HOUR - 300) == "It's 7:00 AM. This is your alarm."


def test_correcting_the_clock_brings_back_what_it_had_rung_or_put_off(embedder):
    house = Clocked(embedder)
    house.say("Set a tea timer for 10 minutes.")
    house.say("Set an alarm for 5 pm.")
    house.set_clock(30 * DAY)
    house.wait(60)
    house.say("Wake me at 7 every day.")
    house.say("Set a rice timer for 20 minutes.")
    assert not house.set_clock(-30 * DAY)
    assert house.timers() == {"tea": 540, "rice": 1200}
    assert sorted(house.alarms()) == ["Thu 07:00", "Wed 17:00"]
    assert house.wait(17 * HOUR - 360).count("alarm") == 2


def test_setting_the_clock_back_lengthens_no_timer_even_with_two_processes(embedder, tmp_path):
    first = Clocked(embedder, tmp_path / "timers.json")
    first.say("Set a tea timer for 10 minutes.")
    first.say("Remind me in 20 minutes to call Sam.")
    second = Clocked(embedder, tmp_path / "timers.json")
    for house in (first, second):
        house.set_clock(-HOUR)
        house.schedule.close()
        assert (house.timers(), house.alarms()) == ({"tea": 600}, ["Wed 13:25"])


def test_a_skipped_ring_stays_skipped_when_the_clock_is_nudged(embedder):
    house = Clocked(embedder)
    house.say("Wake me at 7 every day.")
    house.tools["alarm.skip"].run({})
    house.set_clock(-5)
    assert house.alarms() == ["Fri 07:00"]


@given(
    st.integers(0, len(VERSION_1)), st.integers(0, 12), st.sampled_from(["", "NaN", "9" * 30, "-1", "[", '"'])
)
def test_a_damaged_file_is_read_or_kept_aside(tmp_path_factory, at, removed, inserted):
    path = tmp_path_factory.mktemp("state") / "timers.json"
    damaged = VERSION_1[:at] + inserted + VERSION_1[at + removed :]
    path.write_text(damaged)
    try:
        schedule = Schedule.open(path, lambda: 1804687500.0)
    except BackchatError:
        assert json.loads(damaged)["version"] > 2
        return
    schedule.ring_due()
    schedule.close()
    assert damaged in [file.read_text() for file in path.parent.iterdir()]
    if '"timers": [' in damaged and '"alarms": [' in damaged:
        assert len(schedule.entries.pending) >= 3  # the damage may span two of the five


def test_the_version_is_raised_only_while_the_first_release_would_misread_the_file(embedder, tmp_path):
    path = tmp_path / "timers.json"
    house = Household(embedder, path=path)
    house.say("Remind me to pay the rent on the 1st of every month at 9 am.")
    assert json.loads(path.read_text())["version"] == 2
    assert Schedule.open(path, lambda: house.now).entries == house.schedule.entries
    house.say("Cancel it.")
    assert json.loads(path.read_text())["version"] == 1
