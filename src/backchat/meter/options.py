"""What a user can change about the analysis."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Options:
    mic_threshold_db: float | None = None  # None follows the lane's noise floor
    bot_threshold_db: float | None = None
    speech_band: bool = True
    merge_gap_s: float = 1.0  # longer than a voice's pause between sentences
    echo_gate: Literal["auto", "on", "off"] = "auto"
