"""End of speech to the reply's first sound, by the meter's caller: Backchat, and a peer in the same run.

Each kind of work is one conversation with a fresh server. What was heard and said goes to standard error.
With clips from `benchmarks.clips`, it also counts right answers and times their key words.
"""

import argparse
import json
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from backchat.audio.files import read_mono
from backchat.audio.samples import HEARING_RATE, Audio
from backchat.hearing.asr.transcriber import Transcriber
from backchat.hearing.open import open_transcriber
from backchat.meter.caller import Caller, ClipResult, SocketLine, Surroundings, load_clip
from backchat.models.store import Store
from backchat.settings import Settings
from benchmarks.clips import ANSWERS_FILE
from benchmarks.server import talk_server

UNANSWERED_MS = 8000  # failing a turn must not improve the score
BUSY_TIMEOUT_S = 30  # beside other work, a reply may be late but must come
COLUMNS = [
    "turns",
    "p50 ms",
    "p95 ms",
    "over 1 s",
    "cut off",
    "failed",
    "stalled",
    "holes",
    "right",
    "key word p50 ms",
]
HOLE_MS = 400  # longer than the pause between two sentences
LISTENED_S = 12  # of each reply, for its key word
AUDIBLE = 0.003
APOLOGY = "something went wrong"
STEPS = {
    "transcribed_ms": "words known",
    "first_token_ms": "first token",
    "first_audio_ms": "first audio rendered",
    "closed_ms": "wait over",
    "sounded_ms": "first audio sent",
}


@dataclass
class Call:
    rows: list[ClipResult]
    played: Audio  # the server's side, at the hearing rate


def call(
    url: str, clips: Sequence[Path], room: Surroundings, timeout_s: float = UNANSWERED_MS / 1000
) -> Call:
    rows = []
    with tempfile.TemporaryDirectory() as folder, SocketLine(url, room) as line:
        caller = Caller(line, timeout_s=timeout_s, rest_s=0.3, folder=Path(folder), wav=True)
        for clip in clips:
            rows.append(caller.ask(load_clip(clip)))
            shown = {name: asdict(rows[-1])[name] for name in ("clip", "cut_off", "heard", "reply")}
            print(json.dumps({"ms": round(answer_ms(rows[-1]))} | shown), file=sys.stderr, flush=True)
        caller.result()
        return Call(rows, np.concatenate(list(read_mono(Path(folder, "bot.wav"), HEARING_RATE))))


def answer_ms(row: ClipResult) -> float:
    """A filler, such as "Sorry," and a pause, is not the reply."""
    latency_ms = row.latency_ms if row.sustained_ms is None else row.sustained_ms
    return UNANSWERED_MS if latency_ms is None else latency_ms


def key_words_ms(made: Call, answers: dict[str, str]) -> list[float]:
    """For each right answer, from the end of the question until Whisper has heard its key word."""
    times_ms = []
    ends_s = [row.speech_start_s for row in made.rows[1:]] + [len(made.played) / HEARING_RATE]
    for row, end_s in zip(made.rows, ends_s, strict=True):
        if not is_right(row, answers):
            continue
        end_s = min(end_s, row.speech_end_s + LISTENED_S)
        audio = made.played[round(row.speech_end_s * HEARING_RATE) : round(end_s * HEARING_RATE)]
        audio = audio[: np.flatnonzero(np.abs(audio) > AUDIBLE).max(initial=0)]
        transcription = transcriber().begin()
        text = transcription.update(audio, lambda: False).text
        if key := re.search(rf"\b({answers[Path(row.clip).stem]})\b\W*", text, re.IGNORECASE):
            end = transcription.start_of(key.end()) if key.end() < len(text) else len(audio)
            times_ms.append(1000 * (end or len(audio)) / HEARING_RATE)
    return times_ms


def is_right(row: ClipResult, answers: dict[str, str]) -> bool:
    pattern = answers.get(Path(row.clip).stem)
    return bool(pattern and re.search(rf"\b({pattern})\b", row.reply, re.IGNORECASE))


@cache
def transcriber() -> Transcriber:
    return open_transcriber(Settings(), Store(), threads=2)


def print_row(name: str, made: Call, answers: dict[str, str]) -> None:
    rows, key_ms = made.rows, key_words_ms(made, answers)
    cells = [
        len(rows),
        *np.percentile([answer_ms(row) for row in rows], [50, 95]).round().astype(int),
        sum(answer_ms(row) > 1000 for row in rows),
        sum(row.cut_off for row in rows),
        sum(row.unanswered or row.unfinished or APOLOGY in row.reply for row in rows),
        sum(row.stalls > 0 for row in rows),
        sum(row.longest_silence_ms > HOLE_MS for row in rows),
        sum(is_right(row, answers) for row in rows) if answers else "",
        f"{np.median(key_ms):.0f} (of {len(key_ms)})" if key_ms else "",
    ]
    print(f"| {name} | " + " | ".join(map(str, cells)) + " |", flush=True)


@contextmanager
def busy_loops(count: int) -> Iterator[None]:
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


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
    add("--checkout", type=Path, metavar="DIR", help="also time the Backchat in this copy of the repository")
    add("--busy", type=int, default=0, metavar="N", help="run this many busy loops meanwhile")
    add("--save", type=Path, metavar="JSON", help="keep every turn's latency, for `benchmarks.figure`")
    args = parser.parse_args()
    room = Surroundings(echo_db=-6, noise=args.noise, snr_db=15) if args.noise else Surroundings()
    timeout_s = BUSY_TIMEOUT_S if args.busy else UNANSWERED_MS / 1000

    print("| | " + " | ".join(COLUMNS) + " |\n" + "|---" * (len(COLUMNS) + 1) + "|")
    latencies_ms, notes = {}, []
    for folder, flags, peer_flags, peer_most in args.work:
        name, answers_file = Path(folder).name, Path(folder, ANSWERS_FILE)
        answers = json.loads(answers_file.read_text()) if answers_file.exists() else {}
        files = sorted(path for path in Path(folder).iterdir() if path.is_file() and path != answers_file)
        clips, calls = spread(files, args.most), {}
        for checkout in dict.fromkeys([None, args.checkout]):
            title = f"{name}, {checkout.name}" if checkout else name
            with (
                tempfile.TemporaryDirectory() as captures,
                # A nod would count as a cut-off.
                talk_server([*shlex.split(flags), "--nod-off", "--cap-dir", captures], checkout) as server,
                busy_loops(args.busy),
            ):
                calls[title] = call(server.url, clips, room, timeout_s)
                size = f"ready in {server.ready_s:.1f} s, {server.resident_mb:.0f} MB at the end"
                notes.append(f"{title}: {size}; p50 ms: {steps_of(Path(captures))}")
        if args.peer and int(peer_most):
            with peer_server(f"{args.peer[0]} {peer_flags}", args.peer[1]), busy_loops(args.busy):
                calls[f"{name}, peer"] = call(args.peer[1], spread(clips, int(peer_most)), room, timeout_s)
        for title, made in calls.items():
            print_row(title, made, answers)
            latencies_ms[title] = [answer_ms(row) for row in made.rows]
    print("", *notes, sep="\n")
    if args.save:
        args.save.write_text(json.dumps(latencies_ms))


if __name__ == "__main__":
    main()
