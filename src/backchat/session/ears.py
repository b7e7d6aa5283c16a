"""The listening half of a conversation: from microphone blocks to the turn machine's events."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, silence
from backchat.brain.brain import Part
from backchat.devices.device import Block
from backchat.hearing.activity.activity import Activity, Reading
from backchat.hearing.asr.credibility import is_clear, is_invented
from backchat.hearing.asr.transcriber import Transcript
from backchat.hearing.echo.cleaner import Cleaner
from backchat.hearing.loudness import VoiceLevel
from backchat.hearing.models import HearingModels
from backchat.hearing.wake import Match
from backchat.language import Language
from backchat.session.events import Debug, Notice, Observer
from backchat.session.utterance import Utterance
from backchat.settings import Settings
from backchat.system.workers import Job, Jobs, Worker
from backchat.turns.commands import Listen, Transcribe
from backchat.turns.events import HOP_MS, Clarity, Hop, Transcribed
from backchat.turns.timings import Timings

SAMPLES_PER_MS = HEARING_RATE // 1000
_DEBUG_EVERY_HOPS = 10
_STRIP_ABOVE = 0.8  # once awake, first words are dropped only if they clearly are the phrase


@dataclass(frozen=True)
class _Pass:
    """What the ears' worker made of an utterance."""

    transcript: Transcript
    text: str  # less any wake phrase
    match: Match | None
    woke: bool
    finished: float | None


