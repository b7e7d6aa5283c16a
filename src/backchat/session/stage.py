"""The life of an exchange."""

from enum import Enum

from backchat.turns.phases import IllegalStep


class Stage(Enum):
    DRAFTED = "drafted"  # it leaves no trace
    RELEASED = "released"  # it sounds, and is taken back if the user carries on
    COMMITTED = "committed"  # its effects run, and more speech is a new turn
    ENDED = "ended"

    def followed_by(self, stage: "Stage") -> "Stage":
        if stage not in _NEXT_STAGES[self]:
            raise IllegalStep(f"an exchange that is {self.value} cannot be {stage.value}")
        return stage


_NEXT_STAGES = {
    Stage.DRAFTED: {Stage.RELEASED, Stage.ENDED},
    Stage.RELEASED: {Stage.COMMITTED, Stage.ENDED},
    Stage.COMMITTED: {Stage.ENDED},
    Stage.ENDED: set(),
}
