"""The page's host and its relay, without a browser."""

import json
import os
import pty
import re
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import psutil
import pytest
import segno
import trustme
from cryptography import x509
from hypothesis import given
from hypothesis import strategies as st
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from websockets.uri import parse_uri

from backchat.cli.main import parse
from backchat.errors import BackchatError
from backchat.servers.listening import listen
from backchat.servers.web.lan import addresses, kept_token, self_signed, tls_context
from backchat.servers.web.site import SiteOptions, open_site
from backchat.settings import Settings
from backchat.wire.hosts import socket_url
from backchat.wire.room_client import fingerprint
from tests.meter.damage import examples
from tests.web.support import PATIENCE_S, Scripted, backchat, page_for, until

UNCHECKED = ssl._create_unverified_context()  # made once: loading the system's authorities is slow


def dial(link, **options):
    return connect(socket_url(link), proxy=None, open_timeout=PATIENCE_S, **options)


def closing_of(client):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            client.recv(PATIENCE_S)
    return closed.value.rcvd.code, closed.value.rcvd.reason


def get(url, verify=UNCHECKED):
    return httpx.get(url, verify=verify, trust_env=False, timeout=PATIENCE_S)


def test_frames_pass_unchanged_and_each_token_stays_on_its_own_side(scripted):
    with page_for(scripted.url + "?t=inner", "a b&c") as server, dial(server.link("127.0.0.1")) as client:
        assert json.loads(client.recv())["t"] == "ready"
        assert scripted.connection.request.path == "/api/live?t=inner"
        for frame in (frames := [b"\1\2\3", '{"t":"cancel"}', b""]):
            client.send(frame)
        until(lambda: scripted.frames == frames)
        scripted.send(*frames)
        scripted.connection.close(1013, "full")
        assert [client.recv() for _ in frames] == frames
        assert closing_of(client) == (1013, "full")
        assert "inner" not in get(server.link("127.0.0.1")).text


def test_realtime_is_carried_too_and_a_caller_from_elsewhere_is_marked(scripted):
    with page_for(scripted.url + "?t=inner", "outer") as server:
        url = server.link("127.0.0.1", with_token=False) + "v1/realtime?skills=1&t=x&other=1"
        key = {"Authorization": "Bearer outer"}
        for proxy, is_marked in (({}, False), ({"X-Forwarded-For": "192.0.2.1"}, True)):
            with dial(url, additional_headers=key | proxy) as client:
                client.recv(PATIENCE_S)
                assert scripted.connection.request.path == "/v1/realtime?t=inner&skills=1"
                assert ("Forwarded" in scripted.connection.request.headers) == is_marked
        with pytest.raises(InvalidStatus, match="401"):
            dial(url)


def test_the_heartbeat_stops_while_the_assistant_is_frozen(scripted, tmp_path, monkeypatch):
    monkeypatch.setattr("backchat.servers.web.relay._HEARTBEAT_S", 0.01)
    with (
        backchat(tmp_path / "log", "web", "--web-port", 0, "--url", scripted.url) as assistant,
        page_for(socket_url(assistant.printed(r"open  (\S+)\n"))) as server,
        dial(server.link("127.0.0.1") + "?heartbeat=1") as client,
    ):
        assert [json.loads(client.recv(PATIENCE_S))["t"] for _ in range(3)].count("alive") >= 2
        assistant.process.send_signal(signal.SIGSTOP)
        with pytest.raises(TimeoutError):
            for _ in range(1000):  # those that were on their way
                client.recv(0.5)
        assistant.process.send_signal(signal.SIGCONT)
        assert "alive" in client.recv(PATIENCE_S)


def test_any_messages_pass_the_relay_both_ways(scripted):
    @examples(15)
    @given(st.lists(st.text() | st.binary(), max_size=4))
    def passes(messages):
        for message in messages:
            client.send(message)
        scripted.send(*messages)
        assert [client.recv(PATIENCE_S) for _ in messages] == messages
        sent.extend(messages)

    with page_for(scripted.url) as server, dial(server.link("127.0.0.1")) as client:
        client.recv(PATIENCE_S)
        sent = []
        passes()
        until(lambda: scripted.frames == sent)


def test_the_page_and_the_socket_need_the_token(scripted):
    with page_for(scripted.url, "s3cret") as server:
        bare = server.link("127.0.0.1", with_token=False)
        assert [get(bare + query).status_code for query in ("", "?t=no", "?t=s3cret")] == [401, 401, 200]
        with pytest.raises(InvalidStatus, match="401"):
            dial(bare + "?t=no")
        assert [get(bare + path).status_code for path in ("index.html", "..%2fweb.py")] == [404, 404]
    assert scripted.connection is None


