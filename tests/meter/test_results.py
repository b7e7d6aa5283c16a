"""Saving, reading back and comparing."""

import csv
import json
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest

from backchat.errors import BackchatError
from backchat.meter import words
from backchat.meter.detectors import Detectors
from backchat.meter.gates import result_gates
from backchat.meter.journal import Journal
from backchat.meter.options import Options
from backchat.meter.result import build_result
from backchat.meter.timeline import Envelope, Span, Timeline
from tests.meter.lanes import NAMES, exchange, lanes, save_with_events, write_stereo

SAVED = Path(__file__).parent / "saved_v1"  # written once by version 1, and never to be regenerated


def result_of(gaps_ms):
    user, bot, seconds = exchange(gaps_ms)
    timeline = Timeline("test", duration_s=seconds)
    timeline.user.blocks, timeline.bot.blocks = [Span(*s) for s in user], [Span(*s) for s in bot]
    return build_result(timeline, Options())


def test_each_run_gets_a_dated_folder_of_its_own(meter, tmp_path):
    call = write_stereo(tmp_path / "call.wav", [300])
    printed = [meter("analyze", call, "--json").json for _ in range(2)]
    folders = sorted((tmp_path / "Documents" / "Backchat Meter").glob("20??-??-??_*"))
    assert [json.loads((folder / "result.json").read_text()) for folder in folders] == printed
    assert {path.name for path in folders[0].iterdir()} == {"result.json", "turns.csv", "report.html"}


