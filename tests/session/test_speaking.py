"""Replies, their echo and their interruption, with real ears and a real voice."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from backchat.audio.resample import resample
from backchat.devices.device import CancelRequested
from backchat.errors import BackchatError
from backchat.session.events import End, Notice, PhaseChanged, Start, Text, TurnReport, Wake
from backchat.session.options import ConversationOptions
from backchat.turns.phases import Phase
from tests.session.scene import STORY, Scene, burst, fake_hearing, fake_voice
from tests.speech import say

pytestmark = pytest.mark.slow

QUESTION = "Can you tell me a story?"


def other_voice(text):
    return resample(say(text), 16_000, 19_000)


def words_played(scene, since_s=0):
    audio = scene.speaker.audio[round(since_s * 16_000) :]
    return scene.engines.hearing.transcriber.begin().update(audio, lambda: False).text.lower()


@pytest.mark.parametrize(("echo_db", "delay_s"), [(-6, 0.04), (0, 0.04), (-6, 0.19)])
def test_its_own_echo_never_disturbs_it(engines, echo_db, delay_s):
    scene = Scene(
        engines,
        "Say hey Gemma to start. Stop. That is all you need to know.",
        echo_db=echo_db,
        delay_s=delay_s,
        awake=False,
    )
    scene.run("Hey Gemma, how does this work?", scene.until(End), 1.5)
    assert (len(scene.all(Wake)), len(scene.heard), len(scene.completed)) == (1, 1, 1)
    assert scene.overlaps == []


@pytest.mark.parametrize("lag_s", [0, 0.06])
def test_the_very_first_reply_can_be_talked_over(engines, lag_s):
    scene = Scene(engines, STORY, "Very well.", echo_db=-6, lag_s=lag_s)
    scene.run(QUESTION, scene.until(Text, 2), 0.5, other_voice("Actually, I would prefer a poem."))
    assert "i would prefer" in scene.heard[1]
    asked = ["".join(message.parts) for message in scene.brain.asked[-1]]
    assert asked[-2] == "The old mill stood by the river."
    assert "(interrupting)" in asked[-1]
    cut_s, next_s = scene.times(End)[0], scene.times(Start)[1]
    assert not any(cut_s + 0.1 < at_s < next_s - 0.02 for at_s in scene.sounding)
    assert words_played(scene, cut_s + 0.1).strip(".!") == "very well"


def test_stop_gets_silence_and_no_new_reply(engines):
    scene = Scene(engines, f"{STORY} {STORY}", echo_db=-6)
    scene.run(QUESTION, scene.until(Text, 4), 0.3, other_voice("Stop!"), 2.0)
    assert [end.cancelled for end in scene.all(End)] == [True]
    assert scene.sounding[-1] < scene.overlaps[0] + 0.3


@pytest.mark.parametrize("sound", ["Okay.", "door"])
def test_no_word_is_lost_to_a_door_or_an_okay(engines, sound):
    scene = Scene(engines, STORY)
    scene.run(QUESTION, scene.until(Text, 2), 0.5, burst(0.6, 0.1) if sound == "door" else other_voice(sound))
    assert scene.overlaps
    assert (len(scene.heard), [turn.said for turn in scene.completed]) == (1, [STORY])
    heard = words_played(scene)
    assert [word for word in ("river", "turn", "all day", "nobody", "years") if word not in heard] == []


def test_the_follow_up_window_counts_from_the_last_sample_played(engines):
    scene = Scene(engines, STORY, awake=False, fup_timeout=2)
    scene.run("Hey Gemma, tell me a story.", scene.until(End), 3.0)
    asleep_s = scene.times(PhaseChanged(Phase.ASLEEP))[1]
    assert asleep_s - scene.sounding[scene.sounding < asleep_s - 0.1][-1] == pytest.approx(2, abs=0.15)
    assert scene.sounding[-1] > asleep_s  # a soft sound says so


def test_cancel_leaves_nothing_in_the_history(engines):
    scene = Scene(engines, STORY)
    scene.run(QUESTION, scene.until(Text, 2), (item for item in [CancelRequested()]), 0.5)
    assert ([end.cancelled for end in scene.all(End)], scene.history()) == ([True], [])


def test_markup_is_not_spoken(engines):
    scene = Scene(engines, "<think>hm</think>## Plan\n- **Mix** well \U0001f600\n- It costs $3.").run(
        QUESTION
    )
    heard = words_played(scene)
    assert "well" in heard and ("$3" in heard or "three dollars" in heard)
    assert not any(word in heard for word in ("think", "hash", "asterisk", "face"))


@pytest.mark.parametrize("reply", [".", "\U0001f600"])
def test_a_reply_of_one_mark_is_silent_and_ends_normally(engines, reply):
    scene = Scene(engines, reply).run(QUESTION)
    assert (len(scene.sounding), len(scene.all(Start)), len(scene.completed)) == (0, 1, 1)


@pytest.mark.parametrize(
    ("reply", "cause"), [("", "empty"), ("<think>They want a story.</think>", "thoughts")]
)
def test_a_reply_with_nothing_to_say_is_a_failure_that_is_heard(engines, reply, cause):
    scene = Scene(engines, reply).run(QUESTION)
    assert cause in scene.all(Notice)[0].text
    assert "went wrong" in words_played(scene)
    assert ([turn.failed for turn in scene.completed], scene.history()) == ([True], [])


@pytest.mark.parametrize("opening", ["", "<think>"])
def test_a_brain_that_stalls_or_thinks_without_end_is_given_up_on(engines, opening):
    def endless(on_text):
        on_text(opening)
        while not scene.brain.cancelled():
            threading.Event().wait(0.02)
            if opening:
                on_text("and ")

    scene = Scene(engines, endless, llm_stall=1, options=ConversationOptions(speculates=False))
    scene.run(QUESTION)
    assert "--llm-stall" in scene.all(Notice)[0].text
    assert "went wrong" in words_played(scene)


def test_a_slow_brain_that_keeps_writing_one_clause_is_not_given_up_on(engines):
    words = "Chicken should be cooked until no pink is left inside it."

    def slow(on_text):
        for word in words.split():
            on_text(f" {word}")
            threading.Event().wait(0.3)

    (turn,) = Scene(engines, slow, llm_stall=2).run(QUESTION).completed
    assert (turn.said, turn.failed) == (words, False)


def test_an_answer_is_begun_from_its_question_before_the_brain_has_written(engines):
    def once_it_has_sounded(on_text):
        while not (len(scene.sounding) or scene.brain.cancelled()):
            threading.Event().wait(0.02)
        on_text(" is Lima.")

    scene = Scene(engines, once_it_has_sounded, realtime=True, llm_stall=300)
    scene.brain.traits = replace(scene.brain.traits, continues=True)
    (turn,) = scene.run("What is the capital of Peru?").completed
    assert scene.brain.asked[-1][-1].parts == ("The capital of Peru",)
    assert turn.said == scene.history()[-1] == "The capital of Peru is Lima."


def test_a_one_word_reply_is_played_whole(engines):
    scene = Scene(engines, "Done.").run(QUESTION)
    (turn,) = scene.completed
    assert np.abs(turn.played[[0, -1]]).max() < 0.01  # neither end is cut through a sound
    assert np.sum(scene.speaker.audio**2) * 1.5 == pytest.approx(np.sum(turn.played**2), rel=0.03)


def test_a_model_that_stalls_keeps_its_reply_open(engines):
    def stalling(on_text):
        on_text("Yes. I")
        while not (ran_dry.wait(0.02) or scene.brain.cancelled()):
            pass
        on_text(" can.")

    def until_it_has_run_dry():
        while not len(scene.sounding) or scene.now < scene.sounding[-1] + 1:
            yield from scene.say(0.1)
        ran_dry.set()

    ran_dry, scene = threading.Event(), Scene(engines, stalling, realtime=True, llm_stall=300)
    (turn,) = scene.run("Can you?", until_it_has_run_dry()).completed
    assert turn.said == "Yes. I can."
    assert turn.underruns


@pytest.mark.parametrize("error", [BackchatError("the server is down"), ZeroDivisionError("a bug")])
def test_a_brain_that_fails_in_mid_reply_is_heard_of_and_the_next_turn_works(engines, error):
    def failing(on_text):
        on_text("Once upon a time. ")
        raise error

    scene = Scene(engines, failing, "Very well.")
    scene.run(QUESTION, scene.until(End), 0.5, "Please try again.")
    assert scene.all(Notice) == [Notice(str(error))]
    assert scene.all(Notice)[0].error.__traceback__
    assert "went wrong" in words_played(scene)
    assert [turn.failed for turn in scene.completed] == [True, False]
    assert scene.history()[1:] == ["Very well."]


@pytest.mark.parametrize("engine", ["voice", "transcriber"])
def test_an_engine_that_raises_gets_a_cue_and_the_next_turn_works(engines, engine):
    class Broken:
        rate, fillers = 22_050, ()

        def begin(self, *arguments):
            return real.begin(*arguments) if scene.all(Notice) else self

        def say(self, *_, **__):
            yield 1 / 0

        def update(self, *_):
            return 1 / 0

    scene = Scene(engines)
    if engine == "voice":
        real = engines.voices.default.voice
        fake_voice(scene.engines, Broken())
    else:
        real = engines.hearing.transcriber
        fake_hearing(scene.engines, transcriber=Broken())
    scene.run(QUESTION, 2.5, "Please try again.")
    last = scene.all(TurnReport)[-1]
    assert "division by zero" in scene.all(Notice)[0].text
    assert scene.sounding[0] < last.speech_start_s
    assert (last.said, last.failed) == ("Very well.", False)
