"""`backchat web`: a page from which a phone or a laptop talks to the assistant."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from backchat.cli.flags import add_settings, settings_from
from backchat.errors import BackchatError
from backchat.settings import Settings
from backchat.settings.declare import declarations
from backchat.wire.hosts import is_loopback
from backchat.wire.room_client import fingerprint

if TYPE_CHECKING:
    from backchat.assistant import Engines
    from backchat.servers.web.site import Site
    from backchat.session.events import Observer

_PORT = 8928  # beside the assistant's own, so that --url can name one on this machine
_NOT_OFFERED = ("--dev-list", "--dev-remote", "--dev-stdin", "--nod-dump", "--web-port")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--lan", action="store_true", help="serve the whole network: HTTPS, a token and a QR code")
    add(
        "--web-port",
        default=_PORT,
        dest="--web-port",
        metavar="N",
        help=f"the page's port (default: {_PORT})",
    )
    add("--new-token", action="store_true", help="replace the kept token, which ends the old links")
    add("--url", help="use a running assistant, as ws://HOST:8927/api/live?t=TOKEN")
    add("--phonemes", action="store_true", help="show the reply's phonemes in step with its sound")
    security = parser.add_mutually_exclusive_group().add_argument
    security("--http", action="store_true", help="no TLS beyond loopback either, for a proxy that adds it")
    security("--cert", type=Path, metavar="PATH", help="a PEM certificate in place of the self-signed one")
    add("--key", type=Path, metavar="PATH", help="its key, if that is another file")
    add_settings(parser, only=[d.flag for d in declarations(Settings) if not d.flag.startswith(_NOT_OFFERED)])


def run(args: argparse.Namespace) -> int:
    from backchat.servers.web.site import SiteOptions, open_site

    settings = settings_from(args)
    if args.url and vars(args).get("--web-mic"):
        raise BackchatError("--web-mic needs the models, and --url loads none; see `backchat room`")
    options = SiteOptions(
        host=vars(args).get("--web-host", "0.0.0.0") if args.lan else settings.web.host,
        assistant_url=args.url,
        phonemes=args.phonemes,
        plain_http=args.http,
        certificate=args.cert and args.cert.expanduser(),
        key=args.key and args.key.expanduser(),
        renews_token=args.new_token,
    )
    with open_site(settings, options, _loaded, notify=partial(_say, "")) as site:
        signal.signal(signal.SIGTERM, lambda *_: site.finish())
        _announce(site)
        site.run()
    return 0


@contextmanager
def _loaded(settings: Settings) -> Iterator[tuple["Engines", list["Observer"]]]:
    from backchat.cli.assistant import serving_assistant  # heavy, and not needed with --url

    with serving_assistant(settings) as loaded:
        yield loaded.engines, loaded.observers


def _announce(site: "Site") -> None:
    import segno

    # A token that the user chose is kept out of logs. One made here has no other way to reach them.
    hides_token = site.has_chosen_token and not sys.stderr.isatty()
    for index, address in enumerate(site.addresses):
        link = site.page.link(address, with_token=not hides_token)
        _say("or" if index else "open", f"{link} with your ?t=TOKEN" if hides_token else link)
    if sys.stderr.isatty() and not is_loopback(site.addresses[0]):
        segno.make_qr(site.page.link(site.addresses[0])).terminal(sys.stderr, compact=True, border=2)
    if site.authority:
        link = site.page.link(site.addresses[0], with_token=not hides_token)
        link += "?t=TOKEN" if hides_token else ""
        _say("room", f"backchat room '{link}&ca={fingerprint(site.authority.read_bytes())}' --name NAME")
        _say(
            "",
            f"the certificate is self-signed, so each browser warns once unless it trusts {site.authority}",
        )


def _say(prefix: str, text: str) -> None:
    print(f"{prefix:>7}  {text}", file=sys.stderr, flush=True)
