"""The marks that end a clause or a sentence, in any script."""

import re
from collections.abc import Iterator

from backchat.language.language import Language

EMOJI = (
    r"\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
    r"\u20e3\ufe0e\ufe0f\U000e0020-\U000e007f"  # keycaps, styles and regional flags
)
_UNSPACED_STOPS = "\u3002\uff01\uff1f\uff61"
# Latin and Chinese, then Arabic, Urdu, Devanagari, Armenian, Ethiopic, Greek, Burmese and Khmer.
STOPS = ".!?" + _UNSPACED_STOPS + "\u061f\u06d4\u0964\u0965\u0589\u1362\u1367\u037e\u104b\u17d4"
# Chinese and Japanese stops, commas, semicolon and colon, which no space follows.
UNSPACED_MARKS = _UNSPACED_STOPS + "\uff0c\u3001\uff1b\uff1a"
# Every mark that can end a clause. The last four are the ellipsis, and Arabic and Ethiopic commas.
MARKS = STOPS + UNSPACED_MARKS + ",;:\u2026\u060c\u061b\u1363"
WIDE_CLOSERS = "\u201d\u2019\u300d\u300f\uff09\u3011\u300b"

_OPENERS = "\"'([{*_`~\u201c\u2018\u00ab\u201e\u00bf\u00a1"
# Matched against reversed text, which keeps the search for its end linear.
_CLOSERS = re.compile(rf"""["')\]}}*_`~\u00bb\u00ab\u201c{WIDE_CLOSERS}{EMOJI}]*""")
_WORD = re.compile(rf"[^\s{_UNSPACED_STOPS}]*[{_UNSPACED_STOPS}]+[{WIDE_CLOSERS}]*|\S+")


def without_closers(text: str) -> str:
    """`text` without the quotes, brackets, emphasis and emoji that it ends in."""
    closers = _CLOSERS.match(text[::-1])
    return text[: len(text) - closers.end()] if closers else text


def stem_of(word: str) -> str:
    """What stands before the mark that `word` ends in: "Dr" of "(Dr."."""
    return without_closers(word)[:-1].lstrip(_OPENERS)


def ends_sentence(text: str) -> bool:
    """Whether `text`, which nothing follows, ends in a full stop, a question mark or the like."""
    return without_closers(text.rstrip()).endswith(tuple(STOPS))


def ends_in_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "\uff1f"))


def sentence_ends(text: str, language: Language) -> Iterator[int]:
    """The offset at which each sentence but the last ends. "Dr. Lee" and "z. B." do not end one."""
    words = list(_WORD.finditer(text))
    for index, word in enumerate(words[:-1]):
        if not ends_sentence(word[0]):
            continue
        if without_closers(word[0]).endswith("."):
            before = words[index - 1][0] if index else ""
            verdict = language.writing.stop_ends_clause(stem_of(word[0]), before)
            if not (verdict(words[index + 1][0]) if callable(verdict) else verdict):
                continue
        yield word.end()


def sentences(text: str, language: Language) -> list[str]:
    ends = list(sentence_ends(text, language))
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [piece for piece in pieces if piece]
