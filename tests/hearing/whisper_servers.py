"""whisper.cpp's server: the real one, and a stand-in that is stricter than it."""

import email
import io
import json
import shutil
import socket
import subprocess
import threading
import time
import wave
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from backchat.audio.samples import from_pcm16
from backchat.models.store import Store
from tests.hearing.engine_files import write_whisper_cpp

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


@contextmanager
def stand_in(answer):
    """`answer(audio, language)` gives a status and a body. Yields the URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, text = self.inference(body) if self.path == "/inference" else (404, "File Not Found")
            self.send_response(status)
            self.end_headers()
            self.wfile.write(text.encode())

        def inference(self, body):
            form = email.message_from_bytes(
                f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + body
            )
            fields = {
                part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
                for part in form.get_payload()
            }
            assert set(fields) <= FIELDS and fields["response_format"] == b"verbose_json"
            with wave.open(io.BytesIO(fields["file"])) as wav:
                assert wav.getparams()[:3] == (1, 2, 16_000) and wav.getnframes() > 16_000
                return answer(from_pcm16(wav.readframes(wav.getnframes())), fields["language"].decode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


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
