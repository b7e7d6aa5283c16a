"""What is in a piece of sound: words, other sounds, or both."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backchat.audio.samples import HEARING_RATE, Audio, from_db, rms, window_rms
from backchat.hearing.activity.silero import WINDOW_SAMPLES
from backchat.hearing.asr.transcriber import Transcriber, Transcript
from backchat.hearing.asr.whisper import Whisper
from backchat.hearing.open import open_detectors, open_transcriber
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.system.machine import usable_cores
from backchat.turns.words import words_of

UNNAMED_SOUND = "music or noise"
_MOST_THREADS = 4
_SILENT_PEAK = from_db(-66)
_PEAK, _MOST_GAIN = 0.5, from_db(30)  # the detector misses speech that was recorded quietly
_VOICED = 0.5
_FEWEST_VOICED_WINDOWS = 4  # the vowel of a one-syllable word
_MARGIN_WINDOWS = 15  # half a second, for the consonants and the echo at each end of speech
_SHORTEST_BACKGROUND_WINDOWS = 2 * HEARING_RATE // WINDOW_SAMPLES
_BACKGROUND_BELOW_SPEECH = from_db(-18)  # fainter than this is the room
_CAPTIONED_SAMPLES = 10 * HEARING_RATE
# Whisper's makers take a window for silence when it is past both of these.
_DOUBTFUL, _NO_SPEECH = math.exp(-1), 0.6
_SURE = 0.6  # a transcript less sure than this gets a second opinion
_CAPTION = re.compile(r"[\[(*]\s*([^\W\d_]+(?: [^\W\d_]+){0,4})\s*[])*]")


@dataclass(frozen=True)
class Heard:
    words: str = ""
    spoken: slice | None = None  # where in the piece the words are
    other: Audio | None = None  # a sample of what is neither speech nor silence


class Listener:
    """Loads the transcriber only once there is a sound for it."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        _, self._new_detector = open_detectors(settings, store)

    def hear(self, piece: Audio) -> Heard:
        peak = float(np.abs(piece).max(initial=0))
        if peak < _SILENT_PEAK or len(piece) < WINDOW_SAMPLES:
            return Heard()
        piece = piece * np.float32(min(_PEAK / peak, _MOST_GAIN))
        windows = piece[: len(piece) // WINDOW_SAMPLES * WINDOW_SAMPLES].reshape(-1, WINDOW_SAMPLES)
        detector = self._new_detector()
        voiced = np.array([detector.process(window) > _VOICED for window in windows])
        levels = window_rms(piece, WINDOW_SAMPLES)
        if voiced.sum() >= _FEWEST_VOICED_WINDOWS:
            margin = np.ones(2 * _MARGIN_WINDOWS + 1)
            near = np.convolve(voiced, margin)[_MARGIN_WINDOWS:-_MARGIN_WINDOWS] > 0
            first, last = np.flatnonzero(near)[[0, -1]]
            spoken = slice(first * WINDOW_SAMPLES, (last + 1) * WINDOW_SAMPLES)
            if words := self._words(piece[spoken]):
                rest = windows[~near & (levels > rms(levels[voiced]) * _BACKGROUND_BELOW_SPEECH)]
                is_long = len(rest) >= _SHORTEST_BACKGROUND_WINDOWS
                return Heard(words, spoken, rest.ravel()[:_CAPTIONED_SAMPLES] if is_long else None)
        start = max(0, int(levels.argmax()) * WINDOW_SAMPLES - _CAPTIONED_SAMPLES // 2)
        start = min(start, max(0, len(piece) - _CAPTIONED_SAMPLES))
        return Heard(other=piece[start : start + _CAPTIONED_SAMPLES])

    def name(self, sound: Audio) -> str:
        """Such as "piano music". Only a caption is taken, so no invented sentence gets through."""
        caption = _transcribe(self._captioner, sound) if self._captioner else Transcript("")
        match = _CAPTION.match(caption.text)
        return match[1].lower() if match and caption.confidence > _DOUBTFUL else UNNAMED_SOUND

    def _words(self, audio: Audio) -> str:
        heard = _transcribe(self._transcriber, audio)
        if not words_of(heard.text) or (heard.confidence < _DOUBTFUL and heard.no_speech > _NO_SPEECH):
            return ""
        doubted = heard.confidence < _SURE and self._captioner
        return "" if doubted and not words_of(_transcribe(doubted, audio).text) else heard.text

    @cached_property
    def _transcriber(self) -> Transcriber:
        return open_transcriber(self._settings, self._store, min(usable_cores(), _MOST_THREADS))

    @cached_property
    def _captioner(self) -> Transcriber | None:
        return self._transcriber.captioning() if isinstance(self._transcriber, Whisper) else None


def _transcribe(transcriber: Transcriber, audio: Audio) -> Transcript:
    return transcriber.begin().update(audio, lambda: False)
