"""The events by which a Realtime client learns of the user's speech, and the item that it becomes."""

from dataclasses import dataclass

from backchat.brain.brain import Part
from backchat.servers.realtime.items import ItemList, ItemRecord
from backchat.servers.realtime.response import Emit
from backchat.wire.realtime import ItemContent, MessageItem, new_id


@dataclass(frozen=True)
class _OpenSpeech:
    item_id: str
    start_ms: int
    interrupted: bool  # it cut a reply


class SpeechWriter:
    def __init__(self, items: ItemList, emit: Emit) -> None:
        self.open: _OpenSpeech | None = None
        self.commits = 0
        self._items = items
        self._emit = emit

    def start(self, start_ms: int, interrupted: bool) -> None:
        """Nothing happens if it has started already."""
        if not self.open:
            self.open = _OpenSpeech(new_id("item"), start_ms, interrupted)
            self._emit(
                "input_audio_buffer.speech_started", item_id=self.open.item_id, audio_start_ms=start_ms
            )

    def stop(self, end_ms: int) -> _OpenSpeech:
        speech = self.open
        assert speech
        self.open = None
        end_ms = max(end_ms, speech.start_ms)
        self._emit("input_audio_buffer.speech_stopped", item_id=speech.item_id, audio_end_ms=end_ms)
        return speech

    def finish(self, end_ms: int, said: Part | None) -> ItemRecord:
        """End the open speech, and commit it as a turn.

        `said` is None if its audio will be filled in later.
        """
        speech = self.stop(end_ms)
        return self.commit(said, max(0, end_ms - speech.start_ms) / 1000, speech.item_id)

    def commit(self, said: Part | None, duration_s: float, item_id: str) -> ItemRecord:
        content = ItemContent("input_audio")
        item = MessageItem("user", [content], id=item_id, object="realtime.item", status="completed")
        record = ItemRecord(item, (said,) if said else ())
        self._items.add(record)
        self.commits += 1
        previous = {"previous_item_id": self._items.id_before(record)}
        self._emit("input_audio_buffer.committed", **previous, item_id=item_id)
        self._emit("conversation.item.added", **previous, item=item)
        if isinstance(said, str):
            content.transcript = said
        self._emit("conversation.item.done", **previous, item=item)
        if isinstance(said, str):
            self._emit(
                "conversation.item.input_audio_transcription.completed",
                item_id=item_id,
                content_index=0,
                transcript=said,
                usage={"type": "duration", "seconds": duration_s},
            )
        return record
