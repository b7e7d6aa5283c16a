"""The meter's accuracy and cost.

python -m benchmarks.meter                  # every part, in a minute or two
python -m benchmarks.meter files --hours 1 10
python -m benchmarks.meter calls files --recordings FOLDER    # real calls, labelled in its manifest.jsonl
python -m benchmarks.meter assembled --recordings FOLDER      # calls made of its turns, words and noises
python -m benchmarks.meter live --minutes 10
"""

import argparse
import json
import os
import signal
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import psutil

from backchat.audio.files import read_blocks, write_wav
from backchat.audio.samples import to_pcm16
from backchat.meter.files import from_stereo
from backchat.meter.options import Options
from backchat.meter.result import build_result
from backchat.meter.timeline import Event
from benchmarks import assembled_calls
from tests.meter import lanes
from tests.meter.calls import labelled_calls, matches, true_turns
from tests.meter.wiring import ScriptedRig, add_two_lanes
from tests.pulse import PulseServer, wait_until

METER = [sys.executable, "-m", "backchat", "meter"]
RATE = 48000
LEAD_S = 6.0  # of fan alone, in which the live meter starts
# Linux counts the memory of whatever starts a program toward that program's peak, so a small one does it.
MEASURED = """
import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(used.ru_utime, used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
sys.exit(status != 0)
"""


def known_gaps(count):
    return np.random.default_rng(0).uniform(120, 1500, count)


def write_looped(path, seconds, rate, start_s=1.0):
    """The same ten turns again and again, as a WAV of any length. Returns their gaps."""
    gaps_ms = known_gaps(10)
    user, bot, length_s = lanes.exchange(gaps_ms, start_s)
    loop = np.stack(lanes.lanes(user, bot, length_s, rate, "fan"))
    return np.tile(gaps_ms, write_repeated(path, loop, seconds, rate))


def write_repeated(path, channels, seconds, rate):
    """Returns how many times the two channels fit."""
    loop, repeats = to_pcm16(channels.T), int(np.ceil(seconds * rate / channels.shape[1]))
    size = min(repeats * len(loop), 2**32 - 1)  # the largest stands for "to the end of the file"
    with path.open("wb") as file:
        file.write(struct.pack("<4sI8sI", b"RIFF", min(size + 36, 2**32 - 1), b"WAVEfmt ", 16))
        file.write(struct.pack("<HHIIHH4sI", 1, 2, rate, 4 * rate, 4, 16, b"data", size))
        for _ in range(repeats):
            file.write(loop)
        file.flush()
        os.fsync(file.fileno())  # or writing gigabytes back to the disk would be timed with the analysis
    return repeats


def accuracy(folder, _):
    gaps_ms = known_gaps(20)
    for background in ("hiss", "hum", "fan"):
        worst = {}
        for rate in (8000, 16000, 22050, 44100, 48000):
            path = lanes.write_stereo(folder / "known.wav", gaps_ms, rate, background)
            turns = build_result(from_stereo(path, Options()), Options())["turns"]
            worst[rate] = round(float(abs([turn["latency_ms"] for turn in turns] - gaps_ms).max()), 2)
        print(f"{background}: worst error of {len(gaps_ms)} turns in ms, by rate: {worst}")


def calls(_, args):
    if not args.recordings:
        return
    for path, spoken in labelled_calls(args.recordings):
        result, truth = build_result(from_stereo(path, Options()), Options()), true_turns(spoken)
        turns = [turn for turn in result["turns"] if turn["counted"]]
        found = sum(any(matches(turn, each) for turn in turns) for each in truth)
        true_p50_ms = 1000 * np.median([start_s - end_s for end_s, start_s in truth])
        p50_ms = (result["summary"]["latency_ms"] or {}).get("p50")
        print(
            f"{path.name}: {found} of {len(truth)} turns, {len(turns) - found} false, "
            f"{result['summary']['cut_off']} cut off, p50 {p50_ms} ms for {true_p50_ms:.0f}"
        )


def assembled(folder, args):
    if not args.recordings:
        return
    paths = assembled_calls.recordings(args.recordings, args.half)
    for number, (name, condition) in enumerate(assembled_calls.CONDITIONS.items()):
        found = asked = cut_off = 0
        for call in range(args.calls):
            random = np.random.default_rng([assembled_calls.HALVES.index(args.half), number, call])
            *both_lanes, truth = assembled_calls.assemble(paths, condition, random)
            write_wav(folder / "call.wav", assembled_calls.RATE, *both_lanes)
            result = build_result(from_stereo(folder / "call.wav", Options()), Options())
            turns = [turn for turn in result["turns"] if turn["counted"]]
            found += sum(any(matches(turn, each) for turn in turns) for each in truth)
            asked += len(truth)
            cut_off += result["summary"]["cut_off"]
        print(f"{name}: {found} of {asked} turns ({found / asked:.1%}), {cut_off} false cut-offs")


