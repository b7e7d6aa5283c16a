"""Joins the sound card to the link. While the link is down, `Alone` has the microphone and the speaker."""

import asyncio
import hashlib
import secrets
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from backchat.audio.cues import training_sound
from backchat.audio.samples import Audio, from_pcm16, to_pcm16
from backchat.devices.device import Block, Device, Stalled
from backchat.errors import BackchatError
from backchat.household.file import PrivateFile, state_path
from backchat.room_client import events
from backchat.room_client.address import Address
from backchat.room_client.alone import Alone
from backchat.room_client.clips import Clips
from backchat.room_client.link import Break, Link
from backchat.room_client.rings import KnownRings
from backchat.room_client.speaker import Speaker
from backchat.system.heap import return_free_memory
from backchat.wire.live import RATE, encode
from backchat.wire.room_client import Apology

CARD_BATCH_S = 0.015  # the card moves 10 ms at a time, and frames of 20 ms cost half as much
_UNHURRIED_S = 0.05  # between frames while nobody waits for an answer; the wake phrase lasts ten of them
_RECENT_S = 8.0  # of the microphone is remembered: a dead link takes five to be noticed
_MOST_RING_CLIPS = 20  # the soonest; any others ring with a chime alone
_KEY_BYTES = 16


class RoomClient:
    """`card` must give its blocks at the wire's rate. `notify` is given a line for the log."""

    def __init__(
        self, card: Device, address: Address, name: str, area: str | None, notify: Callable[[str], None]
    ) -> None:
        folder = state_path("room-client") / hashlib.sha256(name.casefold().encode()).hexdigest()[:16]
        self._card = card
        self._server = address.name
        self._notify = notify
        self._room = {"room": name, "key": _kept_key(folder / "key"), "wake": "1"}
        if area:
            self._room["area"] = area
        self._rings = KnownRings(folder / "rings.json")
        self._clips = Clips(folder / "clips")
        self._speaker = Speaker(card)
        self._link = Link(address, self._query, self)
        self._alone: Alone | None = Alone(self._speaker, self._rings, self._clips)
        self._recent: deque[tuple[float, Audio]] = deque()  # each with when it was heard
        self._asked_clips: dict[str, str] = {}  # by the server's id for each, the name to keep it under
        self._is_awake = False
        self._is_hurried = False  # the card's thread reads it
        self._owes_answer = False
        self._has_joined = False
        self._last_trouble: str | None = None
        self._woken_at = 0.0

    async def run(self) -> None:
        """Until it is cancelled. Raises `BackchatError` if its very first call is refused."""
        loop = asyncio.get_running_loop()
        has_sound = asyncio.Event()

        def wake() -> None:
            now = time.monotonic()
            if self._is_hurried or now - self._woken_at >= _UNHURRIED_S:
                self._woken_at = now
                loop.call_soon_threadsafe(has_sound.set)

        async def move_sound() -> None:
            while await has_sound.wait():
                has_sound.clear()
                self._read_card()
                self._speaker.feed()
                self._is_hurried = self._is_awake or self._speaker.is_sounding

        with closing(self._rings), closing(self._clips), closing(self._card):
            self._card.open(wake)
            await asyncio.gather(self._link.keep_up(), move_sound())

    def received(self, news: events.Event | bytes) -> None:
        match news:
            case bytes():
                self._is_hurried = True
                self._speaker.play(from_pcm16(news[: len(news) // 2 * 2]))
            case events.Ready():
                self._joined(news)
            case events.Wake() | events.Eou():
                self._is_awake = self._owes_answer = True
            case events.Sleep():
                self._is_awake = self._owes_answer = False
                return_free_memory()
            case events.End(cancelled, withdrawn):
                self._is_awake, self._owes_answer = True, withdrawn  # it listens after a ring too
                if cancelled:
                    self._speaker.cut()
            case events.Schedule(items):
                self._rings.learn(items)
                self._ask_for_ring_clips()
            case events.Clip(clip_id, pcm) if clip_id in self._asked_clips:
                self._clips.keep(self._asked_clips[clip_id], pcm)

    def broken(self, why: Break) -> None:
        trouble = f"{self._server}: {why.reason}"
        if why.is_refusal and not self._has_joined and not self._rings:
            raise BackchatError(trouble)
        if trouble != self._last_trouble:
            self._last_trouble = trouble
            self._notify(f"{trouble}; trying again")
        if self._alone:
            return
        self._speaker.cut()
        self._alone = Alone(self._speaker, self._rings, self._clips)
        if self._owes_answer:
            self._alone.apologise(Apology.LOST)
        else:
            self._alone.catch_up(list(self._recent), since=self._link.heard_at)
        self._is_awake = self._owes_answer = False

    def _query(self) -> dict[str, str]:
        return self._room | ({"rang": self._rings.receipts} if self._rings.receipts else {})

    def _joined(self, ready: events.Ready) -> None:
        self._alone = self._last_trouble = None
        self._asked_clips.clear()
        self._notify(f"joined {self._server}" + (f'; say "{ready.wake}"' if ready.wake else ""))
        for apology in Apology:
            if not (self._has_joined and self._clips.has(apology.value)):  # its voice may have changed
                self._ask_for_clip(apology.value, apology.value)
        if self._has_joined:
            return
        self._has_joined = True
        self._speaker.play(training_sound(RATE))
        return_free_memory()
        if not ready.room:
            self._notify("the server gave it no room, so its alarms end with each call; update the server")
        elif not ready.room.household:
            self._notify("it has no home, shared lists or other rooms until you run `backchat invite` there")

    def _ask_for_ring_clips(self) -> None:
        clips = {ring.id: ring.clip for ring in self._rings.all}
        self._clips.keep_only([*clips.values(), *(apology.value for apology in Apology)])
        for entry_id, clip in list(clips.items())[:_MOST_RING_CLIPS]:
            if self._asked_clips.get(entry_id) != clip and not self._clips.has(clip):
                self._ask_for_clip(entry_id, clip)

    def _ask_for_clip(self, clip_id: str, keep_as: str) -> None:
        self._asked_clips[clip_id] = keep_as
        self._link.send(encode("clip", id=clip_id))

    def _read_card(self) -> None:
        for item in self._card.read():
            self._speaker.is_plugged_in = not isinstance(item, Stalled)
            match item:
                case Block(microphone, _) if self._alone:
                    self._alone.hear(microphone)
                case Block(microphone, reference):
                    self._remember(microphone)
                    self._send(microphone, reference)
                case Stalled(reason):
                    self._speaker.cut()
                    self._notify(reason)

    def _remember(self, microphone: Audio) -> None:
        now = time.monotonic()
        self._recent.append((now, microphone))
        if self._speaker.is_sounding:  # its own voice is no remark
            self._recent.clear()
        while self._recent and self._recent[0][0] < now - _RECENT_S:
            self._recent.popleft()

    def _send(self, microphone: Audio, reference: Audio) -> None:
        """A second at most to a frame. There is more only after this process was held up."""
        both = np.column_stack([microphone, reference])
        for start in range(0, len(both), RATE):
            self._link.send(to_pcm16(both[start : start + RATE]))


def _kept_key(path: Path) -> str:
    """The secret that opens this client's own room. If it cannot be kept, it lasts for this run."""
    file, key = PrivateFile(path), secrets.token_hex(_KEY_BYTES)
    with suppress(OSError), file.lock():
        kept = (file.read() or b"").strip()
        if len(kept) == len(key) and kept.isalnum():
            return kept.decode()
        file.write(key.encode())
    return key
