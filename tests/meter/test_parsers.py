"""Whatever the meter reads gives a result or one clear error."""

import io
import json
from contextlib import nullcontext, suppress
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.audio.files import write_wav
from backchat.errors import BackchatError
from backchat.meter.caller import ClipResult, SocketLine, load_clip, socket_line
from backchat.meter.caller.script import read_script
from backchat.meter.captures import from_capture
from backchat.meter.compare import load_result
from backchat.meter.files import from_stereo
from backchat.meter.journal import from_journal
from backchat.meter.options import Options
from backchat.meter.report import render_report
from backchat.meter.result import build_result
from backchat.meter.timeline import Timeline
from backchat.meter.window import preferences
from tests.meter.agent import READY, Agent, RealtimeAgent, SimulatedSocket
from tests.meter.damage import JSON, damaged, examples
from tests.meter.lanes import lanes, write_capture

SAVED = Path(__file__).parent / "saved_v1"
JOURNAL = [json.loads(line) for line in (SAVED / "journal.jsonl").read_text().splitlines()]
CLIPS = [
    asdict(ClipResult("a.wav", 0.5, 1.3, 300, 300)),
    asdict(
        ClipResult("b.wav", 2.6, 3.6, over_reply=True, question_end_s=1, question_latency_ms=9, stop_ms=9)
    ),
]
CALL = [JOURNAL[0] | {"call": True}, JOURNAL[-1] | {"clips": CLIPS}]
RESULT = json.loads((SAVED / "result.json").read_text())
COMPARED = {name: RESULT[name] for name in ("format", "v", "source")} | {
    "summary": {name: RESULT["summary"][name] for name in ("user_turns", "cut_off", "unanswered")},
    "turns": [{"latency_ms": 300, "counted": True}, {"latency_ms": None, "counted": False}],
}


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def report(timeline, options):
    result = build_result(timeline, options)
    json.dumps(result | {"events": None}, allow_nan=False)
    assert "<canvas" in render_report(result, timeline)


@examples(100)
@given(lines=damaged(JOURNAL) | damaged(CALL))
def test_a_journal(tmp_path, lines):
    write_lines(tmp_path / "journal.jsonl", lines)
    with suppress(BackchatError):
        report(*from_journal(tmp_path))


def test_the_undamaged_documents_are_read(tmp_path):
    write_lines(tmp_path / "journal.jsonl", CALL)
    assert from_journal(tmp_path)[0].clips == CLIPS
    write_lines(tmp_path / "result.json", [COMPARED])
    assert load_result(tmp_path)["turns"] == COMPARED["turns"]


@examples(40)
@given(result=damaged(COMPARED))
def test_a_saved_result(meter, tmp_path, result):
    write_lines(tmp_path / "result.json", [result])
    with suppress(BackchatError):
        load_result(tmp_path)
        assert "nan" not in meter("compare", tmp_path, SAVED).out.split()


def test_a_captures_transcript(tmp_path):
    transcript = write_capture(tmp_path / "run")

    @examples(40)
    @given(damaged([json.loads(transcript.read_text().splitlines()[0])]))
    def is_read_or_refused(lines):
        write_lines(transcript, lines)
        with suppress(BackchatError):
            report(from_capture(transcript.parent, Options()), Options())

    is_read_or_refused()


@pytest.mark.parametrize("read", [lambda path: from_stereo(path, Options()), load_clip], ids=["call", "clip"])
def test_a_recordings_header(tmp_path, read):
    write_wav(clean := io.BytesIO(), 8000, *lanes([(0.1, 0.3)], [(0.5, 0.7)], 0.8, 8000))

    @examples(40)
    @given(st.integers(0, 43), st.integers(0, 255), st.sampled_from([None, 30, 44, 47, 9001]))
    def is_read_or_refused(place, byte, length):
        data = bytearray(clean.getvalue())
        data[place] = byte
        (tmp_path / "a.wav").write_bytes(data[:length])
        with suppress(BackchatError):
            read(tmp_path / "a.wav")

    is_read_or_refused()


@examples()
@given(stored=damaged(asdict(preferences.Preferences(mic="usb", system="desk", mic_threshold_db=-40))))
def test_one_bad_preference_costs_no_other(monkeypatch, tmp_path, stored):
    monkeypatch.setattr(preferences, "_path", lambda: tmp_path / "meter.json")
    write_lines(tmp_path / "meter.json", [stored])
    chosen = preferences.load()
    assert chosen.mic == "usb" or chosen.system == "desk"
    assert chosen.echo_gate == "auto"
    assert 0 < chosen.rtvi_port < 65536
    assert -100 <= (chosen.mic_threshold_db or 0) <= 0 <= chosen.merge_gap_s <= 30
    assert all(isinstance(name, str) for name in chosen.hidden_events)


LIVE_EVENTS = st.fixed_dictionaries(
    {"t": st.sampled_from(["start", "heard", "txt", "end"]) | JSON}, optional={"s": JSON, "cancelled": JSON}
)


@examples(40)
@given(
    ready=st.just(READY) | damaged(json.loads(READY)).map(json.dumps),
    messages=st.lists(LIVE_EVENTS.map(json.dumps) | st.text(max_size=3) | st.binary(), max_size=6),
)
def test_what_an_agent_sends_the_caller(ready, messages):
    socket = SimulatedSocket(Agent(), [ready, *messages])
    with pytest.MonkeyPatch.context() as patch, suppress(BackchatError):
        patch.setattr(socket_line, "time", socket)
        patch.setattr(socket_line, "connect", lambda *_, **__: nullcontext(socket))
        line = SocketLine("ws://127.0.0.1/api/live")
        mic, played = line.advance(Timeline(""))
        assert len(mic) == len(played) == line.rate // 50 * 5


REALTIME_EVENTS = [
    {"type": "response.created"},
    {"type": "response.output_audio.delta", "item_id": "item_1", "delta": "AAAAAAAA"},
    {"type": "response.output_audio_transcript.delta", "delta": "Hi."},
    {"type": "input_audio_buffer.speech_started"},
    {"type": "response.done", "response": {"status": "failed", "status_details": {"error": {"code": "x"}}}},
    {"type": "error", "error": {"message": "no"}},
]


@examples(60)
@given(
    created=damaged({"type": "realtime", "audio": {"input": {"turn_detection": None}}}),
    session=st.dictionaries(st.sampled_from(["audio", "instructions"]), JSON),
    events=damaged(REALTIME_EVENTS).filter(lambda events: isinstance(events, list)),
)
def test_what_a_realtime_server_sends_the_caller(created, session, events):
    opening = [{"type": "session.created", "session": created}, {"type": "session.updated"}, *events]
    socket = SimulatedSocket(RealtimeAgent(Agent()), map(json.dumps, opening))
    with pytest.MonkeyPatch.context() as patch, suppress(BackchatError):
        patch.setattr(socket_line, "time", socket)
        patch.setattr(socket_line, "connect", lambda *_, **__: nullcontext(socket))
        mic, played = SocketLine("ws://127.0.0.1/v1/realtime", session=session).advance(Timeline(""))
        assert len(mic) == len(played) == 2400


@examples(40)
@given(data=st.binary(max_size=20) | st.text().map(lambda text: text.encode()))
def test_a_script(tmp_path, data):
    (tmp_path / "script.txt").write_bytes(data)
    with suppress(BackchatError):
        assert all(turn == turn.strip() != "" for turn in read_script(tmp_path / "script.txt"))
