"""Traits of real devices and routines, against a real Home Assistant. The entities are in `quirks/`."""

from dataclasses import replace

import pytest

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.session.options import ConversationOptions
from backchat.tools.tool import OutcomeUnknown
from tests.home.real_home import wait_until
from tests.home.talking import alone, say
from tests.session.scene import Scene


@pytest.fixture(scope="module", autouse=True)
def quirks(hass, home):
    hass.command("config/label_registry/create", name="Drive")
    hass.command("config/entity_registry/update", entity_id="switch.q_gate", labels=["drive"])
    # The gate's relay stays hidden, so that it is known only through what moves it.
    exposed = set(hass.quirks()) - {"switch.q_gate"}
    hass.expose(*exposed)
    wait_until(lambda: exposed <= home.house.entities.keys())
    yield
    hass.expose(*exposed, exposed=False)


@pytest.fixture
def change(home):
    return alone(home).tools["home.change"]


def attribute(hass, entity, name):
    return hass.states()[entity]["attributes"].get(name)


@pytest.mark.parametrize(
    ("action", "entity"),
    [
        ("open", "cover.q_shelly"),
        ("open", "cover.q_zwave"),
        ("turn_on", "switch.q_channels"),
        ("turn_on", "scene.q_arrival"),
        ("run", "automation.q_delivery"),
        ("turn_on", "script.q_named"),
        ("turn_on", "script.q_direct"),
        ("turn_on", "script.q_nested"),
        ("turn_on", "script.q_template"),
        ("turn_on", "script.q_label"),
        ("turn_on", "script.q_command"),
    ],
)
def test_a_way_in_needs_consent_and_does_not_move_without_the_question(hass, change, action, entity):
    arguments = {"action": action, "devices": [entity]}
    before = hass.state(entity)
    assert change.needs_consent(arguments)
    with pytest.raises(BackchatError, match="consent"):
        change.run(arguments)
    assert hass.state(entity) == before


@pytest.mark.parametrize(
    ("action", "entity"),
    [
        ("close", "cover.q_shelly"),
        ("open", "cover.office_shutter"),
        ("turn_on", "switch.q_plain"),
        ("turn_on", "script.q_securing"),
        ("turn_on", "scene.movie_night"),
        ("run", "automation.q_sunrise"),
    ],
)
def test_what_lets_nobody_in_needs_no_consent(home, change, action, entity):
    assert entity in home.house.entities
    assert not change.needs_consent({"action": action, "devices": [entity]})


def test_a_conversation_asks_before_a_brain_opens_a_gate_but_not_a_curtain(hass, engines, change):
    def reply(on_text):
        last = scene.brain.asked[-1][-1]
        device = "cover.q_zwave" if "gate" in str(last.parts).lower() else "cover.terrace_curtains"
        call = ToolCall("home.change", {"action": "open", "devices": [device]})
        on_text("Done." if last.role == "tool" else call)

    def exchange(text):
        yield from scene.typed(text)
        states.append((hass.state("cover.terrace_curtains"), hass.state("cover.q_zwave")))

    states = []
    hass.call("cover.close_cover", "cover.terrace_curtains")
    scene = Scene(engines, reply, options=ConversationOptions(tools=[change], skills=False))
    scene.brain.traits = replace(scene.brain.traits, calls_tools=True)
    scene.run(*map(exchange, ("Let the sun in.", "Open the gate.", "Yes.")))
    assert scene.completed[1].said == "Open the Yard Gate?"
    assert states == [("open", "closed"), ("open", "closed"), ("open", "open")]


def test_a_switch_is_a_way_in_once_its_device_is_named_as_one(hass, change):
    arguments = {"action": "turn_on", "devices": ["switch.decorative_lights"]}
    assert not change.needs_consent(arguments)
    hass.command("config/entity_registry/update", entity_id="switch.decorative_lights", name="Relay")
    device = hass.command("config/entity_registry/get", entity_id="switch.decorative_lights")["device_id"]
    hass.command("config/device_registry/update", device_id=device, name_by_user="Portail")
    wait_until(lambda: change.needs_consent(arguments))
    hass.command("config/device_registry/update", device_id=device, name_by_user=None)
    hass.command("config/entity_registry/update", entity_id="switch.decorative_lights", name=None)


def test_one_faulty_lock_does_not_hide_that_the_other_opened(hass, change):
    arguments = {"action": "unlock", "devices": ["lock.q_cellar", "lock.q_shed"]}
    change.question(arguments)
    with pytest.raises(BackchatError) as raised:
        change.run(arguments)
    assert str(raised.value) == (
        "Unlocking the Shed, but not the Cellar. Home Assistant couldn't do that: The battery is flat."
    )
    assert (hass.state("lock.q_shed"), hass.state("lock.q_cellar")) == ("unlocked", "locked")


def test_a_group_with_a_faulty_member_is_not_said_to_be_unchanged(hass, home):
    hass.call("lock.lock", "lock.q_shed")
    with pytest.raises(OutcomeUnknown, match="Part of the Q Outbuildings may have changed"):
        say(home, "unlock the Q outbuildings")
    assert hass.state("lock.q_shed") == "unlocked"


def test_a_fan_moves_by_its_own_speeds(hass, home):
    hass.call("fan.set_percentage", "fan.q_attic", percentage=100)
    for words, percent in (("down", 66), ("down by 5 percent", 33), ("up", 66), ("down", 33)):
        say(home, f"turn the attic fan {words}")
        assert attribute(hass, "fan.q_attic", "percentage") == percent
    with pytest.raises(BackchatError, match="lowest speed already"):
        say(home, "turn the attic fan down")
    assert say(home, "set the attic fan to 70 percent") == "Set the Attic Fan to 66%."
    assert attribute(hass, "fan.q_attic", "percentage") == 66


def test_a_player_with_no_volume_level_is_stepped_and_never_guessed_at(hass, home):
    for direction in ("up", "down"):
        assert say(home, f"turn the Roku {direction}") == f"Turned the Roku {direction}."
        assert attribute(hass, "media_player.q_roku", "pressed") == direction
    with pytest.raises(BackchatError, match="doesn't say how loud"):
        say(home, "turn the amplifier up")


def test_running_an_automation_runs_it_and_turning_it_on_only_enables_it(hass, home):
    say(home, "turn on the Q sunrise automation")
    assert hass.state("switch.q_plain") == "off"
    assert say(home, "run the Q sunrise automation") == "Started the Q Sunrise."
    assert hass.state("switch.q_plain") == "on"


def test_an_automation_that_outlasts_the_wait_is_said_to_have_started(hass, home, monkeypatch):
    monkeypatch.setattr(home._http, "timeout", 2)
    assert say(home, "run the Q soak automation") == "Started the Q Soak."
    assert attribute(hass, "automation.q_soak", "current") == 1


def test_an_unknown_colour_changes_nothing(hass, change):
    light = "light.living_room_rgbww_lights"
    change.run({"action": "set_color", "devices": [light], "value": "Navy Blue"})
    before = attribute(hass, light, "rgb_color")
    with pytest.raises(BackchatError, match="don't know the colour sunset"):
        change.run({"action": "set_color", "devices": [light], "value": "sunset"})
    assert attribute(hass, light, "rgb_color") == before
    assert before[2] > before[0]


def test_a_blind_that_only_tilts_is_opened_by_tilting(hass, home):
    for text, percent in (("open the slats", 100), ("set the slats to 40%", 40), ("close the slats", 0)):
        say(home, text)
        assert attribute(hass, "cover.q_slats", "current_tilt_position") == percent
