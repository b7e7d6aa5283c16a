"""A conversation on a thread of its own, whose microphone is whatever the server gives it."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress

from backchat.assistant import Engines
from backchat.audio.samples import HEARING_RATE, Audio, silence
from backchat.conversation.conversation import Conversation
from backchat.devices.device import Block, DeviceTraits, Input, InputEnded
from backchat.session.events import Event, Observer
from backchat.session.options import ConversationOptions
from backchat.system.workers import in_own_thread


class PipelineDevice:
    """It has no speaker: Home Assistant asks for speech apart, and its satellite cancels the echo."""

    def __init__(self, needs_wake_phrase: bool = False) -> None:
        self.traits = DeviceTraits("Home Assistant", HEARING_RATE, always_awake=not needs_wake_phrase)
        self._inbox: deque[Input] = deque()
        self._wake: Callable[[], None] = lambda: None
        self._given_samples = self._read_samples = 0

    @property
    def unread_s(self) -> float:
        return (self._given_samples - self._read_samples) / HEARING_RATE

    @property
    def read_s(self) -> float:
        return self._read_samples / HEARING_RATE

    def hear(self, audio: Audio) -> None:
        self._given_samples += len(audio)
        self._inbox.append(Block(audio, silence(len(audio))))
        self._wake()

    def end_input(self) -> None:
        self._inbox.append(InputEnded())
        self._wake()

    def open(self, wake: Callable[[], None]) -> None:
        self._wake = wake

    def read(self) -> list[Input]:
        inputs = [self._inbox.popleft() for _ in range(len(self._inbox))]
        self._read_samples += sum(len(item.mic) for item in inputs if isinstance(item, Block))
        return inputs

    def room(self) -> int:
        return HEARING_RATE

    def play(self, audio: Audio) -> None:
        pass

    def unplayed(self) -> int:
        return 0

    def dropouts(self) -> int:
        return 0

    def close(self) -> None:
        pass


class RunningConversation:
    """Make it on the event loop, where `on_event` is then called. Always `close` it."""

    def __init__(
        self,
        engines: Engines,
        device: PipelineDevice,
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
        self.ended.exception()  # whoever needed the conversation has been told of it already


def _stop_if_made(made: Future[Conversation]) -> None:
    if not made.exception():
        made.result().stop()
