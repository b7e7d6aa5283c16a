"""`backchat audio` and its device, as real processes on a real PulseAudio server."""

import json
import socket
import stat
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.audio.files import write_wav
from backchat.audio.samples import from_pcm16, rms, silence, to_db, to_pcm16, window_rms
from backchat.devices.device import Block
from backchat.devices.service import wire
from backchat.devices.service.device import ServiceDevice
from backchat.errors import BackchatError
from backchat.hearing.echo.webrtc import WebRtcCanceller
from backchat.servers.audio_service.endpoint import listening
from backchat.servers.audio_service.sound import Ear, ServiceMouth
from backchat.settings.hearing import Aec
from backchat.wire.frame import Frame
from tests.devices.caller import Caller, noise, pitch_hz, sounding_s, tone
from tests.meter.damage import examples, in_pieces
from tests.pulse import PulseServer, despite_stalls, wait_until


class Service:
    def __init__(self, pulse, name):
        self.pulse, self.path = pulse, pulse.folder / name
        self.env = pulse.env | {f"XDG_{kind}_HOME": str(pulse.folder) for kind in ("STATE", "CONFIG")}

    def command(self, *args):
        return [sys.executable, "-m", "backchat", "audio", *map(str, args), "-s", str(self.path)]

    def run(self, *args, input=b""):
        done = subprocess.run(self.command(*args), env=self.env, input=input, capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode()

    def start(self, *options):
        code, self.greeting = self.run("start", *options)
        assert code == 0, self.greeting

    def restart(self):
        self.run("stop")
        self.start()

    @contextmanager
    def running(self, *options):
        self.start(*options)
        try:
            yield self
        finally:
            assert self.run("stop") == (0, "stopped\n")

    def connect(self, kind, payload=b"", w=0):
        return closing(wire.Connection(self.path, Frame(kind, payload, w)))

    @contextmanager
    def mouth(self, audio, rate=16000):
        with self.connect("m", wire.rate_payload(rate)) as mouth:
            send(mouth, "P", to_pcm16(audio))
            yield mouth

    def wait_for(self, **expected):
        wait_until(lambda: expected.items() <= wire.status(self.path).items(), f"status {expected}")


def send(connection, kind, payload=b""):
    connection.socket.sendall(Frame(kind, payload).encode())


def hear(tap, enough):
    audio = silence(0)
    for frames in tap.receive():
        audio = np.concatenate([audio, *(from_pcm16(frame.payload) for frame in frames)])
        if enough(audio):
            return audio
        assert len(audio) < 16000 * 20, "never heard it"
    raise AssertionError


@pytest.fixture(scope="module")
def room():
    with PulseServer() as pulse:
        # Not a loopback, whose delay every stall of the machine would lengthen for the tests that follow.
        pulse.add_speaker()
        pulse.add_microphone(hears="speaker")
        pulse.pactl("set-source-volume", "microphone", "0.5")
        with Service(pulse, "room.sock").running() as service:
            yield service


@pytest.fixture(scope="module")
def asleep(room):
    """A tap that reads nothing. It takes five seconds to be dropped, in which the other tests run."""
    with room.connect("e") as tap:
        yield tap


@pytest.fixture
def service(room, asleep):
    room.wait_for(mouth=False, ducked=False)
    return room


@despite_stalls
def test_it_starts_trained_and_private_and_status_shows_the_echo(service):
    assert stat.S_IMODE(service.path.stat().st_mode) == 0o600
    assert "dB removed; delay" in service.greeting
    code, output = service.run("status", "--json")
    echo = json.loads(output)["echo"]
    assert code == 0
    assert 5 < echo["delay_ms"] < 400
    assert echo["level_db"] == pytest.approx(-6, abs=3)


@despite_stalls
def test_speak_is_heard_by_the_raw_tap_and_not_by_the_clean_one(service):
    with (
        subprocess.Popen(service.command("tap"), env=service.env, stdout=subprocess.PIPE) as tap,
        service.connect("e", w=1) as raw_tap,
    ):
        tap.stdout.read(2)
        assert service.run("speak", "--rate", 22050, input=to_pcm16(noise(0.5, 22050))) == (0, "")
        raw = hear(raw_tap, lambda audio: sounding_s(audio) > 0.45)
        clean = from_pcm16(tap.stdout.read(2 * len(raw)))
        tap.stdout.close()
    levels = [np.sort(window_rms(audio, 160))[-25] for audio in (raw, clean)]  # the median while it played
    assert to_db(levels[0]) - to_db(levels[1]) > 15


@despite_stalls
def test_the_clean_tap_hears_a_talker(service, tmp_path):
    write_wav(tmp_path / "talker.wav", 16000, tone(600, 0.3, 16000, level=0.4))
    with service.connect("e") as tap:
        service.pulse.play(tmp_path / "talker.wav", "speaker")  # past the service, so no echo
        assert pitch_hz(hear(tap, lambda audio: sounding_s(audio) > 0.2)) == pytest.approx(600, abs=20)


@despite_stalls
def test_speak_plays_a_whole_file(service, tmp_path):
    write_wav(tmp_path / "clip.wav", 8000, tone(500, 0.3, 8000))
    with service.pulse.record() as speaker:
        assert service.run("speak", tmp_path / "clip.wav") == (0, "")
        wait_until(lambda: sounding_s(speaker.audio) >= 0.295, timeout_s=10)
    assert pitch_hz(speaker.audio) == pytest.approx(500, abs=10)
    code, output = service.run("speak", input=(tmp_path / "clip.wav").read_bytes())
    assert (code, "is a WAV file" in output) == (1, True)


@pytest.mark.parametrize("how", ["hang up", "hang up while draining", "hang up when far ahead", "flush"])
def test_a_cut_drops_the_queue_and_the_next_sound_plays(service, how):
    with service.pulse.record() as speaker:
        with service.mouth(tone(400, 120, 16000)) as mouth:
            if how == "hang up when far ahead":
                mouth.socket.settimeout(0.2)
                with pytest.raises(TimeoutError):
                    for _ in range(100):
                        send(mouth, "P", to_pcm16(tone(400, 1, 16000)) * 32)
            wait_until(lambda: sounding_s(speaker.audio) > 0.05)
            if how in ("flush", "hang up while draining"):
                send(mouth, "F" if how == "flush" else "D")
            if how == "flush":
                wait_until(lambda: not speaker.audio[-1600:].any())
        with service.mouth(tone(900, 0.1, 16000, level=0.5)) as mouth:
            send(mouth, "D")
            mouth.socket.shutdown(socket.SHUT_WR)
            assert len(mouth.receive_bytes()) == 1
        wait_until(lambda: sounding_s(speaker.audio, above=0.25) >= 0.07)
    assert sounding_s(speaker.audio) < 60


def test_ducking_lasts_until_restored_or_hung_up(service):
    with service.pulse.record() as speaker, service.mouth(tone(400, 30, 16000)):

        def wait_for_level(level_db):
            wait_until(lambda: abs(to_db(rms(speaker.audio[-800:]) / (0.2 / 2**0.5)) - level_db) < 0.3)

        with service.connect("c") as controller:
            for kind, level_db in (("d", -12), ("u", 0), ("d", -12)):
                send(controller, kind)
                wait_for_level(level_db)
        wait_for_level(0)


def test_a_second_mouth_is_refused(service):
    with service.mouth(silence(1)):
        service.wait_for(mouth=True)
        refusal = "backchat: another program is speaking through the audio service\n"
        assert service.run("speak", input=bytes(1 << 20)) == (1, refusal)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"GET / HTTP/1.1\r\n", "starts with byte 0x01"),
        (Frame("x").encode(), "not x"),
        (Frame("m", b"rate=0").encode(), "rate=N"),
        (Frame("m", b"rate=fast").encode(), "rate=N"),
        (Frame("c").encode() + Frame("P", b"12").encode(), "cannot send P"),
        (b"\x01P\0\0\0\0\xff\xff\xff\xff", "over the limit"),
    ],
)
def test_a_confused_client_is_told_why_and_dropped(service, data, reason):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(service.path))
        client.sendall(data)
        assert reason.encode() in client.makefile("rb").read()
    service.wait_for(mouth=False)


