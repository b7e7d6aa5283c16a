"""What the client does while the server is away: it rings what it knew of, and says why it cannot answer."""

import math
import time
from collections.abc import Iterable

from backchat.audio.cues import failure_cue, ring_cue
from backchat.audio.samples import Audio, silence
from backchat.room_client.clips import Clips
from backchat.room_client.remarks import RemarkDetector
from backchat.room_client.rings import KnownRings, Ring
from backchat.room_client.speaker import Speaker
from backchat.wire.live import RATE
from backchat.wire.room_client import Apology

_TAKE_OVER_S = 2.0  # a link that is back sooner leaves the ring to the server
_BETWEEN_RINGS_S = 7.0  # of quiet, in which a voice can be heard, since nothing here cancels the echo
_ECHO_S = 0.4  # how long a room keeps the speaker's sound alive
# It cannot tell its wake phrase from other talk, so it answers ever less often while talk goes on.
_FIRST_HUSH_S = 4.0
_LONGEST_HUSH_S = 600.0
_TALK_OVER_S = 120.0  # after this long with no remark, the next is answered at once


class Alone:
    """One spell without the server."""

    def __init__(self, speaker: Speaker, rings: KnownRings, clips: Clips) -> None:
        self._speaker = speaker
        self._rings = rings
        self._clips = clips
        self._detector = RemarkDetector()
        self._began_at = time.monotonic()
        self._sounded_at = self._remarked_at = self._hushed_until = -math.inf
        self._hush_s = _FIRST_HUSH_S
        self._rung: list[Ring] = []

    def hear(self, microphone: Audio) -> None:
        now = time.monotonic()
        if self._speaker.is_sounding:
            self._sounded_at = now
        has_remark = self._detector.hear(microphone)
        if now - self._sounded_at < _ECHO_S:
            self._detector.drop_sound()
        elif has_remark:
            self._answer(now)
        elif now - self._began_at >= _TAKE_OVER_S:
            self._ring_if_due(now)

    def catch_up(self, recent: Iterable[tuple[float, Audio]], since: float) -> None:
        """Hears the latest sound, each piece with its time. The server had none of it after `since`."""
        for heard_at, microphone in recent:
            if self._detector.hear(microphone) and heard_at > since:
                self._answer(time.monotonic())

    def apologise(self, apology: Apology) -> None:
        words = self._clips.audio(apology.value)
        self._speaker.play(words if len(words) else failure_cue(RATE))

    def _answer(self, now: float) -> None:
        if ringing := [ring for ring in self._rings.due() if ring in self._rung]:
            self._rings.stop(ringing)
            self.apologise(Apology.NO_SNOOZE)
            return
        if now - self._remarked_at > _TALK_OVER_S:
            self._hush_s, self._hushed_until = _FIRST_HUSH_S, now
        self._remarked_at = now
        if now >= self._hushed_until:
            self.apologise(Apology.AWAY)
            self._hushed_until = now + self._hush_s
            self._hush_s = min(3 * self._hush_s, _LONGEST_HUSH_S)

    def _ring_if_due(self, now: float) -> None:
        due = self._rings.due()
        is_new = any(ring not in self._rung for ring in due)
        if not due or not (is_new or now - self._sounded_at >= _BETWEEN_RINGS_S):
            return
        self._rung = due
        self._speaker.play(ring_cue(RATE))
        for clip in dict.fromkeys(ring.clip for ring in due):
            self._speaker.play(silence(RATE // 4))
            self._speaker.play(self._clips.audio(clip))
