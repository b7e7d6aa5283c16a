"""Media files for tests and benchmarks. A video's brightness tells which second a frame is from."""

from fractions import Fraction
from itertools import zip_longest

import av
import numpy as np

from backchat.audio.samples import HEARING_RATE

_STEP, _STEPS = 8, 30


def second_of(picture):
    """Modulo 30."""
    return round(float(np.median(picture.rgb)) / _STEP) - 1


def write_video(path, seconds=3, sound=None, *, size=(96, 48), fps=5, gop=10, codec="libx264", **more):
    """`times_s` places the frames, `draw(t)` paints them, and `prepare(stream)` may change the stream."""
    times_s = more.get("times_s") or [index / fps for index in range(round(seconds * fps))]
    flat = lambda t: np.full((*size[::-1], 3), (int(t) % _STEPS + 1) * _STEP, np.uint8)  # noqa: E731
    with av.open(path, "w", options=more.get("muxer", {})) as container:
        options = {"g": str(gop), "sc_threshold": "0", "preset": "veryfast", "threads": "1"}
        video = container.add_stream(codec, fps, options=options | more.get("encoder", {}))
        video.width, video.height = size
        more.get("prepare", id)(video)
        audio = None if sound is None else container.add_stream("aac", more.get("rate", HEARING_RATE))
        for time_s in times_s:
            frame = av.VideoFrame.from_ndarray(more.get("draw", flat)(time_s), "rgb24")
            frame.pts, frame.time_base = round(time_s * fps), Fraction(1, fps)
            container.mux(video.encode(frame))
        container.mux(video.encode())
        if audio:
            _encode_sound(container, audio, sound)
    return path


def write_sound(path, sound, codec, cover=None):
    with av.open(path, "w") as container:
        audio = container.add_stream(codec, 48000 if codec == "libopus" else 44100)
        if cover is not None:
            art = container.add_stream("png")
            art.height, art.width, art.pix_fmt = *cover.shape[:2], "rgb24"
            art.disposition = av.stream.Disposition.attached_pic
            container.mux(art.encode(av.VideoFrame.from_ndarray(cover, "rgb24")) + art.encode())
        _encode_sound(container, audio, sound)
    return path


def write_tracks(path, *sounds, starts_s=(), comment=None):
    """A soundtrack for each sound. `comment` is the index of one to mark as a commentary."""
    with av.open(path, "w") as container:
        streams = [container.add_stream("flac", HEARING_RATE, layout="mono") for _ in sounds]
        if comment is not None:
            streams[comment].disposition = av.stream.Disposition.comment
        for stream, sound, start_s in zip_longest(streams, sounds, starts_s, fillvalue=0):
            _encode_sound(container, stream, sound, start_s)
    return path


def looped(clip, path, times, clip_s):
    """The clip over and over, without encoding it again."""
    with av.open(clip) as source, av.open(path, "w") as target:
        streams = {stream: target.add_stream_from_template(stream) for stream in source.streams}
        packets = [
            (bytes(p), p.pts, p.dts, p.duration, p.is_keyframe, p.stream)
            for p in source.demux()
            if p.size and 0 <= p.pts * p.time_base < clip_s
        ]
        for lap in range(times):
            for data, pts, dts, duration, is_key, stream in packets:
                packet, shift = av.Packet(data), round(lap * clip_s / stream.time_base)
                packet.pts, packet.dts, packet.duration = pts + shift, dts + shift, duration
                packet.is_keyframe, packet.time_base, packet.stream = (
                    is_key,
                    stream.time_base,
                    streams[stream],
                )
                target.mux(packet)
    return path


def melody(seconds):
    time_s = np.arange(HEARING_RATE // 2) / HEARING_RATE
    notes = [
        sum(np.sin(2 * np.pi * hz * harmonic * time_s) / harmonic**2 for harmonic in range(1, 6))
        * np.exp(-4 * time_s)
        for hz in (262, 330, 392, 523, 440, 349)
    ]
    return np.resize(0.08 * np.concatenate(notes), round(seconds * HEARING_RATE)).astype(np.float32)


def _encode_sound(container, stream, sound, start_s=0):
    frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
    frame.sample_rate, frame.pts = HEARING_RATE, round(start_s * HEARING_RATE)
    frame.time_base = Fraction(1, HEARING_RATE)
    container.mux(stream.encode(frame) + stream.encode())
