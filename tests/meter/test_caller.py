import json
from contextlib import nullcontext

import numpy as np
import pytest
from pytest import approx

from backchat.audio.files import write_wav
from backchat.audio.samples import rms, silence, to_db, to_pcm16
from backchat.errors import BackchatError
from backchat.meter.caller import load_clip, socket_line
from tests.meter.agent import RATE, Agent, SimulatedSocket, serving
from tests.meter.lanes import noise

URL = "ws://127.0.0.1:8927/api/live"


@pytest.fixture
def call(meter, clip, monkeypatch):
    """Calls an agent in simulated time."""

    def run(agent, *flags):
        socket = SimulatedSocket(agent)
        monkeypatch.setattr(socket_line, "time", socket)
        monkeypatch.setattr(socket_line, "connect", lambda *_, **__: nullcontext(socket))
        return meter("call", URL, "--json", clip, *flags)

    return run


@pytest.mark.parametrize("wait_ms", [130, 407, 2500])
def test_it_reads_an_agents_known_delay(call, wait_ms):
    result = call(Agent(wait_ms / 1000), "--repeat", 2).json
    assert [row["latency_ms"] for row in result["clips"]] == approx([wait_ms] * 2, abs=3)
    assert [(row["heard"], row["reply"]) for row in result["clips"]] == [
        ("a question", f"reply {n}") for n in (1, 2)
    ]
    assert [turn["flags"] for turn in result["turns"]] == [[], []]
    assert result["clips"][0]["sound_ms"] == approx(800, abs=3)


def test_a_reply_into_a_pause_is_a_cut_off_and_the_last_reply_is_timed(call):
    result = call(Agent(0.4, yields_s=0.05), "--pause-ms", 700).json
    [row] = result["clips"]
    assert (row["cut_off"], row["replies"], row["reply"]) == (True, 2, "reply 2")
    assert row["latency_ms"] == approx(400, abs=5)
    assert result["summary"]["cut_off_share"] == 1


