"""Requests about the conversation itself: say that again, louder, slower, start over, what can you do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.parsing.words import ONCE_MORE, has, is_negated, is_question, without
from backchat.skills.skill import Action, Answer, Plan, Question, Refusal, Sentence, Skill
from backchat.skills.surroundings import Surroundings
from backchat.skills.tooling import NoArguments, typed_tool
from backchat.skills.wording import listed
from backchat.tools.tool import Effects

_VOLUME_STEP_DB = 4.0  # plainly audible, and three steps span a quiet room and a noisy one
_SPEED_STEP = 1.15
_LEVELS_DB = (-24, -20, -16, -12, -8, -4, 0, 3, 6, 9)  # "volume 1" to "volume 10"
# The sentences that need no classifier to be sure of.
_A_BIT = r"(?:speak |talk |be )?(?:a (?:little |bit )+)?"
_PLAIN = {
    "repeat": r"(?:say|repeat) (?:that|it|yourself)(?: again)?|repeat|say again|come again|pardon(?: me)?|"
    r"what|huh|what did you (?:just )?say|what was that|1 more time",
    "volume": rf"{_A_BIT}(?:louder|quieter|softer)|speak up|volume (?:up|down)|"
    r"(?:set )?(?:the |your )?volume (?:to )?\d+(?: percent)?|turn (?:it|yourself) (?:up|down)",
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
_ADJUSTING = r"turn\w*|bring|keep|take|put|go|bump|tone|dial|pipe|speed|sound|hear\w*"


# The brain can try again, or put it in other words. Only the same words can be repeated here.
_IN_ANOTHER_WAY = (
    r"try|simpl\w+|easier|shorter|differently|another way|other words|explain|in [a-z]+(?:ish|ch|an|ese)"
)
_OPPOSITES = {"louder": "quieter", "quieter": "louder", "faster": "slower", "slower": "faster"}
# Without one of these, what the router takes for "say that again" or "help" is some other remark.
_CONFIRMING = {
    "repeat": r"(?:that|it|once|come|me|sorry) again|"
    r"repeat\w*|said|say|catch|hear|heard|missed|pardon|what was|just|understand|excuse",
    "help": r"(?:can|could) (?:you|i)|you (?:can|able|capable|do|know)|your|commands|options",
    "start_over": r"start|forget|new|reset|clear|begin|fresh|wipe|erase|restart",
}


@dataclass(frozen=True)
class ControlRequest:
    kind: str = ""  # one of the keys of `_PLAIN`
    direction: str = ""
    level: int | None = None


class _VolumeChange(msgspec.Struct):
    direction: Literal["louder", "quieter"] | None = None
    level: Annotated[int, msgspec.Meta(ge=1, le=len(_LEVELS_DB))] | None = None


class _SpeedChange(msgspec.Struct):
    direction: Literal["faster", "slower", "normal"]


def make(surroundings: Surroundings) -> Skill[Any] | None:
    return ControlSkill(surroundings) if surroundings.settings.lang == "en" else None


class ControlSkill(Skill[ControlRequest]):
    name = "control"

    def __init__(self, surroundings: Surroundings) -> None:
        self._controls = surroundings.controls
        self._skills = surroundings.skills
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

    def read(self, sentence: Sentence) -> ControlRequest | None:
        text = sentence.tidy
        kind = next((kind for kind, pattern in _PLAIN.items() if re.fullmatch(pattern, text)), "")
        if kind in ("volume", "speed") or (not kind and sentence.topic in ("volume", "speed")):
            return _read_change(kind or sentence.topic, text)
        if kind or sentence.topic not in _CONFIRMING or not has(_CONFIRMING[sentence.topic], text):
            return ControlRequest(kind) if kind else None
        is_something_else = {
            "repeat": has(_IN_ANOTHER_WAY, text),
            "help": text.startswith("help me") or has("i (?:can )?help you", text),
            "start_over": is_negated(text) or is_question(text) or has("(?:re)?start (?:it|them)", text),
        }
        return None if is_something_else[sentence.topic] else ControlRequest(sentence.topic)

    def read_fragment(self, fragment: Sentence, earlier: ControlRequest) -> ControlRequest | None:
        text = fragment.tidy
        if earlier.direction and re.fullmatch(ONCE_MORE, text):
            return ControlRequest()
        if earlier.kind not in ("volume", "speed") or len(text.split()) > 2:
            return None
        change = _read_change(earlier.kind, f"volume {text}" if text.isdecimal() else text)
        return change if change and (change.direction or change.level is not None) else None

    def plan(self, request: ControlRequest) -> Plan:
        match request.kind:
            case "repeat":
                return Answer(self._controls.last_reply() or "I haven't said anything yet.")
            case "help":
                abilities = [skill.ability for skill in self._skills if skill.ability]
                return Answer(f"I can {listed([*abilities, 'answer questions'])}.")
            case "start_over":
                return Action("Start over", [ToolCall("control.start_over", {})])
        return _plan_change(request)

    def _volume(self, change: _VolumeChange) -> str:
        if change.level:
            self._controls.change_volume(_LEVELS_DB[change.level - 1] - self._controls.volume_db)
            return f"Volume {change.level}."
        if not change.direction:
            raise BackchatError("Louder or quieter?")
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


def _read_change(kind: str, text: str) -> ControlRequest | None:
    if _is_enquiry(text):
        return None
    if kind == "volume" and (number := re.search(r"\b(?:volume|to|at|level) (\d{1,3})( percent)?$", text)):
        is_a_percentage = number[2] or int(number[1]) > len(_LEVELS_DB)
        return ControlRequest(
            kind, level=max(1, round(int(number[1]) / 10)) if is_a_percentage else int(number[1])
        )
    direction = _volume_direction(text) if kind == "volume" else _speed_direction(text)
    is_named = has(r"volume|voices?|speed|speech|speak\w*|talk\w*|noise", text)
    is_plain = direction and not _is_only_a_particle(text) and not _is_about_something_else(text)
    return ControlRequest(kind, direction or "") if is_named or is_plain else None


def _is_about_something_else(text: str) -> bool:
    """The "quiet" of "some quiet jazz" describes a thing, and "I was on mute" tells of the past."""
    describes = rf"(?:an?|some|the) (?:{_LOUD}|{_QUIET}|{_FAST}|{_SLOW}) (?!sound|setting|level|mode|pace)\w+"
    return has(rf"{describes}|(?:i|we|he|she|they) (?:was|were)", text)


def _is_only_a_particle(text: str) -> bool:
    """The "up" of "cheer up" belongs to its verb, but the classifier has seen it mostly in "turn it up"."""
    others = without("up|down|a|bit|little", text)
    says_more = has("|".join([_ADJUSTING, _LOUD, _QUIET, _FAST, _SLOW]), others)
    return bool(others) and has("up|down", text) and not says_more


def _plan_change(request: ControlRequest) -> Plan:
    tool = f"control.{request.kind}"
    if request.level is not None and not 1 <= request.level <= len(_LEVELS_DB):
        return Refusal(f"My volume goes from 1 to {len(_LEVELS_DB)}.", settled=ControlRequest(request.kind))
    if request.level:
        call = ToolCall(tool, {"level": request.level})
        return Action(f"Volume {request.level}", [call], settled=ControlRequest(request.kind))
    if not request.direction:
        return Question("Louder or quieter?" if request.kind == "volume" else "Faster or slower?")
    opposite = _OPPOSITES.get(request.direction)
    undo = [ToolCall(tool, {"direction": opposite})] if opposite else []
    return Action(f"Speak {request.direction}", [ToolCall(tool, {"direction": request.direction})], undo=undo)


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
