"""Generated conversations whose every edge is known to the sample."""

import json

import numpy as np

from backchat.audio.files import write_wav
from backchat.audio.samples import from_db, rms, silence
from backchat.meter import exports
from backchat.meter.files import from_stereo
from backchat.meter.options import Options
from backchat.meter.pool import Pool
from backchat.meter.result import build_result
from backchat.meter.timeline import Event, Span, Timeline

LONG_NAME = "support/2024-05-17_0930_a_long_name_of_a_call.flac"
NAMES = ["=1+1", "</script><img src=x onerror=document.title=1>", 'a,"b"\nc', "naïve ✓"]


def voice(seconds, rate, pitch_hz=140.0):
    """A buzz with a voice's harmonics and syllables, which starts and stops at once."""
    t = np.arange(round(seconds * rate)) / rate
    harmonics = np.arange(1, int(3000 / pitch_hz))
    phases = np.pi * harmonics**2 / len(harmonics)  # spreads the energy over the whole period
    period = np.linspace(0, 1, 2049)
    shape = (np.sin(2 * np.pi * np.outer(period, harmonics) + phases) / np.sqrt(harmonics)).sum(axis=1)
    buzz = np.interp(t * pitch_hz % 1, period, shape) * (0.75 + 0.25 * np.cos(2 * np.pi * 4 * t))
    return (buzz * from_db(-22) / rms(buzz)).astype(np.float32)


def lane(spans, seconds, rate, pitch_hz=140.0):
    audio = np.zeros(round(seconds * rate), np.float32)
    for start_s, end_s in spans:
        first, end = round(start_s * rate), round(end_s * rate)
        audio[first:end] += voice((end - first) / rate, rate, pitch_hz)
    return audio


def noise(kind, samples, rate):
    """`hum` is as loud as a quiet voice, and `fan` is a rumble with a blade's tone."""
    random, t = np.random.default_rng(1), np.arange(samples) / rate
    hiss = random.normal(0, from_db(-70), samples)
    if kind == "hum":
        hiss += sum(
            from_db(db) * np.sin(2 * np.pi * hz * t) for hz, db in ((50, -28), (100, -38), (150, -42))
        )
    elif kind == "fan":
        size = 1 << samples.bit_length()
        spectrum = np.fft.rfft(random.normal(size=size)) / np.hypot(1, np.fft.rfftfreq(size, 1 / rate) / 80)
        rumble = np.fft.irfft(spectrum)[:samples]
        hiss += rumble * from_db(-42) / rumble.std() + from_db(-44) * np.sin(2 * np.pi * 117 * t)
    return hiss.astype(np.float32)


def exchange(gaps_ms, start_s=1.0, user_s=0.8, bot_s=0.9, rest_s=1.2):
    """The user's spans, the bot's, and the length of it all."""
    user, bot = [], []
    for gap_ms in gaps_ms:
        user.append((start_s, start_s + user_s))
        reply_s = start_s + user_s + gap_ms / 1000
        bot.append((reply_s, reply_s + bot_s))
        start_s = reply_s + bot_s + rest_s
    return user, bot, start_s


def lanes(user, bot, seconds, rate=16000, background="hiss"):
    mic = lane(user, seconds, rate)
    return mic + noise(background, len(mic), rate), lane(bot, seconds, rate, 210.0)


def latencies(result):
    return [turn["latency_ms"] for turn in result["turns"]]


def write_stereo(path, gaps_ms, rate=16000, background="hiss"):
    write_wav(path, rate, *lanes(*exchange(gaps_ms), rate, background))
    return path


def write_capture(folder):
    folder.mkdir(parents=True)
    lines = []
    for turn, (in_at_s, wait_s, sounded_s) in enumerate([(1, 0.3, 2.9), (6, 0.5, 8.2), (12, 0.4, None)], 1):
        heard = lanes([(0.4, 1.4)], [], 1.4 + wait_s)[0]
        for side in ("pre", "post"):
            write_wav(folder / f"turn-{turn:04d}-in-{side}.wav", 16000, heard)
        if sounded_s:  # a voice's own lead-in is part of the wait
            write_wav(folder / f"turn-{turn:04d}-out.wav", 22050, np.r_[silence(441), voice(1, 22050)])
        times = {"in_at_s": in_at_s, "speech_start_s": in_at_s + 0.4, "speech_end_s": in_at_s + 1.45}
        times |= {"closed_s": in_at_s + 1.4 + wait_s, "sounded_s": sounded_s}
        lines.append(json.dumps({"v": 1, "turn": turn, "said": "Hi.", "interrupted": False, **times}) + "\n")
    (folder / "transcript.jsonl").write_text("".join(lines))
    return folder / "transcript.jsonl"


def save_hour(folder):
    """459 questions: the 101st is cut off, the 201st unanswered and the 301st the slowest."""
    timeline = Timeline("hour.wav", duration_s=3600)
    gaps_s = np.random.default_rng(0).uniform(0.3, 0.9, 459).round(3)
    gaps_s[[0, 100, 300]] = 0.5005, -0.3, 2.5
    for index, gap_s in enumerate(gaps_s.tolist()):
        end_s = 2 + 7.8 * index
        timeline.user.blocks.append(Span(end_s - 1, end_s))
        if index != 200:
            timeline.bot.blocks.append(Span(end_s + gap_s, end_s + gap_s + 2))
    exports.save(folder, build_result(timeline, Options()), timeline)
    return folder


def save_with_events(folder):
    """Two turns, and events with awkward names."""
    timeline = from_stereo(write_stereo(folder / "<i>.wav", [300, 700]), Options())
    timeline.events += [Event(2.0 + i, name, "test", {}) for i, name in enumerate(NAMES)]
    exports.save(folder, build_result(timeline, Options()), timeline)
    return folder


def save_pool(folder):
    """Two calls of 20 s. The second has an interruption, a cut-off and an unanswered question."""
    pool = Pool("calls")
    for name, user, bot in (
        ("first.wav", [(10, 11)], [(11.5, 13)]),
        (LONG_NAME, [(1, 2), (4, 4.5), (7, 10), (14, 15)], [(2.7, 4.4), (8, 8.5), (10.6, 12)]),
    ):
        call = Timeline(name, duration_s=20)
        call.user.blocks, call.bot.blocks = [Span(*s) for s in user], [Span(*s) for s in bot]
        pool.add(name, call, Options())
    exports.save(folder, pool.result(Options(max_p95_ms=900)), pool.timeline)
    return folder
