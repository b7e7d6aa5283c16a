"""`backchat replay`: a conversation with files as the caller."""

import argparse
from pathlib import Path

from backchat.cli.flags import add_settings, settings_from, within
from backchat.errors import BackchatError

# There is no device to choose, and a file needs no wake phrase.
SETTINGS = ["", "llm", "sys", "mtp", "tts", "aec", "asr", "vad", "kwd", "fup", "brg", "nod", "cap"]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="one turn each, in any format and rate")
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
    from backchat.cli.assistant import assistant, hold_call
    from backchat.session.caller import Caller, read_turn

    settings = settings_from(args)
    caller = Caller([read_turn(path) for path in args.files], args.cancel_after)
    if args.out and args.out.exists() and any(map(args.out.samefile, args.files)):
        raise BackchatError(f"--out would overwrite {args.out}, which is one of the turns")
    with assistant(settings, as_json=args.json, realtime=not args.fast) as (engines, observers):
        hold_call(caller, engines, observers, not args.fast, args.out)
    return 0
