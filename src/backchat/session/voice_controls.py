"""A conversation's volume, speed and last reply. The control skill uses them from a tool's thread."""

from collections.abc import Callable

from backchat.dialogue.decision import CONTROL, Decision

_VOLUME_DB = -24.0, 9.0  # any louder, and speech at the usual level would clip
_SPEED = 0.6, 1.7  # beyond these a voice is hard to follow


class VoiceControls:
    def __init__(self, speed: float, start_over: Callable[[], None]) -> None:
        self.volume_db = 0.0
        self.speed = speed
        self.said_last = ""
        self._start_over = start_over

    def last_reply(self) -> str:
        return self.said_last

    def note_reply(self, decision: Decision, said: str) -> None:
        """After "louder", "say that again" still means the reply before it."""
        if said and decision.by != CONTROL:
            self.said_last = said

    def change_volume(self, step_db: float) -> bool:
        before = self.volume_db
        self.volume_db = _within(before + step_db, _VOLUME_DB)
        return self.volume_db != before

    def change_speed(self, factor: float) -> bool:
        before = self.speed
        self.speed = _within(before * factor, _SPEED)
        return self.speed != before

    def start_over(self) -> None:
        self.said_last = ""
        self._start_over()


def _within(value: float, limits: tuple[float, float]) -> float:
    return min(max(value, limits[0]), limits[1])
