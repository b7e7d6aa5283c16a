"""The music is lowered for talk, and always comes back."""

import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

from backchat.audio.samples import HEARING_RATE, silence
from backchat.conversation.conversation import Conversation
from backchat.devices.simulated import SimulatedDevice, in_blocks
from backchat.session.options import ConversationOptions
from tests.home.real_home import wait_until
from tests.music.real_mpd import USUAL_VOLUME

LOWERED = 15
TALKING_PROGRAM = """
import sys, pathlib
from backchat.settings import Settings
from backchat.skills.music.service import MusicService
service = MusicService(Settings(mpd=sys.argv[1]), None, pathlib.Path(sys.argv[2]))
service.set_talking("room", True)
service.settle()
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def playing(mpd):
    mpd.ask("add", "0")
    mpd.ask("play")
    return mpd


def talk(house, is_talking, who="room"):
    house.service.set_talking(who, is_talking)
    house.service.settle()


def test_it_is_lowered_until_the_last_conversation_ends(house, playing):
    talk(house, True)
    talk(house, True, "phone")
    talk(house, False)
    assert playing.volume == LOWERED
    talk(house, False, "phone")
    assert playing.volume == USUAL_VOLUME


def test_music_that_begins_or_stops_during_the_talk_is_restored_too(house, mpd):
    talk(house, True)
    assert mpd.volume == USUAL_VOLUME
    house.say("Play some jazz.")
    assert mpd.volume == LOWERED
    house.say("Stop.")
    talk(house, False)
    assert mpd.volume == USUAL_VOLUME


@pytest.mark.parametrize(("text", "during", "after"), [("Louder.", LOWERED, 70), ("Volume 1.", 10, 10)])
def test_a_volume_that_is_asked_for_is_the_one_that_comes_back(house, playing, text, during, after):
    talk(house, True)
    house.say(text)
    assert playing.volume <= during
    talk(house, False)
    assert playing.volume == after


def test_a_volume_that_someone_set_meanwhile_stands(house, playing):
    talk(house, True)
    playing.ask("setvol", 40)
    talk(house, False)
    assert playing.volume == 40


def test_it_is_not_lowered_if_its_volume_cannot_be_saved(house, playing, tmp_path):
    (tmp_path / "lowered-music.json.partial").mkdir()
    talk(house, True)
    assert playing.volume == USUAL_VOLUME


@pytest.mark.parametrize("is_a_power_cut", [False, True])
def test_it_is_restored_after_a_crash(household_with, playing, tmp_path, is_a_power_cut):
    command = [sys.executable, "-c", TALKING_PROGRAM, playing.address, tmp_path / "lowered-music.json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        assert playing.volume == LOWERED
        if is_a_power_cut:
            (keeper,) = psutil.Process(program.pid).children()
            keeper.kill()
        program.kill()
    if is_a_power_cut:
        assert playing.volume == LOWERED
        household_with(playing.address)
    wait_until(lambda: playing.volume == USUAL_VOLUME)


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_conversation_lowers_it_and_its_end_restores_it(engines, house, playing, monkeypatch, is_trusted):
    monkeypatch.setattr(engines.household, "music", house.service)
    heard = []

    def script():
        report = conversation.send_text("What is 2 plus 2?")
        while not report.done():
            yield from in_blocks(silence(HEARING_RATE // 10))
            house.service.settle()
            heard.append(playing.volume)

    device = SimulatedDevice("room", script(), realtime=False, always_awake=True)
    conversation = Conversation(engines, device, [], replace(ConversationOptions(), trusted=is_trusted))
    conversation.run()
    assert min(heard) == (LOWERED if is_trusted else USUAL_VOLUME)
    wait_until(lambda: playing.volume == USUAL_VOLUME)
