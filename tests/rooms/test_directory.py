"""Who may join which room, how many there may be, and what is stored of them."""

import json
import re
import time
from contextlib import closing

import pytest

from backchat.brain.brain import ToolSchema
from backchat.cli import main
from backchat.errors import BackchatError
from backchat.session.caretaker import Caretaker
from backchat.settings.load import load
from backchat.skills.rooms import directory
from backchat.skills.rooms.directory import Joining, NoRoomLeft, NotAllowed, Rooms
from backchat.skills.schedule.entries import Errand, StoredCall
from backchat.tools.tool import Effects, Tool
from tests.pulse import wait_until
from tests.rooms.support import KEY, OTHER_KEY, set_alarm


def opened(folder, **flags):
    settings = load(None, {}, {"--" + name.replace("_", "-"): value for name, value in flags.items()})
    return closing(Rooms(settings, folder))


def test_a_room_is_found_again_by_its_name_or_its_key_and_the_key_is_not_stored(folder):
    with opened(folder) as rooms:
        set_alarm(rooms.join(Joining(True, "The Bedroom", area="Upstairs")), 600, label="work")
        browser = rooms.join(Joining(False, key=KEY))
        set_alarm(browser, 600, label="train")
        rooms.rename(browser, "Mine")
    with opened(folder) as rooms:
        bedroom, browser = rooms.join(Joining(True, " bedroom")), rooms.join(Joining(False, key=KEY))
        assert (bedroom.area, bedroom.schedule.entries.alarms[0].label) == ("Upstairs", "work")
        assert (browser.name, browser.schedule.entries.alarms[0].label) == ("Mine", "train")
        assert not rooms.join(Joining(False, key=OTHER_KEY)).schedule.entries.alarms
        assert rooms.of_household == [rooms.own, bedroom]
    assert all(json.loads(file.read_text())["version"] == 1 for file in folder.rglob("*.json"))
    assert not any(KEY in file.name + file.read_text() for file in folder.rglob("*.json"))


def test_alarms_outlive_the_list_of_rooms(folder):
    with opened(folder) as rooms:
        set_alarm(rooms.join(Joining(True, key=KEY)), 600)
    (folder / "rooms.json").write_text('{"version": 1, "rooms": [{"id": "../../x"}, {"id": "key-')
    with opened(folder) as rooms:
        assert rooms.of_household == [rooms.own]
        assert rooms.join(Joining(True, key=KEY)).schedule.entries.alarms


def test_a_later_release_s_rooms_are_left_alone(folder):
    folder.mkdir()
    (folder / "rooms.json").write_text('{"version": 2}')
    with pytest.raises(BackchatError, match="later Backchat"):
        opened(folder)


def test_the_first_release_s_timers_are_the_machine_s_own_room(folder):
    folder.mkdir()
    timer = {"id": "a", "label": "tea", "seconds": 60, "ends_at": 4e9, "paused_left_s": 0}
    (folder / "timers.json").write_text(json.dumps({"version": 1, "timers": [timer], "alarms": []}))
    with opened(folder, home_area="Kitchen") as rooms:
        assert rooms.own.schedule.entries.timers[0].label == "tea"
        assert rooms.join(Joining(True, "kitchen")) is rooms.own
    with opened(folder, dev_room="Hall", web_mic=True) as rooms, pytest.raises(NotAllowed, match="own room"):
        rooms.join(Joining(True, "hall"))


@pytest.mark.parametrize(
    "joining",
    [
        Joining(False, "Bedroom"),
        Joining(True, key="short"),
        Joining(True, key=f"../{KEY}"),
        Joining(True, "x" * 41),
        Joining(True, "\x1b[2J"),
        Joining(True, "..."),
        Joining(True, " "),
    ],
)
def test_what_is_not_allowed_makes_no_room(folder, joining):
    with opened(folder) as rooms, pytest.raises(NotAllowed):
        rooms.join(joining)
    assert not folder.exists()