def test_without_a_token_a_page_from_elsewhere_is_refused(scripted):
    with page_for(scripted.url) as server, pytest.raises(InvalidStatus, match="403"):
        dial(server.link("127.0.0.1"), origin="https://example.com")


def test_phonemes_are_off_unless_asked_for(scripted):
    with page_for(scripted.url) as server:
        assert "data-phonemes" not in get(server.link("127.0.0.1")).text


@pytest.mark.parametrize(("status", "reason"), [(401, "wants a token"), (502, "HTTP 502")])
def test_an_assistant_that_refuses_is_explained(status, reason):
    with (
        Scripted(process_request=lambda connection, _: connection.respond(status, "")) as assistant,
        page_for(assistant.url) as server,
        dial(server.link("127.0.0.1")) as client,
    ):
        assert reason in closing_of(client)[1]


def test_an_assistant_that_is_not_there_is_explained():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{deaf.getsockname()[1]}/api/live"
        with page_for(url) as server, dial(server.link("127.0.0.1")) as client:
            assert "no assistant answers" in closing_of(client)[1]


def test_a_url_that_names_the_page_itself_is_no_endless_loop():
    with listen("127.0.0.1", 0) as reserved:
        port = reserved.getsockname()[1]
    with (
        page_for(socket_url(f"127.0.0.1:{port}"), port=port) as server,
        dial(server.link("127.0.0.1")) as client,
    ):
        assert closing_of(client) == (1014, "--url leads back to this page")


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("den:8927", "ws://den:8927/api/live"),
        (" ws://den:8927/api/live/?t=x\n", "ws://den:8927/api/live?t=x"),
        ("HTTPS://[::1]:8443/?t=x#top", "wss://[::1]:8443/api/live?t=x"),
    ],
)
def test_an_address_is_taken_as_it_is_pasted(typed, url):
    assert socket_url(typed) == url


@pytest.mark.parametrize("url", ["", "ftp://den?t=s3cret", "ws://den:port", "ws://[", "ws:///?t=s3cret"])
def test_a_bad_address_is_refused_without_repeating_its_token(url):
    with pytest.raises(BackchatError, match="--url must look like") as error:
        socket_url(url)
    assert "s3cret" not in str(error.value)


@examples(200)
@given(st.lists(st.sampled_from(["ws://", "https://", "den", ":80", "::1", *"[]:/?#@% .é\n"])).map("".join))
def test_any_address_is_refused_or_made_one_that_can_be_dialled(typed):
    with suppress(BackchatError):
        assert parse_uri(socket_url(typed)).host


def test_a_bad_certificate_is_refused_before_any_model_loads(tmp_path):
    trustme.CA().cert_pem.write_to_path(keyless := tmp_path / "keyless.pem")
    cases = {"is not a file": ["--cert", tmp_path], "its unencrypted key": ["--cert", keyless]}
    for message, flags in (cases | {"needs --cert": ["--key", keyless]}).items():
        args = parse(["web", "--web-port", "0", *map(str, flags)])
        with pytest.raises(BackchatError, match=message):
            args.run(args)


def test_the_address_for_a_phone_comes_before_those_of_containers(monkeypatch):
    cards = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "169.254.1.1", "wlan0": "192.168.1.9"}
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in cards.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: dict.fromkeys(cards, SimpleNamespace(isup=True)))
    assert addresses("0.0.0.0") == ["192.168.1.9", "172.17.0.1"]


