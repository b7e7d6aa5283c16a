"""A model hub that serves what it is given, refuses the rest, and can fail in mid-file."""

import hashlib
import threading

from backchat.models.catalogue import entry_named
from tests.mock_http import MockServer

WEIGHTS = bytes(range(256)) * 400


class Hub(MockServer):
    def __init__(self):
        self.files = {}
        self.requests = []
        # "hang" or "drop" after half of a file, "huge" to announce more than disks hold, or an HTTP status
        self.fault = None
        self.half_sent = threading.Event()

    def offer(self, *names):
        self._offer(map(entry_named, names))

    def offer_ready_made(self, *names):
        self._offer(entry_named(name).ready_made for name in names)

    def _offer(self, entries):
        for entry in entries:
            self.files |= {f"/{entry.repo}/resolve/{entry.revision}/{file}": WEIGHTS for file in entry.files}

    def downloads(self):
        return [path for method, path in self.requests if method == "GET" and path in self.files]

    def answer(self, request):
        self.requests.append((request.command, request.path))
        if isinstance(self.fault, int):
            request.begin(self.fault, Content_Length=0)
            return
        if (data := self.files.get(request.path)) is None:
            request.begin(403, Content_Length=0)
            return
        size = 10**17 if self.fault == "huge" else len(data)
        revision = request.path.split("/")[4]
        commit = "c" * 40 if revision == "main" else revision
        request.begin(200, Content_Length=size, ETag=hashlib.sha256(data).hexdigest(), X_Repo_Commit=commit)
        if request.command == "HEAD":
            return
        request.wfile.write(data[: len(data) // 2] if self.fault else data)
        self.half_sent.set()
        if self.fault == "hang":
            self.closing.wait()
