"""`backchat voices`: the names that `--tts-voice` takes."""

import argparse

from backchat.errors import BackchatError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lang", metavar="CODE", help="list only the voices of this language")


def run(args: argparse.Namespace) -> int:
    from backchat.models.store import Store
    from backchat.voice.voices import list_voices

    voices = [voice for voice in list_voices(Store()) if args.lang in (None, voice.language.code)]
    more = "--tts-voice takes any name from https://huggingface.co/rhasspy/piper-voices, or an .onnx file"
    if not voices:
        raise BackchatError(f"no voice is listed for --lang {args.lang}; {more}")
    for voice in voices:
        remarks = [
            text for text, holds in (("default", voice.is_default), ("on disk", voice.on_disk)) if holds
        ]
        print(f"{voice.name:<32} {voice.language.name:<12} {', '.join(remarks)}".rstrip())
    print(more)
    return 0
