"""`backchat audio`: the service that owns the sound card, and its clients."""

import argparse
import json
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from backchat.cli.flags import add_settings, settings_from, within
from backchat.devices.service import wire
from backchat.errors import BackchatError
from backchat.servers.audio_service import clients

_NOT_RUNNING = 3  # as for a system service


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def add(action: Callable[[argparse.Namespace], int], summary: str) -> argparse.ArgumentParser:
        name = action.__name__.lstrip("_")
        sub = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.add_argument(
            "-s",
            "--socket",
            type=lambda text: Path(text).expanduser(),
            default=wire.default_socket(),
            metavar="PATH",
            help="the service's socket (default: %(default)s)",
        )
        sub.set_defaults(action=action)
        return sub

    _add_service_options(add(_serve, "run the service until it is stopped"))
    _add_service_options(add(_start, "run the service in the background"))
    add(_stop, "stop the service")
    status = add(_status, "show the devices, the echo's delay and how much of it is removed")
    status.add_argument("--json", action="store_true", help="print one JSON object")
    tap = add(_tap, "write the microphone to standard output as mono 16 kHz s16")
    tap.add_argument("--raw", action="store_true", help="with the echo left in")
    speak = add(_speak, "play mono s16 from standard input, or a file; killing this cuts the sound")
    speak.add_argument("file", nargs="?", type=Path, metavar="FILE", help="any audio file")
    speak.add_argument("--rate", type=int, default=22050, metavar="N", help="of the input (default: 22050)")


def run(args: argparse.Namespace) -> int:
    return int(args.action(args))


def _add_service_options(parser: argparse.ArgumentParser) -> None:
    add, decibels = parser.add_argument, within(float, -60, 60)
    add("--source", metavar="NAME", help="the microphone, by part of its name")
    add("--sink", metavar="NAME", help="the speaker, by part of its name")
    add("--channels", type=within(int, 1, 32), metavar="N", help="open the microphone with N channels")
    add("--use-channel", type=within(int, 0, 31), metavar="N", help="hear only this one, counting from 0")
    add("--pre-gain-db", type=decibels, default=0, metavar="DB", help="gain before the canceller")
    add("--gain-db", type=decibels, default=0, metavar="DB", help="gain after the canceller")
    add("--duck-db", type=decibels, default=12, metavar="DB", help="how far ducking lowers it (default: 12)")
    add("--no-aec", action="store_true", help="for a microphone that cancels echo itself")
    add_settings(parser, only=["aec"])


def _serve(args: argparse.Namespace) -> int:
    from backchat.devices.soundcard.device import SoundCard
    from backchat.devices.soundcard.driver import raise_priority
    from backchat.hearing.open import open_cancellers
    from backchat.models.store import Store
    from backchat.servers.audio_service.server import AudioService
    from backchat.servers.audio_service.sound import Ear

    settings = settings_from(args)
    source, sink = args.source or settings.dev.in_, args.sink or settings.dev.out
    card = SoundCard(source, sink, channels=args.channels, use_channel=args.use_channel)
    canceller = None if args.no_aec else open_cancellers(settings, Store())[1]()
    service = AudioService(
        card,
        Ear(settings.aec, canceller, args.pre_gain_db, args.gain_db),
        cancelling=not args.no_aec,
        duck_db=args.duck_db,
        notify=lambda line: print(line, file=sys.stderr, flush=True),
    )
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda *_: service.stop())
    raise_priority()
    service.serve(args.socket)
    return 0


def _start(args: argparse.Namespace) -> int:
    try:
        wire.status(args.socket)
        print("already running; to change its options, stop it first", file=sys.stderr)
    except wire.NoService:
        clients.start(args.socket, sys.argv[sys.argv.index("start") + 1 :])
    print(_described(args.socket, wire.status(args.socket)))
    return 0


def _stop(args: argparse.Namespace) -> int:
    try:
        clients.stop(args.socket)
        print("stopped")
    except wire.NoService:
        print(f"not running at {args.socket}")
    return 0


def _status(args: argparse.Namespace) -> int:
    try:
        status = wire.status(args.socket)
    except wire.NoService:
        print(json.dumps({"running": False}) if args.json else f"not running at {args.socket}")
        return _NOT_RUNNING
    print(json.dumps({"running": True} | status) if args.json else _described(args.socket, status))
    return 0


def _described(path: Path, status: dict[str, Any]) -> str:
    echo = "none heard from the speaker so far"
    if measured := status["echo"]:
        removed = f"{measured['removed_db']:.0f} dB removed" if status["cancelling"] else "not cancelled here"
        echo = f"{removed}; delay {measured['delay_ms']:.0f} ms, level {measured['level_db']:+.0f} dB"
    mouth = ("in use" if status["mouth"] else "free") + (", ducked" if status["ducked"] else "")
    lines = {
        "running": f"at {path}, process {status['pid']}",
        "waiting": status["stalled"],
        "microphone": status["microphone"],
        "speaker": f"{status['speaker']}, {status['rate']} Hz",
        "echo": echo,
        "pre-gain": f"{status['pre_gain_db']:+g} dB" if status["pre_gain_db"] else None,
        "taps": status["taps"],
        "mouth": mouth,
        "dropouts": status["dropouts"],
    }
    return "\n".join(f"{label:<12}{text}" for label, text in lines.items() if text is not None)


def _tap(args: argparse.Namespace) -> int:
    if sys.stdout.isatty():
        raise BackchatError("tap writes raw samples; send them to a file or a pipe")
    for pcm in clients.tap(args.socket, args.raw):
        sys.stdout.buffer.write(pcm)
        sys.stdout.buffer.flush()
    return 0


def _speak(args: argparse.Namespace) -> int:
    if args.file and str(args.file) != "-":
        clients.speak_file(args.socket, args.file)
    elif sys.stdin.isatty():
        raise BackchatError("speak plays a FILE, or raw samples from a pipe")
    else:
        clients.speak(args.socket, args.rate, sys.stdin.fileno())
    return 0
