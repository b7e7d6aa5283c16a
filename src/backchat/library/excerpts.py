"""Cuts a written sentence for the ear. Words are only left out, never changed."""

import re

from backchat.library.documents import word_count

_MOST_WORDS = 55  # about twenty seconds; anything longer is usually a list
_FOOTNOTE = re.compile(r"\[[^\[\]]{0,40}\](?:\s?: ?\d+)?")
_BRACKETS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]")
_PRONUNCIATION = re.compile(r"[\u0250-\u02ff]|\b(?:pronounced|pronunciation|listen)\b", re.IGNORECASE)
_ONLY_FOR_THE_EYE = re.compile(r"\d+|e?s|https?://\S+|[Ss]ee (?:[Ss]ection|[Cc]hapter|[Ff]igure|page) \d.*")
_NOT_SPOKEN = re.compile(r"[()\[\]{}<>|`\x00-\x1f\x7f-\x9f\u200b-\u200f\ufeff]")
_OPENS, _CLOSES = "\ufdd0", "\ufdd1"  # around the words that must stay


def for_the_ear(sentence: str, keep: range = range(0), keeps_asides: bool = False) -> str:
    """`keep` numbers the words that answer the question, which stay even if they are in brackets.

    In a manual or a recipe an aside may be a warning or a measure, so there it `keeps_asides`.
    """
    words = re.sub(f"[{_OPENS}{_CLOSES}]", "?", sentence).split()
    if keep:
        words[keep[0]] = re.sub(r"^[(\[]*", rf"\g<0>{_OPENS}", words[keep[0]])
        words[keep[-1]] = re.sub(r"\W*$", rf"{_CLOSES}\g<0>", words[keep[-1]], count=1)
    text = " ".join(words)
    if not keeps_asides:
        text = _FOOTNOTE.sub(lambda note: re.sub(f"[^{_OPENS}{_CLOSES}]", "", note[0]), text)
    count = 1
    while count:
        text, count = _BRACKETS.subn(lambda aside: _spoken_part(aside[1], keeps_asides), text)
    text = _shortened(_NOT_SPOKEN.sub(" ", text)).replace(_OPENS, "").replace(_CLOSES, "")
    text = re.sub(r",(?: ?,)* ?(?=[,.;:!?])| (?=[,.;:!?](?: |$))", "", " ".join(text.split()))
    text = text.strip(" ,;:")
    return text if re.search(r"[.!?][\"'\u201d\u2019]?$|^$", text) else f"{text}."


def _spoken_part(aside: str, keeps_asides: bool) -> str:
    if keeps_asides:
        parts = [] if _ONLY_FOR_THE_EYE.fullmatch(aside) or _PRONUNCIATION.search(aside) else [aside]
    else:
        parts = [part.strip() for part in aside.split(";") if _OPENS in part]
    kept = "".join(f", {part}," for part in parts if part)
    return kept + (_CLOSES if _CLOSES in aside and _CLOSES not in kept else "")


def _shortened(text: str) -> str:
    """To the clauses around the answer, or else the first ones."""
    if word_count(text) <= _MOST_WORDS:
        return text
    clauses = re.split(r"(?<=[,;:]) ", text)
    if max(map(word_count, clauses)) > _MOST_WORDS:
        clauses = text.split()
    first = last = next((index for index, clause in enumerate(clauses) if _OPENS in clause), 0)

    def fits(start: int, end: int, most_words: float) -> bool:
        return (
            start >= 0 and end < len(clauses) and sum(map(word_count, clauses[start : end + 1])) <= most_words
        )

    while fits(first, last + 1, _MOST_WORDS / 3):
        last += 1
    while fits(first - 1, last, _MOST_WORDS):
        first -= 1
    while fits(first, last + 1, _MOST_WORDS):
        last += 1
    return " ".join(clauses[first : last + 1])
