"""The interface of the policy that says how long a silence must be to end the turn."""

from typing import Protocol

from backchat.turns.events import Transcribed
from backchat.turns.turn import PauseHeard, Turn


class EndOfTurn(Protocol):
    """Each conversation has its own. Like the machine it has no clock or I/O, and it never edits a `Turn`."""

    def wait_ms(self, heard: Transcribed, turn: Turn) -> int:
        """The silence that ends a turn whose words so far are `heard`."""

    def least_wait_ms(self, turn: Turn) -> int:
        """The shortest wait that any words could get, asked before they are known."""

    def is_mid_thought(self, heard: Transcribed) -> bool:
        """Whether more is plainly coming, so that a nod would fit."""

    def wants_second_look(self, pause: PauseHeard, turn: Turn) -> bool:
        """Whether transcribing again, with the audio that has come since, could change the words or wait."""

    def learn(self, turn: Turn) -> None:
        """Called when the machine has decided that this turn is over."""

    def unlearn(self) -> None:
        """Called when the user carried on, which shows that the last turn was ended too early."""
