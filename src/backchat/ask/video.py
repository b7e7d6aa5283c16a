"""The frames of a video at given times. It seeks past what it does not need."""

import itertools
import math
from collections.abc import Iterator

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream
from PIL import Image

from backchat.ask.pictures import flattened, grid_size
from backchat.ask.source import Reporter, Source, clock, frame_s
from backchat.audio.files import open_media
from backchat.brain.brain import Picture
from backchat.errors import BackchatError
from backchat.system.machine import usable_cores

_SHORTEST_SEEK_S = 2.0  # key frames are seldom closer than this
# A key frame within this share of the spacing between thinned frames is taken instead. That saves decoding
# the frames after it, and still leaves no gap twice as long as another.
_NEAR_ENOUGH = 0.15
_MOST_THREADS = 4  # each holds frames of its own
_ROUNDING_S = 1e-3
# Frames that end before this share of the stated length get a notice; that length may include a longer
# soundtrack or a held last frame.
_CUT_SHORT = 0.8

Timed = tuple[float, VideoFrame]


def frames_wanted(source: Source, fps: float) -> int:
    # A container's length often runs a few hundredths past the last frame.
    return max(1, math.ceil((source.video_s - min(0.1, 0.5 / fps)) * fps))


def read_frames(
    source: Source, fps: float, count: int, budget_tokens: int, reporter: Reporter
) -> list[tuple[float, Picture]]:
    """Frames at `fps`, or if `count` is fewer than that would give, `count` evenly spaced ones.

    A frame that stays on the screen is given once.
    """
    assert source.video_stream is not None
    is_thinned = count < frames_wanted(source, fps)
    step_s = source.video_s / count if is_thinned else 1 / fps
    first_s = step_s / 2 if is_thinned else 0.0
    taken: list[tuple[float, Picture]] = []
    with open_media(source.path) as container:
        stream = container.streams[source.video_stream]
        assert isinstance(stream, VideoStream)
        stream.thread_type, stream.thread_count = "AUTO", min(usable_cores(), _MOST_THREADS)
        player = _Player(container, stream, slack_s=_NEAR_ENOUGH * step_s if is_thinned else 0.0)
        last_s = None
        for index in range(count):
            time_s = first_s + index * step_s
            reporter.progress(f"watching {source.path.name}", index / count)
            if (shown := player.at(time_s)) and shown[0] != last_s:
                last_s, frame = shown
                stamp_s = time_s if player.is_exact and last_s <= time_s else last_s
                taken.append((stamp_s, _picture(frame, source, budget_tokens)))
    if last_s is None:
        raise BackchatError(f"{source.path} is damaged: none of its frames can be decoded")
    if player.has_ended and last_s < min(_CUT_SHORT * source.video_s, source.video_s - 2):
        reporter.notify(f"{source.path}: its frames end at {clock(last_s)} of {clock(source.video_s)}")
    return taken


class _Player:
    """Moves forward only, and holds the frame on the screen and the one after it."""

    def __init__(self, container: InputContainer, stream: VideoStream, slack_s: float) -> None:
        self.is_exact = True  # false if the last frame that was returned was a nearby key frame
        self._container, self._stream, self._slack_s = container, stream, slack_s
        self._tick_s = float(stream.time_base or 0)
        self._key_gap_s = _SHORTEST_SEEK_S
        self._frames = self._decoded()
        self._shown = next(self._frames, None)
        self._next = next(self._frames, None)
        self._can_seek = stream.start_time is not None and bool(self._shown and self._tick_s)

    @property
    def has_ended(self) -> bool:
        return self.is_exact and not self._next

    def at(self, time_s: float) -> Timed | None:
        if self._can_seek and self._next and time_s - self._next[0] > self._key_gap_s:
            self._seek(time_s)
            if self._slack_s and self._next and time_s - self._next[0] > self._slack_s:
                # This lands on the next key frame if that is near, and otherwise on the same one.
                self._seek(time_s + self._slack_s)
            if self._next and abs(time_s - self._next[0]) <= self._slack_s:
                self.is_exact = False
                return self._next
        self.is_exact = True
        while self._next and self._next[0] <= time_s + _ROUNDING_S:
            self._shown, self._next = self._next, next(self._frames, None)
        return self._shown

    def _seek(self, time_s: float) -> None:
        assert self._next
        before_s = self._next[0]
        try:
            self._container.seek(
                round(time_s / self._tick_s) + (self._stream.start_time or 0), stream=self._stream
            )
        except av.FFmpegError:
            self._can_seek = False
            return
        self._frames = self._decoded()
        self._next = next(self._frames, None)
        # The seek went backward, so in future only longer jumps are worth one.
        if self._next and self._next[0] < before_s:
            self._key_gap_s = 2 * (time_s - self._next[0])
        elif self._next and self._next[0] > time_s:  # with no index, decoding starts at the next key frame
            self._shown = self._next

    def _decoded(self) -> Iterator[Timed]:
        start, counted = self._stream.start_time or 0, itertools.count()
        for packet in self._container.demux(self._stream):
            try:
                frames = packet.decode()
            except av.InvalidDataError:  # as a player would, it picks up again at the next good frame
                continue
            for frame in frames:
                if frame.pts is None:
                    yield next(counted) * frame_s(self._stream), frame
                else:
                    yield max(0, frame.pts - start) * self._tick_s, frame


def _picture(frame: VideoFrame, source: Source, budget_tokens: int) -> Picture:
    # A recorded call can change its frame size, and the budget was worked out for the first size.
    shown = source.frame_size if all(source.frame_size) else (frame.width, frame.height)
    width, height = grid_size(shown[0], shown[1], budget_tokens)
    is_clear = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
    scaled = frame.reformat(width, height, "rgba" if is_clear else "rgb24", interpolation="AREA")
    return flattened(
        Image.fromarray(scaled.to_ndarray()).rotate(90 * round(frame.rotation / 90), expand=True)
    )
