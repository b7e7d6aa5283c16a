"""What every command that runs the assistant shares: loading it, and who watches its conversations."""

import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from backchat.assistant import Engines
from backchat.cli.progress import terminal_progress
from backchat.cli.start_up import show_block, start_up_block
from backchat.cli.terminal import Terminal
from backchat.cli.to_meter import to_meter
from backchat.cli.wordless import WordlessFormatter
from backchat.devices.device import Device
from backchat.models.store import Store
from backchat.servers.own_room import own_room
from backchat.session.capture import Capture
from backchat.session.events import Observer
from backchat.settings import Settings


@dataclass(frozen=True)
class Loaded:
    engines: Engines
    observers: list[Observer]
    terminal: Terminal  # which is one of them


@contextmanager
def assistant(
    settings: Settings,
    *,
    as_json: bool = False,
    rtvi_url: str | None = None,
    one_shot: bool = False,
    prints_reply: bool = False,
) -> Iterator[Loaded]:
    """A command that is not `one_shot` may run for months with its output going to a log.

    One that `prints_reply` has no voice and no client, so standard output is where its replies are given.
    """
    shows_words = one_shot or settings.cap.log
    formatter = logging.Formatter if shows_words or sys.stderr.isatty() else WordlessFormatter
    handler = logging.StreamHandler()
    handler.setFormatter(formatter("[!] %(message)s"))
    logging.basicConfig(handlers=[handler])
    if settings.verbosity >= 2:
        logging.getLogger("backchat").setLevel(logging.DEBUG)
    with ExitStack() as stack:
        observers = [stack.enter_context(to_meter(rtvi_url))] if rtvi_url else []
        store = Store(terminal_progress)
        engines = stack.enter_context(Engines(settings, store, notify=lambda s: print(s, file=sys.stderr)))
        wake = engines.hearing.wake
        terminal = Terminal(
            settings,
            wake.phrases[0] if wake else "",
            as_json=as_json,
            prints_reply=prints_reply,
            shows_words=shows_words,
        )
        stack.callback(terminal.close)
        observers.append(terminal)
        block = start_up_block(engines)
        if settings.cap.dir:
            capture = stack.enter_context(closing(Capture(settings.cap.dir, terminal)))
            observers.append(capture)
            block["cap"] = str(capture.folder)
        gc.freeze()  # a full collection over all that was loaded would hold up the audio for tens of ms
        show_block(settings, block)
        yield Loaded(engines, observers, terminal)
    if one_shot and terminal.error:
        raise terminal.error


@contextmanager
def serving_assistant(
    settings: Settings, *, as_json: bool = False, rtvi_url: str | None = None
) -> Iterator[Loaded]:
    """For a server. With --web-mic, the machine's own room converses meanwhile."""
    device = own_device(settings) if settings.web.mic else None  # so that it is refused before any load
    with ExitStack() as stack:
        loaded = stack.enter_context(assistant(settings, as_json=as_json, rtvi_url=rtvi_url))
        if device:
            stack.enter_context(own_room(loaded.engines, device, loaded.observers))
            show_block(settings, {"dev": device.traits.name})
        yield loaded


def own_device(settings: Settings) -> Device:
    if settings.dev.service:
        from backchat.devices.service.device import ServiceDevice

        return ServiceDevice(settings.dev.service)
    from backchat.devices.soundcard.device import SoundCard

    return SoundCard(settings.dev.in_, settings.dev.out)
