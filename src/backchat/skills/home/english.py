"""Reads English: decides what kind of request it is, and mends what the transcriber misspelt."""

import math
import re
from dataclasses import replace
from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from backchat.skills.home.actions import STEPS, HomeAction, with_article
from backchat.skills.home.agenda import read_agenda, read_other_days
from backchat.skills.home.clause import kinds_in, names_in, rejoined, sort_words
from backchat.skills.home.commands import ends_on_color, read_command
from backchat.skills.home.house import House, Words, plain_words, singular, singulars
from backchat.skills.home.moments import moment_of
from backchat.skills.home.plain_english import as_adjustment, remedy_for, reworded
from backchat.skills.home.questions import CHECKING, read_bare_reading, read_question
from backchat.skills.home.request import Agenda, Aim, Change, HomeRequest, Look, Objection, Target, Timing
from backchat.skills.home.spelling import Speller
from backchat.skills.home.targets import KINDS, is_of_a_home, place_in, select_for
from backchat.skills.home.timing import OF_TIME, without_timing
from backchat.skills.home.verbs import is_verb, says_both_ways, wishes
from backchat.skills.parsing.dates import NamedDay
from backchat.skills.parsing.durations import HOUR_S, MINUTE_S
from backchat.skills.parsing.times import SpokenTime, minutes_past
from backchat.skills.parsing.when import When
from backchat.skills.parsing.words import CORRECTION, ONCE_MORE, has, is_negated, is_question, is_report
from backchat.skills.skill import Kind, Link, Sentence, Subject

_ADVICE = r"why|how (?:do|does|can|could|would|should|to)|should (?:i|we)|explain|what if"
# These belong to other skills, unless they are part of a device's name.
_OF_OTHER_SKILLS = (
    r"^play|playing|music|songs?|tracks?|tunes?|playlists?|podcasts?|albums?|lists?|plan to|remind\w*"
)
_STATING = "is|are|was|were|has|been|did|isnt|arent"
_REMARK = r"(?:it is|i am|i'm|we are|we're|i can't|i feel)\b"
_ORDER = r"(?:turn|switch|put|set|make|open|close|shut|lock|dim|brighten|raise|lower|start|crank|bump)\b"
# A reason for a command, before it or after it: "It's freezing in here, turn the heat up."
_WITH_A_REMARK = [
    re.compile(
        rf"(?P<remark>{_REMARK}.+?) (?:so |and )?(?:(?:can|could|would|will) you )?(?P<order>{_ORDER}.+)"
    ),
    re.compile(rf"(?P<order>{_ORDER}.+?) (?:because |as |since )?(?P<remark>{_REMARK}.+)"),
]
_ADJUSTING = r"on|off|volume|percent|degrees|half(?:way)?|full|max(?:imum)?|min(?:imum)?|[a-z]+er"
_ADJUSTING += r"|(?:un)?mute|(?:un)?lock|open|close|shut|(?:un)?pause|resume|continue|dock"
_ADJUSTING += r"|^(?:up|down) to \d+"


def prepare(house: House) -> None:
    """Indexes the house now, which in a large one would hold up the first request."""
    _speller(house)


def read(sentence: Sentence, house: House, now: datetime) -> HomeRequest | None:
    today = now.date()
    tidied, is_meant = sentence.tidy, sentence.is_meant
    calendars = house.of_domain("calendar")
    if calendars and (agenda := read_agenda(tidied, calendars, today_at(house, now))):
        return agenda
    tidied = reworded(sentence.text, house)
    if remedy := remedy_for(tidied):
        request = read_command(_words(remedy[0], house), house, is_meant=False)
        return request and replace(request, is_guess=not remedy[1], is_closed=False, is_plain=False)
    if not (is_meant or _may_be_for_the_home(tidied, house)) or has(_ADVICE, tidied):
        return None
    tidied, place = _without_remark(tidied, house)
    words = _words(tidied, house)
    in_names = names_in(words, house)
    unnamed = " ".join(word for at, word in enumerate(words) if at not in in_names)
    if not words or has(_OF_OTHER_SKILLS, unnamed):
        return None
    if _is_asked(sentence.text, tidied, unnamed):
        request = read_question(words, house, is_meant)
        return _respelt(request, words, house, is_meant, is_asked=True)
    if is_negated(tidied):
        is_refused = is_meant and is_of_a_home(words, house)
        return HomeRequest(Objection("Okay, I'll leave it as it is."), is_plain=True) if is_refused else None
    command, timing = without_timing(tidied, today)
    words = _words(command, house)
    words, meant_instead = _without_slip(words, house)
    request = read_command(words, house, is_meant) if words else None
    request = _respelt(request or read_bare_reading(words, house), words, house, is_meant, is_asked=False)
    if request and meant_instead:
        target = _new_target(meant_instead, Link.CORRECTION, request.target, house)
        request = replace(request, target=target, is_closed=False)
    if request and place and request.target and not place_in(request.target.words, house):
        request = replace(request, target=replace(request.target, words=request.target.words + place))
    if request and timing:
        # In "lights on and fan off in an hour", the time may be for one or for both.
        is_guess = request.is_guess or any(aim != request.aim for aim, _ in request.before or ())
        timed = replace(request, timing=timing, is_guess=is_guess, is_closed=False)
        return None if isinstance(request.aim, Look) else timed
    return request


