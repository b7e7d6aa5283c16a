"""The words of a recording that a client has said is one whole turn."""

import asyncio
from collections.abc import Callable

from backchat.assistant import Engines
from backchat.audio.resample import resample
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, from_pcm16
from backchat.brain.brain import Part, Speech
from backchat.hearing.asr.credibility import is_invented
from backchat.hearing.models import HearingModels
from backchat.system.workers import in_own_thread
from backchat.turns.events import HOP_MS
from backchat.wire.realtime import PCM_RATE

_VOICED = 0.5
# The voice detector is late to notice speech, and stops before a last consonant.
_MARGIN_SAMPLES = HEARING_RATE // 2


async def hear_recording(pcm: bytes, engines: Engines, cancelled: Callable[[], bool]) -> Part:
    """Its words, which may be none, or with native ears its sound."""
    return await asyncio.wrap_future(in_own_thread("recording", lambda: _hear(pcm, engines, cancelled)))


def _hear(pcm: bytes, engines: Engines, cancelled: Callable[[], bool]) -> Part:
    whole_samples = pcm[: len(pcm) // 2 * 2]
    audio = resample(from_pcm16(whole_samples), PCM_RATE, HEARING_RATE)
    if engines.profile.ears == "native":
        return Speech(audio)
    speech, voiced_ms = _speech_in(audio, engines.hearing)
    if not voiced_ms:
        return ""
    transcription = engines.hearing.transcriber.begin()
    transcript = engines.scheduler.ears.call(lambda: transcription.update(speech, cancelled)).result()
    return "" if is_invented(transcript, voiced_ms, faint=False) else transcript.text


def _speech_in(audio: Audio, hearing: HearingModels) -> tuple[Audio, int]:
    """The audio without its quiet ends, in which Whisper would invent words, and its voiced milliseconds."""
    detector = hearing.new_detector()
    starts = range(0, len(audio) - HOP_SAMPLES + 1, HOP_SAMPLES)
    voiced = [start for start in starts if detector.process(audio[start : start + HOP_SAMPLES]) > _VOICED]
    if not voiced:
        return audio[:0], 0
    return audio[max(0, voiced[0] - _MARGIN_SAMPLES) : voiced[-1] + _MARGIN_SAMPLES], len(voiced) * HOP_MS
