"""What a user can change about the analysis."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from backchat.meter.stored import Decibels, Milliseconds

MergeGap = Annotated[float, Meta(ge=0, le=30)]


@dataclass(frozen=True)
class Options:
    mic_threshold_db: Decibels | None = None  # None follows the lane's noise floor
    bot_threshold_db: Decibels | None = None
    speech_band: bool = True
    speech_only: bool = True  # a click, a breath or a chime is no turn and no reply
    merge_gap_s: MergeGap = 1.0  # longer than a voice's pause between sentences
    echo_gate: Literal["auto", "on", "off"] = "auto"
    max_p95_ms: Milliseconds | None = None  # the gates
    max_wait_ms: Milliseconds | None = None
    max_cut_off_percent: Annotated[float, Meta(ge=0, le=100)] | None = None
