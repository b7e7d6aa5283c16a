"""llama.cpp's own llama-server, on loopback."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import pytest

PROGRAM = shutil.which("llama-server", path=f"{sys.prefix}/llama/bin") or shutil.which("llama-server")
KEY = "s3cret"

needs_llama_server = pytest.mark.skipif(
    not PROGRAM, reason="llama-server is not on PATH; .ci/run installs one"
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(model, *options):
    port = free_port()
    url = f"http://127.0.0.1:{port}/v1"
    command = [PROGRAM, "-m", model, *options]
    command += f"--port {port} --api-key {KEY} --alias gemma -t 1 -np 1 --swa-full --offline".split()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            with httpx.Client(trust_env=False) as client:
                while not is_up(client, url):
                    assert process.poll() is None
                    time.sleep(0.02)
            yield url, process
        finally:
            process.kill()


def is_up(client, url):
    with suppress(httpx.TransportError):
        return client.get(f"{url}/health").is_success
    return False
