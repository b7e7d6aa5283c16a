"""`backchat ask`: one question about images, video or audio."""

import argparse
from dataclasses import replace
from itertools import pairwise
from typing import Any

from backchat.cli.flags import add_settings, settings_from, within
from backchat.settings import Settings

_SETTINGS = """
    --profile --lang --verbosity --llm-model --llm-mmproj --llm-url --llm-name --llm-key --llm-ears --llm-ctx
    --llm-predict --llm-temp --llm-threads sys mtp --asr-model --asr-url --vad-model --tts-model --tts-voice
    --tts-rms --tts-speed
""".split()  # noqa: SIM905
_TRANSCRIPT_FORMATS = ("text", "srt", "vtt")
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
    add(
        "--track",
        type=within(int, 1, 999),
        metavar="N",
        help="the soundtrack to hear (default: by its speech)",
    )
    output = parser.add_mutually_exclusive_group().add_argument
    output("--speak", action="store_true", help="say the answer too, on the default speaker")
    output(
        "--transcript",
        nargs="?",
        const="text",
        type=str.lower,
        choices=_TRANSCRIPT_FORMATS,
        help="print all that is said, with no brain loaded (default: text)",
    )
    add_settings(parser, only=_SETTINGS)
    _allow_flags_between_inputs(parser)


def _allow_flags_between_inputs(parser: Any) -> None:
    """argparse's own way of doing this does not work in a subcommand."""
    usual = parser.parse_known_args

    def parse_known_args(arguments: list[str], namespace: Any) -> tuple[argparse.Namespace, list[str]]:
        args, rest = usual(_with_transcript_format(arguments), namespace)
        end = rest.index("--") if "--" in rest else len(rest)
        unknown = [text for text in rest[:end] if text.startswith("-") and " " not in text]
        args.inputs += rest[:end] + rest[end + 1 :]
        return args, unknown

    parser.parse_known_args = parse_known_args


def _with_transcript_format(arguments: list[str]) -> list[str]:
    """argparse would take the file in `--transcript FILE` for the format."""
    return [
        "--transcript=text"
        if text == "--transcript" and following.lower() not in _TRANSCRIPT_FORMATS
        else text
        for text, following in pairwise([*arguments, ""])
    ]


def run(args: argparse.Namespace) -> int:
    from backchat.ask.arguments import files_and_question

    paths, question = files_and_question(args.inputs)
    settings = settings_from(args)
    if settings.llm.predict_tokens == Settings().llm.predict_tokens and "--llm-predict" not in args:
        settings = replace(settings, llm=replace(settings.llm, predict_tokens=_PREDICT_TOKENS))

    from backchat.ask.answer import Inquiry, answer
    from backchat.ask.source import Reporter
    from backchat.ask.turn import Sampling
    from backchat.cli.ask_screen import Screen
    from backchat.cli.progress import terminal_progress
    from backchat.models.store import Store

    inquiry = Inquiry(
        paths,
        question,
        Sampling(args.fps, args.budget, args.pre, tags_video=not args.no_meta),
        transcript_format=args.transcript,
        track=args.track,
        video=not args.no_video,
        audio=not args.no_audio,
        transcriber=not args.no_whisper,
        aloud=args.speak,
    )
    with Screen(settings.verbosity) as screen:
        reporter = Reporter(screen.notify, screen.progress, screen.turn)
        answer(inquiry, settings, Store(terminal_progress), reporter, screen.write)
    return 0