def read_fragment(
    fragment: Sentence, earlier: HomeRequest, house: House, now: datetime
) -> HomeRequest | None:
    """Other devices, another setting or another time: "the office", "brighter", "in ten minutes"."""
    today = now.date()
    tidied, is_linked = as_adjustment(reworded(fragment.text, house)), fragment.link is not Link.NONE
    if (is_question(tidied) and tidied != "am") or is_negated(tidied) or isinstance(earlier.aim, Objection):
        return None
    if isinstance(earlier.aim, Agenda):
        agenda = read_other_days(tidied, earlier.aim, today_at(house, now))
        return HomeRequest(agenda) if agenda else None
    if re.fullmatch(ONCE_MORE, tidied):
        is_step = isinstance(earlier.aim, Change) and earlier.aim.wishes[0].action in STEPS
        return HomeRequest(timing=Timing(), before=()) if is_step else None
    is_about_timing = is_linked or has("^(?:but )?(?:only )?(?:for|until|till)", tidied)
    if (
        is_about_timing
        and isinstance(earlier.aim, Change)
        and (timing := _new_timing(fragment, earlier, today))
    ):
        return HomeRequest(timing=timing)
    command, timing = without_timing(tidied, today)
    clause = sort_words(_words(command, house), house)
    if timing and not (is_linked and isinstance(earlier.aim, Change)):
        return None
    if clause.unknown or says_both_ways(clause.rest) or has(OF_TIME, clause.rest):
        return None
    wished = wishes(clause.rest)
    if timing and earlier.timing and has("back|again", clause.rest):
        timing = _after(timing, earlier.timing, now)
    if clause.target and is_linked and not any(map(is_verb, clause.rest.split()[:1])):
        aim = Change(tuple(wished)) if wished else None
        target = _new_target(clause.target, fragment.link, earlier.target, house)
        return HomeRequest(aim, _narrowed(aim or earlier.aim, target, earlier, house), timing, before=())
    # A lone "stop" or "last" has other uses, and so has a lone number.
    is_adjustment = has(_ADJUSTING, clause.rest) or ends_on_color(clause.rest)
    if (
        clause.target
        or not wished
        or not (is_linked or is_adjustment)
        or has(r"go on(?!, )|(?:keep|right) on", fragment.text.lower())
    ):
        return None
    is_same_request = fragment.link in (Link.ANSWER, Link.CORRECTION)
    change = _as_a_step(tidied, earlier) if fragment.link is Link.CORRECTION else None
    change = change or Change(tuple(wished))
    if earlier.timing and earlier.timing.end and any(map(is_verb, clause.rest.split())):
        is_same_request = False  # "no, stop them" is not for as long as they were to run
    if not (is_same_request or select_for(change, earlier.target, house)[1].entities):
        return None  # "And next" is not for a lamp.
    # A further request is for now, whenever the earlier one was for.
    return HomeRequest(change, timing=timing or (None if is_same_request else Timing()), before=())


def _after(timing: Timing, earlier: Timing, now: datetime) -> Timing:
    """After "off at ten tonight", "and back on at six" is the six o'clock that follows."""
    first = moment_of(earlier.start, now) if earlier.start else None
    if not (isinstance(first, datetime) and timing.start and timing.start.times):
        return timing
    moment = moment_of(timing.start, now, after=first)
    if not isinstance(moment, datetime):
        return timing
    clock = SpokenTime(moment.hour, moment.minute, is_certain=True)
    return replace(timing, start=When(times=(clock,), day=NamedDay(moment.date())))


