"""Rooms over real sockets."""

import time
from datetime import datetime, timedelta

import pytest

from backchat.cli import main
from backchat.servers import host
from backchat.servers.access import Access
from backchat.servers.listening import listen
from backchat.servers.web.server import PageServer
from backchat.skills.rooms.directory import Joining
from backchat.wire import live
from tests.rooms.support import (
    FROM_AFAR,
    KEY,
    OTHER_KEY,
    dial_room,
    joined,
    keep_listening,
    next_reply,
    reply_to,
    send,
    set_alarm,
)
from tests.servers.support import ask, close_code, dial, kinds, until

pytestmark = pytest.mark.slow


def test_a_page_s_alarm_outlives_the_call_and_the_server_and_it_is_warned_once(start):
    with start() as server, joined(server, key=KEY, page=1, is_stranger=True) as page:
        assert page.ready["room"] == {"name": "", "household": False}
        assert "page must stay open" in reply_to(page, "Set an alarm for 7:30 AM on weekdays.")
        assert reply_to(page, "Set an alarm for 9 AM on weekends.") == "Alarm set for 9:00 AM on weekends."
    with start() as server:
        with joined(server, key=KEY, page=1, is_stranger=True) as page:
            [weekdays] = [item for item in page.items if item["repeats"] == "on weekdays"]
            rings = [datetime.fromtimestamp(each["due_at"]) for each in (weekdays, *weekdays["later"])]
            assert len(set(rings)) == 8 and all(f"{at:%H:%M}" == "07:30" and at.weekday() < 5 for at in rings)
            assert weekdays["in_s"] == pytest.approx(weekdays["due_at"] - time.time(), abs=60)
            send(page, "remove", id=weekdays["id"])
            assert [item["repeats"] for item in until(page, "schedule")[-1]["items"]] == ["on weekends"]
        with joined(server, key=OTHER_KEY, is_stranger=True) as other:
            assert other.items == []


def test_a_caller_with_no_room_is_warned_and_gets_no_new_events(start):
    with start() as server, dial(server.url) as caller:
        assert "room" not in until(caller, "ready")[-1]
        assert reply_to(caller, "Set an alarm for 9 AM.").endswith("It ends with this call.")
        send(caller, "name", s="Study")
        assert kinds(until(caller, "refused")) == ["refused"]


def test_a_ring_is_shown_and_a_verb_ends_it_in_mid_sentence(start):
    with start() as server, joined(server, room="Bedroom") as client:
        set_alarm(server.rooms.of_household[-1], 0, kind="reminder", label="water all the plants " * 8)
        before = until(client, "start")
        assert before[-2] == {"t": "ring", "ids": ["a1"]}
        assert [each for each in before if each["t"] == "schedule"][-1]["items"][0]["ringing"]
        send(client, "dismiss")
        after = until(client, "end")
        assert after[-1]["cancelled"]
        # The schedule's change may be told before or after the end.
        told = [each for each in after if isinstance(each, dict) and each["t"] == "schedule"]
        assert (told or until(client, "schedule"))[-1]["items"] == []


def test_a_ring_in_an_empty_room_is_told_as_missed_on_return(start):
    with start() as server:
        room = server.rooms.join(Joining(True, key=KEY))
        set_alarm(room, -3600, label="work")
        with joined(server, key=KEY, page=1) as page:
            assert next_reply(page).startswith("You missed your alarm")
        assert not room.schedule.entries.pending


def test_a_ring_that_the_client_gave_itself_is_not_given_again(start):
    with start() as server:
        room = server.rooms.join(Joining(True, "Bedroom"))
        daily = set_alarm(room, 0, at=datetime.now() - timedelta(days=1, hours=1), every_days=1)
        once = set_alarm(room, -20.5, id="b")
        rang = [
            f"a1@{int(daily.due_at)}",
            f"a1@{int(daily.after(daily.due_at + 1).due_at)}",
            f"b@{int(once.due_at)}",
        ]
        for _ in range(2):
            with joined(server, room="Bedroom", wake=1, rang=",".join(rang)) as client:
                assert client.ready["wake"]
                assert [round(item["in_s"] / 3600) for item in client.items] in ([22], [23], [24])
        assert not room.schedule.entries.missed
        with dial_room(server, room="Bedroom", rang="a1@soon") as client:
            assert close_code(client) == live.NOT_ALLOWED


def test_the_newest_connection_has_the_room(start):
    with start() as server, joined(server, key=KEY) as stale, joined(server, key=KEY) as fresh:
        assert close_code(stale) == live.REPLACED
        send(fresh, "name", s="Study")
        assert until(fresh, "room")[-1] == {"t": "room", "name": "Study", "household": True}


def test_rooms_need_no_place_and_lose_none_to_a_caller(start, monkeypatch):
    monkeypatch.setattr(host, "LONG_SILENCE_S", 0)
    with (
        start("Paris.", web_sessions=1, web_rooms=2) as server,
        joined(server, room="Bedroom") as bedroom,
        joined(server, room="Hall"),
    ):
        with dial_room(server, room="Attic") as one_too_many:
            assert close_code(one_too_many) == 1013
        with dial_room(server, key=KEY) as browser:
            assert "room" not in until(browser, "ready")[-1]
            assert reply_to(bedroom, "What is the capital of France?") == "Paris."


def test_only_the_pass_lets_another_machine_into_the_household(start, capsys):
    def sees_the_household(**query):
        with joined(server, room="Bedroom", key=KEY, page=1, is_stranger=True, **query) as client:
            has_list = bool(until(client, "lists")[-1]["items"])
            assert client.ready["room"]["household"] == has_list
            return has_list

    def is_refused(**query):
        with dial_room(server, room="Bedroom", is_stranger=True, **query) as client:
            return close_code(client) == live.NOT_ALLOWED

    with start() as server:
        with joined(server, room="Kitchen") as kitchen:
            reply_to(kitchen, "Add bananas to the shopping list.")
        assert is_refused() and is_refused(**{"pass": "0" * 32}) and not sees_the_household()
        assert main.run(["invite"]) == 0
        invited = {"pass": capsys.readouterr().out.strip().removeprefix("&pass=")}
        assert sees_the_household(**invited)
        assert main.run(["invite", "--new"]) == 0
        assert is_refused(key=KEY, **invited)


def test_the_relay_passes_a_room_on_but_lends_its_own_pass_to_no_stranger(start, capsys):
    main.run(["invite"])
    with start() as server, listen("127.0.0.1", 0) as listener:
        url = f"{server.url}?t=x{capsys.readouterr().out.strip()}"
        with PageServer(listener, Access("127.0.0.1", None), url) as page:
            relayed = page.link("127.0.0.1").replace("http", "ws") + f"api/live?room=Tom+%26+Al&key={KEY}"
            for headers in ({}, FROM_AFAR):
                with dial(relayed, additional_headers=headers) as client:
                    assert until(client, "ready")[-1]["room"] == {
                        "name": "Tom & Al",
                        "household": not headers,
                    }


def test_a_page_is_told_of_a_failure_and_of_what_is_forgotten(start):
    def fail(_):
        raise RuntimeError

    with start("Paris.", fail) as server, joined(server, key=KEY, page=1) as page:
        reply_to(page, "What is the capital of France?")
        ask(page, "Who wrote Emma?")
        assert until(page, "end")[-1]["failed"]
        ask(page, "Start over.")
        keep_listening(page)
        assert until(page, "remembered")[-1]["turns"] == 0
