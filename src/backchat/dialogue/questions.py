"""A question that the assistant has asked, and what a reply makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from backchat.dialogue import english
from backchat.dialogue.reading import Reading
from backchat.language.words import words_of
from backchat.skills.parsing.words import tidy
from backchat.skills.skill import Question

_PADDING = frozenset({"the", "one", "1", "in", "for", "just", "it", "them", "my", "that", "oclock", "00"})


@dataclass(frozen=True)
class Option:
    words: str  # those that pick it
    asked_about: Reading
    request: Any

    def chosen(self) -> Reading | None:
        return self.asked_about.answered_by(self.request)


@dataclass(frozen=True)
class OpenQuestion:
    words: str
    gap: Reading | None = None  # a fragment completes its request
    options: tuple[Option, ...] = ()
    if_all: Option | None = None
    proposals: tuple[Option, ...] = ()  # "yes" takes the first, and "no" goes on to the next
    is_between_readings: bool = False  # the dialogue's own "do you mean", which has said each one back

    def option_named(self, text: str) -> Option | None:
        tidied = tidy(text)
        if english.is_asking(text) or english.is_negative(text):
            return None
        if english.means_all(tidied):
            return self.if_all
        if (position := english.position_in(tidied)) is not None and position < len(self.options):
            return self.options[position] if self.options else None
        return _only_fitting(_telling_words(text), self.options)


def opened_by(reading: Reading, question: Question) -> OpenQuestion:
    def option(words: str, request: Any) -> Option:
        return Option(words, reading, request)

    return OpenQuestion(
        question.words,
        reading,
        tuple(option(words, request) for words, request in question.choices.items()),
        None if question.if_all is None else option("", question.if_all),
        () if question.if_yes is None else (option("", question.if_yes),),
    )


def option_for(words: str, reading: Reading) -> Option:
    return Option(words, reading, reading.request)


def _only_fitting(said: set[str], options: Sequence[Option]) -> Option | None:
    """The option whose words hold all that was said. An exact match beats one with words to spare."""
    fitting = [option for option in options if said and said <= _telling_words(option.words)]
    exact = [option for option in fitting if said == _telling_words(option.words)]
    chosen = exact or fitting
    return chosen[0] if len(chosen) == 1 else None


def _telling_words(text: str) -> set[str]:
    words = {word.removesuffix("s") if len(word) > 3 else word for word in words_of(tidy(text))}
    return (words - _PADDING) or words
