"""The events of one Realtime response, from `response.created` to `response.done`."""

import json
from collections.abc import Callable
from typing import Any, Literal

from backchat.brain.brain import ReplyStats, ToolCall
from backchat.servers.realtime.audio import PCM_BYTES_PER_S, AudioEncoder
from backchat.servers.realtime.items import ItemList, ItemRecord
from backchat.session.events import End, TurnReport
from backchat.wire.realtime import CallItem, ItemContent, Json, MessageItem, SessionConfig, new_id

Emit = Callable[..., None]  # takes an event's type, then its fields by name
CancelReason = Literal["turn_detected", "client_cancelled"]

_FAILURE = {"type": "server_error", "code": "reply_failed", "message": "the server's log has the cause"}


class ResponseWriter:
    def __init__(
        self, config: SessionConfig, metadata: dict[str, str] | None, items: ItemList, emit: Emit
    ) -> None:
        self.id = new_id("resp")
        self.question: ItemRecord | None = None  # the spoken turn that it answers
        self.message: ItemRecord | None = None
        self.is_playing = False
        self.has_calls = False
        self.is_cancelled = False  # by the client, which wants no more of it
        self.truncated_at_ms: int | None = None
        self.end: End | None = None
        self.report: TurnReport | None = None
        self._config = config
        self._metadata = metadata
        self._items = items
        self._emit = emit
        self._encoder = AudioEncoder(config.audio.output.format)
        self._outputs: list[ItemRecord] = []
        self._text = ""
        self._sent_ms = 0.0
        emit("response.created", response=self._resource("in_progress"))

    def add_audio(self, pcm: bytes) -> None:
        if self._config.speaks and not self.is_cancelled:
            self._sent_ms += 1000 * len(pcm) / PCM_BYTES_PER_S
            if encoded := self._encoder.encode(pcm):
                self._emit("response.output_audio.delta", **self._content_place(), delta=encoded)

    def add_text(self, text: str) -> None:
        if not self.is_cancelled:
            kind = "output_audio_transcript" if self._config.speaks else "output_text"
            self._emit(f"response.{kind}.delta", **self._content_place(), delta=text)
            self._text += text

    def add_call(self, call: ToolCall) -> None:
        item = CallItem(call.name, arguments="", call_id=call.id)
        record = self._open_item(item)
        self.has_calls = True
        item.arguments = json.dumps(dict(call.arguments), ensure_ascii=False)
        place = self._place(record) | {"item_id": record.id, "call_id": call.id}
        self._emit("response.function_call_arguments.delta", **place, delta=item.arguments)
        self._emit("response.function_call_arguments.done", **place, name=call.name, arguments=item.arguments)
        item.status = "completed"
        self._close_item(record)

    def close(self, reason: CancelReason) -> None:
        """Send `response.done`. `reason` is reported only if the reply did not reach its end."""
        is_whole = self.end is not None and not self.end.cancelled and not self.is_cancelled
        if self.message:
            self._close_message(self.message, is_whole)
        if self.report and self.report.failed:
            resource = self._resource("failed", error=_FAILURE)
        elif is_whole:
            resource = self._resource("completed")
        else:
            resource = self._resource("cancelled", reason="client_cancelled" if self.is_cancelled else reason)
        self._emit("response.done", response=resource | {"usage": self._usage()})

    def _close_message(self, record: ItemRecord, is_whole: bool) -> None:
        assert isinstance(record.item, MessageItem)
        place = self._content_place()
        if self._config.speaks:
            record.item.content = [ItemContent("output_audio", transcript=self._text)]
            self._emit("response.output_audio.done", **place)
            self._emit("response.output_audio_transcript.done", **place, transcript=self._text)
        else:
            record.item.content = [ItemContent("output_text", text=self._text)]
            self._emit("response.output_text.done", **place, text=self._text)
        self._emit("response.content_part.done", **place, part=self._part())
        record.item.status = "completed" if is_whole else "incomplete"
        self._close_item(record)
        self._remember(record, is_whole)

    def _remember(self, record: ItemRecord, is_whole: bool) -> None:
        """Store what to tell the brain of this reply, for when the history is rebuilt from the items."""
        if not (self.end and self.report):
            return
        record.own_results = [result for result in self.report.results if not self._is_item(result.call)]
        if self.end.withdrawn or self.report.failed:
            return
        record.said = (self._text,) if self._text else ()
        record.was_cut = not is_whole
        if self._config.speaks:
            record.clause_ends_ms = [(text, 1000 * end_s) for text, end_s in self.report.clause_ends_s]
            if self.truncated_at_ms is not None:
                record.keep_heard(self.truncated_at_ms)
            elif not is_whole:
                record.keep_heard(self._sent_ms)

    def _is_item(self, call: ToolCall) -> bool:
        return any(isinstance(each.item, CallItem) and each.item.call_id == call.id for each in self._outputs)

    def _content_place(self) -> Json:
        """The message is added only once there is something in it, since a reply may be only a call."""
        is_new = self.message is None
        self.message = self.message or self._open_item(MessageItem("assistant", []))
        place = self._place(self.message) | {"item_id": self.message.id, "content_index": 0}
        if is_new:
            self._emit("response.content_part.added", **place, part=self._part())
        return place

    def _part(self) -> Json:
        if self._config.speaks:
            return {"type": "audio", "transcript": self._text}
        return {"type": "text", "text": self._text}

    def _place(self, record: ItemRecord) -> Json:
        return {"response_id": self.id, "output_index": self._outputs.index(record)}

    def _open_item(self, item: MessageItem | CallItem) -> ItemRecord:
        item.id = new_id("item")
        item.object = "realtime.item"
        item.status = "in_progress"
        record = ItemRecord(item)
        self._items.add(record)
        self._outputs.append(record)
        self._emit("response.output_item.added", **self._place(record), item=item)
        self._emit("conversation.item.added", previous_item_id=self._items.id_before(record), item=item)
        return record

    def _close_item(self, record: ItemRecord) -> None:
        self._emit("response.output_item.done", **self._place(record), item=record.item)
        if record in self._items:  # the client may have deleted it meanwhile
            self._emit(
                "conversation.item.done", previous_item_id=self._items.id_before(record), item=record.item
            )

    def _resource(self, status: str, **details: Any) -> Json:
        output = self._config.audio.output
        return {
            "object": "realtime.response",
            "id": self.id,
            "status": status,
            "status_details": {"type": status, **details} if details else None,
            "output": [record.item for record in self._outputs],
            "output_modalities": ["audio" if self._config.speaks else "text"],
            "audio": {"output": {"format": output.format, "voice": output.voice_name}},
            "metadata": self._metadata,
        }

    def _usage(self) -> Json:
        stats = self.report.stats if self.report else ReplyStats()
        input_tokens = stats.cached_tokens + stats.prompt_tokens
        return {
            "input_tokens": input_tokens,
            "output_tokens": stats.reply_tokens,
            "total_tokens": input_tokens + stats.reply_tokens,
            "input_token_details": {"cached_tokens": stats.cached_tokens},
            "output_token_details": {"text_tokens": stats.reply_tokens},
        }
