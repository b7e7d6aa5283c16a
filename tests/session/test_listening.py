"""Real ears and a real voice, with a scripted brain."""

import gc
import re
import tracemalloc

import numpy as np
import pytest

from backchat.audio.resample import resample
from backchat.hearing.asr.whisper import WhisperTranscription
from backchat.session.events import Debug, End, EndOfUtterance, PhaseChanged, Start, Wake
from backchat.session.exchange import Exchange
from backchat.session.options import ConversationOptions
from backchat.session.utterance import Utterance
from backchat.turns.phases import Phase
from backchat.voice.synthesiser import Synthesiser
from tests.session.scene import STORY, Scene, burst
from tests.speech import say, spoken

pytestmark = pytest.mark.slow

NO_SKILLS = ConversationOptions(skills=False)


def test_a_short_no_right_after_the_question_is_answered_as_fast_as_any_turn(engines):
    scene = Scene(engines, "Would you like more?", "Very well.", echo_db=-6)
    scene.run("What is the capital of France?", scene.until(End), 0.1, "No.")
    first, second = scene.completed
    assert second.heard.lower().strip(".!") == "no"
    assert second.closed_s - second.speech_end_s <= first.closed_s - first.speech_end_s + 0.02


@pytest.mark.parametrize("lag_s", [0, 0.06])
def test_hesitations_leave_one_turn_with_all_the_words(engines, lag_s):
    scene = Scene(engines, STORY, lag_s=lag_s).run("Please book a table for", 0.8, "um,", 0.6, "four of us.")
    (turn,) = scene.completed
    assert "table" in turn.heard and "of us" in turn.heard


def test_carrying_on_after_the_reply_began_joins_both_halves(engines):
    scene = Scene(engines, "That is a very good idea indeed.", echo_db=-6)
    scene.run("I would like some tea.", scene.until(Start), 0.2, "With milk and honey.")
    (turn,) = scene.completed
    assert "tea" in turn.heard and "honey" in turn.heard
    assert len(scene.all(Start)) == 2
    assert len(scene.history()) == 2


def test_noises_are_no_turns_and_real_thanks_are(engines):
    time_s = np.arange(48_000) / 16_000
    chord = sum(np.sin(2 * np.pi * hz * time_s) for hz in (262, 330, 392, 523)) * np.exp(-(time_s % 0.75) * 3)
    typing = spoken(*(burst(0.13, 0.01, 0.1, seed) for seed in range(15)))
    noises = burst(3, 1e9, 0.02), typing, burst(0.6, 0.08), (0.04 * chord).astype(np.float32)
    scene = Scene(engines).run(*(item for noise in noises for item in (noise, 1.0)), 1.0, "Thank you.")
    assert [heard.strip(".!") for heard in scene.heard] == ["thank you"]


def test_a_clap_after_a_question_leaves_it_answered_once(engines):
    scene = Scene(engines, "It is rather warm today.").run("Is it warm today?", 0.4, burst(0.2, 0.02))
    assert (len(scene.all(Start)), len(scene.completed)) == (1, 1)


@pytest.mark.parametrize("gain", [0.1, 3.2])
def test_the_talkers_level_changes_nothing(engines, gain):
    (turn,) = Scene(engines).run(np.clip(say("What is the capital of France?") * gain, -1, 1)).completed
    assert "capital of france" in turn.heard.lower()
    assert turn.closed_s - turn.speech_end_s < 0.3


def test_talk_behind_the_user_does_not_hold_the_turn_open(engines):
    radio = resample(
        say("and the weather tomorrow will be mostly dry in the north with some wind"), 16000, 18000
    )
    scene = Scene(engines, awake=False, behind=radio * 0.18)
    request = say("Hey Gemma, what is the capital of France?")
    scene.run(4.0, request, 3.0)
    assert "capital of france" in scene.heard[0]
    assert scene.times(EndOfUtterance)[0] < 4.5 + len(request) / 16_000 + 2


def test_a_turn_longer_than_the_transcribers_window_loses_nothing(engines):
    sentences = {
        "horse": "On Monday morning we walked down to the farm and fed the horse.",
        "garden": "After lunch my sister showed us everything that grows in her garden.",
        "window": "It rained so hard that evening that somebody had to close the window.",
        "bicycle": "The next day I borrowed a bicycle and rode along the coast.",
        "library": "There is a little library in the village, which opens only twice a week.",
        "guitar": "An old man was playing the guitar outside, and people stopped to listen.",
        "mountain": "We had planned to climb the mountain, but nobody brought any boots.",
        "kitchen": "Instead we stayed in the kitchen and baked far too much bread.",
        "letter": "Before leaving I wrote a long letter to thank them for their kindness.",
        "station": "Then we ran to the station and caught the very last train home.",
    }
    scene = Scene(engines, asr_commit=3000, nod_off=True).run(*sentences.values())
    (turn,) = scene.completed
    assert [word for word in sentences if turn.heard.count(word) != 1] == []
    assert len(turn.heard.split()) == pytest.approx(len(" ".join(sentences.values()).split()), abs=2)
    assert turn.speech_end_s - turn.speech_start_s > 32


def test_the_wake_phrase_is_needed_and_is_no_part_of_the_request(engines):
    scene = Scene(engines, awake=False)
    scene.run(
        "What time is it?", 1.0, "Hey Emma.", 1.0, "It is a dilemma.", 1.0, "Hey Gemma what time is it?"
    )
    assert (len(scene.all(Wake)), scene.heard) == (1, ["what time is it?"])


