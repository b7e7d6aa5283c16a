"""The sound card, through a real PulseAudio server."""

import ctypes
import signal
import sys
import time
from contextlib import suppress
from unittest.mock import Mock

import numpy as np
import psutil
import pytest

from backchat.audio.echo_measure import measure_echo
from backchat.audio.files import write_wav
from backchat.audio.samples import SampleQueue, rms, silence
from backchat.devices import linked
from backchat.devices.soundcard import device as soundcard
from backchat.devices.soundcard.device import NoSoundCard, SoundCard, list_devices, play_through
from backchat.errors import BackchatError
from tests.devices.caller import Caller, noise, pitch_hz, sounding_s, tone
from tests.pulse import despite_stalls, pulse, wait_until  # noqa: F401

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def the_same_device_is_reopened_quickly(monkeypatch):
    monkeypatch.setattr(linked, "_RETRY_S", 0.05)
    monkeypatch.setattr(soundcard, "_SAME_DEVICE_S", np.inf)


def drivers():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if "soundcard.driver" in " ".join(child.cmdline()) else []
    return found


@despite_stalls
def test_a_48k_stereo_microphone_and_a_44k_speaker(pulse, tmp_path):
    pulse.add_speaker(rate=44100)
    pulse.add_microphone(rate=48000, channels=2)
    write_wav(tmp_path / "right.wav", 48000, silence(48000 * 5), tone(700, 5, 48000))
    card = SoundCard(None, None)
    assert (card.microphone.rate, card.traits.out_rate) == (48000, 44100)
    with pulse.record() as speaker, Caller(card) as caller:
        pulse.play(tmp_path / "right.wav")
        caller.speech.push(tone(440, 5, 44100))
        caller.until(lambda: min(map(sounding_s, (caller.mic, caller.reference, speaker.audio))) > 0.2, 10)
    assert pitch_hz(caller.mic) == pytest.approx(700, abs=10)
    assert pitch_hz(caller.reference) == pytest.approx(440, abs=10)
    assert pitch_hz(speaker.audio) == pytest.approx(440, abs=10)
    assert all(len(block.mic) == len(block.reference) for block in caller.blocks)
    assert not drivers()


@despite_stalls
def test_the_reference_is_what_was_played_and_comes_before_even_an_instant_echo(pulse):
    pulse.add_speaker(rate=16000)
    pulse.add_microphone(rate=16000, hears="speaker")
    played = noise(0.4, 16000)
    with Caller(SoundCard(None, None)) as caller:
        caller.until(lambda: caller.blocks)
        assert 0 < caller.device.room() <= 0.06 * 16000
        assert not caller.reference.any()
        caller.say(played)
        caller.listen(0.2)
    reference = caller.reference
    np.testing.assert_array_equal(np.trim_zeros(reference), played)
    assert 5 < measure_echo(caller.mic, caller.mic, reference).delay_ms < 200


@pytest.mark.parametrize("names", [(None, None), ("usb", "desk")], ids=["default", "named"])
@despite_stalls
def test_a_speaker_that_vanishes_in_mid_reply_is_reopened_by_name(pulse, names):
    pulse.add_microphone("usb")
    plug = pulse.add_speaker("desk")
    with Caller(SoundCard(*names)) as caller:
        caller.speech.push(tone(440, 30, 48000))
        caller.until(lambda: sounding_s(caller.reference) > 0.1)
        pulse.unload(plug)
        caller.until(lambda: caller.stalls)
        assert (caller.device.room(), caller.device.unplayed()) == (0, 0)
        caller.device.play(tone(440, 0.1, 48000))
        connect = Mock(wraps=caller.device._connect)
        caller.device._connect = connect
        wait_until(lambda: connect.call_count > 1, "an attempt to reopen it to fail")
        pulse.add_sink("desk", rate=44100)
        with pulse.record("desk.monitor") as speaker:
            caller.blocks.clear()
            caller.until(lambda: sounding_s(speaker.audio) > 0.2 and caller.blocks)
    assert [stall.reason for stall in caller.stalls] == ["the speaker 'desk' has gone"]
    assert pitch_hz(speaker.audio) == pytest.approx(440, abs=10)


