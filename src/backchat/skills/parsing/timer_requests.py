"""What a sentence asks of a timer. A number that it cannot account for leaves the length unknown."""

import re
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from itertools import pairwise

from backchat.skills.parsing.durations import Duration, find_durations, mended, without_durations
from backchat.skills.parsing.numbers import NUMBER
from backchat.skills.parsing.words import CORRECTION, has, is_negated, is_question, is_report, without


class TimerVerb(Enum):
    START = "start"
    STATUS = "status"
    ADD = "add"
    SUBTRACT = "subtract"
    PAUSE = "pause"
    RESUME = "resume"
    CANCEL = "cancel"
    CHANGE = "change"
    RESTART = "restart"
    LEAVE = "leave"  # "don't cancel it"


CANCEL_VERBS = (
    r"cancell?(?:ing)?|council|counsel|delete|remove|clear|kill|end|abort|dismiss|discard|scrap|forget(?: about)?|"
    r"disable|deactivate|erase|drop|ditch|silence|get rid of|undo|stop|off|(?:don't|do not|no longer) (?:need|want)"
)
# The first that matches is the verb, so "take 2 minutes off" comes before the "off" that cancels.
_VERBS = {
    TimerVerb.RESTART: r"restart|reset|start (?:\w+ ){0,3}over|redo",
    TimerVerb.RESUME: r"resume|un ?pause|continue|carry on|keep going|unfreeze|start (?:\w+ ){1,3}again|back on",
    TimerVerb.PAUSE: r"pause|paws|hold|freeze|suspend",
    TimerVerb.SUBTRACT: r"subtract|deduct|reduce|decrease|shorten|shorter|less|fewer|minus|shave|knock|cut|take",
    TimerVerb.ADD: r"add|plus|extend|increase|lengthen|prolong|longer|more|extra|additional|snooze",
    TimerVerb.CHANGE: r"change|adjust|update|switch (?!off|on)|make (?:it|that|the|my)|instead",
    TimerVerb.CANCEL: CANCEL_VERBS,
    TimerVerb.STATUS: r"left|remain(?:s|ing)?|status|check|list|show|read|tell|how (?:long|much)|to go|any",
}
_START_VERBS = (
    r"set|sets|setting|start|starting|create|make|begin|put|run|give|get|need|want|have|new|another"
)
_TIMER = r"timers?|timmers?|tamers?|timer's|count ?downs?|counting down"
# What a transcriber writes for "timer" is taken for it only where the sentence has room for nothing else.
_MISHEARD = [
    (
        r"\b((?:set|start) (?:a|an|the|my) )(?:time(?: or| her| are)?|dimer|diner|primer|tire)(?= for|$)",
        r"\1timer",
    ),
    (r"^((?:set|start) (?:a|an) .*(?:second|minute|hour)s? )(?:time|dimer|primer|tire)$", r"\1timer"),
    (r"^((?:cancel|pause|resume) (?:all )?(?:the |my )?)(?:time|tire|timber|tyre)(s?)$", r"\1timer\2"),
    (r"^(?:said|sat|sit|send|sent|that is|it is) (?=an? (?:.* )?timer)", "set "),
    (r"^(?:at|and|ad) (?=\S+ (?:more )?\w+ to (?:the|my) .*timer)", "add "),
    (r"^time (?=me |\d)", "timer "),
    (
        r"^(?:tell me|let me know|beep|buzz me) (?:when|once) (?:it is been )?(.+?) (?:(?:is|are) (?:up|over)|ha(?:s|ve) \w+(?: by)?)$",
        r"timer for \1",
    ),
    (r"^(?:tell me|let me know|beep|buzz me) (?:in|after|when it is been) ", "timer for "),
]
# "A timer for 5 pm" is an alarm.
TIMER_FOR_A_TIME = re.compile(
    r"\btimer(?= (?:for|at|until|till) (?:[\d:. ]+ (?:am|pm|oclock)|noon|midnight)\b)"
)
_FILLING = (
    r"a|an|the|my|our|your|this|that|these|those|it|them|me|us|i|we|you|i'd|i'm|i've|is|are|was|be|been|am|do|does|"
    r"did|has|got|will|would|should|can|like|to|for|of|on|in|at|by|from|with|up|out|away|down|and|or|so|now|then|"
    r"there|what|when|which|how|many|if|whether|know|about|time|turn|shut|switch|go|going|goes|ring|done|finish(?:ed)?|"
    r"ready|over|until|till|before|yet|still|running|active|current(?:ly)?|just|really|quick|brand|little|"
    r"exactly|around|long|all|every|both|everything|one|again|called|named|labell?ed|name|call|let|anymore|"
    r"right|too|also|as well|other|paused|not|don't|no|moment|bit|sec|while|okay|ok|here|doing|set up|help"
)
_POSITIONS = {"1st": 0, "second": 1, "2nd": 1, "3rd": 2, "4th": 3, "last": -1, "latest": -1, "newest": -1}
_MOST_LABEL_CHARACTERS = 60
_MOST_LABEL_WORDS = 3  # any more, and they are not a name but the rest of some other sentence


