import av
import numpy as np
import pytest
from pytest import approx

from backchat.audio.files import write_wav
from backchat.audio.room import Room
from backchat.audio.samples import silence
from backchat.errors import BackchatError
from backchat.meter.detectors import Detectors
from backchat.meter.options import Options
from backchat.meter.timeline import Timeline
from tests.meter.lanes import exchange, lane, lanes, latencies, noise, write_capture, write_stereo

GAPS_MS = [123.4, 507.7, 1311.1]


def encode(path, codec, rate, *channels):
    layout = "stereo" if len(channels) == 2 else "mono"
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, layout=layout, bit_rate=128_000)
        frame = av.AudioFrame.from_ndarray(np.stack(channels), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("background", ["hiss", "hum", "fan"])
@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
def test_known_gaps_are_read_to_a_millisecond(analyze, tmp_path, rate, background):
    result = analyze(write_stereo(tmp_path / "call.wav", GAPS_MS, rate, background))
    assert latencies(result) == approx(GAPS_MS, abs=1)
    assert [turn["flags"] for turn in result["turns"]] == [[]] * 3


@pytest.mark.parametrize("sound", ["tone", "noise"])
@pytest.mark.parametrize("level", [0.02, 0.7])
def test_so_are_gaps_between_plain_bursts(hear, sound, level):
    user, bot, seconds = exchange(GAPS_MS, start_s=0, user_s=2.5, bot_s=3)
    t = np.arange(round(seconds * 16000)) / 16000
    wave = np.sin(2 * np.pi * 440 * t) if sound == "tone" else np.random.default_rng(0).uniform(-1, 1, len(t))
    mic, out = (level * wave * sum((t >= a) & (t < b) for a, b in spans) for spans in (user, bot))
    assert latencies(hear(mic, out)) == approx(GAPS_MS, abs=1)


def test_the_size_of_the_pieces_changes_nothing():
    mic, bot = lanes(*exchange(GAPS_MS), background="fan")
    found = []
    for size in (997, len(mic)):
        detectors = Detectors(Timeline(""), Options(), 16000, 16000)
        detectors.user.prime(mic)
        for first in range(0, len(mic), size):
            detectors.process(mic[first : first + size], bot[first : first + size])
        detectors.finish()
        found.append((detectors.timeline.user.blocks, detectors.timeline.bot.blocks))
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("name", "codec", "tolerance_ms"),
    [
        ("24.wav", "pcm_s24le", 1),
        ("float.wav", "pcm_f32le", 1),
        ("8.wav", "pcm_u8", 1),
        ("call.flac", "flac", 1),
        ("call.mp3", "libmp3lame", 20),  # MP3 spreads a sudden sound over its frame
        ("call.m4a", "aac", 2),
    ],
)
def test_files_as_people_save_them(analyze, tmp_path, name, codec, tolerance_ms):
    path = encode(tmp_path / name, codec, 44100, *lanes(*exchange(GAPS_MS), 44100))
    assert latencies(analyze(path)) == approx(GAPS_MS, abs=tolerance_ms)


@pytest.mark.parametrize(
    ("name", "codec"), [("bot.wav", "pcm_s24le"), ("bot.mp3", "libmp3lame"), ("bot.m4a", "aac")]
)
def test_lanes_of_different_rates_lengths_and_formats(analyze, tmp_path, name, codec):
    user, bot, seconds = exchange(GAPS_MS)
    write_wav(tmp_path / "mic.wav", 8000, lane(user, user[-1][1], 8000))
    encode(tmp_path / name, codec, 44100, lane(bot, seconds + 6, 44100))
    assert latencies(analyze(tmp_path / "mic.wav", tmp_path / name)) == approx(GAPS_MS, abs=10)


def test_what_cannot_be_measured_is_refused_with_its_cause(analyze, hear, tmp_path):
    mic, bot = lanes(*exchange(GAPS_MS))
    with pytest.raises(BackchatError, match=r"bot lane \(the right channel.* is silent$"):
        hear(mic, silence(len(mic)))
    with pytest.raises(BackchatError, match=r"mic lane.*only steady noise"):
        hear(noise("fan", len(mic), 16000), bot)
    with pytest.raises(BackchatError, match="the same sound"):
        hear(mic + bot, mic + bot)
    write_wav(tmp_path / "mono.wav", 16000, mic)
    (tmp_path / "text.wav").write_text("not audio")
    write_wav(tmp_path / "empty.wav", 16000, silence(0), silence(0))
    causes = {"mono": "is mono", "text": "not a supported", "empty": "no sound", "absent": "cannot read"}
    for name, cause in causes.items():
        with pytest.raises(BackchatError, match=cause):
            analyze(tmp_path / f"{name}.wav")


def test_a_fixed_threshold_and_the_band_are_obeyed(hear):
    mic, bot = lanes(*exchange(GAPS_MS), background="hum")
    assert latencies(hear(mic, bot, "--mic-threshold", -50)) == approx(GAPS_MS, abs=1)
    humming = hear(mic, bot, "--mic-threshold", -50, "--no-speech-band", "--no-speech-only")
    assert len(humming["blocks"]["user"]) == 1


def test_a_sound_that_never_pauses_is_still_one_block(hear):
    result = hear(*lanes([(1, 46)], [(46.5, 47.5)], 48), "--mic-threshold", -50)
    assert result["blocks"]["user"] == [approx([1, 46], abs=0.001)]


def test_a_click_is_not_the_end_of_a_turn(hear):
    mic, bot = lanes([(1, 2)], [(3, 4)], 5)
    mic[40_000:40_040] += 0.5
    assert latencies(hear(mic, bot)) == approx([1000], abs=1)


def test_a_microphone_that_hears_the_bot_is_gated(hear):
    mic, bot = lanes(*exchange(GAPS_MS))
    mic += Room(16000, -10).process(bot)
    result = hear(mic, bot)
    assert latencies(result) == approx(GAPS_MS, abs=1)
    assert not result["interruptions"]
    assert "echo gate is on" in result["warnings"][0]
    assert hear(mic, bot, "--echo-gate", "off")["interruptions"]


def test_the_table_shows_cut_offs_beside_the_latency(meter, tmp_path):
    out = meter("analyze", write_stereo(tmp_path / "call.wav", GAPS_MS)).out
    assert "1,311" in out
    assert "Cut off: 0% (0 of 3)" in out


def test_a_capture_gives_the_end_of_turn_wait_apart(analyze, tmp_path):
    write_capture(tmp_path / "captures" / "run")
    result = analyze(tmp_path / "captures")
    assert latencies(result) == approx([520, 820], abs=1)
    assert [turn["end_of_turn_ms"] for turn in result["turns"]] == approx([300, 500], abs=1)
    assert [turn["after_end_of_turn_ms"] for turn in result["turns"]] == approx([220, 320], abs=1)


def test_a_capture_cut_short_is_read_and_a_damaged_one_is_named(analyze, tmp_path):
    transcript = write_capture(tmp_path / "run")
    transcript.write_text(transcript.read_text()[:-30])
    assert "incomplete" in analyze(tmp_path / "run")["warnings"][0]
    transcript.write_text('{"v": 2}\n')
    with pytest.raises(BackchatError, match="line 1"):
        analyze(tmp_path / "run")