def _as_a_step(tidied: str, earlier: HomeRequest) -> Change | None:
    """After "up two degrees", "make it three" is another step and not 3 degrees."""
    step = earlier.aim.wishes[0] if isinstance(earlier.aim, Change) else None
    size = re.fullmatch(r"([1-6])(?: degrees?)?", tidied)
    if not (step and size and step.action is HomeAction.CHANGE_TEMPERATURE):
        return None
    return Change((replace(step, value=math.copysign(float(size[1]), float(step.value or 0))),))


def in_context(request: HomeRequest, earlier: HomeRequest, house: House) -> HomeRequest:
    """After "desk lamp on", "full brightness" is for that lamp."""
    if request.target:
        request = replace(request, target=_narrowed(request.aim, request.target, earlier, house))
    names_nothing = request.target in (None, Target()) and not request.before
    if not (names_nothing and isinstance(request.aim, Change) and earlier.target):
        return request
    is_a_setting = request.aim.wishes[0].value is not None
    is_able = select_for(request.aim, earlier.target, house)[1].entities
    return replace(request, target=earlier.target) if is_a_setting and is_able else request


def _narrowed(aim: Aim | None, target: Target, earlier: HomeRequest, house: House) -> Target:
    """Of several fans, "the fan" is the one that was just spoken of, or else the one in that room."""
    _, selection = select_for(aim, target, house)
    if not selection.is_ambiguous:
        return target
    spoken_of = select_for(earlier.aim, earlier.target, house)[1].entities
    rooms = {entity.places[:1] for entity in spoken_of} - {()}
    same = [entity for entity in selection.entities if entity in spoken_of]
    nearest = same or [entity for entity in selection.entities if {entity.places[:1]} == rooms]
    return replace(target, ids=(nearest[0].id,)) if len(nearest) == 1 else target


def subjects_in(text: str, house: House) -> list[Subject]:
    """The rooms that "there" may stand for, and the people whose things "her light" may be one of."""
    stems = f" {' '.join(singulars(plain_words(text)))} "
    rooms = [place for name, place in house.places_by_name.items() if f" {' '.join(name)} " in stems]
    owners = [name for name in re.findall(r"(\w+)['\u2019]s\b", text) if name.lower() in house.words]
    return [
        *(Subject(with_article(room.names[0]), Kind.PLACE, only_for="home") for room in rooms),
        *(Subject(name, Kind.PERSON, only_for="home") for name in owners),
    ]


def today_at(house: House, now: datetime) -> date:
    """A calendar's days are those of the home's time zone, which need not be this machine's."""
    return now.astimezone(ZoneInfo(house.time_zone)).date()


def _new_timing(fragment: Sentence, earlier: HomeRequest, today: date) -> Timing | None:
    old = earlier.timing or Timing()
    if has(r"^(?:do it )?(?:right )?now$", fragment.text.lower().strip(" .!")):
        return Timing(end=old.end) if old.start else None
    delay_s = (old.end or old.start or When()).delay_s
    has_no_value = isinstance(earlier.aim, Change) and earlier.aim.wishes[0].value is None
    if old.start and len(old.start.times) == 1 and minutes_past(fragment.tidy) > 0:  # "actually, half past"
        moved = replace(old.start.times[0], minute=minutes_past(fragment.tidy))
        return Timing(replace(old.start, times=(moved,)), old.end)
    if delay_s and has_no_value and fragment.tidy.isdecimal():  # "no, twenty" keeps the unit
        unit_s = next(unit_s for unit_s in (HOUR_S, MINUTE_S, 1) if delay_s % unit_s == 0)
        changed = When(delay_s=int(fragment.tidy) * unit_s)
        return Timing(old.start, changed) if old.end else Timing(changed)
    leads = ["", *(["for ", "until "] if old.end and not old.start else ["in ", "at "] if old.start else [])]
    for lead in leads:
        rest, new = without_timing(lead + re.sub("^(?:but )?(?:only )?", "", fragment.tidy), today)
        if new and not rest:
            start = old.start.updated(new.start) if old.start and new.start else new.start or old.start
            end = old.end.updated(new.end) if old.end and new.end else new.end or old.end
            return Timing(start, end)
    return None


