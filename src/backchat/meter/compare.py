"""Two results side by side."""

from pathlib import Path
from typing import Any, Literal, TypedDict

import numpy as np

from backchat.errors import BackchatError
from backchat.meter.exports import RESULT, find_run
from backchat.meter.result import FORMAT, STATISTICS, VERSION, Result, latencies_ms, statistics
from backchat.meter.stored import Count, Milliseconds, parsed

FEW_TURNS = 10  # under this a bootstrap interval is too narrow to trust
_RESAMPLES = 4000
_BATCH = 200


class _Version(TypedDict):
    format: Literal["backchat-meter"]
    v: int


class _Turn(TypedDict):
    latency_ms: Milliseconds | None
    counted: bool


class _Counts(TypedDict):
    user_turns: Count
    cut_off: Count
    unanswered: Count


class _Compared(TypedDict):
    source: str
    summary: _Counts
    turns: list[_Turn]


def load_result(path: Path) -> Result:
    """What a comparison needs of a result's JSON, given the file or the folder that holds it."""
    path = find_run(path, RESULT) if path.is_dir() else path
    try:
        data = path.read_bytes()
        if (version := parsed(data, _Version)["v"]) != VERSION:
            raise BackchatError(f"{path} is a version {version} result; this meter reads version {VERSION}")
        result: Result = dict(parsed(data, _Compared))
    except OSError as error:
        raise BackchatError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise BackchatError(f"{path} is not a result of `backchat meter` ({error})") from None
    if not latencies_ms(result):
        raise BackchatError(f"{path} has no measured turn")
    return result


def compare(a: Result, b: Result) -> dict[str, Any]:
    """Each statistic of B less that of A, with the 95% interval of a percentile bootstrap."""
    random = np.random.default_rng(0)  # the same files give the same answer
    sides = [np.array(latencies_ms(result)) for result in (a, b)]
    resampled = [
        np.hstack([statistics(random.choice(side, (_BATCH, len(side)))) for _ in range(_RESAMPLES // _BATCH)])
        for side in sides
    ]
    lows, highs = np.percentile(resampled[1] - resampled[0], [2.5, 97.5], axis=1)
    in_a, in_b = (statistics(side) for side in sides)
    enough = min(map(len, sides)) >= FEW_TURNS
    rows = {}
    for name, first, second, low, high in zip(STATISTICS, in_a, in_b, lows, highs, strict=True):
        values = {"a": first, "b": second, "difference": second - first, "low": low, "high": high}
        verdict = "slower" if low > 0 else "faster" if high < 0 else "no clear change"
        rows[name] = {key: round(float(value), 1) for key, value in values.items()} | {
            "verdict": verdict if enough else "too few turns"
        }
    described = [
        {"source": result["source"], "measured": len(side)} | result["summary"]
        for result, side in zip((a, b), sides, strict=True)
    ]
    return {
        "format": f"{FORMAT}-comparison",
        "v": VERSION,
        "a": described[0],
        "b": described[1],
        "latency_ms": rows,
    }
