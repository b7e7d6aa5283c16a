"""The seam to speech recognition."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from backchat.audio.samples import Audio


@dataclass(frozen=True)
class Transcript:
    text: str
    confidence: float = 1.0  # the geometric mean of its tokens' probabilities, where the engine says
    no_speech: float = 0.0  # the engine's probability that nobody spoke
    rivals: tuple[str, ...] = ()  # other transcripts that fit the audio nearly as well
    last_log_prob: float | None = None  # of its last token, which is low where a word was cut short


class Transcription(Protocol):
    """One growing utterance. One thread at a time."""

    def update(self, audio: Audio, cancelled: Callable[[], bool], hurry: bool = False) -> Transcript:
        """Transcribe all the 16 kHz audio so far; each call's audio extends the last's.

        `hurry` says that a reply waits on this pass. Raises `Cancelled` between steps, after which the
        next call still works.
        """

    def log_odds(self, heard: str, instead: Sequence[str]) -> float | None:
        """How much likelier the audio is to say one of `instead` where the latest transcript says `heard`.

        None if the engine cannot tell.
        """

    def log_probs(self, openings: Sequence[str]) -> list[float] | None:
        """How likely the latest audio is to begin with each of these. None if the engine cannot tell."""

    def start_of(self, character: int) -> int | None:
        """The sample at which the word at this index of the latest transcript begins.

        None if the engine cannot tell.
        """


class Transcriber(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def is_multilingual(self) -> bool: ...

    def begin(self, vocabulary: Sequence[str] = ()) -> Transcription:
        """`vocabulary` holds the words, names and short phrases to expect. An engine may ignore it."""

    def in_language(self, code: str) -> "Transcriber":
        """With the same weights. Raises `BackchatError` for a language that it does not know."""
