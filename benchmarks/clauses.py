"""Start-up, throughput and memory of `backchat clauses`, and what a clause costs on the way to speech.

Run: python -m benchmarks.clauses
"""

import statistics
import tempfile
import timeit
from functools import partial

from backchat.voice.clauses import ClauseSplitter
from benchmarks.child import Cost, measured

PROSE = "Well, Dr. Lee comes at 9 a.m. on Friday. The visit costs $49.95, and it takes about an hour.\n"
STREAMS = {
    "prose": ("", PROSE),
    "no punctuation": ("", "word "),
    "no spaces": ("", "x"),
    "only brackets": ("", "<"),
    "only tags": ("", "<b>"),
    "JSON that never closes": ('{"name": ', PROSE),
    "a thought that never closes": ("<|channel>", PROSE),
    "a call that never closes": ("<|tool_call>", PROSE),
}
CLAUSES = (
    "The capital of France is Paris.",
    "- **Mix** well 😀",
    "At 8:00 on May 4 pay $49.95 for 2 kg.",
)


def run_command(opening: str, filler: str, megabytes: int) -> Cost:
    with tempfile.TemporaryFile() as stream:
        stream.write(opening.encode())
        stream.writelines([(filler * (100_000 // len(filler))).encode()] * megabytes * 10)
        stream.seek(0)
        return measured(["clauses", "--allow-control-token", "*"], stdin=stream)


def microseconds(call) -> float:
    return min(timeit.repeat(call, number=200, repeat=5)) / 200 * 1e6


def main() -> None:
    wall, cpu, _ = map(statistics.median, zip(*(run_command("", " ", 0) for _ in range(9)), strict=True))
    print(f"start-up: {wall * 1000:.0f} ms, {cpu * 1000:.0f} ms of CPU\n")
    print(f"{'stream':30}{'1 MB':>18}{'4 MB':>18}   (CPU time, peak memory)")
    for name, (opening, filler) in STREAMS.items():
        runs = [run_command(opening, filler, megabytes) for megabytes in (1, 4)]
        print(f"{name:30}" + "".join(f"{cpu:10.2f} s{peak:3.0f} MB" for _, cpu, peak in runs))

    # Imported late, because a child's peak memory starts from its parent's.
    from backchat.voice.spoken import for_the_ear

    print(f"\n{'clause':42}{'split':>10}{'for the ear':>14}")
    for clause in CLAUSES:
        split = microseconds(partial(ClauseSplitter().feed, clause + "\n"))
        print(f"{clause:42}{split:7.0f} µs{microseconds(partial(for_the_ear, clause)):11.0f} µs")


if __name__ == "__main__":
    main()
