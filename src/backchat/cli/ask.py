"""`backchat ask`: one question about images, video or audio."""

import argparse
from dataclasses import replace
from typing import Any

from backchat.cli.flags import add_settings, settings_from, within
from backchat.errors import BackchatError
from backchat.settings import Settings

_SETTINGS = """
    --profile --lang --verbosity --llm-model --llm-mmproj --llm-url --llm-name --llm-key --llm-ears --llm-ctx
    --llm-predict --llm-temp --llm-threads sys mtp --asr-model --asr-url --vad-model --tts-model --tts-voice
    --tts-rms
""".split()  # noqa: SIM905
_PREDICT_TOKENS = 1000  # the usual limit is for spoken replies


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
    from backchat.ask.arguments import files_and_question

    paths, question = files_and_question(args.inputs)
    settings = settings_from(args)
    if settings.llm.predict_tokens == Settings().llm.predict_tokens and "--llm-predict" not in args:
        settings = replace(settings, llm=replace(settings.llm, predict_tokens=_PREDICT_TOKENS))

    from backchat.ask.answer import Request, answer
    from backchat.ask.source import Reporter
    from backchat.ask.turn import Policy
    from backchat.cli.ask_screen import Screen
    from backchat.cli.progress import terminal_progress
    from backchat.models.store import Store

    store, aloud = Store(terminal_progress), None
    if args.speak:
        from backchat.ask.aloud import Aloud

        aloud = Aloud(settings, store)
    policy = Policy(args.fps, args.budget, args.pre, not args.no_meta)
    request = Request(
        paths, question, policy, not args.no_video, not args.no_audio, not args.no_whisper, args.speak
    )
    with Screen(settings.verbosity) as screen:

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
