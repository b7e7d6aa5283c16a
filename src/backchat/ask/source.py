"""What a file holds, going by its content and never by its name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from backchat.ask.pictures import PATCH, grid_size, is_still
from backchat.audio.files import open_media
from backchat.brain.brain import Part
from backchat.errors import BackchatError

_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg will draw a text file as a video
_USUAL_FPS = 25
_LATEST_START_S = 3600  # a soundtrack that claims to start later has a broken timestamp
_ASIDES = Disposition.comment | Disposition.visual_impaired


@dataclass(frozen=True)
class Track:
    """One of a file's soundtracks."""

    index: int  # among the soundtracks, from 0
    start_s: float = 0.0  # after the start of the file
    stated_s: float = 0.0  # its length; 0 if the file does not say
    language: str = ""
    is_default: bool = False
    is_aside: bool = False  # a commentary, or a description for the blind

    def __str__(self) -> str:
        return f"{self.index + 1} ({self.language})" if self.language else str(self.index + 1)


@dataclass(frozen=True)
class Source:
    path: Path
    is_still: bool = False
    video_stream: int | None = None
    video_s: float = 0.0  # 0 if the stream is a single picture
    frame_size: tuple[float, float] = (0, 0)  # as shown; 0 if the stream does not say
    tracks: tuple[Track, ...] = ()  # those that are to be heard

    @property
    def has_sound(self) -> bool:
        return bool(self.tracks)

    @property
    def stated_sound_s(self) -> float:
        """0 if the file does not say."""
        return max((track.stated_s for track in self.tracks), default=0.0)

    @property
    def has_pictures(self) -> bool:
        return self.is_still or self.video_stream is not None

    def without_pictures(self) -> "Source":
        return replace(self, is_still=False, video_stream=None, video_s=0.0)

    def picture_tokens(self, budget_tokens: int) -> int:
        """The most that one of its pictures takes."""
        if not all(self.frame_size):
            return budget_tokens
        width, height = grid_size(*self.frame_size, budget_tokens)
        return width * height // PATCH**2


@dataclass(frozen=True)
class Reporter:
    notify: Callable[[str], None] = lambda _: None  # something was left out or changed
    progress: Callable[[str, float | None], None] = lambda *_: None  # the work, and its share that is done
    turn: Callable[[Sequence[Part]], None] = lambda _: None  # what the model is about to be given


def identify(path: Path) -> Source:
    if path.is_socket():
        raise BackchatError(f"{path} is a socket; name a runner with --llm-url unix:{path}")
    if path.is_dir():
        raise BackchatError(f"{path} is a folder; name the files in it")
    if not path.is_file():
        raise BackchatError(f"{path} is a pipe, a device or a broken link; save it as a file first")
    if not path.stat().st_size:
        raise BackchatError(f"{path} is empty")
    if is_still(path):
        return Source(path, is_still=True)
    with open_media(path) as container:
        sounds = container.streams.audio
        videos = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not (sounds or videos) or any(s.codec_context and s.name in _TEXT_CODECS for s in videos):
            raise BackchatError(f"{path} is not a picture, a video or a sound")
        tracks = tuple(_track(container, index) for index, sound in enumerate(sounds) if sound.codec_context)
        if (sounds and not tracks) or (videos and not videos[0].codec_context):
            raise BackchatError(f"{path} is in a format that cannot be decoded")
        if not videos:
            return Source(path, tracks=tracks)
        video = videos[0]
        if not (video.width or sounds):  # FFmpeg took it for a picture only because of its extension
            raise BackchatError(f"{path} is damaged, or not a picture or a video")
        size = (video.width * float(video.sample_aspect_ratio or 1), video.height)
        return Source(path, False, video.index, _length_s(container, video), size, tracks)


def frame_s(stream: VideoStream) -> float:
    return 1 / float(stream.guessed_rate or _USUAL_FPS)


def clock(time_s: float) -> str:
    return "{:02}:{:02}".format(*divmod(int(time_s + 1e-3), 60))


def _track(container: InputContainer, index: int) -> Track:
    stream = container.streams.audio[index]
    tick_s = float(stream.time_base or 0)
    start_s = (stream.start_time or 0) * tick_s - (container.start_time or 0) / av.time_base
    return Track(
        index,
        start_s=start_s if 0 < start_s < _LATEST_START_S else 0.0,
        stated_s=(stream.duration or 0) * tick_s,
        language="" if stream.language == "und" else stream.language or "",
        is_default=bool(stream.disposition & Disposition.default),
        is_aside=bool(stream.disposition & _ASIDES),
    )


def _length_s(container: InputContainer, stream: VideoStream) -> float:
    tick_s = float(stream.time_base or 0)
    stated_s = (stream.duration or 0) * tick_s or (container.duration or 0) / av.time_base
    if stated_s > 2 * frame_s(stream) and stream.frames != 1:
        return stated_s
    # A browser's recording or a bare stream does not state its length.
    count, last_s = 0, 0.0
    for packet in container.demux(stream):
        if packet.size:
            count += 1
        last_s = max(last_s, ((packet.pts or 0) - (stream.start_time or 0)) * tick_s)
    if count < 2:
        return 0.0
    return last_s + frame_s(stream) if last_s else count * frame_s(stream)
