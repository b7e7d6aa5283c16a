"""Whether to believe a transcript. Whisper finds words in any noise, but unsurely."""

from backchat.hearing.asr.transcriber import Transcript

_CLEAR = 0.3  # confidence; hardly any noise gets words that score this
_LEAST_VOICED_MS = 60  # shorter than any syllable


def is_clear(transcript: Transcript) -> bool:
    return transcript.confidence > _CLEAR


def is_invented(transcript: Transcript, voiced_ms: int, faint: bool) -> bool:
    """`faint` says that the sound was much softer than the user has been."""
    if faint or voiced_ms < _LEAST_VOICED_MS:  # the words must speak for themselves
        return transcript.confidence < _CLEAR or transcript.no_speech > 0.55
    # The more it doubts that anyone spoke, the surer it must be of the words.
    if transcript.no_speech > 0.7:
        return transcript.confidence < 0.4
    if transcript.no_speech > 0.35:
        return transcript.confidence < 0.12
    return transcript.confidence < 0.05
