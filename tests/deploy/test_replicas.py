"""Two real replicas with one real llama-server, behind real Caddy with the Caddyfile that is shipped."""

import json
import ssl
import time
from contextlib import ExitStack, contextmanager

import httpx
import numpy as np
import psutil
import pytest
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from backchat.audio.samples import to_pcm16
from backchat.models.store import Store
from backchat.servers.listening import listen
from backchat.wire.live import RATE
from tests.brain.real_server import KEY, needs_llama_server, serving
from tests.deploy.support import CADDYFILE, environment, needs
from tests.speech import spoken
from tests.web.support import PATIENCE_S, Program, backchat, until

pytestmark = [needs("caddy"), needs_llama_server, pytest.mark.slow]

TOKEN = "not-for-any-log"
SESSIONS = 2


@contextmanager
def caddy(home, ports):
    """Yields the program, its port, and a TLS context that trusts it."""
    with listen("127.0.0.1", 0) as reserved:
        port = reserved.getsockname()[1]
    replicas = " ".join(f"127.0.0.1:{port}" for port in ports)
    variables = environment(home, domain="127.0.0.1", bind="127.0.0.1", https_port=port, replicas=replicas)
    with Program(home / "caddy.log", "caddy", "run", *CADDYFILE, env=variables) as proxy:
        proxy.printed("(certificate obtained successfully)")
        assert {c.laddr for c in sockets(proxy, psutil.CONN_LISTEN)} == {("127.0.0.1", port)}
        trusting = ssl.create_default_context(cafile=next(home.rglob("root.crt")))
        until(lambda: page(port, trusting))
        yield proxy, port, trusting


def page(port, trusting):
    try:
        return httpx.get(
            f"https://127.0.0.1:{port}/?t={TOKEN}", verify=trusting, trust_env=False, timeout=PATIENCE_S
        ).text
    except httpx.ConnectError:  # the certificate is made, and not yet loaded
        return None


def sockets(program, status):
    return [c for c in psutil.Process(program.process.pid).net_connections("tcp") if c.status == status]


def ask(call, question):
    microphone = spoken(0.3, question, 2.0, rate=RATE)
    stereo = np.stack([microphone, 0 * microphone], axis=1).ravel()
    for frame in np.split(stereo, range(960, len(stereo), 960)):
        call.send(to_pcm16(frame))


def answer(call):
    """What was heard, once the reply has begun to sound."""
    heard = ""
    while not (isinstance(frame := call.recv(PATIENCE_S), bytes) and heard):
        if isinstance(frame, str) and (event := json.loads(frame))["t"] == "heard":
            heard += event["s"]
    return heard


def test_calls_avoid_a_full_replica_and_outlive_a_dead_one(tmp_path):
    (prompt := tmp_path / "prompt.txt").write_text("Be brief.")
    flags = ["--web-port", 0, "--web-token", TOKEN, "--web-sessions", SESSIONS, "--sys-prompt", prompt]
    with ExitStack() as stack:
        enter = stack.enter_context
        brain, _ = enter(serving(Store().gguf("smollm2-360m"), "-c", "1024", "--no-warmup"))
        flags += ["--llm-url", brain, "--llm-key", KEY, "--llm-temp", 0, "--llm-predict", 8]
        doomed, survivor = (enter(backchat(tmp_path / name, "web", "--http", *flags)) for name in "ab")
        ports = [int(replica.printed(r"open  http://127\.0\.0\.1:(\d+)/")) for replica in (doomed, survivor)]
        proxy, port, trusting = enter(caddy(tmp_path, ports))
        assert "<title>Backchat" in page(port, trusting)

        def dial():
            url = f"wss://127.0.0.1:{port}/api/live?t={TOKEN}"
            call = enter(connect(url, ssl=trusting, proxy=None, max_queue=None, open_timeout=PATIENCE_S))
            assert json.loads(call.recv(PATIENCE_S))["t"] == "ready"
            return call

        def survivors_calls():
            return sum(c.laddr.port == ports[1] for c in sockets(survivor, psutil.CONN_ESTABLISHED))

        calls = {True: [], False: []}  # by whether the survivor took it
        for _ in range(2 * SESSIONS):
            call = dial()
            calls[survivors_calls() > len(calls[True])].append(call)
        assert len(calls[True]) == len(calls[False]) == SESSIONS
        with pytest.raises(ConnectionClosed, match="1013"):
            dial()

        # Taking turns, or choosing at random, would send some of these to the replica that stays full.
        refusals = 0
        for _ in range(10):
            calls[True].pop().close()
            until(lambda: survivors_calls() < SESSIONS)
            while len(calls[True]) < SESSIONS:
                try:
                    calls[True].append(dial())
                except ConnectionClosed:  # Caddy may not yet have counted the last call out
                    refusals += 1
                    time.sleep(1)
                assert refusals <= 2

        carrying_on, leaving = calls[True]
        leaving.close()
        ask(carrying_on, "What is the capital of France?")
        doomed.process.kill()
        for call in calls[False]:
            with pytest.raises(ConnectionClosed):
                call.recv(PATIENCE_S)
        assert "France" in answer(carrying_on)
        carrying_on.send('{"t":"cancel"}')
        ask(new := dial(), "What is the capital of Spain?")
        assert "Spain" in answer(new)

        survivor.process.kill()
        survivor.process.wait()
        with pytest.raises(InvalidStatus, match=r"50[23]"):
            dial()
        proxy.printed("(/api/live)")
        logs = "".join(program.log.read_text() for program in (proxy, doomed, survivor))
        assert TOKEN not in logs and KEY not in logs
