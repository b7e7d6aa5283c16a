"""The stem of an answer: the first words of its sentence, taken from the question.

"How many legs does a crab have?" gives "A crab". A stem can be spoken while the brain is still reading, and
the brain then finishes the sentence. It is a subject or a place, with no verb, so it asserts nothing.
Any start of a subject will do, so where the subject's end is in doubt the stem stops early, or there is none.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import lemminflect


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ARTICLES = _set("the a an")
_QUESTION_WORDS = _set("what which who where when why how")
_BE = _set("is are was were")
_AUXILIARIES = _set("do does did can could should")
_HAVE = _set("has have had")
_ANYBODY = _set("they you people")  # as in "What do they eat in Peru?"
_PREPOSITIONS = _set(
    "of in on at to for from with by about as into onto over under between among through during before after "
    "around near like than per without within against across behind since until up down out off"
)
_OTHER_FUNCTION_WORDS = _set(
    "and or but if so not no all some any each every both more less other such too very ever never also just "
    "still really there one be been being has have had will would should may might must that while because"
)
_FUNCTION_WORDS = _ARTICLES | _QUESTION_WORDS | _BE | _AUXILIARIES | _PREPOSITIONS | _OTHER_FUNCTION_WORDS
# These tie a question to the speakers, the conversation or the present moment. The brain may have to decline
# such a question, and a sentence that has been begun for it would lead it to make an answer up.
_POINTING_WORDS = _set(
    "i me my mine we our you your yours he him his she her it its they them their this that these those "
    "here there nearby nearest closest local now today tonight tomorrow yesterday current currently latest "
    "next something anything someone anyone everything else"
)
# The dictionary lists these as nouns too, but after a subject they are nearly always its verb.
_USUAL_VERBS = _set(
    "do have go get make take use play live work look mean need come say run win start end stand cost drink "
    "sleep feel taste die fly last fall rise"
)
# As in "What makes popcorn pop?" and "Who wants tea?".
_HAS_NO_PASSIVE = _set("make let help keep have happen become want need like fancy")
_MOST_WORDS = 7  # a longer stem would put off the answer itself

_LEAD_IN = re.compile(r"^(?:(?:and|so|ok|okay|hey|well|also|but|um|uh),? )+", re.IGNORECASE)
_CONTRACTED_IS = re.compile(r"\b(what|who|where|when|how)'s\b", re.IGNORECASE)
_ONE_CLAUSE = re.compile(r"[\w' -]+")
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")


@dataclass(frozen=True)
class _Word:
    text: str
    lower: str
    lemmas: dict[str, tuple[str, ...]]  # by part of speech; a name has none

    @property
    def is_name(self) -> bool:
        return not self.lemmas and not self.is_function_word

    @property
    def is_function_word(self) -> bool:
        return self.text in _FUNCTION_WORDS

    @property
    def can_end_subject(self) -> bool:
        is_noun = self.is_name or "NOUN" in self.lemmas
        return is_noun and not self.is_function_word and not self.lower.endswith("'s")

    @property
    def can_be_bare_verb(self) -> bool:
        return self.lower in self.lemmas.get("VERB", ()) or self.text in _USUAL_VERBS

    @property
    def is_surely_verb(self) -> bool:
        return self.text in _USUAL_VERBS or set(self.lemmas) == {"VERB"}

    @property
    def is_inflected_verb(self) -> bool:
        return "VERB" in self.lemmas and self.lower not in self.lemmas["VERB"]

    @property
    def is_participle(self) -> bool:
        return self.is_inflected_verb and not self.lower.endswith("s")

    @property
    def is_superlative(self) -> bool:
        is_graded = self.lower.endswith("st") and self.lower not in self.lemmas.get("ADJ", (self.lower,))
        return is_graded or self.lower in ("most", "first")


def answer_stem(question: str) -> str:
    """It is empty unless the question is one plain clause that asks about the world."""
    words = _words(question)
    if words and words[0].lower in _PREPOSITIONS:  # "In which year..."
        words = words[1:]
    if len(words) < 3 or words[0].lower not in _QUESTION_WORDS:
        return ""
    pointing = {word.lower.partition("'")[0] for word in words} & _POINTING_WORDS
    if pointing <= _ANYBODY and (place := _place_of_custom(words)):
        return _written(place)
    if pointing:
        return ""
    subject = _subject(words)[:_MOST_WORDS]
    while subject and (not subject[-1].can_end_subject or subject[-1].lower == "first"):
        subject.pop()
    return _written(subject) if subject and _is_general(subject, words) else ""


def load_dictionary() -> None:
    """It takes a tenth of a second, which the first question would otherwise wait for."""
    _looked_up("word")


def _words(question: str) -> list[_Word]:
    text = _LEAD_IN.sub("", question.strip().replace("\u2019", "'")).rstrip("?.! ")
    text = text.replace(" are there ", " are ")  # this "there" points at nothing
    if not _ONE_CLAUSE.fullmatch(text):
        return []
    return [_looked_up(word) for word in _CONTRACTED_IS.sub(r"\1 is", text).split()]


def _looked_up(text: str) -> _Word:
    lemmas = lemminflect.getAllLemmas(text.removesuffix("'s")) if text.islower() else {}
    return _Word(text, text.lower(), lemmas)


def _written(words: Sequence[_Word]) -> str:
    text = " ".join(word.text for word in words)
    return text[0].upper() + text[1:]


def _place_of_custom(words: Sequence[_Word]) -> list[_Word]:
    """The closing "in Peru" of "What do they eat in Peru?", whose subject is nobody in particular."""
    texts = [word.text for word in words]
    is_custom = any(first == "do" and second in _ANYBODY for first, second in pairwise(texts))
    if not is_custom or texts.count("in") != 1:
        return []
    place = list(words[texts.index("in") :])
    is_named = place[-1].text[0].isupper() and _noun_phrase(place[1:]) == place[1:]
    return place if is_named else []


def _subject(words: Sequence[_Word]) -> list[_Word]:
    """The words that would open the answer, perhaps with some after them that cannot end a subject."""
    asking = words[0].lower
    for index, word in enumerate(words):
        if word.text in _BE | _AUXILIARIES:
            if any(earlier.text in _ARTICLES | _QUESTION_WORDS for earlier in words[1:index]):
                return []  # the verb belongs to a later clause
            rest = words[index + 1 :]
            return _after_be(rest, words[:index]) if word.text in _BE else _before_verb(rest)
        if word.text in _HAVE and (phrase := _before_participle(words[index + 1 :])):
            return phrase
    verb = words[1]
    is_transitive = verb.is_inflected_verb and not _HAS_NO_PASSIVE.intersection(verb.lemmas["VERB"])
    if is_transitive and (asking == "who" or (asking == "what" and words[2].text in _ARTICLES)):
        return _noun_phrase(words[2:])  # the object, with which a passive answer opens
    return []


def _after_be(words: Sequence[_Word], asking_phrase: Sequence[_Word]) -> list[_Word]:
    """As in "What is the capital of Peru?", "Where was Mozart born?" and "Why is the sea salty?"."""
    asking, asking_words = asking_phrase[0].lower, len(asking_phrase)
    if asking == "how" and asking_words > 2 and words and words[0].text in ("in", "on"):
        return _noun_phrase(words[1:])  # "How many keys are on a piano?"
    if not words:
        return []
    if words[0].is_participle or words[0].text in _PREPOSITIONS:
        return _thing_asked_for(asking_phrase)
    phrase = _noun_phrase(words)
    if len(phrase) == 1 and "ADJ" in phrase[0].lemmas:
        return []  # "What is good for a cold?"
    is_predicate_missing = asking == "why" and len(phrase) == len(words)
    is_predicate_an_adjective = len(phrase) > 1 and "ADJ" in phrase[-1].lemmas
    if is_predicate_missing or (is_predicate_an_adjective and phrase[-2].can_end_subject):
        return phrase[:-1]
    if asking_words > 1 and asking != "how" and len(phrase) < len(words) and words[-1].can_end_subject:
        return []  # in "Which animal is a symbol in China?", the subject is the unknown animal
    return phrase


def _thing_asked_for(asking_phrase: Sequence[_Word]) -> list[_Word]:
    """As in "What language is spoken in Peru?", which is answered "The language spoken in Peru is"."""
    thing = list(asking_phrase[1:])
    is_asked_for = asking_phrase[0].lower in ("what", "which") and _noun_phrase(thing) == thing
    return [_looked_up("the"), *thing] if is_asked_for else []


def _before_participle(words: Sequence[_Word]) -> list[_Word]:
    """As in "Which teams has Messi played for?". In "Who has coached Brazil?" the subject is unknown."""
    phrase = _noun_phrase(words)
    if not phrase or phrase[0].is_participle or len(phrase) == len(words):
        return []
    verb = words[len(phrase)]
    has_a_name = any(word.is_name for word in phrase)  # unlike in "Which car has seats made of wool?"
    return phrase if has_a_name and (verb.is_participle or verb.text == "been") else []


def _before_verb(words: Sequence[_Word]) -> list[_Word]:
    """As in "Where do brown bears sleep?"."""
    phrase = _noun_phrase(words)
    verbs = [
        index
        for index in range(1, min(len(phrase) + 1, len(words)))
        if words[index].can_be_bare_verb and words[index - 1].text not in _ARTICLES
    ]
    sure_verbs = [index for index in verbs if words[index].is_surely_verb]
    if sure_verbs:
        return phrase[: sure_verbs[0]]
    return phrase[: verbs[0]] if len(verbs) == 1 else []


def _noun_phrase(words: Sequence[_Word]) -> list[_Word]:
    """The words up to the first that may not belong to the phrase with which they open."""
    phrase: list[_Word] = []
    for word in takewhile(lambda word: _PLAIN_WORD.fullmatch(word.text), words):
        follows_noun = bool(phrase) and phrase[-1].can_end_subject
        if word.text in _ARTICLES:
            belongs = not phrase or phrase[-1].text in ("of", "and")
        elif word.is_function_word:
            belongs = follows_noun and (word.text == "of" or (word.text == "and" and phrase[-1].is_name))
        else:
            is_adverb = set(word.lemmas) == {"ADV"}
            belongs = not (is_adverb or (follows_noun and word.is_participle))
        if not belongs:
            break
        phrase.append(word)
    return phrase


def _is_general(subject: Sequence[_Word], question: Sequence[_Word]) -> bool:
    """Whether anyone could know of it. "The balance" is somebody's own, unlike "the capital of Peru"."""
    texts = [word.text for word in subject]
    if "the" not in texts:
        return True
    after_last_the = subject[len(texts) - texts[::-1].index("the") :]
    is_named = any(word.is_name or word.is_superlative for word in subject)
    if is_named or any(word.text == "of" for word in after_last_the):
        return True
    # A name later in the question makes "the main crop in Peru" general. "The traffic in Leeds" is news, so
    # the subject must also be narrowed by an adjective, a participle or the question word.
    after = question[question.index(subject[-1]) + 1 :]
    is_narrowed = (
        any("ADJ" in word.lemmas and "VERB" not in word.lemmas for word in after_last_the[:-1])
        or any(word.is_participle for word in after[:2])
        or subject[1] == question[1]
    )
    is_owned = any(word.text in _ARTICLES and not then.is_name for word, then in pairwise(after))
    return is_narrowed and not is_owned and any(word.is_name for word in after)
