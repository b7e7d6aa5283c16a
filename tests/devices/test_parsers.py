"""What the devices make of whatever comes down a pipe or a socket."""

import json
import os
import socket
import tempfile
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from backchat.audio.samples import from_pcm16
from backchat.devices.device import InputEnded
from backchat.devices.service import wire
from backchat.devices.service.device import _ServiceLink
from backchat.devices.stdin import stdin_device
from backchat.errors import BackchatError
from backchat.wire.frame import Frame
from tests.meter.damage import damaged, examples, in_pieces

PCM = np.random.default_rng(0).bytes(2001)


@examples()
@given(st.integers(0, len(PCM)).flatmap(lambda size: in_pieces(PCM[:size])))
def test_standard_input_may_arrive_in_any_pieces_and_end_anywhere(monkeypatch, pieces):
    data, waiting = b"".join(pieces), [piece for piece in reversed(pieces) if piece]

    def read(_, size):
        piece = waiting.pop() if waiting else b""
        waiting.extend(filter(None, [piece[size:]]))
        return piece[:size]

    device, heard = stdin_device(0, realtime=False), []
    with monkeypatch.context() as patch:
        patch.setattr(os, "read", read)
        while InputEnded() not in (inputs := device.read()):
            heard.extend(inputs[0].mic)
    samples = len(data) // 2
    assert heard[:samples] == list(from_pcm16(data[: 2 * samples])) and not any(heard[samples:])


@contextmanager
def answering(data):
    """A socket that gives its one client `data`, and hangs up."""

    def answer():
        with listener.accept()[0] as client:
            client.recv(1 << 16)
            client.sendall(data)

    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:  # a short path
        listener.bind(str(path := Path(folder, "socket")))
        listener.listen()
        threading.Thread(target=answer, daemon=True).start()
        yield path


REPORTS = damaged({"rate": 48_000, "taps": 0}).map(lambda fields: json.dumps(fields).encode())
PAYLOADS = REPORTS | st.binary(min_size=wire.PROGRESS.size, max_size=32) | st.binary(max_size=9)
FRAMES = st.builds(Frame, st.sampled_from([wire.REPORT, wire.BLOCK, wire.ERROR]), PAYLOADS).map(Frame.encode)
ANSWERS = st.lists(FRAMES | st.binary(max_size=12), max_size=3).map(b"".join)


@examples(100)
@given(ANSWERS)
def test_any_answer_of_the_audio_service_is_used_or_refused(data):
    with answering(data) as path, suppress(BackchatError):
        assert wire.status(path)["rate"] in wire.RATES_HZ
    with (
        answering(data) as path,
        suppress(BackchatError),
        closing(_ServiceLink(path, 48_000)) as link,
    ):
        for frames in link.receive():
            block = link.digest(frames)
            assert block is None or len(block.mic) == len(block.reference)
