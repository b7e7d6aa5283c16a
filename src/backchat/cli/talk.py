"""`backchat talk`: the live assistant."""

import argparse
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from backchat.cli.flags import add_settings, settings_from
from backchat.errors import BackchatError
from backchat.settings import Settings

if TYPE_CHECKING:
    from backchat.devices.device import Device


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print events as JSON, one a line")
    parser.add_argument("--realtime", action="store_true", help="pace --dev-stdin as a microphone would")
    parser.add_argument("--rtvi", metavar="URL", help="send events to a meter, as ws://127.0.0.1:8123")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    dev = settings.dev
    if dev.remote + dev.stdin + bool(dev.service and not (dev.remote and settings.web.mic)) > 1:
        raise BackchatError("give only one of --dev-remote, --dev-stdin and --dev-service")
    if dev.list:
        _list_devices()
    elif settings.nod.dump:
        _dump_nods(settings, settings.nod.dump)
    elif dev.remote:
        _serve(settings, args)
    else:
        _converse(settings, args)
    return 0


def _serve(settings: Settings, args: argparse.Namespace) -> None:
    from backchat.cli.assistant import serving_assistant
    from backchat.cli.start_up import show_block
    from backchat.servers.host import LiveServer
    from backchat.servers.listening import check_free

    check_free(settings.web.host, settings.web.port)
    with (
        serving_assistant(settings, as_json=args.json, rtvi_url=args.rtvi) as loaded,
        LiveServer(loaded.engines, loaded.observers) as server,
    ):
        signal.signal(signal.SIGTERM, lambda *_: server.stop(after_reply=True))
        if server.access.made_token:  # nobody could connect without seeing it, so whatever the verbosity
            print(f"    web  {server.url}?t={server.access.token}", file=sys.stderr, flush=True)
        else:
            show_block(settings, {"web": server.url + (" with your token" if settings.web.token else "")})
        show_block(settings, {"or": server.realtime_url})
        server.run()


def _converse(settings: Settings, args: argparse.Namespace) -> None:
    import threading

    from backchat.audio.cues import training_sound
    from backchat.cli.assistant import assistant
    from backchat.cli.start_up import show_block
    from backchat.conversation.caller import for_recordings
    from backchat.conversation.conversation import Conversation
    from backchat.servers.host import GRACE_S
    from backchat.session.options import ConversationOptions
    from backchat.wire import live

    device = _device(settings, args.realtime)
    realtime = device.traits.realtime
    settings = settings.for_one_conversation()
    if not realtime:
        settings = for_recordings(settings)
    with assistant(
        settings,
        as_json=args.json,
        rtvi_url=args.rtvi,
        one_shot=settings.dev.stdin,
        prints_reply=settings.tts.off,
    ) as loaded:
        options = ConversationOptions(speculates=realtime)
        conversation = Conversation(loaded.engines, device, loaded.observers, options)

        def finish(*_: object) -> None:
            conversation.stop(after_reply=True)
            deadline = threading.Timer(GRACE_S, conversation.stop)
            deadline.daemon = True
            deadline.start()

        if settings.dev.stdin:  # it has no reply to let finish, and nothing to do once its reader has gone
            loaded.terminal.on_error = conversation.stop
        else:
            signal.signal(signal.SIGTERM, finish)
        if not (settings.tts.off or settings.dev.stdin or device.traits.echo_cancelled):
            conversation.play(training_sound(device.traits.out_rate))
        show_block(settings, {"dev": device.traits.name})
        if args.json:
            print(live.ready(16_000, device.traits.out_rate, 1, conversation.wake_phrase), flush=True)
        conversation.run()


def _device(settings: Settings, realtime: bool) -> "Device":
    if settings.dev.stdin:
        from backchat.devices.stdin import stdin_device

        return stdin_device(sys.stdin.fileno(), realtime)
    from backchat.cli.assistant import own_device
    from backchat.devices.soundcard.device import NoSoundCard

    try:
        return own_device(settings)
    except NoSoundCard as error:
        raise BackchatError(f"{error}; `backchat demo` and `backchat web` need none") from None


def _list_devices() -> None:
    from backchat.devices.soundcard.device import list_devices

    if not (devices := list_devices()):
        raise BackchatError("there is no sound device; `backchat demo` and `backchat web` need none")
    for device in devices:
        print(f"{device.role:<11}{device.name}" + " (default)" * device.default)


def _dump_nods(settings: Settings, folder: Path) -> None:
    from backchat.audio.files import write_wav
    from backchat.cli.progress import terminal_progress
    from backchat.models.store import Store
    from backchat.voice.voices import NOD_RATE, Voices

    folder.mkdir(parents=True, exist_ok=True)
    voice = Voices(settings, Store(terminal_progress), 1).default
    voice.render_nods()
    for number, (phrase, audio) in enumerate(zip(voice.nod_phrases, voice.nods, strict=True), 1):
        path = folder / f"nod-{number}.wav"
        write_wav(path, NOD_RATE, audio)
        print(f"{path}  {phrase}")
