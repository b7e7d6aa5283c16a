"""What `backchat doctor` has to say about one thing."""

from dataclasses import dataclass, field
from typing import Literal

BUSY = "Close busy programs, and plug a laptop in."


@dataclass(frozen=True)
class Finding:
    topic: str
    text: str
    verdict: Literal["ok", "change", "broken"] = "ok"
    advice: str = ""
    figures: dict[str, float] = field(default_factory=dict)


def judged(topic: str, text: str, advice: str, **figures: float) -> Finding:
    """A finding about something that works. Its verdict is "change" if there is advice."""
    rounded = {name: round(value, 2) for name, value in figures.items()}
    return Finding(topic, text, "change" if advice else "ok", advice, rounded)
