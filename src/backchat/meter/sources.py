"""What `analyze` was given: one call or many, as recordings, sessions or captures."""

import mimetypes
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from backchat.errors import BackchatError
from backchat.meter import captures, files, journal
from backchat.meter.files import Placement
from backchat.meter.options import Options
from backchat.meter.pool import Pool
from backchat.meter.timeline import Timeline

Source = tuple[Path, ...]  # one call: a stereo file, a MIC and a BOT, or a run's folder

_DETECTION = {"mic_threshold_db", "bot_threshold_db", "speech_band", "speech_only"}
_ALSO_MEDIA = {".flac", ".m4a", ".mka", ".mkv", ".oga", ".ogg", ".opus"}  # not in every system's MIME types


def find_calls(paths: Sequence[Path]) -> list[Source]:
    """Two files are the lanes of one call, unless either holds both voices."""
    if len(paths) == 2 and not any(_is_whole_call(path) for path in paths):
        return [tuple(paths)]
    calls: dict[Path, Source] = {}  # a call that is named twice counts once
    for path in paths:
        found = _calls_in(path) if path.is_dir() else [(path,)]
        if not found:
            raise BackchatError(f"{path} holds no recording, {captures.TRANSCRIPT} or {journal.JOURNAL}")
        calls |= {source[0].resolve(): source for source in found}
    return list(calls.values())


def read_call(source: Source, chosen: dict[str, Any], placement: Placement) -> tuple[Timeline, Options]:
    """`chosen` are the options that the user gave; the rest are the defaults, or a session's own."""
    path, options = source[0], Options(**chosen)
    if len(source) == 2:
        return files.from_two_files(path, source[1], options, placement), options
    if not path.is_dir():
        return files.from_stereo(path, options, placement), options
    if placement != Placement():
        raise BackchatError(f"--offset and --swap-lanes are for recordings, and {path} is a run's folder")
    if (path / captures.TRANSCRIPT).is_file():
        options = replace(Options(echo_gate="off"), **chosen)
        return captures.from_capture(path, options), options
    if _DETECTION & chosen.keys():
        raise BackchatError("detecting again needs the audio: analyze the session's mic.wav and bot.wav")
    timeline, options = journal.from_journal(path)
    return timeline, replace(
        replace(options, max_p95_ms=None, max_wait_ms=None, max_cut_off_percent=None), **chosen
    )


def pool_calls(
    sources: Sequence[Source], chosen: dict[str, Any], placement: Placement, on_call: Callable[[str], None]
) -> Pool:
    """A call that cannot be measured costs none of the others."""
    places = [(source[0].parent if len(source) == 2 else source[0]).absolute() for source in sources]
    root = Path(os.path.commonpath([place.parent for place in places]))
    pool = Pool(root.name or str(root))
    for source, place in zip(sources, places, strict=True):
        name = str(place.relative_to(root))
        on_call(name)
        try:
            pool.add(name, *read_call(source, chosen, placement))
        except files.BotNeverSpoke as error:
            error.timeline.warn("The bot never spoke, so the user's turns count as unanswered.")
            pool.add(name, error.timeline, Options(**chosen))
        except (BackchatError, OSError) as error:
            pool.left_out.append(str(error))
    if len(pool.left_out) == len(sources):
        raise BackchatError(f"none of the {len(sources)} calls can be measured: {pool.left_out[0]}")
    return pool


def _is_whole_call(path: Path) -> bool:
    try:
        return path.is_dir() or files.holds_both_voices(path)
    except BackchatError:  # it is named when it is read, and the other file decides
        return False


def _calls_in(folder: Path) -> list[Source]:
    """The folder itself if it is one call, or else the calls in it and in the folders under it."""
    if any((folder / marker).is_file() for marker in (captures.TRANSCRIPT, journal.JOURNAL)):
        return [(folder,)]
    inside = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    recordings = [path for path in inside if _is_recording(path)]
    if [path.stem.lower() for path in recordings] in (["bot", "mic"], ["bot", "user"]):
        return [(recordings[1], recordings[0])]
    below = [path for path in inside if path.is_dir() and not path.is_symlink()]
    return [(path,) for path in recordings] + [source for path in below for source in _calls_in(path)]


def _is_recording(path: Path) -> bool:
    kind = mimetypes.guess_type(path.name)[0] or ""
    return path.is_file() and (kind.startswith(("audio/", "video/")) or path.suffix.lower() in _ALSO_MEDIA)
