"""Synthesised speech to talk to the product with."""

from functools import cache

import numpy as np

from backchat.audio.samples import HEARING_RATE, silence
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller, render


@cache
def _voice():
    voice = open_voice(Settings(), Store(), 2)
    voice.config.noise_scale = voice.config.noise_w_scale = 0.0  # the same sound on every run
    return voice


@cache
def say(text, rate=HEARING_RATE):
    """At the usual level of speech, with no silence around it. Do not change the array."""
    return render(_voice(), text, Leveller(0.05), rate)


def quiet(seconds, rate=HEARING_RATE):
    return silence(round(seconds * rate))


def spoken(*items, rate=HEARING_RATE):
    """Texts, seconds of silence and arrays, one after the other."""
    makers = {str: say, int: quiet, float: quiet}
    return np.concatenate([makers[type(i)](i, rate) if type(i) in makers else i for i in items])