def test_event_names_stay_text_in_csv(tmp_path):
    with (save_with_events(tmp_path) / "events.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["'=1+1", *NAMES[1:]]


def test_a_version_1_session_stays_readable(meter, tmp_path):
    expected = json.loads((SAVED / "result.json").read_text())
    again = meter("analyze", SAVED, "--json", "--no-save").json
    assert again.keys() >= expected.keys()
    for table in ("turns", "interruptions", "events"):
        for old, new in zip(expected[table], again[table], strict=True):
            assert old.items() <= new.items()
    shutil.copy(SAVED / "result.json", tmp_path / "b.json")
    row = meter("compare", SAVED, tmp_path / "b.json", "--json").json["latency_ms"]["p50"]
    assert (row["a"], row["difference"], row["verdict"]) == (pytest.approx(450, abs=1), 0, "too few turns")


def test_a_crash_loses_under_a_second(meter, tmp_path):
    mic, bot = lanes(*exchange([300, 700]))
    timeline, fed = Timeline("live"), 6 * 16000 + 8000
    journal, detectors = (
        Journal(tmp_path, timeline, Options(), 16000),
        Detectors(timeline, Options(), 16000, 16000),
    )
    detectors.user.prime(mic)
    for first in range(0, fed, 4000):
        detectors.process(mic[first : first + 4000], bot[first : first + 4000])
        journal.add(mic[first : first + 4000], bot[first : first + 4000])
    crashed = shutil.copytree(tmp_path, tmp_path / "crashed")
    journal.close()
    with (crashed / "journal.jsonl").open("ab") as file:
        file.write(b'{"until_s":7')
    result = meter("analyze", crashed, "--json").json
    assert [turn["latency_ms"] for turn in result["turns"]] == pytest.approx([300, 700], abs=1)
    assert result["duration_s"] >= 6
    with wave.open(str(crashed / "mic.wav")) as wav:
        assert wav.getnframes() == fed


def test_an_outline_never_outgrows_its_memory():
    envelope = Envelope(64)
    for second in range(100):
        envelope.add_heights(second, 0.01, np.full(100, 200 if second == 75 else 1, np.uint8))
    assert len(envelope.heights) <= 64
    assert envelope.columns(0, 100, 10).argmax() == 7


@pytest.mark.parametrize(("shift_ms", "verdict"), [(100, "slower"), (-100, "faster"), (3, "no clear change")])
def test_compare_gives_an_interval_around_the_true_change(meter, tmp_path, shift_ms, verdict):
    spread_ms = np.random.default_rng(0).normal(0, 50, 40)
    for name, mean_ms in (("a", 600), ("b", 600 + shift_ms)):
        (tmp_path / name).write_text(json.dumps(result_of((mean_ms + spread_ms).tolist())))
    row = meter("compare", tmp_path / "a", tmp_path / "b", "--json").json["latency_ms"]["mean"]
    assert row["low"] < shift_ms < row["high"] < row["low"] + 60
    assert row["verdict"] == verdict
    assert verdict in meter("compare", tmp_path / "a", tmp_path / "b").out


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[]", "not a result"), ("{", "not a result"), ('{"format":"backchat-meter","v":2}', "version 2")],
)
def test_compare_names_what_it_cannot_read(meter, tmp_path, text, cause):
    (tmp_path / "a").write_text(text)
    with pytest.raises(BackchatError, match=cause):
        meter("compare", tmp_path / "a", SAVED)


def test_ignoring_a_turn_cannot_pass_the_gate():
    limit = Options(max_p95_ms=400)
    assert result_gates([300] * 5, {"unanswered": 0}, limit)[0]["passed"]
    assert result_gates([300] * 50, {"unanswered": 1}, limit)[0]["passed"]
    [gate] = result_gates([300] * 5, {"unanswered": 1}, limit)
    assert not gate["passed"]
    assert gate["message"].startswith("p95 falls on an unanswered turn (1 unanswered, 5 measured)")


def test_a_result_with_no_turn_passes_no_gate():
    gates = result_gates([], {"user_turns": 0, "unanswered": 0}, Options(max_p95_ms=1, max_cut_off_percent=5))
    assert [gate["passed"] for gate in gates] == [False, False]


def test_a_broken_gate_is_in_the_result_and_has_a_status_of_its_own(meter, tmp_path):
    call = write_stereo(tmp_path / "call.wav", [500])
    done = meter("analyze", call, "--json", "--max-p95", 400, "--max-cut-off", 0, "--out", tmp_path / "out")
    assert done.status == 3
    found = [
        (gate["gate"], gate["limit"], round(gate["value"]), gate["passed"]) for gate in done.json["gates"]
    ]
    assert found == [("max-p95", 400, 500, False), ("max-cut-off", 0, 0, True)]
    assert json.loads(next(tmp_path.glob("out/*/result.json")).read_text()) == done.json


@pytest.mark.parametrize(
    ("turns", "shift_ms", "changes", "flags", "status"),
    [
        (40, 100, {}, [], 0),
        (40, 100, {}, ["--max-slowdown", 50], 3),
        (40, 100, {}, ["--max-slowdown", 150], 0),
        (40, -100, {}, ["--max-slowdown", 0], 0),
        (40, 3, {}, ["--max-slowdown", 0], 0),  # chance explains it
        (3, 100, {}, ["--max-slowdown", 50], 3),  # too few turns to plead chance
        (40, 0, {"unanswered": 9}, ["--max-slowdown", 50], 3),
        (40, 0, {"cut_off": 4}, ["--max-cut-off-rise", 5], 3),
        (40, 0, {"cut_off": 2}, ["--max-cut-off-rise", 5], 0),
        (40, 100, {}, ["--max-p95", 700], 3),
    ],
)
def test_compare_can_fail_ci(meter, tmp_path, turns, shift_ms, changes, flags, status):
    before_ms = np.random.default_rng(0).normal(600, 50, turns)
    a, b = result_of(before_ms.tolist()), result_of((before_ms + shift_ms).tolist())
    b["summary"] |= changes
    (tmp_path / "a").write_text(json.dumps(a))
    (tmp_path / "b").write_text(json.dumps(b))
    done = meter("compare", tmp_path / "a", tmp_path / "b", "--json", *flags)
    assert done.status == status
    assert all(gate["passed"] for gate in done.json["gates"]) == (status == 0)


def test_only_none_is_no_percent_and_only_all_a_hundred():
    shares = (0, 459), (1, 459), (1, 5000), (5, 10), (458, 459), (4999, 5000), (459, 459)
    assert [words.percent(*share) for share in shares] == ["0", "0.2", "<0.1", "50", "99.8", ">99.9", "100"]
