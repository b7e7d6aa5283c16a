"""What depends on the language: the words that steer a conversation, set phrases, and text for the ear."""

from functools import cache

from backchat.language.de import GERMAN
from backchat.language.en import ENGLISH
from backchat.language.es import SPANISH
from backchat.language.fr import FRENCH
from backchat.language.generic import NAMES, generic
from backchat.language.language import Language, Phrases

__all__ = ["CODES", "Language", "Phrases", "language_for"]

_KNOWN = {language.code: language for language in (ENGLISH, FRENCH, GERMAN, SPANISH)}
CODES = tuple(sorted({*_KNOWN, *NAMES}))  # of the languages that have a name


@cache
def language_for(code: str) -> Language:
    """The language with this ISO 639 code. One with no rules of its own gets those that suit most."""
    return _KNOWN.get(code) or generic(code)
