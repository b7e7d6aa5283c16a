"""The turn machine: an event in, commands out. It has no clock, thread or model.

Guessing is free, and deciding is cheap to undo. At the first hint of a pause the words are fetched and a
reply is drafted. The end of the turn only releases that draft, and a little later the reply is committed.
Until then, more speech takes it back.

Three state machines run here, all on one `Floor`:

- the phase, which says who has the floor (`phases.py`);
- the open turn, from talking to a pause whose words are known (`turn.py`);
- the reply, from uncommitted to committed (`floor.py`).

This file only hands each event to the part whose phase it is.
"""

from backchat.language import Language
from backchat.turns import events
from backchat.turns.commands import Command, Cut, Keep
from backchat.turns.commit import Committer
from backchat.turns.end_of_turn import EndOfTurn
from backchat.turns.events import Effort, Hop, MachineEvent, Transcribed
from backchat.turns.floor import Floor, Reply
from backchat.turns.following import Follower
from backchat.turns.listening import Listening
from backchat.turns.nods import Nods
from backchat.turns.overlap import Overlap
from backchat.turns.phases import Phase, Trigger
from backchat.turns.timings import Timings
from backchat.turns.turn import PauseHeard, Turn
from backchat.turns.wake import Wakefulness


class TurnMachine:
    def __init__(
        self,
        timings: Timings,
        end_of_turn: EndOfTurn,
        language: Language,
        nods: Nods | None,
        *,
        wakeable: bool,
    ) -> None:
        """A machine that is not `wakeable` never sleeps."""
        self.wakeable = wakeable
        floor = Floor(Phase.ASLEEP if wakeable else Phase.WAITING, Effort.EAGER)
        self._floor = floor
        self._timings = timings
        self._follower = Follower(floor, timings, end_of_turn, language)
        self._wakefulness = Wakefulness(floor, timings, self._follower, wakeable)
        self._committer = Committer(floor, timings)
        self._listening = Listening(floor, timings, self._follower, self._wakefulness, end_of_turn, nods)
        self._overlap = Overlap(
            floor, timings, self._follower, self._committer, self._wakefulness, end_of_turn
        )

    @property
    def phase(self) -> Phase:
        return self._floor.phase

    @property
    def now_ms(self) -> int:
        return self._floor.now_ms

    @property
    def effort(self) -> Effort:
        return self._floor.effort

    @property
    def turn_start_ms(self) -> int | None:
        return self._floor.turn.started_ms if self._floor.turn else None

    @property
    def idle(self) -> bool:
        """Nobody talks, to us or to anyone else."""
        return self._floor.turn is None and self._floor.reply is None

    @property
    def floor_is_free(self) -> bool:
        """Whether nobody is talking to the assistant.

        Long talk with no wake phrase, like a radio's, is ignored.
        """
        turn = self._floor.turn
        if turn and self.phase is Phase.ASLEEP:
            return self.now_ms - turn.started_ms >= self._timings.wake_phrase_ms
        return self.idle

    @property
    def user_is_quiet(self) -> bool:
        """The user has paused, though their words may not have been transcribed yet."""
        return self._floor.turn is not None and self._floor.turn.paused

    @property
    def pause_is_transcribed(self) -> bool:
        """The user has paused, and their words have been transcribed."""
        turn = self._floor.turn
        return turn is not None and isinstance(turn.state, PauseHeard)

    @property
    def hears_speech(self) -> bool:
        """The latest hop was part of the user's turn."""
        turn = self._floor.turn
        return turn is not None and turn.last_sound_ms == self.now_ms

    def step(self, event: MachineEvent) -> list[Command]:
        self._floor.commands = []
        self._take(event)
        self._judge()
        return self._floor.commands

    def _take(self, event: MachineEvent) -> None:
        floor = self._floor
        turn, reply = floor.turn, floor.reply
        match event:
            case Hop():
                self._hop(event)
            case Transcribed() if turn:
                self._transcribed(turn, event)
            case events.FloorTaken(listen_ms):
                self._take_floor(listen_ms)
            case events.ReplySounded() if reply:
                reply.sounded_ms = floor.now_ms
            case events.ReplyProgressed(stakes, played) if reply:
                reply.stakes = stakes
                reply.played = played
            case events.ReplyFinished():
                self._reply_over()
            case events.CancelAsked(keep_heard) if reply:
                is_kept = keep_heard and not reply.uncommitted
                floor.give(Cut(Keep.HEARD if is_kept else Keep.NOTHING))
                self._reply_over()
            case events.HoldChanged(held):
                if turn:
                    turn.handed_over = floor.held and not held
                floor.held = held
            case events.TurnAbandoned() if turn:
                self._abandon(turn)
            case events.DraftOutdated() if turn:
                floor.drop_draft(turn)
            case events.EffortChanged(effort):
                floor.effort = effort

    def _judge(self) -> None:
        """Let the current phase act.

        If an overlap ends here, the phase that follows acts in the same step.
        """
        floor = self._floor
        if floor.phase is Phase.OVERLAP:
            assert floor.reply and floor.turn
            self._overlap.judge(floor.reply, floor.turn)
        if floor.phase is Phase.LISTENING:
            assert floor.turn
            self._listening.judge(floor.turn)
        elif floor.phase is Phase.REPLYING:
            assert floor.reply
            self._committer.judge(floor.reply)
        elif floor.phase is Phase.ASLEEP and floor.turn:
            self._wakefulness.judge_asleep(floor.turn)

    def _hop(self, hop: Hop) -> None:
        floor = self._floor
        floor.tick(hop)
        if floor.turn:
            self._follower.hop(floor.turn, hop)
        elif floor.reply:
            self._overlap.hop_over(floor.reply, hop)
        elif hop.speech:
            if floor.phase is Phase.WAITING:
                floor.go(Trigger.SPEECH)
            self._follower.open_turn(self._timings.pre_roll_ms)
        elif floor.phase is Phase.WAITING:
            self._wakefulness.judge_waiting()

    def _transcribed(self, turn: Turn, heard: Transcribed) -> None:
        floor = self._floor
        if not self._follower.take(turn, heard):
            return
        if heard.woke:
            self._wakefulness.phrase_heard(turn)
        if floor.reply:
            self._overlap.transcribed(floor.reply, turn, heard)
        elif floor.phase is Phase.LISTENING:
            self._listening.transcribed(turn, heard)

    def _take_floor(self, listen_ms: int | None) -> None:
        floor = self._floor
        self._wakefulness.set_next_window(listen_ms)
        floor.go(Trigger.FLOOR_TAKEN)
        if floor.turn:
            floor.discard(floor.turn)
        floor.reply = Reply(uncommitted=None)

    def _reply_over(self) -> None:
        self._floor.go(Trigger.REPLY_OVER)
        self._floor.reply = None
        self._wakefulness.open_follow_up_window()

    def _abandon(self, turn: Turn) -> None:
        floor = self._floor
        if floor.reply:
            self._overlap.resume(floor.reply, turn)
            return
        floor.discard(turn)
        if floor.phase is Phase.LISTENING:
            floor.go(Trigger.NO_REQUEST)
