"""The two protocols in which the caller talks to an agent over a WebSocket."""

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from backchat.audio.samples import Audio, to_pcm16
from backchat.errors import BackchatError
from backchat.meter.caller.loudspeaker import Loudspeaker

Message = str | bytes
Send = Callable[[Message], None]

_REALTIME_RATE = 24_000
_LONGEST_COMPLAINT = 300


class Rates(NamedTuple):
    to_agent: int
    from_agent: int


class AgentDialect(ABC):
    rates: Rates

    @abstractmethod
    def speak(self, mic: Audio, played: Audio) -> None:
        """Send a block of the microphone, beside what the loudspeaker played meanwhile."""

    @abstractmethod
    def listen(self, message: Message, loudspeaker: Loudspeaker) -> None: ...


def open_dialect(
    agent: str, send: Send, receive: Callable[[], Message], session: dict[str, Any] | None
) -> AgentDialect:
    """A server's first message says which protocol it speaks. `session` configures a Realtime one."""
    match _parse(receive()):
        case {
            "t": "ready",
            "in_rate": int(in_rate),
            "out_rate": int(out_rate),
            "channels": 1 | 2 as channels,
        }:
            if session is not None:
                raise BackchatError(f"--session is for a Realtime server, and {agent} speaks /api/live")
            if 8000 <= min(in_rate, out_rate) <= max(in_rate, out_rate) <= 192_000:
                return _LiveDialect(send, Rates(in_rate, out_rate), channels)
        case {"type": "session.created", "session": dict(created)}:
            send(json.dumps({"type": "session.update", "session": _session_update(created, session or {})}))
            while (event := _parse(receive())).get("type") != "session.updated":
                if event.get("type") == "error":
                    raise BackchatError(f"{agent} refused the session: {_complaint(event)}")
            return _RealtimeDialect(send)
        case {"type": "error"} as event:
            raise BackchatError(f"{agent} refused the call: {_complaint(event)}")
    raise BackchatError(
        f"{agent} is not an /api/live or Realtime server: it sent no usable `ready` or `session.created`"
    )


class _LiveDialect(AgentDialect):
    def __init__(self, send: Send, rates: Rates, channels: int) -> None:
        self.rates, self._send, self._channels = rates, send, channels

    def speak(self, mic: Audio, played: Audio) -> None:
        self._send(to_pcm16(np.stack([mic, played][: self._channels], axis=1)))

    def listen(self, message: Message, loudspeaker: Loudspeaker) -> None:
        if isinstance(message, bytes):
            loudspeaker.play(message)
            return
        match _parse(message):
            case {"t": "start"}:
                loudspeaker.begin_reply()
            case {"t": "heard", "s": str(words)}:
                loudspeaker.note_heard(words)
            case {"t": "txt", "s": str(words)}:
                loudspeaker.note_said(words)
            case {"t": "end", "cancelled": cancelled} if cancelled:
                loudspeaker.cancel_reply()
            case {"t": "end"}:
                loudspeaker.end_reply()


class _RealtimeDialect(AgentDialect):
    """OpenAI's Realtime API, as released or in its beta's names. It behaves as that API's clients do."""

    rates = Rates(_REALTIME_RATE, _REALTIME_RATE)

    def __init__(self, send: Send) -> None:
        self._send = send
        self._item_id: object = None  # of the audio that came last
        self._item_s = 0.0  # how much of it has come
        self._cut = False  # the reply was talked over, so what is still on its way is not played

    def speak(self, mic: Audio, played: Audio) -> None:
        audio = base64.b64encode(to_pcm16(mic)).decode()
        self._send(json.dumps({"type": "input_audio_buffer.append", "audio": audio}))

    def listen(self, message: Message, loudspeaker: Loudspeaker) -> None:
        match event := _parse(message):
            case {"type": "response.created"}:
                self._cut, self._item_id = False, None
                loudspeaker.begin_reply()
            case {"type": "response.output_audio.delta" | "response.audio.delta", "delta": str(audio)}:
                if not self._cut:
                    self._play(audio, event.get("item_id"), loudspeaker)
            case {
                "type": "response.output_audio_transcript.delta" | "response.audio_transcript.delta",
                "delta": str(words),
            }:
                loudspeaker.note_said(words)
            case {"type": "conversation.item.input_audio_transcription.completed", "transcript": str(words)}:
                loudspeaker.note_heard(words)
            case {"type": "input_audio_buffer.speech_started"} if loudspeaker.replying and not self._cut:
                self._cut_reply(loudspeaker)
            case {"type": "response.done", "response": {"status": "cancelled"}} if not self._cut:
                self._cut_reply(loudspeaker)
            case {"type": "response.done", "response": {"status": "failed", "status_details": dict(details)}}:
                loudspeaker.complaints.append(_complaint(details))
                loudspeaker.end_reply()
            case {"type": "response.done"}:
                loudspeaker.end_reply()
            case {"type": "error"}:
                loudspeaker.complaints.append(_complaint(event))

    def _play(self, audio: str, item_id: object, loudspeaker: Loudspeaker) -> None:
        try:
            pcm = base64.b64decode(audio)
        except ValueError:
            raise BackchatError("the Realtime server sent audio that is not base64") from None
        if item_id != self._item_id:
            self._item_id, self._item_s = item_id, 0.0
        self._item_s += len(pcm) / 2 / _REALTIME_RATE
        loudspeaker.play(pcm)

    def _cut_reply(self, loudspeaker: Loudspeaker) -> None:
        """Only the client knows how much was played, so it tells the server."""
        played_ms = int(1000 * max(0, self._item_s - loudspeaker.unplayed_s))
        loudspeaker.cancel_reply()
        self._cut = True
        if self._item_id is not None:
            cut = {"item_id": self._item_id, "content_index": 0, "audio_end_ms": played_ms}
            self._send(json.dumps({"type": "conversation.item.truncate", **cut}))


def _session_update(created: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """The user's settings, in the one audio format. The server's own turn detection is kept if it has any."""
    detection = {"turn_detection": {"type": "server_vad"}}
    if created.get("type") != "realtime":  # the beta
        formats = {"input_audio_format": "pcm16", "output_audio_format": "pcm16"}
        return ({} if created.get("turn_detection") else detection) | wanted | formats
    pcm = {"format": {"type": "audio/pcm", "rate": _REALTIME_RATE}}
    if _inside(created, "audio", "input").get("turn_detection"):
        detection = {}
    audio = {
        "input": detection | _inside(wanted, "audio", "input") | pcm,
        "output": _inside(wanted, "audio", "output") | pcm,
    }
    return wanted | {"type": "realtime", "audio": audio}


def _inside(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _complaint(event: dict[str, Any]) -> str:
    error = _inside(event, "error")
    return repr(str(error.get("message") or error.get("code") or "no reason given")[:_LONGEST_COMPLAINT])


def _parse(message: Message) -> dict[str, Any]:
    try:
        event = json.loads(message)
    except (ValueError, RecursionError):
        return {}
    return event if isinstance(event, dict) else {}
