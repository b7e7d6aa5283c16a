"""A reply's text arrives a piece at a time, and the voice keeps up with it."""

import threading

import pytest

from backchat.audio.samples import HEARING_RATE
from backchat.session.speaker import Speaker
from backchat.system.workers import Jobs
from backchat.turns.words import words_of


@pytest.mark.parametrize(
    ("opening", "rest", "sounds_early"),
    [
        ("Elephants live", " in Africa.", True),
        ("The river is", " very wide.", True),
        ("The river", " is very wide.", False),  # "the" would be over before the next word was ready
        ("Around 20", " people came.", False),  # it may yet be 200
    ],
)
def test_a_clause_starts_before_its_end_is_known(engines, opening, rest, sounds_early):
    def render():
        speaker.advance(len(speaker.track))
        while jobs.busy:
            assert woken.acquire(timeout=60)
            jobs.deliver()
            speaker.advance(len(speaker.track))

    woken = threading.Semaphore(0)
    jobs = Jobs(woken.release)
    speaker = Speaker(engines, jobs, HEARING_RATE, opens_early=True)
    speaker.feed(opening)
    render()
    assert (len(speaker.track) > 0) == sounds_early
    speaker.feed(rest)
    speaker.end_text()
    render()
    heard = engines.transcriber.begin().update(speaker.track.audio, lambda: False).text
    assert words_of(heard) == words_of(opening + rest)
