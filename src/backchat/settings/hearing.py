"""Settings of the ears."""

from dataclasses import dataclass
from pathlib import Path

from backchat.settings.declare import setting


@dataclass(frozen=True)
class Aec:
    """Echo cancellation"""

    model: str = setting("webrtc", "`webrtc`, `localvqe`, or a LocalVQE file", metavar="NAME|PATH")
    threads: int = setting(1, "LocalVQE's CPU threads", within=(1, 32))
    hpf_hz: float = setting(80, "corner of the high-pass after the canceller; 0 is off", within=(0, 1000))
    gate_dbfs: float = setting(-100, "mute cleaned audio that is quieter than this", within=(-200, 0))


@dataclass(frozen=True)
class Asr:
    """Transcription"""

    model: str | None = setting(
        None,
        "`whisper-tiny`, `whisper-base`, `whisper-small`, `moonshine`, or a folder or file of one; "
        "if unset, `whisper-base.en` for English and `whisper-base` for the rest",
        metavar="NAME|PATH",
    )
    url: str | None = setting(None, "a whisper.cpp server to transcribe instead", metavar="URL")
    gpu: bool = setting(False, "run Moonshine on the GPU, if crispasr's build has one")
    commit_ms: int = setting(250, "time between passes while you talk", within=(100, 10_000))


@dataclass(frozen=True)
class Vad:
    """End of turn"""

    model: str = setting("silero", "`silero`, `firered`, or a file of one", metavar="NAME|PATH")
    silence_ms: int = setting(
        250, "moves every end-of-turn wait by its difference from the default", within=(50, 5000)
    )
    empty_ms: int = setting(5000, "after a bare wake phrase, wait this long for the request")
    debug: bool = setting(False, "show what the detector sees")


@dataclass(frozen=True)
class Kwd:
    """The wake phrase"""

    off: bool = setting(False, "listen from the start, with no wake phrase")
    phrase: str = setting("hey gemma", "the wake phrase")
    wake: Path | None = setting(None, "a file of wake phrases, one a line")
    threshold: float = setting(0.5, "higher wakes less easily", within=(0, 1))
    remote: bool = setting(False, "ask the phrase of socket clients too")
    debug: bool = setting(False, "show each score")
