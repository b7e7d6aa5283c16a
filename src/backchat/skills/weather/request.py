"""What may be asked about the weather."""

from dataclasses import dataclass
from typing import Annotated, Literal

Aspect = Literal[
    "weather", "temperature", "high", "low", "feels", "heat", "cold", "frost", "rain", "snow", "storm", "fog",
    "sun", "cloud", "wind", "humidity", "uv", "sunrise", "sunset", "warnings", "other",
]  # fmt: skip
# "Will it rain?", "When will it rain?", "When will it stop?", "How much will it rain?", "Is it above 20?"
Form = Literal["what", "whether", "when", "until", "amount", "above", "below", "around"]
Scale = Literal["", "celsius", "fahrenheit"]

HERE = "here"
SOMEWHERE = "somewhere"  # a place was meant and not named, as in "at the beach"
PAST = "yesterday"


@dataclass(frozen=True)
class Query:
    about: tuple[Aspect, ...] = ("weather",)
    form: Form = "what"
    degrees: float | None = None  # what "above", "below" and "around" compare with


@dataclass(frozen=True)
class WeatherRequest:
    place: Annotated[str, "the town, if one was named"] = ""
    when: Annotated[str, "the day or time, in the user's words"] = ""
    query: Query | None = None
    scale: Scale = ""
