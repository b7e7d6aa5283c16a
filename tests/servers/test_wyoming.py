import asyncio
import gc
import json
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from wyoming import asr, audio, info, ping, tts, wake
from wyoming.event import Event, read_event, write_event

from backchat.audio.samples import to_pcm16
from backchat.servers.wyoming import server as wyoming_server
from backchat.servers.wyoming.listening import AudioInput
from backchat.servers.wyoming.server import WyomingServer
from tests.home.real_home import wait_until
from tests.speech import spoken


@pytest.fixture(scope="module")
def server(engines):
    with WyomingServer(engines, "127.0.0.1", 0) as serving:
        yield serving


class WyomingLine:
    def __init__(self, connection):
        self.connection, self.file = connection, connection.makefile("rwb")

    def send(self, *messages):
        for message in messages:
            write_event(message if isinstance(message, Event) else message.event(), self.file)

    def stream(self, samples, rate=16_000, channels=1):
        self.send(audio.AudioStart(rate, 2, channels))
        for start in range(0, len(samples), rate // 10):
            block = np.repeat(samples[start : start + rate // 10], channels)
            self.send(audio.AudioChunk(rate, 2, channels, to_pcm16(block), timestamp=start * 1000 // rate))

    def receive(self):
        return read_event(self.file)

    def until(self, kind):
        events = [self.receive()]
        while events[-1].type != kind:
            events.append(self.receive())
        return events


@contextmanager
def connected(port):
    with socket.create_connection(("127.0.0.1", port), timeout=120) as connection:
        line = WyomingLine(connection)
        try:
            yield line
        finally:
            with suppress(OSError):
                line.file.close()


def transcript_of(server, samples, **format):
    with connected(server.port) as line:
        line.send(asr.Transcribe(language="en-US"))
        line.stream(samples, **format)
        line.send(audio.AudioStop())
        return line.receive().data["text"].lower()


def reply_to(server, text, conversation_id=None):
    with connected(server.port) as line:
        line.send(asr.Transcript(text, context={"conversation_id": conversation_id}))
        return line.receive()


def test_it_offers_all_four_services_and_no_control_of_the_home(server):
    with connected(server.port) as line:
        line.send(info.Describe())
        offer = info.Info.from_event(line.receive())
    assert not offer.asr[0].requires_external_vad
    assert offer.tts[0].supports_synthesize_streaming
    assert offer.wake[0].models[0].phrase.lower() == "hey gemma"
    assert not offer.handle[0].supports_home_control


def test_the_transcript_comes_at_the_end_of_the_turn_with_no_audio_stop(server):
    with connected(server.port) as line:
        line.send(asr.Transcribe())
        line.stream(spoken(0.3, "What is the capital of France?", 5))
        assert "capital of france" in line.receive().data["text"].lower()


def test_four_callers_at_once_each_get_their_own_words(server):
    cities = ["London", "Paris", "Berlin", "Madrid"]
    clips = [spoken(0.2, f"What time is it in {city}?") for city in cities]
    with ThreadPoolExecutor(4) as pool:
        heard = list(pool.map(lambda clip: transcript_of(server, clip), clips))
    assert [text.split()[-1].strip("?.") for text in heard] == [city.lower() for city in cities]


def test_another_format_a_lone_stop_and_silence(server):
    assert "tell me a joke" in transcript_of(
        server, spoken("Tell me a joke.", rate=48_000), rate=48_000, channels=2
    )
    assert "never mind" in transcript_of(server, spoken(0.2, "Never mind.")).replace(
        "nevermind", "never mind"
    )
    with connected(server.port) as line:
        line.stream(spoken(12))
        assert line.receive().data["text"] == ""


def test_loud_stereo_is_mixed_without_clipping():
    loud = 0.9 * np.sin(np.arange(1600, dtype=np.float32) / 10)
    chunk = audio.AudioChunk(16_000, 2, 2, to_pcm16(np.repeat(loud, 2)))
    assert asyncio.run(AudioInput(None, chunk.event()).next_block()) == pytest.approx(loud, abs=1e-3)


def test_only_the_wake_phrase_is_detected(server):
    for text, expected in (("Hey Gemma.", "detection"), ("Good morning, everyone.", "not-detected")):
        with connected(server.port) as line:
            line.send(wake.Detect())
            line.stream(spoken(0.3, text, 1))
            line.send(audio.AudioStop())
            assert line.receive().type == expected


def test_streamed_text_sounds_before_it_ends_and_is_spoken_once(server):
    def sound(events):
        return sum(len(event.payload) for event in events if event.type == "audio-chunk")

    text = "The kitchen is warm. The office is cold."
    with connected(server.port) as line:
        line.send(tts.Synthesize(text))
        whole = line.until("audio-stop")
        line.send(tts.SynthesizeStart(), tts.SynthesizeChunk(text[:7]), tts.SynthesizeChunk(text[7:28]))
        streamed = line.until("audio-chunk")
        line.send(tts.SynthesizeChunk(text[28:]), tts.Synthesize(text), tts.SynthesizeStop())
        streamed += line.until("synthesize-stopped")
    assert (streamed[0].type, streamed[-2].type) == ("audio-start", "audio-stop")
    assert sound(streamed) == sound(whole) > 0


def test_a_conversation_is_kept_under_its_id_and_a_timer_is_handed_over(server):
    question = reply_to(server, "Set a pasta timer.", "a")
    assert (question.type, question.data["continue_conversation"]) == ("handled", True)
    timer = reply_to(server, "An hour and a half.", "a")
    slots = {entity["name"]: entity["value"] for entity in timer.data["entities"]}
    assert (timer.data["name"], slots) == ("HassStartTimer", {"hours": 1, "minutes": 30, "name": "pasta"})


@pytest.mark.parametrize(
    "text",
    ["Turn off the kitchen lights.", "Wake me at 7 am.", "How long is left on my timer?", "Speak louder."],
)
def test_what_it_cannot_honour_is_not_handled(server, text):
    assert reply_to(server, text, "b").type == "not-handled"


def test_four_conversations_share_the_brains_one_place(server):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda n: reply_to(server, f"What is {n} times 11?", f"id{n}"), range(2, 6)))
    assert all(str(n * 11) in reply.data["text"] for n, reply in enumerate(replies, 2))


CHUNK = {"rate": 16_000, "width": 2, "channels": 1}


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([Event("synthesize", {"text": "a" * 5001})], "length <= 5000"),
        ([Event("synthesize", {"text": "Hi", "voice": {"name": "../voice.onnx"}})], "no voice called"),
        ([Event("transcript", {"text": 5})], "Expected `str`"),
        ([Event("transcribe", {"language": "tlh"}), Event("audio-start")], "cannot transcribe"),
        ([Event("audio-start"), Event("audio-chunk", CHUNK | {"rate": 1}, b"00")], "rate"),
        ([Event("audio-start"), Event("audio-chunk", CHUNK, b"000")], "inside a sample"),
    ],
)
def test_a_bad_request_gets_an_error_that_names_the_cause(server, events, message):
    with connected(server.port) as line:
        line.send(*events)
        assert message in line.until("error")[-1].data["text"]


def test_a_claimed_size_is_refused_before_it_is_sent(server):
    with connected(server.port) as line:
        line.connection.sendall(b'{"type": "audio-chunk", "payload_length": 4000000000}\n')
        assert "at most" in line.receive().data["text"]


KEYS = st.sampled_from(["text", "voice", "name", "context", "language", "rate", "width", "channels"])
VALUES = st.recursive(
    st.none() | st.integers(-1, 2) | st.sampled_from([16_000, 1.5, "", "en", "\ud800"]),
    lambda inner: st.dictionaries(KEYS, inner, max_size=3) | st.lists(inner, max_size=1),
    max_leaves=4,
)
KINDS = "describe ping transcribe detect audio-start audio-chunk audio-stop synthesize synthesize-start x"
HEADERS = st.fixed_dictionaries(
    {"type": st.sampled_from(KINDS.split()) | VALUES},
    optional={"data": VALUES, "data_length": VALUES, "payload_length": VALUES},
)
LINES = (HEADERS | VALUES).map(lambda value: json.dumps(value).encode() + b"\n") | st.binary(max_size=8)


def test_no_bytes_upset_it(server, caplog):
    @settings(max_examples=150)
    @given(st.lists(LINES, max_size=4))
    def check(lines):
        with connected(server.port) as line, suppress(ConnectionError):
            line.connection.sendall(b"".join(lines))
            line.connection.shutdown(socket.SHUT_WR)
            line.file.read()
        assert not caplog.records

    check()


def test_a_thousand_connections_leave_nothing_behind(server):
    def held():
        gc.collect()
        tasks = sum(isinstance(each, asyncio.Task) for each in gc.get_objects())
        return threading.active_count(), psutil.Process().num_fds(), tasks

    reply_to(server, "What is 1 plus 1?")  # which ends any conversation that is being kept
    before = held()
    for count in range(1000):
        with connected(server.port) as line:
            line.send(ping.Ping())
            assert line.receive().type == "pong"
            if count % 50 == 0:
                line.stream(spoken(0.1))
            elif count % 50 == 25:
                line.send(tts.SynthesizeStart())
    wait_until(lambda: all(now <= then for now, then in zip(held(), before, strict=True)))


@pytest.mark.parametrize("is_loopback", [True, False])
def test_it_announces_itself_only_beyond_loopback(engines, monkeypatch, is_loopback):
    announced = []

    class Announcer:
        def __init__(self, port, name, host):
            self.port = port

        async def register_server(self):
            announced.append(self.port)

    monkeypatch.setattr("wyoming.zeroconf.HomeAssistantZeroconf", Announcer)
    monkeypatch.setattr(wyoming_server, "is_loopback", lambda _: is_loopback)
    with WyomingServer(engines, "127.0.0.1", 0) as server:
        pass
    assert announced == ([] if is_loopback else [server.port])


def test_the_command_serves_until_it_is_told_to_stop():
    command = [sys.executable, "-m", "backchat", "wyoming", "--port", "0", "--profile", "tiny", "--tts-off"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "tcp://127.0.0.1:" in line)
            with connected(int(address.rpartition(":")[2])) as line:
                line.send(info.Describe())
                assert not info.Info.from_event(line.receive()).tts
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
        finally:
            process.kill()
