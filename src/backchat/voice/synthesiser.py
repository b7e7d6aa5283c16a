"""The one path from text to audio: clauses, text for the ear, synthesis, shaping.

A `Synthesiser` does no work on its caller's thread. It hands out one small step at a time, and only as far
ahead as playback needs, so that a reply which is cut short has cost little.
"""

import re
import textwrap
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Protocol, TypeVar

from backchat.audio.cues import failure_cue
from backchat.audio.samples import Audio, silence
from backchat.audio.tape import Tape
from backchat.language import Language
from backchat.language.punctuation import ends_sentence
from backchat.voice.clauses import Clause, ClauseSplitter
from backchat.voice.markup import SET_VOICE, Control, voice_request
from backchat.voice.opening import Pace, head_of, opening_for_the_ear, opening_of
from backchat.voice.shaping import ClauseShaper, Leveller, pause_after_s
from backchat.voice.spoken import for_the_ear
from backchat.voice.voice import Chunk, Synthesis, Voice

T = TypeVar("T")

_AHEAD_S = 2.0  # covers planning a long clause on a busy machine
_HELD_AHEAD_S = 0.6  # less is rendered for a draft, which may never be heard
_BREAK_S = 0.7  # clearly longer than the pause between two sentences
_LOW_S = 0.3  # with less audio than this ready to play, the next step is urgent
# A voice's memory grows with the square of its text, and numbers make a clause ten times as long when spoken.
_MOST_SPOKEN_CHARS = 400
_WORD_AND_COMMA = re.compile(r"[^\W\d_],$")


class Cancellable(Protocol):
    def cancel(self) -> None: ...


# submit(work, on_done, on_failed, urgent) runs `work` elsewhere. One of the callbacks follows later, on
# the synthesiser's own thread.
Submit = Callable[[Callable[[Any], Any], Callable[[Any], None], Callable[[str], None], bool], Cancellable]


@dataclass
class ClauseSpan:
    """A clause and its place in the track, in samples. Its end is None until it has all been rendered."""

    text: str
    start: int
    end: int | None = None


@dataclass
class _ClauseInProgress:
    synthesis: Synthesis
    shaper: ClauseShaper
    voice_rate: int
    start: int
    opening: str = ""  # the words that the synthesis was given before the clause was complete
    chunks: Iterator[Chunk] | None = None  # what it has yet to render of the words that it was last given
    span: ClauseSpan | None = None  # once the whole clause is known


@dataclass(frozen=True)
class _Stem:
    words: str
    given_at: float


class _Break:
    """The place where a reply broke off."""


