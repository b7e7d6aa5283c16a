"""Each room's own lights, in a real Home Assistant."""

import copy
import time
from contextlib import closing

from backchat.integrations import Household
from backchat.settings import Settings
from backchat.skills.rooms.directory import Joining
from tests.home.real_home import wait_until
from tests.home.talking import alone


def test_the_lights_are_the_room_s_own_even_once_it_has_gone(engines, hass, home, monkeypatch, tmp_path):
    def states():
        return [hass.state(light) for light in lights]

    lights = ["light.bed_light", "light.kitchen_lights"]
    hass.call("light.turn_off", lights)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    engines = copy.copy(engines)
    engines.household = Household(Settings(home=hass.settings("Kitchen")), print)
    with closing(engines.household):
        wait_until(lambda: engines.household.home.house)
        room = engines.household.rooms.join(Joining(True, "Sam's room", area="Bedroom"))
        talker = alone(engines.household.home, room=room)
        talker.say("Turn on the lights.")
        assert states() == ["on", "off"]
        hass.call("light.turn_on", lights)
        talker.now = time.time() - 60
        talker.say("Turn off the lights in one minute.")
        room.schedule.change(lambda _: talker.schedule.entries)
        with closing(engines.open_caretaker()):
            wait_until(lambda: states() == ["off", "on"])