@despite_stalls
def test_a_vanished_microphone_is_not_replaced_by_the_speakers_monitor(pulse):
    pulse.add_speaker()
    plug = pulse.add_microphone()
    with Caller(SoundCard(None, None)) as caller:
        caller.speech.push(tone(440, 30, 48000))
        caller.until(lambda: sounding_s(caller.reference) > 0.1)
        pulse.unload(plug)
        caller.until(lambda: caller.stalls)
        pulse.add_microphone(hears="microphone_air")
        caller.listen(0.2)
    assert [stall.reason for stall in caller.stalls] == ["the microphone 'microphone' has gone"]
    assert not caller.mic.any()


@despite_stalls
def test_a_new_default_speaker_is_followed_with_no_stall(pulse):
    pulse.add_room()
    with Caller(SoundCard(None, None)) as caller:
        caller.speech.push(tone(440, 30, 48000))
        pulse.add_speaker("headphones")
        with pulse.record("headphones.monitor") as headphones:
            caller.until(lambda: sounding_s(headphones.audio) > 0.3)
    assert not caller.stalls


@despite_stalls
def test_lost_sound_is_counted_and_a_held_gil_loses_none_of_the_microphone(pulse, tmp_path):
    pulse.add_room()
    write_wav(tmp_path / "tone.wav", 48000, tone(700, 0.6, 48000))
    with Caller(SoundCard(None, None)) as caller:
        caller.speech.push(tone(440, 30, 48000))
        caller.until(lambda: caller.blocks)
        before = caller.device.dropouts()
        pulse.play(tmp_path / "tone.wav")
        ctypes.PyDLL(None).usleep(700_000)  # a call that keeps the GIL, as a model load does
        caller.until(lambda: sounding_s(caller.mic) >= 0.59, timeout_s=10)
        assert caller.device.dropouts() > before  # the reply ran dry

        caller.speech = SampleQueue()
        caller.listen(0.3)
        before, (driver,) = caller.device.dropouts(), drivers()
        driver.send_signal(signal.SIGSTOP)
        time.sleep(1.1)  # longer than the silence by which an unplugged device is known
        driver.send_signal(signal.SIGCONT)
        caller.until(lambda: caller.stalls or caller.device.dropouts() > before)
    assert not caller.stalls


def test_devices_are_listed_and_chosen_by_part_of_a_name(pulse):
    pulse.add_speaker("USB_Headset_out")
    pulse.add_microphone("USB_Headset_in")
    pulse.add_speaker("Desk")
    assert ("speaker", "Desk", True) in [(d.role, d.name, d.default) for d in list_devices()]
    assert SoundCard("headset", "set_OUT").traits.name == "USB_Headset_in and USB_Headset_out"
    with pytest.raises(
        BackchatError, match=r"more than one speaker: 'USB_Headset_out', 'USB_Headset_in_air'"
    ):
        SoundCard(None, "usb")
    with pytest.raises(BackchatError, match=r"no microphone matches 'yeti'; there is .*'USB_Headset_in'"):
        SoundCard("yeti", None)


@pytest.mark.skipif(sys.platform != "linux", reason="only there can the machine's own card be hidden")
@pytest.mark.parametrize("server", ["empty", "stopped"])
def test_with_no_device_there_is_one_error_and_no_other_output(pulse, server, monkeypatch, tmp_path, capfd):
    (tmp_path / "alsa.conf").write_text('pcm.plugin { type null hint.description "A plugin" }')
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    monkeypatch.setenv("JACK_DEFAULT_SERVER", tmp_path.name)
    if server == "stopped":
        pulse.stop()
    with pytest.raises(NoSoundCard):
        SoundCard(None, None)
    assert list_devices() == []
    assert not play_through(tone(440, 0.1, 16000), 16000)
    assert capfd.readouterr() == ("", "")


@despite_stalls
def test_play_through_plays_the_whole_clip(pulse):
    pulse.add_speaker(rate=44100)
    clip = tone(440, 0.2, 22050)
    with pulse.record() as speaker:
        assert play_through(clip, 22050)
        wait_until(lambda: sounding_s(speaker.audio) >= 0.195, timeout_s=10)
    assert rms(speaker.audio) ** 2 * len(speaker.audio) / 16000 == pytest.approx(
        rms(clip) ** 2 * 0.2, rel=0.05
    )
