"""One process owns both directions of the sound card, so that any program can listen without the echo.

One thread does everything, woken by the card every 10 ms and by its clients.
"""

import json
import os
import re
import select
import socket
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from backchat.audio.cues import training_sound
from backchat.audio.samples import HEARING_RATE, Audio, from_db, silence, to_db, to_pcm16
from backchat.devices.device import Block, Stalled
from backchat.devices.service import wire
from backchat.devices.soundcard.device import SoundCard
from backchat.errors import BackchatError
from backchat.servers.audio_service.endpoint import Client, listening
from backchat.servers.audio_service.sound import Ear, Fader, ServiceMouth
from backchat.wire.frame import Frame

_MAX_CLIENTS = 200  # under macOS's 256 open files
_MAX_QUEUED_BYTES = 32 << 20  # minutes of speech; beyond it, the service stops reading from the mouth
_BYTES_PER_S = 2 * HEARING_RATE  # of one channel
# How far behind a reader may fall. A conversation has two channels, and stops reading while it loads a model.
_MAX_UNSENT_BYTES = {wire.TAP: 5 * _BYTES_PER_S, wire.DEVICE: 60 * 2 * _BYTES_PER_S}
_MAX_OTHER_UNSENT_BYTES = 64 << 10  # other clients are sent only short answers
_POLL_MS = 200  # so that a stop is noticed while the card is away
_MAX_TRAINING_S = 3.0


