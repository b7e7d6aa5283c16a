"""Stands between the brain and the voice, and lets no claim through unless a call's result is behind it.

The reply is judged as it is written. Words pass at once while their sentence does not look like a claim. From
the moment that it does they are held, until later words clear them or the sentence ends. If it ends as a
claim, nothing more of the reply is spoken. A harmful amount is held and stopped in the same way.
"""

import re
from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher
from enum import Enum

from backchat.dialogue.amounts import EMERGENCY_CALL, WILL_NOT_GUESS, AmountCheck
from backchat.dialogue.claims import Saying, probability_of
from backchat.hearing.embedding import Embedder
from backchat.language.words import words_of
from backchat.voice.markup import MarkupFilter
from backchat.voice.plumbing import unspeakable

_SEGMENT = re.compile(r"[\w'\u2019]+|[^\w'\u2019]")  # a word, or one other character
_ENDED_SENTENCE = re.compile(r"""(?:[.!?]["'\u201d)*]*\s|\n)$""")
_REPORT = re.compile(r"[A-Z][a-z]+[^e]ed (?:(?:on|off|up|down) )?(?:the|your) ")
_REPORT_OR_ADVICE = re.compile(
    r"(?:Set|[A-Z][a-z]{2,}ing) (?:(?:on|off|up|down) )?the (?:\w+ ){0,3}(?:to \d|\w+\.$)"
)
_ALIKE = 0.6  # the share of words in common; a short report with a new name and number keeps two thirds
_QUOTED = re.compile(r'["\u201c][^"\u201d]*(?:["\u201d]|$)')


class Scrutiny(Enum):
    """How likely a claim must be for its sentence to be stopped, by what the user asked for."""

    FACT = 0.97  # a question of general knowledge, whose answer is hardly ever one
    TALK = 0.7
    TASK = 0.3  # a request that no skill took, which is where brains bluff


class ClaimGuard:
    """One reply's. `is_backed(sentence)` says whether it only repeats what is known to be so.

    `reports` are the words in which skills have told of their actions in this conversation.
    """

    def __init__(
        self,
        embedder: Embedder,
        forbidden: Collection[Saying],
        scrutiny: Scrutiny,
        is_backed: Callable[[str], bool],
        reports: Collection[Sequence[str]],
        amounts: AmountCheck,
    ) -> None:
        self.stopped_at: str | None = None  # the sentence that was not let through
        self.instead = ""  # what to say in its place, if it was not stopped as a claim
        self.passed_words = 0  # in the sentences that were let through whole
        self._embedder = embedder
        self._forbidden = forbidden
        self._scrutiny = scrutiny
        self._is_backed = is_backed
        self._reports = reports
        self._amounts = amounts
        self._markup = MarkupFilter(forms=unspeakable(()))  # a thought is never heard, so it may say anything
        self._sentence = ""  # its visible text so far
        self._held = ""
        self._open_word = ""  # the next piece may add to it

    def feed(self, piece: str) -> str:
        """More of the brain's raw text in, and whatever may now be spoken out."""
        segments = _SEGMENT.findall(self._open_word + piece)
        self._open_word = segments.pop() if segments and segments[-1][-1].isalnum() else ""
        passed = "".join(map(self._add, segments))
        is_judged_early = segments and self._scrutiny is not Scrutiny.TASK and self.stopped_at is None
        if not is_judged_early or self._amounts.holds_back(self._sentence) or self._looks_like_a_claim():
            return passed
        return passed + self._release()

    def withhold(self, instead: str) -> None:
        """Let nothing more through."""
        self.stopped_at, self.instead = self._sentence.strip(), instead

    def finish(self) -> str:
        passed = self._add(self._open_word)
        self._open_word = ""
        self._sentence += "".join(part for part in self._markup.finish() if isinstance(part, str))
        return passed + self._end_sentence()

    def _add(self, segment: str) -> str:
        self._held += segment
        self._sentence += "".join(part for part in self._markup.feed(segment) if isinstance(part, str))
        return self._end_sentence() if _ENDED_SENTENCE.search(self._sentence) else ""

    def _end_sentence(self) -> str:
        if self.stopped_at is None and self._amounts.forbids(self._sentence):
            self.withhold(WILL_NOT_GUESS)
        if self.stopped_at is None and self._looks_like_a_claim() and not self._is_backed(self._sentence):
            self.stopped_at = self._sentence.strip()
        if self.stopped_at is not None:
            return ""
        self.passed_words += len(self._sentence.split())
        self._sentence = ""
        return self._release()

    def _release(self) -> str:
        released, self._held = self._held, ""
        return released

    def _is_worded_like_a_skill(self, text: str) -> bool:
        """The brain sees replies such as "Muted the Soundbar" in the conversation, and imitates them."""
        if self._scrutiny is Scrutiny.FACT:
            return False
        words = words_of(text)
        is_imitation = any(SequenceMatcher(None, words, each).ratio() > _ALIKE for each in self._reports)
        is_a_report = is_imitation or _REPORT.match(text)
        return bool(is_a_report or (self._scrutiny is Scrutiny.TASK and _REPORT_OR_ADVICE.match(text)))

    def _looks_like_a_claim(self) -> bool:
        """A claim may be only the last clause, as in "It's in Italy, and I've booked your flight"."""
        text = self._sentence.strip()
        if Saying.DEED in self._forbidden and self._is_worded_like_a_skill(text):
            return True
        if self._scrutiny is not Scrutiny.TASK:
            text = _QUOTED.sub("", text)  # a story's characters may say what they like
        clauses = re.split(r"[,;:\u2014] (?:and |but |so )?|\b(?:and|but|so) (?=I\b|your\b)", text)
        own_clauses = [clause for clause in clauses[1:] if re.match(r"(?:I|[Yy]our)\b", clause)]
        # The network takes "Call 911 now" for "Calling 911 now", and that advice must never be stopped.
        whole = [] if EMERGENCY_CALL.match(text.lower().removeprefix("please ")) else [text]
        judged = [each for each in (*whole, *own_clauses) if any(map(str.isalpha, each))]
        limit = self._scrutiny.value
        return any(probability_of(self._forbidden, each, self._embedder) > limit for each in judged)
