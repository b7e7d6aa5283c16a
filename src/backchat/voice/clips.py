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
        self.nods: list[Audio] = []
        self._voice, self._settings = voice, settings.nod
        phrases = settings.nod.phrases.split(",") if voice and not settings.nod.off else []
        self.phrases = [phrase.strip() for phrase in phrases if phrase.strip()]
        self._leveller = Leveller(settings.tts.rms)
        if voice:
            render(voice, _CALIBRATION, self._leveller, RATE)  # which also warms the engine

    def render_nods(self) -> None:
        for phrase in self.phrases:
            assert self._voice
            clip = render(self._voice, phrase, self.leveller(), RATE)[: self._settings.len_ms * RATE // 1000]
            fade = np.minimum(1, np.arange(len(clip), 0, -1, dtype=np.float32) / (_FADE_S * RATE))
            self.nods.append(clip * fade * self._settings.gain)

    def leveller(self) -> Leveller:
        """One that already knows this voice's level."""
        return copy.copy(self._leveller)
