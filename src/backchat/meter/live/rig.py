"""Two open devices, read as two lanes on one clock."""

import threading
import time
from collections import deque
from dataclasses import dataclass, field

from backchat.audio.samples import Audio
from backchat.errors import BackchatError
from backchat.meter.live import devices
from backchat.meter.live.clock import UNSURE_S, Aligner
from backchat.meter.live.devices import DEVICE_ERRORS, RATE
from backchat.meter.timeline import DeviceInfo, Discontinuity

_WATCH_S = 1.0
_STOPPED_S = 1.5  # a lane this far behind has stopped; a new device's clock settles sooner
_STOPPED_READS = 5  # or it was this process that stalled, and the backlog is on its way
_OPEN_S = 8.0


class Feed:
    """One lane's device. It is reopened when it fails, and when the default that it follows moves."""

    def __init__(self, wanted: str | None, is_output: bool, origin_s: float, batch_s: float) -> None:
        self._wanted, self._is_output, self._batch_s = wanted, is_output, batch_s
        self.device = devices.find_input(wanted, is_output)
        self.info = devices.describe(self.device, is_output)
        self.aligner = Aligner(RATE, origin_s)
        self.failure = ""
        self.empty_reads = 0
        self._arrivals: deque[tuple[threading.Event, float, Audio]] = deque()
        self._reading: threading.Event | None = None
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="meter-watch", daemon=True)
        self._watcher.start()

    def collect(self) -> bool:
        """Take in what has arrived. True if it comes from a device opened since the last time."""
        changed = False
        self.empty_reads = 0 if self._arrivals else self.empty_reads + 1
        while self._arrivals:
            opening, arrival_s, audio = self._arrivals.popleft()
            if opening is not self._reading:
                changed = self._reading is not None
                self._reading = opening
                self.aligner.restart()
            self.aligner.add(arrival_s, audio)
        return changed

    def close(self) -> None:
        self._closed.set()
        self._watcher.join(1)

    def _watch(self) -> None:
        reader, stop, route = None, threading.Event(), None
        while not self._closed.is_set():
            try:
                device = devices.find_input(self._wanted, self._is_output)
                if not reader or not reader.is_alive() or devices.route(device) != route:
                    stop.set()
                    self.device, stop, route = device, threading.Event(), devices.route(device)
                    reader = threading.Thread(target=self._read, args=(device, stop), daemon=True)
                    reader.start()
                self.info = devices.describe(device, self._is_output)
            except (BackchatError, *DEVICE_ERRORS) as error:
                stop.set()  # or the server would quietly feed the lane from some other device
                self.failure, route = str(error), None
            self._closed.wait(_WATCH_S)
        stop.set()
        if reader:
            reader.join(0.5)

    def _read(self, device: devices.Input, stop: threading.Event) -> None:
        def deliver(audio: Audio) -> None:
            if not stop.is_set():
                self._arrivals.append((stop, time.monotonic(), audio))

        try:
            devices.listen(device, deliver, stop, self._batch_s)
        except (BackchatError, *DEVICE_ERRORS) as error:
            self.failure = str(error)


@dataclass
class LaneReading:
    mic: Audio
    bot: Audio
    discontinuities: list[Discontinuity] = field(default_factory=list)  # on the monotonic clock
    filled: tuple[int, int] = (0, 0)  # how far into each lane's coming samples there is stand-in silence


class Rig:
    """Call `read` several times a second. The next sample it gives was taken at `read_until_s`."""

    def __init__(self, mic: str | None, system: str | None, batch_s: float = 0.1) -> None:
        """Returns once both devices deliver. None is the default device, wherever that moves."""
        self.feeds: dict[str, Feed] = {}
        self._origin_s = time.monotonic()
        self._samples = 0
        try:
            for role, wanted in (("mic", mic), ("system", system)):
                self.feeds[role] = Feed(wanted, role == "system", self._origin_s, batch_s)
            if self.feeds["mic"].device == self.feeds["system"].device:
                raise BackchatError(
                    f"both lanes would record {self.feeds['mic'].device.name!r}: choose another for one"
                )
            self._settle()
        except BaseException:
            self.close()
            raise

    @property
    def read_until_s(self) -> float:
        return self._origin_s + self._samples / RATE

    @property
    def devices(self) -> dict[str, DeviceInfo]:
        return {
            role: feed.info._replace(drift_ppm=feed.aligner.clock.drift_ppm)
            for role, feed in self.feeds.items()
        }

    def read(self) -> LaneReading:
        now_s, gaps, filled = time.monotonic(), [], []
        for role, feed in self.feeds.items():
            if feed.collect():
                reason = f"the {role} device changed to {feed.device.name}"
                gaps.append(Discontinuity(now_s - _WATCH_S - 0.25, now_s + 0.25, reason))
            waiting = len(feed.aligner.ready)
            if jump := feed.aligner.place():
                gaps.append(Discontinuity(now_s - UNSURE_S, now_s, f"the {role} lane lost its timing"))
            if feed.empty_reads >= _STOPPED_READS and (jump := feed.aligner.fill_to(now_s - _STOPPED_S)):
                gaps.append(
                    Discontinuity(now_s - _STOPPED_S - jump / RATE, now_s, f"the {role} device stopped")
                )
            filled.append(waiting + jump if jump > 0 else 0)
        queues = [feed.aligner.ready for feed in self.feeds.values()]
        samples = min(map(len, queues))
        self._samples += samples
        return LaneReading(queues[0].pop(samples), queues[1].pop(samples), gaps, (filled[0], filled[1]))

    def close(self) -> None:
        for feed in self.feeds.values():
            feed.close()

    def _settle(self) -> None:
        """Wait for both clocks, and drop what came before: devices start with a backlog or a thump."""
        deadline_s = time.monotonic() + _OPEN_S
        while late := [feed for feed in self.feeds.values() if not feed.aligner.clock.settled]:
            if time.monotonic() > deadline_s:
                reason = late[0].failure or "check that this program may record it"
                raise BackchatError(f"no audio comes from {late[0].device.name!r}: {reason}")
            time.sleep(0.05)
            for feed in self.feeds.values():
                feed.collect()
        for feed in self.feeds.values():
            feed.aligner.place()
        # The last half second is kept, for the thresholds to learn from.
        self._samples = max(0, min(feed.aligner.written for feed in self.feeds.values()) - RATE // 2)
        for feed in self.feeds.values():
            feed.aligner.ready.pop(self._samples)
