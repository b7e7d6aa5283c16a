"""Short sounds in the assistant's voice, rendered at start-up because they are worthless when late."""

import copy

import numpy as np

from backchat.audio.samples import Audio
from backchat.settings import Settings
from backchat.voice.shaping import Leveller, render
from backchat.voice.voice import Voice

RATE = 24_000
_CALIBRATION = "Hello there, how are you?"
_FADE_S = 0.04


class Clips:
    def __init__(self, voice: Voice | None, settings: Settings) -> None:
        self.nods: dict[str, Audio] = {}
        self._leveller = Leveller(settings.tts.rms)
        if not voice:
            return
        render(voice, _CALIBRATION, self._leveller, RATE)  # which also warms the engine
        phrases = [] if settings.nod.off else filter(None, map(str.strip, settings.nod.phrases.split(",")))
        for phrase in phrases:
            clip = render(voice, phrase, self.leveller(), RATE)[: settings.nod.len_ms * RATE // 1000]
            fade = np.minimum(1, np.arange(len(clip), 0, -1, dtype=np.float32) / (_FADE_S * RATE))
            self.nods[phrase] = clip * fade * settings.nod.gain

    def leveller(self) -> Leveller:
        """One that already knows this voice's level."""
        return copy.copy(self._leveller)
