"""Names as they are compared: by their plain spelling, and by their sound."""

import re
import unicodedata

_SOUNDS = "AEIOUBFHJKLMNPRSTWXY0"  # Metaphone's, with 0 for "th"

EMPTY_WORDS = frozenset(
    """a about am an and any are as at be been by can could d did do does for from had has have he her him his
    how i if in into is it its know ll m many me much my of on or our please re s she should t tell that the
    their them there these they this those to us ve was we were what when where which who whom whose why will
    with would you your""".split()  # noqa: SIM905
)


def without_qualifier(title: str) -> str:
    """The title "Ray (film)" is spoken as "Ray"."""
    return re.sub(r"\s+\([^()]*\)$", "", title)


def plain_words(text: str) -> list[str]:
    """In lower case, with no accents or punctuation."""
    if not text.isascii():
        text = "".join(
            each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each)
        )
    return re.findall(r"[^\W_]+", text.lower())


def spelling_of(name: str) -> str:
    return re.sub(r"^(?:the|an?) ", "", " ".join(plain_words(name)))


def sound_of(spelling: str) -> str:
    """Metaphone leaves numbers out, so they are kept as they are: Apollo 11 does not sound like Apollo 13."""
    import jellyfish  # here, since the skill imports this module even where there is no library

    return "".join(jellyfish.metaphone(word) if word.isalpha() else word for word in spelling.split())


def sounds_near(sound: str) -> list[str]:
    """With one sound added, dropped or changed. None for a name with a number, which must be exact."""
    if re.search("[1-9]", sound):
        return []
    splits = [(sound[:at], sound[at:]) for at in range(len(sound) + 1)]
    return [start + each + rest[cut:] for start, rest in splits for each in ("", *_SOUNDS) for cut in (0, 1)]


def content_words(text: str) -> list[str]:
    return [word for word in plain_words(text) if word not in EMPTY_WORDS]
