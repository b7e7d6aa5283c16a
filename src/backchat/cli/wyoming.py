"""`backchat wyoming`: ears, a voice, a wake phrase and an agent for Home Assistant's voice pipeline."""

import argparse
import signal
import sys
from dataclasses import replace

from backchat.cli.flags import add_settings, settings_from, within
from backchat.settings import Settings

_SETTINGS = (
    "--profile --lang --verbosity --place --mpd llm sys mtp tts asr vad kwd skills home weather "
    "--web-sessions --cap-log"
)
_EXPOSED = (
    "Wyoming has no password and no encryption: anyone who can reach {address} can use the models, and "
    "anyone on the way can listen. The home and tools are not offered."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument(
        "--port", type=within(int, 0, 65535), default=10850, help="0 picks a free one (default: %(default)s)"
    )
    add_settings(parser, _SETTINGS.split())


def run(args: argparse.Namespace) -> int:
    from backchat.cli.assistant import assistant
    from backchat.cli.start_up import show_block
    from backchat.servers.listening import check_free, wait_until
    from backchat.servers.wyoming.server import FLAGS, WyomingServer
    from backchat.wire.hosts import is_loopback

    settings = _for_a_pipeline(settings_from(args))
    check_free(args.host, args.port, FLAGS)
    with (
        assistant(settings) as loaded,
        WyomingServer(loaded.engines, args.host, args.port, loaded.observers, _warn) as server,
    ):
        signal.signal(signal.SIGTERM, lambda *_: server.stop())
        address = f"[{args.host}]:{server.port}" if ":" in args.host else f"{args.host}:{server.port}"
        show_block(settings, {"wyo": f"tcp://{address}"})
        if not is_loopback(args.host):
            _warn(_EXPOSED.format(address=address))
        wait_until(lambda: not server.is_serving)
    return 0


def _for_a_pipeline(settings: Settings) -> Settings:
    """A settings file that was written for the room may ask for what a pipeline has no use for."""
    return replace(
        settings,
        llm=replace(settings.llm, ears="transcript"),
        kwd=replace(settings.kwd, remote=False),
        nod=replace(settings.nod, off=True),
        mcp=(),
    )


def _warn(text: str) -> None:
    print(f"[!] {text}", file=sys.stderr, flush=True)
