"""A clock that cannot be set."""

import sys
import time


def uptime_s() -> float:
    """It runs on through a suspend."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.monotonic()
