"""The caller's loudspeaker on a socket: audio sounds the moment it arrives, with no jitter buffer."""

from backchat.audio.resample import Resampler
from backchat.audio.samples import Audio, from_pcm16, to_pcm16
from backchat.errors import BackchatError
from backchat.meter.caller.line import AgentReply
from backchat.meter.timeline import Span

_MOST_QUEUED_S = 600
_STALL_S = 0.005  # a shorter hole is the network's jitter, which any real player would absorb


class Loudspeaker:
    """Keeps what an agent has sent and said. Set `now_s` to a message's arrival before acting on it."""

    def __init__(self, agent: str, rate: int, agent_rate: int) -> None:
        self.now_s = 0.0
        self.replies: list[AgentReply] = []
        self.heard: list[tuple[float, str]] = []
        self.complaints: list[str] = []  # errors that the agent has reported
        self._agent, self._rate = agent, rate
        self._resampler = None if agent_rate == rate else Resampler(agent_rate, rate)
        self._queue = bytearray()  # 16-bit samples still to be played, from `_taken` on
        self._taken = 0
        self._dry_at_s: float | None = None  # when the open reply's audio runs out, if it has any

    @property
    def replying(self) -> bool:
        return bool(self._queue) or self._reply_is_open

    @property
    def unplayed_s(self) -> float:
        return max(0.0, self._queued_until_s - self.now_s)

    def take(self, samples: int) -> Audio:
        played = from_pcm16(bytes(self._queue[: 2 * samples]).ljust(2 * samples, b"\0"))
        del self._queue[: 2 * samples]
        self._taken += samples
        return played

    def begin_reply(self) -> None:
        self.replies.append(AgentReply(max(self.now_s, self._queued_until_s)))
        self._dry_at_s = None

    def play(self, pcm: bytes) -> None:
        if len(pcm) % 2:
            raise BackchatError(f"{self._agent} sent audio that is not 16-bit samples")
        if self.unplayed_s > _MOST_QUEUED_S:
            raise BackchatError(f"{self._agent} sent more than {_MOST_QUEUED_S} s of audio at once")
        if self._dry_at_s is not None and self.now_s - self._dry_at_s > _STALL_S:
            self.replies[-1].stalls.append(Span(self._dry_at_s, self.now_s))
        self._queue += bytes(max(0, self._bytes_until_now - len(self._queue)))
        self._queue += to_pcm16(self._resampler.process(from_pcm16(pcm))) if self._resampler else pcm
        self._dry_at_s = self._queued_until_s if self._reply_is_open else None

    def note_heard(self, words: str) -> None:
        self.heard.append((self.now_s, words))

    def note_said(self, words: str) -> None:
        if self.replies:
            self.replies[-1].text += words

    def end_reply(self) -> None:
        """No more of it will come. What has come still plays."""
        if self.replies:
            self.replies[-1].ended = True
        self._dry_at_s = None

    def cancel_reply(self) -> None:
        del self._queue[self._bytes_until_now :]
        self.end_reply()
        if self.replies and self.replies[-1].cancelled_s is None:
            self.replies[-1].cancelled_s = self.now_s

    @property
    def _reply_is_open(self) -> bool:
        return bool(self.replies) and not self.replies[-1].ended

    @property
    def _queued_until_s(self) -> float:
        return (self._taken + len(self._queue) // 2) / self._rate

    @property
    def _bytes_until_now(self) -> int:
        return 2 * max(0, round(self.now_s * self._rate) - self._taken)