@dataclass(frozen=True)
class TimerRequest:
    verb: TimerVerb
    lengths: tuple[Duration, ...] = ()  # to start, add or take off; several only to start several timers
    label: str = ""
    labels: tuple[str, ...] = ()  # one for each length, when there are several
    bare_number: str = ""  # the 5 of "a timer for 5"
    known_as_s: int = 0  # the 300 of "the 5 minute timer"
    position: int | None = None  # in the order in which they were set
    exact_name: str = ""  # once the timer is settled
    means_all: bool = False
    says_timer: bool = False
    is_plain: bool = False  # it is a command with no stray words

    @property
    def seconds(self) -> int:
        return round(self.lengths[0].seconds)

    def lasting(self, seconds: float | Fraction, unit_s: int | None = None) -> "TimerRequest":
        return replace(self, lengths=(Duration(Fraction(seconds), unit_s, 0, 0),))

    def new_timers(self) -> list[tuple[int, str]]:
        labels = self.labels if len(self.labels) == len(self.lengths) else [self.label] * len(self.lengths)
        return [(round(length.seconds), label) for length, label in zip(self.lengths, labels, strict=True)]


def read_timer_request(text: str) -> TimerRequest | None:
    """None if the text has no timer, length or verb in it."""
    if TIMER_FOR_A_TIME.search(text):
        return None
    text = _plain_text(text)
    durations = find_durations(text)
    rest = without_durations(text, durations)
    verb = _verb(text, rest, bool(durations))
    if not verb:
        return None
    position = next((_POSITIONS[word] for word in rest.split() if word in _POSITIONS), None)
    words = _unexplained(rest)
    numbers = [word for word in words if re.search(r"\d|^-$", word)]
    label = " ".join(word for word in words if word not in numbers)
    asked = TimerRequest(
        verb,
        label=_label(rest) if has(_TIMER, rest) else label[:_MOST_LABEL_CHARACTERS],
        position=position,
        means_all=has("all|both|every|everything|timers", rest),
        says_timer=has(_TIMER, text),
        is_plain=len(words) <= _MOST_LABEL_WORDS and _has_shape_of_command(verb, text, label),
    )
    if verb in (TimerVerb.CANCEL, TimerVerb.PAUSE, TimerVerb.RESUME, TimerVerb.STATUS, TimerVerb.LEAVE):
        if numbers and not durations:
            return replace(asked, label=" ".join(words))
        return replace(asked, known_as_s=round(durations[0].seconds) if durations else 0)
    if numbers:
        is_lone = not durations and len(numbers) == 1 and re.fullmatch(r"[1-9]\d?\d?(?:\.5)?", numbers[0])
        is_lone = is_lone and not has(r"months?|years?|milliseconds?", rest)
        return replace(asked, bare_number=numbers[0] if is_lone else "")
    if has(
        r"few|several|months?|years?|milliseconds?|minus|negative|half|quarter|times|twice|or|every", rest
    ):
        if verb is not TimerVerb.SUBTRACT:
            return asked
    if verb is TimerVerb.START:
        return _with_new_lengths(asked, text, durations)
    return _with_target(asked, text, durations)


