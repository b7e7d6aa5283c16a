"""`talk --dev-remote` as a service, whose output goes to a log."""

import fcntl
import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from tests.servers.support import ask, dial, until

COMMAND = [sys.executable, "-m", "backchat", "talk", "--dev-remote", "--web-port", "0", "--profile", "tiny"]


@contextmanager
def service(stdout, *flags):
    with subprocess.Popen([*COMMAND, *flags], stdout=stdout, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"ws://\S+", line)))
            with dial(url) as client:
                yield client
            server.terminate()
            assert server.wait(120) == 0
        finally:
            server.kill()


@pytest.mark.parametrize("flags", [[], ["--cap-log"]])
def test_a_log_holds_nobodys_words_unless_asked(tmp_path, flags):
    with (tmp_path / "log").open("w") as log, service(log, *flags) as client:
        ask(client, "Set a pasta timer for five minutes.")
        until(client, "end")
    logged = (tmp_path / "log").read_text()
    assert "timer.start" in logged
    assert bool(re.search("pasta|minutes|300", re.sub(r"\d+ ms", "", logged), re.I)) == bool(flags)


@pytest.mark.parametrize("fault", ["stalled", "closed", "full"])
def test_it_answers_and_stops_whatever_has_become_of_its_output(fault):
    with ExitStack() as stack:
        if fault == "full":
            stdout = stack.enter_context(open("/dev/full", "w"))  # noqa: PTH123
        else:
            reader, stdout = os.pipe()
            stack.callback(os.close, stdout)
            if fault == "closed":
                os.close(reader)
            else:
                stack.callback(os.close, reader)
                os.write(stdout, bytes(fcntl.fcntl(stdout, fcntl.F_GETPIPE_SZ)))
        with service(stdout, "--json") as client:
            ask(client, "Set a timer for five minutes.")
            assert not until(client, "end")[-1]["cancelled"]
