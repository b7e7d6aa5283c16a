"""Settings of the language model."""

from dataclasses import dataclass
from pathlib import Path

from backchat.settings.declare import setting


@dataclass(frozen=True)
class Llm:
    """The brain"""

    model: Path | None = setting(None, "a GGUF file to use in place of the profile's")
    mmproj: Path | None = setting(None, "its audio and vision projector")
    url: str | None = setting(
        None, "an OpenAI-compatible server (http://HOST/v1) or a runner (unix:PATH)", metavar="URL"
    )
    name: str | None = setting(None, "the model to ask that server for; needed if it has several")
    key: str | None = setting(None, "that server's API key", secret=True)
    effects: bool = setting(False, "that server acts by itself, so ask it once, when the turn is final")
    ears: str | None = setting(
        None,
        "give the model your audio or a transcript; set by the profile",
        choices=("native", "transcript"),
    )
    whole: bool = setting(False, "with native ears, send each turn as one clip, not in pieces while you talk")
    ctx_tokens: int | None = setting(
        None, "size of the context, set by the profile; old turns go when it fills", within=(512, 1e6)
    )
    predict_tokens: int = setting(200, "the longest reply", within=(1, 1e6))
    temp: float | None = setting(None, "sampling temperature; set by the profile", within=(0, 2))
    threads: int | None = setting(None, "CPU threads; chosen from the cores available", within=(1, 1024))
    stall_s: float = setting(
        10, "give up on a reply, and say so, when no word of it has come for this long", within=(1, 3600)
    )
    forget_min: float = setting(10, "forget the conversation after this long idle; 0 never does")


@dataclass(frozen=True)
class Sys:
    """The system prompt"""

    prompt: str = setting("voice", "`voice`, `echo` (repeats what it heard), or a file", metavar="NAME|PATH")
    persona: str = setting(
        "", "text added to the prompt, such as `You are called Ada. Be dry and brief.`", may_be_empty=True
    )


@dataclass(frozen=True)
class Mtp:
    """Speculative decoding"""

    off: bool = setting(False, "do not use the profile's draft head")
    model: Path | None = setting(None, "a draft head from the same repository as the model")
    draft_tokens: int = setting(1, "tokens drafted at a time", within=(1, 16))
