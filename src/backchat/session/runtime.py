"""The one runtime: it feeds the turn machine and carries out its commands, all on one thread."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace

from backchat.assistant import Engines
from backchat.audio import cues
from backchat.audio.resample import resample
from backchat.audio.samples import HEARING_RATE, Audio, silence
from backchat.brain.history import History
from backchat.devices import device as inputs
from backchat.devices.device import Block, Device, joined
from backchat.session.ears import Ears
from backchat.session.events import Debug, Event, Notice, Observer, PhaseChanged
from backchat.session.mind import Mind
from backchat.session.playback import Playback
from backchat.session.reply import Closing, Reply
from backchat.system.heap import return_free_memory
from backchat.system.workers import Jobs
from backchat.turns import events as turns
from backchat.turns.events import Phase
from backchat.turns.machine import Machine
from backchat.turns.words import is_echo
from backchat.voice import clips
from backchat.wire import live

_PLAYING_TICK_S = 0.01  # the speaker must be fed even while the microphone's blocks are late
# While nobody talks, audio is taken in batches, at a third of the cost. No word is over within one.
_IDLE_TICK_S, _ASLEEP_TICK_S = 0.1, 0.25
_TIDY_EVERY_MS = 5000
_SETTLE_MS = 500  # after the input ends, for speech at its very end to be noticed


class Conversation:
    """Observers are called on the conversation's thread, so they must not block."""

    def __init__(self, engines: Engines, device: Device, observers: Iterable[Observer] = ()) -> None:
        settings, traits = engines.settings, device.traits
        self._engines, self._device, self._observers = engines, device, list(observers)
        self._alarm = threading.Event()
        self._jobs = Jobs(self._alarm.set)
        wakeable = engines.wake is not None and (settings.kwd.remote or not traits.always_awake)
        self._machine = Machine(settings, wakeable=wakeable, speculates=engines.brain.traits.speculates)
        self._ears = Ears(engines, self._jobs, self._emit, traits.echo_cancelled)
        self._playback = Playback(device)
        self._reply: Reply | None = None
        self._voice = engines.voice
        fillers = settings.tts.filler
        default_fillers = engines.voice.fillers if engines.voice else ()
        self._fillers = deque(default_fillers if fillers is None else fillers.split("|"))
        self._nods_made = itertools.count()
        self._phase: Phase | None = None
        self._tidy_ms = self._dropouts = 0
        self._input_ended_ms: int | None = None
        self._stalled_at: float | None = None
        self._running, self._draining, self._crowded, self._turn_ended = True, False, False, False
        self._epoch = self._active_at = self._last_speech_at = time.monotonic()
        self._mind = Mind(engines, self._jobs)

    @property
    def history(self) -> History:
        return self._mind.history

    @property
    def quiet_s(self) -> float:
        """How long neither side has made a sound."""
        return 0 if self._reply else time.monotonic() - self._active_at

    def run(self) -> None:
        """Until the device hangs up, its input ends and the last reply is done, or `stop` is called."""
        with closing(self._mind), closing(self._device):  # even if an observer fails on the last report
            try:
                self._device.open(self._alarm.set)
                while self._running:
                    self._turn_once()
            finally:
                self._engines.talking.discard(self)
                self._engines.writing.discard(self)
                self._jobs.cancel_all()
                if self._reply and self._reply.closing:
                    self._end_reply(self._reply, cancelled=True)

    def stop(self, after_reply: bool = False) -> None:
        """From any thread."""
        self._draining = True
        self._running &= after_reply
        self._alarm.set()

    def play(self, audio: Audio) -> None:
        """A sound at the device's rate. Before `run`, or from an observer."""
        self._playback.clip(audio)

    def _turn_once(self) -> None:
        self._alarm.clear()
        realtime = self._device.traits.realtime
        self._jobs.deliver()
        self._advance()
        if realtime or not self._jobs.busy:  # fed faster than real time, the clock stops while a job runs
            for item in joined(self._device.read()):
                self._receive(item)
            self._fill_stall()
            self._advance()
            self._settle()
        if self._running and (realtime or self._jobs.busy):
            playing = self._reply or not self._playback.quiet or self._stalled_at
            if realtime and self._machine.idle and not playing:
                time.sleep(_ASLEEP_TICK_S if self._machine.phase is Phase.ASLEEP else _IDLE_TICK_S)
            else:
                self._alarm.wait(_PLAYING_TICK_S if playing else _IDLE_TICK_S)

    def _receive(self, item: inputs.Input) -> None:
        match item:
            case Block():
                if self._stalled_at:
                    self._stalled_at = None
                    self._emit(Notice(f"{self._device.traits.name} is back"))
                self._hear(item)
            case inputs.Stalled(reason):
                self._stalled_at = time.monotonic()
                self._emit(Notice(reason))
            case inputs.CancelRequested():
                self._step(turns.CancelAsked())
            case inputs.InputEnded():
                self._input_ended_ms = self._machine.now_ms
            case inputs.HungUp():
                self._running = False

    def _hear(self, block: Block) -> None:
        for hop in self._ears.hops(block):
            if hop.sound or self._reply:
                self._active_at = time.monotonic()
            self._step(hop)
            if self._machine.hears_speech:
                self._last_speech_at = time.monotonic()

    def _fill_stall(self) -> None:
        """A stalled device is heard as silence, so that a turn in progress still ends."""
        if self._stalled_at:
            samples = int((time.monotonic() - self._stalled_at) * HEARING_RATE)
            self._stalled_at += samples / HEARING_RATE
            quiet = silence(min(samples, HEARING_RATE))
            self._hear(Block(quiet, quiet))

    def _step(self, event: turns.Event) -> None:
        for command in self._machine.step(event):
            self._carry_out(command)
        if self._phase is not self._machine.phase:
            self._phase = self._machine.phase
            self._emit(PhaseChanged(self._phase))

    def _carry_out(self, command: turns.Command) -> None:
        settings = self._engines.settings
        match command:
            case turns.Listen():
                self._ears.listen(command)
            case turns.Transcribe():
                self._ears.transcribe(command, self._transcribed)
            case turns.Discard():
                self._ears.take()
            case turns.Prefill() if self._engines.writing <= {self}:  # or it would slow another's reply
                self._mind.prefill(self._ears.parts_so_far())
            case turns.Draft(words):
                self._draft(words)
            case turns.DropDraft():
                assert self._reply
                self._reply.cancel()
                self._reply = None
            case turns.Release():
                self._release(command)
            case turns.Play(level):
                self._playback.set_level(level)
                if settings.brg.debug:
                    self._emit(Debug("brg", f"reply {level}"))
            case turns.Cut():
                self._cut(command)
            case turns.Nod(reason) | turns.NodWithheld(reason):
                if (nodded := isinstance(command, turns.Nod)) and (nods := self._engines.clips.nods):
                    nod = nods[next(self._nods_made) % len(nods)]
                    self._playback.clip(resample(nod, clips.RATE, self._device.traits.out_rate))
                if settings.nod.debug:
                    self._emit(Debug("nod", f"{'nod' if nodded else 'no nod'}: {reason}"))
            case turns.Wake():
                self._emit(live.Wake())
            case turns.Cue(sound):
                make = cues.wake_cue if sound == "wake" else cues.failure_cue
                self._playback.clip(make(self._device.traits.out_rate))

    def _transcribed(self, heard: turns.Transcribed) -> None:
        if self._reply and self._reply.sounded_ms is not None:
            heard = replace(heard, echoed=is_echo(heard.text, self._reply.just_said(self._playback.cursor)))
        self._step(heard)

    def _draft(self, words: str) -> None:
        parts, traits = self._ears.parts(words), self._device.traits
        self._reply = Reply(parts, self._engines, self._jobs, self._mind, traits, self._emit)
        self._reply.speaker.voice = self._voice
        self._reply.speaker.opens_early &= not self._crowded  # it could not be kept fed
        self._reply.speaker.open_with(self._fillers[0] if self._fillers else "")

    def _release(self, command: turns.Release) -> None:
        ears, utterance = self._ears, self._ears.take()
        assert self._reply and utterance
        moments = self._last_speech_at, ears.asked_at, ears.answered_at, time.monotonic()
        self._reply.closing = Closing(utterance, command, self._machine.now_ms, *moments)
        self._playback.set_level("full")
        self._fillers.rotate(-1)
        self._emit(live.EndOfUtterance())
        if not ears.native:
            self._emit(live.Heard(command.words))

    def _cut(self, command: turns.Cut) -> None:
        reply = self._reply
        assert reply and reply.closing
        reply.cancel()
        if command.keep == "heard" and not reply.failed:
            played = 0 if reply.sounded_ms is None else self._playback.played
            self._mind.history.record(reply.parts, reply.heard_text(played), truncated=True)
        elif command.keep == "question":
            self._ears.continue_from(reply.closing.utterance)
        self._end_reply(reply, cancelled=True)

    def _end_reply(self, reply: Reply, cancelled: bool) -> None:
        self._playback.stop()
        dropouts = self._device.dropouts()
        reply.end(self._playback, self._machine.now_ms, cancelled, dropouts - self._dropouts, self._epoch)
        self._reply, self._dropouts, self._tidy_ms, self._turn_ended = None, dropouts, 0, True

    def _advance(self) -> None:
        reply = self._reply
        if reply and reply.closing:
            reply.speaker.advance(self._playback.cursor if reply.sounded_ms is not None else 0)
        elif reply and self._machine.paused:  # once speech resumes, the ears need the cores
            reply.speaker.advance(None)
        if not reply or not reply.closing:
            self._playback.feed(more_coming=False)
            return
        had_sounded = reply.sounded_ms is not None
        finished = reply.play(self._playback, self._machine.now_ms)
        if reply.sounded_ms is not None and not had_sounded:
            self._step(turns.ReplySounded())
        if finished:
            if not reply.failed:
                self._mind.history.record(
                    reply.parts, reply.heard_text(self._playback.cursor), truncated=False
                )
                self._voice = reply.speaker.voice
            self._end_reply(reply, cancelled=False)
            self._step(turns.ReplyFinished())

    def _settle(self) -> None:
        """What is not urgent: sharing the engines, tidying the history, and knowing when to end."""
        machine, talking, writing = self._machine, self._engines.talking, self._engines.writing
        busy = machine.phase is Phase.LISTENING or (self._reply and self._jobs.busy)
        (talking.add if busy else talking.discard)(self)
        (writing.add if self._reply and not self._reply.speaker.text_ended else writing.discard)(self)
        if self._crowded != (crowded := len(talking) > (self in talking)):
            self._crowded = crowded
            self._step(turns.Crowded(crowded))
        if machine.phase in (Phase.ASLEEP, Phase.WAITING) and machine.now_ms >= self._tidy_ms and not writing:
            self._tidy_ms = machine.now_ms + _TIDY_EVERY_MS
            machine.speculates = self._engines.brain.traits.speculates  # a server may have come up since
            self._mind.tidy()
            if self._turn_ended:
                self._turn_ended = False
                self._engines.ears_worker.submit(return_free_memory)
        ended = self._input_ended_ms is not None and machine.now_ms - self._input_ended_ms >= _SETTLE_MS
        replying = machine.phase in (Phase.REPLYING, Phase.OVERLAP)
        if (ended and machine.idle and self._playback.quiet) or (self._draining and not replying):
            self._running = False

    def _emit(self, event: Event) -> None:
        for observer in self._observers:
            observer(event)
