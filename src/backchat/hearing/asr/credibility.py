"""Whether to believe a transcript. Whisper finds words in any noise, but unsurely."""

import math
from collections.abc import Sequence

from backchat.hearing.asr.transcriber import Transcript, Transcription
from backchat.language.words import words_of

_CLEAR = 0.3  # confidence; hardly any noise gets words that score this
_LEAST_VOICED_MS = 60  # shorter than any syllable
_PLAIN_SPEECH = 0.3  # the probability of no speech; a softer person gets less, and the next table more
_DOUBTED_SPEECH = 0.55  # nearly every noise gets more
_MOST_UNCLEAR_WORDS = 3  # that it writes for one muffled word
_LIKELY_STOP = 0.012  # noises and other words give "stop" under 0.004, and a muffled one over 0.02


def is_clear(transcript: Transcript) -> bool:
    return transcript.confidence > _CLEAR


def is_invented(transcript: Transcript, voiced_ms: int, faint: bool) -> bool:
    """`faint` says that the sound was much softer than the user has been."""
    is_distant = faint and transcript.no_speech > _PLAIN_SPEECH
    if is_distant or voiced_ms < _LEAST_VOICED_MS:  # the words must speak for themselves
        return transcript.confidence < _CLEAR or transcript.no_speech > _DOUBTED_SPEECH
    # The more it doubts that anyone spoke, the surer it must be of the words.
    if transcript.no_speech > 0.85:
        return transcript.confidence < 0.65
    if transcript.no_speech > 0.7:
        return transcript.confidence < 0.4
    if transcript.no_speech > 0.35:
        return transcript.confidence < 0.12
    return transcript.confidence < 0.05


def stop_word_in(
    transcript: Transcript, transcription: Transcription, stop_words: Sequence[str]
) -> str | None:
    """For a short sound over a reply: the stop word that it may well be, whatever was written for it.

    With no context and its first sound under the echo, "stop" comes out as "So", "Yeah" or "Ah".
    """
    words = words_of(transcript.text)
    if not stop_words or len(words) > (1 if is_clear(transcript) else _MOST_UNCLEAR_WORDS):
        return None
    if is_clear(transcript) and transcript.no_speech < _DOUBTED_SPEECH and " ".join(words) in stop_words:
        return None  # it needs no guess
    spellings = [spelling for word in stop_words for spelling in (word, word.capitalize())]
    log_probs = transcription.log_probs(spellings)
    if log_probs is None or sum(map(math.exp, log_probs)) < _LIKELY_STOP:
        return None
    return spellings[log_probs.index(max(log_probs))]
