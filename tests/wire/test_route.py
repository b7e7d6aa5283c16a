"""Every client of another server treats proxies and certificates alike."""

import os
import select
import socket
import ssl
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest
import trustme

from backchat.audio.samples import silence
from backchat.errors import BackchatError
from backchat.hearing.asr.whisper_server import WhisperServer
from backchat.settings.acting import Home, McpServer
from backchat.skills.home.connection import open_home
from backchat.tools.mcp import McpTools
from backchat.wire.route import route_to
from tests.brain.support import opened
from tests.home.real_home import wait_until
from tests.mock_http import MockServer

FAR_HOST = "far.backchat.test"  # only the test's proxy knows it


class Recorder(MockServer):
    def __init__(self, authority=None):
        self.paths = set()
        if authority:
            self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert("127.0.0.1", FAR_HOST).configure_cert(self.tls)

    def answer(self, request):
        request.rfile.read(int(request.headers["Content-Length"] or 0))
        self.paths.add(request.path)
        request.begin(500, Content_Length=0)


class Proxy(Recorder):
    """It leads every tunnel to one server."""

    def __init__(self, server):
        super().__init__()
        self._port = server.port

    def answer(self, request):
        if request.command != "CONNECT":
            return super().answer(request)
        self.paths.add(request.path)
        with socket.create_connection(("127.0.0.1", self._port)) as server:
            request.begin(200)
            other_end = {server: request.connection, request.connection: server}
            while data := (source := select.select(list(other_end), [], [])[0][0]).recv(65536):
                other_end[source].sendall(data)
        return None


def use_home(url):
    told = []
    with closing(open_home(Home(url, "token"), told.append)) as home:
        wait_until(lambda: told)
        home.states([])


def use_brain(url):
    with opened(url=url):
        pass


def use_whisper(url):
    WhisperServer(url, "en").begin().update(silence(100), lambda: False)


def use_mcp(url):
    McpTools([McpServer("notes", Path(), url=f"{url}/mcp", token="token")]).close()


def use_all(url):
    for use in (use_home, use_brain, use_whisper, use_mcp):
        with suppress(BackchatError):  # the server fails every request
            use(url)


ALL_PATHS = {"/api/websocket", "/api/states", "/v1/models", "/inference", "/mcp"}


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def authority(monkeypatch, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return authority


@pytest.mark.parametrize("is_secure", [False, True])
def test_a_server_on_this_machine_is_reached_without_the_proxy(monkeypatch, authority, is_secure):
    with Recorder(authority if is_secure else None) as server, Proxy(server) as proxy:
        for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        use_all(server.url)
    assert (server.paths, proxy.paths) == (ALL_PATHS, set())


def test_a_far_server_is_reached_through_a_tunnel(monkeypatch, authority):
    with Recorder(authority) as server, Proxy(server) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        use_all(f"https://{FAR_HOST}")
    assert (server.paths, proxy.paths) == (ALL_PATHS, {f"{FAR_HOST}:443"})


def test_a_certificate_of_another_authority_gets_no_request(authority):
    with Recorder(trustme.CA()) as server:
        use_all(server.url)
    assert server.paths == set()


def test_the_default_is_the_store_of_the_system(monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    system = ssl.create_default_context().get_ca_certs()
    if not system:
        pytest.skip("this system does not keep its certificates in one file")
    assert route_to(httpx.URL("https://127.0.0.1")).tls.get_ca_certs() == system


@pytest.mark.parametrize(
    ("url", "is_proxied"),
    [
        (f"https://{FAR_HOST}:8443", True),
        (f"http://{FAR_HOST}", False),
        ("https://exempt.backchat.test", False),
        ("https://192.168.1.20", False),
        ("https://[fd00::1]", False),
        ("https://homeassistant.local:8123", False),
        ("https://nas", False),
    ],
)
def test_only_tls_that_leaves_the_network_is_proxied(monkeypatch, authority, url, is_proxied):
    monkeypatch.setenv("ALL_PROXY", "proxy.backchat.test:3128")
    monkeypatch.setenv("NO_PROXY", "exempt.backchat.test")
    assert route_to(httpx.URL(url)).proxy == ("http://proxy.backchat.test:3128" if is_proxied else None)


@pytest.mark.parametrize(
    ("name", "value"), [("HTTPS_PROXY", "socks5://proxy"), ("SSL_CERT_FILE", "none.pem")]
)
def test_a_variable_that_cannot_be_used_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(BackchatError, match=name):
        route_to(httpx.URL(f"https://{FAR_HOST}"))
