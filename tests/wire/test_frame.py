import string
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.wire.frame import Frame, FrameDecoder, FrameError

sides = st.integers(0, 0xFFFF)
frames = st.builds(Frame, st.sampled_from(string.ascii_letters), st.binary(max_size=40), sides, sides)


def test_the_header_is_ten_little_endian_bytes():
    assert Frame("I", b"abc", w=48, h=258).encode() == b"\x01I\x30\x00\x02\x01\x03\x00\x00\x00abc"


@given(st.lists(frames, max_size=6), st.lists(st.integers(0, 300), max_size=12))
def test_frames_survive_any_split(sent, cuts):
    data = b"".join(frame.encode() for frame in sent)
    edges = [0, *sorted(cuts), len(data)]
    decoder = FrameDecoder()
    assert [got for i in range(len(edges) - 1) for got in decoder.feed(data[edges[i] : edges[i + 1]])] == sent


@given(st.binary() | frames.map(Frame.encode), st.binary())
def test_any_bytes_are_frames_or_refused(start, rest):
    with suppress(FrameError):
        read = FrameDecoder().feed(start + rest)
        assert (start + rest).startswith(b"".join(frame.encode() for frame in read))


def test_a_payload_over_the_limit_is_refused_at_its_header():
    assert FrameDecoder(max_payload_bytes=4).feed(Frame("P", b"1234").encode()) == [Frame("P", b"1234")]
    with pytest.raises(FrameError, match="5 bytes is over the limit of 4"):
        FrameDecoder(max_payload_bytes=4).feed(Frame("P", b"12345").encode()[:10])


@pytest.mark.parametrize("data", [b"G", b"\x01\xff" + bytes(8), b"\x017" + bytes(8)])
def test_other_bytes_are_refused(data):
    with pytest.raises(FrameError):
        FrameDecoder().feed(data)


@pytest.mark.parametrize("fields", [{"kind": ""}, {"kind": "PP"}, {"kind": "é"}, {"kind": "I", "w": 65536}])
def test_a_frame_that_cannot_be_encoded_cannot_be_made(fields):
    with pytest.raises(FrameError):
        Frame(**fields)
