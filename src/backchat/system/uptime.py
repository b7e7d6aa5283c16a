"""A clock that cannot be set."""

import sys
import time


def uptime_s() -> float:
    """The seconds since a fixed moment. The count goes on while the machine is suspended."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.monotonic()
