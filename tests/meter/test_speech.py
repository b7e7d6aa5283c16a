"""Spoken calls: what is speech, what is its echo, and where a word ends."""

import numpy as np
import pytest
from pytest import approx

from backchat.audio import cues
from backchat.audio.room import Room
from backchat.audio.samples import from_db
from backchat.errors import BackchatError
from backchat.meter.detectors import Detectors
from backchat.meter.journal import Journal, from_journal
from backchat.meter.options import Options
from backchat.meter.result import build_result
from backchat.meter.timeline import Timeline
from tests.meter.lanes import latencies, noise
from tests.speech import quiet, say

RATE = 16000
QUESTIONS = "What is the capital of France?", "Yes.", "Could you say that again?"
ANSWERS = "The capital of France is Paris.", "Sure, I have set that for you.", "It lies on the river Seine."
GAP_S = 1.0
NOISES = {
    "click": np.random.default_rng(0).normal(0, 0.2, 1200) * np.exp(-np.arange(1200) / 300),
    "breath": cues.training_sound(RATE)[::2],
    "chime": cues.wake_cue(RATE),
    "failure": cues.failure_cue(RATE),
    "beep": 0.1 * np.sin(np.arange(2400) * 0.35),
}


def conversation(gains=(1, 1, 1)):
    """Both lanes, and the sample at which each reply begins."""
    mic, bot, starts = [quiet(1)], [quiet(1)], []
    for question, answer, gain in zip(QUESTIONS, ANSWERS, gains, strict=True):
        asked = np.concatenate([gain * say(question), quiet(GAP_S)])
        answered = np.concatenate([say(answer), quiet(2)])
        starts.append(sum(map(len, mic)) + len(asked))
        mic += [asked, 0 * answered]
        bot += [0 * asked, answered]
    mic, bot = np.concatenate(mic), np.concatenate(bot)
    return mic + noise("hiss", len(mic), RATE), bot, starts


def delayed(audio, delay_s, gain_db):
    return from_db(gain_db) * np.concatenate([quiet(delay_s), audio])[: len(audio)]


@pytest.fixture
def clean_ms(hear):
    result = hear(*conversation()[:2])
    assert not result["warnings"]
    assert latencies(result) == approx([1000 * GAP_S + 50] * 3, abs=40)  # the voice adds a faint decay
    return latencies(result)


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("lane", ["user", "bot"])
def test_a_noise_in_the_gap_is_no_turn_and_no_reply(hear, clean_ms, kind, lane):
    mic, bot, starts = conversation()
    for start, before_s in zip(starts, (0.15, 0.3, 0.4), strict=True):
        end = start - round(before_s * RATE)
        (mic if lane == "user" else bot)[end - len(NOISES[kind]) : end] += NOISES[kind]
    assert latencies(hear(mic, bot)) == approx(clean_ms, abs=15)


def test_any_sound_counts_when_that_is_asked_for(hear, clean_ms):
    mic, bot, starts = conversation()
    bot[starts[0] - 8000 :][:2560] += NOISES["chime"]
    assert hear(mic, bot)["ignored"]["bot"]
    assert latencies(hear(mic, bot, "--no-speech-only"))[0] == approx(clean_ms[0] - 500, abs=40)


def test_a_bot_that_only_chimes_has_not_replied(hear):
    mic, bot, starts = conversation()
    bot[:] = 0
    for start in starts:
        bot[start:][: len(NOISES["failure"])] = NOISES["failure"]
    with pytest.raises(BackchatError, match="sounds but no speech"):
        hear(mic, bot)


def test_a_soft_word_ends_where_a_loud_one_does(hear, clean_ms):
    assert latencies(hear(*conversation(gains=(1, from_db(-20), 1))[:2])) == approx(clean_ms, abs=60)


