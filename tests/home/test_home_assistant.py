"""The skill's tools against a real Home Assistant, and against a server that fails."""

import socket
import socketserver
import threading
from contextlib import ExitStack, closing, suppress

import pytest

from backchat.errors import BackchatError
from backchat.settings.acting import Home
from backchat.skills.home.connection import NONSENSE, open_home
from backchat.skills.home.house import Entity, House
from backchat.tools.tool import OutcomeUnknown
from tests.home.real_home import wait_until
from tests.home.talking import alone, say


@pytest.mark.parametrize(
    ("text", "entity", "attribute", "value"),
    [
        ("set the bed light to 50 percent", "light.bed_light", "brightness", 128),
        ("make the kitchen lights blue", "light.kitchen_lights", "rgb_color", [0, 0, 255]),
        ("set the ceiling lights to warm white", "light.ceiling_lights", "color_temp_kelvin", 2700),
        ("set the ceiling fan to high", "fan.ceiling_fan", "percentage", 100),
        ("set the heat pump to 22 degrees", "climate.heatpump", "temperature", 22),
        ("set the ecobee to 20", "climate.ecobee", "target_temp_low", 18.5),
        ("set the walkman's volume to 30", "media_player.walkman", "volume_level", 0.3),
        ("mute the walkman", "media_player.walkman", "is_volume_muted", True),
        ("set the humidifier to 45 percent", "humidifier.humidifier", "humidity", 45),
    ],
)
def test_a_command_reaches_its_device(hass, home, text, entity, attribute, value):
    assert hass.states()[entity]["attributes"].get(attribute) != value
    say(home, text)
    assert hass.states()[entity]["attributes"][attribute] == value


def test_planning_changes_nothing_and_an_answer_is_never_stale(hass, home):
    hass.call("light.turn_on", "light.office_rgbw_lights")
    assert alone(home).dialogue.decide("turn off all lights in the office").calls
    assert say(home, "are the office lights on?") == "Yes. The Office RGBW Lights are on."
    hass.call("light.turn_off", "light.office_rgbw_lights")
    assert say(home, "are the office lights on?") == "No. The Office RGBW Lights are off."
    assert say(home, "what is the outdoor humidity") == "The Outdoor Humidity is 61%."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("turn on the fountain", "The Fountain can't be reached"),
        ("lock the poorly installed door", "jammed"),
        ("set the heat pump to 90", "only goes from 7 to 35"),
        ("arm the alarm", "may need a code"),
    ],
)
def test_what_did_not_happen_is_a_failure(home, text, message):
    with pytest.raises(BackchatError, match=message):
        say(home, text)


def test_a_brain_reaches_only_what_is_exposed_and_opens_nothing_without_consent(hass, home):
    change = alone(home).tools["home.change"]
    assert (
        change.run({"action": "turn_on", "devices": ["lights in the bedroom"]}) == "Turned on the Bed Light."
    )
    for action, device in (("open", "the garage"), ("unlock", "lock.front_door"), ("open", "valve.orchard")):
        with pytest.raises(BackchatError, match=r"consent|don't know of any"):
            change.run({"action": action, "devices": [device]})
    assert [hass.state(each) for each in ("cover.garage_door", "lock.front_door", "valve.orchard")] == [
        "closed", "locked", "closed"
    ]  # fmt: skip
    arguments = {"action": "open", "devices": ["the garage"]}
    assert change.needs_consent(arguments)
    assert change.question(arguments) == "Open the Garage Door?"
    change.run(arguments)
    wait_until(lambda: hass.state("cover.garage_door") == "open")


def test_french_is_answered_in_french(hass, home):
    assert say(home, "Allume le bureau en rouge.", "fr") == "Couleur réglée"
    assert hass.states()["light.office_rgbw_lights"]["attributes"]["rgb_color"] == [255, 0, 0]
    assert say(home, "Vérouille la porte d'entrée.", "fr") == "Verrouillé"
    assert say(home, "Est-ce que la porte d'entrée est verrouillée ?", "fr") == "Oui"
    with pytest.raises(BackchatError, match="Une erreur"):
        say(home, "Allume Fountain.", "fr")


def test_the_picture_follows_the_house(hass, home):
    hass.command("config/entity_registry/update", entity_id="light.bed_light", aliases=[None, "Glow Worm"])
    wait_until(lambda: "Glow Worm" in alone(home).dialogue.vocabulary())
    hass.expose("switch.ac", exposed=False)
    wait_until(lambda: "switch.ac" not in home.house.entities)


def test_a_wrong_token_is_reported_and_never_shown(hass):
    told = []
    with closing(open_home(Home(f"{hass.url}/lovelace/0", "s3cret"), told.append)) as home:
        wait_until(lambda: told)
        assert say(home, "turn on the bed light") == "Home Assistant refused the token."
    assert "refused the token" in told[0]
    assert "s3cret" not in told[0]


@pytest.mark.parametrize(
    "settings",
    [Home("hass.local:8123", "s3cret"), Home("http://a:s3cret@localhost", "x"), Home("http://localhost")],
)
def test_a_bad_address_or_no_token_is_refused_at_once(settings):
    with pytest.raises(BackchatError, match="--home-url") as raised:
        open_home(settings)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (b"", "I can't reach Home Assistant."),
        (None, "Home Assistant is taking too long to answer."),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\n<html>", NONSENSE),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[]", NONSENSE),
    ],
    ids=["down", "trickling", "a web page", "the wrong shape"],
)
def test_a_question_gets_a_true_sentence_from_a_server_that_fails(answer, said):
    class Faulty(socketserver.BaseRequestHandler):
        def handle(self):
            if b"websocket" in self.request.recv(65536):
                return
            with suppress(OSError):
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n" if answer is None else answer)
                while answer is None and not is_over.wait(0.05):
                    self.request.sendall(b" ")

    is_over = threading.Event()
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Faulty) as server, ExitStack() as ending:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        ending.callback(server.shutdown)
        home = open_home(Home(f"http://127.0.0.1:{server.server_address[1]}", "token"))
        ending.callback(home.close)
        ending.callback(is_over.set)
        assert home.look_s < 2
        home.look_s = 0.3 if answer is None else 60
        home.house = House([Entity("light.desk", ("Desk Lamp",)), Entity("calendar.ours", ("Ours",))])
        for question in ("Is the desk lamp on?", "What's on my calendar?"):
            assert alone(home).say(question) == said


def test_a_call_that_gets_no_answer_is_unknown_and_is_sent_once():
    requests = []

    def hang_up_on_everyone():
        while not requests or requests[-1] != b"quit":
            with server.accept()[0] as connection:
                requests.append(connection.recv(4))

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=hang_up_on_everyone, daemon=True)
        thread.start()
        home = open_home(Home(f"http://127.0.0.1:{server.getsockname()[1]}", "token"))
        with pytest.raises(OutcomeUnknown):
            home.call("light.turn_on", {})
        assert say(home, "turn on the lights") == "I can't reach Home Assistant."
        home.close()
        with socket.create_connection(server.getsockname()) as last:
            last.sendall(b"quit")
            thread.join()
    assert requests.count(b"POST") == 1
