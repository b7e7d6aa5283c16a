"""Levels alone, with a voice detector that is told what to say."""

from types import SimpleNamespace

import numpy as np

from backchat.hearing.activity.activity import Activity
from backchat.settings.turns import Brg

ROOM = 0.001


def talk(level, hops):
    """Syllables of 200 ms."""
    return [(level * (0.3, 1, 1, 0.6)[hop // 5 % 4], 1.0) for hop in range(hops)]


def noise(level, hops):
    return [(level, 0.0)] * hops


def is_speech(hops):

    now = SimpleNamespace(voice=0.0)
    activity = Activity(SimpleNamespace(process=lambda _: now.voice), Brg())
    verdicts = []
    for level, now.voice in hops:
        audio = np.full(160, level, np.float32)
        verdicts.append(activity.process(audio, audio, audio * 0).speech)
    return verdicts


def test_talk_goes_on_being_heard_after_a_bang():
    assert all(is_speech(noise(ROOM, 200) + talk(0.02, 200) + [(0.9, 1.0)] * 15 + talk(0.02, 300))[-300:])


def test_a_click_in_the_first_second_does_not_hide_soft_words():
    assert all(is_speech(noise(0.05, 15) + noise(ROOM, 25) + talk(0.1, 60) + talk(0.02, 60))[-60:])


def test_talk_behind_a_nearer_voice_is_not_heard_until_it_has_paused():
    behind = noise(ROOM, 200) + talk(0.02, 300) + talk(0.11, 150) + talk(0.02, 200)
    assert not any(is_speech(behind)[-90:])
    assert all(is_speech(behind + noise(ROOM, 130) + talk(0.02, 200))[-200:])
