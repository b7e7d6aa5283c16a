"""What every command that runs the assistant shares: loading it, and who watches its conversations."""

import gc
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from backchat.assistant import Engines
from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE
from backchat.brain.unhurried import Unhurried
from backchat.cli.progress import terminal_progress
from backchat.cli.terminal import Terminal, show_block, start_up_block
from backchat.cli.to_meter import to_meter
from backchat.models.store import Store
from backchat.session.caller import Caller
from backchat.session.capture import Capture
from backchat.session.events import Observer
from backchat.settings import Settings

_UNHURRIED_COMMIT_MS = 5000  # passes under speech save nothing when the clock waits for them


@contextmanager
def assistant(
    settings: Settings,
    *,
    as_json: bool = False,
    rtvi_url: str | None = None,
    realtime: bool = True,
    serves: bool = False,
) -> Iterator[tuple[Engines, list[Observer]]]:
    if not serves:
        settings = settings.for_one_conversation()
    if settings.verbosity >= 2:
        logging.basicConfig()
        logging.getLogger("backchat").setLevel(logging.DEBUG)
    if not realtime and settings.asr.commit_ms == Settings().asr.commit_ms:
        settings = replace(settings, asr=replace(settings.asr, commit_ms=_UNHURRIED_COMMIT_MS))
    with ExitStack() as stack:
        observers = [stack.enter_context(to_meter(rtvi_url))] if rtvi_url else []
        store = Store(terminal_progress)
        engines = stack.enter_context(Engines(settings, store, notify=lambda s: print(s, file=sys.stderr)))
        if not realtime:
            engines.brain = Unhurried(engines.brain)
        terminal = Terminal(settings, as_json, engines.wake.phrases[0] if engines.wake else "")
        observers.append(terminal)
        block = start_up_block(engines)
        if settings.cap.dir:
            capture = stack.enter_context(closing(Capture(settings.cap.dir, terminal)))
            observers.append(capture)
            block["cap"] = str(capture.folder)
        gc.freeze()  # a full collection over all that was loaded would hold up the audio for tens of ms
        show_block(settings, block)
        yield engines, observers


def hold_call(
    caller: Caller, engines: Engines, observers: list[Observer], realtime: bool, out: Path | None
) -> None:
    """`out` is opened first, to learn of a bad path at once, and keeps a call that is broken off too."""
    with out.open("wb") if out else nullcontext() as file:
        try:
            caller.call(engines, observers, realtime=realtime)
        finally:
            if file:
                write_wav(file, HEARING_RATE, caller.mic.audio[: len(caller.speaker)], caller.speaker.audio)
