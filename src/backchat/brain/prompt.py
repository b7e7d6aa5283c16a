"""What the model is told before anyone speaks."""

from datetime import datetime
from importlib.resources import files
from pathlib import Path

from backchat.brain.brain import BrainTraits, Message, Verbatim
from backchat.errors import BackchatError
from backchat.settings import Settings
from backchat.settings.load import read_text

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


def preamble(settings: Settings, traits: BrainTraits) -> list[Message]:
    """The system message, and for a small model the example exchanges that do the real instructing."""
    name = settings.sys.prompt
    examples: list[str] = []
    if name not in ("voice", "echo"):
        path = Path(name).expanduser()
        if not path.exists():
            raise BackchatError(f"--sys-prompt must be voice, echo or a file, and there is no {name}")
        text = read_text(path)
    elif traits.small:
        text, *examples = _shipped(f"{name}-small").split("\n\n")
    else:
        text = _shipped(name)
    if settings.lang != "en" and name != "echo":
        text = text.strip() + language_line(settings.lang)
        examples = []  # they would teach it to reply in English
    messages = [Message("system", (text.strip(), _SET_VOICE) if "set_voice" in text else (text.strip(),))]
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
