"""Settings of turn-taking."""

from dataclasses import dataclass
from pathlib import Path

from backchat.settings.declare import setting


@dataclass(frozen=True)
class Fup:
    """The follow-up window"""

    timeout_s: float = setting(
        5, "how long after a reply you can go on without the wake phrase", within=(0, 600)
    )


@dataclass(frozen=True)
class Brg:
    """Barge-in"""

    note: str = setting("(interrupting)", "opens the turn after an interrupted reply", may_be_empty=True)
    ratio: float = setting(3, "how far above the learned echo a sound must be", within=(1, 100))
    floor: float = setting(0.002, "the quietest sound that counts, as RMS of full scale", within=(0, 1))
    sustain_ms: int = setting(70, "how long a sound must last for the reply to fall silent", within=(0, 2000))
    debug: bool = setting(False, "show what the detector sees")


@dataclass(frozen=True)
class Nod:
    """Backchannels"""

    off: bool = setting(False, 'no "mm-hm" while you talk')
    phrases: str = setting("Mm-hm.,Uh-huh.,Right.", "what to say, separated by commas", may_be_empty=True)
    after_ms: int = setting(3000, "no nod until you have talked this long")
    gap_ms: int = setting(4000, "the least time between nods")
    mono_ms: int = setting(8000, "talking this long counts as a monologue")
    per_turn: int = setting(3, "the most nods in one turn")
    len_ms: int = setting(450, "the longest nod", within=(100, 2000))
    gain: float = setting(0.35, "a nod's level, relative to speech", within=(0, 1))
    debug: bool = setting(False, "show each nod, and why others were held back")
    dump: Path | None = setting(None, "write the nods to this folder as WAV files and exit")


@dataclass(frozen=True)
class Cap:
    """Capture"""

    dir: Path | None = setting(None, "keep each turn's audio and times in this folder")
    log: bool = setting(False, "print what is said even when the output is a log, not a terminal")
