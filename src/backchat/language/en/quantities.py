"""Reads the numbers in an English clause: phone numbers, dates, times, sums, money, measures, years.

Each rule turns the numbers it recognises into words, so later and more general rules never see them.
"""

import re
from collections.abc import Callable, Iterable

from backchat.language.en import abbreviations as short
from backchat.language.en import numbers
from backchat.language.en.units import CURRENCIES, UNITS, inflect, unit_name

Match = re.Match[str]


def any_of(words: Iterable[str]) -> str:
    return "(?:" + "|".join(map(re.escape, sorted(words, key=len, reverse=True))) + ")"


# An abbreviation's full stop in the middle of a clause, which is dropped. At the end of a clause it is kept.
INNER_STOP = r"""(?:\.(?=[,;:!?]|["')]* \S))?"""

_START = r"(?<!\w)(?<!\d[.,])"
_END = r"(?!\w|[.,]\d)"
_NUMBER = r"(?:\d{1,3}(?:,\d{2,3})*,\d{3}(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)"
_DASH = r"[-\u2013]"
_MONTH = any_of((*short.MONTHS, *short.SHORT_MONTHS))
_DAY = r"(3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_MERIDIEM = rf"(?: ?([AaPp])(?:[Mm]\b|\.[Mm]\b{INNER_STOP}))"
_CURRENCY = any_of(CURRENCIES)
_UNIT = any_of(UNITS)
_SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion", "t": "trillion"}
_SCALE = r"(?: (?:thousand|million|billion|trillion)\b|(?:bn|[kKmMbBT])\b)"
_STATE = r"\b[A-Z]\.?[A-Z]"  # as before a postal code
_SHAPES = {"²": "square ", "³": "cubic "}
_COMPASS = {"N": "north", "S": "south", "E": "east", "W": "west"}
_PER_WHAT = r"(?:day|week|month|year|hour|night|person|minute|gallon|pound|share)"

_IS_SUM = re.compile(r"=|\b(?:equals|plus|minus|divided by|multiplied by|squared|power of)\b|\d times \d")
_IS_ABOUT_YEARS = re.compile(
    r"\b(?:ages?|era|empire|dynasty|period|years?|lasted|ruled|between|AD|CE)\b", re.IGNORECASE
)
_BEFORE_LABEL = re.compile(
    r"\b(?:seat|room|gate|flat|apartment|unit|platform|terminal|exit|bus) $", re.IGNORECASE
)
_BEFORE_SECONDS = re.compile(r"\b(?:for|every|after|within|wait|takes?|took) $", re.IGNORECASE)
_ENDS_PHRASE = re.compile(r"\W*$|,| (?:and|then|or|to|in|on|at|before|between|each|per)\b")
_STREET = re.compile(r"(?: [A-Z][a-z]+)+ (?:Street|Road|Avenue|Lane|Drive)\b")
_BEFORE_YEAR = re.compile(r"\b(?:in|since|by|until|year|circa|before|after|during) $", re.IGNORECASE)
_COUNTED = re.compile(r" (?:people|feet|men|women|children|(?!was|has|is|as|its|his|this)[a-z]+[^s\W]s)\b")


def _phone(match: Match) -> str:
    groups = re.findall(r"\d+", match[0])
    if len(groups) == 2 and groups[0].endswith("0") and groups[1].endswith("0"):
        return match[0]  # a range, such as 500-1000
    if len(groups) == 2 and 1000 <= int(groups[1]) <= 2100 and _IS_ABOUT_YEARS.search(match.string):
        return match[0]  # years, such as 476-1453
    spoken = ", ".join("eight hundred" if group == "800" else numbers.digits(group) for group in groups)
    return f"plus {spoken}" if match[0].startswith("+") else spoken


def _date(month: int, day: int, year: int) -> str:
    return f"{short.MONTHS[month - 1]} {numbers.ordinal(day)}, {numbers.year(year)}"


def _slashed_date(match: Match) -> str:
    first, second, year = map(int, match.groups())
    month, day = sorted((first, second))
    if 1 <= month <= 12 and (12 < day <= 31 or day == month):
        return _date(month, day, year)
    # The day and the month could be either way round, so the numbers are read as they are written.
    return f"{numbers.cardinal(first)}, {numbers.cardinal(second)}, {numbers.year(year)}"


def _month(written: str) -> str:
    return short.SHORT_MONTHS.get(written, written)


def _days(first: str, last: str | None) -> str:
    return " to ".join(numbers.ordinal(int(day)) for day in (first, last) if day)


