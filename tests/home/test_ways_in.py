"""Which names make a thing a way in, and what consent covers."""

import home_assistant_intents
import pytest

from backchat.errors import BackchatError
from backchat.language.generic import NAMES
from backchat.skills.home.actions import HomeAction
from backchat.skills.home.house import Entity, House
from backchat.skills.home.ways_in import WaysIn, _words
from tests.home.talking import Picture, alone


def is_way_in(name, lang="en", domain="switch", **more):
    action = HomeAction.OPEN if domain == "cover" else HomeAction.TURN_ON
    return WaysIn([lang]).opened_by(action, Entity(f"{domain}.x", ("Thing", name), **more))


@pytest.mark.parametrize(
    ("lang", "names"),
    [
        ("en", "Gate & Lights;Gate and Lights;Light Gate;GateRelay2;frontdoor;Portail;Haustür;Cancello"),
        ("de", "Gartentor;Kellertür;Türöffner"),
        ("sv", "Ytterdörren"),
        ("pl", "Brama wjazdowa"),
        ("ru", "Ворота"),
        ("tr", "Bahçe kapısı"),  # noqa: RUF001
        ("zh-Hans", "车库门开关"),
        ("ja", "玄関リレー"),
    ],
)
def test_a_name_in_any_of_the_homes_languages_makes_a_way_in(lang, names):
    assert [name for name in names.split(";") if not is_way_in(name, lang)] == []


@pytest.mark.parametrize("lang", ["en", "de"])
def test_a_name_that_only_resembles_one_does_not(lang):
    names = "Garage Light Switch 2;Outdoor Socket;Clock;Monitor;Ventilator;USB Port;Gateway"
    names += ";Summer Mode;Temperatur"
    assert [name for name in names.split(";") if is_way_in(name, lang)] == []


def test_every_language_has_words_for_a_way_in():
    codes = [*NAMES, *home_assistant_intents.get_languages()]
    assert [code for code in codes if not _words(code)] == []


def test_the_kind_of_thing_decides_what_its_name_means():
    assert not is_way_in("Patio Door Curtain", domain="cover", device_class="curtain")
    assert is_way_in("Garage Shutter", domain="cover", device_class="shutter")
    assert is_way_in("Gate", domain="light")
    assert not is_way_in("Gate", domain="light", features=1)
    assert not is_way_in("Garage", domain="light")
    assert not is_way_in("Garage Spots", domain="light", other_names=("Garage",))
    assert is_way_in("Garage Opener", domain="light")
    assert is_way_in("Garage")
    assert not is_way_in("Garage Door Light", other_names=("Garage Door",))
    assert is_way_in("Relay", other_names=("Garage Door",))


def test_consent_covers_only_what_the_question_was_about():
    home = Picture(House([Entity("lock.shed", ("Shed",))]))
    change, arguments = alone(home).tools["home.change"], {"action": "unlock", "devices": ["all locks"]}
    assert change.question(arguments) == "Unlock the Shed?"
    home.house = House([Entity("lock.shed", ("Shed",)), Entity("lock.front", ("Front",))])
    with pytest.raises(BackchatError, match="consent"):
        change.run(arguments)


def test_a_way_in_among_many_devices_is_named_in_the_question():
    switches = [Entity(f"switch.{name.lower()}", (name,)) for name in ("Pump", "Kettle", "Iron", "Gate")]
    change = alone(Picture(House(switches))).tools["home.change"]
    arguments = {"action": "turn_on", "devices": ["all switches"], "value": None}
    assert change.needs_consent(arguments)
    assert change.question(arguments) == "Turn on 4 devices, including the Gate?"
