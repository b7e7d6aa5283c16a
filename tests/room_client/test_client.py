"""`backchat room` on a real sound server, against a scripted assistant whose clips are tones."""

import base64
import socket

import numpy as np
import pytest

from backchat.audio.samples import from_pcm16, to_pcm16
from tests.pulse import PulseServer
from tests.room_client.support import Network, has_pitch, room_client, say
from tests.web.support import Scripted, entry, event, tone, until

pytestmark = pytest.mark.slow

AWAY_HZ, LOST_HZ, NO_SNOOZE_HZ, ALARM_HZ = 500, 700, 1500, 2000


@pytest.fixture(scope="module")
def pulse():
    with PulseServer() as server:
        server.add_room(echo_db=-6)
        yield server


@pytest.fixture
def scripted():
    with Scripted() as assistant:
        assistant.ready |= {"room": {"name": "Bedroom", "household": True}, "wake": "hey gemma"}
        yield assistant


def give_clips(scripted, folder, **pitches_hz):
    pitches_hz |= {"away": AWAY_HZ, "lost": LOST_HZ, "no-snooze": NO_SNOOZE_HZ}
    until(lambda: {asked["id"] for asked in scripted.asked} == set(pitches_hz))
    for name, hz in pitches_hz.items():
        scripted.send(event("clip", id=name, pcm=base64.b64encode(to_pcm16(tone(hz, 0.5))).decode()))
    until(lambda: len(list(folder.rglob("*.pcm"))) == len(pitches_hz))


def channels(scripted):
    sent = b"".join(frame for frame in scripted.frames if isinstance(frame, bytes))
    return from_pcm16(sent).reshape(-1, 2).T


def test_it_sends_the_microphone_beside_what_it_plays_and_drops_what_is_cut(pulse, scripted, tmp_path):
    with room_client(pulse, tmp_path, scripted.url + "?pass=abc", "--area", "Upstairs") as client:
        client.printed('(joined) .*; say "hey gemma"')
        assert scripted.query.items() >= {"room": "Bedroom", "area": "Upstairs", "pass": "abc"}.items()
        scripted.send("[]", '{"t":"schedule","items":3}', event("new"), b"\0")
        scripted.send(*[to_pcm16(tone(1000, 10))] * 12)  # more than the patience
        until(lambda: (np.abs(channels(scripted)) > 0.1).sum(axis=1).min() > 2400)
        microphone_at, reference_at = (np.abs(channels(scripted)) > 0.1).argmax(axis=1)
        assert reference_at < microphone_at  # or no canceller could use it
        scripted.send(event("end", cancelled=True))
        until(lambda: not channels(scripted)[1, -2400:].any())


def test_it_says_when_a_request_is_lost_and_when_the_server_is_away(pulse, scripted, tmp_path):
    with (
        Network(scripted.url) as network,
        room_client(pulse, tmp_path, network.url) as client,
        pulse.record() as speaker,
    ):
        give_clips(scripted, tmp_path)
        scripted.send(event("eou"), to_pcm16(tone(1000, 0.3)))
        until(lambda: has_pitch(speaker.audio, 1000))
        network.is_silent = True
        until(lambda: has_pitch(speaker.audio, LOST_HZ))
        assert not has_pitch(speaker.audio, AWAY_HZ)
        say(pulse, 1, "Hey Gemma, what time is it?")
        until(lambda: has_pitch(speaker.audio, AWAY_HZ))
        network.is_silent = False
        client.printed(r"(?s)(joined).*trying again.*joined")


def test_it_rings_alone_after_a_restart_and_tells_the_server_once_a_voice_has_stopped_it(
    pulse, scripted, tmp_path
):
    with Network(scripted.url) as network, pulse.record() as speaker:
        with room_client(pulse, tmp_path, network.url) as client:
            client.printed("(joined)")
            key, alarm = scripted.query["key"], entry("alarm", "", 1)
            scripted.send(event("schedule", items=[alarm, entry("errand", "Turn off the lamp", 1)]))
            give_clips(scripted, tmp_path, **{alarm["id"]: ALARM_HZ})
            until(lambda: list(tmp_path.rglob("rings.json")))
        assert not has_pitch(speaker.audio, ALARM_HZ)  # that was the server's to ring
        network.is_silent = True
        with room_client(pulse, tmp_path, network.url) as client:
            until(lambda: has_pitch(speaker.audio, ALARM_HZ))
            say(pulse, 1.5, "Okay, stop it.")
            until(lambda: has_pitch(speaker.audio, NO_SNOOZE_HZ))
            network.is_silent = False
            client.printed("(joined)")
            assert scripted.query["rang"] == f"{alarm['id']}@{alarm['due_at']}"
            assert scripted.query["key"] == key
            scripted.send(event("schedule", items=[]))
            until(lambda: len(list(tmp_path.rglob("*.pcm"))) == 3)
            earlier = scripted.connection
            earlier.socket.shutdown(socket.SHUT_RDWR)
            until(lambda: scripted.connection is not earlier)
            assert "rang" not in scripted.query


def test_a_refusal_ends_it_with_the_reason(pulse, tmp_path):
    class Refusing(Scripted):
        def _answer(self, connection):
            connection.close(4003, "The pass is wrong.\x1b[2J")

    with Refusing() as server, room_client(pulse, tmp_path, server.url + "?t=s3cret") as client:
        until(lambda: client.process.poll() == 1)
    assert client.log.read_text().endswith(": The pass is wrong.[2J\n")
    assert "s3cret" not in client.log.read_text()