def _time(match: Match) -> str:
    hour, minute, meridiem = int(match[1]), int(match[2] or 0), match[3]
    words = numbers.cardinal(hour)
    if minute:
        words += f" {numbers.two_digits(minute)}"
    elif not meridiem:
        if hour in (0, 24):
            return "midnight"
        words += " o'clock" if hour <= 12 else " hundred"
    return f"{words} {meridiem.upper()}M" if meridiem else words


def _duration(match: Match) -> str:
    parts = zip(map(int, match.groups()), ("h", "min", "s"), strict=True)
    said = [f"{numbers.cardinal(count)} {unit_name(unit, count == 1)}" for count, unit in parts if count]
    return " ".join(said) or "zero"


def _dash(match: Match) -> str:
    left, dash, right = match.groups()
    is_spaced_descent = dash.startswith(" -") and (len(left), left) > (len(right), right)
    is_minus = is_spaced_descent or re.match(r"[\d\s.+*/()-]*(?:=|equals)", match.string[match.end() :])
    return f"{left} {'minus' if is_minus else 'to'} "


def _slash(match: Match) -> str:
    whole, top, bottom, unit = match[1], int(match[2]), int(match[3]), match[4] or ""
    if (top, bottom) in ((24, 7), (50, 50), (20, 20), (9, 11)):
        return f"{whole or ''} {top} {bottom} {unit}"
    if top >= bottom or bottom not in (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 32, 100):
        word = "divided by" if _IS_SUM.search(match.string) else "out of" if top == bottom else "over"
        return f"{whole or ''} {top} {word} {bottom} {unit}"
    words = numbers.fraction(top, bottom)
    if whole:
        words = f"{numbers.number(whole)} and {re.sub('^one ', 'an ' if bottom == 8 else 'a ', words)}"
    if not unit:
        return words
    name = unit_name(unit, not whole) if unit in UNITS else unit
    if whole or name.endswith("s"):
        return f"{words} {name}"
    article = "an" if name.startswith(("in", "ounce", "hour")) else "a"
    return f"half {article} {name}" if bottom == 2 else f"{words} of {article} {name}"


def _rating(match: Match) -> str:
    return "/" if _IS_SUM.search(match.string) else " out of "


def _scaled(amount: str, scale: str | None) -> str:
    scale = (scale or "").strip()
    return f"{numbers.number(amount)} {_SCALES.get(scale.lower(), scale)}".rstrip()


def _follows_article(match: Match) -> bool:
    """After "a" or "an", a unit is singular, as in "a five dollar bill"."""
    return bool(re.search(r"\b[Aa]n? $", _before(match)))


def _money(match: Match) -> str:
    unit, hundredth = CURRENCIES[match["currency"]]
    amount, scale, upper = match["amount"], match["scale"], match.groupdict().get("upper")
    if upper:
        return f"{_scaled(amount, scale)} to {_scaled(upper, match['upper_scale'])} {inflect(unit, False)}"
    is_adjective = _follows_article(match)
    whole, _, cents = amount.partition(".")
    if scale or (cents and (len(cents) != 2 or not hundredth)):
        return f"{_scaled(amount, scale)} {inflect(unit, is_adjective)}"
    parts = []
    if whole.strip("0") or not cents.strip("0"):
        parts.append(f"{numbers.number(whole or '0')} {inflect(unit, whole == '1' or is_adjective)}")
    if cents.strip("0"):
        parts.append(f"{numbers.cardinal(int(cents))} {inflect(hundredth, cents == '01')}")
    return " and ".join(parts)


def _measure(match: Match) -> str:
    amount, scale, gap, unit, power, per, per_power = match.groups()
    is_adjective = gap == "-" or _follows_article(match)
    name = unit_name(unit, is_adjective or (amount == "1" and not scale))
    shape = _SHAPES.get(power, "")
    if per == "s" and per_power == "²":
        rate = " per second squared"
    else:
        rate = f" per {_SHAPES.get(per_power, '')}{unit_name(per, True)}" if per else ""
    stop = "." if unit == "in." and match.end() == len(match.string) else ""
    return f"{_scaled(amount, scale)} {shape}{name}{rate}{stop}"


def _before(match: Match) -> str:
    """Enough of what precedes it to hold one word."""
    return match.string[max(0, match.start() - 12) : match.start()]


def _decade_or_seconds(match: Match) -> str:
    is_alone = _ENDS_PHRASE.match(match.string, match.end())
    is_seconds = len(match[0]) == 3 and is_alone and _BEFORE_SECONDS.search(_before(match))
    return match[0] if is_seconds else numbers.plural(numbers.year(int(match[1])))


