"""Finds the request in an utterance: its words, less the wake phrase and whatever was said before that."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from backchat.audio.samples import HEARING_RATE, Audio
from backchat.hearing.asr.credibility import stop_word_in
from backchat.hearing.asr.transcriber import Transcriber, Transcript, Transcription
from backchat.hearing.wake import Match, PhrasePlace, WakeSpotter

_STRIP_ABOVE = 0.8  # once awake, words are dropped only if they clearly are the phrase
_WORDLESS_LEAD_SAMPLES = HEARING_RATE * 6 // 10  # no more than a turn's usual lead-in
_SEARCH_STEP_SAMPLES = HEARING_RATE // 8


class Attention(Enum):
    ASLEEP = auto()  # nothing counts until the phrase
    WOKEN = auto()  # the utterance's audio begins with the phrase
    AWAKE = auto()  # no phrase is needed
    OVER_REPLY = auto()  # nor here, where "stop" is far likelier than it is elsewhere


@dataclass(frozen=True)
class FoundRequest:
    """What one pass made of an utterance."""

    transcript: Transcript  # with no text while asleep
    samples: slice  # the part of the audio that was meant for us
    woke: bool = False  # it opens with the phrase
    match: Match | None = None  # the best candidate for that
    is_guessed: bool = False  # the text is a stop word that the audio may well hold


class RequestFinder:
    def __init__(
        self,
        transcriber: Transcriber,
        spotter: WakeSpotter | None,
        threshold: float,
        stop_words: Sequence[str],
    ) -> None:
        self._transcriber = transcriber
        self._spotter = spotter
        self._threshold = threshold
        self._stop_words = stop_words

    def find(
        self,
        transcription: Transcription,
        audio: Audio,
        attention: Attention,
        hurry: bool,
        cancelled: Callable[[], bool],
    ) -> FoundRequest:
        """Runs a pass of `transcription` over `audio`."""
        found = FoundRequest(transcription.update(audio, cancelled, hurry), slice(0, len(audio)))
        if self._spotter and attention is Attention.ASLEEP:
            return self._after_phrase(self._spotter, found, transcription, audio, cancelled)
        if self._spotter:
            found = self._between_phrases(self._spotter, found, transcription, attention)
        may_be_stop = attention is Attention.OVER_REPLY and hurry and not found.woke
        if may_be_stop and (word := stop_word_in(found.transcript, transcription, self._stop_words)):
            return replace(found, transcript=Transcript(f"{word.capitalize()}."), is_guessed=True)
        return found

    def _after_phrase(
        self,
        spotter: WakeSpotter,
        found: FoundRequest,
        transcription: Transcription,
        audio: Audio,
        cancelled: Callable[[], bool],
    ) -> FoundRequest:
        transcript = found.transcript
        match = spotter.find(transcript.text, transcription, PhrasePlace.ANYWHERE)
        if not match or match.score < self._threshold:
            return replace(found, transcript=replace(transcript, text="", rivals=()), match=match)
        start = transcription.start_of(match.start)
        if start is None:
            start = self._latest_start(spotter, audio, cancelled) if match.before else 0
        if start < _WORDLESS_LEAD_SAMPLES and not match.before:
            start = 0  # which spares transcribing it all again
        return FoundRequest(
            _part(transcript, match.text[: match.rest_start], ""), slice(start, len(audio)), True, match
        )

    def _between_phrases(
        self, spotter: WakeSpotter, found: FoundRequest, transcription: Transcription, attention: Attention
    ) -> FoundRequest:
        text = found.transcript.text
        opening = spotter.find(text, transcription, PhrasePlace.START)
        found = replace(found, woke=attention is Attention.WOKEN, match=opening)
        # Having woken, the phrase is whatever sounds most like it, however later passes spell it.
        if opening and (found.woke or opening.score >= _STRIP_ABOVE):
            request = _part(found.transcript, text[: opening.rest_start], "")
            found = replace(found, transcript=request, woke=True)
        request_start = len(text) - len(found.transcript.text)
        closing = spotter.find(text, transcription, PhrasePlace.END)
        if closing and closing.start > request_start and _is_address(closing):
            end = transcription.start_of(closing.start) or found.samples.stop
            transcript = _part(found.transcript, "", text[len(closing.before) :], mark=text[closing.end :])
            found = replace(found, transcript=transcript, samples=slice(0, end))
        return found

    def _latest_start(self, spotter: WakeSpotter, audio: Audio, cancelled: Callable[[], bool]) -> int:
        """For a transcriber that gives no times: the last moment from which the phrase is still heard."""

        def is_too_late(start: int) -> bool:
            transcription = self._transcriber.begin()
            text = transcription.update(audio[start:], cancelled).text
            match = spotter.find(text, transcription, PhrasePlace.ANYWHERE)
            return not match or match.score < self._threshold

        starts = range(0, len(audio), _SEARCH_STEP_SAMPLES)
        return starts[bisect_left(starts, True, lo=1, key=is_too_late) - 1]


def _is_address(closing: Match) -> bool:
    """A phrase of one word may belong to the request, as in "turn off the computer", unless set apart."""
    is_set_apart = closing.text[: closing.start].rstrip().endswith((",", ".", "?", "!"))
    return closing.score >= _STRIP_ABOVE and (is_set_apart or " " in closing.heard)


def _part(transcript: Transcript, opening: str, closing: str, mark: str = "") -> Transcript:
    """Without its opening and its closing, as are the rivals that share them. `mark` ends a bare sentence."""

    def between(text: str) -> str:
        text = text.removeprefix(opening).removesuffix(closing)
        return text + mark if text[-1:].isalnum() else text

    rivals = (rival for rival in transcript.rivals if rival.startswith(opening) and rival.endswith(closing))
    return replace(transcript, text=between(transcript.text), rivals=tuple(map(between, rivals)))
