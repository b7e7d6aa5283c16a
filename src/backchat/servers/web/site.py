"""Puts `backchat web` together: the assistant, the page in front of it, and who may reach that."""

import secrets
import ssl
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from backchat.errors import BackchatError
from backchat.servers.access import Access
from backchat.servers.listening import check_free, listen
from backchat.servers.web.lan import addresses, kept_token, self_signed, tls_context
from backchat.servers.web.server import PageServer
from backchat.settings import Settings
from backchat.wire.hosts import is_loopback, socket_url

if TYPE_CHECKING:
    from backchat.assistant import Engines
    from backchat.servers.host import LiveServer
    from backchat.session.events import Observer

# Loads the engines, and gives them with whoever is to watch their conversations.
Loader = Callable[[Settings], AbstractContextManager[tuple["Engines", list["Observer"]]]]


@dataclass(frozen=True)
class SiteOptions:
    host: str
    assistant_url: str | None = None  # of one that is already running
    phonemes: bool = False
    plain_http: bool = False  # beyond loopback too, for a proxy that adds TLS
    certificate: Path | None = None
    key: Path | None = None
    renews_token: bool = False


@dataclass(frozen=True)
class Site:
    page: PageServer
    assistant: "LiveServer | None"  # None if it runs elsewhere
    addresses: list[str]
    has_chosen_token: bool
    authority: Path | None  # of the certificate, if that is self-signed

    def run(self) -> None:
        """Wait until it has finished."""
        (self.assistant or self.page).run()

    def finish(self) -> None:
        """Take no more calls, and let replies that are sounding end."""
        self.page.stop(after_calls=bool(self.assistant))
        if self.assistant:
            self.assistant.stop(after_reply=True)


@contextmanager
def open_site(
    settings: Settings,
    options: SiteOptions,
    load: Loader,
    notify: Callable[[str], None],
) -> Iterator[Site]:
    """Whatever can be refused is refused before `load` is called."""
    url = None if options.assistant_url is None else socket_url(options.assistant_url)
    check_free(options.host, settings.web.port)
    found_at = addresses(options.host)
    tls, authority = _tls(options, found_at[0])
    access = Access(options.host, _token(settings.web.token, options, notify))
    with ExitStack() as stack:
        assistant = None
        if url is None:
            assistant = stack.enter_context(_private_assistant(settings, load))
            url = f"{assistant.url}?t={assistant.access.token}"
        listener = stack.enter_context(listen(options.host, settings.web.port))
        page = PageServer(listener, access, url, tls=tls, authority=authority, phonemes=options.phonemes)
        yield Site(stack.enter_context(page), assistant, found_at, bool(settings.web.token), authority)


def _token(chosen: str | None, options: SiteOptions, notify: Callable[[str], None]) -> str | None:
    if chosen and options.renews_token:
        raise BackchatError("--new-token does not replace a token of your own; change --web-token")
    if chosen or (is_loopback(options.host) and not options.renews_token):
        return chosen
    try:
        return kept_token(options.renews_token)
    except OSError as error:
        if options.renews_token:  # the old one may still be there, and would come back at the next start
            raise
        notify(f"the link will change at the next start, since its token cannot be kept: {error}")
        return secrets.token_urlsafe(16)


def _tls(options: SiteOptions, address: str) -> tuple[ssl.SSLContext | None, Path | None]:
    """With the authority's certificate, if it is self-signed."""
    if options.certificate:
        return tls_context(options.certificate, options.key), None
    if options.key:
        raise BackchatError("--key needs --cert")
    if options.plain_http or is_loopback(options.host):
        return None, None
    signed = self_signed(address)
    return tls_context(signed.server), signed.authority


@contextmanager
def _private_assistant(settings: Settings, load: Loader) -> Iterator["LiveServer"]:
    from backchat.servers.host import LiveServer

    # Only the relay knows this token, so the page's port is the one way in.
    private = replace(settings.web, host="127.0.0.1", port=0, token=secrets.token_urlsafe(16))
    with (
        load(replace(settings, web=private)) as (engines, observers),
        LiveServer(engines, observers) as server,
    ):
        yield server
