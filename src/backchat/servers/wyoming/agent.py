"""The conversation agent: a transcript in, a reply out.

Each request comes on a new connection, so conversations are kept between requests under Home Assistant's id.
The server cannot send anything unless it is asked, so it cannot ring. It hands a new timer to Home Assistant
instead.
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
from wyoming import event as wire
from wyoming import handle, intent

from backchat.assistant import Engines
from backchat.brain.brain import Outcome
from backchat.devices.speakerless import SpeakerlessDevice
from backchat.dialogue.decision import BRAIN, CONTROL
from backchat.errors import BackchatError
from backchat.servers.wyoming.peer import BoundedText, Peer, fields
from backchat.servers.wyoming.running import RunningConversation
from backchat.session.events import Observer, TurnReport
from backchat.session.options import ConversationOptions
from backchat.skills.parsing.durations import HOUR_S, MINUTE_S

_REPLY_S = 60.0  # including the wait for a place
_KEPT_S = 300.0  # as long as Home Assistant keeps a conversation
_OPTIONS = ConversationOptions(speaks=False, trusted=False)
# The skills that this agent offers, because they store nothing and need no speaker. A request for any other
# skill is handed back to Home Assistant, so that the brain cannot pretend to carry it out.
_OFFERED = {BRAIN, CONTROL, "clock", "convert", "decline", "library", "maths", "words"}
_HANDED_BACK = "Home Assistant didn't understand that one. Try other words."
_NOT_HERE = {
    "timer": "Home Assistant keeps the timers, and didn't understand that one. Try other words.",
    "alarm": "I can't ring alarms or reminders through Home Assistant.",
    "notes": "I can't keep notes through Home Assistant.",
    CONTROL: "I can't change my voice through Home Assistant.",
}


class _Context(msgspec.Struct):
    conversation_id: BoundedText | None = None


class _Said(msgspec.Struct):
    text: BoundedText
    context: _Context | None = None


@dataclass
class _Kept:
    running: RunningConversation
    used_at: float = field(default_factory=time.monotonic)


class PipelineAgent:
    """Keeps up to `--web-sessions` conversations. A new one replaces the one that has been idle longest."""

    def __init__(self, engines: Engines, observers: Sequence[Observer]) -> None:
        self._engines, self._observers = engines, observers
        self._places = asyncio.Semaphore(engines.settings.web.sessions)
        self._idle: dict[str, _Kept] = {}  # the longest idle first
        self._busy_count = 0

    async def answer(self, peer: Peer, request: wire.Event) -> None:
        said = fields(request, _Said)
        conversation_id = said.context.conversation_id if said.context else None
        try:
            async with asyncio.timeout(_REPLY_S), self._places:
                report = await self._exchange(conversation_id, said.text)
        except TimeoutError:
            raise BackchatError("the reply took too long") from None
        await peer.send(self._reply(report))

    async def forget_old(self) -> None:
        old = [key for key, kept in self._idle.items() if time.monotonic() - kept.used_at > _KEPT_S]
        await asyncio.gather(*(self._idle.pop(key).running.close() for key in old))

    async def close(self) -> None:
        idle, self._idle = self._idle, {}
        await asyncio.gather(*(kept.running.close() for kept in idle.values()))

    async def _exchange(self, conversation_id: str | None, text: str) -> TurnReport:
        self._busy_count += 1
        running = None
        try:
            running = await self._take(conversation_id)
            conversation = await running.conversation()
            report = await asyncio.wrap_future(conversation.send_text(text))
            # A conversation that has set a timer or the like is not kept, since it would go on to speak of it
            # as if it were real.
            if conversation_id and conversation_id not in self._idle and not _changed_its_own(report):
                self._idle[conversation_id], running = _Kept(running), None
            return report
        finally:
            self._busy_count -= 1
            if running:
                await running.close()

    async def _take(self, conversation_id: str | None) -> RunningConversation:
        if conversation_id and (kept := self._idle.pop(conversation_id, None)):
            return kept.running
        if self._busy_count + len(self._idle) > self._engines.settings.web.sessions:
            await self._idle.pop(next(iter(self._idle))).running.close()
        return RunningConversation(
            self._engines, SpeakerlessDevice("Home Assistant"), _OPTIONS, self._observers
        )

    def _reply(self, report: TurnReport) -> wire.Eventable:
        if report.failed:
            return handle.NotHandled(report.said)
        if timer := _new_timer(report):
            return timer
        asks = report.said.rstrip().endswith("?")
        asks_for_a_timer = asks and report.by == "timer"
        if _changed_its_own(report) or not (report.by in _OFFERED or asks_for_a_timer):
            return handle.NotHandled(self._refusal(report.by))
        return handle.Handled(report.said, continue_conversation=asks)

    def _refusal(self, by: str) -> str:
        lang = self._engines.settings.lang
        if lang != "en":
            from backchat.skills.grammar import load_grammar

            if grammar := load_grammar(lang, frozenset()):
                return grammar.error("no_intent")
        return _NOT_HERE.get(by, _HANDED_BACK)


def _changed_its_own(report: TurnReport) -> bool:
    """Whether the exchange changed something that cannot work here, such as a timer or the voice's volume."""
    changes_voice = any(result.call.name in ("control.volume", "control.speed") for result in report.results)
    return changes_voice or (bool(report.results) and report.by not in _OFFERED)


def _new_timer(report: TurnReport) -> intent.Intent | None:
    if [(result.call.name, result.outcome) for result in report.results] != [("timer.start", Outcome.DONE)]:
        return None
    arguments = report.results[0].call.arguments
    hours, rest_s = divmod(round(arguments["seconds"]), HOUR_S)
    minutes, seconds = divmod(rest_s, MINUTE_S)
    slots = {"hours": hours, "minutes": minutes, "seconds": seconds, "name": arguments.get("name")}
    entities = [intent.Entity(name, value) for name, value in slots.items() if value]
    # Braces are removed, because Home Assistant runs the text as a template.
    return intent.Intent("HassStartTimer", entities, text=report.said.replace("{", ""))
