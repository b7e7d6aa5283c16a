"""A conversation as the model's chat template writes it.

Left to itself, the server templates and tokenises the whole conversation for every request. Here that is
done once for each state of the history, and after it only the open turn costs anything.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from backchat.brain.brain import BrainTraits, Message, Part, Picture, Speech, Verbatim, stem_of
from backchat.brain.llama.server import Json, LlamaServer
from backchat.brain.openai.messages import WireConversation
from backchat.brain.parts import CONTROL_OPENING, as_base64, plain
from backchat.brain.thoughts import closer_for
from backchat.errors import BackchatError

_TURN_MARK = f"TURN{secrets.token_hex(8)}"


@dataclass(frozen=True)
class Prompt:
    tokens: list[int]  # as far as the first sound or picture
    with_media: Json | None = None  # the whole prompt, if it has any


@dataclass(frozen=True)
class _Frame:
    """The templated conversation around the text of the user's turn."""

    earlier: tuple[Message, ...]
    settled: str  # up to the last control token before the turn; no token can span that place
    opening: str
    closing: str
    media: list[str]
    settled_tokens: list[int]  # as far as the first sound or picture


class Framer:
    """Remembers the frame of the latest history, so it serves one conversation."""

    def __init__(self, server: LlamaServer, traits: BrainTraits, media_marker: str) -> None:
        self._server = server
        self._traits = traits
        self._media_marker = media_marker
        self._frame: _Frame | None = None
        self.opens_thought = False  # the template does, in the latest prompt, where it was closed again

    def prompt(self, messages: Sequence[Message], *, closed: bool) -> Prompt:
        """If not `closed`, it ends inside the user's turn, to which more may be added."""
        if stem := stem_of(messages):
            messages = messages[:-1]
        if messages[-1].role != "user":
            return self._whole_prompt(messages)
        frame = self._framed(tuple(messages[:-1]))
        conversation, media = self._marked(messages[-1:])
        turn = frame.opening + conversation.messages[0]["content"] + (frame.closing if closed else "")
        turn += plain(stem)
        if media := frame.media + media:
            return Prompt(
                frame.settled_tokens, {"prompt_string": frame.settled + turn, "multimodal_data": media}
            )
        return Prompt(frame.settled_tokens + self._server.tokenise(turn, first=not frame.settled))

    def tokens_before_turn(self, earlier: tuple[Message, ...]) -> list[int]:
        return self._framed(earlier).settled_tokens

    def _whole_prompt(self, messages: Sequence[Message]) -> Prompt:
        text, media = self._templated(messages)
        with_media = {"prompt_string": text, "multimodal_data": media} if media else None
        return Prompt(self._tokens_before_media(text), with_media)

    def _framed(self, earlier: tuple[Message, ...]) -> _Frame:
        if self._frame and self._frame.earlier == earlier:
            return self._frame
        text, media = self._templated((*earlier, Message("user", (_TURN_MARK,))))
        head, _, closing = text.partition(_TURN_MARK)
        cut = max((match.start() for match in CONTROL_OPENING.finditer(head)), default=0)
        tokens = self._tokens_before_media(head[:cut]) if cut else []
        self._frame = _Frame(earlier, head[:cut], head[cut:], closing, media, tokens)
        return self._frame

    def _tokens_before_media(self, text: str) -> list[int]:
        return self._server.tokenise(text.partition(self._media_marker)[0], first=True)

    def _templated(self, messages: Sequence[Message]) -> tuple[str, list[str]]:
        conversation, media = self._marked(messages)
        text: str = self._server.call("/apply-template", chat_body(conversation))["prompt"]
        closer = closer_for(text)
        self.opens_thought = closer is not None
        if closer:  # an empty thought tells the model to answer at once
            text += f"\n{closer}\n\n"
        return text, media

    def _marked(self, messages: Sequence[Message]) -> tuple[WireConversation, list[str]]:
        """The messages with a marker in the place of each sound or picture, and those as files."""
        media: list[str] = []

        def marked(part: Part) -> Part:
            if not isinstance(part, Speech | Picture):
                return part
            if isinstance(part, Speech) and not self._traits.hears:
                raise BackchatError("this model cannot hear; use a Gemma profile or --llm-mmproj")
            if isinstance(part, Picture) and not self._traits.sees:
                raise BackchatError("this model cannot see; use a Gemma profile or --llm-mmproj")
            media.append(as_base64(part))
            return Verbatim(self._media_marker)

        conversation = trimmed_conversation(
            [Message(message.role, tuple(map(marked, message.parts))) for message in messages]
        )
        return conversation, media


def trimmed_conversation(messages: Sequence[Message]) -> WireConversation:
    """With no space at either end of a text. Some templates drop it, so a turn is then the same in all."""
    conversation = WireConversation(messages)
    for entry in conversation.messages:
        if isinstance(entry["content"], str):
            entry["content"] = entry["content"].strip()
    return conversation


def chat_body(conversation: WireConversation) -> Json:
    return {"messages": conversation.messages} | ({"tools": conversation.tools} if conversation.tools else {})
