"""One client of `/api/live`: audio and verbs in, audio and events out."""

import asyncio

from backchat.devices.device import CancelRequested, HoldRequested
from backchat.devices.remote import RemoteLine
from backchat.errors import BackchatError
from backchat.servers.access import query
from backchat.servers.codec import CallParts, WireProtocol
from backchat.servers.live.clips import ClipMaker
from backchat.servers.live.codec import frame_of
from backchat.session.events import Event
from backchat.session.options import ConversationOptions
from backchat.skills.rooms.room import Room
from backchat.wire import live

MOST_FRAME_BYTES = 1 << 20  # eleven seconds of audio
_MOST_AUDIO_BURST_S = 30
_BYTES_PER_S = 4 * live.RATE
_SAVE_COST_S = 0.5  # what a verb that may write to the disk counts as
_INPUTS: dict[live.Verb, CancelRequested | HoldRequested] = {
    live.Verb.CANCEL: CancelRequested(),
    live.Verb.HOLD: HoldRequested(held=True),
    live.Verb.RELEASE: HoldRequested(held=False),
}


class LiveCodec:
    def __init__(self, call: CallParts) -> None:
        self._call = call
        self._wants_phonemes = query(call.request, "phonemes") == "1"
        self._is_page = query(call.request, "page") == "1"
        self._clips = ClipMaker(call)

    async def receive(self, frame: str | bytes) -> None:
        self._call.charge_audio(len(frame) / _BYTES_PER_S)
        if isinstance(frame, bytes):
            self._call.device.receive(frame)
        elif (asked := live.asked_in(frame)) and asked.verb in _INPUTS:
            self._call.device.receive(_INPUTS[asked.verb])
        elif asked and asked.verb is live.Verb.CLIP:
            self._clips.ask(asked.what)
        elif asked:
            self._call.charge_work(_SAVE_COST_S)
            try:
                await self._change(asked)
            except BackchatError as error:
                self._call.send(live.encode("refused", verb=asked.verb.value, s=str(error)))

    async def _change(self, asked: live.Asked) -> None:
        schedule, room = self._call.conversation.schedule, self._call.options.room
        if asked.verb is live.Verb.DISMISS:
            schedule.dismiss()
        elif asked.verb is live.Verb.REMOVE:
            if schedule.entries.without(asked.what) != schedule.entries:
                await asyncio.to_thread(schedule.change, lambda entries: entries.without(asked.what))
        elif room:
            await asyncio.to_thread(self._call.engines.household.rooms.rename, room, asked.what)
            self._call.send(live.encode("room", **_described(room)))
        else:
            raise BackchatError("This call has no room to name.")

    def observe(self, event: Event) -> None:
        if frame := frame_of(event, self._wants_phonemes, self._is_page):
            self._call.send(frame)

    def play(self, pcm: bytes) -> None:
        self._call.send(pcm)


async def _open_codec(call: CallParts) -> LiveCodec:
    if room := call.options.room:
        call.send(live.ready(wake=call.conversation.wake_phrase, room=_described(room)))
    else:
        call.send(live.ready(wake=call.conversation.wake_phrase))
    return LiveCodec(call)


def _described(room: Room) -> dict[str, object]:
    return {"name": room.name, "household": room.is_household}


LIVE = WireProtocol(
    RemoteLine(),
    lambda _, trusted: ConversationOptions(trusted=trusted),
    _open_codec,
    MOST_FRAME_BYTES,
    _MOST_AUDIO_BURST_S,
)
