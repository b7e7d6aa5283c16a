"""The handle by which a program runs a conversation and takes part in it."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import replace

from backchat.assistant import Engines
from backchat.audio.samples import Audio
from backchat.brain.history import History
from backchat.conversation.observers import Broadcast, GuardedObserver
from backchat.devices.device import Device
from backchat.errors import BackchatError
from backchat.session import inputs
from backchat.session.events import Event, Observer, TurnReport
from backchat.session.options import ConversationOptions
from backchat.skills.schedule import Schedule
from backchat.system.workers import in_own_thread

MOST_TEXT_CHARACTERS = 20_000  # over twenty minutes of speech


class Conversation:
    """Any thread may call its methods, also before `run`.

    Each observer gets the events on a thread of its own. On a device that is faster than real time, they are
    called on the conversation's thread, whose clock waits for them.

    `wire` is for a protocol's codec, which needs its events in step with the device's audio. It is called on
    the conversation's thread, so it must not block, and an exception in it ends the conversation.
    """

    def __init__(
        self,
        engines: Engines,
        device: Device,
        observers: Iterable[Observer] = (),
        options: ConversationOptions | None = None,
        *,
        wire: Observer | None = None,
    ) -> None:
        self._engines = engines
        self._realtime = device.traits.realtime
        self._observers = list(observers)
        self._listeners: list[Observer] = [wire] if wire else []
        self._session = engines.open_session(device, options or ConversationOptions(), self._emit)

    @property
    def history(self) -> History:
        return self._session.history

    @property
    def schedule(self) -> Schedule:
        return self._session.schedule

    @property
    def wake_phrase(self) -> str | None:
        """None if this conversation needs none."""
        return self._session.wake_phrase

    @property
    def quiet_s(self) -> float:
        """How long neither side has made a sound."""
        return self._session.quiet_s

    def run(self) -> None:
        """Until the device hangs up, its input ends and the last reply is done, or `stop` is called."""
        with ExitStack() as stack:
            if self._realtime:
                self._listeners.append(stack.enter_context(closing(Broadcast(self._observers))))
            else:
                self._listeners += map(GuardedObserver, self._observers)
            self._session.run()

    async def events(self) -> AsyncIterator[Event]:
        """Run the conversation on a thread, and give its events. Closing the iterator stops it."""
        loop = asyncio.get_running_loop()
        queue: asyncio.Queue[Event | None] = asyncio.Queue()

        def forward(event: Event) -> None:
            loop.call_soon_threadsafe(queue.put_nowait, event)

        self._listeners.append(forward)
        running = asyncio.wrap_future(in_own_thread("conversation", self.run))
        running.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            while (event := await queue.get()) is not None:
                yield event
        finally:
            self.stop()
            await running

    def say(self, text: str) -> Future[TurnReport]:
        """Announce `text` once nobody has the floor. The user can interrupt it."""
        return self._request(inputs.Say(_checked(text)))

    def send_text(self, text: str) -> Future[TurnReport]:
        """Have `text` answered as if it had been said, once nobody has the floor."""
        return self._request(inputs.SendText(_checked(text)))

    def configure(self, options: ConversationOptions) -> None:
        """Change the options from the next exchange on. The language and the history cannot be changed.

        It may load a voice. If it raises `BackchatError`, nothing has changed.
        """
        options = replace(options, lang=self._session.setup.options.lang)
        self.submit(inputs.Reconfigure(self._engines.set_up(options)))

    def play(self, audio: Audio) -> None:
        """A sound at the device's rate."""
        self.submit(inputs.PlaySound(audio))

    def stop(self, after_reply: bool = False) -> None:
        self.submit(inputs.Stop(after_reply))

    def submit(self, item: inputs.SessionInput) -> None:
        self._session.submit(item)

    def _request(self, request: inputs.FloorRequest) -> Future[TurnReport]:
        self.submit(request)
        return request.report

    def _emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)


def _checked(text: str) -> str:
    if not text.strip():
        raise BackchatError("the text is empty")
    if len(text) > MOST_TEXT_CHARACTERS:
        raise BackchatError(
            f"the text has {len(text):,} characters, and the most is {MOST_TEXT_CHARACTERS:,}"
        )
    return text.strip()
