"""`backchat demo`: a sample conversation through the real pipeline, with a synthesised caller."""

import argparse
import sys
from pathlib import Path

from backchat.cli.flags import add_settings, settings_from
from backchat.cli.replay import SETTINGS
from backchat.errors import BackchatError

QUESTIONS = ("What is the capital of France?", "Why is the sky blue?", "What is fifteen percent of eighty?")
TIMER, STOP = "Set a timer for five seconds.", "Stop."
_DEFAULT_OUT = Path("backchat-demo.wav")
_CALLER_PITCH = 0.88  # so that the two voices can be told apart


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default=_DEFAULT_OUT, metavar="WAV", help="where to save the call")
    add("--json", action="store_true", help="print events as JSON, one a line")
    add_settings(parser, SETTINGS)


def run(args: argparse.Namespace) -> int:
    from backchat.audio.samples import HEARING_RATE
    from backchat.cli.assistant import assistant
    from backchat.conversation.call_file import check_replaceable, saving
    from backchat.conversation.caller import AwaitRing, ScriptedCaller, ScriptedTurn
    from backchat.devices.soundcard.device import play_through
    from backchat.voice.shaping import render

    settings = settings_from(args).for_one_conversation()
    if settings.tts.off:
        raise BackchatError("the demo speaks its own questions, so it cannot run with --tts-off")
    if args.out != _DEFAULT_OUT:
        check_replaceable(args.out)
    caller = ScriptedCaller()
    with assistant(settings, as_json=args.json, one_shot=True) as loaded, saving(caller, args.out):
        prepared = loaded.engines.voices.default

        def spoken(text: str) -> ScriptedTurn:
            assert prepared.voice
            return render(prepared.voice, text, prepared.leveller(), round(HEARING_RATE / _CALLER_PITCH))

        turns = [spoken(text) for text in QUESTIONS]
        if not settings.skills.off:
            turns += [spoken(TIMER), AwaitRing(), spoken(STOP)]
        caller.call(loaded.engines, turns, loaded.observers, realtime=True)
    print(f"Saved as {args.out}; `backchat meter analyze` measures it from the audio.", file=sys.stderr)
    play_through(caller.mic.audio + caller.speaker.audio, HEARING_RATE)
    return 0
