"""A brain that is asked only once a turn is over."""

from dataclasses import replace

from backchat.brain.brain import Brain, BrainTraits


class Unhurried:
    """For input that is faster than real time. Its clock waits for every job, so a guess saves nothing."""

    def __init__(self, brain: Brain) -> None:
        self._brain = brain
        self.chat, self.close = brain.chat, brain.close

    @property
    def traits(self) -> BrainTraits:
        return replace(self._brain.traits, cancels_cheaply=False)
