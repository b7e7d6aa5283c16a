"""Measures how long the machine stalls, from a process of its own so that a held GIL is no stall."""

import os
import subprocess
import sys
import threading
import time

_NAP_S = 0.005


class StallWatch:
    """After the block, `longest_s` is the longest that any core kept a ready thread waiting."""

    def __enter__(self):
        self.longest_s = 0.0
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.process.stdout.readline()
        return self

    def __exit__(self, *_):
        self.longest_s = float(self.process.communicate()[0])


def _watch():
    done, longest_by_core = threading.Event(), {}

    def nap_on(core):
        if core is not None:
            os.sched_setaffinity(0, [core])
        is_last = False
        while not is_last:
            before = time.monotonic()
            is_last = done.wait(_NAP_S)
            longest_by_core[core] = max(longest_by_core.get(core, 0), time.monotonic() - before - _NAP_S)

    cores = os.sched_getaffinity(0) if sys.platform == "linux" else [None]
    threads = [threading.Thread(target=nap_on, args=(core,)) for core in cores]
    for thread in threads:
        thread.start()
    while len(longest_by_core) < len(threads):
        time.sleep(_NAP_S)
    os.write(1, b"watching\n")
    sys.stdin.read()
    done.set()
    for thread in threads:
        thread.join()
    os.write(1, str(max(longest_by_core.values())).encode())


if __name__ == "__main__":
    _watch()
