"""A session: one conversation's parts, and the loop that runs them all on one thread."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from enum import Enum, auto

from backchat.audio.samples import HEARING_RATE, silence
from backchat.brain.history import History
from backchat.devices import device as device_inputs
from backchat.devices.device import Block, Device, joined
from backchat.errors import BackchatError
from backchat.session import inputs
from backchat.session.assembly import Assembly
from backchat.session.display import Display
from backchat.session.errands import Errands
from backchat.session.events import Event, Notice, Observer, Ringing, TimersChanged
from backchat.session.reply_writer import Task
from backchat.session.ringer import Ringer
from backchat.session.setup import Setup, Shared
from backchat.skills.schedule import Schedule
from backchat.system.scheduler import Demand
from backchat.system.workers import Doorbell, Jobs
from backchat.tools.tool import Tool
from backchat.turns import events
from backchat.turns.events import Effort
from backchat.turns.phases import Phase

_PLAYING_TICK_S = 0.01  # the speaker must be fed even while the microphone's blocks are late
# While nobody talks, audio is processed in batches, which costs a third as much. A batch is shorter than a
# word, so the start of a turn is still noticed in time.
_IDLE_TICK_S = 0.1
_ASLEEP_TICK_S = 0.25
_TIDY_EVERY_MS = 5000
_SETTLE_MS = 500  # waited after the input ends, so that speech at its very end is still noticed


class Life(Enum):
    RUNNING = auto()
    DRAINING = auto()  # it stops once no reply is under way or waiting
    STOPPING = auto()
    CLOSED = auto()


class Session:
    """`submit` is the one way in from another thread."""

    def __init__(self, device: Device, setup: Setup, shared: Shared, emit: Observer) -> None:
        self._device = device
        self._scheduler = shared.scheduler
        self._emit = emit
        self._work_arrived = Doorbell()
        self._input_arrived = Doorbell()
        self._inbox: deque[inputs.SessionInput] = deque()
        self._inbox_lock = threading.RLock()  # a signal handler may call `submit` while it is held
        self._floor_requests: deque[inputs.FloorRequest] = deque()
        self._life = Life.RUNNING
        self._jobs = Jobs(self._work_arrived.ring)
        self._ringer = Ringer(shared.schedule, self._floor_requests.append)
        self._parts = Assembly(device, setup, shared, self._observe, self.submit, self._jobs)
        self._errands = Errands(shared.schedule, self._parts.actions, self._jobs, self._floor_requests.append)
        self._input_ended_ms: int | None = None
        self._stalled_at: float | None = None
        # Tools that did not fit in the context, kept so that this is reported only once.
        self._unfit_tools: Sequence[Tool] | None = None
        # When to tidy the history next; None means as soon as nobody talks.
        self._tidy_at_ms: int | None = None
        # If timers are already running, None makes the first pass announce them with `TimersChanged`.
        self._timers_revision = None if shared.schedule.running() else shared.schedule.revision
        self._room = shared.room
        self._display = Display(shared.schedule, shared.records, emit) if setup.options.has_display else None
        if shared.room and device.traits.always_awake and not self.wake_phrase:
            self._ringer.someone_has_come()  # a caller who needs no wake phrase is known to be there

    @property
    def setup(self) -> Setup:
        return self._parts.exchanges.setup

    @property
    def history(self) -> History:
        return self._parts.brain.history

    @property
    def schedule(self) -> Schedule:
        return self._parts.schedule

    @property
    def wake_phrase(self) -> str | None:
        return self._parts.wake_phrase

    @property
    def quiet_s(self) -> float:
        return 0 if self._parts.exchanges.current else time.monotonic() - self._parts.director.last_sound_at

    def submit(self, item: inputs.SessionInput) -> None:
        with self._inbox_lock:
            if self._life is Life.CLOSED:
                _refuse(item)
                return
            self._inbox.append(item)
        self._input_arrived.ring()
        self._work_arrived.ring()

    def run(self) -> None:
        with closing(self._parts.brain), closing(self._device):
            try:
                self._device.open(self._work_arrived.ring)
                if self._room:
                    self._room.announce = self._announce
                while self._life in (Life.RUNNING, Life.DRAINING):
                    self._work_arrived.clear()
                    self._input_arrived.clear()
                    self._work()
                    self._rest()
            finally:
                self._close()

    def _announce(self, text: str, by: str) -> None:
        """Speak an announcement from another room. Whatever people call back is not taken as a request."""
        self.submit(inputs.Say(text, by, listen_ms=None))

    def _observe(self, event: Event) -> None:
        self._ringer.observe(event)
        self._emit(event)

    def _work(self) -> None:
        parts = self._parts
        self._jobs.deliver()
        while self._inbox:
            self._take(self._inbox.popleft())
        parts.director.advance()
        # When input comes faster than real time, no audio is read while a job runs, which stops the clock.
        if self._device.traits.realtime or not self._jobs.busy:
            for item in joined(self._device.read()):
                self._receive(item)
            self._fill_stall()
            self._give_floor()
            parts.director.advance()
            self._share()
            self._follow_tools()
            self._tidy()
            self._end_if_due()

    def _rest(self) -> None:
        parts, realtime = self._parts, self._device.traits.realtime
        if self._life is Life.STOPPING or not (realtime or self._jobs.busy):
            return
        if parts.exchanges.current or not parts.speech_output.playback.quiet or self._stalled_at:
            self._work_arrived.wait(_PLAYING_TICK_S)
        elif realtime and parts.machine.idle:
            self._input_arrived.wait(_ASLEEP_TICK_S if parts.machine.phase is Phase.ASLEEP else _IDLE_TICK_S)
        else:
            self._work_arrived.wait(_IDLE_TICK_S)

    def _take(self, item: inputs.SessionInput) -> None:
        parts = self._parts
        match item:
            case inputs.FloorRequest():
                self._floor_requests.append(item)
            case inputs.CancelReply(keep_heard):
                parts.director.tell(events.CancelAsked(keep_heard))
            case inputs.AbandonTurn():
                parts.director.tell(events.TurnAbandoned())
            case inputs.ReplaceHistory(messages, last_was_cut):
                parts.brain.history.replace(messages, last_was_cut)
                if not messages:
                    parts.dialogue.forget()
                self._outdate_draft()
            case inputs.Reconfigure(setup):
                self._reconfigure(setup)
            case inputs.PlaySound(audio):
                parts.speech_output.playback.clip(audio)
            case inputs.Stop(after_reply) if self._life is not Life.STOPPING:
                self._life = Life.DRAINING if after_reply else Life.STOPPING

    def _reconfigure(self, setup: Setup) -> None:
        try:
            self._parts.reconfigure(setup)
        except BackchatError as error:
            self._emit(Notice(f"the options were not changed: {error}"))
        self._outdate_draft()

    def _outdate_draft(self) -> None:
        self._parts.brain.history_changed()
        self._parts.director.tell(events.DraftOutdated())
        self._tidy_at_ms = None

    def _receive(self, item: device_inputs.Input) -> None:
        director = self._parts.director
        match item:
            case Block():
                if self._stalled_at:
                    self._stalled_at = None
                    self._emit(Notice(f"{self._device.traits.name} is back"))
                director.hear(item)
            case device_inputs.Stalled(reason):
                self._stalled_at = time.monotonic()
                self._emit(Notice(reason))
            case device_inputs.CancelRequested():
                director.tell(events.CancelAsked())
            case device_inputs.HoldRequested(held):
                director.tell(events.HoldChanged(held))
            case device_inputs.InputEnded():
                self._input_ended_ms = self._parts.machine.now_ms
                director.tell(events.HoldChanged(held=False))
            case device_inputs.HungUp():
                self._life = Life.STOPPING

    def _fill_stall(self) -> None:
        """A stalled device is heard as silence, so that a turn in progress still ends."""
        if self._stalled_at:
            samples = int((time.monotonic() - self._stalled_at) * HEARING_RATE)
            self._stalled_at += samples / HEARING_RATE
            quiet = silence(min(samples, HEARING_RATE))
            self._parts.director.hear(Block(quiet, quiet))

    def _give_floor(self) -> None:
        """Run what the schedule has due. If the floor is free, give it to a ring or the oldest request."""
        parts = self._parts
        if self._timers_revision != parts.schedule.revision:
            self._timers_revision = parts.schedule.revision
            self._emit(TimersChanged(tuple(parts.schedule.running())))
        self._ringer.advance(parts.machine.now_ms, self.setup.language)
        if self._ringer.is_ringing_for_nothing and parts.machine.phase is Phase.REPLYING:
            parts.director.tell(events.CancelAsked())
        self._show()
        may_ring = self._life is Life.RUNNING and self._input_ended_ms is None
        if may_ring:
            self._errands.advance()
        lang = self.setup.language.code
        if may_ring and parts.machine.phase is Phase.REPLYING and parts.exchanges.current:
            self._ringer.ring_over(parts.exchanges.current, parts.speech_output.playback, lang)
        if self._life is Life.STOPPING or not parts.machine.floor_is_free:
            return
        if may_ring and (ring := self._ringer.announcement(lang)):
            self._floor_requests.appendleft(ring)
            self._show(ring.ring_ids)
        if self._floor_requests:
            request = self._floor_requests.popleft()
            if request.report.set_running_or_notify_cancel():
                parts.director.begin(request)

    def _show(self, ring_ids: tuple[str, ...] = ()) -> None:
        if self._display:
            self._display.update(self.history)
            if ring_ids:
                self._emit(Ringing(ring_ids))

    def _share(self) -> None:
        """Tell the scheduler what this conversation needs, and work ahead less if others are busy."""
        parts = self._parts
        self._scheduler.set_demand(self, self._demand(), self._is_awaited())
        parts.passes.must_give_way = self._scheduler.is_another_awaited(self)
        others = self._scheduler.others_need(self)
        parts.director.may_prefill = Demand.BRAIN not in others
        parts.speech_output.is_crowded = bool(others)
        if others:
            effort = Effort.SHARING
        elif parts.brain.traits.cancels_cheaply and self.setup.options.speculates:
            effort = Effort.EAGER
        else:
            effort = Effort.CERTAIN
        if effort is not parts.machine.effort:
            parts.director.tell(events.EffortChanged(effort))

    def _demand(self) -> Demand:
        parts = self._parts
        exchange = parts.exchanges.current
        if exchange and exchange.writer.task is Task.WRITING:
            return Demand.BRAIN
        if parts.machine.phase is Phase.LISTENING or (exchange and not exchange.synthesiser.caught_up):
            return Demand.ENGINES
        return Demand.NOTHING

    def _is_awaited(self) -> bool:
        machine, exchange = self._parts.machine, self._parts.exchanges.current
        if machine.phase is Phase.LISTENING:
            return machine.user_is_quiet and not self._parts.passes.is_deferring
        return exchange is not None and exchange.sounded_ms is None

    def _follow_tools(self) -> None:
        """Take up changed tools.

        This waits until no turn or question is open, since it forgets the question.
        """
        parts = self._parts
        if parts.machine.phase not in (Phase.ASLEEP, Phase.WAITING) or parts.dialogue.has_asked:
            return
        tools = self.setup.current_tools()
        if tools not in (self.setup.tools, self._unfit_tools):
            self._reconfigure(replace(self.setup, tools=tools))
            self._unfit_tools = None if self.setup.tools == tools else tools

    def _tidy(self) -> None:
        parts, now_ms = self._parts, self._parts.machine.now_ms
        if parts.machine.phase not in (Phase.ASLEEP, Phase.WAITING):
            self._tidy_at_ms = None
        elif parts.director.may_prefill and now_ms >= (self._tidy_at_ms or 0):
            if self._tidy_at_ms is None:
                self._scheduler.free_memory()
            self._tidy_at_ms = now_ms + _TIDY_EVERY_MS
            if self.setup.options.answers:
                parts.brain.tidy()

    def _end_if_due(self) -> None:
        machine, ended_ms = self._parts.machine, self._input_ended_ms
        has_more_to_say = machine.phase in (Phase.REPLYING, Phase.OVERLAP) or self._floor_requests
        if self._life is Life.DRAINING and not has_more_to_say:
            self._life = Life.STOPPING
        elif ended_ms is not None and machine.now_ms - ended_ms >= _SETTLE_MS:
            is_done = machine.idle and not (self._floor_requests or self._inbox)
            if is_done and self._parts.speech_output.playback.quiet:
                self._life = Life.STOPPING

    def _close(self) -> None:
        parts = self._parts
        with self._inbox_lock:
            self._life = Life.CLOSED
        if self._room and self._room.announce == self._announce:
            self._room.announce = None
        for item in (*self._floor_requests, *self._inbox):
            _refuse(item)
        self._scheduler.set_demand(self, Demand.NOTHING)
        parts.dialogue.set_talking(False)
        parts.passes.close()
        self._jobs.cancel_all()
        parts.exchanges.close(parts.machine.now_ms)


def _refuse(item: inputs.SessionInput) -> None:
    if isinstance(item, inputs.FloorRequest):
        item.report.cancel()
        # Without this, `concurrent.futures.wait` would not see the cancellation.
        item.report.set_running_or_notify_cancel()
