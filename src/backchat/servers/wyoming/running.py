"""A conversation on a thread of its own, whose microphone is whatever the server gives it."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress

from backchat.assistant import Engines
from backchat.conversation.conversation import Conversation
from backchat.devices.speakerless import SpeakerlessDevice
from backchat.session.events import Event, Observer
from backchat.session.options import ConversationOptions
from backchat.system.workers import in_own_thread


class RunningConversation:
    """Make it on the event loop, where `on_event` is then called. Always `close` it."""

    def __init__(
        self,
        engines: Engines,
        device: SpeakerlessDevice,
        options: ConversationOptions,
        observers: Iterable[Observer] = (),
        on_event: Observer = lambda _: None,
    ) -> None:
        loop = asyncio.get_running_loop()

        def forward(event: Event) -> None:
            with suppress(RuntimeError):  # the server has stopped
                loop.call_soon_threadsafe(on_event, event)

        # Making it may wait for a place in the brain, so that too happens off the loop.
        self._made = in_own_thread(
            "opening", lambda: Conversation(engines, device, observers, options, wire=forward)
        )
        self.ended = asyncio.wrap_future(in_own_thread("conversation", lambda: self._made.result().run()))

    async def conversation(self) -> Conversation:
        return await asyncio.shield(asyncio.wrap_future(self._made))

    async def close(self) -> None:
        self._made.add_done_callback(_stop_if_made)
        await asyncio.wait([self.ended])
        # Mark it as retrieved; whoever needed the conversation has already had the error.
        self.ended.exception()


def _stop_if_made(made: Future[Conversation]) -> None:
    if not made.exception():
        made.result().stop()
