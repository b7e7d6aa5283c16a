"""Speaks the few sentences that a room's client keeps, for when it has no server."""

import asyncio
import base64
import math
from functools import partial

from backchat.audio.samples import to_pcm16
from backchat.language import language_for
from backchat.servers.codec import CallParts
from backchat.session.events import Notice
from backchat.skills.schedule.announcements import announcement
from backchat.skills.schedule.entries import Alarm, Ringable
from backchat.voice.shaping import render
from backchat.voice.spoken import for_the_ear
from backchat.wire import live
from backchat.wire.room_client import Apology

# In other languages the client plays two falling notes.
_APOLOGIES = {
    Apology.AWAY.value: "I can't reach the server just now.",
    Apology.LOST.value: "Sorry, I lost the connection to the server.",
    Apology.NO_SNOOZE.value: "It's off. I can't snooze it, because I can't reach the server.",
}
_MOST_CHARACTERS = 200  # a longer reminder would hold up the voice, which every room shares
_COST_S = 1.0  # what a clip counts as against the client's rate
_IDLE_CHECK_S = 0.2


class ClipMaker:
    """One call's. A clip is made only while no conversation needs the engines, so it delays no reply."""

    def __init__(self, call: CallParts) -> None:
        self._call = call
        self._wanted: list[str] = []
        self._task: asyncio.Task[None] | None = None

    def ask(self, clip_id: str) -> None:
        """An apology, or the ring of the timer or alarm with that id. Anything else gets no answer."""
        self._call.charge_work(_COST_S)
        if clip_id not in self._wanted and self._text(clip_id):
            self._wanted.append(clip_id)
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._make_all())

    async def _make_all(self) -> None:
        scheduler = self._call.engines.scheduler
        while self._wanted and not self._call.is_over():
            if scheduler.others_need(self):
                await asyncio.sleep(_IDLE_CHECK_S)
                continue
            clip_id = self._wanted.pop(0)
            if not (text := self._text(clip_id)):
                continue
            try:
                pcm = await asyncio.wrap_future(scheduler.voice.call(partial(self._spoken, text)))
            except Exception as error:  # the client has a chime to fall back on
                self._call.observer(Notice("a clip for a room could not be spoken", error))
            else:
                self._call.send(live.encode("clip", id=clip_id, pcm=base64.b64encode(pcm).decode()))

    def _text(self, clip_id: str) -> str | None:
        engines = self._call.engines
        lang = engines.settings.lang
        if not engines.voices.default.voice:
            return None
        for entry in self._call.conversation.schedule.entries.pending:
            if entry.id == clip_id and entry.due_at < math.inf:
                return _ring_text(entry, lang)[:_MOST_CHARACTERS]
        return _APOLOGIES.get(clip_id) if lang == "en" else None

    def _spoken(self, text: str) -> bytes:
        engines = self._call.engines
        prepared = engines.voices.default
        assert prepared.voice
        words = for_the_ear(text, language_for(engines.settings.lang))
        return to_pcm16(render(prepared.voice, words, prepared.leveller(), live.RATE))


def _ring_text(entry: Ringable, lang: str) -> str:
    """One clip serves each of its rings, so it cannot tell the time of one that repeats by the hour."""
    if isinstance(entry, Alarm) and entry.every_s and not (entry.kind == "reminder" and entry.label):
        return f"This is your {entry.kind}."
    return announcement(entry, entry.due_at, False, lang)
