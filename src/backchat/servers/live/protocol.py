"""One client of `/api/live`: audio and verbs in, audio and events out."""

from backchat.devices.device import CancelRequested, HoldRequested
from backchat.devices.remote import RemoteLine
from backchat.servers.access import query
from backchat.servers.codec import CallParts, WireProtocol
from backchat.servers.live.codec import frame_of
from backchat.session.events import Event
from backchat.session.options import ConversationOptions
from backchat.wire import live

MOST_FRAME_BYTES = 1 << 20  # eleven seconds of audio
_MOST_AUDIO_BURST_S = 30
_BYTES_PER_S = 4 * live.RATE
_INPUTS: dict[live.Verb, CancelRequested | HoldRequested] = {
    live.Verb.CANCEL: CancelRequested(),
    live.Verb.HOLD: HoldRequested(held=True),
    live.Verb.RELEASE: HoldRequested(held=False),
}


class LiveCodec:
    def __init__(self, call: CallParts) -> None:
        self._call = call
        self._wants_phonemes = query(call.request, "phonemes") == "1"

    async def receive(self, frame: str | bytes) -> None:
        self._call.charge_audio(len(frame) / _BYTES_PER_S)
        if isinstance(frame, bytes):
            self._call.device.receive(frame)
        elif verb := live.verb_of(frame):
            self._call.device.receive(_INPUTS[verb])

    def observe(self, event: Event) -> None:
        if frame := frame_of(event, self._wants_phonemes):
            self._call.send(frame)

    def play(self, pcm: bytes) -> None:
        self._call.send(pcm)


async def _open_codec(call: CallParts) -> LiveCodec:
    call.send(live.ready(wake=call.conversation.wake_phrase))
    return LiveCodec(call)


LIVE = WireProtocol(
    RemoteLine(),
    lambda _, trusted: ConversationOptions(trusted=trusted),
    _open_codec,
    MOST_FRAME_BYTES,
    _MOST_AUDIO_BURST_S,
)
