"""Estimates how many tokens a message takes, and shortens a conversation that does not fit the context."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from backchat.audio.samples import HEARING_RATE
from backchat.brain.brain import Message, Part, Picture, ReplyStats, Speech, ToolCall, ToolSchema
from backchat.errors import BackchatError

MESSAGE_TOKENS = 6  # a template's markers around one message
_MEDIA_MARKER_TOKENS = 3
_TOOL_MARKER_TOKENS = 16  # the tags and keys around a tool, a call or a result
_SPEECH_TOKENS_PER_S = 25
_PATCH_PIXELS = 48 * 48
# A short word or a piece of a long one; any other character, digits included, may be a token by itself.
_TEXT_TOKEN = re.compile(r"[A-Za-z]{1,7}|[^ ]")


class ContextFull(BackchatError):
    """A brain has counted a prompt's tokens and found too many."""


def estimate_tokens(parts: Iterable[Part]) -> int:
    """It usually overestimates a little. If it underestimates, the brain raises `ContextFull`."""
    return sum(_part_tokens(part) for part in parts)


def _part_tokens(part: Part) -> int:
    if isinstance(part, str):
        return len(_TEXT_TOKEN.findall(part))
    if isinstance(part, Speech):
        return math.ceil(len(part.audio) / HEARING_RATE * _SPEECH_TOKENS_PER_S) + _MEDIA_MARKER_TOKENS
    if isinstance(part, Picture):
        height, width, _ = part.rgb.shape
        return int(height * width) // _PATCH_PIXELS + _MEDIA_MARKER_TOKENS
    if isinstance(part, ToolSchema):
        texts = [part.name, part.description, _as_json(part.parameters)]
    elif isinstance(part, ToolCall):
        texts = [part.name, _as_json(part.arguments)]
    else:
        texts = [part.call.name, part.content]
    return estimate_tokens(texts) + _TOOL_MARKER_TOKENS


def _as_json(values: Mapping[str, Any]) -> str:
    """Without its quotes, which share a token with the punctuation beside them."""
    return json.dumps(dict(values), ensure_ascii=False, default=str).replace('"', "")


def reply_room_tokens(context_tokens: int, predict_tokens: int) -> int:
    return min(predict_tokens, context_tokens // 4)


def clipped(parts: Sequence[Part], room_tokens: int) -> tuple[Part, ...]:
    """The turn, or only its end if it does not all fit, since that is where its question usually is.

    The start is dropped in large steps, so that a turn that is still growing stays prefilled between steps.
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
    starts = [index for index, message in enumerate(turns) if message.role == "user"]
    if len(starts) > 1:  # cut at a turn of the user's, so that no tool's result is left without its call
        return [*system, *turns[starts[len(starts) // 2] :]]
    if not starts:
        return None
    said, *tool_steps = turns[starts[0] :]
    rest = clipped(said.parts, estimate_tokens(said.parts) * 3 // 4)
    return [*system, Message("user", rest), *tool_steps] if rest else None
