"""What is in a piece of sound: words, other sounds, or both."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from backchat.audio.samples import HEARING_RATE, Audio, from_db, rms, window_rms
from backchat.hearing.activity.activity import VoiceDetector
from backchat.hearing.activity.silero import WINDOW_SAMPLES
from backchat.hearing.asr.transcriber import Transcriber, Transcript
from backchat.hearing.asr.whisper import Whisper
from backchat.language.words import words_of

UNNAMED_SOUND = "music or noise"
WINDOW_S = WINDOW_SAMPLES / HEARING_RATE
_SILENT_PEAK = from_db(-66)
_PEAK, _MOST_GAIN = 0.5, from_db(30)  # the detector misses speech that was recorded quietly
_VOICED = 0.5
_FEWEST_VOICED_WINDOWS = 4  # the vowel of a one-syllable word
_MARGIN_WINDOWS = 15  # half a second, for the consonants and the echo at each end of speech
_SHORTEST_BACKGROUND_WINDOWS = 2 * HEARING_RATE // WINDOW_SAMPLES
_BACKGROUND_BELOW_SPEECH = from_db(-18)  # a fainter sound is only the room's noise
_CAPTIONED_SAMPLES = 10 * HEARING_RATE
# Whisper's makers treat a window as silence if its confidence is below the first and its no-speech
# probability above the second.
_DOUBTFUL, _NO_SPEECH = math.exp(-1), 0.6
_SURE = 0.6  # a transcript with less confidence is checked by a second pass that may write captions
_CAPTION = re.compile(r"[\[(*]\s*([^\W\d_]+(?: [^\W\d_]+){0,4})\s*[])*]")


@dataclass(frozen=True)
class Contents:
    """Of one piece."""

    words: str = ""
    spoken: slice | None = None  # where in the piece the words are
    speech_times_s: tuple[float, ...] = ()  # the start of each window that has speech
    other: Audio | None = None  # a sample of what is neither speech nor silence


class Listener:
    """Loads the transcriber only once there is a sound for it."""

    def __init__(
        self, new_detector: Callable[[], VoiceDetector], open_transcriber: Callable[[], Transcriber]
    ) -> None:
        self._new_detector = new_detector
        self._open_transcriber = open_transcriber

    def hear(self, piece: Audio) -> Contents:
        if _is_silent(piece):
            return Contents()
        piece = _levelled(piece)
        voiced = self._voiced(piece)
        levels = window_rms(piece, WINDOW_SAMPLES)
        if voiced.any():
            margin = np.ones(2 * _MARGIN_WINDOWS + 1)
            near = np.convolve(voiced, margin)[_MARGIN_WINDOWS:-_MARGIN_WINDOWS] > 0
            first, last = np.flatnonzero(near)[[0, -1]]
            spoken = slice(first * WINDOW_SAMPLES, (last + 1) * WINDOW_SAMPLES)
            if words := self._words(piece[spoken]):
                rest = _windows(piece)[~near & (levels > rms(levels[voiced]) * _BACKGROUND_BELOW_SPEECH)]
                is_long = len(rest) >= _SHORTEST_BACKGROUND_WINDOWS
                other = rest.ravel()[:_CAPTIONED_SAMPLES] if is_long else None
                return Contents(words, spoken, _times_s(voiced), other)
        start = max(0, int(levels.argmax()) * WINDOW_SAMPLES - _CAPTIONED_SAMPLES // 2)
        start = min(start, max(0, len(piece) - _CAPTIONED_SAMPLES))
        return Contents(other=piece[start : start + _CAPTIONED_SAMPLES])

    def speech_times_s(self, piece: Audio) -> tuple[float, ...]:
        """The start of each window that has speech, by the detector alone."""
        return () if _is_silent(piece) else _times_s(self._voiced(_levelled(piece)))

    def rough_words(self, speech: Audio) -> str:
        """Transcribe without checking that there is any speech."""
        return "" if _is_silent(speech) else _transcribe(self._transcriber, _levelled(speech)).text

    def name(self, sound: Audio) -> str:
        """Name a sound, such as "piano music".

        Only a caption is accepted, so no invented sentence gets through.
        """
        caption = _transcribe(self._captioner, sound) if self._captioner else Transcript("")
        match = _CAPTION.match(caption.text)
        return match[1].lower() if match and caption.confidence > _DOUBTFUL else UNNAMED_SOUND

    def _voiced(self, piece: Audio) -> NDArray[np.bool_]:
        """For each window, whether it has speech. All are false if the speech is too short to be a word."""
        detector = self._new_detector()
        voiced = np.array([detector.process(window) > _VOICED for window in _windows(piece)])
        return voiced if np.count_nonzero(voiced) >= _FEWEST_VOICED_WINDOWS else np.zeros_like(voiced)

    def _words(self, audio: Audio) -> str:
        heard = _transcribe(self._transcriber, audio)
        if not words_of(heard.text) or (heard.confidence < _DOUBTFUL and heard.no_speech > _NO_SPEECH):
            return ""
        if heard.confidence < _SURE and self._captioner:
            second_opinion = _transcribe(self._captioner, audio)
            if not words_of(second_opinion.text):  # it wrote only a caption, such as [music]
                return ""
        return " ".join(heard.text.split())

    @cached_property
    def _transcriber(self) -> Transcriber:
        return self._open_transcriber()

    @cached_property
    def _captioner(self) -> Transcriber | None:
        return self._transcriber.captioning() if isinstance(self._transcriber, Whisper) else None


def _is_silent(piece: Audio) -> bool:
    return len(piece) < WINDOW_SAMPLES or float(np.abs(piece).max()) < _SILENT_PEAK


def _levelled(piece: Audio) -> Audio:
    return piece * np.float32(min(_PEAK / float(np.abs(piece).max()), _MOST_GAIN))


def _windows(piece: Audio) -> Audio:
    return piece[: len(piece) // WINDOW_SAMPLES * WINDOW_SAMPLES].reshape(-1, WINDOW_SAMPLES)


def _times_s(voiced: NDArray[np.bool_]) -> tuple[float, ...]:
    return tuple((np.flatnonzero(voiced) * WINDOW_S).tolist())


def _transcribe(transcriber: Transcriber, audio: Audio) -> Transcript:
    return transcriber.begin().update(audio, lambda: False)
