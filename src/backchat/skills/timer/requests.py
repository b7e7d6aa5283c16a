"""What a sentence asks of a timer. A number that it cannot account for leaves the length unknown."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Annotated

from backchat.skills.parsing.durations import Duration, find_durations, mended, without_durations
from backchat.skills.parsing.numbers import NUMBER
from backchat.skills.parsing.times import TIMER_FOR_A_TIME
from backchat.skills.parsing.words import CORRECTION, EXCEPT, MOST_CHARACTERS, has, tidy, without
from backchat.skills.timer.verbs import START_VERBS, TIMER, VERBS, TimerVerb, timer_verb

_CALL_ME = r"^(?:tell me|let me know|beep|buzz me|give me a (?:shout|buzz|nudge))"
_REWORDINGS = [
    # "Time" is taken for "timer" only where the sentence has room for nothing else.
    (r"\b((?:set|start) (?:an?|the|my) )time(?: or| her)?(?= for|$)", r"\1timer"),
    (r"^((?:set|start) an? .*(?:second|minute|hour)s? )time$", r"\1timer"),
    (r"^((?:cancel|pause|resume) (?:all )?(?:the |my )?)time(s?)$", r"\1timer\2"),
    (r"^(?:said|sat|sit|send|sent|do|that is|it is) (?=an? (?:.* )?timer)", "set "),
    (r"^(?:at|and|ad) (?=\S+ (?:more )?\w+ to (?:the|my) .*timer)", "add "),
    (r"\btimer 4 (?=\d+ [a-z])", "timer for "),
    # Other ways to ask for one.
    (r"^time (?=me |\d)", "timer "),
    (rf"{_CALL_ME} (?:when|once) (.+?) (?:(?:is|are) (?:up|over)|ha(?:s|ve) \w+(?: by)?)$", r"timer for \1"),
    (rf"{_CALL_ME} (?:in|after|when it is been) ", "timer for "),
    (r"^(?:how long's|how much is) left", "how long is left"),
    (r"( \d+ (second|minute|hour)s? and .*(?:timer|another|\b1) for \d+)$", r"\1 \2s"),
    # Words that change nothing.
    (r" and (?:tell me|let me know) when .*", ""),
    (r"(?<=[a-z]) (?:and )?not \d+(?: \w+)?$", ""),
    (r"\b[234] (?=timers\b)", ""),
    (r"^((?:pause|hold) .*) for (?:a|1) (?:second|sec|minute)$", r"\1"),
    # "One" is a pronoun in "the pasta one" and "and one for the rice".
    (r"(?<!\bfor)(?<!\bto)(?<!\bby) 1(?= for\b| to\b| by\b|$)", " one"),
]  # fmt: skip
_FILLING = (
    r"back|"
    r"a|an|the|my|our|your|this|that|these|those|it|them|me|us|i|we|you|s?he|"
    r"i'd|i'm|i've|is|are|was|be|been|am|"
    r"do|does|did|has|got|will|would|should|can|like|to|for|of|on|in|at|by|from|with|up|out|away|down|and|or|"
    r"so|now|then|there|what|when|which|how|many|much|if|whether|know|about|time|turn|shut|switch|go|going|"
    r"goes|ring|done|finish(?:ed)?|ready|over|until|till|before|yet|still|running|active|current(?:ly)?|just|"
    r"really|nearly|almost|quick|"
    r"brand|little|exactly|around|long|all|every|both|everything|one|again|called|named|"
    r"labell?ed|name|call|let|anymore|right|too|also|as well|other|paused|not|don't|no|moment|bit|sec|while|"
    r"clock|after|okay|ok|here|doing|help|seconds?|minutes?|hours?"
)
_FACTORS = {"double": 2.0, "triple": 3.0, "halve": 0.5}
_POSITIONS = {"1st": 0, "second": 1, "2nd": 1, "3rd": 2, "4th": 3, "last": -1, "latest": -1, "newest": -1}
_BEFORE_A_NAME = re.compile(rf"\b(?:(?:the|my)(?: (?:{'|'.join(_POSITIONS)}))?|from) $")
_PUTS_IT_OFF = re.compile(r"(?<!off )(?<!ring )(?<!end )\b(?:in|after) $")
_STRAY_NUMBER = re.compile(r"\d|^-$")
# If one of these is left over, the length that was read is not the one that was meant.
_CHANGES_THE_LENGTH = r"few|several|months?|years?|milliseconds?|negative|half|quarter|times|twice|or|every"
_EXPLAINED = "|".join(
    [TIMER, *VERBS.values(), START_VERBS, *_POSITIONS, EXCEPT, _FILLING, CORRECTION, _CHANGES_THE_LENGTH]
)
# Where a name can stand. Stray words elsewhere are only talk: "dinner is late, so set a timer".
_LABEL_PLACES = (
    rf"(?:^|\b(?:an?|the|my|another|set|start|cancel|stop|pause|resume|to|on|and) )((?:\S+ ){{1,3}})"
    rf"(?:{TIMER}|one)\b",
    rf"\b(?:for|on|to|{EXCEPT}) (?:the |my |some )?(.+)",
    rf"\b(?:{TIMER}) (\w+)$",
)
_ASKS_THE_TIME_LEFT = (
    r"left|remain(?:s|ing)?|longer|status|to go|running|done|ready|until|doing$|have i got$|"
    r"^how long(?= on| for|$)"
)
MOST_LABEL_CHARACTERS = 60
_MOST_LABEL_WORDS = 3  # any more, and they are not a name but the rest of some other sentence


@dataclass(frozen=True)
class Which:
    """The running timers that a request is about."""

    label: str = ""
    known_as_s: int = 0  # the 300 of "the 5 minute timer"
    position: int | None = None  # in the order in which they were set
    means_all: bool = False
    is_soonest: bool = False
    is_exception: bool = False  # the timer that it names is the one to leave out


@dataclass(frozen=True)
class TimerRequest:
    verb: Annotated[TimerVerb, "what to do"] = TimerVerb.START
    length: Annotated[str, "such as 5 minutes"] = ""  # to start, add or take off; it may be a bare number
    label: Annotated[str, "the timer's name, if any"] = ""
    others: tuple[tuple[str, str], ...] = ()  # the length and label of each further timer to start
    which: Which = field(default_factory=Which)
    factor: float = 0.0  # of "double it"
    is_vague: bool = False  # its only word for the timer is "it"
    is_guess: bool = False


@dataclass(frozen=True)
class Heard:
    request: TimerRequest
    says_timer: bool
    is_plain: bool  # it is a command with no stray words


def seconds_in(length: str) -> int | None:
    """None unless the words are one length of time."""
    text = tidy(length[:MOST_CHARACTERS])
    durations = find_durations(text)
    is_whole = len(durations) == 1 and without_durations(text, durations) in ("", "for")
    return round(durations[0].seconds) if is_whole else None


def is_bare_number(length: str) -> bool:
    """Whether it has no unit, and could well be minutes."""
    return bool(re.fullmatch(r"[1-9]\d?\d?(?:\.5)?", length))


def read_timer_request(text: str, labels: Collection[str] = ()) -> Heard | None:
    """None if the text has no timer, length or verb in it. `labels` are those of the running timers."""
    if TIMER_FOR_A_TIME.search(text):
        return None
    # A name may hold any words, so the sentence is read without it.
    named = (label for label in labels if has(rf"(?:the|my|last|\d+\w\w) {re.escape(label)} timer", text))
    known_label = max(named, key=len, default="")
    text = text.replace(f" {known_label} timer", " timer")
    text, is_soonest = _without_soonest(text)
    for pattern, replacement in _REWORDINGS:
        text = re.sub(pattern, replacement, text)
    text = _with_correction_applied(mended(text))
    durations = find_durations(text)
    rest = without_durations(text, durations)
    verb = timer_verb(text, rest, has_length=bool(durations))
    if not verb:
        return None
    stray = without(_EXPLAINED, rest).split()
    label = known_label or (_label(rest) if has(TIMER, rest) else _name_in(rest))
    which = Which(
        label,
        position=next((_POSITIONS[word] for word in rest.split() if word in _POSITIONS), None),
        means_all=has("all|both|every|everything|timers", rest),
        is_soonest=is_soonest,
        is_exception=has(f"(?:all|every|everything|timers) (?:.* )?(?:{EXCEPT})", rest),
    )
    request = TimerRequest(label=label) if verb is TimerVerb.START else TimerRequest(verb, which=which)
    # "Forget it" may be only "never mind".
    request = replace(request, is_guess=text.startswith("forget "), factor=_FACTORS.get(text.split()[0], 0.0))
    is_plain = len(stray) <= _MOST_LABEL_WORDS and _has_shape_of_command(verb, text, bool(stray))
    # "The pasta timer" may stand for the "it" of a sentence about something else: "repeat it".
    is_named = known_label or has(r"the (?:\S+ )*(?:second|minute|hour|day) timer", text)
    is_plain = is_plain and not (is_named and stray)
    return Heard(_with_numbers(request, text, durations, stray), has(TIMER, text), is_plain)


def _without_soonest(text: str) -> tuple[str, bool]:
    """As in "which timer goes off next"."""
    shorter = re.sub(
        r" (?:next|soonest|shortest|short(?:er)?(?= timer))\b|"
        r" (?:(?:is |will be )?done|(?:will )?(?:ends?|finish(?:es)?)) (?:1st|next)$|(?<=off) 1st$",
        "",
        text,
    )
    return shorter, shorter != text


def _with_numbers(
    asked: TimerRequest, text: str, durations: Sequence[Duration], stray: Sequence[str]
) -> TimerRequest:
    verb, rest = asked.verb, without_durations(text, durations)
    numbers = [word for word in stray if _STRAY_NUMBER.search(word)]
    if not verb.takes_a_length:
        if durations:
            return replace(asked, which=replace(asked.which, known_as_s=round(durations[0].seconds)))
        # A name that is not understood must find no timer, where no name would find the only one.
        is_wordy = len(stray) > _MOST_LABEL_WORDS and not asked.which.label and verb is TimerVerb.CANCEL
        return (
            replace(asked, which=replace(asked.which, label=" ".join(stray)))
            if numbers or is_wordy
            else asked
        )
    if has(_CHANGES_THE_LENGTH, rest) or (verb is TimerVerb.START and has("minus", rest)):
        return asked
    if numbers:
        could_be_minutes = not durations and is_bare_number(" ".join(numbers))
        return replace(asked, length=numbers[0] if could_be_minutes else "")
    # "Start a timer in 5 minutes" may be a timer that starts later.
    asked = replace(
        asked,
        is_guess=any(_PUTS_IT_OFF.search(text[: each.start]) for each in durations) or has("remains?", rest),
    )
    if verb is TimerVerb.START:
        return _with_new_lengths(asked, text, durations)
    return _with_target(asked, text, durations)


def _with_correction_applied(text: str) -> str:
    """Reads "for 10 minutes no wait 15" as "for 15 minutes"."""
    for slip in find_durations(text):
        correction = re.match(rf"( timer)?(?: {CORRECTION})+(?: for| an?(?= \d))? ", text[slip.end :])
        if not correction:
            continue
        meant = text[slip.end + correction.end() :]
        if re.fullmatch(NUMBER, meant) and slip.unit_s:
            meant = f"{meant} {slip.unit}"
        if find_durations(meant):
            return f"{text[: slip.start]}{meant}{correction[1] or ''}"
    return text


def _label(rest: str) -> str:
    if named := re.search(r"\b(?:called|named|labell?ed|(?:call|name) it) (?:the )?(\w.*?)(?: for)?$", rest):
        return named[1][:MOST_LABEL_CHARACTERS]
    found = (re.search(place, rest) for place in _LABEL_PLACES)
    names = (_name_in(match[1]) for match in found if match)
    return next((name for name in names if 1 <= len(name.split()) <= _MOST_LABEL_WORDS), "")


def _name_in(words: str) -> str:
    name = " ".join(word for word in without(_EXPLAINED, words).split() if not _STRAY_NUMBER.search(word))
    return name[:MOST_LABEL_CHARACTERS]


def _has_shape_of_command(verb: TimerVerb, text: str, has_stray_words: bool) -> bool:
    """Talk about timers also has a verb and a noun in it: "who invented the egg timer"."""
    if verb is TimerVerb.STATUS:
        is_about_ours = has(TIMER, text) and not has_stray_words and not has("an? timer|how do", text)
        return is_about_ours or has(_ASKS_THE_TIME_LEFT, text)
    if verb is TimerVerb.START:
        opening = rf"(?:i )?(?:{START_VERBS}|add|{TIMER})|(?:\S+ ){{1,4}}timer(?: for|$)"
    else:
        opening = "|".join([*VERBS.values(), r"turn|shut|switch|set|put|give|i don't|another|timer|an?|\d+"])
    return has(f"^(?:{opening})", text)


def _with_new_lengths(asked: TimerRequest, text: str, durations: Sequence[Duration]) -> TimerRequest:
    lengths = [text[each.start : each.end] for each in durations]
    if len(lengths) <= 1:
        return replace(asked, length="".join(lengths))
    # Several timers are joined by "and", and each has its name beside its length.
    joints = [text.find(" and ", earlier.end, later.start + 1) for earlier, later in pairwise(durations)]
    if -1 in joints or not (asked.label or has("timers|another|one|timer .*timer", text)):
        return asked
    clauses = [text[start:end] for start, end in pairwise([0, *joints, len(text)])]
    labels = [_label(without_durations(clause, find_durations(clause))) for clause in clauses]
    (length, label), *others = zip(lengths, labels, strict=True)
    return replace(asked, length=length, label=label, others=tuple(others))


def _with_target(asked: TimerRequest, text: str, durations: Sequence[Duration]) -> TimerRequest:
    """Tells the 2 minutes from the 10 in "add 2 minutes to the 10 minute timer"."""
    names = [duration for duration in durations if _BEFORE_A_NAME.search(text[: duration.start])]
    amounts = [text[each.start : each.end] for each in durations if each not in names]
    which = replace(asked.which, known_as_s=round(names[0].seconds) if names else 0)
    return replace(asked, length=amounts[0] if len(amounts) == 1 else "", which=which)
