"""`backchat room` against `backchat web`, with real models and a real sound server."""

import json
import os
from urllib.parse import urlsplit

import numpy as np
import pytest

from backchat.audio.samples import HEARING_RATE
from tests.pulse import PulseServer
from tests.room_client.support import Network, has_pitch, room_client, say
from tests.web.support import backchat, until

pytestmark = pytest.mark.slow

CHIME_HZ = 1175


def test_a_timer_set_by_voice_rings_while_the_server_is_dead_and_not_again_when_it_is_back(tmp_path):
    def serve(port):
        environment = os.environ | {"XDG_STATE_HOME": str(tmp_path / "server")}
        return backchat(tmp_path / "log", "web", "--profile", "tiny", "--web-port", port, env=environment)

    def stored(side, name):
        files = (tmp_path / side).rglob("*.json")
        return [each for file in files for each in json.loads(file.read_text()).get(name, ())]

    def is_quiet():
        return np.abs(speaker.audio[-HEARING_RATE:]).max() < 0.001

    with PulseServer() as pulse, serve(0) as web:
        pulse.add_room(echo_db=-6)
        link = web.printed(r"open  (\S+)\n")
        with (
            Network(link, delay_s=0.04, jitter_s=0.04) as network,
            room_client(pulse, tmp_path, network.url),
            pulse.record() as speaker,
        ):
            until(lambda: len(list(tmp_path.rglob("*.pcm"))) == 3 and is_quiet())
            say(pulse, "Hey Gemma, set a timer for ten seconds.")
            until(lambda: len(list(tmp_path.rglob("*.pcm"))) == 4)
            web.process.kill()
            killed_at = len(speaker.audio)
            until(lambda: has_pitch(speaker.audio[killed_at:], CHIME_HZ))
            until(is_quiet)
            say(pulse, "Okay, stop it.")
            until(lambda: stored("client", "stopped"))
            assert stored("server", "timers")
            with serve(urlsplit(link).port):
                until(lambda: not stored("server", "timers"))
                assert not stored("server", "missed_timers")