def test_a_line_that_starts_to_hiss_has_not_answered(call):
    class Hissing(Agent):
        def hear(self, pcm):
            hiss = np.random.default_rng(len(self.heard)).normal(0, 5e-4, len(pcm) // 4).astype(np.float32)
            return super().hear(pcm) + [(0, to_pcm16(hiss))] * (len(self.heard) > 100)

    [row] = call(Hissing(60), "--timeout", 2).json["clips"]
    assert (row["sound_ms"], row["unanswered"], row["cut_off"]) == (0, True, False)


def test_a_patient_agent_waits_the_pause_out(call):
    [row] = call(Agent(0.9), "--pause-ms", 700).json["clips"]
    assert (row["cut_off"], row["latency_ms"]) == (False, approx(900, abs=5))


def test_a_reply_that_runs_dry_has_a_stall_and_a_gap(call):
    [row] = call(Agent(reply=((0, 0.8), (0.15, 0.5), (0.6, 0.5)))).json["clips"]
    assert (row["stalls"], row["stall_ms"]) == (2, approx(750, abs=3))
    assert row["longest_silence_ms"] == approx(600, abs=3)


def test_a_filler_does_not_hide_the_wait_for_speech(call):
    [turn] = call(Agent(filler=True)).json["turns"]
    assert (turn["latency_ms"], turn["sustained_ms"]) == approx((400, 1100), abs=3)
    assert turn["flags"] == ["filler"]


def test_a_clip_over_a_reply_times_the_silence(call, clip):
    result = call(Agent(reply=((0, 4),), yields_s=0.25), "--over", clip).json
    [row] = result["clips"]
    assert (row["stopped"], row["stop_ms"]) == (True, approx(250, abs=5))
    assert (row["question_latency_ms"], row["latency_ms"]) == approx((400, 400), abs=5)
    assert result["interruptions"][0]["stop_ms"] == row["stop_ms"]


def test_an_agent_that_talks_through_a_clip_is_said_to(call, clip):
    result = call(Agent(reply=((0, 4),), yields_s=None), "--over", clip).json
    assert result["clips"][0]["stopped"] is False
    assert result["interruptions"][0]["flags"] == ["talked_through"]


def test_the_agent_hears_its_echo_at_the_asked_level(call):
    agent = Agent(yields_s=None)
    call(agent, "--echo-db", -20)
    mic, played = np.concatenate(agent.heard, axis=1)
    sounding = slice(*np.flatnonzero(played)[[2400, -1]])
    assert to_db(rms(mic[sounding]) / rms(played[sounding])) == approx(-20, abs=2)


def test_noise_lies_under_the_speech_by_the_asked_ratio(call, tmp_path):
    write_wav(tmp_path / "fan.wav", 16000, noise("fan", 8000, 16000))
    agent = Agent()
    call(agent, "--noise", tmp_path / "fan.wav", "--snr-db", 20)
    assert to_db(rms(np.concatenate(agent.heard, axis=1)[0, :RATE])) == approx(-26 - 20, abs=1)


@pytest.mark.parametrize(
    ("agent", "flags", "failure"),
    [
        ({"wait_s": 0.4}, ["--max-p95", 450], None),
        ({"wait_s": 0.5}, ["--max-p95", 450], "over the limit of 450 ms"),
        ({"wait_s": 99}, ["--max-p95", 450], "no turn was measured"),
        ({"wait_s": 0.4}, ["--pause-ms", 700, "--max-cut-off", 10], "were cut off"),
    ],
)
def test_the_gates(call, agent, flags, failure):
    done = call(Agent(**agent), *flags)
    assert done.status == (3 if failure else 0)
    assert [gate["passed"] for gate in done.json["gates"]] == [not failure]
    assert (failure or "Passed: p95 is") in done.err


def test_a_call_can_be_analysed_again_from_its_folder(call, meter, tmp_path):
    first = call(Agent(), "--out", tmp_path / "runs", "--wav").json
    [folder] = (tmp_path / "runs").iterdir()
    assert meter("analyze", folder, "--json").json["turns"] == first["turns"]
    heard = meter("analyze", folder / "mic.wav", folder / "bot.wav", "--json").json
    assert heard["turns"][0]["latency_ms"] == approx(first["turns"][0]["latency_ms"], abs=2)


def test_over_a_real_socket_a_hang_up_keeps_the_turns_so_far(meter, clip, tmp_path):
    with (
        serving(Agent(0.2, ((0, 0.1),), hang_up_s=1.1)) as url,
        pytest.raises(BackchatError, match="hung up"),
    ):
        meter("call", f"{url}?t=secret", clip, "--rest", 0, "--repeat", 9, "--out", tmp_path / "runs")
    [saved] = tmp_path.glob("runs/*/result.json")
    result = json.loads(saved.read_text())
    assert any("ended early" in warning for warning in result["warnings"])
    assert result["blocks"]["user"]
    assert "secret" not in saved.read_text()


def test_a_server_of_another_kind_or_none_is_named(meter, clip):
    with serving(Agent(), greeting="hello") as url, pytest.raises(BackchatError, match="not an /api/live"):
        meter("call", url, clip)
    with pytest.raises(BackchatError, match="cannot reach"):
        meter("call", url, clip)
    with pytest.raises(BackchatError, match="must be a WebSocket"):
        meter("call", url.replace("ws:", "http:"), clip)


def test_a_silent_clip_is_refused(tmp_path):
    write_wav(tmp_path / "quiet.wav", 16000, silence(16000))
    with pytest.raises(BackchatError, match="is silent"):
        load_clip(tmp_path / "quiet.wav")


def test_it_speaks_text_itself(call, tmp_path):
    (tmp_path / "script.txt").write_text(
        "What is the capital of France?\r\n\r\nAnd of Peru? \r\n", "utf-8-sig"
    )
    result = call(Agent(0.6), tmp_path / "script.txt", "--say", "Set it to 5%.").json
    names = ["clip.wav", "What is the capital of France?", "And of Peru?", "Set it to 5%."]
    assert [row["clip"] for row in result["clips"]] == names
    assert all(200 < row["latency_ms"] < 650 for row in result["clips"])  # this agent misses soft endings


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give a URL"),
        ([URL], "give clips to play, or --say"),
        ([URL, "--say", "..."], "no word to say"),
        ([URL, "--say", "word " * 400], "too long"),
        ([URL, "--say", "\x1b[32mHello"], "control character"),
        ([URL, "absent.txt"], "cannot read"),
    ],
)
def test_a_call_with_nothing_to_say_is_refused(meter, words, cause):
    with pytest.raises(BackchatError, match=cause):
        meter("call", *words)
