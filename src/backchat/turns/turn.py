"""What the machine knows of one turn of the user's.

    Talking --(a moment's quiet)--> PauseHinted --(the words come in)--> PauseHeard

More speech leads back to `Talking` from either.
"""

from dataclasses import dataclass
from enum import Enum, auto

from backchat.turns.events import Transcribed
from backchat.turns.meaning import Meaning


@dataclass
class Talking:
    since_ms: int


@dataclass
class PauseHinted:
    """The user has just gone quiet, and all that they said is being transcribed."""

    trailed: bool = False  # a faint sound came after the audio that is being transcribed


@dataclass
class PauseHeard:
    heard: Transcribed
    wait_ms: int  # the silence that will end the turn
    trailed: bool = False
    looked_again: bool = False
    nod_considered: bool = False


class Opening(Enum):
    PLAIN = auto()
    WAKE_PHRASE = auto()
    INTERRUPTION = auto()  # it cut a reply


@dataclass
class Turn:
    started_ms: int
    last_sound_ms: int
    last_pass_ms: int
    state: Talking | PauseHinted | PauseHeard
    opening: Opening = Opening.PLAIN
    voiced_ms: int = 0
    longest_pause_ms: int = 0
    awaited_revision: int | None = None  # the revision of the pass that is running
    meaning: Meaning = Meaning.NOTHING
    drafted: Transcribed | None = None  # the words to which a reply has been drafted
    handed_over: bool = False  # the user released push-to-talk, so the turn ends with no wait

    @property
    def talked_ms(self) -> int:
        return self.last_sound_ms - self.started_ms

    @property
    def paused(self) -> bool:
        return not isinstance(self.state, Talking)
