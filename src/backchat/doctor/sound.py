"""Checks the sound card in its room: the echo, and then the user's voice."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np

from backchat.audio.cues import training_sound
from backchat.audio.echo_measure import MAX_DELAY_SAMPLES, Echo, measure_echo
from backchat.audio.samples import HEARING_RATE, Audio, SampleQueue, rms, to_db, window_rms
from backchat.devices.device import Block, Device, Stalled
from backchat.devices.soundcard.device import NoSoundCard, SoundCard, list_devices
from backchat.doctor.checkup import BUSY, Finding, judged
from backchat.errors import BackchatError
from backchat.hearing.activity.silero import WINDOW_SAMPLES
from backchat.hearing.echo.cleaner import Cleaner
from backchat.hearing.open import open_cancellers, open_detectors
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller, render

# The echo is measured on speech, because the noise suppressor would remove a steady sound and make the
# canceller look better than it is.
_PHRASE = "Please stay quiet while I listen for my own voice."
_PATIENCE_S = 10.0
_ENOUGH_SPEECH_WINDOWS = 45  # a second and a half
_FEWEST_SPEECH_WINDOWS = 8
_CLIPPING = 0.99
_CLIPPED_SHARE = 0.001  # fewer samples than this is a knock on the table
_DEAD_DBFS = -90  # under one step of 16 bits; every real microphone hisses more
_QUIET_SPEECH_DBFS = -45
_LEAST_CLEARANCE_DB = 15  # below this, transcription errors climb quickly
_NOISY_ROOM_DBFS = -40
_LATE_MS = 250  # more than this is longer than the usual silence that ends a turn
# Under an echo that is louder than what was played, the canceller also removes the user's voice.
_LOUD_ECHO_DB = 3
_LEAST_REMOVED_DB = 20  # what the interruption detector counts on
_HARMLESS_ECHO_DB = -35  # an echo that is left this far below what was played does no harm

# Is given the microphone's level in dBFS while the user should talk, and then None.
Level = Callable[[float | None], None]


def check_sound(settings: Settings, store: Store, listen_s: float, on_level: Level) -> Iterator[Finding]:
    topic = "devices"
    try:
        for device in list_devices():
            yield Finding(topic, f"{device.role}: {device.name}" + (" (default)" if device.default else ""))
        card = SoundCard(settings.dev.in_, settings.dev.out)
        yield from _chosen(card)
        topic = "echo"
        rate = card.traits.out_rate
        phrase = _phrase(settings, store, rate)
        with closing(card):
            room = _Room(card, Cleaner(settings.aec, open_cancellers(settings, store)[1]()))
            room.play(training_sound(rate), HEARING_RATE // 5)  # as at the start of a conversation
            raw, clean, reference = room.play(phrase, MAX_DELAY_SAMPLES)
            echo = measure_echo(raw, clean, reference)
            yield echo_finding(echo, _is_clipped(raw))
            topic = "level"
            detector = open_detectors(settings, store)[1]()
            yield level_finding(*room.listen(listen_s, detector.process, on_level), is_alive=bool(echo))
            lost = card.dropouts()
        advice = BUSY if lost else ""
        yield judged("dropouts", f"{lost or 'none'} during the test", advice, dropouts=lost)
    except NoSoundCard as error:
        advice = "Plug in a microphone and a speaker. `backchat demo` and `backchat web` need none."
        yield Finding(topic, str(error), "change", advice)
    except BackchatError as error:
        advice = "Check that it is plugged in and free, or pick another with --dev-in or --dev-out."
        yield Finding(topic, str(error), "broken", advice)


def _chosen(card: SoundCard) -> Iterator[Finding]:
    microphone, speaker = card.microphone, card.speaker
    advice = ""
    if microphone.key.endswith(".monitor"):
        advice = "This is a copy of a speaker's sound, not a microphone. Pick one with --dev-in."
    elif microphone.rate < HEARING_RATE:
        advice = "It has telephone quality, as Bluetooth headsets do. Pick another with --dev-in."
    yield judged("microphone", f"{microphone.name}, {microphone.rate} Hz", advice, rate_hz=microphone.rate)
    yield judged("speaker", f"{speaker.name}, {speaker.rate} Hz", "", rate_hz=speaker.rate)


def _phrase(settings: Settings, store: Store, rate: int) -> Audio:
    try:
        return render(open_voice(settings, store, 1), _PHRASE, Leveller(settings.tts.rms), rate)
    except BackchatError:  # the check of the engines reports it, and the room can be measured regardless
        return np.tile(training_sound(rate), 3)


def echo_finding(echo: Echo | None, is_clipped: bool) -> Finding:
    if not echo:
        text = (
            "none heard. With headphones that is right; if you heard nothing, check the volume and --dev-out"
        )
        return Finding("echo", text)
    advice = []
    if is_clipped:
        advice += ["The echo overloads the microphone and cannot be cancelled. Turn the speaker down."]
    elif echo.level_db > _LOUD_ECHO_DB:
        advice += ["It will be hard to interrupt. Turn the speaker down, or move it from the microphone."]
    elif echo.removed_db < _LEAST_REMOVED_DB and echo.level_db - echo.removed_db > _HARMLESS_ECHO_DB:
        advice += [
            "It may interrupt itself. Turn the speaker down and the system's sound effects off, "
            "or use headphones. If anyone spoke during the test, run it again."
        ]
    if echo.delay_ms > _LATE_MS:
        advice += [
            "Every reply is late by the round trip. Use a wired speaker, not Bluetooth or a television."
        ]
    text = (
        f"round trip {echo.delay_ms:.0f} ms, level {echo.level_db:+.0f} dB, {echo.removed_db:.0f} dB removed"
    )
    return judged("echo", text, " ".join(advice), **vars(echo))


def level_finding(audio: Audio, voiced: list[bool], is_alive: bool = False) -> Finding:
    """Judge the user's level. `voiced` has an entry for each of the detector's windows.

    `is_alive` means that the microphone has heard the echo, so pure silence may only be its noise gate.
    """
    levels = window_rms(audio, WINDOW_SAMPLES)
    if to_db(float(levels.max(initial=0))) < _DEAD_DBFS and not is_alive:
        advice = (
            "If you spoke: unmute it, let this terminal use the microphone, or pick another with --dev-in."
        )
        return Finding("level", "the microphone gives pure silence", "broken", advice)
    room_dbfs = max(to_db(float(np.percentile(levels, 10))), _DEAD_DBFS)
    speech, noisy = levels[np.array(voiced)], "Move closer to the microphone, or make the room quieter."
    if len(speech) < _FEWEST_SPEECH_WINDOWS:
        advice = (
            noisy if room_dbfs > _NOISY_ROOM_DBFS else "If you spoke, raise the input volume or use --dev-in."
        )
        return judged("level", f"room {room_dbfs:.0f} dBFS, no speech heard", advice, room_dbfs=room_dbfs)
    speech_dbfs, advice = to_db(rms(speech)), ""
    if _is_clipped(audio):
        advice = "Your voice overloads the microphone. Lower the input volume."
    elif speech_dbfs < _QUIET_SPEECH_DBFS:
        advice = "Your voice is faint. Raise the input volume, or move closer."
    elif speech_dbfs - room_dbfs < _LEAST_CLEARANCE_DB:
        advice = noisy
    text = f"speech {speech_dbfs:.0f} dBFS, room {room_dbfs:.0f} dBFS"
    return judged("level", text, advice, speech_dbfs=speech_dbfs, room_dbfs=room_dbfs)


def _is_clipped(audio: Audio) -> bool:
    return bool(np.mean(np.abs(audio) > _CLIPPING) > _CLIPPED_SHARE)


class _Room:
    """Opens a device and drives it as a conversation would."""

    def __init__(self, device: Device, cleaner: Cleaner) -> None:
        self._device, self._cleaner = device, cleaner
        self._woken = threading.Event()
        device.open(self._woken.set)
        self._next_blocks()

    def play(self, audio: Audio, then_samples: int) -> Audio:
        """The raw microphone, the clean one and the reference, to the sound's end and a while after."""
        queue, heard = SampleQueue(), []
        queue.push(audio)
        while len(queue) or self._device.unplayed() or then_samples > 0:
            self._device.play(queue.pop(self._device.room()))
            for block in self._next_blocks():
                heard.append(np.stack(self._cleaner.process(block.mic, block.reference)))
                then_samples -= 0 if len(queue) or self._device.unplayed() else len(block.mic)
        return np.concatenate(heard, axis=1)

    def listen(
        self, most_s: float, detect: Callable[[Audio], float], on_level: Level
    ) -> tuple[Audio, list[bool]]:
        queue, windows, voiced = SampleQueue(), [], list[bool]()
        try:
            while (
                len(voiced) * WINDOW_SAMPLES < most_s * HEARING_RATE and sum(voiced) < _ENOUGH_SPEECH_WINDOWS
            ):
                for block in self._next_blocks():
                    queue.push(block.mic)
                while len(queue) >= WINDOW_SAMPLES:
                    windows.append(queue.pop(WINDOW_SAMPLES))
                    voiced.append(detect(windows[-1]) > 0.5)
                    on_level(to_db(rms(windows[-1])))
        finally:
            on_level(None)
        return np.concatenate(windows), voiced

    def _next_blocks(self) -> list[Block]:
        while self._woken.wait(_PATIENCE_S):
            self._woken.clear()
            inputs = self._device.read()
            if stall := next((item for item in inputs if isinstance(item, Stalled)), None):
                raise BackchatError(stall.reason)
            if blocks := [item for item in inputs if isinstance(item, Block)]:
                return blocks
        raise BackchatError("the microphone has stopped giving sound")
