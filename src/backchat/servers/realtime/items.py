"""A conversation as its Realtime client sees and edits it, and the brain's history that follows from that."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from backchat.audio.samples import HEARING_RATE
from backchat.brain.brain import Message, Outcome, Part, Speech, ToolCall, ToolResult
from backchat.wire.realtime import BadEvent, CallItem, CallOutputItem, Item, MessageItem

# Both are many times what a brain's context holds. Past either, the oldest items go.
MOST_ITEMS = 1000
MOST_CHARACTERS = 200_000
_CHARACTERS_PER_SPEECH_S = 1000  # how much a second of stored audio counts toward that limit
_CLAUSE_TAIL_MS = 150  # a clause ends in a pause, so it has been heard a little before its end


@dataclass(eq=False)
class ItemRecord:
    item: Item
    said: tuple[Part, ...] = ()  # of a message, as the brain is told it
    clause_ends_ms: Sequence[tuple[str, float]] = ()  # of a spoken reply
    was_cut: bool = False
    # Results of Backchat's own tools just before it, which the client does not see as items.
    own_results: Sequence[ToolResult] = ()

    @property
    def id(self) -> str:
        assert self.item.id
        return self.item.id

    @property
    def characters(self) -> int:
        match self.item:
            case CallItem(name=name, arguments=arguments):
                return len(name) + len(arguments)
            case CallOutputItem(output=output):
                return len(output)
        texts = sum(len(part) for part in self.said if isinstance(part, str))
        samples = sum(len(part.audio) for part in self.said if isinstance(part, Speech))
        return texts + samples * _CHARACTERS_PER_SPEECH_S // HEARING_RATE

    @property
    def is_only_pictures(self) -> bool:
        contents = self.item.content if isinstance(self.item, MessageItem) else []
        return {content.type for content in contents} == {"input_image"}

    def keep_heard(self, played_ms: float) -> None:
        """Keep the whole clauses that end within `played_ms`."""
        assert isinstance(self.item, MessageItem)
        heard = [(text, end) for text, end in self.clause_ends_ms if end <= played_ms + _CLAUSE_TAIL_MS]
        if len(heard) < len(self.clause_ends_ms) or self.was_cut:
            text = " ".join(text for text, _ in heard)
            self.clause_ends_ms = heard
            self.said = (text,) if text else ()
            self.item.content[0].transcript = text
            self.was_cut = True


class ItemList:
    def __init__(self) -> None:
        self._records: list[ItemRecord] = []

    def get(self, item_id: str, error_code: str = "item_not_found") -> ItemRecord:
        for record in reversed(self._records):
            if record.id == item_id:
                return record
        raise BadEvent(f"there is no item '{item_id}'", error_code)

    def __contains__(self, record: ItemRecord) -> bool:
        return record in self._records

    def check_new(self, record: ItemRecord) -> None:
        """Raise `BadEvent` unless this item from the client can be added."""
        item = record.item
        if any(other.id == record.id for other in self._records):
            raise BadEvent(f"there is already an item '{record.id}'", "item_create_duplicate_item_id")
        if isinstance(item, CallOutputItem) and item.call_id not in self._calls():
            raise BadEvent(f"there is no call '{item.call_id}'", "invalid_tool_call_id")
        if record.characters > MOST_CHARACTERS:
            raise BadEvent(f"an item holds at most {MOST_CHARACTERS} characters", "string_above_max_length")

    def add(self, record: ItemRecord, after_id: str | None = None) -> None:
        """At the end, unless `after_id` names an item, or is "root" for the start."""
        if after_id is None:
            index = len(self._records)
        elif after_id == "root":
            index = 0
        else:
            index = self._records.index(self.get(after_id)) + 1
        self._records.insert(index, record)
        characters = sum(each.characters for each in self._records)
        while len(self._records) > MOST_ITEMS or characters > MOST_CHARACTERS:
            others = [each for each in self._records if each is not record]
            if not others:
                return
            # A camera adds an item every second, which must not push out the talk.
            oldest = next((each for each in others if each.is_only_pictures), others[0])
            characters -= oldest.characters
            self._records.remove(oldest)

    def remove(self, record: ItemRecord) -> None:
        self._records.remove(record)

    def id_before(self, record: ItemRecord) -> str | None:
        index = self._records.index(record) if record in self._records else 0
        return self._records[index - 1].id if index else None

    @property
    def last_reply_was_cut(self) -> bool:
        replies = [record for record in self._records if _role(record.item) == "assistant"]
        return bool(replies) and replies[-1].was_cut

    def history(self) -> list[Message]:
        """The items as messages.

        A call is moved next to its output, since chat templates need them together.
        """
        calls = self._calls()
        answered = {
            record.item.call_id for record in self._records if isinstance(record.item, CallOutputItem)
        }
        messages: list[Message] = []
        for record in self._records:
            for result in record.own_results:
                messages += _call_and_result(result)
            match record.item:
                case MessageItem() if record.said:
                    messages.append(Message(_role(record.item), record.said))
                case CallItem(call_id=str(call_id)) if call_id not in answered:
                    messages.append(Message("assistant", (_tool_call(record.item),)))
                case CallOutputItem(call_id=call_id, output=output) if call_id in calls:
                    messages += _call_and_result(ToolResult(_tool_call(calls[call_id]), Outcome.DONE, output))
        return messages

    def _calls(self) -> dict[str | None, CallItem]:
        return {
            record.item.call_id: record.item for record in self._records if isinstance(record.item, CallItem)
        }


def _role(item: Item) -> Literal["user", "assistant"]:
    """Chat templates take a system message only at the start, so a system item is told as the user's."""
    return "assistant" if isinstance(item, MessageItem) and item.role == "assistant" else "user"


def _tool_call(item: CallItem) -> ToolCall:
    arguments = None
    with suppress(ValueError, RecursionError):
        arguments = json.loads(item.arguments)
    return ToolCall(item.name, arguments if isinstance(arguments, dict) else {}, item.call_id or "")


def _call_and_result(result: ToolResult) -> Iterator[Message]:
    yield Message("assistant", (result.call,))
    yield Message("tool", (result,))
