"""End of speech to the reply's first sound, by the meter's caller: Backchat, and a peer in the same run.

Each kind of work is one conversation with a fresh server. What was heard and said goes to standard error.
"""

import argparse
import json
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from backchat.meter.caller import Caller, ClipResult, SocketLine, Surroundings, load_clip
from benchmarks.figure import strip_chart
from benchmarks.server import talk_server

UNANSWERED_MS = 8000  # failing a turn must not improve the score
STEPS = {
    "transcribed_ms": "words known",
    "first_token_ms": "first token",
    "first_audio_ms": "first audio rendered",
    "closed_ms": "wait over",
    "sounded_ms": "first audio sent",
}


def call(url: str, clips: Sequence[Path], room: Surroundings) -> list[ClipResult]:
    rows = []
    with SocketLine(url, room) as line:
        caller = Caller(line, rest_s=0.3)
        for clip in clips:
            rows.append(caller.ask(load_clip(clip)))
            shown = {name: asdict(rows[-1])[name] for name in ("clip", "cut_off", "heard", "reply")}
            print(json.dumps({"ms": round(answer_ms(rows[-1]))} | shown), file=sys.stderr, flush=True)
    return rows


def answer_ms(row: ClipResult) -> float:
    """A filler, such as "Sorry," and a pause, is not the reply."""
    latency_ms = row.latency_ms if row.sustained_ms is None else row.sustained_ms
    return UNANSWERED_MS if latency_ms is None else latency_ms


def print_row(name: str, rows: Sequence[ClipResult]) -> None:
    cells = [
        len(rows),
        *np.percentile([answer_ms(row) for row in rows], [50, 95]),
        sum(row.cut_off for row in rows),
        sum(row.unanswered for row in rows),
        sum(row.stalls > 0 for row in rows),
    ]
    print(f"| {name} | " + " | ".join(f"{cell:.0f}" for cell in cells) + " |", flush=True)


def steps_of(captures: Path) -> str:
    """The median of each step of the critical path, from the last sound."""
    turns = map(json.loads, next(captures.glob("*/transcript.jsonl")).read_text().splitlines())
    traces = [turn["trace"] for turn in turns if not turn["interrupted"]]
    times_ms = {step: [trace[key] for trace in traces if trace[key]] for key, step in STEPS.items()}
    return ", ".join(f"{step} {np.median(each):.0f}" for step, each in times_ms.items() if each)


def spread(items: Sequence[Path], most: int | None) -> list[Path]:
    return [items[i] for i in np.linspace(0, len(items) - 1, min(most or len(items), len(items)), dtype=int)]


@contextmanager
def peer_server(command: str, url: str) -> Iterator[None]:
    address = urlsplit(url)
    with subprocess.Popen(shlex.split(command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as peer:
        try:
            while True:
                with socket.socket() as knock:
                    if not knock.connect_ex((address.hostname, address.port)):
                        break
                if peer.poll() is not None:
                    sys.exit(f"the peer exited with status {peer.returncode}")
                time.sleep(0.5)
            yield
        finally:
            peer.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add(
        "--work",
        nargs=4,
        action="append",
        required=True,
        metavar=("FOLDER", "FLAGS", "PEER_FLAGS", "PEER_MOST"),
        help="recordings, each one turn; flags for `backchat talk` and for the peer; how many the peer gets",
    )
    add("--peer", nargs=2, metavar=("COMMAND", "URL"), help="starts another /api/live server, and where")
    add("--noise", type=Path, metavar="FILE", help="play this at 15 dB SNR, with echo at -6 dB")
    add("--most", type=int, metavar="N", help="use at most this many recordings of each folder")
    add("--figure", type=Path, metavar="SVG", help="draw every turn's latency")
    args = parser.parse_args()
    room = Surroundings(echo_db=-6, noise=args.noise, snr_db=15) if args.noise else Surroundings()

    print("| | turns | p50 ms | p95 ms | cut off | unanswered | stalled |\n" + "|---" * 7 + "|")
    results, notes = {}, []
    for folder, flags, peer_flags, peer_most in args.work:
        name = Path(folder).name
        clips = spread(sorted(path for path in Path(folder).iterdir() if path.is_file()), args.most)
        with (
            tempfile.TemporaryDirectory() as captures,
            # A nod would count as a cut-off.
            talk_server([*shlex.split(flags), "--nod-off", "--cap-dir", captures]) as server,
        ):
            results[name] = call(server.url, clips, room)
            print_row(name, results[name])
            size = f"ready in {server.ready_s:.1f} s, {server.resident_mb:.0f} MB at the end"
            notes.append(f"{name}: {size}; p50 ms: {steps_of(Path(captures))}")
        if args.peer:
            with peer_server(f"{args.peer[0]} {peer_flags}", args.peer[1]):
                results[f"{name}, peer"] = call(args.peer[1], spread(clips, int(peer_most)), room)
            print_row(f"{name}, peer", results[f"{name}, peer"])
    print("", *notes, sep="\n")
    if args.figure:
        args.figure.write_text(strip_chart({name: [*map(answer_ms, rows)] for name, rows in results.items()}))


if __name__ == "__main__":
    main()