def _plain_text(text: str) -> str:
    for pattern, replacement in _MISHEARD:
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"(?<=[a-z]) (?:and )?not \d+(?: \w+)?$", "", mended(text))
    # "One" is a pronoun in "the pasta one" and "and one for the rice".
    text = re.sub(r"(?<!\bfor)(?<!\bto)(?<!\bby) 1(?= for\b| to\b| by\b|$)", " one", text)
    text = re.sub(r"\b(?:2|3|4) (?=timers\b)", "", text)
    text = re.sub(r"^((?:pause|hold) .*) for (?:a|1) (?:second|sec|minute)$", r"\1", text)
    return _with_correction_applied(text)


def _with_correction_applied(text: str) -> str:
    """ "for 10 minutes no wait 15" is "for 15 minutes"."""
    for slip in find_durations(text):
        correction = re.match(rf"(?: timer)?(?: {CORRECTION})+(?: for| an?(?= \d))? ", text[slip.end :])
        if not correction:
            continue
        meant = text[slip.end + correction.end() :]
        timer = " timer" if correction[0].startswith(" timer") else ""
        if re.fullmatch(NUMBER, meant) and slip.unit_s:
            return f"{text[: slip.start]}{Fraction(meant) * slip.unit_s} seconds{timer}"
        if find_durations(meant):
            return f"{text[: slip.start]}{meant}{timer}"
    return text


def _verb(text: str, rest: str, has_length: bool) -> TimerVerb | None:
    if is_report(text) or (is_question(text) and not text.startswith("how do i set")):
        return TimerVerb.STATUS
    if is_negated(text) and not has("(?:don't|do not) (?:need|want) (?:the|my|that|this|it|any)", text):
        return TimerVerb.LEAVE
    # A name may hold any word: "a timer to check the oven", "called cut the grass".
    command = re.sub(r"(?<=timer) (?:for )?(?:to|called|named|so|and) .*", "", rest)
    starts = re.match(
        rf"(?:i )?(?:{_START_VERBS}|add)(?: up| me| us| on)? (?:an?|another|new)\b.*(?:{_TIMER})", rest
    )
    if starts and not has("more|extra|to (?:the|my)|on (?:the|my) .*timer", command):
        return TimerVerb.START
    if has_length and re.search(r"\banother (?:\S+ ){1,3}(?:on|to)\b|\banother (?!.*timer)", text):
        return TimerVerb.ADD
    if has_length and re.match(r"put (?:\w+ )?on (?:the|my|it)", rest):
        return TimerVerb.START
    found = without(r"(?:to )?go(?:es)? off", command)
    for verb, pattern in _VERBS.items():
        if verb is TimerVerb.ADD and has_length and has("more|extra|additional", text):
            return verb
        if not has(pattern, found):
            continue
        if verb is TimerVerb.CANCEL and has_length and re.search(r"(?:^|remove )(?:from|off)\b", rest):
            return TimerVerb.SUBTRACT
        if verb is TimerVerb.SUBTRACT and not has_length and has("take|cut", found) and has("off", found):
            return TimerVerb.CANCEL
        if verb is TimerVerb.ADD and not has_length and has("how|much", found):
            return TimerVerb.STATUS
        if verb in (TimerVerb.CANCEL, TimerVerb.STATUS) and has_length and re.match(r"set|start", rest):
            return TimerVerb.START
        if verb in (TimerVerb.ADD, TimerVerb.SUBTRACT) and re.search(
            r"timer (?:down |up )?to (?:\d|an? |half)", text
        ):
            return TimerVerb.CHANGE
        return verb
    if has_length and re.match(r"set (?:the|my) .*timer to\b", rest):
        return TimerVerb.CHANGE
    if has("timers", rest) and not has_length and not has(_START_VERBS, rest):
        return TimerVerb.STATUS
    return TimerVerb.START if has_length or has(_TIMER, rest) else None


