"""One reply, from the model's text to a track of audio. It renders only as far ahead as playback needs."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from backchat.assistant import Engines
from backchat.audio.cues import failure_cue
from backchat.audio.samples import Audio, silence
from backchat.audio.tape import Tape
from backchat.language import language_for
from backchat.system.workers import Job, Jobs
from backchat.voice.clauses import Clause, ClauseSplitter
from backchat.voice.markup import SET_VOICE, Control, voice_request
from backchat.voice.shaping import ClauseShaper, pause_after_s
from backchat.voice.spoken import for_the_ear
from backchat.voice.voice import Chunk, Synthesis, Voice

T = TypeVar("T")

_AHEAD_S = 2.0  # covers planning a long clause on a busy machine
_HELD_AHEAD_S = 0.6  # a draft may never be heard
_LOW_S = 0.3
# A clause starts before its end is known only up to two plain words, since a number is read according to what
# follows it, and only from a model that writes several times faster than speech, or the voice would stumble.
_PLAIN_WORD = r"[^\W\d_]+(?:['\u2019-][^\W\d_]+)*"
_LONG_WORD = r"(?=\S{5})"  # one alone lasts until the next has been planned
_OPENING = re.compile(rf"(?:.*\S |{_LONG_WORD}){_PLAIN_WORD} [^\W\d_]+")
_WORD_AND_COMMA = re.compile(r"[^\W\d_],$")
_FAST_TOKEN_S = 0.09
_LONGEST_OPENING = 200


@dataclass
class Span:
    """A clause and its place in the track."""

    text: str
    start: int
    end: int | None = None


@dataclass
class _Saying:
    synthesis: Synthesis
    shaper: ClauseShaper
    start: int
    opening: str = ""
    chunks: Iterator[Chunk] | None = None
    span: Span | None = None  # once the whole clause is known


class Speaker:
    def __init__(self, engines: Engines, jobs: Jobs, rate: int, *, opens_early: bool) -> None:
        self.track = Tape()
        self.spans: list[Span] = []
        self.phonemes: deque[tuple[str, int]] = deque()  # each with its sample in the track
        self.voice: Voice | None = engines.voice
        self.first_audio_at: float | None = None
        self.working_s = 0.0
        self.failure: str | None = None
        self._engines, self._jobs, self._rate = engines, jobs, rate
        self.opens_early = opens_early
        self._language = language_for(engines.settings.lang)
        self._leveller = engines.clips.leveller()
        self._splitter = ClauseSplitter([SET_VOICE], self._language)
        self._waiting: deque[Clause | Control] = deque()
        self._token_times: deque[float] = deque(maxlen=8)
        self._filler = ""
        self._pause_s = 0.0
        self._saying: _Saying | None = None
        self._job: Job | None = None
        self.text_ended = False

    @property
    def finished(self) -> bool:
        return bool(self.failure) or (self.text_ended and not (self._waiting or self._saying or self._job))

    def open_with(self, filler: str) -> None:
        """Words that are spoken before the first clause, and never shown."""
        self._filler = f"{filler} " if filler else ""

    def feed(self, text: str) -> None:
        self._token_times.append(time.monotonic())
        self._waiting += self._splitter.feed(text)
        if not (self.spans or self._waiting) and _WORD_AND_COMMA.search(self._splitter.pending):
            self._waiting += self._splitter.feed(" ")  # which saves the first sound a token's wait

    def end_text(self) -> None:
        self._waiting += self._splitter.finish()
        self.text_ended = True

    def cancel(self) -> None:
        saying = self._saying
        if saying and saying.opening and not saying.span:  # its first words may have sounded
            self.spans.append(Span(saying.opening.rpartition(" ")[0], saying.start))
        if self._job:
            self._job.cancel()

    def advance(self, cursor: int | None) -> None:
        """Start the next piece of work if it is needed. `cursor` is None while the reply is held."""
        ahead_s = (len(self.track) - (cursor or 0)) / self._rate
        wanted_s = (
            _HELD_AHEAD_S if cursor is None else _AHEAD_S
        ) + self._engines.settings.tts.prime_ms / 1000
        while not (self._job or self.failure) and ahead_s < wanted_s:
            if self._saying and self._saying.chunks:
                self._render(self._saying, self._saying.chunks, urgent=ahead_s < _LOW_S)
            elif self._waiting:
                self._take(self._waiting.popleft())
            elif self.text_ended and self._saying:  # its opening turned out to be no clause
                self._end_clause(self._saying)
            elif ahead_s >= _LOW_S or not self._open_early():
                return

    def _take(self, item: Clause | Control) -> None:
        voice = self.voice
        if isinstance(item, Control):
            if voice and (name := voice_request(item)):
                self._submit(lambda: voice.find(name) or voice, self._switched, urgent=True)
        elif voice and (spoken := for_the_ear(item.text, self._language)):
            saying = self._saying or self._begin(voice)
            saying.span = Span(item.text, saying.start)
            self.spans.append(saying.span)
            saying.chunks = saying.synthesis.say(self._filler + spoken, whole=True)
        elif not voice:
            self.spans.append(Span(item.text, 0, 0))

    def _open_early(self) -> bool:
        times, pending = self._token_times, self._splitter.pending.lstrip()
        opening = _OPENING.match(pending[:_LONGEST_OPENING]) if self.voice and self.opens_early else None
        if not (opening and self.voice) or times[-1] - times[0] > _FAST_TOKEN_S * (len(times) - 1):
            return False
        if self._saying and opening[0].count(" ") <= self._saying.opening.count(" "):
            return False
        saying = self._saying or self._begin(self.voice)
        saying.opening = opening[0]
        saying.chunks = saying.synthesis.say(
            self._filler + for_the_ear(opening[0], self._language), whole=False
        )
        return True

    def _begin(self, voice: Voice) -> _Saying:
        self.track.append(silence(round(self._pause_s * self._rate)))
        shaper = ClauseShaper(self._leveller, voice.rate, self._rate)
        self._saying = _Saying(voice.begin(), shaper, len(self.track))
        return self._saying

    def _render(self, saying: _Saying, chunks: Iterator[Chunk], urgent: bool) -> None:
        def work() -> tuple[Chunk, Audio] | None:
            chunk = next(chunks, None)
            return (chunk, saying.shaper.process(chunk.audio)) if chunk else None

        def done(result: tuple[Chunk, Audio] | None) -> None:
            if result is None:
                saying.chunks = None
                if saying.span:
                    self._end_clause(saying)
                return
            chunk, audio = result
            self.track.append(audio)
            if len(audio) and self.first_audio_at is None:
                self.first_audio_at = time.monotonic()
            assert self.voice
            start = (
                len(self.track) + saying.shaper.held_samples - len(chunk.audio) * self._rate / self.voice.rate
            )
            self.phonemes += ((p, max(0, round(start + at_s * self._rate))) for p, at_s in chunk.phonemes)

        self._submit(work, done, urgent)

    def _end_clause(self, saying: _Saying) -> None:
        if saying.span:
            saying.span.end = len(self.track)
            self._pause_s = pause_after_s(saying.span.text)
        self.track.append(saying.shaper.finish())
        self._saying, self._filler = None, ""

    def _switched(self, voice: Voice) -> None:
        self.voice = voice

    def _submit(self, work: Callable[[], T], on_done: Callable[[T], None], urgent: bool) -> None:
        def timed(_: Job) -> tuple[T, float]:
            started = time.monotonic()
            return work(), time.monotonic() - started

        def done(result: tuple[T, float]) -> None:
            self._job = None
            self.working_s += result[1]
            on_done(result[0])

        def failed(reason: str) -> None:
            self._job = self._saying = None
            self.failure = f"the voice failed: {reason}"
            self.track.append(failure_cue(self._rate))

        self._job = self._jobs.submit(self._engines.voice_worker, timed, done, failed, urgent)