def test_the_certificate_is_private_kept_and_renewed(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    first = (path := self_signed("192.168.1.9").server).read_bytes()
    assert path.stat().st_mode & 0o077 == 0
    assert self_signed("192.168.1.9").server.read_bytes() == first
    authority = self_signed("192.168.1.9").authority.read_bytes()
    for years in (2, 5, 10, 12):
        then = datetime.now(UTC) + timedelta(days=365 * years)
        monkeypatch.setattr("backchat.servers.web.lan.datetime", SimpleNamespace(now=lambda _, at=then: at))
        signed = self_signed("192.168.1.9")
        issued = x509.load_pem_x509_certificate(signed.server.read_bytes())
        issued.verify_directly_issued_by(x509.load_pem_x509_certificate(signed.authority.read_bytes()))
        assert issued.not_valid_before_utc <= then < issued.not_valid_after_utc - timedelta(days=365)
        assert (signed.authority.read_bytes() == authority) == (years <= 10)  # and so are the rooms' links


def test_a_phone_that_installs_the_offered_certificate_trusts_the_call(scripted, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    signed = self_signed("127.0.0.1")
    with page_for(scripted.url, tls=tls_context(signed.server), authority=signed.authority) as server:
        download = get(server.link("127.0.0.1") + "backchat.crt")
        assert download.headers["Content-Type"] == "application/x-x509-ca-cert"
        trusting = ssl.create_default_context(cadata=download.text)
        trusting.verify_flags |= ssl.VERIFY_X509_STRICT
        with dial(server.link("127.0.0.1"), ssl=trusting) as client:
            assert "ready" in client.recv()
    authority = x509.load_pem_x509_certificate(download.content)
    assert authority.subject.rfc4514_string() == "CN=Backchat at 127.0.0.1"  # iOS lists it by this name
    assert "PRIVATE" not in download.text
    assert signed.server.read_text().count("PRIVATE KEY-----") == 2  # one key, and it is the server's


def test_the_token_is_private_and_kept_until_it_is_renewed_or_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    first = kept_token(renew=False)
    path = tmp_path / "backchat/web-token"
    assert path.stat().st_mode & 0o077 == 0
    assert kept_token(renew=False) == first
    assert kept_token(renew=True) == kept_token(renew=False) != first
    path.write_text("a")
    assert len(kept_token(renew=False)) == len(first)


def test_a_link_outlives_a_restart(scripted, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "backchat.servers.web.site.is_loopback", lambda _: False
    )  # the test stays on loopback

    def token(state, **more):
        monkeypatch.setenv("XDG_STATE_HOME", str(state))
        options = SiteOptions("127.0.0.1", scripted.url, plain_http=True, **more)
        with open_site(settings, options, None, notices.append) as site:
            link = site.page.link("127.0.0.1")
            assert get(link).status_code == 200
            return link.partition("?t=")[2]

    settings, notices = Settings(web=replace(Settings().web, port=0)), []
    assert token(tmp_path) == token(tmp_path) != token(tmp_path, renews_token=True)
    assert not notices
    assert token(tmp_path / "backchat/web-token")  # nothing can be kept there
    assert "will change at the next start" in notices[0]


def test_lan_serves_https_with_a_new_token_and_draws_its_link(scripted, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    # The link names this machine's address on the network; the test stays on loopback.
    code = "import backchat.servers.web.lan as lan; lan.addresses = lambda _: ['den']\n"
    code += "from backchat.cli.main import main; main()"
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", code, "web", "--lan", "--web-port", "0", "--url", scripted.url]
    with subprocess.Popen(command, stderr=terminal) as web, os.fdopen(screen, encoding="utf-8") as lines:
        os.close(terminal)
        try:
            shown = ""
            while "self-signed" not in shown:
                shown += lines.readline()
            link = re.search(r"https://den:\d+/\?t=\S{20,}", shown)[0]
            segno.make_qr(link).terminal(compact=True, border=2)
            assert capsys.readouterr().out in shown
            (authority,) = tmp_path.rglob("*.crt")
            assert f"backchat room '{link}&ca={fingerprint(authority.read_bytes())}' --name" in shown
            local = link.replace("den", "127.0.0.1", 1)
            assert get(local).status_code == 200
            with dial(local, ssl=UNCHECKED) as client:
                assert "ready" in client.recv()
        finally:
            web.terminate()
    assert web.returncode == 0


def test_a_certificate_of_ones_own_is_used_and_a_chosen_token_is_not_logged(scripted, tmp_path):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(cert := tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(key := tmp_path / "key.pem")
    flags = ["--url", scripted.url, "--web-port", 0, "--web-token", "s3cret", "--cert", cert, "--key", key]
    with backchat(tmp_path / "log", "web", *flags) as web:
        link = web.printed(r"open  (\S+) with your")
        plain = get(link.replace("https", "http") + "?t=s3cret")
        assert (plain.status_code, plain.headers["Location"]) == (307, link + "?t=s3cret")
        assert get(link + "?t=s3cret", verify=trusting).status_code == 200
        assert web.log.read_text().splitlines() == [f"   open  {link} with your ?t=TOKEN"]


def test_stopping_shuts_the_port_while_calls_finish(scripted, monkeypatch):
    for limit in ("listening.HANDSHAKE_S", "listening._PING_S", "web.relay._OPEN_S"):
        monkeypatch.setattr(f"backchat.servers.{limit}", PATIENCE_S)
    with page_for(scripted.url) as server, dial(link := server.link("127.0.0.1")) as client:
        assert "ready" in client.recv()
        server.stop(after_calls=True)
        until(lambda: server._listener.fileno() < 0)
        with pytest.raises(httpx.ConnectError):
            get(link)
        scripted.send("goodbye")
        assert client.recv() == "goodbye"
