"""The test helper `despite_stalls` must not hide a fault."""

import signal
import time
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from tests.pulse import despite_stalls
from tests.stalls import StallWatch


def test_a_stall_is_measured():
    with StallWatch() as watch:
        watch.process.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        watch.process.send_signal(signal.SIGCONT)
    assert watch.longest_s > 0.1


@pytest.mark.filterwarnings("ignore:trying again")
@pytest.mark.parametrize(
    ("error", "stall_s", "expected_tries"),
    [(AssertionError, 0.001, 1), (AssertionError, 0.2, 4), (KeyError, 0.2, 1)],
)
def test_only_a_failed_check_during_a_stall_is_tried_again(monkeypatch, error, stall_s, expected_tries):
    monkeypatch.setattr("tests.pulse.StallWatch", lambda: nullcontext(SimpleNamespace(longest_s=stall_s)))
    tries = []

    @despite_stalls
    def failing():
        tries.append(error)
        raise error

    with pytest.raises(error):
        failing()
    assert len(tries) == expected_tries
