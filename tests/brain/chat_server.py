"""An OpenAI-compatible server that follows a script, faults included."""

import json
import threading
from collections import deque
from contextlib import suppress

from tests.mock_http import MockServer


def event(content=None, finish_reason=None, **delta):
    choice = {"index": 0, "delta": {"content": content, **delta}, "finish_reason": finish_reason}
    return f"data: {json.dumps({'choices': [choice]}, ensure_ascii=False)}\n\n"


def call(name, arguments, index=0, id="call_1"):
    return event(tool_calls=[{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}])


def refusal(message, status=400):
    return status, json.dumps({"error": {"message": message}})


DONE = event(finish_reason="stop") + "data: [DONE]\n\n"
HANG = object()  # until the client hangs up


class ChatServer(MockServer):
    """Each request takes the next of `script`: a status or None for no answer, then what to write."""

    def __init__(self, **listed):
        self.models = [{"id": "first", **listed}]
        self.key = None
        self.pages = {}  # the JSON of its other paths
        self.listing_status = None  # whatever the key
        self.script, self.bodies = deque(), []
        self.hanging, self.hung_up = threading.Event(), threading.Event()

    def reply_to(self, body):
        """When the script has run out."""
        return 200, event("Hi"), event(" there."), DONE

    def answer(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"] or 0)) or "{}")
        if request.path == "/v1/models" and self.listing_status:
            status, *pieces = self.listing_status, json.dumps({"data": self.models})
        elif self.key and request.headers["Authorization"] != f"Bearer {self.key}":
            status, *pieces = 401, ""
        elif request.path == "/v1/models":
            status, *pieces = 200, json.dumps({"data": self.models})
        elif request.path in self.pages:
            status, *pieces = 200, json.dumps(self.pages[request.path])
        elif request.path != "/v1/chat/completions":
            status, *pieces = 404, ""
        elif not body:
            status, *pieces = refusal("messages is required")
        else:
            self.bodies.append(body)
            status, *pieces = self.script.popleft() if self.script else self.reply_to(body)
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
