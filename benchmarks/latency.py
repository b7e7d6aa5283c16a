"""End of speech to the reply's first sound, by the meter's caller: Backchat, and a peer in the same run.

Flags that this does not know go to `backchat talk`.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from backchat.meter.caller import Caller, ClipResult, SocketLine, Surroundings, load_clip
from benchmarks.figure import strip_chart
from benchmarks.server import talk_server

UNANSWERED_MS = 8000  # failing a turn must not improve the score
STEPS = {
    "paused_ms": "the pause is noticed",
    "transcribed_ms": "the words are known",
    "first_token_ms": "the first token",
    "first_audio_ms": "the first audio is rendered",
    "closed_ms": "the end-of-turn wait is over",
    "sounded_ms": "the first audio is sent",
}


def call(name: str, url: str, clips: Sequence[Path], room: Surroundings | None = None) -> list[float]:
    """Prints the table's row, and returns each clip's latency."""
    with SocketLine(url, room or Surroundings()) as line:
        caller = Caller(line, rest_s=0.5)
        rows: list[ClipResult] = [caller.ask(load_clip(clip)) for clip in clips]
    latencies_ms = [UNANSWERED_MS if row.latency_ms is None else row.latency_ms for row in rows]
    cells = [
        len(rows),
        *np.percentile(latencies_ms, [50, 95]),
        sum(row.cut_off for row in rows),
        sum(row.unanswered for row in rows),
        sum(row.stalls for row in rows),
        np.percentile([row.longest_silence_ms for row in rows], 95),
    ]
    print(f"| {name} | " + " | ".join(f"{cell:.0f}" for cell in cells) + " |", flush=True)
    return latencies_ms


def recordings(folder: Path, most: int | None) -> list[Path]:
    """Evenly spread over the folder."""
    paths = sorted(path for path in folder.iterdir() if path.is_file())
    return [paths[i] for i in np.linspace(0, len(paths) - 1, min(most or len(paths), len(paths)), dtype=int)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("requests", type=Path, help="a folder of recordings, each one spoken request")
    add("--peer", metavar="URL", help="another /api/live server, which must idle while it is not called")
    add("--noise", type=Path, metavar="FILE", help="also call with this at 15 dB SNR and echo at -6 dB")
    add("--also", type=Path, nargs="+", default=[], metavar="FOLDER", help="other kinds of turn")
    add("--sweep", type=int, nargs="+", default=[], metavar="MS", help="other values of --vad-silence")
    add("--most", type=int, metavar="N", help="use at most this many recordings of each folder")
    add("--figure", type=Path, metavar="SVG", help="draw every turn's latency")
    args, flags = parser.parse_known_args()
    flags, clips = ["--profile", "tiny", "--nod-off", *flags], recordings(args.requests, args.most)

    print("| | turns | p50 ms | p95 ms | cut off | unanswered | stalls | longest silence p95 ms |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as captures, talk_server([*flags, "--cap-dir", captures]) as server:
        drawn = {"Backchat": call("Backchat", server.url, clips)}
        log = next(Path(captures).glob("*/transcript.jsonl")).read_text().splitlines()
        traces = [turn["trace"] for turn in map(json.loads, log) if not turn["interrupted"]]
        if args.noise:
            room = Surroundings(echo_db=-6, noise=args.noise, snr_db=15)
            drawn["with echo and noise"] = call("with echo and noise", server.url, clips, room)
        for folder in args.also:
            call(f"`{folder.name}`", server.url, recordings(folder, args.most))
        time.sleep(1)
        resident_mb = server.resident_mb
    if args.peer:
        drawn["the peer"] = call("the peer", args.peer, clips)
    for silence_ms in args.sweep:
        with talk_server([*flags, "--vad-silence", str(silence_ms)]) as swept:
            call(f"`--vad-silence {silence_ms}`", swept.url, clips)

    print(f"\nStart to ready {server.ready_s:.1f} s; resident at the end {resident_mb:.0f} MB.\n")
    print("| since the last sound reached the detector | p50 ms | p95 ms |\n|---|---|---|")
    for key, step in STEPS.items():
        p50, p95 = np.percentile([trace[key] for trace in traces if trace[key] is not None], [50, 95])
        print(f"| {step} | {p50:.0f} | {p95:.0f} |")
    if args.figure:
        args.figure.write_text(strip_chart(drawn))


if __name__ == "__main__":
    main()