FRAMES = st.builds(
    Frame,
    st.sampled_from("emcvsPFDduSBEx"),  # all but the one that stops it
    st.binary(max_size=9) | st.sampled_from([8000, 44100, 192_000, 7999, 10**6]).map(wire.rate_payload),
    st.integers(0, 2),
)


@examples(60)
@given(first=st.sampled_from("emcv"), frames=st.lists(FRAMES, max_size=5), tail=st.binary(max_size=12))
def test_whatever_a_client_sends_the_service_lives_on_and_frees_the_mouth(service, first, frames, tail):
    with service.connect(first, wire.rate_payload(11025)) as client, suppress(ConnectionError):
        client.socket.sendall(b"".join(frame.encode() for frame in frames) + tail)
        client.socket.shutdown(socket.SHUT_WR)
        client.socket.recv(1)
    service.wait_for(mouth=False, ducked=False)


@examples()
@given(data=st.data(), pcm=st.binary(max_size=200))
def test_a_mouths_frames_may_end_anywhere(data, pcm):
    mouth, played = ServiceMouth(16000, 16000), [silence(0)]
    for piece in data.draw(in_pieces(pcm)):
        mouth.push(piece)
        played.append(mouth.pop(7))
    assert to_pcm16(np.concatenate([*played, mouth.pop(200)])) == pcm[: len(pcm) // 2 * 2]
    assert mouth.progress(0) == len(pcm) // 2


def test_a_tap_that_stops_reading_is_dropped_and_disturbs_no_one(service, asleep):
    with service.connect("e") as awake:
        hear(awake, len)
        hear(awake, lambda _: wire.status(service.path)["taps"] == 1)
        hear(awake, lambda audio: len(audio) > 1600)
        with pytest.raises(wire.ServiceGone):
            hear(asleep, lambda audio: len(audio) > 32000)


def test_the_path_is_never_taken_from_a_live_service_or_a_file(service):
    with pytest.raises(BackchatError, match="in use"), listening(service.path):
        pass
    service.wait_for(stalled=None)
    other = Service(service.pulse, "notes.txt")
    other.path.write_text("mine")
    assert other.run("start") == (1, f"backchat: {other.path} exists and is not a socket\n")
    assert other.path.read_text() == "mine"


@despite_stalls
def test_the_device_plays_hears_its_own_channel_and_outlives_a_restart(tmp_path):
    write_wav(tmp_path / "two.wav", 16000, tone(300, 0.3, 16000), tone(800, 0.3, 16000, level=0.1))
    options = ("--no-aec", "--use-channel", 1, "--gain-db", 6, "--source", "array", "--sink", "speaker")
    with PulseServer() as pulse:
        pulse.add_speaker(rate=44100)
        pulse.add_microphone("array", channels=2)
        service = Service(pulse, "device.sock")
        assert service.run("status")[0] == 3
        with pytest.raises(BackchatError, match="backchat audio start"):
            ServiceDevice(service.path)
        with service.running(*options), Caller(ServiceDevice(service.path)) as caller:
            assert caller.device.traits.echo_cancelled
            pulse.play(tmp_path / "two.wav", "array_air")
            caller.say(tone(440, 0.3, 44100))
            caller.until(
                lambda: min(sounding_s(caller.mic), sounding_s(caller.reference)) >= 0.29, timeout_s=10
            )
            assert pitch_hz(caller.reference) == pytest.approx(440, abs=10)
            assert pitch_hz(caller.mic) == pytest.approx(800, abs=10)
            assert np.abs(caller.mic).max() == pytest.approx(0.2, abs=0.04)

            subprocess.run(["kill", "-KILL", str(wire.status(service.path)["pid"])], check=True)
            caller.until(lambda: caller.stalls)
            assert caller.device.room() == 0
            service.start(*options)  # over the dead service's socket
            with pulse.record() as speaker:
                caller.speech.push(tone(440, 30, 44100))
                caller.until(lambda: sounding_s(speaker.audio) > 0.1)
            assert len(caller.stalls) == 1
        assert not service.path.exists()


def test_gain_before_the_canceller_never_clips_and_the_total_is_kept():
    loud = tone(500, 0.2, 16000, level=0.5)
    ear = Ear(Aec(), WebRtcCanceller(), pre_gain_db=20, gain_db=-20)
    raw, clean, _ = ear.process(Block(loud, silence(len(loud))))
    assert ear.pre_gain * 0.5 < 1
    np.testing.assert_allclose(raw[224:], loud[:-224], atol=1e-6)
    assert np.abs(clean).max() < 0.7
