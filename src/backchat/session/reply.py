"""One reply, from its draft to its report. It leaves no trace until it is released."""

import time
from dataclasses import dataclass, replace

from backchat.assistant import Engines
from backchat.audio.cues import failure_cue
from backchat.audio.samples import HEARING_RATE
from backchat.brain.brain import Part, ReplyStats
from backchat.devices.device import DeviceTraits
from backchat.session.events import Notice, Observer, RawText, Trace, TurnReport
from backchat.session.mind import Mind
from backchat.session.playback import Playback
from backchat.session.speaker import Speaker
from backchat.session.utterance import Utterance
from backchat.system.workers import Jobs
from backchat.turns.events import Release
from backchat.wire import live

_APOLOGY = "\nSorry, something went wrong.\n"
_PHONEMES_AHEAD_S = 0.3
_RINGING_S = 1.0


@dataclass(frozen=True)
class Closing:
    """How the turn ended. The `_at` moments are wall time."""

    utterance: Utterance
    release: Release
    closed_ms: int
    last_speech_at: float
    paused_at: float
    transcribed_at: float
    closed_at: float


class Reply:
    def __init__(
        self,
        parts: list[Part],
        engines: Engines,
        jobs: Jobs,
        mind: Mind,
        device: DeviceTraits,
        emit: Observer,
    ) -> None:
        self.parts = parts
        self.closing: Closing | None = None
        self.sounded_ms: int | None = None
        self.speaker = Speaker(engines, jobs, device.out_rate, opens_early=device.realtime)
        self._engines, self._mind, self._device, self._emit = engines, mind, device, emit
        self._unshown: list[str] = []
        self._shown_spans = self._tokens = 0
        self._stats = ReplyStats()
        self._failure: str | None = None
        self._failure_shown = self._started = False
        self._first_token_at: float | None = None
        self._sounded_at: float | None = None
        mind.reply(parts, self._text, self._done, self._brain_failed)

    @property
    def failed(self) -> bool:
        return bool(self._failure or self.speaker.failure)

    def cancel(self) -> None:
        self._mind.cancel()
        self.speaker.cancel()

    def heard_text(self, played: int) -> str:
        """The clauses that were played to their end."""
        return " ".join(s.text for s in self.speaker.spans if s.end is not None and s.end <= played)

    def just_said(self, cursor: int) -> str:
        """The clauses that may still be ringing in the room."""
        since = cursor - _RINGING_S * self._device.out_rate
        return " ".join(s.text for s in self.speaker.spans if s.start < cursor and (s.end or cursor) > since)

    def play(self, playback: Playback, now_ms: int) -> bool:
        """Keep a released reply going. True once all of it has been heard."""
        speaker, rate = self.speaker, self._device.out_rate
        if (failure := self._failure or speaker.failure) and not self._failure_shown:
            self._failure_shown = True
            self._mind.cancel()
            self._emit(Notice(failure))
        primed = len(speaker.track) > self._engines.settings.tts.prime_ms * rate // 1000
        if not self._started and (primed or speaker.finished or (self._unshown and not speaker.voice)):
            self._start()
            playback.start(speaker.track)
        if not self._started:
            return False
        playback.feed(more_coming=not speaker.finished)
        if playback.cursor and self.sounded_ms is None:
            self.sounded_ms, self._sounded_at = now_ms, time.monotonic()
        self._show(playback)
        return speaker.finished and playback.cursor >= len(speaker.track) and playback.quiet

    def end(self, playback: Playback, now_ms: int, cancelled: bool, dropouts: int, epoch: float) -> None:
        closing, speaker, sounded = self.closing, self.speaker, self.sounded_ms is not None
        assert closing
        if not self._started:
            self._start()
        elif sounded:
            self._show(playback)
        stats = replace(self._stats, reply_tokens=self._stats.reply_tokens or self._tokens)
        self._emit(live.End(cancelled, stats.reply_tokens, now_ms - closing.closed_ms))
        utterance, made_s = closing.utterance, len(speaker.track) / self._device.out_rate
        report = TurnReport(
            heard=None if self._engines.profile.ears == "native" else closing.release.words,
            said=" ".join(span.text for span in speaker.spans[: self._shown_spans]),
            interrupted=cancelled,
            failed=self.failed,
            raw=utterance.raw.audio,
            clean=utterance.clean.audio,
            played=playback.sent.audio[: None if sounded else 0],
            played_rate=self._device.out_rate,
            epoch=epoch,
            in_at_s=utterance.start / HEARING_RATE,
            speech_start_s=closing.release.speech_start_ms / 1000,
            speech_end_s=closing.release.speech_end_ms / 1000,
            closed_s=closing.closed_ms / 1000,
            sounded_s=None if self.sounded_ms is None else self.sounded_ms / 1000,
            ended_s=now_ms / 1000,
            stats=stats,
            real_time_factor=speaker.working_s / made_s if made_s else None,
            underruns=playback.underruns * sounded,
            dropouts=dropouts,
            trace=self._trace(closing) if self._device.realtime else None,
        )
        self._emit(report)

    def _start(self) -> None:
        self._started = True
        self._emit(live.Start())

    def _show(self, playback: Playback) -> None:
        speaker, rate = self.speaker, self._device.out_rate
        if self._unshown and not speaker.voice:
            self._emit(RawText("".join(self._unshown)))
        self._unshown.clear()
        for span in speaker.spans[self._shown_spans :]:
            if span.start >= playback.cursor and span.end != span.start:
                break
            self._emit(live.Text(" " * bool(self._shown_spans) + span.text))
            self._shown_spans += 1
        due, replayed = [], len(playback.sent) - playback.cursor
        while speaker.phonemes and speaker.phonemes[0][1] < playback.cursor + _PHONEMES_AHEAD_S * rate:
            symbol, sample = speaker.phonemes.popleft()
            due.append((symbol, (sample + replayed) * 1000 // rate))
        if due:
            self._emit(live.Phonemes(tuple(due)))

    def _trace(self, closing: Closing) -> Trace:
        def since_speech_ms(moment: float) -> int:
            return round((moment - closing.last_speech_at) * 1000)

        first_token, first_audio, sounded = (
            None if moment is None else since_speech_ms(moment)
            for moment in (self._first_token_at, self.speaker.first_audio_at, self._sounded_at)
        )
        paused, transcribed, closed = map(
            since_speech_ms, (closing.paused_at, closing.transcribed_at, closing.closed_at)
        )
        return Trace(paused, transcribed, first_token, first_audio, closed, sounded)

    def _text(self, text: str) -> None:
        self._first_token_at = self._first_token_at or time.monotonic()
        self._tokens += 1
        self._unshown.append(text)
        self.speaker.feed(text)

    def _done(self, stats: ReplyStats) -> None:
        self._stats = stats
        self.speaker.end_text()

    def _brain_failed(self, reason: str) -> None:
        self._failure = reason
        self.speaker.end_text()
        if self._engines.settings.lang == "en" and self.speaker.voice:
            self.speaker.feed(_APOLOGY)
        else:
            self.speaker.track.append(failure_cue(self._device.out_rate))
