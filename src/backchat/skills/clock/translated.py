"""The time and the date in other languages, through Home Assistant's grammars and response templates."""

from collections.abc import Sequence
from datetime import datetime

from hassil import RecognizeResult

from backchat.skills.grammar import Grammar, load_grammar
from backchat.skills.schedule.schedule import WallClock
from backchat.skills.skill import Answer, Sentence, Skill

_INTENTS = frozenset({"HassGetCurrentTime", "HassGetCurrentDate"})


def translated_clock(lang: str, now: WallClock) -> "TranslatedClock | None":
    grammar = load_grammar(lang, _INTENTS)
    return TranslatedClock(grammar, now) if grammar else None


class TranslatedClock(Skill[RecognizeResult]):
    name = "clock"

    def __init__(self, grammar: Grammar, now: WallClock) -> None:
        self._grammar = grammar
        self._now = now

    def vocabulary(self) -> Sequence[str]:
        return self._grammar.long_words

    def read(self, sentence: Sentence) -> RecognizeResult | None:
        return next(self._grammar.matches(sentence.text), None)

    def plan(self, request: RecognizeResult) -> Answer:
        present = datetime.fromtimestamp(self._now())
        slots = {"time": present.time(), "date": present.date()}
        return Answer(self._grammar.response(request.intent.name, request.response, slots=slots))