class Synthesiser:
    """One reply. Feed it text, and call `advance` whenever text, a result or the cursor has moved.

    With no voice it only cuts the text into `spans`. `notes` are texts that Backchat puts in a prompt,
    which a model may copy and nobody should hear.
    """

    def __init__(
        self,
        voice: Voice | None,
        language: Language,
        leveller: Leveller,
        submit: Submit,
        rate: int,
        *,
        opens_early: bool = False,
        prime_ms: int = 0,
        speed: float = 1.0,
        pace: Pace | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.voice = voice  # which a reply can switch
        self.opens_early = opens_early
        self.track = Tape()
        self.spans: list[ClauseSpan] = []
        self.phonemes: deque[tuple[str, int]] = deque()  # each with its sample in the track
        self.first_audio_at: float | None = None
        self.last_words_at = 0.0  # when it was last fed text that is to be spoken
        self.working_s = 0.0
        self.failure: str | None = None
        self.text_ended = False
        self._language = language
        self._leveller = leveller
        self._submit = submit
        self._rate = rate
        self._prime_s = prime_ms / 1000
        self._speed = speed
        self._pace = pace or Pace()
        self._pace.note_break()
        self._splitter = ClauseSplitter([SET_VOICE], language, notes)
        self._waiting: deque[Clause | Control | _Break] = deque()
        self._filler = ""
        self._stem: _Stem | None = None  # set until the brain writes something after the stem
        self._pause_s = 0.0  # due before the next clause
        self._clause: _ClauseInProgress | None = None
        self._job: Cancellable | None = None

    @property
    def finished(self) -> bool:
        """Whether the track will grow no more, unless more text is fed."""
        has_work = self._waiting or self._clause or self._job
        return bool(self.failure) or (self.text_ended and not has_work)

    @property
    def caught_up(self) -> bool:
        """Whether it has rendered all that it can, and only waits for more text."""
        has_work = self._waiting or self._job or (self._clause and self._clause.chunks)
        return bool(self.failure) or not has_work

    @property
    def would_run_out(self) -> bool:
        """Whether the reply, if it were started now, would fall silent before the brain goes on with it."""
        if not self._stem:
            return False
        ends_at = time.monotonic() + len(self.track) / self._rate
        return ends_at < self._stem.given_at + self._pace.stem_wait_s

    def expect_stem(self, words: str) -> None:
        """The text will open with these words, and the rest will come only once the brain has read them."""
        self._stem = _Stem(words, time.monotonic())

    def open_with(self, filler: str) -> None:
        """Words that are spoken before the first clause, and never shown."""
        self._filler = f"{filler} " if filler else ""

    def feed(self, text: str) -> None:
        """More of the model's raw text. After `end_text`, it reopens the reply."""
        self.text_ended = False
        pending_before = self._splitter.pending
        self._waiting += self._splitter.feed(text)
        if self._splitter.pending != pending_before:
            self.last_words_at = time.monotonic()
        if self._stem and self._splitter.pending != self._stem.words:
            self._pace.note_stem_wait(time.monotonic() - self._stem.given_at)
            self._stem = None
        if not self._stem:
            self._pace.note_token()
        is_first_clause = not (self.spans or self._waiting)
        if is_first_clause and _WORD_AND_COMMA.search(self._splitter.pending):
            self._waiting += self._splitter.end_word()  # the first sound need not wait for the space

    def flush(self) -> None:
        """Speak what is pending, as when a tool is called. More text may follow."""
        self._stem = None
        self._pace.note_break()
        self._waiting += self._splitter.finish()

    def end_text(self) -> None:
        self.flush()
        self.text_ended = True

    def break_off(self) -> None:
        """The text will not be finished. Whatever is fed next is set apart from it by a long pause.

        Of an unfinished clause it keeps only what the voice has begun, since "16" may be half of "165".
        """
        written = self._splitter.pending
        is_unfinished = bool(written) and not ends_sentence(written)
        self.flush()
        if is_unfinished and self._waiting:
            self._waiting.pop()
            if self._clause and not (self._clause.span or self._waiting):
                self._waiting.append(Clause(self._clause.opening.strip() + "\u2026"))
        self._waiting.append(_Break())

    def cancel(self) -> None:
        """Returns at once. Nothing is added to the track afterwards, unless `advance` is called again."""
        clause = self._clause
        if clause and not clause.span and len(self.track) > clause.start:  # its first words may have sounded
            self.spans.append(ClauseSpan(clause.opening.strip(), clause.start))
        if self._job:
            self._job.cancel()

    def advance(self, cursor: int | None) -> None:
        """Start the next piece of work if it is needed. `cursor` is None while the reply is held."""
        ahead_s = (len(self.track) - (cursor or 0)) / self._rate
        wanted_s = self._prime_s + (_HELD_AHEAD_S if cursor is None else _AHEAD_S)
        is_low = ahead_s < _LOW_S
        while not (self._job or self.failure) and ahead_s < wanted_s:
            clause = self._clause
            if clause and clause.chunks:
                self._render(clause, clause.chunks, urgent=is_low)
            elif self._waiting:
                self._take(self._waiting.popleft())
            elif clause and self.text_ended:  # words were begun as an opening, but they never became a clause
                self._end_clause(clause)
            elif not (is_low and self._open_early(ahead_s)):
                return

    def _take(self, item: Clause | Control | _Break) -> None:
        voice = self.voice
        if isinstance(item, _Break):
            self._pause_s = _BREAK_S if len(self.track) else 0.0
        elif isinstance(item, Control):
            if voice and (name := voice_request(item)):
                self._start_job(lambda: voice.find(name) or voice, self._switched, urgent=True)
        elif not voice:
            self.spans.append(ClauseSpan(item.text, 0, 0))
        elif spoken := for_the_ear(item.text, self._language):
            clause = self._clause or self._begin_clause(voice)
            clause.span = ClauseSpan(item.text, clause.start)
            self.spans.append(clause.span)
            first, *rest = textwrap.wrap(self._filler + spoken, _MOST_SPOKEN_CHARS, break_on_hyphens=False)
            later = chain.from_iterable(voice.begin(self._speed).say(part, whole=True) for part in rest)
            clause.chunks = chain(self._whole_clause(clause.synthesis, first), later)

    def _whole_clause(self, synthesis: Synthesis, spoken: str) -> Iterator[Chunk]:
        """A long clause is slow to plan, so a reply's first words are sounded before the rest is planned."""
        chunks = synthesis.say(spoken, whole=True)
        if self.opens_early and not len(self.track) and (head := head_of(spoken)):
            return chain(synthesis.say(head, whole=False), chunks)
        return chunks

    def _open_early(self, ahead_s: float) -> bool:
        """Give the voice the settled start of an unfinished clause. False if there is nothing to give."""
        if not (self.voice and self.opens_early):
            return False
        clause = self._clause
        opening = opening_of(self._splitter.pending_as_written, self._language)
        if len(opening) <= len(clause.opening if clause else ""):
            return False
        has_begun = clause and len(self.track) > clause.start
        keeps_up = not self._pace.lags_speech if self._stem else self._pace.outruns_speech
        if not (has_begun or keeps_up):
            return False
        spoken = self._filler + opening_for_the_ear(opening, self._language)
        if len(spoken) > _MOST_SPOKEN_CHARS:
            return False
        clause = clause or self._begin_clause(self.voice)
        clause.opening = opening
        # A stem is rendered whatever its length, and `would_run_out` says when it may start.
        least_s = 0.0 if self._stem else self._pace.next_word_s - ahead_s
        clause.chunks = clause.synthesis.say(spoken, whole=False, least_s=least_s)
        return True

    def _begin_clause(self, voice: Voice) -> _ClauseInProgress:
        self.track.append(silence(round(self._pause_s / self._speed * self._rate)))
        shaper = ClauseShaper(self._leveller, voice.rate, self._rate)
        self._clause = _ClauseInProgress(voice.begin(self._speed), shaper, voice.rate, len(self.track))
        return self._clause

    def _render(self, clause: _ClauseInProgress, chunks: Iterator[Chunk], urgent: bool) -> None:
        def work() -> tuple[Chunk, Audio] | None:
            chunk = next(chunks, None)
            return (chunk, clause.shaper.process(chunk.audio)) if chunk else None

        def done(result: tuple[Chunk, Audio] | None) -> None:
            if result:
                self._append(clause, *result)
                return
            clause.chunks = None
            if clause.span:
                self._end_clause(clause)

        self._start_job(work, done, urgent)

    def _append(self, clause: _ClauseInProgress, chunk: Chunk, shaped: Audio) -> None:
        self.track.append(shaped)
        if len(shaped) and self.first_audio_at is None:
            self.first_audio_at = time.monotonic()
        # The shaper trims the silence at a clause's start, so a chunk's position is worked out from its end.
        chunk_end = len(self.track) + clause.shaper.held_samples
        chunk_start = chunk_end - len(chunk.audio) * self._rate / clause.voice_rate
        for phoneme, at_s in chunk.phonemes:
            self.phonemes.append((phoneme, max(0, round(chunk_start + at_s * self._rate))))

    def _end_clause(self, clause: _ClauseInProgress) -> None:
        if clause.span:
            clause.span.end = len(self.track)
            self._pause_s = pause_after_s(clause.span.text)
        self.track.append(clause.shaper.finish())
        self._clause = None
        self._filler = ""

    def _switched(self, voice: Voice) -> None:
        self.voice = voice

    def _start_job(self, work: Callable[[], T], on_done: Callable[[T], None], urgent: bool) -> None:
        def timed(_job: object) -> tuple[T, float]:
            started = time.monotonic()
            result = work()
            return result, time.monotonic() - started

        def done(outcome: tuple[T, float]) -> None:
            result, took_s = outcome
            self._job = None
            self.working_s += took_s
            on_done(result)

        def failed(reason: str) -> None:
            self._job = None
            self._clause = None
            self.failure = f"the voice failed: {reason}"
            self.track.append(failure_cue(self._rate))

        self._job = self._submit(timed, done, failed, urgent)


class _StepsHere:
    """Runs a synthesiser's steps on the caller's thread, where their errors are raised."""

    def __init__(self) -> None:
        self.due: deque[Callable[[], None]] = deque()

    def submit(self, work: Callable[[Any], T], on_done: Callable[[T], None], *_: object) -> "_StepsHere":
        self.due.append(lambda: on_done(work(None)))
        return self

    def cancel(self) -> None:
        self.due.clear()


def speak(
    pieces: Iterable[str], voice: Voice, language: Language, leveller: Leveller, rate: int, speed: float = 1.0
) -> Iterator[Audio]:
    """A stream of raw text as a stream of audio, rendered on this thread as it is asked for."""
    steps = _StepsHere()
    synthesiser = Synthesiser(voice, language, leveller, steps.submit, rate, speed=speed)

    def rendered() -> Iterator[Audio]:
        while True:
            cursor = len(synthesiser.track)
            synthesiser.advance(cursor)
            if not steps.due:
                return
            steps.due.popleft()()
            if len(synthesiser.track) > cursor:
                yield synthesiser.track.audio[cursor:]

    for piece in pieces:
        synthesiser.feed(piece)
        yield from rendered()
    synthesiser.end_text()
    yield from rendered()
