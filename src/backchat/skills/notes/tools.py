"""The tools that keep and forget notes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

import msgspec

from backchat.errors import BackchatError
from backchat.household.records import Note, Notes, new_id
from backchat.household.store import EntryStore
from backchat.skills.tooling import NoArguments, typed_tool
from backchat.skills.wording import ONLY_FOR_NOW, counted
from backchat.tools.tool import Effects

KEEP, FORGET, CLEAR = "notes.keep", "notes.forget", "notes.clear"
_MOST_NOTES = 2000  # with more, the search before each answer would begin to be heard


class _Keep(msgspec.Struct):
    text: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=1000)]
    instead_of: str = ""
    at: Annotated[float, msgspec.Meta(ge=0, le=1e11)] = 0.0  # when it was first kept, if it is being put back


class _Forget(msgspec.Struct):
    text: str


def quote(text: str) -> str:
    return f'"{text}."'


class NoteTools:
    def __init__(
        self,
        store: EntryStore[Notes],
        are_saved: bool,
        now: Callable[[], float],
        on_change: Callable[[Sequence[Note]], None] = lambda _: None,
    ) -> None:
        self._store, self._are_saved, self._now, self._on_change = store, are_saved, now, on_change
        keep = "Store the user's exact words, only if asked to remember them."
        clear = typed_tool(CLEAR, "Forget every note.", NoArguments, self._clear, Effects.CONFIRMED)
        self.tools = [
            typed_tool(KEEP, keep, _Keep, self._keep, Effects.ALLOWED),
            typed_tool(FORGET, "Forget the note with this text.", _Forget, self._forget, Effects.ALLOWED),
            replace(
                clear,
                question=lambda _: f"Forget your {counted(len(store.contents.notes), 'note')} for good?",
            ),
        ]

    def on_copy(self) -> "NoteTools":
        """The same tools, on notes in memory that nothing else sees."""
        return NoteTools(self._store.copy(), self._are_saved, self._now)

    def _keep(self, keep: _Keep) -> str:
        is_passing = not (self._are_saved or self._store.contents.notes)

        def edit(stored: Notes) -> Notes:
            others = [note for note in stored.notes if note.text not in (keep.text, keep.instead_of)]
            if len(others) >= _MOST_NOTES:
                raise BackchatError("I have too many notes to keep another. Ask me to forget some.")
            return Notes((*others, Note(new_id(), keep.text, keep.at or self._now())))

        self._change(edit)
        words = f"The note now says: {quote(keep.text)}" if keep.instead_of else f"Noted: {quote(keep.text)}"
        return f"{words} {ONLY_FOR_NOW}" if is_passing else words

    def _forget(self, forget: _Forget) -> str:
        def edit(stored: Notes) -> Notes:
            others = tuple(note for note in stored.notes if note.text != forget.text)
            if others == stored.notes:
                raise BackchatError("I have no such note.")
            return Notes(others)

        self._change(edit)
        return f"I've forgotten the note: {quote(forget.text)}"

    def _clear(self, _: NoArguments) -> str:
        self._change(lambda _: Notes())
        return "I've forgotten all your notes."

    def _change(self, edit: Callable[[Notes], Notes]) -> None:
        self._on_change(self._store.change(edit).notes)