def files(folder, args):
    """Generated turns, or with --recordings its calls, over and over."""
    for hours in args.hours:
        if args.recordings:
            paths = [path for path, _ in labelled_calls(args.recordings)]
            blocks = [block for path in paths for block in read_blocks(path, args.rate)]
            write_repeated(folder / "long.wav", np.concatenate(blocks, axis=1), hours * 3600, args.rate)
        else:
            write_looped(folder / "long.wav", hours * 3600, args.rate)
        command = [*METER, "analyze", str(folder / "long.wav"), "--json", "--out", str(folder)]
        began_s = time.monotonic()
        done = subprocess.run([sys.executable, "-c", MEASURED, *command], capture_output=True, check=True)
        wall_s, (user_s, system_s, megabytes) = (
            time.monotonic() - began_s,
            map(float, done.stderr.split()[-3:]),
        )
        found = json.loads(done.stdout)["summary"]["measured"]
        print(
            f"{hours:g} h of {args.rate} Hz stereo: {wall_s:.1f} s (CPU {user_s:.1f} + {system_s:.1f} s), "
            f"{megabytes:.0f} MB, {found} turns"
        )


def live(folder, args):
    gaps_ms = write_looped(folder / "played.wav", args.minutes * 60, RATE, start_s=LEAD_S)
    with PulseServer() as pulse:
        add_two_lanes(pulse)
        flags = ["--mic", "left", "--system", "right", "--rtvi-off", "--json", "--out", str(folder / "live")]
        play = ["paplay", "--device=lanes", "--latency-msec=1000", str(folder / "played.wav")]
        player = subprocess.Popen(play, env=pulse.env)
        with subprocess.Popen([*METER, "record", *flags], env=pulse.env, stdout=subprocess.PIPE) as meter:
            try:
                wait_until(lambda: list(folder.glob("live/*/journal.jsonl")), "the recording to begin")
                process, began_s = psutil.Process(meter.pid), time.monotonic()
                before_s = sum(process.cpu_times()[:2])
                player.wait()
                share = (sum(process.cpu_times()[:2]) - before_s) / (time.monotonic() - began_s)
            finally:
                meter.send_signal(signal.SIGINT)
            result = json.loads(meter.communicate()[0])
    turns = [turn for turn in result["turns"] if turn["counted"]]
    errors_ms = [
        abs(turn["latency_ms"] - gap_ms)
        for turn, gap_ms in zip(result["turns"], gaps_ms, strict=True)
        if turn["counted"]
    ]
    print(
        f"{result['duration_s'] / 60:.1f} min through PulseAudio: {len(turns)} of {len(gaps_ms)} turns, "
        f"error p50 {np.median(errors_ms):.2f} ms and worst {max(errors_ms):.2f} ms, "
        f"{len(result['discontinuities'])} discontinuities, {share:.1%} of a core"
    )


def window(folder, _):
    """Frames as the recording goes on, with an hour of turns and events already on the timeline."""
    os.environ |= {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(folder)}
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from backchat.meter.window import app, style

    app.Rig, app.devices.inputs = ScriptedRig, list
    application = QApplication([])
    style.apply(application)
    shown = app.Window({"rtvi_off": True, "no_save": True})
    shown.show()
    while not shown.meter:
        QTest.qWait(20)
    shown.toggle()
    user, bot, length_s = lanes.exchange(known_gaps(10))
    loop, timeline, frame = lanes.lanes(user, bot, length_s, RATE), shown.meter.timeline, RATE // 30
    for age_s, everything in ((0, False), (3600, False), (3600, True)):
        while timeline.duration_s < age_s:
            timeline.events += [Event(timeline.duration_s + i / 2, "user_spoke", "", {}) for i in range(60)]
            shown.meter.detectors.process(*loop)
        (shown.toolbar.show_all if everything else shown.toolbar.follow).click()
        frames_ms = []
        for first in range(0, 4 * RATE, frame):
            for queue, audio in zip(shown.meter.rig.queues, loop, strict=True):
                queue.push(audio[first : first + frame])
            began_s = time.thread_time()
            QTest.qWait(33)
            frames_ms.append((time.thread_time() - began_s) * 1000)
        p50, p99 = np.percentile(frames_ms, [50, 99])
        view = "all of it" if everything else "20 s"
        print(f"window at {age_s} s, showing {view}: CPU a frame p50 {p50:.1f} ms, p99 {p99:.1f} ms")
    shown.close()


def main():
    parts = {part.__name__: part for part in (accuracy, calls, assembled, files, live, window)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--recordings", type=Path, metavar="FOLDER")
    parser.add_argument("--half", choices=assembled_calls.HALVES, default="held-out", help="for assembled")
    parser.add_argument("--calls", type=int, default=30, help="to assemble in each condition")
    parser.add_argument("--hours", type=float, nargs="+", default=[1])
    parser.add_argument("--rate", type=int, default=RATE)
    parser.add_argument("--minutes", type=float, default=0.5)
    args = parser.parse_args()
    for name in args.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), args)


if __name__ == "__main__":
    main()
