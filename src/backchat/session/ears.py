"""The listening half of a conversation: from microphone blocks to the turn machine's events."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, silence
from backchat.brain.brain import Part
from backchat.devices.device import Block
from backchat.hearing.activity.activity import Activity, Reading
from backchat.hearing.asr.credibility import is_clear, is_invented
from backchat.hearing.asr.transcriber import Transcript, Transcription
from backchat.hearing.cadence import cadence_of
from backchat.hearing.echo.cleaner import Cleaner
from backchat.hearing.loudness import VoiceLevel
from backchat.hearing.models import HearingModels
from backchat.hearing.request import Attention, FoundRequest, RequestFinder
from backchat.language import Language
from backchat.session.events import Debug, Notice, Observer
from backchat.session.own_echo import silence_own_echo
from backchat.session.recent import RecentHops
from backchat.session.utterance import Utterance
from backchat.settings import Settings
from backchat.system.workers import Job, Jobs, Worker
from backchat.turns.commands import Listen, Transcribe
from backchat.turns.events import HOP_MS, Clarity, Hop, Transcribed

SAMPLES_PER_MS = HEARING_RATE // 1000
_DEBUG_EVERY_HOPS = 10
# Until music has been lowered, the voice detector misses short words under it. So for this long after a bare
# wake phrase, everything is taken for speech and left to the transcriber.
_MASKED_HOPS = 120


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
        is_music_playing: Callable[[], bool],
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
        self._jobs = jobs
        self._worker = worker
        self._emit = emit
        self._vocabulary = vocabulary
        self._is_music_playing = is_music_playing
        self._masked_hops = 0
        self._cleaner = Cleaner(settings.aec, None if echo_cancelled else models.new_canceller())
        self._activity = Activity(models.new_detector(), settings.brg)
        self._finder = RequestFinder(
            models.transcriber, models.wake, settings.kwd.threshold, language.stop_words
        )
        self._recent = RecentHops()
        self._answered_level = VoiceLevel()  # the user's level in the last turn that got a reply
        self._earliest_start = 0  # earlier audio belongs to that turn, or came before the wake phrase
        self._quiet_samples = 0
        self._job: Job | None = None

    @property
    def _sends_pieces(self) -> bool:
        return self.native and not self._settings.llm.whole

    def hops(self, block: Block, is_deaf: Callable[[], bool]) -> Iterator[Hop]:
        """The block as hops. While `is_deaf`, they report no sound, but the echo canceller still learns."""
        for lanes in self._cleaner.lanes(block.mic, block.reference).hops():
            reading = self._activity.process(lanes.raw, lanes.clean, lanes.aligned)
            if self._masked_hops:
                self._masked_hops -= 1
                reading = replace(reading, sound=True, speech=True)
            if is_deaf():
                reading = replace(reading, sound=False, speech=False)
            hop = self._recent.add(lanes, reading)
            if self.utterance:
                self._collect(self.utterance, hop.raw, hop.for_words, reading)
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
        start = min(command.from_ms * SAMPLES_PER_MS, max(self._recent.sound_start(), self._earliest_start))
        hops = self._recent.since(start)
        attention = Attention.AWAKE
        if command.for_wake:
            attention = Attention.ASLEEP
        elif command.over_reply:
            attention = Attention.OVER_REPLY
        self.utterance = Utterance(self._recent.now - len(hops) * HOP_SAMPLES, self._begin(), attention)
        for hop in hops:
            self.utterance.append(hop.raw, hop.for_words)

    def cancel_pass(self) -> None:
        if self._job:
            self._job.cancel()

    def discard(self) -> None:
        self.cancel_pass()
        self.utterance = None

    def take(self) -> Utterance:
        """Stop collecting an utterance that gets a reply."""
        utterance = self.utterance
        assert utterance
        self.discard()
        self._answered_level = utterance.level
        self._earliest_start = self._recent.now
        return utterance

    def continue_from(self, first: Utterance) -> None:
        """Make the utterance being collected the second half of `first`.

        What lies between them is kept, as it may hold words that went unnoticed under the reply.
        """
        second = self.utterance
        assert second
        self.discard()
        if self._sends_pieces:
            first.paused(len(first.clean) - first.heard_samples)
        hops = self._recent.since(first.end)
        kept_from = self._recent.now - len(hops) * HOP_SAMPLES
        # The recent hops may no longer reach back to the pause before a long second half. If so, silence
        # stands in for that pause.
        gap = silence(max(0, min(kept_from, second.start) - first.end))
        first.append(gap, gap)
        if second.start < kept_from:
            older = slice(first.end - second.start, kept_from - second.start)
            first.append(second.raw.audio[older], second.clean.audio[older])
        for hop in hops:
            first.append(hop.raw, hop.for_words)
        first.level.join(second.level)
        first.voiced_ms += second.voiced_ms
        self.utterance = first

    def transcribe(self, command: Transcribe, on_result: Callable[[Transcribed], None]) -> None:
        utterance = self.utterance
        assert utterance
        self._remove_own_echo(utterance)
        transcription, is_own_echo = utterance.transcription, utterance.is_own_echo
        audio = utterance.clean.audio[: command.until_ms * SAMPLES_PER_MS - utterance.start]
        attention = utterance.attention
        if command.hurry:  # a second look has more quiet in it, but no more voice
            utterance.cadence = cadence_of(audio)
        cadence = utterance.cadence

        def work(job: Job) -> FoundRequest:
            if is_own_echo:
                return FoundRequest(Transcript(""), slice(0, len(audio)))
            return self._finder.find(transcription, audio, attention, command.hurry, job.cancelled)

        def done(found: FoundRequest) -> None:
            if command.hurry:
                self.answered_at = time.monotonic()
            self._show_pass(found, attention)
            transcript = found.transcript
            clarity = self._clarity(found, self._update(utterance, found))
            heard = Transcribed(
                command.revision,
                transcript.text,
                clarity,
                found.woke,
                rivals=transcript.rivals,
                cadence=cadence,
                last_log_prob=transcript.last_log_prob,
            )
            on_result(replace(heard, clarity=Clarity.INVENTED, echoed=True) if is_own_echo else heard)

        def failed(reason: str) -> None:
            if command.hurry:
                self._emit(Notice(f"could not transcribe: {reason}"))
            on_result(Transcribed(command.revision, "", failed=True))

        self.cancel_pass()
        if command.hurry:
            self.asked_at = time.monotonic()
        self._job = self._jobs.submit(self._worker, work, done, failed, urgent=command.hurry)

    def parts_so_far(self) -> list[Part]:
        """The part of the utterance that the brain can prefill while the user is still talking."""
        assert self.utterance
        if self.native:
            return self.utterance.pieces()
        words = self.utterance.text.rpartition(" ")[0]  # the last word may be half spoken
        return [words] if words else []

    def parts(self, words: str) -> list[Part]:
        assert self.utterance
        return self.utterance.speech() if self.native else [words]

    def _collect(self, utterance: Utterance, raw: Audio, clean: Audio, reading: Reading) -> None:
        # A piece is closed only when speech resumes, so that the pause that ends a request does not split it.
        if self._sends_pieces and reading.speech:
            utterance.paused(self._quiet_samples)
        utterance.append(raw, clean)
        if reading.sound:
            utterance.level.add(reading.level)
        if reading.speech:
            utterance.voiced_ms += HOP_MS

    def _remove_own_echo(self, utterance: Utterance) -> None:
        if silence_own_echo(utterance, self._recent):
            utterance.transcription = self._begin()
        if utterance.is_own_echo and not self._cleaner.cancels:
            self._cleaner.start_cancelling(self._models.new_canceller())

    def _begin(self) -> Transcription:
        return self._models.transcriber.begin(self._vocabulary())

    def _update(self, utterance: Utterance, found: FoundRequest) -> Utterance:
        """Store the words, and drop any audio from before the wake phrase so that nothing later gets it."""
        start, end = found.samples.start, found.samples.stop
        if start:
            utterance = self.utterance = utterance.from_sample(start, self._begin())
            self._earliest_start = utterance.start
        if found.woke and utterance.attention is Attention.ASLEEP:
            utterance.attention = Attention.WOKEN
            if not found.transcript.text and self._is_music_playing():
                self._masked_hops = _MASKED_HOPS
        is_like_phrase = found.match is not None and found.match.score >= self._settings.kwd.threshold
        utterance.has_phrase = found.woke or is_like_phrase
        utterance.transcribed(found.transcript.text, end - start)
        return utterance

    def _clarity(self, found: FoundRequest, utterance: Utterance) -> Clarity:
        if found.is_guessed:
            return Clarity.DOUBTFUL
        transcript = found.transcript
        faint = utterance.level.is_faint_beside(self._answered_level)
        voiced_ms = utterance.voiced_ms - len(utterance.echo_sounds) * HOP_MS
        if is_invented(transcript, voiced_ms, faint):
            return Clarity.INVENTED
        return Clarity.CLEAR if is_clear(transcript) else Clarity.DOUBTFUL

    def _show(self, reading: Reading) -> None:
        group = "brg" if reading.echo else "vad"
        if getattr(self._settings, group).debug and self._recent.now % (_DEBUG_EVERY_HOPS * HOP_SAMPLES) == 0:
            self._emit(Debug(group, str(reading)))

    def _show_pass(self, found: FoundRequest, attention: Attention) -> None:
        """Emit the debugging lines for a pass. Words from before the wake phrase are never shown."""
        shows_words = not self.native and (found.woke or attention is not Attention.ASLEEP)
        if found.match and self._settings.kwd.debug:
            words = f" for {found.match.heard!r}" if shows_words else ""
            self._emit(Debug("kwd", f"score {found.match.score:.2f}{words}", quotes_user=shows_words))
        if self._settings.vad.debug and shows_words:
            heard = found.transcript
            self._emit(
                Debug(
                    "vad",
                    f"{heard.text!r} confidence {heard.confidence:.2f} no speech {heard.no_speech:.2f}",
                    quotes_user=True,
                )
            )
