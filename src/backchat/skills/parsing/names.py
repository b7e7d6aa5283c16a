"""Compares the names of things, whatever their case, number or order of words."""

import re
import unicodedata

from backchat.skills.parsing.numbers import in_digits

_PADDING = frozenset({"the", "a", "an", "some", "any", "my", "our", "more", "of", "to"})


def singular(word: str) -> str:
    if word.endswith("ies") and word not in ("cookies", "pies", "movies", "brownies"):
        return word[:-3] + "y"
    if word.endswith(("ches", "shes", "xes", "oes")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")) else word


def key_of(text: str) -> frozenset[str]:
    """Alike for "the two eggs" and "2 Eggs"."""
    unaccented = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", text.casefold()))
    words = in_digits(" ".join(re.findall(r"[^\W_]+", unaccented))).split()
    return frozenset(map(singular, words)) - _PADDING or frozenset(text.casefold().split())


def stems(key: frozenset[str]) -> frozenset[str]:
    """Alike for "mop", "mopped" and "mopping", and for "bake" and "baking"."""
    return frozenset(re.sub(r"(?<=\w\w)([a-z])\1?(?:ing|ed|e)?$", r"\1", word) for word in key)
