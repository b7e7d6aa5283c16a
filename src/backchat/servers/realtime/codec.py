"""Takes a Realtime client's events, in the order in which they come."""

import asyncio
from typing import Any, assert_never

import msgspec
from websockets.http11 import Request

from backchat.brain.brain import Part
from backchat.devices.device import HoldRequested
from backchat.devices.remote import RemoteLine
from backchat.errors import BackchatError, Cancelled
from backchat.servers.access import query
from backchat.servers.codec import CallParts, WireProtocol
from backchat.servers.realtime.audio import PCM_BYTES_PER_S, AudioDecoder
from backchat.servers.realtime.dialogue import Dialogue, ResponseRequest
from backchat.servers.realtime.items import ItemRecord
from backchat.servers.realtime.options import PreparedConfig, first_config, prepare
from backchat.servers.realtime.recording import hear_recording
from backchat.session import inputs
from backchat.session.events import Event, Notice
from backchat.session.options import ConversationOptions
from backchat.turns.timings import Timings
from backchat.wire import realtime as wire
from backchat.wire.realtime import BadEvent, CallItem, Json, MessageItem, SessionConfig

_LONGEST_BUFFER_S = Timings.longest_turn_ms // 1000
_CLOSING_SILENCE = bytes(PCM_BYTES_PER_S * 3 // 10)  # enough for a turn to pause
_MOST_AUDIO_BURST_S = wire.MOST_APPENDED_BYTES / PCM_BYTES_PER_S  # clients send whole recordings at once
# How many seconds of work each event is charged against the client's rate limit. Any event but an append may
# rebuild the history.
_LEAST_EDIT_S = 0.02
_EDIT_BYTES_PER_S = 100_000
_PARSED_BYTES_PER_S = 10_000_000
_RESPONSE_FIELDS = ("instructions", "output_modalities", "tools", "tool_choice", "audio")


class RealtimeCodec:
    def __init__(self, call: CallParts, session: PreparedConfig) -> None:
        self._call = call
        self._session_id = wire.new_id("sess")
        native_ears = call.engines.profile.ears == "native"
        self._dialogue = Dialogue(call.conversation, session, self._emit, native_ears)
        self._decoder = AudioDecoder(session.config.audio.input.format)
        self._buffer = bytearray()  # awaiting the client's commit, when turn detection is off
        self._heard_bytes = 0
        self._notices: set[str] = set()
        self._emit_session("session.created")

    def play(self, pcm: bytes) -> None:
        self._dialogue.play(pcm)

    def observe(self, event: Event) -> None:
        self._dialogue.observe(event, self._heard_ms)

    async def receive(self, frame: str | bytes) -> None:
        self._call.charge_work(len(frame) / _PARSED_BYTES_PER_S)
        try:
            event = wire.parse_client_event(frame)
            if isinstance(event, wire.AppendAudio):
                await self._append(event.audio)
            else:
                text_bytes = len(frame) - _media_bytes(event)
                self._call.charge_work(max(_LEAST_EDIT_S, text_bytes / _EDIT_BYTES_PER_S))
                await self._take(event)
        except BadEvent as error:
            self._call.charge_work(_LEAST_EDIT_S)
            self._call.send(wire.error_event(error, frame))

    @property
    def _config(self) -> SessionConfig:
        return self._dialogue.session.config

    @property
    def _heard_ms(self) -> int:
        return self._heard_bytes * 1000 // PCM_BYTES_PER_S

    async def _take(self, event: wire.ControlEvent) -> None:
        match event:
            case wire.UpdateSession(changes):
                await self._update(changes)
            case wire.CommitAudio() if self._config.audio.input.turn_detection:
                await self._end_turn()
            case wire.CommitAudio():
                await self._commit_buffer()
            case wire.ClearAudio():
                await self._clear()
                self._emit("input_audio_buffer.cleared")
            case wire.CreateItem(item, previous_item_id):
                await self._create_item(item, previous_item_id)
            case wire.RetrieveItem(item_id):
                record = self._dialogue.items.get(item_id, "item_retrieve_invalid_item_id")
                self._emit("conversation.item.retrieved", item=record.item)
            case wire.TruncateItem(item_id, audio_end_ms):
                self._truncate(item_id, audio_end_ms)
            case wire.DeleteItem(item_id):
                self._dialogue.delete(self._dialogue.items.get(item_id, "item_delete_invalid_item_id"))
                self._emit("conversation.item.deleted", item_id=item_id)
            case wire.CreateResponse(fields):
                self._dialogue.request_response(await self._response_request(fields or {}))
            case wire.CancelResponse(response_id):
                self._dialogue.cancel_response(response_id)
            case _:
                assert_never(event)

    async def _update(self, changes: Json) -> None:
        before = self._config
        session = await self._prepared(changes)
        after = session.config
        if after.audio.input.format != before.audio.input.format:
            self._decoder = AudioDecoder(after.audio.input.format)
        if bool(after.audio.input.turn_detection) != bool(before.audio.input.turn_detection):
            await self._clear()
        if after.tools and not before.tools and not self._call.engines.brain.traits.calls_tools:
            self._notify_once("a Realtime client has offered tools, and this brain cannot call any")
        self._dialogue.configure(session)
        self._emit_session("session.updated")

    async def _prepared(self, changes: Json) -> PreparedConfig:
        config = self._config.updated(changes)
        if wire.without_mcp_tools(changes) != changes:
            self._notify_once(
                "a Realtime client's `mcp` tools are ignored; name their servers in the settings"
            )
        return await prepare(config, self._dialogue.session.setup.options, self._call.engines)

    async def _append(self, data: bytes) -> None:
        pcm = self._decoder.decode(data)
        self._call.charge_audio(len(pcm) / PCM_BYTES_PER_S)
        if not self._config.audio.input.turn_detection:
            self._keep(pcm)
        else:
            self._hear(pcm)
            if self._dialogue.is_idle_too_long(self._heard_ms):
                await asyncio.wrap_future(self._call.device.all_heard())  # the latest audio may hold speech
                self._dialogue.prompt_if_idle(self._heard_ms)

    def _hear(self, pcm: bytes) -> None:
        self._heard_bytes += len(pcm)
        self._call.device.receive(pcm)

    def _keep(self, pcm: bytes) -> None:
        """Buffer audio until the client commits. If the buffer is full, the oldest audio is dropped."""
        self._buffer += pcm
        excess_samples = (len(self._buffer) - _LONGEST_BUFFER_S * PCM_BYTES_PER_S) // 2
        del self._buffer[: max(0, 2 * excess_samples)]

    async def _commit_buffer(self) -> None:
        if len(self._buffer) < 2:
            raise BadEvent("the audio buffer is empty", "input_audio_buffer_commit_empty")
        said = await self._words_of(bytes(self._buffer))
        duration_s = len(self._buffer) / PCM_BYTES_PER_S
        self._buffer.clear()
        self._dialogue.speech.commit(said, duration_s, wire.new_id("item"))
        self._dialogue.items_changed()

    async def _end_turn(self) -> None:
        """With turn detection on, a commit only says that there is no need to wait for more."""
        speech, device = self._dialogue.speech, self._call.device
        commits = speech.commits
        device.receive(HoldRequested(held=True))
        device.receive(_CLOSING_SILENCE)
        device.receive(HoldRequested(held=False))
        await asyncio.wrap_future(device.all_heard())
        if speech.commits == commits and not speech.open:
            raise BadEvent("the audio buffer holds no speech", "input_audio_buffer_commit_empty")

    async def _clear(self) -> None:
        self._buffer.clear()
        if self._config.audio.input.turn_detection and self._heard_bytes:
            device = self._call.device
            device.receive(HoldRequested(held=True))
            device.receive(_CLOSING_SILENCE)  # otherwise the end of the speech would open another turn
            await asyncio.wrap_future(device.all_heard())
            self._call.conversation.submit(inputs.AbandonTurn())
            # Otherwise releasing the hold might end the turn first.
            await asyncio.wrap_future(device.all_heard())
            device.receive(HoldRequested(held=False))

    async def _words_of(self, pcm: bytes) -> Part:
        try:
            return await hear_recording(pcm, self._call.engines, self._call.is_over)
        except Cancelled:  # the call is over
            return ""
        except BackchatError as error:
            self._call.observer(Notice(f"could not transcribe: {error}"))
            raise BadEvent("the audio could not be transcribed", "transcription_failed") from None

    async def _create_item(self, item: wire.Item, previous_item_id: str | None) -> None:
        items = self._dialogue.items
        item.id = item.id or wire.new_id("item")
        item.object = "realtime.item"
        item.status = "completed"
        if isinstance(item, CallItem):
            item.call_id = item.call_id or wire.new_id("call")
        record = ItemRecord(item, await self._said_in(item) if isinstance(item, MessageItem) else ())
        items.check_new(record)
        items.add(record, previous_item_id)
        for kind in ("added", "done"):
            self._emit(f"conversation.item.{kind}", previous_item_id=items.id_before(record), item=item)
        if not record.is_only_pictures:  # a camera's frames must not disturb the turn that is being heard
            self._dialogue.items_changed()

    async def _said_in(self, item: MessageItem) -> tuple[Part, ...]:
        """Audio and pictures are not kept in the item, so that acknowledging it does not send them back."""
        said: list[Part] = []
        for content in item.content:
            if content.type not in wire.CONTENT_TYPES[item.role]:
                allowed = " or ".join(wire.CONTENT_TYPES[item.role])
                raise BadEvent(f"the content of a message of the {item.role}'s is {allowed}")
            part: Part = content.text or content.transcript or ""
            if content.audio and not part and item.role == "user":
                pcm = AudioDecoder(self._config.audio.input.format).decode(content.audio)
                self._call.charge_audio(len(pcm) / PCM_BYTES_PER_S)
                part = await self._words_of(pcm)
                content.transcript = part if isinstance(part, str) else None
            if content.type == "input_image":  # not an error, because Pipecat stops listening after one
                self._notify_once("a Realtime client sends pictures, which the brain is not shown")
            content.audio = content.image_url = None
            if part:
                said += ["\n", part] if said else [part]
        return tuple(said)

    def _truncate(self, item_id: str, audio_end_ms: int) -> None:
        record = self._dialogue.items.get(item_id, "item_truncate_invalid_item_id")
        if not (isinstance(record.item, MessageItem) and record.item.role == "assistant"):
            raise BadEvent("only the assistant's audio can be truncated", "unsupported_content_type")
        self._emit("conversation.item.truncated", item_id=item_id, content_index=0, audio_end_ms=audio_end_ms)
        self._dialogue.truncate(record, audio_end_ms)

    async def _response_request(self, fields: Json) -> ResponseRequest:
        if fields.get("conversation") not in (None, "auto") or fields.get("input") is not None:
            raise BadEvent("responses outside the conversation are not supported", "unsupported_parameter")
        try:
            metadata = msgspec.convert(fields.get("metadata"), dict[str, str] | None)
        except msgspec.ValidationError as error:
            raise BadEvent(f"metadata: {error}") from None
        changes = {key: fields[key] for key in _RESPONSE_FIELDS if key in fields}
        if self._config.updated(changes) == self._config:
            return ResponseRequest(None, metadata)
        return ResponseRequest(await self._prepared(changes), metadata)

    def _notify_once(self, text: str) -> None:
        if text not in self._notices:
            self._notices.add(text)
            self._call.observer(Notice(text))

    def _emit_session(self, kind: str) -> None:
        session = msgspec.to_builtins(self._config) | {"object": "realtime.session", "id": self._session_id}
        self._emit(kind, session=session)

    def _emit(self, kind: str, **fields: Any) -> None:
        self._call.send(wire.server_event(kind, **fields))


def _media_bytes(event: wire.ControlEvent) -> int:
    """How much of its frame is audio or pictures."""
    if not (isinstance(event, wire.CreateItem) and isinstance(event.item, MessageItem)):
        return 0
    return sum(len(part.audio or b"") * 4 // 3 + len(part.image_url or "") for part in event.item.content)


def _options(request: Request, trusted: bool) -> ConversationOptions:
    """An agent's builder expects every turn to reach the agent, so the skills and the home are opt-in."""
    if query(request, "skills") == "1":
        return ConversationOptions(trusted=trusted)
    return ConversationOptions(skills=False, trusted=False)


async def _open_codec(call: CallParts) -> RealtimeCodec:
    session = await prepare(first_config(call.engines), call.options, call.engines)
    return RealtimeCodec(call, session)


# Realtime clients are less punctual than an audio thread, so they get a longer lead. That does not slow an
# interruption, since they drop what they have queued.
_LINE = RemoteLine(has_reference=False, streams_always=False, lead_s=0.12)
REALTIME = WireProtocol(_LINE, _options, _open_codec, wire.MOST_EVENT_BYTES, _MOST_AUDIO_BURST_S)
