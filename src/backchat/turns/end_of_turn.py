"""The seam to the policy that says how long a silence must be to end the turn."""

from typing import Protocol

from backchat.turns.events import Transcribed
from backchat.turns.turn import PauseHeard, Turn


class EndOfTurn(Protocol):
    """One conversation's. It is as pure as the machine, and changes no `Turn`."""

    def wait_ms(self, heard: Transcribed, turn: Turn) -> int:
        """The silence that ends a turn whose words so far are `heard`."""

    def least_wait_ms(self, turn: Turn) -> int:
        """The shortest wait that any words could get, asked before they are known."""

    def is_mid_thought(self, heard: Transcribed) -> bool:
        """Whether more is plainly coming, so that a nod would fit."""

    def wants_second_look(self, pause: PauseHeard, turn: Turn) -> bool:
        """Whether another pass, with the audio that has come since, could change the words or the wait."""

    def learn(self, turn: Turn) -> None:
        """This turn has been taken to be over."""

    def unlearn(self) -> None:
        """The last one was not over after all."""
