"""The music skill, with a real Home Assistant's players behind it. Backchat is in the kitchen."""

from contextlib import closing

import pytest

from backchat.session.errands import run_errand
from backchat.settings import Settings
from backchat.skills.home.connection import open_home
from backchat.skills.music.service import MusicService
from backchat.skills.rooms.room import Room
from backchat.tools.executor import ToolExecutor
from backchat.tools.journal import CallJournal
from tests.home.real_home import wait_until
from tests.skills.conftest import embedder  # noqa: F401
from tests.skills.household import Household

KITCHEN, BEDROOM = "media_player.family_kitchen_speaker", "media_player.family_bedroom_speaker"
SOUNDBAR, TV = "media_player.family_soundbar", "media_player.family_living_room_tv"


@pytest.fixture(scope="module")
def home(hass):
    with hass.family_house(), closing(open_home(hass.settings("Kitchen"))) as connection:
        connection.look_s = 60  # the machine may stall
        wait_until(lambda: connection.house)
        yield connection


@pytest.fixture
def house(hass, home, embedder, tmp_path):  # noqa: F811
    hass.call("media_player.volume_set", [KITCHEN, BEDROOM, SOUNDBAR], volume_level=0.3)
    with closing(MusicService(Settings(home=hass.settings()), home, tmp_path / "lowered.json")) as service:
        service.wait_s = 60
        house = Household(embedder, home=home, music=service)
        house.service = service
        yield house
    hass.call("media_player.media_stop", [KITCHEN, BEDROOM])
    hass.call("media_player.turn_on", [SOUNDBAR, TV])


def volume(hass, player):
    return hass.http.get(f"/api/states/{player}").json()["attributes"]["volume_level"]


def test_bare_words_steer_this_rooms_player(hass, house):
    assert house.say("Play some jazz.") == "Playing Jazz on the Kitchen Speaker."
    assert house.say("What's this?") == "This is Jazz."
    house.say("Turn it up.")
    assert (volume(hass, KITCHEN), house.volume_db) == (0.4, 0)
    house.say("Turn the soundbar up.")
    assert (volume(hass, KITCHEN), volume(hass, SOUNDBAR)) == (0.4, 0.4)
    assert house.say("Next song.") == "The Kitchen Speaker can't do that."
    house.say("Stop.")
    assert hass.state(KITCHEN) == "idle"


def test_another_room_plays_on_its_own_player_and_lowers_only_that(hass, house, embedder):  # noqa: F811
    room = Room("b", house.schedule, area="Bedroom")
    bedroom = Household(embedder, home=house.service._home, music=house.service, room=room)
    house.say("Play some jazz.")
    assert bedroom.say("Play rain sounds.") == "Playing Rain Sounds on the Bedroom Speaker."
    bedroom.dialogue.set_talking(True)
    house.service.settle()
    assert volume(hass, BEDROOM) < volume(hass, KITCHEN) == 0.3
    bedroom.say("Stop.")
    assert (hass.state(KITCHEN), hass.state(BEDROOM)) == ("playing", "idle")


def test_it_plays_in_another_room_for_a_while(hass, house):
    reply = house.say("Play rain sounds in the bedroom for 30 minutes.")
    assert reply == "Playing Rain Sounds on the Bedroom Speaker for 30 minutes."
    assert hass.state(BEDROOM) == "playing" != hass.state(KITCHEN)
    house.now += 1800
    (errand,) = house.schedule.errands_due()
    run_errand(errand, house.schedule, ToolExecutor(house.tools.values(), CallJournal()))
    assert hass.state(BEDROOM) == "idle"


@pytest.mark.parametrize(
    "text", ["Move the music to the bedroom.", "Yes, that's the one. Play it on the speaker in the bedroom."]
)
def test_it_moves_to_another_room_with_its_title_whole(hass, house, text):
    house.say("Play the song All of Me.")
    assert house.say("What kind of music is it? And when did it come out?").startswith("This is All Of Me.")
    assert house.say(text) == "Playing All Of Me on the Bedroom Speaker."
    assert (hass.state(KITCHEN), hass.state(BEDROOM)) == ("idle", "playing")


def test_pause_and_resume_find_the_music_and_leave_a_film_alone(hass, house):
    hass.call("media_player.media_play", [SOUNDBAR, TV])
    house.say("Pause the music.")
    assert (hass.state(SOUNDBAR), hass.state(TV)) == ("paused", "playing")
    house.say("Resume the music.")
    assert hass.state(SOUNDBAR) == "playing" != hass.state(KITCHEN)


def test_a_player_that_cannot_search_says_so(house):
    assert house.say("Play jazz on the soundbar.") == "The Soundbar can't search for music."


def test_only_this_rooms_players_are_lowered(hass, house):
    hass.call("media_player.media_play", [KITCHEN, BEDROOM])
    hass.call("media_player.volume_set", [KITCHEN, BEDROOM], volume_level=0.8)
    for is_talking, expected in ((True, [0.2, 0.8]), (False, [0.8, 0.8])):
        house.service.set_talking("room", is_talking)
        house.service.settle()
        assert [volume(hass, KITCHEN), volume(hass, BEDROOM)] == expected
