"""What Backchat knows of one language. Its methods take words from `words_of`, hesitations included."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from backchat.language.words import Expressions
from backchat.language.writing import Writing

# Transcribers spell "mm-hm" much the same in every language.
_HUM = re.compile(r"m+ ?h+m+|uh ?huh|aha")


@dataclass(frozen=True)
class Phrases:
    """What the assistant says by itself. Where a language has no phrase, it is None or empty."""

    apology: str | None = None  # a reply has failed
    working: str | None = None  # a tool is taking its time
    nods: tuple[str, ...] = ()  # backchannels, while the user goes on
    not_done: str | None = None  # the user did not confirm
    done: str | None = None  # a tool has finished, after its reply was cut
    outcome_unknown: str | None = None  # a tool did not answer in time
    confirm: str | None = None  # a question about `{action}`
    did_you_mean: str | None = None  # whether the user asked for `{action}`


@dataclass(frozen=True)
class Vocabulary:
    """What a user says to steer the conversation, rather than to ask for something."""

    stop: Expressions = field(default_factory=Expressions)
    wait: Expressions = field(default_factory=Expressions)
    agreement: Expressions = field(default_factory=Expressions)
    yes: Expressions = field(default_factory=Expressions)
    no: Expressions = field(default_factory=Expressions)
    hesitation: str = r"h+m+|mm+"  # a pattern for one word
    laugh: str = r"a?(?:h+a+){2,}h*"  # a pattern for one word


@dataclass(frozen=True)
class Language:
    code: str
    name: str  # in English, as a prompt names it
    vocabulary: Vocabulary = field(default_factory=Vocabulary, repr=False)
    stop_words: tuple[str, ...] = ()  # the commonest ways to say stop, for an acoustic scorer
    phrases: Phrases = field(default_factory=Phrases, repr=False)
    writing: Writing = field(default_factory=Writing, repr=False)

    def is_stop(self, words: Sequence[str]) -> bool:
        """The user wants silence: "stop", "never mind"."""
        return self.vocabulary.stop.make_up(words, self._is_filler)

    def is_wait(self, words: Sequence[str]) -> bool:
        """The user wants the floor: "wait", "hold on"."""
        return self.vocabulary.wait.make_up(words, self._is_filler)

    def is_agreement(self, words: Sequence[str]) -> bool:
        """A backchannel such as "mm-hm" or "I see". Said over a reply, it means "go on"."""
        return self.is_hum(words) or self.vocabulary.agreement.make_up(words, self._is_filler)

    def is_hum(self, words: Sequence[str]) -> bool:
        """Agreement without words: "mm-hm", "uh-huh"."""
        return bool(_HUM.fullmatch(" ".join(words)))

    def is_yes(self, words: Sequence[str]) -> bool:
        """Consent and nothing else. A hum does not count, since "uh-huh" and "uh-uh" are easily confused."""
        return self.vocabulary.yes.make_up(words, self.is_hesitation)

    def is_no(self, words: Sequence[str]) -> bool:
        """Refusal and nothing else."""
        return self.vocabulary.no.make_up(words, self._is_filler)

    def is_hesitation(self, word: str) -> bool:
        return bool(re.fullmatch(self.vocabulary.hesitation, word))

    def is_laugh(self, word: str) -> bool:
        return bool(re.fullmatch(self.vocabulary.laugh, word))

    def _is_filler(self, word: str) -> bool:
        return self.is_hesitation(word) or self.is_laugh(word)
