"""What the machine knows of one turn of the user's, and how other sounds compare with their voice."""

from dataclasses import dataclass

from backchat.turns.events import Hop, Transcribed
from backchat.turns.words import Meaning

_FAINT = 0.3  # 10 dB below the last turn is more likely the next table than the same person
_BACKGROUND = 0.09  # and 21 dB below does not even disturb a reply
_TRAILING = 1 / 35  # a last consonant can be 31 dB below the vowel
_CLATTER = 6.0  # nor do a busy room's cups and voices, which stand up to 16 dB above its hum


@dataclass
class Turn:
    started_ms: int
    last_sound_ms: int
    last_pass_ms: int
    woke: bool = False  # it opened with the wake phrase
    interrupted: bool = False  # it cut a reply
    stirred_ms: int | None = None  # when a sound just before it began, in which no words were made out
    voiced_ms: int = 0
    loudest: float = 0.0
    longest_pause_ms: int = 0
    resumed_ms: int = 0
    passing: bool = False
    paused: bool = False  # the latest pass covers all that was said
    heard: Transcribed | None = None  # that pass's result
    meaning: Meaning = Meaning.NOTHING
    wait_ms: int = 0
    trailed: bool = False  # something faint came after the audio of that pass
    looked_again: bool = False
    nod_considered: bool = False
    drafted: str | None = None

    @property
    def first_sound_ms(self) -> int:
        return self.stirred_ms or self.started_ms

    @property
    def talked_ms(self) -> int:
        return self.last_sound_ms - self.started_ms

    def is_clatter(self, hop: Hop) -> bool:
        """No louder than the room often is, and much fainter than this speaker."""
        return hop.level < min(self.loudest * _FAINT, hop.room * _CLATTER)

    def may_end_in(self, hop: Hop) -> bool:
        return hop.level > self.loudest * _TRAILING

    def drowns(self, hop: Hop) -> bool:
        return self.is_clatter(hop) or hop.level < self.loudest * _BACKGROUND

    def is_faint_beside(self, earlier: "Turn") -> bool:
        return self.loudest < earlier.loudest * _FAINT
