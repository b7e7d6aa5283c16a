"""Sound devices for the live meter: scripted ones, and real ones on a private PulseAudio server."""

from backchat.audio.samples import SampleQueue
from backchat.meter.live import devices
from backchat.meter.live.rig import LaneReading
from backchat.meter.timeline import DeviceInfo


class ScriptedRig:
    """Delivers what is pushed into its queues, up to a second at a time."""

    def __init__(self, mic, system, batch_s):
        self.devices = {"mic": DeviceInfo(mic or "default"), "system": DeviceInfo(system or "default")}
        self.read_until_s, self.queues = 0.0, (SampleQueue(), SampleQueue())

    def read(self):
        mic, bot = (queue.pop(devices.RATE) for queue in self.queues)
        self.read_until_s += len(mic) / devices.RATE
        return LaneReading(mic, bot)

    def close(self):
        pass


def add_two_lanes(pulse):
    """A stereo sink `lanes`. The source `left` hears its left channel at 44.1 kHz, and `right` its right."""
    pulse.add_sink("lanes")
    for side, rate in (("left", 44100), ("right", 48000)):
        pulse.load(
            "module-remap-source",
            source_name=side,
            master="lanes.monitor",
            master_channel_map=f"front-{side}",
            channel_map="mono",
            channels=1,
            rate=rate,
            remix="no",
            source_properties=f"device.description={side}",
        )
