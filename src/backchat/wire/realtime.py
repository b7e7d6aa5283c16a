"""What a client of OpenAI's Realtime API may send, and the session and items that both sides write.

A field that is not declared here is ignored, so that a client may ask for what only OpenAI has.
"""

import secrets
from contextlib import suppress
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

PATH = "/v1/realtime"
PCM_RATE = 24_000
G711_RATE = 8_000
MOST_APPENDED_BYTES = 15 << 20  # of audio in one event, as the API allows
MOST_EVENT_BYTES = 21 << 20  # that much as base64, and the rest of its event

Json = dict[str, Any]
ItemId = Annotated[str, Meta(min_length=1, max_length=128)]
ItemStatus = Literal["in_progress", "completed", "incomplete"]

# Where the retired beta protocol had these, ignoring them would garble the audio or the turns.
_BETA_FIELDS = {"modalities", "voice", "input_audio_format", "output_audio_format", "turn_detection"}
_GROUPS = {"audio", "input", "output"}  # an update to one of these changes only the members that it names
_NULL_TURNS_OFF = {"turn_detection", "transcription"}


class BadEvent(Exception):
    """A client's mistake. It is answered with an `error` event, and changes nothing."""

    def __init__(self, message: str, code: str = "invalid_value") -> None:
        super().__init__(message)
        self.code = code


class PcmFormat(Struct, frozen=True, tag="audio/pcm"):
    rate: Literal[24_000] = 24_000


class MuLawFormat(Struct, frozen=True, tag="audio/pcmu"):
    pass


class ALawFormat(Struct, frozen=True, tag="audio/pcma"):
    pass


WireFormat = PcmFormat | MuLawFormat | ALawFormat


class TurnDetection(Struct, frozen=True):
    type: Literal["server_vad", "semantic_vad"] = "server_vad"
    create_response: bool = True
    interrupt_response: bool = True
    idle_timeout_ms: Annotated[int, Meta(ge=0, lt=2**53)] | None = None


class TranscriptionConfig(Struct, frozen=True):
    model: str = "backchat"


class CustomVoice(Struct, frozen=True):
    id: str


class InputConfig(Struct, frozen=True):
    format: WireFormat = PcmFormat()
    turn_detection: TurnDetection | None = TurnDetection()
    transcription: TranscriptionConfig | None = TranscriptionConfig()


class OutputConfig(Struct, frozen=True):
    format: WireFormat = PcmFormat()
    voice: str | CustomVoice = "default"
    speed: Annotated[float, Meta(ge=0.25, le=2)] = 1.0

    @property
    def voice_name(self) -> str:
        return self.voice if isinstance(self.voice, str) else self.voice.id


class AudioConfig(Struct, frozen=True):
    input: InputConfig = InputConfig()
    output: OutputConfig = OutputConfig()


class FunctionTool(Struct, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=128)]
    type: Literal["function"] = "function"
    description: str | None = None
    parameters: Json | None = None


class NamedFunction(Struct, frozen=True):
    name: str
    type: Literal["function"] = "function"


class SessionConfig(Struct, frozen=True):
    type: Literal["realtime"] = "realtime"
    model: str = "backchat"
    instructions: str = ""
    output_modalities: Annotated[tuple[Literal["text", "audio"], ...], Meta(min_length=1)] = ("audio",)
    audio: AudioConfig = AudioConfig()
    tools: tuple[FunctionTool, ...] = ()
    tool_choice: Literal["auto", "none", "required"] | NamedFunction = "auto"

    @property
    def speaks(self) -> bool:
        return "audio" in self.output_modalities

    @property
    def offered_tools(self) -> tuple[FunctionTool, ...]:
        if isinstance(self.tool_choice, NamedFunction):
            return tuple(tool for tool in self.tools if tool.name == self.tool_choice.name)
        return () if self.tool_choice == "none" else self.tools

    def updated(self, changes: Json) -> "SessionConfig":
        """Whatever `changes` leaves out stays as it is."""
        if beta := _BETA_FIELDS & changes.keys():
            raise BadEvent(f"'{min(beta)}' belongs to the beta protocol; see 'audio'", "unknown_parameter")
        changes = without_mcp_tools(changes)
        try:
            return msgspec.convert(_merged(msgspec.to_builtins(self), changes), SessionConfig)
        except (msgspec.ValidationError, RecursionError) as error:
            raise BadEvent(str(error)) from None


