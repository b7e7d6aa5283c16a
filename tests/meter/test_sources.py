"""Many calls at once, and lanes that are swapped or out of step."""

import json
import shutil
from pathlib import Path

import pytest
from pytest import approx

from backchat.audio.files import write_wav
from backchat.errors import BackchatError
from tests.meter.lanes import exchange, lanes, latencies, write_capture, write_stereo

RATE = 16000
GAPS_MS = [300, 500, 700, 400]


@pytest.fixture
def calls(tmp_path):
    (folder := tmp_path / "calls").mkdir()
    write_stereo(folder / "a.wav", [300, 400])
    write_stereo(folder / "b.WAV", [900], rate=8000)
    (folder / "notes.txt").write_text("not a call")
    (folder / "._a.wav").write_text("what macOS leaves beside a file")
    return folder


def two_files(folder, mic, bot):
    write_wav(folder / "mic.wav", RATE, mic)
    write_wav(folder / "bot.wav", RATE, bot)
    return folder / "mic.wav", folder / "bot.wav"


def test_two_stereo_calls_are_pooled_and_not_taken_for_two_lanes(analyze, calls):
    result = analyze(calls / "a.wav", calls / "b.WAV")
    assert latencies(result) == approx([300, 400, 900], abs=1)
    assert [turn["call"] for turn in result["turns"]] == ["a.wav", "a.wav", "b.WAV"]
    assert result["turns"][2]["call_at_s"] == approx(1.8, abs=0.001)
    assert [(call["measured"], round(call["p50_ms"])) for call in result["calls"]] == [(2, 350), (1, 900)]
    assert result["summary"]["latency_ms"]["p50"] == approx(400, abs=1)
    assert analyze(calls)["turns"] == analyze(calls, calls / "a.wav")["turns"] == result["turns"]


def test_two_lanes_saved_in_stereo_are_still_one_call(analyze, tmp_path):
    mic, bot = lanes(*exchange(GAPS_MS))
    write_wav(tmp_path / "mic.wav", RATE, mic, -mic)
    write_wav(tmp_path / "bot.wav", RATE, bot, 0 * bot)
    assert latencies(analyze(tmp_path / "mic.wav", tmp_path / "bot.wav")) == approx(GAPS_MS, abs=1)


def test_every_kind_of_call_pools_and_the_pool_compares(meter, calls, tmp_path):
    write_capture(calls / "capture")
    shutil.copytree(Path(__file__).parent / "saved_v1", calls / "session")
    (calls / "pair").mkdir()
    two_files(calls / "pair", *lanes(*exchange([600])))
    out = meter("analyze", calls, "--out", tmp_path / "out").out
    assert all(name in out for name in ("a.wav", "b.WAV", "capture", "pair", "session"))
    assert len(next(tmp_path.glob("out/*/calls.csv")).read_text().splitlines()) == 6
    assert meter("compare", tmp_path / "out", calls / "session", "--json").json["a"]["measured"] == 8


@pytest.mark.parametrize(
    ("name", "text"), [("c.wav", "not audio"), ("c.mp3", ""), ("c.m4a", ""), ("c.flac", "")]
)
def test_one_bad_file_costs_no_other_call_and_is_an_error(meter, calls, tmp_path, name, text):
    (calls / name).write_text(text)
    with pytest.raises(BackchatError, match="1 of 3 calls"):
        meter("analyze", calls, "--out", tmp_path / "out")
    result = json.loads(next(tmp_path.glob("out/*/result.json")).read_text())
    assert result["summary"]["measured"] == 3
    assert f"{name} is damaged" in result["warnings"][0]
    assert result["source"] == "calls: 2 of 3 calls"
    with pytest.raises(BackchatError, match="1 of 2 calls"):
        meter("analyze", calls / name, calls / "a.wav", "--no-save")


def test_a_call_in_which_the_bot_never_spoke_is_unanswered(meter, calls):
    write_wav(calls / "c.wav", RATE, *lanes([(1, 2), (6, 7)], [], 8))
    done = meter("analyze", calls, "--json", "--no-save", "--max-p95", 1000)
    assert [call["unanswered"] for call in done.json["calls"]] == [0, 0, 2]
    assert (done.json["summary"]["unanswered"], done.json["source"], done.status) == (2, "calls: 3 calls", 3)


@pytest.mark.parametrize("offset_ms", [1000, -1700, 6500])
def test_a_file_that_began_late_is_noticed_and_can_be_placed(analyze, tmp_path, offset_ms):
    mic, bot = lanes(*exchange(GAPS_MS, start_s=8))
    missed = abs(offset_ms) * RATE // 1000
    paths = (
        two_files(tmp_path, mic, bot[missed:]) if offset_ms > 0 else two_files(tmp_path, mic[missed:], bot)
    )
    assert any(f"--offset {offset_ms}" in warning for warning in analyze(*paths)["warnings"])
    placed = analyze(*paths, "--offset", offset_ms)
    assert (latencies(placed), placed["warnings"]) == (approx(GAPS_MS, abs=1), [])


def test_voices_that_overlap_throughout_suggest_an_offset(hear):
    [warning] = hear(*lanes(*exchange([-600] * 4, rest_s=2.5)))["warnings"]
    assert "--offset 600" in warning


def test_swapped_lanes_are_noticed_and_can_be_put_right(hear):
    mic, bot = lanes(*exchange(GAPS_MS))
    assert not hear(mic, bot)["warnings"]
    assert "--swap-lanes" in hear(bot, mic)["warnings"][0]
    swapped = hear(bot, mic, "--swap-lanes")
    assert (latencies(swapped), swapped["warnings"]) == (approx(GAPS_MS, abs=1), [])
