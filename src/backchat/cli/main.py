"""The `backchat` command.

Each subcommand is a module here with `configure(parser)` and `run(args) -> int`. Only the chosen one is
imported, and it imports the engines inside `run`, so that `--help` is instant.
"""

import argparse
import atexit
import io
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from backchat import __version__
from backchat.errors import BackchatError

COMMANDS = {
    "talk": "the live assistant",
    "demo": "a sample conversation, with no microphone needed",
    "replay": "a conversation with recordings or text as the caller",
    "web": "talk from a browser",
    "room": "a microphone and speaker for a Backchat on another machine",
    "wyoming": "serve Home Assistant's voice pipeline",
    "ask": "one question about images, video or audio",
    "clauses": "a token stream in, one speakable clause a line out",
    "audio": "share the sound card, echo-cancelled, between programs",
    "meter": "measure any voice agent's latency from its audio",
    "models": "list and fetch weights",
    "voices": "list the voices that --tts-voice takes",
    "library": "add Wikipedia or your own documents, for answers to be quoted from",
    "invite": "let a browser or a room on another machine into the household",
    "stored": "show, export or erase lists, notes, timers, alarms, rooms and the library",
    "doctor": "check devices, echo and speed",
}


class Parser(argparse.ArgumentParser):
    """Reports a bad flag in one line, where argparse would print the whole usage."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def parse(argv: list[str]) -> argparse.Namespace:
    parser = Parser(prog="backchat", description="A hands-free voice assistant on your own machine.")
    parser.add_argument("--version", action="version", version=f"backchat {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[:1] == [name]:
            module = import_module(f"backchat.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv or ["--help"])


def run(argv: list[str]) -> int:
    """The exit status. Whatever went wrong has been said in one line."""
    try:
        args = parse(argv)
        status: int = args.run(args)
        sys.stdout.flush()
    except SystemExit as ending:
        return int(ending.code or 0)
    except BrokenPipeError:  # the reader has gone, as with `| head`
        return 141
    except (BackchatError, OSError) as error:
        print(f"backchat: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status


def main() -> NoReturn:
    # NumPy's own pool would spin on the cores that the engines need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.stdout is None:  # it was closed, as by `>&-`
        sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal that lacks a letter must not end a conversation
    # Left to themselves these would end the process with nothing tidied. A server puts its own in place.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    status = 1
    atexit.register(lambda: _leave(status))  # the first to be registered is the last to run
    status = run(sys.argv[1:])
    sys.exit(status)


def _leave(status: int) -> NoReturn:
    """Skips Python's teardown, in which an engine that is still at work would abort or hang the process."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)
