"""One wake phrase that several rooms hear, and what one room says to the others."""

import json
import time
from contextlib import ExitStack, suppress

import numpy as np
import pytest

from backchat.audio.samples import to_pcm16
from backchat.session import earshot, passes
from backchat.session.earshot import Earshot, Sound, Standing
from tests.rooms.support import KEY, joined, next_reply, reply_to
from tests.servers.support import PATIENCE_S, RATE, until
from tests.speech import spoken

pytestmark = pytest.mark.slow

BLOCK = RATE // 50
REQUEST = "Hey Gemma, set a timer for five minutes."


@pytest.fixture(autouse=True)
def patient_rooms(monkeypatch):
    """A slow machine must not look like a room that is stuck, or like a later phrase."""
    monkeypatch.setattr(passes, "_MOST_BEHIND_S", PATIENCE_S)
    monkeypatch.setattr(earshot, "_SAME_SOUND_S", 5)


def hear_together(sounds):
    """Streams each client's sound in real time until a reply has ended. Gives the events that each got."""
    events = {client: [] for client in sounds}
    deadline = time.monotonic() + PATIENCE_S
    for at in range(0, PATIENCE_S * RATE, BLOCK):
        for client, sound in sounds.items():
            mic = np.pad(sound[at : at + BLOCK], (0, BLOCK))[:BLOCK]
            client.send(to_pcm16(np.stack([mic, 0 * mic], axis=1)))
            with suppress(TimeoutError):
                while frame := client.recv(0):
                    events[client] += [json.loads(frame)] if isinstance(frame, str) else []
        if any(each["t"] == "end" and not each["cancelled"] for got in events.values() for each in got):
            break
        assert time.monotonic() < deadline
        time.sleep(BLOCK / RATE)
    return [[each["t"] for each in got] for got in events.values()]


def test_the_loudest_room_answers_though_its_sound_comes_last(start):
    with start() as server, ExitStack() as stack:
        far, near = (stack.enter_context(joined(server, room=name, wake=1)) for name in ("Hall", "Kitchen"))
        awake = stack.enter_context(joined(server, key=KEY))
        got = hear_together(
            {far: 0.3 * spoken(0.5, REQUEST, rate=RATE), near: spoken(0.7, REQUEST, rate=RATE)}
            | {awake: 0.4 * spoken(0.5, REQUEST, rate=RATE)}
        )
        assert [("wake" in each, "start" in each) for each in got] == [
            (False, False),
            (True, True),
            (False, False),
        ]
        assert [len(room.schedule.entries.timers) for room in server.rooms.of_household] == [0, 0, 1, 0]


def test_a_louder_room_that_hears_something_else_takes_nothing_away(start):
    with (
        start() as server,
        joined(server, room="Hall", wake=1) as hall,
        joined(server, room="Den", wake=1) as den,
    ):
        chatter = spoken(0.5, "We could take the early train tomorrow.", rate=RATE)
        got = hear_together({hall: 0.4 * spoken(0.5, REQUEST, rate=RATE), den: chatter})
        assert ["start" in each for each in got] == [True, False]


def test_a_phrase_is_given_once_and_a_later_one_is_free():
    rooms = Earshot()
    rooms.post("far", Sound(100.0, 0.01, 0))
    rooms.post("near", Sound(100.3, 0.1, 0))
    assert rooms.standing("far", 1.0, has_woken=True) is Standing.BEHIND
    rooms.post("near", Sound(100.3, 0.1, 1.0))
    assert rooms.standing("far", 1.0, has_woken=True) is Standing.FIRST
    assert rooms.standing("near", 2.0, has_woken=True) is Standing.BEATEN
    rooms.post("near", Sound(102.5, 0.1, 0))
    assert rooms.standing("near", 1.0, has_woken=True) is Standing.BEATEN  # said again, in the same turn
    rooms.post("far", None)
    rooms.post("near", Sound(110.0, 0.1, 0))
    assert rooms.standing("near", 1.0, has_woken=True) is Standing.FIRST


def test_an_announcement_leaves_a_room_asleep_and_reaches_no_stranger(start):
    with (
        start(fup_timeout=600) as server,
        joined(server, room="Kitchen") as kitchen,
        joined(server, room="Bedroom", wake=1) as bedroom,
        joined(server, room="Bedroom", key=KEY, is_stranger=True) as stranger,
    ):
        assert reply_to(kitchen, "Tell everyone dinner is ready.") == "I'll tell the bedroom."
        assert next_reply(bedroom) == "Announcement from the kitchen: Dinner is ready."
        assert until(bedroom, "sleep")
        assert "bedroom" not in reply_to(stranger, "Tell everyone dinner is ready.")
