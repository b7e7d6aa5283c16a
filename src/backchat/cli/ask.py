"""`backchat ask`: one question about images, video or audio."""

import argparse
import re
import shutil
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from backchat.cli.flags import add_settings, settings_from, within
from backchat.errors import BackchatError
from backchat.settings import Settings
from backchat.voice.markup import Control, MarkupFilter

_SETTINGS = """
    --profile --lang --verbosity --llm-model --llm-mmproj --llm-url --llm-name --llm-key --llm-ears --llm-ctx
    --llm-predict --llm-temp --llm-threads sys mtp --asr-model --asr-url --vad-model --tts-model --tts-voice
    --tts-rms
""".split()  # noqa: SIM905
_PREDICT_TOKENS = 1000  # the usual limit is for spoken replies
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a file can talk a model into writing escapes
_QUIET_S = 1.5  # work that ends sooner shows no progress
_REDRAW_S, _LOG_S = 0.2, 10.0


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = '%(prog)s [options] FILE... ["question"]'
    parser.epilog = f"Here --llm-predict is {_PREDICT_TOKENS} unless you set it."
    add = parser.add_argument
    add("inputs", nargs="*", metavar="FILE", help="pictures, videos and sounds; other text is the question")
    add("--fps", type=within(float, 1e-4, 120), default=1.0, metavar="N", help="frames a second (default: 1)")
    add(
        "-n",
        "--budget",
        type=within(int, 1, 1120),
        default=280,
        metavar="TOKENS",
        help="for each picture; about 70 suits video (default: 280)",
    )
    add("-nv", "--no-video", action="store_true", help="leave out the pictures")
    add("-na", "--no-audio", action="store_true", help="leave out the sound")
    add("-nw", "--no-whisper", action="store_true", help="no transcriber: sound goes to native ears as it is")
    add(
        "--whisper-model",
        dest="--asr-model",
        default=argparse.SUPPRESS,
        metavar="NAME",
        help="as --asr-model",
    )
    add("--pre", metavar="TEXT", help="text to put before the media, in place of the video tag")
    add("--no-meta", action="store_true", help='do not put "downsampled video" before the frames')
    add("--speak", action="store_true", help="say the answer too, on the default speaker")
    add_settings(parser, only=_SETTINGS)
    _allow_flags_between_inputs(parser)


def _allow_flags_between_inputs(parser: Any) -> None:
    """argparse's own way of doing this does not work in a subcommand."""
    usual = parser.parse_known_args

    def parse_known_args(*arguments: Any) -> tuple[argparse.Namespace, list[str]]:
        args, rest = usual(*arguments)
        end = rest.index("--") if "--" in rest else len(rest)
        unknown = [text for text in rest[:end] if text.startswith("-") and " " not in text]
        args.inputs += rest[:end] + rest[end + 1 :]
        return args, unknown

    parser.parse_known_args = parse_known_args


def run(args: argparse.Namespace) -> int:
    from backchat.media.arguments import files_and_question

    paths, question = files_and_question(args.inputs)
    settings = settings_from(args)
    if settings.llm.predict_tokens == Settings().llm.predict_tokens and "--llm-predict" not in args:
        settings = replace(settings, llm=replace(settings.llm, predict_tokens=_PREDICT_TOKENS))

    from backchat.cli.progress import terminal_progress
    from backchat.media.answer import Request, answer
    from backchat.media.source import Reporter
    from backchat.media.turn import Policy
    from backchat.models.store import Store

    store, aloud = Store(terminal_progress), None
    if args.speak:
        from backchat.media.aloud import Aloud

        aloud = Aloud(settings, store)
    policy = Policy(args.fps, args.budget, args.pre, not args.no_meta)
    request = Request(
        paths, question, policy, not args.no_video, not args.no_audio, not args.no_whisper, args.speak
    )
    with _Screen(settings.verbosity) as screen:

        def on_text(text: str) -> None:
            screen.write(text)
            if aloud:
                aloud.feed(text)

        answer(request, settings, store, Reporter(screen.notify, screen.progress, screen.turn), on_text)
    if not screen.has_answer:
        raise BackchatError("the model gave no answer")
    if aloud:
        aloud.finish()
    return 0


class _Screen:
    """The answer on standard output; notices, and progress until the answer starts, on standard error."""

    def __init__(self, verbosity: int) -> None:
        self.has_answer = False
        self._verbosity = verbosity
        self._filter = MarkupFilter()
        self._space = ""  # held until more text follows it
        self._status, self._is_drawn = "", False
        self._late_notices: list[str] = []
        self._lock, self._over = threading.RLock(), threading.Event()

    def __enter__(self) -> "_Screen":
        if self._verbosity:
            threading.Thread(target=self._show_progress, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_progress()
        self._show(self._filter.finish())
        if self.has_answer:
            print(flush=True)
        for notice in self._late_notices:
            self._aside(notice)

    def write(self, raw: str) -> None:
        self._show(self._filter.feed(raw))

    def notify(self, notice: str) -> None:
        (self._late_notices.append if self.has_answer else self._aside)(f"backchat: {notice}")

    def progress(self, work: str, share: float | None) -> None:
        self._status = _UNPRINTABLE.sub("?", work) + ("" if share is None else f", {share:.0%}")

    def turn(self, parts: Sequence[Any]) -> None:
        if self._verbosity >= 2:
            self._aside("turn: " + "".join(map(_described, parts)))

    def _show(self, parts: Sequence[str | Control]) -> None:
        text = self._space + _UNPRINTABLE.sub("", "".join(map(str, parts)))
        text = text if self.has_answer else text.lstrip()
        visible = text.rstrip()
        self._space = text[len(visible) :]
        if visible:
            self._stop_progress()
            self.has_answer = True
            sys.stdout.buffer.write(visible.encode(errors="replace"))
            sys.stdout.buffer.flush()

    def _aside(self, line: str) -> None:
        with self._lock:
            self._erase()
            print(_UNPRINTABLE.sub("?", line), file=sys.stderr, flush=True)

    def _stop_progress(self) -> None:
        with self._lock:
            self._over.set()
            self._erase()

    def _erase(self) -> None:
        if self._is_drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_drawn = False

    def _show_progress(self) -> None:
        started, wait_s = time.monotonic(), _QUIET_S
        while not self._over.wait(wait_s):
            with self._lock:
                wait_s = _REDRAW_S
                if self._over.is_set() or not self._status:
                    continue
                line = f"{time.monotonic() - started:.0f} s: {self._status}"
                if sys.stderr.isatty():
                    fitted = line[: shutil.get_terminal_size().columns - 1]
                    print(f"\r\x1b[K{fitted}", end="", file=sys.stderr, flush=True)
                    self._is_drawn = True
                else:
                    self._aside(line)
                    wait_s = _LOG_S


def _described(part: Any) -> str:
    from backchat.audio.samples import HEARING_RATE
    from backchat.brain.brain import Picture, Speech

    if isinstance(part, Picture):
        return f"{{picture {part.rgb.shape[1]}x{part.rgb.shape[0]}}}"
    return f"{{speech {len(part.audio) / HEARING_RATE:.1f} s}}" if isinstance(part, Speech) else str(part)
