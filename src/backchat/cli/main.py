"""The `backchat` command.

Each subcommand is a module here with `configure(parser)` and `run(args) -> int`. Only the chosen one is
imported, and it imports the engines inside `run`, so that `--help` is instant.
"""

import argparse
import io
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

from backchat.errors import BackchatError

COMMANDS = {
    "talk": "the live assistant",
    "demo": "a sample conversation, with no microphone needed",
    "replay": "a conversation with files as the caller",
    "web": "talk from a browser",
    "ask": "one question about images, video or audio",
    "clauses": "a token stream in, one speakable clause a line out",
    "audio": "share the sound card, echo-cancelled, between programs",
    "meter": "measure any voice agent's latency from its audio",
    "models": "list and fetch weights",
    "doctor": "check devices, echo and speed",
}


class Parser(argparse.ArgumentParser):
    """Reports a bad flag in one line, where argparse would print the whole usage."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def parse(argv: list[str]) -> argparse.Namespace:
    parser = Parser(prog="backchat", description="A hands-free voice assistant on your own machine.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[:1] == [name]:
            module = import_module(f"backchat.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv or ["--help"])


def main() -> NoReturn:
    # NumPy's own pool would spin on the cores that the engines need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal that lacks a letter must not end a conversation
    # Left to themselves these would end the process with nothing tidied. A server puts its own in place.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        args = parse(sys.argv[1:])
        status = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has gone, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except (BackchatError, OSError) as error:
        print(f"backchat: {error}", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = 130
    sys.exit(status)