def _new_target(words: Words, link: Link, earlier: Target | None, house: House) -> Target:
    """A place alone keeps the kind of thing: "close the den blind", "and the kitchen"."""
    if earlier and singulars(words) in house.places_by_name:
        return Target(words + (earlier.words if link is Link.ANSWER else kinds_in(earlier.words, house)))
    return Target(words)


def _may_be_for_the_home(tidied: str, house: House) -> bool:
    words = tidied.split()
    names_something = any(singular(word) in KINDS or singular(word) in house.words for word in words)
    return names_something or any(map(is_verb, words[:1])) or has("temperature|humidity|in here", tidied)


def _words(tidied: str, house: House) -> Words:
    return rejoined(plain_words(tidied), house)


def _without_remark(tidied: str, house: House) -> tuple[str, Words]:
    """The command, and the place that its remark names. A remark that says when is part of the command."""
    match = next(filter(None, (pattern.fullmatch(tidied) for pattern in _WITH_A_REMARK)), None)
    if not match or has(f"{OF_TIME}|(?:to|i|will|not|never|don't|\\w+'ll)$", match["remark"]):
        return tidied, ()
    return match["order"], place_in(plain_words(match["remark"]), house)


def _without_slip(words: Words, house: House) -> tuple[Words, Words]:
    """The command, and the devices that were meant in "turn on the hall light, no, the porch light"."""
    slip = re.fullmatch(rf"(.+?)(?: {CORRECTION})+ (.+)", " ".join(words))
    tail = sort_words(tuple(slip[2].split()), house) if slip else None
    if not (slip and tail and tail.target) or tail.unknown or wishes(tail.rest):
        return words, ()
    return tuple(slip[1].split()), tail.target


def _is_asked(text: str, tidied: str, unnamed: str) -> bool:
    """A statement, such as "the lights are on", is taken as a question too, since that is harmless."""
    if is_question(tidied) or is_report(tidied) or has(CHECKING, unnamed):
        return True
    if has(_STATING, unnamed):
        return not has("when|if|once|until|after", unnamed)
    return text.rstrip().endswith("?") and not is_verb(tidied.partition(" ")[0])


@lru_cache(maxsize=2)
def _speller(house: House) -> Speller:
    names = {name for entity in house.entities.values() for name in entity.spellings}
    words = {word for name in [*names, *house.places_by_name] for word in name} | set(KINDS)
    plurals = {f"{kind}s" for kind in ("light", "lamp", "blind", "curtain", "fan", "door", "window")}
    return Speller({*names, *house.places_by_name, *((word,) for word in words | plurals)})


def _respelt(
    request: HomeRequest | None, words: Words, house: House, is_meant: bool, is_asked: bool
) -> HomeRequest | None:
    """The nearest sentence that names real devices, if the one that was heard does not."""
    if not words or (request and _is_understood(request, house)) or not (is_meant or is_verb(words[0])):
        return request
    unknown = set(sort_words(words, house).unknown) - set(words[:2] if is_asked else ())
    found: list[HomeRequest] = []
    fewest_edits = 0
    for respelling in _speller(house.original).respell(words, lambda word: word not in unknown):
        if found and respelling.edits > fewest_edits:
            break
        if not ((respelling.is_sure or is_meant) and _is_fair(words, respelling.words, house)):
            continue
        mended = (read_question if is_asked else read_command)(respelling.words, house, False)
        if mended and _is_understood(mended, house):
            found.append(replace(mended, is_guess=not respelling.is_sure))
            fewest_edits = respelling.edits
    if not found:
        return request
    meanings = {select_for(each.aim, each.target, house)[1].entities for each in found}
    return replace(found[0], is_guess=found[0].is_guess or len(meanings) > 1)


def _is_understood(request: HomeRequest, house: House) -> bool:
    if request.is_guess or (request.target and request.target.stranger):
        return False
    return bool(select_for(request.aim, request.target, house)[1].entities)


def _is_fair(words: Words, respelt: Words, house: House) -> bool:
    """Verbs are never mended, so the action is the one that was heard. And one near word is too little to go
    on, unless it makes a whole name: "shut the hell up" is not about the Hall Window.
    """
    keeps_verbs = list(filter(is_verb, words)) == list(filter(is_verb, respelt))
    heard, mended = sort_words(words, house).target, sort_words(respelt, house).target
    is_whole_name = singulars(mended) in house.names
    # A word that is mended into a mere filler has been dropped.
    return keeps_verbs and mended != heard and (is_whole_name or bool(heard))
