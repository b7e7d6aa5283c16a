"""What the model is told before anyone speaks."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path

from backchat.brain.brain import (
    BrainTraits,
    Message,
    Outcome,
    Part,
    ToolCall,
    ToolResult,
    ToolSchema,
    Verbatim,
)
from backchat.errors import BackchatError
from backchat.language import language_for
from backchat.settings import Settings
from backchat.settings.load import read_text

BUILT_IN_PROMPTS = ("voice", "echo")
# Without the first sentence, a model gives the name of some other assistant. Without the second, a small one
# gives its own name when the user asks for theirs.
_USUAL_PERSONA = (
    "You are called Backchat. You know the user's name, and other facts about them, only once they have "
    "told you."
)

# A prompt file cannot show the call itself, since no file's text becomes a control token.
_SET_VOICE = Verbatim(
    '\nTo call set_voice, write <|tool_call>call:set_voice{speaker_id:<|"|>NAME<|"|>}<tool_call|> and go on.'
)


def prompt_named(name: str) -> str:
    """The `prompt` for `preamble`, from the value of --sys-prompt: a built-in name, or a file's text."""
    if name in BUILT_IN_PROMPTS:
        return name
    path = Path(name).expanduser()
    if not path.exists():
        raise BackchatError(f"--sys-prompt must be voice, echo or a file, and there is no {name}")
    return read_text(path)


def preamble(
    prompt: str,
    traits: BrainTraits,
    *,
    lang: str,
    persona: str = "",
    tools: Sequence[ToolSchema] = (),
) -> list[Message]:
    """The system message, and for a small model the example exchanges that do the real instructing.

    `prompt` is "voice", "echo" or the prompt's own text. `persona` is added to it.
    """
    examples: list[Message] = []
    if prompt not in BUILT_IN_PROMPTS:
        text = prompt
    elif traits.small:
        text, examples = _with_examples("tools" if tools and prompt == "voice" else prompt)
    else:
        text = shipped_text(f"{prompt}.txt")
    if prompt == "voice":
        persona = persona or _USUAL_PERSONA
    if prompt != "echo":
        text = f"{text.strip()}\n{persona.strip()}".strip() + language_line(lang)
        if lang != "en":
            examples = []  # they would teach it to reply in English
    parts: list[Part] = [text.strip()]
    if "set_voice" in text:
        parts.append(_SET_VOICE)
    return [Message("system", (*parts, *tools)), *examples]


def configured_preamble(
    settings: Settings, traits: BrainTraits, tools: Sequence[ToolSchema] = ()
) -> list[Message]:
    """That of a conversation with no options of its own."""
    offered = tools if traits.calls_tools else ()
    prompt = prompt_named(settings.sys.prompt)
    return preamble(prompt, traits, lang=settings.lang, persona=settings.sys.persona, tools=offered)


def history_under_voice_prompt(messages: Sequence[Message]) -> Sequence[Message]:
    """What follows the preamble, if that is a form of the `voice` prompt. Under any other, nothing."""
    system_text = str(messages[0].parts[0]) if messages[0].parts else ""
    if system_text.startswith(shipped_text("voice.txt").strip()):
        return messages[1:]
    for name in ("voice", "tools"):
        text, examples = _with_examples(name)
        if system_text.startswith(text):
            return [message for message in messages[1:] if message not in examples]
    return []


def language_line(lang: str) -> str:
    """What a prompt ends in, unless it is for English."""
    return "" if lang == "en" else f"\nAlways reply in {language_for(lang).name}."


def clock_text(now: datetime) -> str:
    hour = now.hour % 12 or 12
    return f"{now:%A}, {now:%B} {now.day}, {now.year}, {hour}:{now:%M} {'AM' if now.hour < 12 else 'PM'}"


@cache
def shipped_text(file_name: str) -> str:
    return (files("backchat.brain") / "prompts" / file_name).read_text(encoding="utf-8")


@cache
def _with_examples(name: str) -> tuple[str, list[Message]]:
    """A small model's prompt. In its file an example is a request, any tool calls, and the answer."""
    text, *exchanges = shipped_text(f"{name}-small.txt").split("\n\n")
    examples = []
    for exchange in exchanges:
        request, *steps, answer = exchange.splitlines()
        examples.append(Message("user", (request,)))
        for step in map(json.loads, steps):
            call = ToolCall(step["name"], step["arguments"], f"example{len(examples)}")
            result = ToolResult(call, Outcome(step["outcome"]), step["result"])
            examples += [Message("assistant", (call,)), Message("tool", (result,))]
        examples.append(Message("assistant", (answer,)))
    return text, examples
