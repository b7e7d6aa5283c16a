"""An English clause in the words that a person would read aloud: its signs, abbreviations and numbers."""

import re
import unicodedata

from backchat.language.en import abbreviations as short
from backchat.language.en.quantities import INNER_STOP, Match, any_of, read_quantities

_SAYABLE = re.compile(r"[^\W_]")
_DIGIT = re.compile(r"\d")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_DOTTED_NAME = re.compile(r"(?<=\w)\.(?=(?:com|org|net|edu|gov|io|ai|co|uk|txt|pdf|py|js|json|html)\b)")

_TYPOGRAPHY = str.maketrans({
    "\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2212": "-", "\u2010": "-", "\u2011": "-",
    "\u00b5": "μ", "\u00ba": "°", "℃": "°C", "℉": "°F", "\u2044": "/", "\u00ad": "",
    **{chr(0x2080 + digit): str(digit) for digit in range(10)},
    **{sign: " " + unicodedata.normalize("NFKC", sign).replace("\u2044", "/") for sign in "¼½¾⅓⅔⅕⅛⅜⅝⅞"},
})  # fmt: skip
_SUPERSCRIPT = re.compile(r"(?![²³](?![⁰¹²³⁴-⁹]))⁻?[⁰¹²³⁴-⁹]+")
_SYMBOLS = {
    "=": "equals", "==": "equals", "!=": "does not equal", "≠": "does not equal", "+": "plus",
    "\u00d7": "times", "÷": "divided by", "±": "plus or minus", "≈": "is about", "≤": "is at most",
    "<=": "is at most", "≥": "is at least", ">=": "is at least", " < ": "is less than",
    " > ": "is greater than", "&": "and", "@": "at", "%": "percent", "°": "degrees", "²": "squared",
    "³": "cubed", "^2": "squared", "^3": "cubed", "^": "to the power of", "√": "the square root of",
    "π": "pi", "∞": "infinity", "→": "to", "->": "to", "=>": "gives", "§": "section",
}  # fmt: skip
_SYMBOL = re.compile(any_of(_SYMBOLS))
_SHORTHAND = (
    (re.compile(r"(?<=\d) ?([<>]) ?(?=\d)"), r" \1 "),
    (re.compile(r"~ ?(?=[$€£]?\d)"), "about "),
    (re.compile(r"(?<![\w=-])<(?=[$€£]?\d)"), "less than "),
    (re.compile(r"(?<![\w=-])>(?=[$€£]?\d)"), "more than "),
    (re.compile(r"(?<=\b[a-z]) - (?=\d|[a-z]\b)|(?<=\d[a-z]) - (?=\d)"), " minus "),
    (re.compile(r"\b([CF])#"), r"\1 sharp"),
    (re.compile(r"\bw/o\b"), "without"),
    (re.compile(r"\bw/ "), "with "),
    (re.compile(r"\bN/A\b"), "not applicable"),
    (re.compile(rf"\bPh\.D\b{INNER_STOP}"), "PhD"),
    (re.compile(r"\b(and)/(?=or\b)"), r"\1 "),
    (re.compile(r"\b(yes|his|him|he|on|true)/(?=[a-z]{2})"), r"\1 or "),
)