def test_a_name_opens_neither_the_household_s_room_to_a_stranger_nor_a_browser_s_to_anyone():
    with opened(None) as rooms:
        bedroom = rooms.join(Joining(True, "Bedroom"))
        stranger = rooms.join(Joining(False, "Bedroom", KEY))
        assert stranger is not bedroom and not stranger.is_household
        browser = rooms.join(Joining(True, key=OTHER_KEY))
        with pytest.raises(NotAllowed, match="Another room"):
            rooms.rename(browser, "bedroom")
        rooms.rename(browser, "Study")
        assert browser.area == "Study"
        assert rooms.join(Joining(True, "Study")) is not browser and browser.name == ""


def test_a_client_that_is_let_into_the_household_brings_its_alarms(folder):
    with opened(folder) as rooms:
        as_stranger = rooms.join(Joining(False, "Bedroom", KEY))
        alarm = set_alarm(as_stranger, 600)
        rooms.leave(as_stranger)
        assert rooms.join(Joining(True, "Bedroom", KEY)).schedule.entries.alarms == (alarm,)
    assert len(list(folder.glob("rooms/*.json"))) == 1


def test_rooms_are_bounded_and_only_an_empty_or_forsaken_one_makes_way(folder, monkeypatch):
    with opened(folder, web_rooms=2) as rooms:
        kept = rooms.join(Joining(False, key=KEY))
        set_alarm(kept, 600)
        rooms.leave(kept)
        for letter in "abcde":
            rooms.leave(rooms.join(Joining(False, key=letter * 22)))
        rooms.join(Joining(False, key="e" * 22))
        with pytest.raises(NoRoomLeft):
            rooms.join(Joining(False, key=OTHER_KEY))
        assert rooms.join(Joining(True, "Bedroom")) and list(folder.glob("rooms/key-*"))
        later = directory._today() + 31
        monkeypatch.setattr(directory, "_today", lambda: later)
        rooms.join(Joining(False, key=OTHER_KEY))
        assert not list(folder.glob("rooms/key-*"))
    assert len(json.loads((folder / "rooms.json").read_text())["rooms"]) == 3


def test_stored_shows_exports_and_erases_rooms(folder, capsys):
    with opened(folder) as rooms:
        set_alarm(rooms.join(Joining(True, "Bedroom")), 600, label="work")
        set_alarm(rooms.join(Joining(False, key=KEY)), 600, label="train")
    assert main.run(["stored", "show", "rooms"]) == 0
    assert re.search(
        r"Bedroom:\n +alarm, work.*\n +a browser, a stranger's:\n +alarm, train", capsys.readouterr().out
    )
    assert main.run(["stored", "export"]) == 0
    exported = json.loads(capsys.readouterr().out)["rooms"]
    assert exported["timers"][exported["rooms"][0]["id"]]["alarms"][0]["label"] == "work"
    assert main.run(["stored", "erase", "--yes"]) == 0
    left = "".join(file.read_text() for file in folder.rglob("*.json"))
    assert not any(word in left for word in ("Bedroom", "work", "train"))


def test_what_was_put_off_is_done_in_an_empty_room_and_a_failure_is_kept_for_its_return():
    def feed(arguments):
        if arguments["pet"] == "fish":
            raise BackchatError("The feeder is jammed.")
        fed.append(arguments["pet"])
        return "Fed."

    def errand(pet):
        call = StoredCall("feed", json.dumps({"pet": pet}))
        return Errand(id=pet, summary=f"Feed the {pet}", calls=(call,), at=time.time())

    fed, tool = [], Tool(ToolSchema("feed", "Feed a pet.", {"type": "object"}), feed, Effects.ALLOWED)
    with opened(None) as rooms, closing(Caretaker(rooms, lambda _: [tool])):
        room = rooms.join(Joining(True, key=KEY))
        room.schedule.change(lambda entries: entries.putting([errand("cat"), errand("fish")]))
        wait_until(lambda: room.schedule.entries.missed)
        assert fed == ["cat"] and [each.id for each in room.schedule.entries.missed] == ["fish"]
        assert not room.schedule.entries.errands