class AudioService:
    """`notify` is given a line whenever something happens that the user should know of."""

    def __init__(
        self, card: SoundCard, ear: Ear, *, cancelling: bool, duck_db: float, notify: Callable[[str], None]
    ) -> None:
        self._card = card
        self._ear = ear
        self._cancelling = cancelling
        self._notify = notify
        self._duck_gain = from_db(-abs(duck_db))
        self._rate = card.traits.out_rate
        self._fader = Fader(self._rate)
        self._clients: dict[int, Client] = {}
        self._speaker: Client | None = None  # the client that has the mouth
        self._mouth: ServiceMouth | None = None
        self._stall: str | None = None  # why the card is away
        self._stopping = False

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True

    def serve(self, path: Path) -> None:
        woken, waker = socket.socketpair()
        waker.setblocking(False)

        def wake() -> None:
            with suppress(BlockingIOError):
                waker.send(b".")

        with woken, waker, listening(path) as listener, closing(self._card):
            self._card.open(wake)
            if self._cancelling:
                self._train(woken)
            self._notify(f"serving {self._card.traits.name} at {path}")
            while not self._stopping:
                self._step(woken, listener)
        # Closed last, so that a hang-up tells a client that the card and the path are free.
        for client in self._clients.values():
            client.socket.close()

    def _train(self, woken: socket.socket) -> None:
        """Play the training sound before any client is accepted, so that even its first echo is cancelled."""
        self._card.play(np.concatenate([training_sound(self._rate), silence(self._rate // 5)]))
        deadline = time.monotonic() + _MAX_TRAINING_S
        while self._card.unplayed() and time.monotonic() < deadline and not self._stopping:
            self._step(woken, None)

    def _step(self, woken: socket.socket, listener: socket.socket | None) -> None:
        poll = select.poll()
        poll.register(woken, select.POLLIN)
        if listener and len(self._clients) < _MAX_CLIENTS:
            poll.register(listener, select.POLLIN)
        mouth_is_full = self._mouth is not None and len(self._mouth.waiting) > _MAX_QUEUED_BYTES
        for descriptor, client in self._clients.items():
            must_wait = mouth_is_full and client is self._speaker
            poll.register(descriptor, client.events(reading=not must_wait))
        ready = dict(poll.poll(_POLL_MS))
        if woken.fileno() in ready:
            woken.recv(4096)
        # Oldest first, so that a mouth which has left makes room for the next.
        for descriptor, client in list(self._clients.items()):
            if descriptor in ready:
                self._attend(client, ready[descriptor])
        if listener and listener.fileno() in ready:
            with suppress(OSError):
                client = Client(listener.accept()[0])
                self._clients[client.socket.fileno()] = client
        for item in self._card.read():
            if isinstance(item, Block):
                self._hear(item)
            elif isinstance(item, Stalled):
                self._lose_card(item.reason)
        self._speak()

    def _attend(self, client: Client, events: int) -> None:
        try:
            if events & select.POLLOUT:
                client.send()
            if events & select.POLLIN:
                self._receive(client)
        except BackchatError as error:
            self._drop(client, str(error))
        except OSError:
            self._drop(client)
        else:
            has_hung_up = events & (select.POLLHUP | select.POLLERR)
            if has_hung_up or (client.finished and not self._is_owed_more(client)):
                self._drop(client)

    def _receive(self, client: Client) -> None:
        for frame in client.receive():
            if client.role:
                self._obey(client, frame)
            else:
                self._greet(client, frame)

    def _is_owed_more(self, client: Client) -> bool:
        """Whether a client that has finished sending still waits for sound, an answer or the end."""
        if client is self._speaker and self._mouth:
            return self._mouth.drains > 0
        return client.role in (wire.TAP, wire.QUIT)

    def _greet(self, client: Client, frame: Frame) -> None:
        if frame.kind in (wire.MOUTH, wire.DEVICE):
            match = re.fullmatch(rb"rate=(\d{1,6})[\s\0]*", frame.payload)
            if not match or int(match[1]) not in wire.RATES_HZ:
                raise BackchatError(
                    f"a mouth opens with rate=N, from {wire.RATES_HZ[0]} to {wire.RATES_HZ[-1]}"
                )
            if self._speaker:
                raise BackchatError("another program is speaking through the audio service")
            if self._stall and frame.kind == wire.DEVICE:
                raise BackchatError(self._stall)
            self._speaker, self._mouth = client, ServiceMouth(int(match[1]), self._rate)
        elif frame.kind == wire.STATUS:
            client.send(Frame(wire.REPORT, json.dumps(self._status()).encode()).encode())
        elif frame.kind == wire.QUIT:
            self.stop()
        elif frame.kind not in (wire.TAP, wire.CONTROLLER):
            raise BackchatError(f"a client opens with e, m, c, v, s or q, not {frame.kind}")
        client.role = frame.kind
        client.raw = frame.w == 1

    def _obey(self, client: Client, frame: Frame) -> None:
        mouth = self._mouth if client is self._speaker else None
        if mouth and frame.kind == wire.SOUND:
            mouth.push(frame.payload)
        elif mouth and frame.kind == wire.FLUSH:
            self._play(mouth.cut())
        elif mouth and frame.kind == wire.DRAIN and client.role == wire.MOUTH:
            mouth.drains += 1
        elif client.role == wire.CONTROLLER and frame.kind in (wire.DUCK, wire.RESTORE):
            client.ducking = frame.kind == wire.DUCK
        else:
            raise BackchatError(f"a client that opened with {client.role} cannot send {frame.kind}")

    def _drop(self, client: Client, reason: str | None = None) -> None:
        if reason:
            client.send(Frame(wire.ERROR, reason.encode()).encode())
        if client is self._speaker and self._mouth:
            # The card plays out what it has: flushing it would change the delay that the canceller knows.
            self._play(self._mouth.cut())
            self._speaker = self._mouth = None
        del self._clients[client.socket.fileno()]
        client.socket.close()

    def _lose_card(self, reason: str) -> None:
        self._stall = reason
        self._notify(f"{reason}; waiting for it")
        if self._speaker and self._speaker.role == wire.DEVICE:
            self._drop(self._speaker, reason)

    def _hear(self, block: Block) -> None:
        if self._stall:
            self._stall = None
            self._notify("the sound is back")
        raw, clean, reference = self._ear.process(block)
        for client in list(self._clients.values()):
            if client.role == wire.TAP and len(raw):
                client.send(Frame(wire.SOUND, to_pcm16(raw if client.raw else clean)).encode())
            elif client.role == wire.DEVICE and self._mouth:
                taken = self._mouth.progress(self._card.queued())
                sounded = self._mouth.progress(self._card.unplayed())
                payload = wire.PROGRESS.pack(taken, sounded, self._card.dropouts())
                payload += to_pcm16(np.stack([clean, reference], axis=1))
                client.send(Frame(wire.BLOCK, payload, w=not self._card.queued()).encode())
            if len(client.unsent) > _MAX_UNSENT_BYTES.get(client.role, _MAX_OTHER_UNSENT_BYTES):
                self._notify("dropped a client that had stopped reading")
                self._drop(client)

    def _speak(self) -> None:
        if not (self._speaker and self._mouth):
            return
        self._play(self._mouth.pop(self._card.room()))
        if self._mouth.drains and self._mouth.is_empty() and not self._card.unplayed():
            self._speaker.send(wire.DRAINED * self._mouth.drains)
            self._mouth.drains = 0
            if self._speaker.finished:
                self._drop(self._speaker)

    def _play(self, audio: Audio) -> None:
        self._card.play(self._fader.process(audio, self._duck_gain if self._ducked() else 1.0))

    def _ducked(self) -> bool:
        return any(client.ducking for client in self._clients.values())

    def _status(self) -> dict[str, Any]:
        echo = self._ear.echo.measure()
        return {
            "pid": os.getpid(),
            "microphone": self._card.microphone.name,
            "speaker": self._card.speaker.name,
            "rate": self._rate,
            "stalled": self._stall,
            "cancelling": self._cancelling,
            "echo": asdict(echo) if echo else None,
            "pre_gain_db": round(to_db(self._ear.pre_gain), 1),
            "taps": sum(client.role == wire.TAP for client in self._clients.values()),
            "mouth": self._speaker is not None,
            "ducked": self._ducked(),
            "dropouts": self._card.dropouts(),
        }
