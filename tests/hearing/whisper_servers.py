"""whisper.cpp's server: the real one, and a stand-in that is stricter than it."""

import email
import io
import json
import shutil
import socket
import subprocess
import time
import wave
from contextlib import contextmanager

import pytest

from backchat.audio.samples import from_pcm16
from backchat.models.store import Store
from tests.hearing.engine_files import write_whisper_cpp
from tests.mock_http import MockServer

FIELDS = {
    "file",
    "language",
    "no_language_probabilities",
    "no_timestamps",
    "response_format",
    "temperature",
    "temperature_inc",
    "translate",
}


def verbose_json(*texts, language="english", avg_logprob=-0.1):
    segments = [{"text": text, "avg_logprob": avg_logprob, "no_speech_prob": 0.01} for text in texts]
    return 200, json.dumps(
        {"language": language, "text": "".join(f"{t}\n" for t in texts), "segments": segments}
    )


class StandIn(MockServer):
    """`transcribe(audio, language)` gives a status and a body."""

    def __init__(self, transcribe):
        self._transcribe = transcribe

    def answer(self, request):
        body = request.rfile.read(int(request.headers["Content-Length"]))
        assert (request.command, request.path) == ("POST", "/inference")
        form = email.message_from_bytes(
            f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + body
        )
        fields = {
            part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
            for part in form.get_payload()
        }
        assert set(fields) <= FIELDS and fields["response_format"] == b"verbose_json"
        with wave.open(io.BytesIO(fields["file"])) as wav:
            assert wav.getparams()[:3] == (1, 2, 16_000) and wav.getnframes() > 16_000
            audio = from_pcm16(wav.readframes(wav.getnframes()))
        status, text = self._transcribe(audio, fields["language"].decode())
        request.begin(status)
        request.wfile.write(text.encode())


@contextmanager
def real_server(folder):
    if not shutil.which("whisper-server"):
        pytest.skip("whisper.cpp's whisper-server is not on PATH")
    store = Store()
    store.fetch("whisper-base")
    weights = write_whisper_cpp(store.folder / "downloads" / "whisper-base", folder / "ggml-base.bin")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = f"whisper-server --port {port} --threads 1 --audio-ctx 512 --model".split()
    with subprocess.Popen(
        [*command, weights], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not _listening(port):
                assert server.poll() is None
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
            weights.unlink()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
