"""Text to speech, whole or streamed, by the same synthesiser as a conversation's replies."""

import asyncio
from contextlib import suppress
from functools import partial

import msgspec
from wyoming import audio, tts
from wyoming import event as wire

from backchat.assistant import Engines
from backchat.audio.samples import to_pcm16
from backchat.errors import BackchatError
from backchat.language import language_for
from backchat.models.catalogue import voice_entry
from backchat.servers.wyoming.peer import MOST_TEXT_CHARACTERS, BoundedText, Peer, fields
from backchat.system.workers import Jobs
from backchat.voice.synthesiser import Synthesiser

_WIDTH, _CHANNELS = 2, 1


class _VoiceChoice(msgspec.Struct):
    name: BoundedText | None = None


class _Speaking(msgspec.Struct):
    text: BoundedText = ""
    voice: _VoiceChoice | None = None


async def synthesize(engines: Engines, peer: Peer, request: wire.Event, default_name: str) -> None:
    """`request` is `synthesize`, or the `synthesize-start` of a stream."""
    said = fields(request, _Speaking)
    name = said.voice.name if said.voice and said.voice.name != default_name else None
    speech = await _SpokenText.begin(engines, peer, name)
    try:
        if tts.Synthesize.is_type(request.type):
            await speech.finish(said.text)
            return
        # The whole text is also sent as `synthesize`, for servers that cannot stream. That event is ignored
        # here.
        while not tts.SynthesizeStop.is_type((event := await peer.receive()).type):
            if tts.SynthesizeChunk.is_type(event.type):
                await speech.add(fields(event, _Speaking).text)
        await speech.finish()
        await peer.send(tts.SynthesizeStopped())
    finally:
        speech.cancel()


class _SpokenText:
    def __init__(
        self, peer: Peer, synthesiser: Synthesiser, jobs: Jobs, stepped: asyncio.Event, rate: int
    ) -> None:
        self._peer = peer
        self._synthesiser = synthesiser
        self._jobs = jobs
        self._stepped = stepped
        self._rate = rate
        self._characters = 0
        self._sent_samples = 0

    @classmethod
    async def begin(cls, engines: Engines, peer: Peer, name: str | None) -> "_SpokenText":
        settings, worker = engines.settings, engines.scheduler.voice
        language = language_for(name.partition("_")[0] if name and voice_entry(name) else settings.lang)
        prepared = await asyncio.wrap_future(worker.call(lambda: engines.voices.get(name, language)))
        if not prepared.voice:
            raise BackchatError("there is no voice, since Backchat was started with --tts-off")
        loop, stepped = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # the server has stopped
                loop.call_soon_threadsafe(stepped.set)

        jobs, rate = Jobs(wake), prepared.voice.rate
        submit = partial(jobs.submit, worker)
        synthesiser = Synthesiser(
            prepared.voice, language, prepared.leveller(), submit, rate, speed=settings.tts.speed
        )
        await peer.send(audio.AudioStart(rate, _WIDTH, _CHANNELS))
        return cls(peer, synthesiser, jobs, stepped, rate)

    async def add(self, text: str) -> None:
        self._characters += len(text)
        if self._characters > MOST_TEXT_CHARACTERS:
            raise BackchatError(f"a text to speak may have at most {MOST_TEXT_CHARACTERS:,} characters")
        self._synthesiser.feed(text)
        await self._send_what_can_be_said()

    async def finish(self, text: str = "") -> None:
        await self.add(text)
        self._synthesiser.end_text()
        await self._send_what_can_be_said()
        await self._peer.send(audio.AudioStop())

    def cancel(self) -> None:
        self._jobs.cancel_all()

    async def _send_what_can_be_said(self) -> None:
        synthesiser = self._synthesiser
        while True:
            synthesiser.advance(len(synthesiser.track))
            if synthesiser.failure:
                raise BackchatError(synthesiser.failure)
            if len(rendered := synthesiser.track.audio[self._sent_samples :]):
                self._sent_samples += len(rendered)
                await self._peer.send(audio.AudioChunk(self._rate, _WIDTH, _CHANNELS, to_pcm16(rendered)))
            if not self._jobs.busy:
                return
            await self._stepped.wait()
            self._stepped.clear()
            self._jobs.deliver()
