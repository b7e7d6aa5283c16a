"""A stand-in for the little-gemma runner that refuses whatever its protocol does not allow.

It parses the bytes by itself, so that it also checks the product's framing. Like the runner, it serves one
connection at a time.
"""

import re
import select
import socket
import socketserver
import struct
import sys
import threading
from collections import deque
from contextlib import suppress

AWAIT_BARGE, DIE = object(), object()
_CONTROL_TOKEN = re.compile(r"<\|[\w\"|]+>|<\w+\|>|<(bos|eos|pad)>")


class StrictRunner(socketserver.ThreadingUnixStreamServer):
    """Each turn is answered with the next of `script`: bytes to write, `AWAIT_BARGE` or `DIE`."""

    def __init__(self, path):
        super().__init__(str(path), _Connection)
        self.path = path
        self.script = deque()
        self.conversations = []  # of turns, each of (kind, content); a closing line's kind is "line"
        self.takes_media = True  # as if started with -mm
        self.end = b"<turn|>"
        self.serving = threading.Lock()
        self.barges = 0
        self.violations = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.path.unlink()
        assert not self.violations

    def handle_error(self, *_):
        self.violations.append(sys.exception())


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        turns, turn = [], []
        with self.server.serving, suppress(ConnectionError):
            self.server.conversations.append(turns)
            while first := self.request.recv(1):
                if first == b"\x01":
                    turn.append(self.frame(turn))
                    if turn[-1][0] != "T" and not self.server.takes_media:
                        return
                elif first != b"\x02":  # a barge between turns is ignored
                    while not first.endswith(b"\n"):
                        first += self.exactly(1)
                    assert len(first) < 8192
                    turns.append([*turn, ("line", self.text(first[:-1], turn))])
                    turn = []
                    if not self.reply():
                        return

    def exactly(self, count):
        data = self.request.recv(count, socket.MSG_WAITALL)
        assert len(data) == count
        return data

    def frame(self, turn):
        kind, w, h, length = struct.unpack("<cHHI", self.exactly(9))
        assert 0 < length <= 32 << 20
        payload = self.exactly(length)
        if kind == b"T":
            assert length <= 4096
            return "T", self.text(payload, turn)
        if kind == b"A":
            assert length % (2 * 640) == 0 and length <= 2 * 30 * 16000
            return "A", length // 2
        assert kind == b"I" and w % 48 == h % 48 == 0 and length == w * h * 3
        return "I", (w, h)

    def text(self, payload, turn):
        text = payload.decode()
        before = turn[-1][1] if turn and turn[-1][0] == "T" else ""
        if before and text and " " in before[-1000:]:
            assert " " in before[-1] + text[0], "split inside a word"
        assert not _CONTROL_TOKEN.search(before + text)
        assert not re.search("[\x00-\x08]", text)
        return text

    def reply(self):
        script = self.server.script
        for piece in script.popleft() if script else [b"Hi", b" there."]:
            if piece is DIE:
                return False
            if select.select([self.request], [], [], None if piece is AWAIT_BARGE else 0)[0]:
                if not (byte := self.request.recv(1)):
                    return False
                assert byte == b"\x02", "only a barge may come during a reply"
                self.server.barges += 1
                self.request.sendall(b" late")
                break
            self.request.sendall(piece)
        for byte in self.server.end:
            self.request.sendall(bytes([byte]))
        return True
