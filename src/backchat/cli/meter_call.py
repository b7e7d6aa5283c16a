"""What `backchat meter call` says, and the line that it says it on."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from backchat.errors import BackchatError
from backchat.meter.caller import Clip, DeviceLine, Line, SocketLine, Surroundings, load_clip
from backchat.meter.caller.clips import RATE, SPEECH_RMS, make_clip
from backchat.meter.caller.script import check_turn, read_script
from backchat.meter.stored import parsed


def clips_to_say(args: Namespace) -> list[Clip]:
    """The files in their order, then each --say."""
    names = [args.first, *args.clips] if _through_devices(args) and args.first else args.clips
    turns: list[Path | str] = []
    for path in map(Path, names):
        turns += read_script(path) if path.suffix.lower() == ".txt" else [path]
    turns += map(check_turn, args.say)
    if not turns:
        raise BackchatError("give clips to play, or --say TEXT")
    spoken = _spoken([turn for turn in turns if isinstance(turn, str)], args)
    clips = [load_clip(turn) if isinstance(turn, Path) else next(spoken) for turn in turns]
    return [clip.with_pause(args.pause_ms / 1000) for clip in clips] if args.pause_ms else clips


def open_line(args: Namespace) -> Line:
    room = Surroundings(args.echo_db, args.noise, args.snr_db)
    if _through_devices(args):
        return DeviceLine(args.dev_in, args.dev_out, room)
    return SocketLine(args.first, room, key=_key(args.key_env), session=_session(args.session))


def _through_devices(args: Namespace) -> bool:
    if bool(args.dev_in) != bool(args.dev_out):
        raise BackchatError("a call through devices needs both --dev-in and --dev-out")
    if not args.dev_in and "://" not in (args.first or ""):
        raise BackchatError(
            "give a URL like ws://127.0.0.1:8927/api/live (or --dev-in and --dev-out), then clips"
        )
    return bool(args.dev_in)


def _spoken(texts: list[str], args: Namespace) -> Iterator[Clip]:
    """The voice is loaded only when the first is asked for."""
    from backchat.cli.flags import settings_from
    from backchat.cli.progress import terminal_progress
    from backchat.language import language_for
    from backchat.models.store import Store
    from backchat.voice.open import open_voice
    from backchat.voice.shaping import Leveller, render
    from backchat.voice.spoken import for_the_ear

    settings = settings_from(args)
    voice, language = open_voice(settings, Store(terminal_progress), threads=2), language_for(settings.lang)
    for text in texts:
        speech = render(voice, for_the_ear(text, language), Leveller(SPEECH_RMS), RATE)
        yield make_clip(text, np.pad(speech, RATE // 4))  # the quiet shows where its edges are


def _key(variable: str | None) -> str | None:
    """A key goes only to a server that it was named for, and never stands on the command line."""
    if variable is None:
        return None
    if not (key := os.environ.get(variable, "").strip()):
        raise BackchatError(
            "--key-env takes the name of an environment variable that holds the key; this one is not set"
        )
    return key


def _session(path: Path | None) -> dict[str, Any] | None:
    if path is None:
        return None
    try:
        settings = parsed(path.read_bytes(), dict[str, Any])
    except OSError as error:
        raise BackchatError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise BackchatError(f"{path} is not a JSON object ({error})") from None
    whole_event = settings.get("type") == "session.update" and isinstance(settings.get("session"), dict)
    return settings["session"] if whole_event else settings
