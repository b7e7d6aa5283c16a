"""The machine's own sound card, as one more room beside those that a server is serving."""

from collections.abc import Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager

from backchat.assistant import Engines
from backchat.audio.cues import training_sound
from backchat.conversation.conversation import Conversation
from backchat.devices.device import Device
from backchat.session.events import Notice, Observer
from backchat.system.workers import in_own_thread

_CLOSE_S = 3  # for the sound card's driver to end


@contextmanager
def own_room(engines: Engines, device: Device, observers: Sequence[Observer]) -> Iterator[Conversation]:
    """It converses on a thread of its own inside the `with` block. If it fails, the other rooms go on."""
    conversation = Conversation(engines, device, observers)
    if not (engines.settings.tts.off or device.traits.echo_cancelled):
        conversation.play(training_sound(device.traits.out_rate))

    def converse() -> None:
        try:
            conversation.run()
        except Exception as error:
            for observer in observers:
                observer(Notice(f"this machine's own room has stopped: {error}", error))

    running = in_own_thread("own room", converse)
    try:
        yield conversation
    finally:
        conversation.stop()
        wait([running], _CLOSE_S)
