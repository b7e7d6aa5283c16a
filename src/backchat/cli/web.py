"""`backchat web`: a page from which a phone or a laptop talks to the assistant."""

import argparse
import secrets
import signal
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from backchat.cli.flags import add_settings, settings_from
from backchat.errors import BackchatError
from backchat.settings import Settings
from backchat.settings.declare import declarations
from backchat.wire.hosts import is_loopback

if TYPE_CHECKING:
    import ssl

    from backchat.servers.live.server import LiveServer
    from backchat.servers.web.server import PageServer

_PORT = 8928  # beside the assistant's own, so that --url can name one on this machine
_NOT_OFFERED = ("--dev-", "--nod-dump", "--web-port")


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
    add("--url", help="use a running assistant, as ws://HOST:8927/api/live?t=TOKEN")
    add("--phonemes", action="store_true", help="show the reply's phonemes in step with its sound")
    security = parser.add_mutually_exclusive_group().add_argument
    security("--http", action="store_true", help="no TLS beyond loopback either, for a proxy that adds it")
    security("--cert", type=Path, metavar="PATH", help="a PEM certificate in place of the self-signed one")
    add("--key", type=Path, metavar="PATH", help="its key, if that is another file")
    add_settings(parser, only=[d.flag for d in declarations(Settings) if not d.flag.startswith(_NOT_OFFERED)])


def run(args: argparse.Namespace) -> int:
    from backchat.servers.access import Access
    from backchat.servers.listening import check_free, listen
    from backchat.servers.web.lan import addresses
    from backchat.servers.web.relay import socket_url
    from backchat.servers.web.server import PageServer

    settings = settings_from(args)
    host = vars(args).get("--web-host", "0.0.0.0") if args.lan else settings.web.host
    url = None if args.url is None else socket_url(args.url)
    check_free(host, settings.web.port)
    with ExitStack() as stack:
        access, found_at = Access(host, settings.web.token), addresses(host)
        tls = _tls(args, host, found_at[0])
        own = None
        if url is None:
            own = _start_assistant(settings, stack)
            url = f"{own.url}?t={own.access.token}"
        listener = stack.enter_context(listen(host, settings.web.port))
        page = stack.enter_context(PageServer(listener, access, url, tls=tls, phonemes=args.phonemes))

        def finish(*_: object) -> None:
            page.stop(after_calls=bool(own))
            if own:
                own.stop(after_reply=True)

        signal.signal(signal.SIGTERM, finish)
        # A token that the user chose is kept out of logs. One made here has no other way to reach them.
        _announce(page, found_at, with_token=access.made_token or sys.stderr.isatty())
        if tls and not args.cert:
            _say("", "the certificate is self-signed, so each browser warns about it once")
        (own or page).run()
    return 0


def _tls(args: argparse.Namespace, host: str, address: str) -> "ssl.SSLContext | None":
    from backchat.servers.web.lan import self_signed, tls_context

    if args.cert:
        return tls_context(args.cert.expanduser(), args.key and args.key.expanduser())
    if args.key:
        raise BackchatError("--key needs --cert")
    return None if args.http or is_loopback(host) else tls_context(self_signed(address))


def _start_assistant(settings: Settings, stack: ExitStack) -> "LiveServer":
    from backchat.cli.assistant import assistant
    from backchat.servers.live.server import LiveServer

    # Only the relay knows this token, so the page's port is the one way in.
    private = replace(settings.web, host="127.0.0.1", port=0, token=secrets.token_urlsafe(16))
    engines, observers = stack.enter_context(assistant(replace(settings, web=private), serves=True))
    return stack.enter_context(LiveServer(engines, observers))


def _announce(page: "PageServer", found_at: list[str], with_token: bool) -> None:
    import segno

    for index, address in enumerate(found_at):
        link = page.link(address, with_token)
        _say("or" if index else "open", link + ("" if link == page.link(address) else " with your ?t=TOKEN"))
    if sys.stderr.isatty() and not is_loopback(found_at[0]):
        segno.make_qr(page.link(found_at[0])).terminal(sys.stderr, compact=True, border=2)


def _say(prefix: str, text: str) -> None:
    print(f"{prefix:>7}  {text}", file=sys.stderr, flush=True)
