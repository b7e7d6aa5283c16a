"""A Realtime client whose loudspeaker reaches its microphone, over a real socket."""

import base64
import json
import time
from contextlib import suppress

import pytest

from backchat.audio.room import Room, room_response
from backchat.audio.samples import SampleQueue, from_pcm16, to_pcm16
from tests.servers.realtime_client import PATIENCE_S, RATE, RealtimeClient
from tests.servers.support import no_hurry, served  # noqa: F401
from tests.speech import say

pytestmark = pytest.mark.slow

FRAME_S = 0.04
SHORT, LONG = "Shall I go ahead?", "I can't do or check that from here. Shall I go ahead?"
TRANSCRIBED = "conversation.item.input_audio_transcription.completed"


class Speakerphone:
    """Plays what it is sent into a room, and streams that room's microphone in real time."""

    def __init__(self, client, delay_s, mutes):
        """One that `mutes` sends nothing while a response is under way."""
        self.events, self.voice = [], SampleQueue()
        self._client, self._mutes, self._speaker = client, mutes, SampleQueue()
        self._room = Room(RATE, -6, room_response(RATE, delay_s))

    def all(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def stream(self, seconds, until=None):
        began = time.monotonic()
        for frame in range(1, round(seconds / FRAME_S)):
            with suppress(TimeoutError):
                while True:
                    self._take(self._client.socket.recv(max(0, began + frame * FRAME_S - time.monotonic())))
            samples = round(FRAME_S * RATE)
            mic = self._room.process(self._speaker.pop_padded(samples)) + self.voice.pop_padded(samples)
            if not (self._mutes and len(self.all("response.created")) > len(self.all("response.done"))):
                self._client.append(to_pcm16(mic))
            if until and self.all(until):
                return

    def _take(self, message):
        self.events.append(event := json.loads(message))
        if event["type"] == "response.output_audio.delta":
            self._speaker.push(from_pcm16(base64.b64decode(event["delta"])))


@pytest.mark.parametrize(
    ("question", "interrupts", "mutes", "delay_s"),
    [
        (SHORT, False, False, 0.6),
        (SHORT, True, False, 1.2),
        (SHORT, True, True, 0.8),
        (LONG, True, True, 0.8),
    ],
)
def test_the_echo_of_a_question_is_no_answer_and_a_persons_is(engines, question, interrupts, mutes, delay_s):
    answer = say("Yes, please.", RATE)
    with served(engines, question) as server, RealtimeClient(server.realtime_url, []) as client:
        client.update(instructions="Play a butler.")
        client.detect_turns({"type": "server_vad", "interrupt_response": interrupts})
        phone = Speakerphone(client, delay_s, mutes)
        phone.stream(0.5)
        client.send("response.create")
        phone.stream(PATIENCE_S, until="response.done")
        phone.stream(delay_s + 1.5)
        phone.voice.push(answer)
        phone.stream(PATIENCE_S, until=TRANSCRIBED)
    assert phone.all("response.done")[0]["response"]["status"] == "completed"
    assert phone.all(TRANSCRIBED)[0]["transcript"].lower().startswith("yes")
