"""`backchat replay`: a conversation with files as the caller."""

import argparse
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path

from backchat.cli.flags import add_settings, settings_from, within
from backchat.errors import BackchatError
from backchat.settings.load import read_text

# There is no device to choose, and a file needs no wake phrase.
SETTINGS = [
    "",
    "llm",
    "sys",
    "mtp",
    "skills",
    "home",
    "weather",
    "tts",
    "aec",
    "asr",
    "vad",
    "kwd",
    "fup",
    "brg",
    "nod",
    "cap",
]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="one turn each, in any format and rate")
    add("--text", metavar="FILE", help="typed turns, one a line; a blank line starts afresh; - is stdin")
    add("--fast", action="store_true", help="as fast as the engines allow; no latency is reported")
    add("--out", type=Path, metavar="WAV", help="save the call: the caller left, the assistant right")
    add(
        "--cancel-after",
        type=within(int, 0, 600_000),
        metavar="MS",
        help="cut every reply this long after it begins",
    )
    add("--json", action="store_true", help="print events as JSON, one a line")
    add_settings(parser, SETTINGS)


def run(args: argparse.Namespace) -> int:
    from backchat.cli.assistant import assistant
    from backchat.conversation.call_file import check_replaceable, saving
    from backchat.conversation.caller import ScriptedCaller, ScriptedTurn, for_recordings, read_turn

    if bool(args.files) == (args.text is not None):
        raise BackchatError("give either recordings or --text FILE")
    settings = settings_from(args).for_one_conversation()
    realtime = not args.fast and args.text is None
    if not realtime:
        settings = for_recordings(settings)
    calls: Iterable[Iterable[ScriptedTurn]]
    calls = [[read_turn(path) for path in args.files]] if args.files else _paragraphs(_lines(args.text))
    if args.out:
        if args.out.exists() and any(map(args.out.samefile, args.files)):
            raise BackchatError(f"--out would overwrite {args.out}, which is one of the turns")
        check_replaceable(args.out)
    caller = ScriptedCaller(args.cancel_after, records=bool(args.out))
    with (
        assistant(settings, as_json=args.json, one_shot=True) as loaded,
        saving(caller, args.out) if args.out else nullcontext(),
    ):
        loaded.terminal.on_error = caller.hang_up
        for turns in calls:
            if not loaded.terminal.error:
                caller.call(loaded.engines, turns, loaded.observers, realtime=realtime)
    if not caller.heard_turns:
        raise BackchatError("no words were heard" if args.files else "the text has no lines")
    if caller.failed_turns == caller.heard_turns:
        raise BackchatError("every turn failed")
    return 0


def _lines(name: str) -> Iterable[str]:
    """A file is read now, so that a mistake shows before the models load. Stdin is read as turns are due."""
    if name != "-":
        return read_text(Path(name)).splitlines()
    return _stdin_lines()


def _stdin_lines() -> Iterator[str]:
    try:
        yield from io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BackchatError("standard input is not UTF-8 text") from None


def _paragraphs(lines: Iterable[str]) -> Iterator[Iterable[str]]:
    for has_words, paragraph in groupby(map(str.strip, lines), key=bool):
        if has_words:
            yield paragraph
