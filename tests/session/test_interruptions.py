"""Interrupts a conversation at every event, in every way. The engines are fakes: each clause is a tone."""

import random
import threading
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from backchat.devices.device import CancelRequested
from backchat.hearing.asr.transcriber import Transcript
from backchat.session.events import End, Start
from backchat.voice.voice import Chunk
from tests.session.scene import Scene, fake_hearing, fake_voice

pytestmark = pytest.mark.slow

RATE = 16_000
REPLIES = [["Red apples.", "Green pears.", "Blue plums."], ["Black cats.", "White dogs."]]
CLAUSES = {clause: 500 * number for number, clause in enumerate(REPLIES[0] + REPLIES[1], 1)}
SAID = {"What is there?": 3000, "Tell me more.": 3500, "Stop.": 4000, "": 4500}
CLAUSE_S = 0.5


def tone(hz, seconds):
    return (0.1 * np.sin(2 * np.pi * hz / RATE * np.arange(round(seconds * RATE)))).astype(np.float32)


def pitches(audio):
    """Of each 10 ms; 0 for silence."""
    hops = audio[: len(audio) // 160 * 160].reshape(-1, 160)
    return np.abs(np.fft.rfft(hops)).argmax(axis=1) * 100 * (hops.std(axis=1) > 0.005)


class Tones:
    """The transcriber and the voice."""

    rate, fillers = RATE, ()

    def begin(self, *_):
        return self

    def update(self, audio, cancelled, hurry):
        heard = Counter(pitches(audio))
        return Transcript(" ".join(words for words, hz in SAID.items() if words and heard[hz] > 5))

    def say(self, text, whole, least_s=0):
        yield from (Chunk(tone(CLAUSES[text], CLAUSE_S / 2)) for _ in range(2))


def play(engines, lag_s, at_s=None, how=None, length_s=0.3):
    scene = Scene(engines, *map(" ".join, REPLIES), nod_off=True, skills_off=True, lag_s=lag_s)
    fake_voice(scene.engines, Tones())
    fake_hearing(
        scene.engines,
        transcriber=Tones(),
        wake=None,
        new_canceller=lambda: None,
        new_detector=lambda: SimpleNamespace(process=lambda audio: float(0 < pitches(audio)[0] < 4400)),
    )
    interruption = (i for i in [CancelRequested()]) if how == "cancel" else tone(SAID[how or ""], length_s)
    return scene.run(tone(3000, 0.5), *([] if at_s is None else [max(0.0, at_s - 1), interruption]))


@pytest.mark.parametrize("lag_s", [0, 0.08])
@pytest.mark.parametrize("how", ["cancel", "Tell me more.", "Stop.", ""])
def test_an_interruption_at_any_event_leaves_the_conversation_whole(engines, how, lag_s):
    threads, rng = set(threading.enumerate()), random.Random(how)
    boundaries = {at_s for at_s, _ in play(engines, lag_s).events if at_s >= 1}
    moments = {round(at_s + nudge_s, 2) for at_s in boundaries for nudge_s in (-0.4, -0.1, -0.02, 0, 0.02)}
    outcomes = set()
    for at_s in sorted(moments | {round(rng.uniform(1, 3.5), 2) for _ in range(8)}):
        scene = play(engines, lag_s, at_s, how, rng.uniform(0.2, 0.6))
        marks = [(at, event) for at, event in scene.events if isinstance(event, Start | End)]
        assert [type(event) for _, event in marks] == [Start, End] * (len(marks) // 2), at_s
        played, history = pitches(scene.speaker.audio), " ".join(scene.history()[1::2])
        for clauses, (start_s, _), (end_s, end) in zip(REPLIES, marks[::2], marks[1::2], strict=False):
            hops = [np.flatnonzero(played == CLAUSES[clause]) / 100 for clause in clauses]
            assert all(start_s - 0.03 <= at <= end_s + 0.09 for times in hops for at in times), (
                at_s,
                start_s,
                end_s,
                hops,
            )
            kept = sum(clause in history for clause in clauses)
            assert " ".join(clauses[:kept]) in history
            assert all(len(times) >= CLAUSE_S * 100 - 3 for times in hops[:kept]), at_s
            forgotten = how == "cancel" or "What is there? Tell" in "".join(scene.history())
            if not (end.cancelled and forgotten):
                assert not any(len(times) > 8 for times in hops[kept + 1 :]), at_s
            assert end.cancelled or kept == len(clauses)
            outcomes.add(end.cancelled and at_s > 1.7)  # any sooner, it is part of the question
    assert outcomes == ({False, True} if how else {False})
    for thread in set(threading.enumerate()) - threads:
        thread.join(30)
        assert not thread.is_alive()