class Ears:
    def __init__(
        self,
        models: HearingModels,
        settings: Settings,
        language: Language,
        jobs: Jobs,
        worker: Worker,
        emit: Observer,
        vocabulary: Callable[[], Sequence[str]],
        *,
        native: bool,
        echo_cancelled: bool,
    ) -> None:
        """With `native` ears the brain gets the audio, and the words serve only control and the router."""
        self.utterance: Utterance | None = None
        self.native = native
        self.asked_at = 0.0  # wall time of the latest hurried pass, for the trace
        self.answered_at = 0.0
        self._models = models
        self._settings = settings
        self._language = language
        self._jobs = jobs
        self._worker = worker
        self._emit = emit
        self._vocabulary = vocabulary
        self._cleaner = Cleaner(settings.aec, None if echo_cancelled else models.new_canceller())
        self._activity = Activity(models.new_detector(), settings.brg)
        self._recent: deque[tuple[Audio, Audio]] = deque(maxlen=Timings.restart_roll_ms // HOP_MS)
        self._answered_level = VoiceLevel()  # of the last turn that got a reply
        self._samples = 0
        self._quiet_samples = 0
        self._job: Job | None = None

    @property
    def _sends_pieces(self) -> bool:
        return self.native and not self._settings.llm.whole

    def hops(self, block: Block) -> Iterator[Hop]:
        lanes = (lane.reshape(-1, HOP_SAMPLES) for lane in self._cleaner.process(block.mic, block.reference))
        for raw, clean, reference in zip(*lanes, strict=True):
            reading = self._activity.process(raw, clean, reference)
            self._samples += HOP_SAMPLES
            self._recent.append((raw, clean))
            if self.utterance:
                self._collect(self.utterance, raw, clean, reading)
            self._quiet_samples = 0 if reading.speech else self._quiet_samples + HOP_SAMPLES
            self._show(reading)
            user = self.utterance.level if self.utterance else self._answered_level
            yield Hop(
                reading.sound,
                reading.speech,
                clatter=user.is_clatter(reading.level, reading.room),
                distant=user.is_distant(reading.level),
                trailing=user.may_end_in(reading.level),
            )

    def listen(self, command: Listen) -> None:
        self.discard()
        hops = min(len(self._recent), (self._samples - command.from_ms * SAMPLES_PER_MS) // HOP_SAMPLES)
        start = self._samples - hops * HOP_SAMPLES
        transcription = self._models.transcriber.begin(self._vocabulary())
        self.utterance = Utterance(start, transcription, command.for_wake)
        for raw, clean in list(self._recent)[len(self._recent) - hops :]:
            self.utterance.append(raw, clean)

    def discard(self) -> None:
        if self._job:
            self._job.cancel()
        self.utterance = None

    def take(self) -> Utterance:
        """Stop collecting an utterance that gets a reply."""
        utterance = self.utterance
        assert utterance
        self.discard()
        self._answered_level = utterance.level
        return utterance

    def continue_from(self, first: Utterance) -> None:
        """Make the utterance being collected the second half of `first`, with silence between them."""
        second = self.utterance
        assert second
        self.discard()
        between = second.start - first.start - len(first.clean)
        gap = silence(max(0, between))
        first.append(gap, gap)
        if self._sends_pieces:
            first.paused(len(first.clean) - first.heard_samples)
        repeated = max(0, -between)
        first.append(second.raw.audio[repeated:], second.clean.audio[repeated:])
        first.level.join(second.level)
        first.voiced_ms += second.voiced_ms
        self.utterance = first

    def transcribe(self, command: Transcribe, on_result: Callable[[Transcribed], None]) -> None:
        utterance = self.utterance
        assert utterance
        audio = utterance.clean.audio[: command.until_ms * SAMPLES_PER_MS - utterance.start]

        def work(job: Job) -> _Pass:
            return self._pass_over(utterance, audio, command.hurry, job.cancelled)

        def done(result: _Pass) -> None:
            self._show_pass(result)
            utterance.transcribed(result.text, len(audio))
            if command.hurry:
                self.answered_at = time.monotonic()
            clarity = self._clarity(result.transcript, utterance)
            rivals = result.transcript.rivals
            on_result(
                Transcribed(
                    command.revision, result.text, clarity, result.woke, result.finished, rivals=rivals
                )
            )

        def failed(reason: str) -> None:
            if command.hurry:
                self._emit(Notice(f"could not transcribe: {reason}"))
            on_result(Transcribed(command.revision, "", failed=True))

        if self._job:
            self._job.cancel()
        if command.hurry:
            self.asked_at = time.monotonic()
        self._job = self._jobs.submit(self._worker, work, done, failed, urgent=command.hurry)

    def parts_so_far(self, append_only: bool) -> list[Part]:
        """What the brain can read ahead."""
        assert self.utterance
        if self.native:
            return self.utterance.pieces()
        # A wrong guess costs most brains nothing, so they get more than what two passes agree on.
        words = self.utterance.agreed if append_only else self.utterance.text.rpartition(" ")[0]
        return [words] if words else []

    def parts(self, words: str) -> list[Part]:
        assert self.utterance
        return self.utterance.speech() if self.native else [words]

    def _collect(self, utterance: Utterance, raw: Audio, clean: Audio, reading: Reading) -> None:
        # A piece is closed as speech resumes, so that a request's last pause does not split it.
        if self._sends_pieces and reading.speech:
            utterance.paused(self._quiet_samples)
        utterance.append(raw, clean)
        if reading.sound:
            utterance.level.add(reading.level)
        if reading.speech:
            utterance.voiced_ms += HOP_MS

    def _pass_over(
        self, utterance: Utterance, audio: Audio, hurry: bool, cancelled: Callable[[], bool]
    ) -> _Pass:
        """On the ears' worker."""
        wake, smart_turn = self._models.wake, self._models.smart_turn
        transcript = utterance.transcription.update(audio, cancelled, hurry)
        match = (
            wake.find(transcript.text, utterance.transcription, leading=not utterance.for_wake)
            if wake
            else None
        )
        text, woke = transcript.text, False
        if match and match.score >= self._wake_threshold(utterance):
            text, woke = match.rest, True
            utterance.woke = True
        finished = smart_turn.finished(audio) if smart_turn and hurry else None
        return _Pass(transcript, text, match, woke, finished)

    def _wake_threshold(self, utterance: Utterance) -> float:
        if not utterance.for_wake:
            return _STRIP_ABOVE
        # Having woken, the phrase is wherever it sounds most like it, however later passes spell it.
        return 0 if utterance.woke else self._settings.kwd.threshold

    def _clarity(self, transcript: Transcript, utterance: Utterance) -> Clarity:
        faint = utterance.level.is_faint_beside(self._answered_level)
        if is_invented(transcript, utterance.voiced_ms, faint):
            return Clarity.INVENTED
        return Clarity.CLEAR if is_clear(transcript) else Clarity.DOUBTFUL

    def _show(self, reading: Reading) -> None:
        group = "brg" if reading.echo else "vad"
        if getattr(self._settings, group).debug and self._samples % (_DEBUG_EVERY_HOPS * HOP_SAMPLES) == 0:
            self._emit(Debug(group, str(reading)))

    def _show_pass(self, result: _Pass) -> None:
        if result.match and self._settings.kwd.debug:
            words = "" if self.native else f" for {result.match.heard!r}"
            self._emit(Debug("kwd", f"score {result.match.score:.2f}{words}"))
        if self._settings.vad.debug and not self.native:
            self._emit(Debug("vad", f"{result.text!r} confidence {result.transcript.confidence:.2f}"))
