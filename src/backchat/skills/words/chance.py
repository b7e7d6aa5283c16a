"""A coin, dice and random numbers.

Planning runs several times for one turn, so a plan draws nothing. It calls a tool, which runs once, and whose
result is both spoken and remembered.
"""

import re
import secrets
from typing import Annotated, Literal

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.parsing.words import TALK_ABOUT, has, is_negated, is_report, without
from backchat.skills.skill import Action, Kind, Plan, Refusal, Subject
from backchat.skills.tooling import typed_tool
from backchat.skills.wording import listed
from backchat.tools.tool import Effects

_MOST_DRAWS = 10  # more cannot be followed by ear
_LARGEST = 10**9
_USUAL_HIGHEST = {"coin": 2, "die": 6, "number": 100}
_THINGS: dict[Literal["coin", "die", "number"], str] = {
    "coin": r"coins?|heads or tails|(?<=flip )1/4",
    "die": r"die|dice|d(?= \d)",
    "number": r"numbers?",
}
_DRAWING = (
    r"flip(?:ped|ping)?|toss(?:ed)?|spin|throw|roll(?:ed)?|role|pick|choose|generate|think of|random(?:ly)?"
)
# The user's own call changes nothing about the toss.
_CALL = r"(?:i|i'm|i'll|i am|i will|you) (?:\w+ ){1,2}(?:heads|tails)"
_FILLING = (
    rf"{_DRAWING}|{_CALL}|heads or tails|an?|the|that|those|some|any|me|us|of|for|and|with|it|do|give|get|"
    r"tell|need|want|like|would|i|i'd|have|help|now|fair|normal|virtual|what|result|side|lands?|on|whole|"
    r"another|again|more|is|to|be|how about"
)
_OF_THE_ODDS = (
    r"odds|chances?|probability|likely|average|why|where|who|"
    r"^when (?!you)|what (?:happens|if)|how (?:do|to|many)|should"
)
_RANGE = re.compile(
    r"\b(?:(?:between|from) )?(?P<low>(?:minus |negative )?\d+) (?:and|to|through|-) (?P<high>\d+)\b|"
    r"\b(?:up to|out of|(?P<below>under|below|less than)) (?P<top>\d+)\b|"
    r"\b(?P<sides>\d+) side[ds]\b|(?<=\bd )(?P<d>\d+)\b"
)
_COUNT = re.compile(r"(?<![\d./])\b(\d+)(?: times?)?(?![\d./])\b|\b(pair|couple|twice)\b|\b(once)\b")
_RESULT = re.compile(r"(?:I rolled|I pick|, which makes) (-?[\d,]+)\.$")


class Draw(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    thing: Annotated[Literal["coin", "die", "number"], msgspec.Meta(description="coin, die or number")]
    count: int = 1
    lowest: int = 1
    highest: int | None = None


def read_draw(text: str, is_meant: bool) -> Draw | None:
    """If the router is sure, words around the request are talk. They may never hold a number."""
    thing = next((thing for thing, words in _THINGS.items() if has(words, text)), None)
    if not thing or not (has(f"{_DRAWING}|heads or tails", text) or text.startswith("give me a number")):
        return None
    if has(f"{TALK_ABOUT}|{_OF_THE_ODDS}", text) or is_report(text) or is_negated(text):
        return None
    draw, rest = with_details(Draw(thing), text)
    rest = without(_FILLING, without(_THINGS[thing], rest))
    is_only_talk = is_meant and thing != "number" and not has(r"\d\S*", rest)
    return draw if not rest or is_only_talk else None


def read_details(text: str, earlier: Draw) -> Draw | None:
    """Such as "between 1 and 50", "three of them", or only the verb of "roll again"."""
    draw, rest = with_details(earlier, text)
    is_bare_number = text.isdecimal()  # it may be a count, a number of sides or a guess
    is_explained = not without(f"{_DRAWING}|{_THINGS[earlier.thing]}|of them|an?|with|it|them", rest)
    return draw if is_explained and not is_bare_number and (draw != earlier or has(_DRAWING, text)) else None


def with_details(draw: Draw, text: str) -> tuple[Draw, str]:
    """Also gives the rest of the text."""
    if limits := _RANGE.search(text):
        lowest = int(re.sub(r"^[a-z]+ ", "-", limits["low"] or "1"))
        highest = int(limits["high"] or limits["top"] or limits["sides"] or limits["d"]) - bool(
            limits["below"]
        )
        if limits["low"]:
            lowest, highest = sorted((lowest, highest))
        draw = msgspec.structs.replace(draw, lowest=lowest, highest=highest)
        text = text.replace(limits[0], " ", 1)
    if count := _COUNT.search(text):
        draw = msgspec.structs.replace(draw, count=int(count[1] or (2 if count[2] else 1)))
        text = text.replace(count[0], " ", 1)
    return draw, text


def plan_draw(draw: Draw) -> Plan:
    if objection := _objection(draw):
        return Refusal(objection)
    arguments = msgspec.structs.asdict(draw)
    summary = {"coin": "Flip a coin", "die": "Roll the dice", "number": "Pick a number"}[draw.thing]
    return Action(summary, [ToolCall(TOOL.schema.name, arguments)], may_repeat=True)


def results_in(text: str) -> list[Subject]:
    result = _RESULT.search(text)
    return [Subject(result[1].replace(",", ""), Kind.QUANTITY)] if result else []


def _highest(draw: Draw) -> int:
    return _USUAL_HIGHEST[draw.thing] if draw.highest is None else draw.highest


def _objection(draw: Draw) -> str:
    if not 1 <= draw.count <= _MOST_DRAWS:
        return f"I can do from 1 to {_MOST_DRAWS} at a time."
    if draw.thing == "coin" and (draw.lowest, _highest(draw)) != (1, 2):
        return "A coin has two sides."
    if not -_LARGEST <= draw.lowest < _highest(draw) <= _LARGEST:
        return "I need at least two numbers to choose from, and none above a billion."
    return ""


def _drawn(draw: Draw) -> str:
    if objection := _objection(draw):
        raise BackchatError(objection)
    values = [draw.lowest + secrets.randbelow(_highest(draw) - draw.lowest + 1) for _ in range(draw.count)]
    if draw.thing == "coin":
        return f"It's {listed([('heads', 'tails')[value - 1] for value in values])}."
    numbers = listed([f"{value:,}" for value in values])
    if draw.thing == "number":
        return f"From {draw.lowest:,} to {_highest(draw):,}, I pick {numbers}."
    return f"I rolled {numbers}, which makes {sum(values):,}." if draw.count > 1 else f"I rolled {numbers}."


TOOL = typed_tool("words.draw", "Flip coins, roll dice or pick random numbers.", Draw, _drawn, Effects.NONE)
