"""The state that the machine's parts share: the phase, the time, the open turn and the reply."""

from dataclasses import dataclass, field

from backchat.turns.commands import Command, Discard, DropDraft, Level, Play
from backchat.turns.events import HOP_MS, Effort, Hop, Stakes
from backchat.turns.phases import Phase, Trigger, next_phase
from backchat.turns.turn import Turn

_LONGEST_RUN_MS = 200  # caps `sound_run_ms`, so that it falls to zero soon after even a long sound


@dataclass
class Uncommitted:
    """A released reply can still be taken back, so the turn that it answers is kept."""

    turn: Turn
    released_ms: int
    postponed_until_ms: int = 0


@dataclass
class Reply:
    """The reply that has the floor."""

    uncommitted: Uncommitted | None
    sounded_ms: int | None = None
    stakes: Stakes = Stakes.TALK
    played: bool = False
    level: Level = Level.FULL
    wary_until_ms: int = 0  # after a false alarm, only a voice can interrupt the reply until this time

    def into_ms(self, moment_ms: int) -> int:
        """How long the reply had been sounding at that moment. It is negative if it began later."""
        return 0 if self.sounded_ms is None else moment_ms - self.sounded_ms


@dataclass
class Floor:
    phase: Phase
    effort: Effort
    now_ms: int = 0
    sound_run_ms: int = 0  # how long the current sound has lasted, not reset by brief gaps
    held: bool = False
    turn: Turn | None = None
    reply: Reply | None = None
    commands: list[Command] = field(default_factory=list)

    def tick(self, hop: Hop) -> None:
        self.now_ms += HOP_MS
        if hop.sound:
            self.sound_run_ms = min(_LONGEST_RUN_MS, self.sound_run_ms + HOP_MS)
        else:
            # The echo canceller leaves gaps in speech while both sides talk. So a quiet hop subtracts only
            # half of what a loud hop adds.
            self.sound_run_ms = max(0, self.sound_run_ms - HOP_MS // 2)

    def go(self, trigger: Trigger) -> None:
        self.phase = next_phase(self.phase, trigger)

    def give(self, command: Command) -> None:
        self.commands.append(command)

    def quiet_ms(self, turn: Turn) -> int:
        return self.now_ms - turn.last_sound_ms

    def drop_draft(self, turn: Turn) -> None:
        if turn.drafted is not None:
            turn.drafted = None
            self.give(DropDraft())

    def discard(self, turn: Turn) -> None:
        self.drop_draft(turn)
        self.give(Discard())
        self.turn = None

    def play(self, reply: Reply, level: Level) -> None:
        if level is not reply.level:
            reply.level = level
            self.give(Play(level))
