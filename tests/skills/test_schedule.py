import json
import subprocess
import sys
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from backchat.errors import BackchatError
from backchat.skills.schedule import Ring, RunningTimer, Schedule
from backchat.skills.schedule.entries import Timer
from tests.skills.household import Household

# As the first release with timers wrote it. Every later one must read it.
VERSION_1 = """{"version": 1,
 "timers": [
  {"id": "a", "label": "pasta", "seconds": 600.0, "ends_at": 1804687800.0, "paused_left_s": 0.0},
  {"id": "b", "label": "", "seconds": 60.0, "ends_at": null, "paused_left_s": 45.0}],
 "alarms": [
  {"id": "c", "kind": "alarm", "label": "", "at": "2027-03-11T07:00:00", "weekdays": [3, 4], "every_s": 0.0},
  {"id": "d", "kind": "reminder", "label": "drink", "at": 1804691100.0, "weekdays": [], "every_s": 3600.0}
]}"""
WRITER = """
import sys
from pathlib import Path
from msgspec.structs import replace
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Timer, new_id

schedule = Schedule.open(Path(sys.argv[1]))
for _ in range(int(sys.argv[2])):
    timer = Timer(id=new_id(), seconds=60, ends_at=4e9)
    schedule.change(lambda entries: replace(entries, timers=(*entries.timers, timer)))
    print(flush=True)
"""


def writer(path, count):
    return subprocess.Popen([sys.executable, "-c", WRITER, path, str(count)], stdout=subprocess.PIPE)


def test_version_1_opens_whole(embedder, tmp_path):
    path = tmp_path / "timers.json"
    path.write_text(VERSION_1, "utf-8-sig")
    house = Household(embedder, path=path)
    assert house.schedule.running() == [RunningTimer("pasta", 300, False), RunningTimer("", 45, True)]
    assert house.alarms() == ["Thu 07:00", "Wed 15:05"]
    house.schedule.change(lambda entries: entries)
    assert json.loads(path.read_text()) == json.loads(VERSION_1)


def test_a_ring_repeats_and_then_gives_up(house):
    house.say("Set a tea timer for 1 minute.")
    house.now += 60
    assert house.schedule.ring_due() == Ring("Your tea timer is done.", "timer")
    rings = [second for second in range(1, 400) if house.wait(1)]
    assert rings == list(range(12, 301, 12))
    assert house.timers() == {}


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


def test_a_kill_in_the_middle_of_writing_loses_nothing_that_was_confirmed(tmp_path):
    path = tmp_path / "timers.json"
    with writer(path, 10**6) as process:
        for _ in range(20):
            process.stdout.readline()
        process.kill()
        confirmed = 20 + len(process.stdout.readlines())
    schedule = Schedule.open(path)
    assert len(schedule.running()) in (confirmed, confirmed + 1)
    schedule.change(lambda entries: replace(entries, timers=()))  # the dead process holds no lock
    assert Schedule.open(path).running() == []


def test_two_processes_lose_none_of_each_others(tmp_path):
    path = tmp_path / "timers.json"
    for process in [writer(path, 25), writer(path, 25)]:
        process.communicate()
    assert len(Schedule.open(path).running()) == 50


def test_a_change_by_another_process_is_followed(embedder, tmp_path):
    here, there = (Household(embedder, path=tmp_path / "timers.json") for _ in range(2))
    there.say("Set a timer for 5 minutes.")
    revision = here.schedule.revision
    here.wait(2)
    here.schedule.close()  # which waits for the reading
    assert (here.timers(), here.schedule.revision) == ({"5 minute": 298}, revision + 1)


def test_a_later_version_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "timers.json"
    path.write_text('{"version": 2}')
    with pytest.raises(BackchatError, match="later Backchat"):
        Schedule.open(path)
    assert path.read_text() == '{"version": 2}'


def test_a_timer_that_cannot_be_saved_still_rings(tmp_path, caplog):
    schedule = Schedule.open(tmp_path / "folder" / "timers.json", lambda: 100.0)
    (tmp_path / "folder").write_text("a file in its place")
    schedule.change(lambda entries: replace(entries, timers=(Timer(id="a", seconds=60, ends_at=100),)))
    assert schedule.ring_due().text == "Your 1 minute timer is done."
    assert "will not survive a restart" in caplog.text


@given(
    st.integers(0, len(VERSION_1)), st.integers(0, 12), st.sampled_from(["", "NaN", "9" * 30, "-1", "[", '"'])
)
def test_a_damaged_file_is_read_or_kept_aside(tmp_path_factory, at, removed, inserted):
    path = tmp_path_factory.mktemp("state") / "timers.json"
    damaged = VERSION_1[:at] + inserted + VERSION_1[at + removed :]
    path.write_text(damaged)
    try:
        schedule = Schedule.open(path, lambda: 1804700000.0)
    except BackchatError:
        assert json.loads(damaged)["version"] > 1
        return
    schedule.ring_due()
    schedule.close()
    assert [file.read_text() for file in path.parent.iterdir()] == [damaged]
