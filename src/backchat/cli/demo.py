"""`backchat demo`: a sample conversation through the real pipeline, with a synthesised caller."""

import argparse
import sys
from pathlib import Path

from backchat.cli.flags import add_settings, settings_from
from backchat.cli.replay import SETTINGS
from backchat.errors import BackchatError

QUESTIONS = ("What is the capital of France?", "How many legs does a spider have?", "Why is the sky blue?")
_CALLER_PITCH = 0.88  # so that the two voices can be told apart


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default=Path("backchat-demo.wav"), metavar="WAV", help="where to save the call")
    add("--json", action="store_true", help="print events as JSON, one a line")
    add_settings(parser, SETTINGS)


def run(args: argparse.Namespace) -> int:
    from backchat.audio.samples import HEARING_RATE
    from backchat.cli.assistant import assistant, hold_call
    from backchat.devices.soundcard.device import play_through
    from backchat.session.caller import Caller
    from backchat.voice.shaping import render

    settings = settings_from(args)
    if settings.tts.off:
        raise BackchatError("the demo speaks its own questions, so it cannot run with --tts-off")
    with assistant(settings, as_json=args.json) as (engines, observers):
        assert engines.voice
        rate = round(HEARING_RATE / _CALLER_PITCH)
        caller = Caller([render(engines.voice, text, engines.clips.leveller(), rate) for text in QUESTIONS])
        hold_call(caller, engines, observers, realtime=True, out=args.out)
    print(f"Saved as {args.out}; `backchat meter analyze` measures it from the audio.", file=sys.stderr)
    play_through(caller.mic.audio + caller.speaker.audio, HEARING_RATE)
    return 0
