"""An OpenAI-compatible server that follows a script, faults included."""

import json
import threading
from collections import deque
from contextlib import suppress

from tests.mock_http import MockServer


def event(content=None, finish_reason=None, **delta):
    choice = {"index": 0, "delta": {"content": content, **delta}, "finish_reason": finish_reason}
    return f"data: {json.dumps({'choices': [choice]}, ensure_ascii=False)}\n\n"


DONE = event(finish_reason="stop") + "data: [DONE]\n\n"
HANG = object()  # until the client hangs up


class ChatServer(MockServer):
    """Each request takes the next of `script`: a status or None for no answer, then what to write."""

    def __init__(self, **listed):
        self.models = [{"id": "first", **listed}, {"id": "second", **listed}]
        self.key = None
        self.script, self.bodies = deque(), []
        self.hanging, self.hung_up = threading.Event(), threading.Event()

    def answer(self, request):
        if request.command == "POST":
            self.bodies.append(json.loads(request.rfile.read(int(request.headers["Content-Length"]))))
        if self.key and request.headers["Authorization"] != f"Bearer {self.key}":
            status, *pieces = 401, ""
        elif request.path == "/v1/models":
            status, *pieces = 200, json.dumps({"data": self.models})
        elif request.path == "/v1/chat/completions":
            status, *pieces = (
                self.script.popleft() if self.script else (200, event("Hi"), event(" there."), DONE)
            )
        else:
            status, *pieces = 404, ""
        if status:
            request.begin(status)
        for piece in pieces:
            if piece is HANG:
                self.hanging.set()
                with suppress(ConnectionResetError):  # which is how a client with unread bytes hangs up
                    request.rfile.read()
                self.hung_up.set()
            else:
                request.wfile.write(piece.encode())
