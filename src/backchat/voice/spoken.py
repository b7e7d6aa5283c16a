"""Text for the ear: a clause written for the eye, as a person would read it aloud."""

import html
import re

from backchat.language import Language
from backchat.language.en import ENGLISH
from backchat.language.punctuation import EMOJI, MARKS

_PLAIN_WORDS = re.compile(r"[A-Za-z][A-Za-z' ]*[A-Za-z][,;:.!?]?")
_SAYABLE = re.compile(r"[^\W_]")

_BLOCK = re.compile(r"(?:(?:#{1,6}|>+(?! ?\d)|[-*+•◦▪‣\u2013]) +|•)+(?:\[[ xX]\] )?")
_ITEM_NUMBER = re.compile(r"(\d{1,2})[.)] (?=\S)")
_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*")
_FENCE = re.compile(r"(?:```|~~~)[\w+#-]*")
_LINK_TARGET = re.compile(r"\]\((?:[^()\s]|\([^()\s]*\))*\)")
_FOOTNOTE = re.compile(r"\[\^\w+\]|(?<=[a-z.,]{2})\[\d+\]")
_PRODUCT = re.compile(r"(?<=[\w)%]) \* (?=[\w($€£-])|(?<=[\d)])\*(?=[\d(])")
_POWER = re.compile(r"(?<=\d) ?\*\* ?(?=\d)")
_EMPHASIS = re.compile(r"[*`]+|~~")
_PICTURES = re.compile(
    rf"[{EMOJI}\u2500-\u259f\ufffd™©®][{EMOJI}\u200d]*|(?<!\S)(?:[:;]-?[()DP]|<3)(?![^\s.,!?])"
)
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}")
_LATEX_DOLLARS = re.compile(r"\$\$|(?<![\w$])\$(?=[^$]*[\\=^])(?=\S)([^$]*[^\s$])\$(?!\d)")
_LATEX = {
    "times": "\u00d7", "cdot": "\u00d7", "div": "÷", "pm": "±", "approx": "≈", "le": "≤", "leq": "≤",
    "ge": "≥", "geq": "≥", "neq": "≠", "sqrt": "√", "infty": "∞", "text": "", "mathrm": "", "boxed": "",
    "left": "", "right": "",
}  # fmt: skip

_URL = re.compile(
    r"\b(?:https?://(?:www\.)?|www\.)([\w-]+(?:\.[\w-]+)*)(?::\d+)?(?:[/?#]\S*?)?(?=[.,;:!?)\"']*(?: |$))"
)

_ASIDE = re.compile(r" ?(?:[\u2014|]|\u2013|--+| - |(?<= )\(|\)(?= +\w)) ?")
_SILENT = re.compile(r"[\\_#~^<>{}\[\]()$•·]+")
_BEFORE_MARK = re.compile(r"[ ,]+(?=[,;:.!?](?!\w))")
_AFTER_MARK = re.compile(r"(?<=[;:!?]),")


def for_the_ear(clause: str, language: Language = ENGLISH) -> str:
    """What the synthesiser should be given for a clause: empty if there is nothing to say."""
    writing = language.writing
    if _PLAIN_WORDS.fullmatch(clause) and writing.is_read_as_written(clause):
        return clause
    text, is_item = _without_markdown(" ".join(clause.split()))
    text = _URL.sub(lambda url: writing.host_in_words(url[1]), text)
    text = _tidy(writing.in_words(text))
    if not _SAYABLE.search(text):
        return ""
    if is_item:
        text = text[0].upper() + text[1:]
        if text.rstrip("\"'")[-1] not in MARKS:
            text += "."
    return text


def _without_markdown(text: str) -> tuple[str, bool]:
    """The bare text, and whether it was a heading, a list item or a table's row."""
    if _FENCE.fullmatch(text):
        return "", False
    block = _BLOCK.match(text)
    is_item = bool(block or _BOLD_LINE.fullmatch(text)) or text.startswith("|")
    if block:
        text = text[block.end() :]
    text = text.strip("| ")
    if "&" in text:  # only whole entities: "&copy=1" in an address is not one
        text = re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)
    if "]" in text:
        text = _LINK_TARGET.sub("", _FOOTNOTE.sub("", text)).replace("![", "")
    if "$" in text:
        text = _LATEX_DOLLARS.sub(r"\1", text)
    if "\\" in text:
        text = _LATEX_FRACTION.sub(r" \1/\2", re.sub(r"\\[()\[\]]", "", text))
        text = re.sub(r"\\([a-z]+)", lambda command: " " + _LATEX.get(command[1], command[1]), text)
        text = text.replace("\\", "").replace("{", "").replace("}", "")
    if "*" in text:
        text = _PRODUCT.sub(" \u00d7 ", _POWER.sub("^", text))
    text = " ".join(_PICTURES.sub(" ", _EMPHASIS.sub("", text)).split())
    if number := _ITEM_NUMBER.match(text):
        rest = text[number.end() :]
        return f"{number[1]}. {rest[0].upper()}{rest[1:]}", True
    return text, is_item


def _tidy(text: str) -> str:
    """Turns dashes and brackets into pauses, and drops the signs that would be read by name."""
    text = " ".join(_SILENT.sub(" ", _ASIDE.sub(", ", text)).split())
    text = _AFTER_MARK.sub("", _BEFORE_MARK.sub("", text))
    return re.sub(r"^(?:[,;:!? ]|\.(?!\d))+", "", text)
