"""Keeps a model from repeating itself. A small one copies whatever is in its context.

These rules only stop a reply or ask for it again. They never choose its words.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from backchat.brain.brain import BrainTraits, Chat, Message, Part, Piece, ReplyStats
from backchat.brain.prompt import history_under_voice_prompt

_WORD = re.compile(r"[\w']+")
# A reply is a copy if it opens as an earlier one did for this many words, not counting names or the user's
# own words.
_COPIED_WORDS = 4
# An identical reply of this many words is a copy too; a shorter one, such as "Got it.", may be repeated.
_COPIED_WHOLE_WORDS = 3
# A reply that repeats a run of this many words three times is in a loop, and will never end.
_LOOP_WORDS = 5
_LOOP_LAPS = 3
# So is a word that ends in the same few characters twenty times, such as 0.000..., which takes a minute to
# say.
_LOOP_IN_A_WORD = re.compile(r"(\S{1,4})\1{19}$")


def guarded(chat: Chat, traits: BrainTraits) -> Chat:
    """The chat with a `RepeatGuard`, unless its brain may act and so must never be asked twice."""
    return chat if traits.has_effects else RepeatGuard(chat, is_small=traits.small)


class RepeatGuard:
    """A reply that copies an earlier one is asked for again, without that exchange.

    A large model may be reading something back, so it is stopped only at its second copy. A small one is
    stopped at its first, and also when it loops within a reply.
    """

    def __init__(self, chat: Chat, *, is_small: bool) -> None:
        self._chat = chat
        self._is_small = is_small
        self._copied: set[str] = set()  # replies that the model is no longer shown

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        self._chat.prefill(self._shown(messages), cancelled)

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[Piece], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        self._copied &= {_text(message.parts) for message in messages}
        shown = self._shown(messages)
        watch = ReplyWatch(_copyable_replies(shown), _text(shown[-1].parts), on_text, is_small=self._is_small)
        stats = self._chat.reply(shown, watch.take, lambda: watch.has_ended or cancelled())
        if cancelled():
            return stats
        watch.finish()
        if watch.copied:
            self._copied.update(watch.copied)
            return self.reply(messages, on_text, cancelled)
        return stats

    def close(self) -> None:
        self._chat.close()

    def _shown(self, messages: Sequence[Message]) -> list[Message]:
        shown: list[Message] = []
        exchange_start = 0
        for message in messages:
            if message.role == "user":
                exchange_start = len(shown)
            shown.append(message)
            if message.role == "assistant" and _text(message.parts) in self._copied:
                del shown[exchange_start:]
        return shown


class ReplyWatch:
    """Passes a reply on, but holds back its first words for as long as they could be the start of a copy."""

    def __init__(
        self, earlier_replies: Sequence[str], said: str, on_text: Callable[[Piece], None], *, is_small: bool
    ) -> None:
        self._fewest_suspects = 1 if is_small else 2
        self._ends_loops = is_small
        self._suspects = list(earlier_replies)  # those that the reply has matched so far
        self._said_words = set(_WORD.findall(said.lower()))
        self._on_text = on_text
        self._text = ""
        self._given_characters = 0
        self.copied: list[str] = []
        self.has_ended = False

    def take(self, piece: Piece) -> None:
        if self.has_ended:
            return
        if not isinstance(piece, str) or not piece:
            self._give()
            self._on_text(piece)
        elif self._ends_loops and _is_looping(self._text, piece):
            self._on_text(".")
            self.has_ended = True
        else:
            self._text += piece
            self._check_opening()

    def finish(self) -> None:
        if self.has_ended:
            return
        same = [reply for reply in self._suspects if reply == self._text.strip()]
        fewest_same = self._fewest_suspects
        if len(self._text.split()) < _COPIED_WHOLE_WORDS:
            fewest_same += 1
        if not self._given_characters and len(same) >= fewest_same:
            self.copied = same
        else:
            self._give()

    def _check_opening(self) -> None:
        opening = self._text.lstrip()
        self._suspects = [reply for reply in self._suspects if reply.startswith(opening)]
        words = _WORD.findall(opening)
        new_words = [word for word in words if word.lower() not in self._said_words]
        restates_question = len(words) > 1 and not new_words
        if self._given_characters or restates_question or len(self._suspects) < self._fewest_suspects:
            self._give()
        elif len([word for word in new_words if word.islower()]) >= _COPIED_WORDS:
            self.copied = self._suspects
            self.has_ended = True

    def _give(self) -> None:
        if held := self._text[self._given_characters :]:
            self._given_characters = len(self._text)
            self._on_text(held)


def _copyable_replies(messages: Sequence[Message]) -> list[str]:
    """The earlier replies that this one must not copy.

    The answer to a repeated question may be repeated. So may any reply under the user's own prompt, which
    might ask for the same words in every turn.
    """
    if messages[-1].role != "user":
        return []
    said = _text(messages[-1].parts)
    return [
        _text(reply.parts)
        for asked, reply in pairwise(history_under_voice_prompt(messages))
        if reply.role == "assistant" and _text(asked.parts) != said
    ]


def _text(parts: Iterable[Part]) -> str:
    return "".join(part for part in parts if isinstance(part, str))


def _is_looping(text: str, next_piece: str) -> bool:
    if not next_piece.startswith(" "):
        return bool(_LOOP_IN_A_WORD.search(text.rpartition(" ")[2]))
    words = text.lower().split()
    runs = [words[start : start + _LOOP_WORDS] for start in range(len(words) - _LOOP_WORDS + 1)]
    return bool(runs) and text[-1].isalpha() and runs.count(runs[-1]) >= _LOOP_LAPS
