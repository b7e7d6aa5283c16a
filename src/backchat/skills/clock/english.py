"""Reads English questions about the time and the date. `is_meant` is whether the router chose the clock."""

import re
from dataclasses import replace
from datetime import date

from backchat.skills.clock.requests import (
    FILLING,
    HERE,
    THEN,
    THERE,
    TIME_WORDS,
    ZONE_WORDS,
    Asks,
    ClockRequest,
    read_whereabouts,
)
from backchat.skills.parsing.dates import WEEKDAY, NoSuchDate, find_day
from backchat.skills.parsing.durations import WEEK_S, find_durations, without_durations
from backchat.skills.parsing.places import is_known, place_among, place_named
from backchat.skills.parsing.times import SpokenTime, find_day_part, find_times
from backchat.skills.parsing.words import has, without
from backchat.skills.skill import Link, Sentence

_OPENS_LIKE_A_QUESTION = re.compile(
    r"(?:what|which|when|how (?:many|long)|(?:(?:tell|give) me |have you (?:got )?)?the|time|date)\b"
)
_ASKS_THE_TIME = (
    r"what time (?:is it|it is)|^(?:current )?time|late is it|"
    r"the (?:current |exact )?time(?= in|(?: right)? now|(?: over)? there|$)"
)
_ASKS_THE_DATE = (
    r"(?:today's|the current) date|what (?:day|date) (?:is it|it is)(?: today)?$|the date(?: today)?$"
)
_ASKS_THE_COUNTRY = re.compile(r"(?:what|which) country is (.+) in")
_24_HOUR = r"(?:(?:in|on|using) )?(?:the |a )?(?:24 hours? (?:clock|format|time)|military time)"
_CLOCKS_CHANGING = (
    r"(?:change|changing) the (?:time|clocks?)|(?:time|clocks?) (?:next )?chang\w+|"
    r"daylight savings?(?: time)?|clocks? (?:go |spring |fall |move )?(?:forwards?|back)"
)
_ASKING = r"what|which|when|tell|give|know|say|show|^is|date|current"
_DATE_WORDS = r"dates?|days?(?: of (?:the )?(?:week|month))?|weekday|month|year|week"
_DAY_PARTS = r"morning|afternoon|evening|tonight|night"
# It points at something that was said before. The "it" of "what day is it?" does not.
_POINTING = r"(?:is|was|will|does|would) that|that day|then$|it (?:on|falls?|lands?)"
_UNTIL = r"until|untill|till?|to|before|for|since|away|from now|left|remaining|ago"
_HOW_LONG = re.compile(
    r"\bhow (?:many (?:more )?(?P<unit>days|sleeps|nights|weeks|months|years|hours|minutes)|long|far|"
    r"much (?:time|longer))\b"
)
# Days that a countdown may name, and an alarm would not.
_COUNTDOWN_DAYS = [
    (r"\b(?:in|of) (?:the|this) (year|month)$", r"end of the \1"),
    (r"\b(until|till|to|before) the weekend$", r"\1 saturday"),
    (r"\b(until|till|to|before) next year$", r"\1 new year"),
]


def read_request(text: str, today: date, is_meant: bool) -> ClockRequest | None:
    if not is_meant and not _OPENS_LIKE_A_QUESTION.match(text):
        return None
    if (plain := without(_24_HOUR, text)) != text:
        request = _time(plain, is_meant)
        return request and replace(request, is_24_hour=True)
    if has(_CLOCKS_CHANGING, text):
        return _change(text)
    return (
        _country(text)
        or _countdown(text, today, is_meant)
        or _time(text, is_meant)
        or _date(text, today, is_meant)
    )


def read_details(fragment: Sentence, earlier: ClockRequest, today: date) -> ClockRequest | None:
    text = fragment.tidy
    if earlier.time and (part := find_day_part(text)) and not without(f"{part.value}|{FILLING}", text):
        return ClockRequest(earlier.asks, time=earlier.time.during(part))
    if re.fullmatch(r"(?:what is )?the (?:time )?difference", text) and earlier.places:
        return ClockRequest(Asks.DIFFERENCE)
    # "Nice" is a city and "Thursday" may be talk, so a lone one has to be linked or asked as a question.
    is_asked = fragment.text.rstrip().endswith("?") or re.match("(?:in|until|till) ", text)
    if fragment.link is Link.NONE and not is_asked:
        return None
    if earlier.asks is Asks.COUNTDOWN:
        unit = re.fullmatch(r"(?:in )?(days|weeks|months|years|hours|minutes)", text)
        return ClockRequest(earlier.asks, unit=unit[1]) if unit else _other_end(text, earlier, today)
    if other := re.fullmatch(r"the (time|date|day)", text):
        return ClockRequest(Asks.TIME if other[1] == "time" else Asks.DATE)
    day, rest = _split_day(text, today)
    if day and earlier.asks is not Asks.TIME and not without("on|the", rest):
        return ClockRequest(Asks.DATE, day=day)
    name = re.sub(r"^(?:over )?(?:in|near) ", "", text)
    is_a_name = name == HERE or place_named(name) or (not day and re.match(r"(?i:in) [A-Z]", fragment.text))
    names = name.split(" and ")
    if len(names) > 1 and all(map(is_known, names)):
        return ClockRequest(earlier.asks, tuple(names))
    return ClockRequest(earlier.asks, (name,)) if is_a_name else None