def _scaled_or_label(match: Match) -> str:
    is_address = _STREET.match(match.string, match.end())
    return match[0] if is_address or _BEFORE_LABEL.search(_before(match)) else _scaled(match[1], match[2])


def _year_or_count(match: Match) -> str:
    text = match.string
    is_count = _IS_SUM.search(text) or _COUNTED.match(text, match.end())
    if is_count and not _BEFORE_YEAR.search(_before(match)):
        return match[0]
    return numbers.year(int(match[0]))


def _number(match: Match) -> str:
    text, start, end = match.string, match.start(), match.end()
    before = " " if text[start - 1 : start].isalpha() else ""
    after = " " if text[end : end + 1].isalpha() else ""
    return before + numbers.number(match[0]) + after


def _rule(
    needs: str, pattern: str, reading: str | Callable[[Match], str]
) -> tuple[frozenset[str], re.Pattern[str], str | Callable[[Match], str]]:
    """A rule is tried only if the clause has one of the characters in `needs`, or if that is empty."""
    return frozenset(needs), re.compile(pattern), reading


_CURRENCY_SIGNS = "".join(currency[-1] for currency in CURRENCIES)

_RULES = (
    # Phone numbers and other strings of digits.
    _rule("+", r"(?<![\w+])\+(?:\d{1,3}(?:[ .-]?\(\d{1,4}\))?(?:[ .-]\d{2,8}){2,5}\b|\d{10,})", _phone),
    _rule("-.", rf"{_START}(?:1[ .-])?(?:\(\d{{3}}\) ?|\d{{3}}[ .-])\d{{3}}[.-]\d{{4}}{_END}", _phone),
    _rule("-", rf"{_START}(?<![$-])\d{{3}}-\d{{4}}{_END}(?! ?=| AD\b| CE\b)", _phone),
    _rule(
        "",
        rf"((?:\b(?i:call|calling|dial|text|zip|(?:code|pin)(?: is)?)|{_STATE}(?= \d{{5}}\b)) )"
        rf"(\d{{3,}}){_END}(?! ?-)",
        lambda m: m[1] + numbers.digits(m[2]),
    ),
    # Dates.
    _rule(
        "-",
        r"\b(\d{4})-(1[0-2]|0[1-9])-(3[01]|[12]\d|0[1-9])\b",
        lambda m: _date(int(m[2]), int(m[3]), int(m[1])),
    ),
    _rule("/.-", rf"{_START}(\d\d?)[/.-](\d\d?)[/.-](\d{{4}}){_END}", _slashed_date),
    _rule("/", rf"{_START}(\d\d?)/(\d\d?)/(\d\d){_END}", _slashed_date),
    _rule("-", rf"{_START}\d+(?:-\d+){{2,}}{_END}(?! ?=)", _phone),
    _rule(
        "JFMASOND",
        rf"\b({_MONTH})\.? {_DAY}(?:{_DASH}{_DAY})?{_END}(?![:%])",
        lambda m: f"{_month(m[1])} {_days(m[2], m[3])}",
    ),
    _rule(
        "JFMASOND",
        rf"(\b[Tt]he )?{_START}{_DAY}(?:{_DASH}{_DAY})? (?:of )?({_MONTH})\b{INNER_STOP}",
        lambda m: f"{m[1] or 'the '}{_days(m[2], m[3])} of {_month(m[4])}",
    ),
    # Times.
    _rule("-\u2013", rf"(\d{_MERIDIEM}\.?|\d:\d\d) ?{_DASH} ?(?=\d)", r"\1 to "),
    _rule("-\u2013", rf"(?<=\d) ?{_DASH} ?(?=\d\d?(?::\d\d|{_MERIDIEM}))", " to "),
    _rule(":", rf"{_START}(\d\d?):([0-5]\d):([0-5]\d){_END}", _duration),
    _rule(":", r"(ratio of \d+):(?=\d)|(?<=\d):(?=\d+ (?:ratio|scale|odds)\b)", r"\1 to "),
    _rule("mM", rf"{_START}(1[0-2]|0?[1-9])(?:[:.]([0-5]\d))?{_MERIDIEM}", _time),
    _rule(":", rf"{_START}(2[0-4]|[01]?\d):([0-5]\d)(?:{_MERIDIEM}|{_END})(?: o'clock)?", _time),
    _rule(":", r"(?<=\d):(?=\d)", " to "),
    # Versions and network addresses.
    _rule(".", r"(?<![\d.])\d+(?:\.\d+){2,}", lambda m: " point ".join(m[0].split("."))),
    # Arithmetic. Signs that mean the same between words are read with the other symbols.
    _rule("e", rf"{_START}({_NUMBER})e\+?(-?\d+)\b", r"\1 times 10^\2"),
    _rule("-", r"(?<![\w)%°²³-])(?<![\d)%] )-(?=[$€£]?\.?\d)", "minus "),
    _rule("^", r" ?\^ ?([23])(?![\d.]\d|\d)", lambda m: "²" if m[1] == "2" else "³"),
    _rule("^", r" ?\^ ?", " to the power of "),
    _rule(
        "x", r"(?<=\d) ?x ?(?=\d)", lambda m: " times " if _IS_SUM.search(m.string) or " " in m[0] else " by "
    ),
    _rule("x", r"(?<=\d)x\b(?= [a-z]{2}|[.,!]?$)", lambda m: " x" if _IS_SUM.search(m.string) else " times"),
    _rule("/", r"(?<=[\d)]) / (?=[\d($€£])", " divided by "),
    _rule("/", rf"(?<=\d\.\d)/(?=(?:5|10){_END})|(?<=\d)/(?=5 stars|10[.,!]?$)", _rating),
    _rule(
        "/",
        rf"{_START}(?:(\d+)[ -])?(\d{{1,6}})/(\d{{1,6}})(?:th|rd)?s?{_END}"
        rf"(?: ({_UNIT}|cup|teaspoon|tablespoon|pound|ounce|inch|mile|hour)(?![\w']){INNER_STOP})?",
        _slash,
    ),
    _rule("/", r"(?<=\d)/(?=\d)", " over "),
    # Money.
    _rule("/", rf"/(?={_PER_WHAT}\b)", " per "),
    _rule(
        _CURRENCY_SIGNS,
        rf"(?<![A-Za-z])(?P<currency>{_CURRENCY}) ?(?P<amount>{_NUMBER})(?P<scale>{_SCALE})?"
        rf"(?:(?:{_DASH}| {_DASH} (?={_CURRENCY})){_CURRENCY}?"
        rf"(?P<upper>{_NUMBER})(?P<upper_scale>{_SCALE})?)?"
        r"(?: dollars?\b| USD\b)?",
        _money,
    ),
    _rule(
        _CURRENCY_SIGNS,
        rf"{_START}(?P<amount>{_NUMBER})(?P<scale>{_SCALE})? ?(?P<currency>{_CURRENCY})",
        _money,
    ),
    # Ranges.
    _rule("-\u2013", rf"{_START}((?:1\d|20)\d\d)[-\u2013](\d\d){_END}", r"\1 to \2"),
    _rule("-\u2013", rf"(?<!\d)(\d+)( ?{_DASH} ?)(?=(\d+))", _dash),
    _rule("-\u2013", rf"(\d(?:%|°[CF]?|st|nd|rd|th|s)) ?{_DASH} ?(?=\d)", r"\1 to "),
    # Measures. "The 90s" is a decade, not seconds.
    _rule("s", r"(?<![\w.])'?(\d\d\d0|[1-9]0)'?s\b", _decade_or_seconds),
    _rule("'", r"""\b(\d)' ?(\d\d?)(?:"|'')""", r"\1 foot \2"),
    _rule(".", r"\b(fl|sq)\. ", r"\1 "),
    _rule("°", r"° ([CF])\b", r"°\1"),
    _rule("°", r"(?<=\d)° ?([NSEW])\b", lambda m: "° " + _COMPASS[m[1]]),
    _rule(
        "",
        rf"{_START}({_NUMBER})( (?:thousand|million|billion|trillion))?([ -]?)({_UNIT})([²³])?"
        rf"(?:/({_UNIT})([²³])?)?(?![^\W²³]|['&]|-[A-Z]){INNER_STOP}",
        _measure,
    ),
    _rule("kMB", rf"{_START}(?!401k)({_NUMBER})(k|M|B)\b", _scaled_or_label),
    # Plain numbers.
    _rule("#", r"#(?=\d)", "number "),
    _rule(
        "",
        rf"{_START}(\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{1,12}})(?:st|nd|rd|th)\b",
        lambda m: numbers.ordinal(int(m[1].replace(",", ""))),
    ),
    _rule("12", rf"{_START}(?<!point )(?:1\d|20)\d\d{_END}", _year_or_count),
    _rule("", _NUMBER, _number),
)
_DIGIT = re.compile(r"\d")


def read_quantities(text: str) -> str:
    characters = set(text)
    for needs, pattern, reading in _RULES:
        if needs and needs.isdisjoint(characters):
            continue
        text, changes = pattern.subn(reading, text)
        if changes:
            if not _DIGIT.search(text):
                break
            characters = set(text)
    return text
