"""`backchat room`: this machine's microphone and speaker, for a Backchat that runs elsewhere."""

import argparse
import os
import sys

from backchat.cli.flags import add_settings, settings_from
from backchat.errors import BackchatError

_URL_VARIABLE = "BACKCHAT_ROOM_URL"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "url",
        nargs="?",
        metavar="URL",
        help=f"the link that `backchat web` shows; or set {_URL_VARIABLE}, which other users cannot see",
    )
    add("--name", required=True, help="the room's name, such as Bedroom")
    add("--area", metavar="NAME", help="its area in Home Assistant (default: its name)")
    add_settings(parser, only=["--dev-in", "--dev-out"])


def run(args: argparse.Namespace) -> int:
    import asyncio

    from backchat.devices.soundcard.device import SoundCard
    from backchat.room_client.address import Address
    from backchat.room_client.client import CARD_BATCH_S, RoomClient
    from backchat.system.heap import share_one_heap
    from backchat.wire import live

    if not (link := args.url or os.environ.get(_URL_VARIABLE)):
        raise BackchatError(f"give the link that `backchat web` shows, or set {_URL_VARIABLE}")
    name = " ".join(args.name.split())
    if not (name and name.isprintable()):
        raise BackchatError("--name needs a name, such as Bedroom")
    share_one_heap()
    address = Address(link)
    devices = settings_from(args).dev
    card = SoundCard(devices.in_, devices.out, block_rate=live.RATE, batch_s=CARD_BATCH_S)
    _say(f"{name}, on {card.traits.name}")
    if address.is_exposed:
        _say("this link is not encrypted, so anyone on the network can listen; use `backchat web --lan`")
    asyncio.run(RoomClient(card, address, name, args.area, _say).run())
    return 0


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
