"""Requests about the conversation itself: say that again, louder, slower, start over, what can you do."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Literal

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.legacy import Plan, Request
from backchat.skills.parsing.words import has, is_negated, is_question, tidy
from backchat.skills.surroundings import Controls
from backchat.skills.tooling import NoArguments, typed_tool
from backchat.tools.tool import Effects

_NAME = "control"
_VOLUME_STEP_DB = 4.0  # plainly audible, and three steps span a quiet room and a noisy one
_SPEED_STEP = 1.15
_ABILITIES = (
    "I can set timers, alarms and reminders, tell the time and date, do sums, convert units, and run your "
    "home if it's connected. You can also ask me questions, or tell me to speak louder or slower."
)
# The sentences that need no classifier to be sure of.
_A_BIT = r"(?:speak |talk |be )?(?:a (?:little |bit )+)?"
_PLAIN = {
    "repeat": r"(?:say|repeat) (?:that|it|yourself)(?: again)?|repeat|say again|come again|pardon(?: me)?|"
    r"what|huh|what did you (?:just )?say|what was that|1 more time",
    "volume": rf"{_A_BIT}(?:louder|quieter|softer)|speak up|volume (?:up|down)",
    "speed": rf"{_A_BIT}(?:slower|faster|more slowly)|slow down|speed up|(?:back to )?normal speed",
    "start_over": r"start (?:over|again|afresh|fresh)|new conversation|forget everything",
    "help": r"help|what (?:else )?can you do|what can i (?:say|ask(?: you)?)",
}
_LOUD = (
    r"loud(?:er|ly)?|up|increased?|raised?|rise|boost|higher|high|greater|max(?:imum)?|full|unmute|crank|"
    r"shout(?:ing)?"
)
_QUIET = (
    r"quiet(?:er|ly)?|soft(?:er|ly)?|down|decreased?|lower(?:ed)?|low|reduced?|min(?:imum)?|whisper(?:ing)?|"
    r"limit|mute"
)
_FAST = r"fast(?:er)?|quick(?:er|ly)?|speed(?:y|ier)|up|increase|raise|rapid(?:ly)?|hurry|accelerate"
_SLOW = r"slo+w(?:er|ly|ed)?|down|decrease|reduce|lower|take your time"


class _VolumeChange(msgspec.Struct):
    direction: Literal["louder", "quieter"]


class _SpeedChange(msgspec.Struct):
    direction: Literal["faster", "slower", "normal"]


class ControlSkill:
    name = _NAME

    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._speed = 1.0
        acts = Effects.ALLOWED
        self.tools = [
            typed_tool("control.volume", "Change your voice's volume.", _VolumeChange, self._volume, acts),
            typed_tool("control.speed", "Change your voice's speed.", _SpeedChange, self._change_speed, acts),
            typed_tool(
                "control.start_over", "Forget this conversation.", NoArguments, self._start_over, acts
            ),
        ]

    def vocabulary(self) -> Sequence[str]:
        return ("louder", "quieter", "slower", "faster", "start over")

    def plan(self, request: Request) -> Plan | None:
        text = tidy(request.text)
        kind = next((kind for kind, pattern in _PLAIN.items() if re.fullmatch(pattern, text)), "")
        if not kind and request.is_about(_NAME):
            kind = request.topic.partition(".")[2]
        match kind:
            case "repeat" if last_reply := self._controls.last_reply():
                return Plan(_NAME, say=last_reply)
            case "repeat" if not has("try", text):  # after a failure, "try again" is the brain's
                return Plan(_NAME, say="I haven't said anything yet.")
            case "help" if not text.startswith("help me"):
                return Plan(_NAME, say=_ABILITIES)
            case "start_over" if has(r"start|forget|new|reset|clear|begin|fresh|wipe|erase|restart", text):
                if is_negated(text) or is_question(text):
                    return None
                return Plan(_NAME, (ToolCall("control.start_over", {}),))
            case "volume" | "speed":
                is_named = has(r"volume|voices?|speed|speech|speak\w*|talk\w*|noise", text)
                return self._adjust(kind, request) or (self._ask_direction(kind) if is_named else None)
        return None

    def _adjust(self, kind: str, request: Request) -> Plan | None:
        text = tidy(request.text)
        direction = _volume_direction(text) if kind == "volume" else _speed_direction(text)
        if not direction or _is_enquiry(text):
            return None
        call = ToolCall(f"control.{kind}", {"direction": direction})
        return Plan(_NAME, (call,), follow_up=partial(self._hear_more, call))

    def _ask_direction(self, kind: str) -> Plan:
        def hear(request: Request) -> Plan | None:
            return self._adjust(kind, request) if len(tidy(request.text).split()) <= 3 else None

        question = "Louder or quieter?" if kind == "volume" else "Faster or slower?"
        return Plan(_NAME, say=f"I change that a step at a time. {question}", follow_up=hear)

    def _hear_more(self, call: ToolCall, request: Request) -> Plan | None:
        if not re.fullmatch(r"(?:even |a (?:little |bit )+|some )?more|again", tidy(request.text)):
            return None
        return Plan(_NAME, (call,), follow_up=partial(self._hear_more, call))

    def _volume(self, change: _VolumeChange) -> str:
        is_louder = change.direction == "louder"
        if not self._controls.change_volume(_VOLUME_STEP_DB if is_louder else -_VOLUME_STEP_DB):
            raise BackchatError(f"This is as {'loud' if is_louder else 'quiet'} as I go.")
        return f"{change.direction.capitalize()}, like this."

    def _change_speed(self, change: _SpeedChange) -> str:
        factor = {"faster": _SPEED_STEP, "slower": 1 / _SPEED_STEP, "normal": 1 / self._speed}[
            change.direction
        ]
        if not self._controls.change_speed(factor) and change.direction != "normal":
            raise BackchatError(f"This is as {'fast' if factor > 1 else 'slow'} as I go.")
        self._speed *= factor
        return (
            "This is my usual speed."
            if change.direction == "normal"
            else f"{change.direction.capitalize()}, like this."
        )

    def _start_over(self, _: NoArguments) -> str:
        self._controls.start_over()
        return "Starting over."


def _is_enquiry(text: str) -> bool:
    """Some questions are wishes, such as "why so slow", but "how loud are you" is not."""
    return bool(re.match(r"(?:what|is|are|did|should|how (?!do|can|about))", text))


def _volume_direction(text: str) -> str | None:
    if has(r"whisper\w*", text) and has(r"out of|exit|off|stop|any ?more", text):
        return "louder"
    if has(r"(?:can't|cannot|barely|hardly|hard to|trouble) hear(?:ing)?", text):
        return "louder"
    return _direction(text, ("louder", _LOUD), ("quieter", _QUIET))


def _speed_direction(text: str) -> str | None:
    if has(r"normal(?:ly)?|usual|regular|default|original", text) and not has("than", text):
        return "normal"
    return _direction(text, ("faster", _FAST), ("slower", _SLOW))


def _direction(text: str, more: tuple[str, str], less: tuple[str, str]) -> str | None:
    """Each way is its name and its words. A complaint names the way not to go: "too loud", "not so fast"."""
    complaint = (
        r"(?:too|less|so|very|really|(?:don't|not|stop|quit)(?: \w+){0,3}|(?:are|is|you're)(?: \w+){0,3})"
    )
    ways = set()
    for (name, words), (opposite, _) in ((more, less), (less, more)):
        for word in re.finditer(rf"\b(?:{words})\b", text):
            is_a_state = not re.search(r"er$|^(?:up|down|increase|decrease|reduce|raise)", word[0])
            is_complaint = is_a_state and re.search(rf"\b{complaint} $", text[: word.start()])
            if text[: word.start()].endswith("how "):
                continue
            wants_more_of_it = text[word.end() :].startswith((" enough", " down", " up"))
            ways.add(opposite if is_complaint and not wants_more_of_it else name)
    return ways.pop() if len(ways) == 1 else None
