"""The listening half of a conversation: from microphone blocks to the turn machine's events."""

import time
from collections import deque
from collections.abc import Callable, Iterator

from backchat.assistant import Engines
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, silence
from backchat.brain.brain import Part
from backchat.devices.device import Block
from backchat.hearing.activity.activity import Activity
from backchat.hearing.echo.cleaner import Cleaner
from backchat.hearing.wake import Match
from backchat.session.events import Debug, Notice, Observer
from backchat.session.utterance import Utterance
from backchat.system.workers import Job, Jobs
from backchat.turns.events import HOP_MS, Hop, Listen, Transcribe, Transcribed
from backchat.turns.machine import RESTART_ROLL_MS

SAMPLES_PER_MS = HEARING_RATE // 1000
_DEBUG_EVERY_HOPS = 10
_STRIP_ABOVE = 0.8  # once awake, first words are dropped only if they clearly are the phrase


class Ears:
    def __init__(self, engines: Engines, jobs: Jobs, emit: Observer, echo_cancelled: bool) -> None:
        settings = engines.settings
        self.utterance: Utterance | None = None
        self.native = engines.profile.ears == "native"
        self.asked_at = self.answered_at = 0.0  # wall time, for the trace
        self._engines, self._jobs, self._emit = engines, jobs, emit
        self._cleaner = Cleaner(settings.aec, None if echo_cancelled else engines.new_canceller())
        self._activity = Activity(engines.new_detector(), settings.brg)
        self._recent: deque[tuple[Audio, Audio]] = deque(maxlen=RESTART_ROLL_MS // HOP_MS)
        self._samples = self._quiet_samples = 0
        self._job: Job | None = None

    def hops(self, block: Block) -> Iterator[Hop]:
        settings = self._engines.settings
        cleaned = (
            lane.reshape(-1, HOP_SAMPLES) for lane in self._cleaner.process(block.mic, block.reference)
        )
        for raw, clean, reference in zip(*cleaned, strict=True):
            reading = self._activity.process(raw, clean, reference)
            self._samples += HOP_SAMPLES
            self._recent.append((raw, clean))
            if self.utterance:
                # A piece is closed as speech resumes, so that a request's last pause does not split it.
                if self.native and not settings.llm.whole and reading.speech:
                    self.utterance.paused(self._quiet_samples)
                self.utterance.append(raw, clean)
            self._quiet_samples = 0 if reading.speech else self._quiet_samples + HOP_SAMPLES
            group = "brg" if reading.echo else "vad"
            if getattr(settings, group).debug and self._samples % (_DEBUG_EVERY_HOPS * HOP_SAMPLES) == 0:
                self._emit(Debug(group, str(reading)))
            yield Hop(reading.sound, reading.speech, reading.level, reading.room)

    def listen(self, command: Listen) -> None:
        self.take()
        hops = min(len(self._recent), (self._samples - command.from_ms * SAMPLES_PER_MS) // HOP_SAMPLES)
        start = self._samples - hops * HOP_SAMPLES
        self.utterance = Utterance(start, self._engines.transcriber.begin(), command.for_wake)
        for raw, clean in list(self._recent)[len(self._recent) - hops :]:
            self.utterance.append(raw, clean)

    def take(self) -> Utterance | None:
        """Stop collecting."""
        if self._job:
            self._job.cancel()
        utterance, self.utterance = self.utterance, None
        return utterance

    def continue_from(self, first: Utterance) -> None:
        """Make the utterance being collected the second half of `first`, with silence between them."""
        second = self.take()
        assert second
        between = second.start - first.start - len(first.clean)
        gap = silence(max(0, between))
        first.append(gap, gap)
        if self.native and not self._engines.settings.llm.whole:
            first.paused(len(first.clean) - first.heard_samples)
        first.append(second.raw.audio[max(0, -between) :], second.clean.audio[max(0, -between) :])
        self.utterance = first

    def transcribe(self, command: Transcribe, on_result: Callable[[Transcribed], None]) -> None:
        utterance, engines = self.utterance, self._engines
        assert utterance
        audio = utterance.clean.audio[: command.until_ms * SAMPLES_PER_MS - utterance.start]

        def work(job: Job) -> tuple[Transcribed, Match | None]:
            transcript = utterance.transcription.update(audio, job.cancelled, command.hurry)
            text, match, woke = transcript.text, None, False
            if engines.wake:
                match = engines.wake.find(text, utterance.transcription, leading=not utterance.for_wake)
                # Having woken, the phrase is wherever it sounds most like it, however later passes spell it.
                bar = engines.settings.kwd.threshold if utterance.for_wake else _STRIP_ABOVE
                if match and (woke := match.score >= (0 if utterance.woke and utterance.for_wake else bar)):
                    text, utterance.woke = match.rest, True
            finished = engines.smart_turn.finished(audio) if engines.smart_turn and command.hurry else None
            evidence = transcript.confidence, transcript.no_speech, woke, finished
            return Transcribed(command.revision, text, *evidence), match

        def done(result: tuple[Transcribed, Match | None]) -> None:
            heard, match = result
            if match and engines.settings.kwd.debug:
                self._emit(
                    Debug("kwd", f"score {match.score:.2f}" + f" for {match.heard!r}" * (not self.native))
                )
            if engines.settings.vad.debug and not self.native:
                self._emit(Debug("vad", f"{heard.text!r} confidence {heard.confidence:.2f}"))
            utterance.transcribed(heard.text, len(audio))
            if command.hurry:
                self.answered_at = time.monotonic()
            on_result(heard)

        def failed(reason: str) -> None:
            if command.hurry:
                self._emit(Notice(f"could not transcribe: {reason}"))
            on_result(Transcribed(command.revision, "", failed=True))

        if self._job:
            self._job.cancel()
        if command.hurry:
            self.asked_at = time.monotonic()
        self._job = self._jobs.submit(engines.ears_worker, work, done, failed, urgent=command.hurry)

    def parts_so_far(self) -> list[Part]:
        """What the brain can read ahead."""
        assert self.utterance
        if self.native:
            return self.utterance.pieces()
        if self._engines.brain.traits.append_only:
            return [self.utterance.committed] if self.utterance.committed else []
        # A wrong guess costs such a brain nothing, so it gets more than what two passes agree on.
        return [words] if (words := self.utterance.text.rpartition(" ")[0]) else []

    def parts(self, words: str) -> list[Part]:
        assert self.utterance
        return self.utterance.speech() if self.native else [words]
