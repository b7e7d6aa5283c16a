"""Fits a recording that is too long for the context into it, so that the answer can draw on all of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from backchat.ask.source import Reporter, clock
from backchat.ask.visible import visible_reply
from backchat.brain.brain import Brain, Message, Part, Speech
from backchat.brain.budget import estimate_tokens
from backchat.errors import BackchatError

# Ten minutes, which takes 38 MB, and as much again for each copy that is made to send it.
LONGEST_SPEECH_TOKENS = 15_000
_STAMP_TOKENS = 8
_NOTES_IN_A_PART = 4  # a note is at most a quarter of its part, so each round shortens the whole
_TOKENS_PER_WORD = 2  # generous, so that a model that runs over is still not cut
_LEAST_PART_TOKENS = 128  # a few sentences
_TAKE_NOTES = (
    "\n\nThat is one part of a long recording. This request will be answered later, from notes alone: "
    "{question}\n\nWrite the notes on this part, in at most {words} words. Keep whatever bears on the "
    "request, with names and numbers exactly as they are given, and add nothing. The answer may be in "
    "another part: if nothing here bears on the request, say only what this part is about."
)


class Coverage(Enum):
    """Whether some passages are a whole recording, notes on it, or excerpts from it."""

    WHOLE = auto()
    NOTES = auto()
    EXCERPTS = auto()


@dataclass(frozen=True)
class Passage:
    start_s: float
    content: str | Speech

    @property
    def stamp(self) -> str:
        return f"[{clock(self.start_s)}] "


def total_tokens(passages: Sequence[Passage]) -> int:
    return estimate_tokens(passage.content for passage in passages) + _STAMP_TOKENS * len(passages)


class Shortener(Protocol):
    def shorten(
        self, path: Path, passages: Iterable[Passage], room_tokens: int
    ) -> tuple[list[Passage], Coverage]: ...


class NoteTaker:
    """Has the brain read a part at a time and take notes, and then notes on the notes until they fit."""

    def __init__(self, brain: Brain, question: str, turn_tokens: int, reporter: Reporter) -> None:
        self._brain, self._question, self._reporter = brain, question, reporter
        self._part_tokens = min(turn_tokens - estimate_tokens([_TAKE_NOTES, question]), LONGEST_SPEECH_TOKENS)
        self._has_cut_a_note = False

    def shorten(
        self, path: Path, passages: Iterable[Passage], room_tokens: int
    ) -> tuple[list[Passage], Coverage]:
        if self._part_tokens < _LEAST_PART_TOKENS:
            raise BackchatError(f"there is no room to read {path} in parts; raise --llm-ctx")
        self._has_cut_a_note = False
        usual_tokens = self._part_tokens // _NOTES_IN_A_PART
        notes = [self._note(path, part, usual_tokens) for part in self._parts(passages)]
        self._reporter.notify(
            f"{path}: too long for the context, so it was read in {len(notes)} parts and answered from "
            "notes; raise --llm-ctx to read more at once"
        )
        while total_tokens(notes) > room_tokens:
            parts = list(self._parts(notes))
            most_tokens = min(usual_tokens, room_tokens) if len(parts) == 1 else usual_tokens
            notes = [self._note(path, part, most_tokens) for part in parts]
        if self._has_cut_a_note:
            self._reporter.notify(
                f"{path}: some notes ran too long and were cut, so the answer may miss things"
            )
        return notes, Coverage.NOTES

    def _parts(self, passages: Iterable[Passage]) -> Iterator[list[Passage]]:
        """Group the passages into parts.

        A short passage at a boundary goes in both, in case a fact spans it.
        """
        part: list[Passage] = []
        for passage in passages:
            if total_tokens([passage]) > self._part_tokens:
                raise BackchatError("half a minute of this sound does not fit the context; raise --llm-ctx")
            if total_tokens([*part, passage]) > self._part_tokens:
                yield part
                overlap = part[-1:]
                is_short = total_tokens([*overlap, passage]) <= self._part_tokens // _NOTES_IN_A_PART
                part = overlap if is_short else []
            part.append(passage)
        yield part

    def _note(self, path: Path, part: list[Passage], most_tokens: int) -> Passage:
        """The brain's note on one part. With its timestamp, it takes at most `most_tokens`."""
        most_tokens -= _STAMP_TOKENS
        self._reporter.progress(f"the model is reading {path.name} from {clock(part[0].start_s)}", None)
        turn: list[Part] = (
            ["Audio transcript of the provided clip:"] if isinstance(part[0].content, str) else []
        )
        for passage in part:
            turn += [f" {passage.stamp}", passage.content]
        turn.append(_TAKE_NOTES.format(question=self._question, words=most_tokens // _TOKENS_PER_WORD))
        self._reporter.turn(turn)
        reply = visible_reply(self._brain, [Message("user", tuple(turn))], most_tokens=most_tokens)
        self._has_cut_a_note |= reply.was_cut
        if not reply.text.strip():
            raise BackchatError(f"the model wrote no notes on {path} from {clock(part[0].start_s)}")
        return Passage(part[0].start_s, _start_of(reply.text, most_tokens))


def _start_of(text: str, most_tokens: int) -> str:
    text = " ".join(text.split())
    while estimate_tokens([text]) > most_tokens:
        text = text[: len(text) * 9 // 10]
    return text