@pytest.mark.parametrize(
    ("in_mic_db", "in_bot_db", "delay_s"),
    [(-30, None, 0.04), (None, -30, 0), (-20, None, 0.3), (-25, -25, 0.1)],
)
def test_a_voice_in_the_other_lane_changes_no_turn(hear, clean_ms, in_mic_db, in_bot_db, delay_s):
    mic, bot, _ = conversation()
    result = hear(
        mic + delayed(bot, delay_s, in_mic_db or -200), bot + delayed(mic, delay_s, in_bot_db or -200)
    )
    assert latencies(result) == approx(clean_ms, abs=15)
    assert (result["summary"]["cut_off"], result["interruptions"]) == (0, [])
    assert f"{-(in_mic_db or in_bot_db)} dB down" in result["warnings"][0]


@pytest.mark.parametrize("lane", ["user", "bot"])
def test_a_distant_voice_in_the_gap_is_no_turn_and_no_reply(hear, clean_ms, lane):
    mic, bot, starts = conversation()
    distant = from_db(-28) * say("No.")
    (mic if lane == "user" else bot)[starts[0] - 13000 :][: len(distant)] += distant
    louder = 2.5  # so that the distant voice is over the threshold
    assert latencies(hear(louder * mic, louder * bot)) == approx(clean_ms, abs=40)


@pytest.mark.parametrize("bot_db", [0, -12])  # beside a quiet bot, only its shape gives the echo away
def test_one_burst_of_echo_is_no_reply(hear, bot_db):
    mic, bot, _ = conversation()
    bot *= from_db(bot_db)
    clean_ms = latencies(hear(mic, bot))
    burst = slice(RATE + 4000, 2 * RATE)
    bot[burst] += delayed(mic, 0.2, -16)[burst]
    assert latencies(hear(mic, bot)) == approx(clean_ms, abs=15)


def test_a_word_over_the_bot_is_heard_in_a_much_quieter_lane(hear):
    mic, bot, starts = conversation()
    mic[starts[1] + 12000 :][: len(say("No, wait."))] += say("No, wait.")
    [interruption] = hear(from_db(-15) * mic, bot)["interruptions"]
    assert interruption["start_s"] == approx(starts[1] / RATE + 0.75, abs=0.05)


def test_talk_in_the_background_does_not_lengthen_a_turn(hear, clean_ms):
    mic, bot, _ = conversation()
    voices = [np.resize(say(text), len(mic)) for text in ANSWERS]
    result = hear(mic + from_db(-28) * sum(voices), bot)
    assert latencies(result) == approx(clean_ms, abs=300)
    assert (result["summary"]["cut_off"], result["interruptions"]) == (0, [])


def test_an_interruption_is_heard_over_a_faint_echo(hear):
    mic, bot, starts = conversation()
    mic += Room(RATE, -30).process(bot)
    mic[starts[1] + 12000 :][: len(say("No, wait."))] += say("No, wait.")
    [interruption] = hear(mic, bot)["interruptions"]
    assert interruption["start_s"] == approx(starts[1] / RATE + 0.75, abs=0.05)


def test_a_live_session_forgives_the_echo_that_it_learnt_from_and_reopens_the_same(tmp_path, clean_ms):
    mic, bot, starts = conversation()
    mic += delayed(bot, 0.04, -25)
    bot[starts[0] - 8000 :][:2400] += NOISES["beep"]
    timeline = Timeline("live")
    journal, detectors = (
        Journal(tmp_path, timeline, Options(), None),
        Detectors(timeline, Options(), RATE, RATE),
    )
    detectors.user.prime(mic[:RATE])
    detectors.bot.prime(bot[:RATE])
    for first in range(0, len(mic), 533):
        detectors.process(mic[first : first + 533], bot[first : first + 533])
        journal.add(mic[:0], bot[:0])
    detectors.finish()
    journal.close()
    result = build_result(timeline, Options())
    assert latencies(result) == approx(clean_ms, abs=15)
    assert result["summary"]["cut_off"] == 0
    assert build_result(*from_journal(tmp_path))["turns"] == result["turns"]
