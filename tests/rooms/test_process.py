"""`backchat web` as one process, with its own microphone, another room and the real brain."""

import re
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE
from tests.pulse import pulse  # noqa: F401
from tests.rooms.support import joined, next_reply, reply_to
from tests.speech import spoken

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-m", "backchat", "web", "--web-port", "0", "--profile", "tiny"]


@contextmanager
def killed_afterwards(*flags):
    with subprocess.Popen(
        [*COMMAND, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as web:
        try:
            address = next(found[1] for line in web.stderr if (found := re.search(r"http://(\S+)", line)))
            yield SimpleNamespace(url=f"ws://{address}api/live")
        finally:
            web.kill()


def test_the_sound_card_is_one_room_among_others_and_a_kill_loses_no_alarm(pulse, folder, tmp_path):  # noqa: F811
    pulse.add_room()
    clip = tmp_path / "request.wav"
    write_wav(clip, HEARING_RATE, spoken(3.0, "Hey Gemma, tell everyone dinner is ready.", 1.0))
    with killed_afterwards("--web-mic", "--dev-room", "Kitchen") as server, joined(server, room="Den") as den:
        pulse.play(clip)
        assert next_reply(den) == "Announcement from the kitchen: Dinner is ready."
        assert "Paris" in reply_to(den, "What is the capital of France?")
        assert reply_to(den, "Set an alarm for 9 AM on weekends.") == "Alarm set for 9:00 AM on weekends."
    with killed_afterwards() as server, joined(server, room="den") as den:
        assert [item["repeats"] for item in den.items] == ["on weekends"]
