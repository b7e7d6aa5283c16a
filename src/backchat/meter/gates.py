"""The limits that a result is held to in CI."""

import numpy as np

from backchat.meter.result import Result, latencies_ms


def failures(result: Result, max_p95_ms: float | None, max_cut_off_percent: float | None) -> list[str]:
    """The limits that the result breaks. An unanswered turn is slower than any limit."""
    summary, found = result["summary"], []
    if max_p95_ms is not None:
        measured, unanswered = latencies_ms(result), summary["unanswered"]
        never_ms = 1e12
        p95_ms = float(np.percentile(measured + [never_ms] * unanswered, 95)) if measured else never_ms
        if not measured:
            found.append("no turn was measured")
        elif p95_ms > max(measured):
            found.append(f"unanswered turns: {unanswered} of {len(measured) + unanswered}")
        elif p95_ms > max_p95_ms:
            found.append(f"p95 is {p95_ms:.1f} ms, over the limit of {max_p95_ms:g} ms")
    elif max_cut_off_percent is not None and not summary["user_turns"]:
        found.append("no turn was found")
    percent = 100 * (summary["cut_off_share"] or 0)
    if max_cut_off_percent is not None and percent > max_cut_off_percent:
        found.append(f"{percent:.1f}% of turns were cut off, over the limit of {max_cut_off_percent:g}%")
    return found
