"""A brain from one method, for a program that embeds the assistant."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

from backchat.brain.brain import BrainTraits, Chat, Message, ReplyStats


class SimpleBrain(ABC):
    """It is asked once for each request, at the commit, so `answer` may act on the world."""

    traits = BrainTraits("your own brain", context_tokens=4096, has_effects=True)

    @abstractmethod
    def answer(self, messages: Sequence[Message]) -> Iterable[str]:
        """The reply to the last message, in pieces. Each conversation calls it from a thread of its own."""

    def chat(self) -> Chat:
        return _SimpleChat(self)

    def close(self) -> None:  # noqa: B027
        """Called once, as the engines close."""


class _SimpleChat:
    def __init__(self, brain: SimpleBrain) -> None:
        self._brain = brain

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        pass

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[str], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        for text in self._brain.answer(messages):
            if cancelled():
                break
            on_text(text)
        return ReplyStats()

    def close(self) -> None:
        pass