def without_mcp_tools(changes: Json) -> Json:
    """The update without its `mcp` tools. OpenAI calls such a tool's server itself, and Backchat does not."""
    kept = dict(changes)
    if isinstance(tools := changes.get("tools"), list):
        kept["tools"] = [tool for tool in tools if not _is_mcp(tool)]
    if _is_mcp(changes.get("tool_choice")):
        kept["tool_choice"] = "none"
    return kept


def _is_mcp(tool: object) -> bool:
    return isinstance(tool, dict) and tool.get("type") == "mcp"


def _merged(current: Json, changes: Json) -> Json:
    merged = dict(current)
    for key, value in changes.items():
        if isinstance(value, dict):
            merged[key] = _merged(current.get(key, {}) if key in _GROUPS else {}, value)
        elif value is not None or key in _NULL_TURNS_OFF:
            merged[key] = value
    return merged


CONTENT_TYPES = {
    "user": ("input_text", "input_audio", "input_image"),
    "assistant": ("output_text", "output_audio"),
    "system": ("input_text",),
}


class ItemContent(Struct, omit_defaults=True):
    type: Literal["input_text", "input_audio", "input_image", "output_text", "output_audio"]
    text: str | None = None
    audio: bytes | None = None
    transcript: str | None = None
    image_url: str | None = None


class _Item(Struct, kw_only=True):
    id: ItemId | None = None
    object: str | None = None
    status: ItemStatus | None = None


class MessageItem(_Item, tag="message"):
    role: Literal["user", "assistant", "system"]
    content: list[ItemContent]


class CallItem(_Item, tag="function_call"):
    name: str
    arguments: str
    call_id: ItemId | None = None


class CallOutputItem(_Item, tag="function_call_output"):
    call_id: ItemId
    output: str


Item = MessageItem | CallItem | CallOutputItem


class UpdateSession(Struct, tag="session.update"):
    session: Json


class AppendAudio(Struct, tag="input_audio_buffer.append"):
    audio: bytes


class CommitAudio(Struct, tag="input_audio_buffer.commit"):
    pass


class ClearAudio(Struct, tag="input_audio_buffer.clear"):
    pass


class CreateItem(Struct, tag="conversation.item.create"):
    item: Item
    previous_item_id: str | None = None


class RetrieveItem(Struct, tag="conversation.item.retrieve"):
    item_id: ItemId


class TruncateItem(Struct, tag="conversation.item.truncate"):
    item_id: ItemId
    audio_end_ms: Annotated[int, Meta(ge=0, lt=2**53)]


class DeleteItem(Struct, tag="conversation.item.delete"):
    item_id: ItemId


class CreateResponse(Struct, tag="response.create"):
    response: Json | None = None


class CancelResponse(Struct, tag="response.cancel"):
    response_id: str | None = None


ControlEvent = (
    UpdateSession
    | CommitAudio
    | ClearAudio
    | CreateItem
    | RetrieveItem
    | TruncateItem
    | DeleteItem
    | CreateResponse
    | CancelResponse
)
ClientEvent = AppendAudio | ControlEvent
_DECODER: msgspec.json.Decoder[ClientEvent] = msgspec.json.Decoder(ClientEvent)


class _Identified(Struct):
    event_id: str | None = None


def parse_client_event(frame: str | bytes) -> ClientEvent:
    try:
        return _DECODER.decode(frame)
    except msgspec.ValidationError as error:
        raise BadEvent(str(error)) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise BadEvent("an event is one JSON object", "invalid_json") from None


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


def server_event(kind: str, **fields: Any) -> str:
    """Bytes become base64."""
    return msgspec.json.encode({"type": kind, "event_id": new_id("event"), **fields}).decode()


def error_event(error: BadEvent, frame: str | bytes) -> str:
    """An `error` event, with the id of the client's event that caused it, if that had one."""
    event_id = None
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        event_id = msgspec.json.decode(frame, type=_Identified).event_id
    details = {
        "type": "invalid_request_error",
        "code": error.code,
        "message": str(error),
        "event_id": event_id,
    }
    return server_event("error", error=details)
