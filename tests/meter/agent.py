"""An `/api/live` agent of known delay, over a real socket or in simulated time."""

import base64
import json
import threading
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from backchat.audio.samples import from_pcm16, silence, to_pcm16
from tests.meter.lanes import voice

RATE = 24_000
READY = json.dumps({"t": "ready", "in_rate": RATE, "out_rate": RATE, "channels": 2})


def event(kind, **fields):
    return json.dumps({"t": kind, **fields})


@dataclass
class Agent:
    """Its clock is the audio that it is sent."""

    wait_s: float = 0.4  # from the last loud sample to its reply
    reply: tuple = ((0.0, 0.8),)  # each piece's delay before it is sent, and its length
    yields_s: float | None = 0.2  # it cancels its reply once it has been talked over for this long
    filler: bool = False
    hang_up_s: float | None = None

    def __post_init__(self):
        self.heard = []
        self._now_s, self._loud_s, self._over_s, self._due, self._replies = 0.0, None, None, [], 0

    def hear(self, pcm):
        """Each message for the caller, with how long from now it is sent."""
        mic, played = from_pcm16(pcm).reshape(-1, 2).T
        self.heard.append((mic, played))
        loud = np.flatnonzero(abs(mic) > 0.03)
        if len(loud):
            self._loud_s = self._now_s + loud[-1] / RATE
            if self._due and self._over_s is None:
                self._over_s = self._now_s + loud[0] / RATE
        self._now_s += len(mic) / RATE
        until_s = self._now_s + len(mic) / RATE
        if self._due and None not in (self._over_s, self.yields_s) and self._over_s + self.yields_s < until_s:
            self._due = [(self._over_s + self.yields_s, event("end", cancelled=True))]
        if self._loud_s is not None and self._loud_s + self.wait_s < until_s:
            if not self._due:
                self._answer(self._loud_s + self.wait_s)
            self._loud_s = None
        sent = [(max(0, at_s - self._now_s), message) for at_s, message in self._due if at_s < until_s]
        self._due = self._due[len(sent) :]
        return sent

    def _answer(self, at_s):
        self._replies, self._over_s = self._replies + 1, None
        opening = event("heard", s="a question"), event("start"), event("txt", s=f"reply {self._replies}")
        self._due = [(at_s, message) for message in opening]
        if self.filler:
            self._due.append((at_s, to_pcm16(np.concatenate([voice(0.2, RATE), silence(RATE // 2)]))))
        for delay_s, length_s in self.reply:
            self._due.append((at_s + delay_s, to_pcm16(voice(length_s, RATE, 210))))
            at_s += delay_s + length_s
        self._due.append((at_s, event("end", cancelled=False)))


class RealtimeAgent:
    """The same agent behind OpenAI's Realtime API. It notes what the caller sends besides audio."""

    def __init__(self, agent, beta=False):
        self.told = []
        self.heard, self.hang_up_s = agent.heard, agent.hang_up_s
        self.greeting = json.dumps(
            {"type": "session.created", "session": {} if beta else {"type": "realtime"}}
        )
        self._agent, self._audio = agent, "audio" if beta else "output_audio"

    def hear(self, text):
        told = json.loads(text)
        if told["type"] != "input_audio_buffer.append":
            self.told.append(told)
            return [(0, json.dumps({"type": "session.updated"}))] if told["type"] == "session.update" else []
        mic = from_pcm16(base64.b64decode(told["audio"]))
        sent = self._agent.hear(to_pcm16(np.stack([mic, mic], axis=1)))
        return [(delay_s, json.dumps(each)) for delay_s, message in sent for each in self._events(message)]

    def _events(self, message):
        if isinstance(message, bytes):
            audio = base64.b64encode(message).decode()
            return [{"type": f"response.{self._audio}.delta", "item_id": "item_1", "delta": audio}]
        match json.loads(message):
            case {"t": "heard", "s": words}:
                return [
                    {"type": "conversation.item.input_audio_transcription.completed", "transcript": words}
                ]
            case {"t": "start"}:
                return [{"type": "response.created"}]
            case {"t": "txt", "s": words}:
                return [{"type": f"response.{self._audio}_transcript.delta", "delta": words}]
            case {"cancelled": True}:
                done = {"type": "response.done", "response": {"status": "cancelled"}}
                return [{"type": "input_audio_buffer.speech_started"}, done]
        return [{"type": "response.done", "response": {"status": "completed"}}]


class SimulatedSocket:
    """Stands in for both the socket and the clock, so that a call takes no time and has no jitter."""

    def __init__(self, agent, opening=(READY,)):
        self._agent, self._now_s, self._inbox = agent, 0.0, deque((0.0, message) for message in opening)

    def monotonic(self):
        return self._now_s

    def send(self, pcm):
        self._inbox += [(self._now_s + delay_s, message) for delay_s, message in self._agent.hear(pcm)]

    def recv(self, timeout):
        if self._inbox and self._inbox[0][0] <= self._now_s + timeout:
            at_s, message = self._inbox.popleft()
            self._now_s = max(self._now_s, at_s)
            return message
        self._now_s += timeout
        raise TimeoutError


@contextmanager
def serving(agent, greeting=READY, requests=None):
    """Yields the URL. Messages leave at once, so they are up to a block early."""

    def answer(socket):
        if requests is not None:
            requests.append(socket.request)
        with suppress(ConnectionClosed):
            socket.send(greeting)
            for pcm in socket:
                for _, message in agent.hear(pcm):
                    socket.send(message)
                if agent.hang_up_s and len(agent.heard) / 50 > agent.hang_up_s:
                    return

    with serve(answer, "127.0.0.1", 0, compression=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/api/live"