def _split_day(text: str, today: date) -> tuple[str, str]:
    """The words that name a day, and the rest. An impossible day takes them all, to be refused later."""
    try:
        named = find_day(text, today)
    except NoSuchDate:
        return text, ""
    return (text[named.start : named.end], named.removed_from(text)) if named else ("", text)


def _country(text: str) -> ClockRequest | None:
    match = _ASKS_THE_COUNTRY.fullmatch(text)
    is_a_town = match and is_known(match[1]) and not match[1].startswith("the ")  # "the Jordan" is a river
    return ClockRequest(Asks.COUNTRY, (match[1],)) if match and is_a_town else None


def _change(text: str) -> ClockRequest | None:
    where = read_whereabouts(
        without(rf"{_CLOCKS_CHANGING}|{_DATE_WORDS}|they|next|start|end|begin|put", text)
    )
    is_asked = has("^(?:when|what (?:day|date)) (?:is|are|do|does|will)", text)
    way = "forward" if has("forwards?|start|begin", text) else "back" if has("back|end", text) else ""
    return ClockRequest(Asks.CHANGE, where.places[:1], way=way) if is_asked and where.is_understood else None


def _countdown(text: str, today: date, is_meant: bool) -> ClockRequest | None:
    asking = _HOW_LONG.search(text)
    if not asking or not has(f"{_UNTIL}|between|from", text):
        return None
    request = ClockRequest(Asks.COUNTDOWN, looks_back=has("since|ago", text), unit=asking["unit"] or "")
    rest = " ".join(f"{text[: asking.start()]} {text[asking.end() :]}".split())
    if span := re.search(r"\b(?:between|from) (.+) (?:and|to|until|till) (.+)", rest):
        first, last = (_split_day(re.sub("^now$", "today", words), today) for words in span.groups())
        is_understood = all(day and not without("on|the", other) for day, other in (first, last))
        return replace(request, first_day=first[0], day=last[0]) if is_understood else None
    if found := _other_end(rest, request, today):
        return found
    is_unnamed = has("(?:until|till?|since|before) (?:then|that(?: day)?)$", text) and not without(
        f"{_UNTIL}|{FILLING}|day|been", rest
    )
    is_their_own = is_meant and has("(?:until|till?|to|before) (?:my|our)", text)
    return replace(request, day=THEN) if is_unnamed or is_their_own else None


def _other_end(text: str, request: ClockRequest, today: date) -> ClockRequest | None:
    """The countdown to the day or the time in these words, which must say nothing else."""
    for pattern, day in _COUNTDOWN_DAYS:
        text = re.sub(pattern, day, text)
    day, rest = _split_day(without(f"{_UNTIL}|been|go|more|wait|from today", text), today)
    rest = without(FILLING, rest)
    times = find_times(rest)
    if len(times) == 1 and not request.looks_back:
        if without(_DAY_PARTS, rest[: times[0].start] + rest[times[0].end :]):
            return None
        return replace(request, day=day, time=times[0].during(find_day_part(rest)))
    return replace(request, day=day, time=None) if day and not rest else None


