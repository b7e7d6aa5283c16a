"""The places and days that a text speaks of, so that a later "there" or "then" can stand for one.

Many towns are also words or people's names, such as Reading, Nice and Charlotte. So a name counts only if the
words around it show that it is a place.
"""

import re
from collections.abc import Iterator
from datetime import date

from backchat.skills.parsing.dates import NoSuchDate, find_day
from backchat.skills.parsing.numbers import ordinal
from backchat.skills.parsing.places import Place, key_of, known_places
from backchat.skills.parsing.times import find_day_part, find_times
from backchat.skills.parsing.words import has, tidy
from backchat.skills.skill import Kind, Subject
from backchat.skills.wording import MONTHS, time_words

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LONGEST_NAME_WORDS = 4
_KIND_OF_PLACE = r"capital|city|town|country|state|island|port|nation|population"
_SHOWN_BEFORE = re.compile(
    rf"\b(?:in|near|outside|visit\w*|where is|where's|(?:{_KIND_OF_PLACE}) (?:of|is|was)|"
    rf"(?:{_KIND_OF_PLACE}) (?:of|in) [\w ]+ (?:is|was)|(?:am|'m|is|are|'re|'s|comes?) from|"
    r"(?:go|going|went|fly|flying|flew|flight|trip|travel\w*|mov(?:e|ed|ing)|driv(?:e|ing)|off) to)"
    r" (?:the )?$",
    re.IGNORECASE,
)
_SHOWN_AFTER = re.compile(rf"(?: is| was|,) (?:an?|the|its|\w+'s) (?:[\w'-]+ ){{0,3}}(?:{_KIND_OF_PLACE})\b")
# Any other country or state is a place wherever it has its capital letter.
_REGIONS_LIKE_NAMES = frozenset(
    {"Chad", "Georgia", "Guinea", "Jersey", "Jordan", "Montana", "Turkey", "Virginia", "Washington, DC"}
)


def places_in(text: str) -> list[Subject]:
    """A town stands for its own country, so "Rome is in Italy" has one place."""
    names = list(_names_in(text))
    named = {key_of(text[start:end]) for start, end in names}
    places = [place for start, end in names if (place := _place_at(text, start, end, named))]
    regions = {region for place in places for region in place.within}
    towns = [place for place in places if place.regions or key_of(place.part_of or place.name) not in regions]
    with_one_time = [place for place in towns if not place.part_of]
    return [Subject(place.words, Kind.PLACE) for place in dict.fromkeys(with_one_time or towns)]


def days_in(text: str, today: date) -> list[Subject]:
    """The first day and time of day that it names, as one subject."""
    text = tidy(text)
    if re.match(r"it is \d+:\d\d", text):  # it tells the time, and speaks of no other
        return []
    try:
        named = find_day(text, today, looks_back=has("was|did", text))
    except NoSuchDate:
        return []
    rest = named.removed_from(text) if named else text
    times = [spoken.during(find_day_part(rest)) for spoken in find_times(rest, loosely=False)]
    clock = next((time_words(spoken.clock) for spoken in times if spoken.is_certain), "")
    if not named or (named.day == today and not clock):
        return [Subject(clock, Kind.DAY)] if clock else []
    return [day_subject(named.day, clock)]


def day_subject(day: date, clock: str = "") -> Subject:
    words = f"{MONTHS[day.month - 1]} {ordinal(day.day)}, {day.year}"
    return Subject(f"{words} at {clock}" if clock else words, Kind.DAY)


def _names_in(text: str) -> Iterator[tuple[int, int]]:
    """Where each name from the table is. The longest wins, so "New York" is not also York."""
    words = list(_WORD.finditer(text))
    keys = [key_of(word[0]) for word in words]
    at = 0
    while at < len(words):
        counts = range(min(_LONGEST_NAME_WORDS, len(words) - at), 0, -1)
        count = next((count for count in counts if " ".join(keys[at : at + count]) in known_places()), 0)
        if count:
            yield words[at].start(), words[at + count - 1].end()
        at += count or 1


def _place_at(text: str, start: int, end: int, named: set[str]) -> Place | None:
    before, name, after = text[:start], text[start:end], text[end:]
    namesakes = known_places().get(key_of(name), [])
    in_a_named_region = [place for place in namesakes if named.intersection(place.within[:2])]
    place = next(iter(in_a_named_region or namesakes), None)
    if not place or place.is_a_zone or _is_in_a_longer_name(before, after):
        return None
    is_shown = bool(_SHOWN_BEFORE.search(before) or _SHOWN_AFTER.match(after))
    if not name[0].isupper():
        # Typed text may have no capitals. A city that a time zone is named after is no common word.
        is_well_known = not place.regions or key_of(place.zone).endswith(key_of(name))
        return place if is_shown and is_well_known and len(name) > 3 else None
    is_region = not place.regions and place.name not in _REGIONS_LIKE_NAMES
    is_whole_reply = re.fullmatch(r"(?:(?:It|That)(?:'s| is) )?\W*", before + after)
    is_town_of_region = in_a_named_region and re.match(r",| is in\b", after)
    is_someones = after.startswith(("'s", "\u2019s")) and not is_region
    return (
        place if (is_shown or is_region or is_whole_reply or is_town_of_region) and not is_someones else None
    )


def _is_in_a_longer_name(before: str, after: str) -> bool:
    """As in "Jack London" and "Paris Hilton". The first word of a sentence has a capital in any case."""
    is_first_name = re.match(r" [A-Z][a-z]", after)
    is_last_name = re.search(r"\b(?!(?:In|Near|The|To|From|And|Is|Visit\w*) $)[A-Z][a-z]+ $", before)
    return bool(is_first_name or is_last_name)
