"""What the model is told before anyone speaks."""

from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files
from pathlib import Path

from backchat.brain.brain import BrainTraits, Message, Part, ToolSchema, Verbatim
from backchat.errors import BackchatError
from backchat.settings import Settings
from backchat.settings.load import read_text

BUILT_IN_PROMPTS = ("voice", "echo")

_LANGUAGES = dict(
    pair.split(":")
    for pair in """
        ar:Arabic bg:Bulgarian bn:Bengali ca:Catalan cs:Czech cy:Welsh da:Danish de:German el:Greek
        en:English es:Spanish fa:Persian fi:Finnish fr:French he:Hebrew hi:Hindi hr:Croatian hu:Hungarian
        id:Indonesian is:Icelandic it:Italian ja:Japanese ka:Georgian ko:Korean lv:Latvian ne:Nepali
        nl:Dutch no:Norwegian pl:Polish pt:Portuguese ro:Romanian ru:Russian sk:Slovak sl:Slovenian
        sr:Serbian sv:Swedish sw:Swahili ta:Tamil th:Thai tr:Turkish uk:Ukrainian ur:Urdu vi:Vietnamese
        zh:Chinese
    """.split()  # noqa: SIM905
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
    prompt: str | Settings,
    traits: BrainTraits,
    *,
    lang: str = "en",
    persona: str = "",
    tools: Sequence[ToolSchema] = (),
) -> list[Message]:
    """The system message, and for a small model the example exchanges that do the real instructing.

    `prompt` is "voice", "echo" or the prompt's own text. `persona` is added to it.
    """
    if isinstance(prompt, Settings):
        return preamble(prompt_named(prompt.sys.prompt), traits, lang=prompt.lang, persona=prompt.sys.persona)
    examples: list[str] = []
    if prompt not in BUILT_IN_PROMPTS:
        text = prompt
    elif traits.small:
        text, *examples = _shipped(f"{prompt}-small").split("\n\n")
    else:
        text = _shipped(prompt)
    if prompt != "echo":
        text = f"{text.strip()}\n{persona.strip()}".strip() + language_line(lang)
        if lang != "en":
            examples = []  # they would teach it to reply in English
    parts: list[Part] = [text.strip()]
    if "set_voice" in text:
        parts.append(_SET_VOICE)
    messages = [Message("system", (*parts, *tools))]
    for example in examples:
        question, answer = example.splitlines()
        messages += [Message("user", (question,)), Message("assistant", (answer,))]
    return messages


def language_line(lang: str) -> str:
    """What a prompt ends in, unless it is for English."""
    language = _LANGUAGES.get(lang, f"the language whose ISO 639 code is {lang}")
    return "" if lang == "en" else f"\nAlways reply in {language}."


def clock_text(now: datetime) -> str:
    hour = now.hour % 12 or 12
    return f"{now:%A}, {now:%B} {now.day}, {now.year}, {hour}:{now:%M} {'AM' if now.hour < 12 else 'PM'}"


def _shipped(name: str) -> str:
    return (files("backchat.brain") / "prompts" / f"{name}.txt").read_text(encoding="utf-8")
