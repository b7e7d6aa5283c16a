"""A brain's reply as a reader is to see it, without its thoughts and special tokens."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from backchat.brain.brain import Brain, Message, Piece
from backchat.brain.budget import estimate_tokens
from backchat.voice.markup import Control, MarkupFilter


@dataclass(frozen=True)
class VisibleReply:
    text: str
    was_cut: bool  # by a limit on its tokens


def visible_reply(
    brain: Brain,
    messages: Sequence[Message],
    on_text: Callable[[str], None] = lambda _: None,
    most_tokens: float = math.inf,
) -> VisibleReply:
    """In a chat of its own. It is stopped once it is past `most_tokens`."""
    markup = MarkupFilter()
    texts: list[str] = []

    def show(parts: Sequence[str | Control]) -> None:
        if text := "".join(part for part in parts if isinstance(part, str)):
            texts.append(text)
            on_text(text)

    def take(piece: Piece) -> None:
        if isinstance(piece, str):  # no tools are on offer, so a call means nothing
            show(markup.feed(piece))

    def is_too_long() -> bool:
        return most_tokens < math.inf and estimate_tokens(["".join(texts)]) > most_tokens

    with closing(brain.chat()) as chat:
        stats = chat.reply(messages, take, is_too_long)
    show(markup.finish())
    return VisibleReply("".join(texts), was_cut=stats.hit_limit or is_too_long())