_WORDS = short.LEADING | short.TRAILING
_ABBREVIATION = re.compile(rf"(?<![\w.])({any_of(_WORDS)})(?=\.(?!\w)){INNER_STOP}")
_UNDOTTED = re.compile(r"\b(Mr|Mrs|Ms|vs|etc)\b(?![.\w])")
_MONTH = re.compile(rf"\b({any_of(short.SHORT_MONTHS)})\.(?= \d)")  # with no number, "Jan." may be a person
_WEEKDAY = re.compile(rf"\b({any_of(short.SHORT_WEEKDAYS)})\.(?=,| \S)")
_DAY_NAMES = (
    short.SHORT_WEEKDAYS | {"Sat": "Saturday", "Sun": "Sunday"} | {day: day for day in short.WEEKDAYS}
)
_DAY_RANGE = re.compile(rf"\b({any_of(_DAY_NAMES)}) ?[-\u2013] ?({any_of(_DAY_NAMES)})\b")
_TITLE_OR_STREET = re.compile(rf"(\S+ )?\b({any_of(short.TITLE_OR_STREET)})\b{INNER_STOP}(?=( [A-Z])?)")
_BEFORE_NUMBER = re.compile(rf"(?<![\w.])({any_of(short.BEFORE_NUMBER)})\. ?(?=\d)")
_INITIALS = re.compile(rf"(?<![\w.])([A-Z](?:\.[A-Z])+)(?=\.){INNER_STOP}")
_INITIAL = re.compile(r"(?<![\w.°-])([A-Z])\. (?=[A-Z])")
_SPELLED = re.compile(r"(?<![\w-])[A-Z](?:-[A-Z])+(?![\w-])")
_NUMBERED = re.compile(
    rf"\b(War|Part|Chapter|Act|Type|Phase|Volume|Episode|Apollo) ({any_of(short.ROMAN)})\b(?!')"
)
_RULER = re.compile(
    r"\b(Henry|Elizabeth|Charles|George|Edward|Louis|Richard|James|William|Paul|Philip|Alexander|Nicholas"
    rf"|Ramesses|Napoleon|Benedict|Leo) (?![IVX]\b)({any_of(short.ROMAN)})\b"
)


def in_words(text: str) -> str:
    if not text.isascii():
        text = _SUPERSCRIPT.sub(lambda power: "^" + unicodedata.normalize("NFKC", power[0]), text)
        text = " ".join(text.translate(_TYPOGRAPHY).split())
    if "@" in text:
        text = _EMAIL.sub(lambda email: email[0].replace(".", " dot ").replace("_", " underscore "), text)
    text = _SPELLED.sub(lambda letters: letters[0].replace("-", ", "), text)  # a pause after each letter
    text = _DOTTED_NAME.sub(" dot ", text)
    for pattern, words in _SHORTHAND:
        text = pattern.sub(words, text)
    text = _without_abbreviations(text)
    if _DIGIT.search(text):
        text = read_quantities(text)
    return _SYMBOL.sub(lambda symbol: f" {_SYMBOLS[symbol[0]]} ", text) if _SAYABLE.search(text) else ""


def _without_abbreviations(text: str) -> str:
    """Spells them out, since the synthesiser would pause at each full stop."""
    if "." in text:
        text = _ABBREVIATION.sub(lambda match: _WORDS[match[1]], text)
        text = _MONTH.sub(lambda match: short.SHORT_MONTHS[match[1]], text)
        text = _WEEKDAY.sub(lambda match: _DAY_NAMES[match[1]], text)
        text = _BEFORE_NUMBER.sub(lambda match: short.BEFORE_NUMBER[match[1]] + " ", text)
    if "St" in text or "Dr" in text:
        text = _TITLE_OR_STREET.sub(_title_or_street, text)
    text = _DAY_RANGE.sub(lambda match: f"{_DAY_NAMES[match[1]]} to {_DAY_NAMES[match[2]]}", text)
    text = _UNDOTTED.sub(lambda match: _WORDS[match[1]], text)
    if "I" in text or "V" in text or "X" in text:
        text = _NUMBERED.sub(lambda match: f"{match[1]} {short.ROMAN[match[2]]}", text)
        text = _RULER.sub(lambda match: f"{match[1]} the {short.ROMAN[match[2]]}th", text)
    if "." in text:
        text = _INITIALS.sub(r"\1", text)
        # The hyphen keeps the letter A from being read as the article.
        text = _INITIAL.sub(lambda match: "A-" if match[1] == "A" else f"{match[1]} ", text)
    return text


def _title_or_street(match: Match) -> str:
    before, abbreviation, name_follows = match[1] or "", match[2], match[3]
    title, street = short.TITLE_OR_STREET[abbreviation]
    after_name = before[:1].isdigit() or (before[:1].isupper() and not short.opens_sentence(before))
    # "Ask Dr. Lee" and "Main St. Monday" look alike, and the first is far more common.
    return before + (street if after_name and not name_follows else title)
