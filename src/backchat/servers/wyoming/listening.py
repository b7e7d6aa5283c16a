"""Speech to text, and the wake phrase. A conversation that only listens decides when each has been heard."""

import asyncio
from collections.abc import Coroutine
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta
from wyoming import asr, audio, wake
from wyoming import event as wire

from backchat.assistant import Engines
from backchat.audio.resample import Resampler
from backchat.audio.samples import HEARING_RATE, Audio, from_pcm16, silence
from backchat.devices.speakerless import SpeakerlessDevice
from backchat.errors import BackchatError
from backchat.servers.wyoming.peer import Peer, fields
from backchat.servers.wyoming.running import RunningConversation
from backchat.session.events import Dismissed, EndOfUtterance, Event, Heard, Notice, PhaseChanged, Wake
from backchat.session.options import ConversationOptions
from backchat.turns.phases import Phase

# Home Assistant leaves it to this server to end the turn, so the server must also give up when nobody speaks.
_NO_SPEECH_S = 8.0
_LONGEST_TURN_S = 60.0
_LAST_WORDS_S = 30.0  # for the transcript, once the audio has ended
_MOST_UNREAD_S = 2.0  # a client that sends faster than it can be heard is made to wait
_BLOCK_S = 0.02
# A conversation ends a turn early, and takes that back if the user carries on. A transcript cannot be taken
# back, so it waits longer than the pause that people leave between two phrases.
_FINAL_PAUSE_S = 0.45
# This much silence is added at once when the audio ends, so that the pause need not be waited for.
_HEAD_START_S = 0.3


class _AudioFormat(msgspec.Struct, frozen=True):
    rate: Annotated[int, Meta(ge=8000, le=192_000)]
    width: Literal[1, 2, 3, 4]
    channels: Literal[1, 2]


class _Stamped(msgspec.Struct):
    timestamp: int | None = None


class AudioInput:
    """The audio of one request, at 16 kHz."""

    def __init__(self, peer: Peer, first: wire.Event) -> None:
        self.timestamp_ms: int | None = None  # the client's own, of the latest chunk
        self._peer = peer
        self._waiting: wire.Event | None = first
        self._format: _AudioFormat | None = None
        self._resampler: Resampler | None = None
        self._converter = audio.AudioChunkConverter(width=2)

    async def next_block(self) -> Audio | None:
        """None once the client has ended it."""
        while True:
            event, self._waiting = self._waiting or await self._peer.receive(), None
            if audio.AudioStop.is_type(event.type):
                return None
            if audio.AudioChunk.is_type(event.type) and event.payload:
                return self._decode(event, event.payload)

    def _decode(self, event: wire.Event, payload: bytes) -> Audio:
        said = fields(event, _AudioFormat)
        if self._format is None:
            self._format = said
            self._resampler = None if said.rate == HEARING_RATE else Resampler(said.rate, HEARING_RATE)
        if said != self._format:
            raise BackchatError("the audio's format changed on the way")
        if len(payload) % (said.width * said.channels):
            raise BackchatError("a chunk of audio ends inside a sample")
        self.timestamp_ms = fields(event, _Stamped).timestamp
        chunk = self._converter.convert(audio.AudioChunk(said.rate, said.width, said.channels, payload))
        # The library's own mix adds the channels, which clips loud stereo.
        samples = np.reshape(from_pcm16(chunk.audio), (-1, said.channels)).mean(axis=1)
        return self._resampler.process(samples) if self._resampler else samples


class _Listening:
    """Feeds one conversation, until it has heard the wake phrase or a whole turn, or the audio is over."""

    def __init__(self, engines: Engines, options: ConversationOptions, *, awaits_phrase: bool) -> None:
        self.is_talking = False
        self.notice = ""
        self.phrases: list[str] = []  # of the turn
        self._speech_end_s = 0.0
        self._found: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._device = SpeakerlessDevice("Home Assistant", needs_wake_phrase=awaits_phrase)
        self._running = RunningConversation(engines, self._device, options, on_event=self._note)

    @property
    def heard_s(self) -> float:
        return self._device.read_s

    async def until_heard(self, feeding: Coroutine[Any, Any, None]) -> bool:
        """False if the audio ended first."""
        task = asyncio.create_task(feeding)
        endings: list[asyncio.Future[Any]] = [task, self._found, self._running.ended]
        try:
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            for finished in (task, self._running.ended):
                if finished.done() and not self._found.done():
                    finished.result()
            return self._found.done()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def hear(self, block: Audio) -> None:
        self._end_if_final()
        self._device.hear(block)
        while self._device.unread_s > _MOST_UNREAD_S:
            await asyncio.sleep(_BLOCK_S)

    async def hear_the_end(self) -> None:
        """Feed silence until the turn ends, since the conversation's clock moves only with its audio."""
        self._device.end_input()
        await self.hear(silence(round(_HEAD_START_S * HEARING_RATE)))
        for _ in range(round(_LAST_WORDS_S / _BLOCK_S)):
            await asyncio.sleep(_BLOCK_S)
            await self.hear(silence(round(_BLOCK_S * HEARING_RATE)))
        raise BackchatError("the transcriber took too long")

    async def close(self) -> None:
        await self._running.close()

    def _note(self, event: Event) -> None:
        match event:
            case Wake() if not self._found.done():
                self._found.set_result(None)
            case EndOfUtterance():
                self._speech_end_s = event.speech_end_ms / 1000
            case Heard(words) | Dismissed(words) if words:
                self.phrases.append(words)
            case PhaseChanged(phase):
                self.is_talking = phase is Phase.LISTENING
            case Notice(text):
                self.notice = text
        self._end_if_final()

    def _end_if_final(self) -> None:
        has_paused = not self.is_talking and self.heard_s - self._speech_end_s >= _FINAL_PAUSE_S
        if self.phrases and has_paused and not self._found.done():
            self._found.set_result(None)


async def transcribe(engines: Engines, peer: Peer, source: AudioInput, lang: str | None) -> None:
    """The transcript is sent when the turn ends, which is usually before the audio does."""
    # Nothing is answered, so no tool can be called. The skills and the home stay on to give the transcriber
    # their words and names.
    options = ConversationOptions(lang=lang, answers=False, speaks=False)
    listening = _Listening(engines, options, awaits_phrase=False)

    async def feed() -> None:
        while (block := await source.next_block()) is not None:
            await listening.hear(block)
            is_silent = listening.heard_s > _NO_SPEECH_S and not listening.is_talking
            if is_silent or listening.heard_s > _LONGEST_TURN_S:
                break
        await listening.hear_the_end()

    try:
        await listening.until_heard(feed())
        if listening.notice and not listening.phrases:
            raise BackchatError(listening.notice)
        await peer.send(asr.Transcript(" ".join(listening.phrases), language=lang or engines.settings.lang))
    finally:
        await listening.close()


async def detect(engines: Engines, peer: Peer, source: AudioInput, name: str) -> None:
    """A detection for each wake phrase, until the audio ends."""
    options = ConversationOptions(answers=False, speaks=False, skills=False, trusted=False)
    has_ended = has_woken = False

    async def feed(listening: _Listening) -> None:
        nonlocal has_ended
        while (block := await source.next_block()) is not None:
            await listening.hear(block)
        has_ended = True
        await listening.hear_the_end()

    while not has_ended:
        listening = _Listening(engines, options, awaits_phrase=True)
        try:
            if await listening.until_heard(feed(listening)):
                has_woken = True
                await peer.send(wake.Detection(name, source.timestamp_ms))
        finally:
            await listening.close()
    if not has_woken:
        await peer.send(wake.NotDetected())