def _unexplained(rest: str) -> list[str]:
    """The words that are neither the command nor its grammar: a name, or a stray number."""
    rest = without("|".join([_TIMER, *_VERBS.values(), _START_VERBS, *_POSITIONS]), rest)
    return without(rf"{_FILLING}|{CORRECTION}|much|seconds?|minutes?|hours?", rest).split()


def _label(rest: str) -> str:
    """A name stands in one of a few places. Other stray words are only talk: "quick, timer for 3 minutes"."""
    if named := re.search(r"\b(?:called|named|labell?ed|(?:call|name) it) (?:the )?(\w.*?)(?: for)?$", rest):
        return named[1][:_MOST_LABEL_CHARACTERS]
    places = (
        rf"(?:^|\b(?:an?|the|my|another|set|start|cancel|stop|pause|resume|to|on|and) )((?:\S+ ){{1,3}})(?:{_TIMER}|one)\b",
        r"\b(?:for|on|to) (?:the |my |some )?(.+)",
        rf"\b(?:{_TIMER}) (\w+)$",
    )
    for place in places:
        if found := re.search(place, rest):
            words = [word for word in _unexplained(found[1]) if not re.search(r"\d|^-$", word)]
            if 1 <= len(words) <= _MOST_LABEL_WORDS:
                return " ".join(words)[:_MOST_LABEL_CHARACTERS]
    return ""


def _has_shape_of_command(verb: TimerVerb, text: str, label: str) -> bool:
    """Talk about timers also has a verb and a noun in it: "who invented the egg timer"."""
    if verb is TimerVerb.STATUS:
        asks_the_time_left = has(
            r"left|remain(?:s|ing)?|longer|status|to go|running|done|ready|until|^how long(?= on| for|$)",
            text,
        )
        return asks_the_time_left or (not label and has(_TIMER, text) and not has("an? timer|how do", text))
    if verb is TimerVerb.START:
        return bool(
            re.match(rf"(?:i )?(?:{_START_VERBS}|add|{_TIMER})\b|(?:\S+ ){{1,4}}timer(?: for|$)", text)
        )
    opening = "|".join([*_VERBS.values(), "turn|shut|switch|set|put|give|i don't|another|timer|an?|\\d+"])
    return bool(re.match(rf"(?:{opening})\b", text))


def _with_new_lengths(asked: TimerRequest, text: str, durations: list[Duration]) -> TimerRequest:
    if len(durations) <= 1:
        return replace(asked, lengths=tuple(durations))
    # Several timers are joined by "and", and each has its name beside its length.
    clauses = []
    start = 0
    for earlier, later in pairwise(durations):
        joiner = text.find(" and ", earlier.end, later.start + 1)
        if joiner < 0:
            return asked
        clauses.append(text[start:joiner])
        start = joiner
    clauses.append(text[start:])
    if not has("timers|another|one|timer.*timer", text) and not asked.label:
        return asked
    rests = [without_durations(clause, find_durations(clause)) for clause in clauses]
    labels = tuple(_label(rest) for rest in rests)
    return replace(asked, lengths=tuple(durations), labels=labels, label="")


def _with_target(asked: TimerRequest, text: str, durations: list[Duration]) -> TimerRequest:
    """Tells the 2 minutes from the 10 in "add 2 minutes to the 10 minute timer"."""
    names = [duration for duration in durations if re.search(r"\b(?:the|my|from) $", text[: duration.start])]
    amounts = [duration for duration in durations if duration not in names]
    known_as_s = round(names[0].seconds) if names else 0
    return replace(asked, lengths=tuple(amounts) if len(amounts) == 1 else (), known_as_s=known_as_s)
