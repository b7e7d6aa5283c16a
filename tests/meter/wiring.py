"""Sound devices for the live meter, on a private PulseAudio server."""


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
