"""`backchat clauses`: a model's raw stream on stdin, one clause a line on stdout."""

import argparse
import codecs
import sys

from backchat.language import language_for
from backchat.voice.clauses import Clause, ClauseSplitter
from backchat.voice.markup import SET_VOICE, Control

READ_BYTES = 65_536
UNDETERMINED = "und"  # ISO 639's code for a language that is not known


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-control-token",
        metavar="PATTERN",
        action="append",
        default=[],
        help=f"pass tool calls that match PATTERN ('*' is any run) as lines of their own, "
        f"as in '{SET_VOICE}'; may be repeated",
    )
    parser.add_argument(
        "--spoken",
        action="store_true",
        help="write each clause as it would be said: no Markdown or emoji, and numbers as words",
    )
    parser.add_argument(
        "--lang", metavar="CODE", default="en", help="the language of the text, as a two-letter code"
    )
    parser.add_argument(
        "--no-english",
        dest="lang",
        action="store_const",
        const=UNDETERMINED,
        help="turn off the rules for English abbreviations and numbers",
    )


def run(args: argparse.Namespace) -> int:
    language = language_for(args.lang)
    if args.spoken:
        from backchat.voice.spoken import for_the_ear

    def line(item: Clause | Control) -> str:
        if isinstance(item, Control):
            return " ".join(item.text.splitlines())
        return for_the_ear(item.text, language) if args.spoken else item.text

    def write(items: list[Clause | Control]) -> None:
        sys.stdout.buffer.write("".join(f"{text}\n" for text in map(line, items) if text).encode())
        sys.stdout.buffer.flush()

    splitter = ClauseSplitter(args.allow_control_token, language)
    # Unbuffered, a read returns whatever has arrived instead of waiting for a full block.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
        for text in codecs.iterdecode(iter(lambda: stdin.read(READ_BYTES), b""), "utf-8", "replace"):
            write(splitter.feed(text))
    write(splitter.finish())
    return 0
