"""How much of a context things take, and what goes when they do not fit."""

import math
import re
from collections.abc import Callable, Iterable, Sequence

from backchat.audio.samples import HEARING_RATE
from backchat.brain.brain import Message, Part, ReplyStats, Speech
from backchat.errors import BackchatError

MESSAGE_TOKENS = 6  # a template's markers around one message
_MEDIA_MARKER_TOKENS = 3
_SPEECH_TOKENS_PER_S = 25
_PATCH_PIXELS = 48 * 48
# A short word or a piece of a long one; any other character, digits included, may be a token by itself.
_TEXT_TOKEN = re.compile(r"[A-Za-z]{1,7}|[^ ]")


class ContextFull(BackchatError):
    """A brain has counted a prompt's tokens and found too many."""


def estimate_tokens(parts: Iterable[Part]) -> int:
    """Usually a little too many. A brain that finds it too few raises `ContextFull`."""
    total = 0
    for part in parts:
        if isinstance(part, str):
            total += len(_TEXT_TOKEN.findall(part))
        elif isinstance(part, Speech):
            total += math.ceil(len(part.audio) / HEARING_RATE * _SPEECH_TOKENS_PER_S) + _MEDIA_MARKER_TOKENS
        else:
            total += part.rgb.shape[0] * part.rgb.shape[1] // _PATCH_PIXELS + _MEDIA_MARKER_TOKENS
    return total


def reply_room_tokens(context_tokens: int, predict_tokens: int) -> int:
    return min(predict_tokens, context_tokens // 4)


def clipped(parts: Sequence[Part], room_tokens: int) -> tuple[Part, ...]:
    """The end of a turn, where its question usually is, if all of it does not fit.

    The start moves in big steps, so that a turn that is still growing stays prefilled between them.
    """
    excess = estimate_tokens(parts) - room_tokens
    if excess <= 0:
        return tuple(parts)
    step = max(1, room_tokens // 3)
    drop = math.ceil(excess / step) * step
    for index, part in enumerate(parts):
        size = estimate_tokens([part])
        if size > drop:
            return (*_without_start(part, drop), *parts[index + 1 :])
        drop -= size
    return ()


def _without_start(part: Part, tokens: int) -> tuple[Part, ...]:
    if not tokens:
        return (part,)
    if isinstance(part, str):
        return (part[list(_TEXT_TOKEN.finditer(part))[tokens].start() :],)
    if isinstance(part, Speech):
        rest = part.audio[tokens * HEARING_RATE // _SPEECH_TOKENS_PER_S :]
        return (Speech(rest),) if len(rest) else ()
    return ()


def with_room(
    messages: Sequence[Message],
    attempt: Callable[[Sequence[Message]], ReplyStats],
    cancelled: Callable[[], bool],
) -> ReplyStats:
    """Try with less and less of the conversation until it fits."""
    while not cancelled():
        try:
            return attempt(messages)
        except ContextFull:
            if not (smaller := _shrunk(messages)):
                raise BackchatError("the prompt does not fit in the context; raise --llm-ctx") from None
            messages = smaller
    return ReplyStats()


def _shrunk(messages: Sequence[Message]) -> list[Message] | None:
    """Without the older half of the history, or else the start of the turn. None if nothing can go."""
    system = [message for message in messages[:1] if message.role == "system"]
    turns = messages[len(system) :]
    if exchanges := (len(turns) - 1) // 2:
        return [*system, *turns[2 * math.ceil(exchanges / 2) :]]
    rest = clipped(turns[-1].parts, estimate_tokens(turns[-1].parts) * 3 // 4) if turns else ()
    return [*system, Message("user", rest)] if rest else None
