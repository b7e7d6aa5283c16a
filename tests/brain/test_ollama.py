"""`--llm-url` against a real Ollama, running the random-weight Gemma."""

import hashlib
import shutil
import subprocess
import sys
import time
from contextlib import closing, suppress

import httpx
import pytest

from backchat.brain.brain import Message, ToolSchema
from backchat.errors import BackchatError
from tests.brain.real_server import free_port
from tests.brain.support import ask, never, opened, user

PROGRAM = shutil.which("ollama", path=f"{sys.prefix}/ollama/bin")

pytestmark = pytest.mark.skipif(not PROGRAM, reason="Ollama is not installed; .ci/run installs it")


@pytest.fixture(scope="module")
def url(gemma, tmp_path_factory):
    address = f"127.0.0.1:{free_port()}"
    variables = {"HOME": tmp_path_factory.mktemp("ollama"), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    with (
        subprocess.Popen([PROGRAM, "serve"], env=variables, stderr=subprocess.DEVNULL) as process,
        httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=None) as client,
    ):
        try:
            while not is_up(client):
                assert process.poll() is None
                time.sleep(0.05)
            weights = gemma.model.read_bytes()
            digest = f"sha256:{hashlib.sha256(weights).hexdigest()}"
            client.post(f"/api/blobs/{digest}", content=weights).raise_for_status()
            model = {"files": {"gemma.gguf": digest}, "parameters": {"num_thread": 1}, "stream": False}
            for name in ("someone/gemma", "someone/other"):
                client.post("/api/create", json={"model": name, **model}).raise_for_status()
            model["template"] = "{{ .Prompt }}{{ if .Prompt }}<think>\n{{ end }}"
            client.post("/api/create", json={"model": "someone/thinker", **model}).raise_for_status()
            yield f"http://{address}"
        finally:
            process.terminate()


def is_up(client):
    with suppress(httpx.TransportError):
        return client.get("/api/version").is_success
    return False


def test_of_its_several_models_one_must_be_named(url):
    with pytest.raises(BackchatError, match=r"has 3 models.*someone/gemma:latest"):
        opened(url=url)


def test_a_model_from_outside_its_library_answers_when_offered_tools(url):
    system = Message("system", ("Be brief.", ToolSchema("timer.start", "Start a timer.", {"type": "object"})))
    with opened(url=url, name="someone/gemma", predict_tokens=8, temp=0.0) as brain:
        assert brain.served.kind.loads_on_demand and not brain.served.opens_thought
        with closing(brain.chat()) as chat:
            text, stats = ask(chat, [system, user("Hello")])
    assert text and stats.reply_tokens == 8


def test_a_thought_that_the_template_opened_is_never_given_as_text(url):
    pieces = []
    with (
        opened(url=url, name="someone/thinker", predict_tokens=8, temp=0.0) as brain,
        closing(brain.chat()) as chat,
        pytest.raises(BackchatError, match="whole reply thinking"),
    ):
        chat.reply([user("Hello")], pieces.append, never)
    assert "".join(pieces) == ""
