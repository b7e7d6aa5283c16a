"""Requests to spell a word, count its letters, or leave something to chance."""

from collections.abc import Sequence

from backchat.skills.parsing.words import MOST_CHARACTERS
from backchat.skills.skill import Link, Plan, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings
from backchat.skills.words import chance, spelling
from backchat.skills.words.chance import Draw
from backchat.skills.words.spelling import Spelling


def make(surroundings: Surroundings) -> "WordsSkill | None":
    return WordsSkill() if surroundings.settings.lang == "en" else None


class WordsSkill(Skill[Spelling | Draw]):
    name = spelling.NAME
    ability = "spell words and roll dice"
    tools = (chance.TOOL,)

    def vocabulary(self) -> Sequence[str]:
        return ("spell", "flip a coin", "roll the dice")

    def read(self, sentence: Sentence) -> Spelling | Draw | None:
        return spelling.read_spelling(sentence.text) or chance.read_draw(sentence.tidy, sentence.is_meant)

    def read_fragment(self, fragment: Sentence, earlier: Spelling | Draw) -> Spelling | Draw | None:
        if isinstance(earlier, Draw):
            return chance.read_details(fragment.tidy, earlier)
        if fragment.tidy in ("backwards", "backward"):
            return Spelling(is_backwards=True)
        if fragment.tidy.startswith("how many"):
            return spelling.read_spelling(f"{fragment.text} in it")
        if fragment.link is Link.NONE:
            return None
        word = spelling.read_word(fragment.text, most_words=2 if fragment.link is Link.ANSWER else 1)
        return Spelling(word) if word else None

    def plan(self, request: Spelling | Draw) -> Plan:
        return chance.plan_draw(request) if isinstance(request, Draw) else spelling.plan_spelling(request)

    def subjects_in(self, text: str) -> Sequence[Subject]:
        return chance.results_in(text) or spelling.terms_in(text[:MOST_CHARACTERS])