def test_after_a_bare_wake_phrase_it_sleeps_again_and_can_be_woken(engines):
    scene = Scene(engines, awake=False, echo_db=-6).run("Hey Gemma.", 20.0, "Hey Gemma.", 1.0, "How are you?")
    first, second = scene.times(Wake)
    assert first < scene.times(PhaseChanged(Phase.ASLEEP))[1] < second
    assert first < scene.sounding[0] < first + 1  # the cue
    assert scene.heard == ["how are you?"]


def test_a_nod_reaches_neither_the_transcript_nor_the_history(engines):
    scene = Scene(engines, echo_db=-6, options=NO_SKILLS, nod_debug=True, nod_after=1000)
    scene.run("Yesterday I walked to the station and then I", 0.9, "met my brother.")
    assert Debug("nod", "nod: mid-thought") in scene.all(Debug)
    (turn,) = scene.completed
    assert scene.sounding[0] < turn.speech_end_s
    assert "hm" not in turn.heard and "walked" in turn.heard and "brother" in turn.heard
    assert scene.history()[1:] == ["Very well."]


def test_a_finished_turns_audio_is_freed_without_the_garbage_collector(engines):
    def count():
        counts.append(sum(type(thing) in (Exchange, Synthesiser, Utterance) for thing in gc.get_objects()))
        yield from ()

    counts, scene = [], Scene(engines)
    gc.disable()
    try:
        scene.run(count(), "How are you?", scene.until(End), 0.2, count())
    finally:
        gc.enable()
    assert counts[1] == counts[0]


def test_nothing_is_kept_of_a_silent_room(engines):
    def measure():
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
        yield from ()

    held = []
    scene = Scene(engines, awake=False)
    scene.speaker = type("Deaf", (), {"append": lambda *_: None, "__len__": lambda _: 0})()
    tracemalloc.start()
    try:
        scene.run(5.0, measure(), *[5.0] * 8, measure())
    finally:
        tracemalloc.stop()
    assert held[1] - held[0] < 40 * 16_000 * 4 / 10  # a tenth of the audio that went by


def test_a_bang_in_mid_sentence_costs_no_word(engines):
    first, second = (
        say("I walked down to the harbour in the morning"),
        say("and bought some fish for our dinner tonight."),
    )
    bang = spoken(len(first) / 16_000 - 0.3, burst(0.3, 0.08, level=0.9))
    (turn,) = Scene(engines).run(np.clip(0.4 * first + bang[: len(first)], -1, 1), 0.4 * second).completed
    assert "harbo" in turn.heard and "dinner tonight" in turn.heard


def test_a_second_half_that_runs_on_under_the_reply_loses_no_sentence(engines):
    scene = Scene(engines, "Very well.", echo_db=-6, options=ConversationOptions(skills=False))
    scene.run(
        "Hello there.",
        scene.until(End),
        1.5,
        "I would like some tea.",
        0.5,
        "Put milk in it.",
        0.4,
        "And bring a spoon.",
    )
    assert all(word in scene.completed[-1].heard for word in ("tea", "milk", "spoon"))


def test_digits_are_written_once(engines):
    (turn,) = Scene(engines, asr_commit=250).run("Seven, zero, zero, two, three.").completed
    assert re.sub(r"\W", "", turn.heard) == "70023"


@pytest.mark.parametrize(
    ("question", "answer", "word"),
    [
        ("Would you like the red one or the blue one?", "The blue one.", "blue"),
        ("That is one part. Shall I go on?", "Sure.", "sure"),
    ],
)
def test_an_answer_over_the_end_of_a_question_is_heard(engines, question, answer, word):
    scene = Scene(engines, question, "Very well.", echo_db=-6, options=NO_SKILLS)
    scene.run("What do you have?", scene.until(Start), len(say(question)) / 16_000 - 0.4, answer)
    assert scene.overlaps and word in scene.heard[-1]


@pytest.mark.parametrize(
    ("said", "stops"), [("Stop.", True), ("Hold on.", True), ("Got it.", False), ("I see.", False)]
)
def test_a_word_over_a_reply_stops_it_or_lets_it_go_on_and_is_not_answered(engines, said, stops):
    scene = Scene(engines, STORY, echo_db=-6)
    scene.run("Tell me a story.", scene.until(Start), 2.3, said)
    assert scene.overlaps
    assert [end.cancelled for end in scene.all(End)] == [stops]


@pytest.mark.parametrize("gives_times", [True, False])
def test_talk_before_the_wake_phrase_reaches_no_brain_capture_or_log(engines, monkeypatch, gives_times):
    if not gives_times:
        monkeypatch.setattr(WhisperTranscription, "start_of", lambda *_: None)
    private, request = say("My secret number is forty."), say("Hey Gemma, what is the capital of Greece?")
    scene = Scene(engines, awake=False, vad_debug=True, kwd_debug=True).run(private, 0.2, request)
    (turn,) = scene.completed
    assert turn.heard.lower() == "what is the capital of greece?"
    assert turn.in_at_s > 0.5 + len(private) / 16_000 - 0.05
    assert len(turn.raw) == len(turn.clean) < len(request) + 16_000
    assert "secret" not in f"{scene.events} {scene.brain.asked}".lower()


def test_once_awake_a_phrase_at_the_end_is_no_part_of_the_request(engines):
    scene = Scene(engines).run("What is the capital of Greece, hey Gemma?")
    assert [heard.rstrip("?.") for heard in scene.heard] == ["what is the capital of greece"]
