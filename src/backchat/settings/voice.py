"""Settings of the voice."""

from dataclasses import dataclass

from backchat.settings.declare import setting


@dataclass(frozen=True)
class Tts:
    """The voice"""

    off: bool = setting(False, "load no voice; write the raw reply to standard output")
    model: str = setting("piper", "`piper`, `vibevoice`, or a VibeVoice file", metavar="NAME|PATH")
    voice: str | None = setting(
        None,
        "a name from `backchat voices`, or a voice file; the language's own if unset",
        metavar="NAME|PATH",
    )
    speed: float = setting(1.0, "how fast Piper speaks; 1.2 is a fifth faster", within=(0.5, 2))
    rms: float = setting(0.08, "loudness of speech, as RMS of full scale", within=(0.001, 0.5))
    prime_ms: int = setting(0, "audio to bank before a reply starts, for a slow machine", within=(0, 5000))
    filler: str | None = setting(
        None,
        "words to open replies with in turn, separated by |; none with Piper",
        metavar="A|B",
        may_be_empty=True,
    )
    cfg: float = setting(1.7, "VibeVoice's guidance scale", within=(1, 5))
    steps: int = setting(4, "VibeVoice's diffusion steps", within=(4, 100))
    cpu: bool = setting(False, "keep VibeVoice off the GPU")
