"""The tools that read and change lists, wherever they are kept."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.lists.items import matching
from backchat.skills.lists.keepers import Change, Keepers, KeptList, OwnList
from backchat.skills.lists.names import bare, called, usual_name
from backchat.skills.parsing.names import key_of
from backchat.skills.tooling import typed_tool
from backchat.skills.wording import ONLY_FOR_NOW, counted, listed, sentence
from backchat.tools.tool import Arguments, Effects

READ, ADD, REMOVE, CLEAR, UNDO = "lists.read", "lists.add", "lists.remove", "lists.clear", "lists.undo"
_MOST_READ = 20  # a longer list is for a screen
_MOST_ITEMS = 500  # on one list; with more, saving and matching would begin to be heard


class _Look(msgspec.Struct):
    list: str
    items: tuple[str, ...] = ()  # to look for
    count: bool = False


class _Add(msgspec.Struct):
    list: str
    items: tuple[str, ...] = ()


class _Remove(msgspec.Struct):
    list: str
    items: tuple[str, ...]
    done: bool = False


class _Clear(msgspec.Struct):
    list: str
    delete: bool = False


class _Undo(msgspec.Struct):
    list: str
    change: Literal["add", "remove", "clear"]


def undo_of(call: ToolCall) -> ToolCall:
    return ToolCall(UNDO, {"list": call.arguments["list"], "change": call.name.removeprefix("lists.")})


class ListTools:
    """One conversation's."""

    def __init__(self, keepers: Keepers, are_saved: bool) -> None:
        self._keepers, self._are_saved = keepers, are_saved
        # What takes back each list's latest change of each kind. Only the call itself learns what it changed.
        self._reversals: dict[tuple[str, str], Change] = {}
        clear = typed_tool(CLEAR, "Empty or delete a list.", _Clear, self._clear, Effects.CONFIRMED)
        self.tools = [
            typed_tool(READ, "Read a list, or look for items on it.", _Look, self._read, Effects.NONE),
            typed_tool(ADD, "Add to a list, such as shopping or to-do.", _Add, self._add, Effects.ALLOWED),
            typed_tool(REMOVE, "Take items off a list.", _Remove, self._remove, Effects.ALLOWED),
            replace(clear, question=self._question),
            typed_tool(UNDO, "Undo a change to a list.", _Undo, self._undo, Effects.ALLOWED),
        ]

    def on_copy(self) -> "ListTools":
        """The same tools, on lists in memory that nothing else sees."""
        copy = ListTools(replace(self._keepers, store=self._keepers.store.copy()), self._are_saved)
        copy._reversals = dict(self._reversals)
        return copy

    def find(self, name: str) -> KeptList:
        """One that there is, or else an own list that has not been started."""
        found = called(name, self._keepers.lists())
        if len(found) > 1:
            raise BackchatError(sentence(f"that could be {listed([each.title for each in found], 'or')}"))
        if not name.strip() or (not found and name.startswith("todo.")):
            raise BackchatError("I don't know of that list.")
        if not found and self._keepers.trouble:
            raise BackchatError(self._keepers.trouble)
        return found[0] if found else OwnList(self._keepers.store, usual_name(bare(name.strip())))

    def _read(self, look: _Look) -> str:
        kept = self.find(look.list)
        items = list(kept.items())
        if not items:
            return sentence(f"{kept.title} is empty")
        if look.count:
            return sentence(f"{kept.title} has {counted(len(items), 'item')}")
        if look.items:
            return _whether_on(kept, items, look.items)
        if len(items) > _MOST_READ:
            items[_MOST_READ:] = [f"{len(items) - _MOST_READ} more"]
        return sentence(f"{kept.title} has {listed(items)}")

    def _add(self, add: _Add) -> str:
        kept, is_first = self.find(add.list), not self._keepers.store.contents.names
        wanted = {key_of(text): " ".join(text.split()) for text in add.items if text.strip()}

        def edit(items: Sequence[str]) -> Change:
            present = set(map(key_of, items))
            new = [text for key, text in wanted.items() if key not in present]
            if len(items) + len(new) > _MOST_ITEMS:
                raise BackchatError(sentence(f"{kept.title} is full, so I added nothing"))
            return Change(added=new)

        added = kept.change(edit).added
        self._reversals[kept.id, "add"] = Change(removed=added, ends_list=not kept.exists)
        old = [text for text in wanted.values() if text not in added]
        if not wanted:
            words = sentence(f"you already have {kept.title}" if kept.exists else f"started {kept.title}")
        elif not added:
            words = sentence(f"{kept.title} already has {listed(old)}")
        else:
            words = f"Added {listed(added)} to {kept.title}." + (
                f" It already had {listed(old)}." if old else ""
            )
        is_passing = isinstance(kept, OwnList) and is_first and not self._are_saved
        return f"{words} {ONLY_FOR_NOW}" if is_passing else words

    def _remove(self, remove: _Remove) -> str:
        kept = self.find(remove.list)
        missing: list[str] = []

        def edit(items: Sequence[str]) -> Change:
            found = {wanted: _only_match(items, wanted) for wanted in remove.items}
            missing.extend(wanted for wanted, text in found.items() if not text)
            if not any(found.values()):
                raise BackchatError(f"I don't see {listed(missing or ['that'], 'or')} on {kept.title}.")
            return Change(removed=list(dict.fromkeys(filter(None, found.values()))), is_done=remove.done)

        removed = kept.change(edit).removed
        self._reversals[kept.id, "remove"] = Change(added=removed)
        words = f"Crossed {{}} off {kept.title}." if remove.done else f"Removed {{}} from {kept.title}."
        words = words.replace("{}", listed(removed), 1)
        return f"{words} I don't see {listed(missing, 'or')} on it." if missing else words

    def _question(self, arguments: Arguments) -> str:
        kept = self.find(arguments["list"])
        items = kept.known_items()
        verb = "Delete" if arguments.get("delete") and isinstance(kept, OwnList) else "Clear"
        size = f", with its {counted(len(items), 'item')}" if items else ""
        return f"{verb} {kept.title}{size}?"

    def _clear(self, clear: _Clear) -> str:
        kept = self.find(clear.list)
        change = kept.change(lambda items: Change(removed=items, ends_list=clear.delete or not kept.exists))
        self._reversals[kept.id, "clear"] = Change(added=change.removed)
        return f"{'Deleted' if change.ends_list else 'Cleared'} {kept.title}."

    def _undo(self, undo: _Undo) -> str:
        kept = self.find(undo.list)
        reversal = self._reversals.get((kept.id, undo.change))
        if not reversal:
            raise BackchatError("There's nothing to undo.")

        def edit(items: Sequence[str]) -> Change:
            is_left_empty = all(text in reversal.removed for text in items)
            back = [text for text in reversal.added if text not in items]
            return Change(back, reversal.removed, ends_list=reversal.ends_list and is_left_empty)

        change = kept.change(edit)
        del self._reversals[kept.id, undo.change]
        if change.removed:
            return f"Okay, I took {listed(change.removed)} back off {kept.title}."
        if change.added:
            back = listed(change.added) if len(change.added) < 4 else counted(len(change.added), "item")
            return f"Okay, I put {back} back on {kept.title}."
        return f"Okay, {kept.title} is {'gone' if change.ends_list else 'as it was'}."


def _whether_on(kept: KeptList, items: Sequence[str], wanted: Sequence[str]) -> str:
    found = {text: [items[at] for at in matching(items, text)] for text in wanted}
    present = list(dict.fromkeys(text for texts in found.values() for text in texts))
    missing = [text for text, texts in found.items() if not texts]
    if not missing:
        return f"Yes, {kept.title} has {listed(present)}."
    if present:
        return sentence(f"{kept.title} has {listed(present)}, but not {listed(missing, 'or')}")
    near = [text for text in items if any(key_of(text) & key_of(other) for other in missing)]
    but = f", but it has {listed(near[:3])}" if near else ""
    return f"I don't see {listed(missing, 'or')} on {kept.title}{but}."


def _only_match(items: Sequence[str], wanted: str) -> str:
    """Empty if there is none."""
    found = list({key_of(items[at]): items[at] for at in matching(items, wanted)}.values())
    if len(found) > 1:
        raise BackchatError(sentence(f"that could be {listed(found, 'or')}, so I left the list as it is"))
    return found[0] if found else ""
