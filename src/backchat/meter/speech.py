"""Which parts of a sound are speech, by Silero. Its edges are only good to about a tenth of a second."""

import numpy as np

from backchat.audio.resample import Resampler
from backchat.audio.samples import HEARING_RATE, Audio, from_db, window_rms
from backchat.hearing.activity.silero import WINDOW_SAMPLES, Silero
from backchat.meter.timeline import Span

FRAME_S = WINDOW_SAMPLES / HEARING_RATE
LEAD_S, TAIL_S = 0.3, 0.13  # the quiet that it needs to hear before a sound, and after
SPEECH_ON, SPEECH_OFF = 0.5, 0.35  # Silero's own thresholds
SURE = 0.75  # a door or a chime may pass SPEECH_ON for a moment, and seldom this
_LEAST_FRAMES = 3  # no word is shorter
_LONGEST_PAUSE_FRAMES = 10  # between the words of one phrase
_LOUDEST_FRAME = from_db(-18)  # every sound is brought to this level, so that a soft word is judged alike
# Its verdict on a lone word or a knock swings with where its frames fall. So when it doubts a short sound it
# looks three times, skipping this much of the lead, and the mean decides.
_SKIPPED_S = 0.1, 0.0, 0.2
_BEYOND_DOUBT = 0.95
_LONGEST_DOUBTED_S = 2.5
# Silero is most of the meter's cost. After this many frames of sure speech it leaps over the next ones.
_FRAMES_BEFORE_LEAP = 4
_LEAP_FRAMES = 28
_LAST_FRAMES = 32  # these are all heard, because it takes up to a second to tell that a noise has taken over


class SpeechFinder:
    """Takes the sounds of one lane in turn, each with a little of the quiet around it."""

    def __init__(self, rate: int) -> None:
        self._silero = Silero()
        self._resampler = Resampler(rate, HEARING_RATE)

    def find(self, audio: Audio, least_sureness: float = SURE) -> list[Span]:
        """The phrases in a sound that begins `LEAD_S` into this audio, timed from the audio's start."""
        audio = self._resampler.process(audio)
        audio = audio - audio.mean()
        audio *= _LOUDEST_FRAME / max(float(window_rms(audio, WINDOW_SAMPLES).max()), 1e-6)
        looks = [self._phrases(audio, _SKIPPED_S[0])]
        doubted = (looks[0] or least_sureness < SURE) and _surest(looks[0]) < _BEYOND_DOUBT
        if doubted and len(audio) < _LONGEST_DOUBTED_S * HEARING_RATE:
            looks += [self._phrases(audio, skipped_s) for skipped_s in _SKIPPED_S[1:]]
        if np.mean([_surest(look) for look in looks]) < least_sureness:
            return []
        best = max(looks, key=_surest)
        return [phrase for phrase, sureness in best.items() if sureness >= min(least_sureness, SURE)]

    def _phrases(self, audio: Audio, skipped_s: float) -> dict[Span, float]:
        """What may be speech, with how sure Silero is of each."""
        audio = audio[round(skipped_s * HEARING_RATE) :]
        frames = audio[: len(audio) // WINDOW_SAMPLES * WINDOW_SAMPLES].reshape(-1, WINDOW_SAMPLES)
        probabilities = self._probabilities(frames)
        likely = np.flatnonzero(probabilities > SPEECH_OFF)
        phrases = {}
        for run in np.split(likely, np.flatnonzero(np.diff(likely) > _LONGEST_PAUSE_FRAMES) + 1):
            spoken = run[probabilities[run] > SPEECH_ON]
            if len(spoken) and len(run) >= _LEAST_FRAMES:
                span = Span(skipped_s + spoken[0] * FRAME_S, skipped_s + (spoken[-1] + 1) * FRAME_S)
                phrases[span] = float(np.sort(probabilities[run])[-_LEAST_FRAMES:].mean())
        return phrases

    def _probabilities(self, frames: Audio) -> Audio:
        """Frames that were leapt over count as speech if it is still going on beyond them."""
        self._silero.reset()  # after speech it would take a noise for more, or miss a softer voice
        probabilities = np.ones(len(frames), np.float32)
        index = sure_frames = 0
        while index < len(frames):
            probabilities[index] = self._silero.process(frames[index])
            sure_frames = sure_frames + 1 if probabilities[index] > _BEYOND_DOUBT else 0
            index += 1
            if sure_frames == _FRAMES_BEFORE_LEAP:
                sure_frames = 0
                index += self._leap(frames[index:-_LAST_FRAMES])
        return probabilities

    def _leap(self, frames: Audio) -> int:
        """How many of these frames are speech for sure, judging by a few at a time."""
        known = 0
        while len(frames) - known > 2 * _FRAMES_BEFORE_LEAP:
            landing = min(known + _LEAP_FRAMES, len(frames))
            sample = frames[landing - _FRAMES_BEFORE_LEAP : landing]
            if not all(self._silero.process(frame) > SURE for frame in sample):
                break
            known = landing
        return known


def _surest(phrases: dict[Span, float]) -> float:
    return max(phrases.values(), default=0.0)