def _time(text: str, is_meant: bool) -> ClockRequest | None:
    if has("dates?", text):
        return None
    durations = find_durations(text)
    rest = without_durations(text, durations)
    times = find_times(rest)
    if len(times) == 1 and not durations:
        return _conversion(rest, times[0]) if is_meant or has("time|^what is", text) else None
    if not has(f"{TIME_WORDS}|{ZONE_WORDS}|ahead|behind", text):
        return None
    where = read_whereabouts(without("ago|after|later", rest) if durations else rest)
    if durations:
        is_shift = (
            len(durations) == 1 and durations[0].seconds <= WEEK_S and has("in|ago|from|after|later", text)
        )
        if not (is_shift and where.is_understood and has("what time|the time", text)):
            return None
        shift_s = float(durations[0].seconds) * (-1 if has("ago|was", text) else 1)
        return ClockRequest(Asks.TIME, where.places, shift_s=shift_s)
    if has("differen(?:ce|t)|ahead|behind|apart", text):
        is_clear = where.is_understood and (where.places or has("time difference$", text))
        return ClockRequest(Asks.DIFFERENCE, where.places or (THERE,)) if is_clear else None
    if has("how many|why|best|did|will .* then", text) or has(_POINTING, text.removesuffix(" then")):
        return None
    if has(ZONE_WORDS, text) and not has("time(?! ?zone)", text):
        other_words = f"{where.unknown_place} {where.stray_words}".strip()
        among = place_among(other_words)
        places = (among.words,) if among else where.places or tuple(filter(None, [where.unknown_place]))
        return ClockRequest(Asks.ZONE, places[:1]) if is_meant and (places or not other_words) else None
    is_plain = has(_ASKS_THE_TIME, text)
    if where.is_understood and (is_meant or is_plain):
        return ClockRequest(Asks.TIME, where.places)
    if is_plain and where.unknown_place and (is_meant or text.startswith("what time is it")):
        return ClockRequest(Asks.TIME, (where.unknown_place,))  # a brain would make a time up
    if not (is_meant and is_plain):
        return None
    # Stray words before the question are talk, but after it they may change it: "when the sun sets".
    is_talk_first = text.find(where.stray_words.split()[-1]) < text.rfind("time")
    return ClockRequest(Asks.TIME, where.places) if is_talk_first else None


def _conversion(text: str, spoken: SpokenTime) -> ClockRequest | None:
    """In "if it is 8 pm in London, what time is it in Tokyo", the time's place is beside it."""
    extra = f"convert|{_DAY_PARTS}"
    # The time's own clause runs from an "if" or a "when" to the question, or to a second "in".
    *earlier, lead = re.split(r"\b(?:if|when)\b", without(extra, text[: spoken.start]))
    tail, *later = re.split(r"\b(?:what|(?:in)?to|(?<=\w )in|for)\b", without(extra, text[spoken.end :]))
    origin = read_whereabouts(f"{lead} in {tail}")
    destination = read_whereabouts(" in ".join([*earlier, *later]))
    if not (origin.is_understood and destination.is_understood and (origin.places or destination.places)):
        return None
    if len(origin.places) > 1 or len(destination.places) > 1:
        return None
    # "What's 3 pm in Tokyo?" starts here, whereas "3 pm Tokyo time" and "3 pm in Tokyo for me" end here.
    if tail.startswith(("in ", THERE)) and not (earlier or later or has("here|my|local", tail)):
        origin, destination = destination, origin
    time = spoken.during(find_day_part(text))
    return ClockRequest(Asks.TIME, destination.places, time=time, origin=next(iter(origin.places), HERE))


def _date(text: str, today: date, is_meant: bool) -> ClockRequest | None:
    day, rest = _split_day(text, today)
    if has("how many|how long|leap", text) or not has(_ASKING, text):
        return None
    if not (has(_DATE_WORDS, rest) or (day and is_meant)):
        return None
    if not is_meant and not has("dates?|day|(?:year|month) is it", rest):
        return None
    where = read_whereabouts(without(rf"{_DATE_WORDS}|{WEEKDAY}|or|number|at \d+:\d\d [ap]m", rest))
    if not where.is_understood and not (is_meant and has(_ASKS_THE_DATE, text) and not where.unknown_place):
        return None
    places = where.places[:1]
    is_checking = re.match("is (?:it|today)", text) and (places or has(f"^(?:{WEEKDAY})$", day))
    if day in ("today", "today's") or is_checking:
        day = ""
    elif not day and has(_POINTING, text):
        return ClockRequest(Asks.DATE, day=THEN) if has("day|date", text) else None
    if day:
        return ClockRequest(Asks.DATE, day=day, looks_back=has("was|did", text))
    if has("did", text):
        return None
    if has("time", text):
        return ClockRequest(Asks.BOTH, places)
    if has("days?|dates?|weekday", text) or not has(_DATE_WORDS, text):
        return ClockRequest(Asks.DATE, places)
    asks = next(each for each in (Asks.WEEK, Asks.MONTH, Asks.YEAR) if has(each.value, text))
    return None if has("was|will", text) else ClockRequest(asks, places)
