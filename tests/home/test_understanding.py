"""What requests are taken to mean, in a house that is only a picture."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.skills.home.house import Entity, HomePlace, House
from backchat.skills.home.request import HomeRequest
from backchat.skills.skill import Link, Sentence
from tests.home.talking import Picture, alone, needs_consent

UPSTAIRS = HomePlace(("First Floor", "Premier étage"), is_floor=True)
KITCHEN, DEN, BEDROOM = (
    HomePlace(("Kitchen", "Cuisine")),
    HomePlace(("Den", "Salon")),
    HomePlace(("Bedroom",)),
)
ENTITIES = [
    Entity("light.kitchen", ("Kitchen Lights",), (KITCHEN,), features=7),
    Entity("light.desk", ("Desk Lamp",), (DEN,), features=1),
    Entity("light.floor", ("Floor Lamp", "Zoë's lamp"), (DEN,), features=7),
    Entity("light.bed", ("Ceiling",), (BEDROOM, UPSTAIRS), features=7),
    Entity("fan.den", ("Fan",), (DEN,), features=49),
    Entity("fan.bed", ("Fan",), (BEDROOM, UPSTAIRS), features=49),
    Entity("switch.freezer", ("Freezer",), (KITCHEN,)),
    Entity("switch.gate", ("Side Gate",)),
    Entity("cover.garage", ("Garage Door",), device_class="garage", features=3),
    Entity("cover.hatch", ("Hatch",), features=3),
    Entity("cover.kitchen", ("Kitchen Blind",), (KITCHEN,), "blind", features=15),
    Entity("cover.den", ("Den Blind",), (DEN,), "blind", features=15),
    Entity("lock.front", ("Front Door", "Porte d'entrée")),
    Entity("lock.back", ("Deadbolt",)),
    Entity("alarm_control_panel.house", ("Verisure",)),
    Entity("climate.pump", ("HeatPump",), features=385),
    Entity("media_player.tv", ("Bravia",), (DEN,), "tv", features=0xFFFF),
    Entity("scene.out", ("Lights Off Late",)),
    Entity("script.party", ("Party Time",)),
    Entity("todo.shopping_list", ("Shopping List",)),
    Entity("weather.home", ("Forecast Home",)),
]
EVERY_LIGHT = "light.kitchen light.desk light.floor light.bed"


def picture(room=""):
    return Picture(House(ENTITIES, [UPSTAIRS, KITCHEN, DEN, BEDROOM], room))


def changes(household):
    """Such as "set_color light.kitchen red"; a call that waits for consent ends in "?"."""
    is_waiting = needs_consent(household)
    written = []
    for each in (household.decision.opens.decision if is_waiting else household.decision).calls:
        given = each.call.arguments
        if "action" in given:
            value = given.get("value", "")
            value = value if isinstance(value, str) else f"{value:g}"
            action = "undo" if each.call.name == "home.undo" else given["action"]
            written.append(f"{action} {' '.join(given['devices'])} {value}".strip() + "?" * is_waiting)
    return "; ".join(written)


def talk(*texts, lang="en", room="", is_meant=True):
    household = alone(picture(room), lang, is_meant)
    for text in texts:
        household.say(text)
    return household


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Um, could you switch the kitchen lights off, please?", "turn_off light.kitchen"),
        ("den lights on", "turn_on light.desk light.floor"),
        ("Turn the lights on the first floor off.", "turn_off light.bed"),
        ("turn off the kitchen", "turn_off light.kitchen"),
        ("turn off everything in the kitchen", "turn_off light.kitchen"),
        ("turn off the bed room light", "turn_off light.bed"),
        ("turn on Zoe's lamp", "turn_on light.floor"),
        ("Turn on the kitchin lights.", "turn_on light.kitchen"),
        ("turn off all the lights except the den and the kitchen", "turn_off light.bed"),
        ("dim the desk lamp to twenty five percent", "set_brightness light.desk 25"),
        ("turn the desk lamp down by 10%", "change_brightness light.desk -10"),
        ("make the den blue", "set_color light.floor blue"),
        ("set the floor lamp to light blue", "set_color light.floor light blue"),
        ("open the kitchen and den blinds", "open cover.kitchen cover.den"),
        ("turn on the floor lamp and make it red", "turn_on light.floor; set_color light.floor red"),
        ("lower the den blind", "close cover.den"),
        ("set the heat pump to 20.5", "set_temperature climate.pump 20.5"),
        ("turn the heating up two degrees", "change_temperature climate.pump 2"),
        ("set the thermostat to cool", "set_mode climate.pump cool"),
        ("turn the TV down", "change_volume media_player.tv -10"),
        ("pause the TV", "pause media_player.tv"),
        ("turn on the desk lamp, no wait, the floor lamp", "turn_on light.floor"),
        ("close the den blind, sorry, the kitchen", "close cover.kitchen"),
        ("lock up", "lock lock.front lock.back"),
        ("turn off the kitchen, den and bedroom lights", f"turn_off {EVERY_LIGHT}"),
        ("set the floor lamp to red at 50%", "set_color light.floor red; set_brightness light.floor 50"),
        ("open the den blind a little", "set_position cover.den 25"),
        ("it's dark in the bedroom, put the light on", "turn_on light.bed"),
        ("set the heat pump to 71 Fahrenheit", "set_temperature climate.pump 21.5"),
        ("turn the heating up by 2 degrees Fahrenheit", "change_temperature climate.pump 1"),
        ("lock the doors", "lock lock.front lock.back"),
        ("close the garage", "close cover.garage"),
        ("activate lights off late", "turn_on scene.out"),
        ("Run part of time.", "turn_on script.party"),
        ("light the kitchen", "turn_on light.kitchen"),
        ("make sure the doors are locked", "lock lock.front lock.back"),
        ("change the floor lamp from blue to white", "set_color light.floor white"),
        ("unlock the front door", "unlock lock.front?"),
        ("open the front door", "unlock lock.front?"),
        ("raise the garage door", "open cover.garage?"),
        ("open the hatch", "open cover.hatch?"),
        ("turn on the side gate", "turn_on switch.gate?"),
        ("turn off the alarm system", "disarm alarm_control_panel.house?"),
        ("disarm the alarm", "disarm alarm_control_panel.house?"),
    ],
)
def test_a_plain_command_needs_no_help_from_the_router(text, expected):
    assert changes(talk(text, is_meant=False)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Are the kitchen lights on?",
        "kitchen lights off?",
        "the kitchen lights are off",
        "did you lock the front door",
        "check the front door lock",
        "I wonder if the garage door is open",
        "should I turn off the kitchen lights",
        "how do I open the garage door",
        "don't turn off the kitchen lights",
        "I turned off the kitchen lights",
        "turn off the kitchen lights in ten minutes",
        "turn on the kitchen lights when I get home",
        "turn on the desk lamp at 7",
        "turn on, no, off the kitchen lights",
        "turn off the bathroom lights",
        "turn off the lights in the cellar",
        "turn off all the lights except the cellar",
        "turn on the lamp",
        "turn on the time",
        "turn on the desk lamp from seven to nine",
        "turn on the desk lamp at 7 and off at 11",
        "turn on the desk lamp on Friday",
        "turn off the desk lamp in a bit",
        "turn off the desk lamp in ten",
        "turn on the desk lamp at sunset",
        "keep the lights on",
        "dim it",
        "turn it all off",
        "start the car",
        "Turn out kitchen lights.",
        "Turn of the kitchen lights.",
    ],
)
def test_a_question_or_a_doubt_changes_nothing(text):
    assert changes(talk(text)) == ""


@pytest.mark.parametrize(
    "text",
    [
        "what is a garage door",
        "stop",
        "louder",
        "turn it up",
        "start over",
        "turn off my alarm",
        "cancel the alarm",
        "remind me to turn off the kitchen lights",
        "list the planets",
        "shut the flour up",
        "turn your speakers up",
        "open the pod bay doors",
    ],
)
def test_what_is_not_the_homes_is_left_alone(text):
    assert alone(picture(), is_meant=False).say(text) in (None, "")


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("turn on the lamp", "the desk one"), "turn_on light.desk"),
        (("turn on the lamp", "both"), "turn_on light.desk light.floor"),
        (("turn on the fan", "in the bedroom"), "turn_on fan.bed"),
        (("Set the kitchen legs to blue.", "Yes."), "set_color light.kitchen blue"),
        (("Set the kitchen legs to blue.", "No."), ""),
        (("turn on the floor lamp", "make it green"), "set_color light.floor green"),
        (("turn on the floor lamp", "no, off"), "turn_off light.floor"),
        (("turn on the floor lamp", "and the kitchen"), "turn_on light.kitchen"),
        (("turn on the floor lamp", "is it on?"), ""),
        (("turn on the floor lamp", "go on"), ""),
        (("change the colour of the floor lamp", "Red."), "set_color light.floor red"),
        (("Turn of the kitchen lights.", "Off."), "turn_off light.kitchen"),
        (("turn off", "the desk lamp"), "turn_off light.desk"),
        (("turn on the floor lamp", "brighter"), "change_brightness light.floor 25"),
        (("dim the floor lamp", "a bit more"), "change_brightness light.floor -25"),
        (("close the den blind", "and the kitchen"), "close cover.kitchen"),
        (("turn on the floor lamp", "no, the desk lamp"), "undo light.floor; turn_on light.desk"),
        (("turn on the floor lamp", "never mind"), "undo light.floor"),
        (("turn on the floor lamp and close the den blind", "and the kitchen"), "close cover.kitchen"),
        (("lock the front door", "never mind"), ""),
        (("turn off the floor lamp", "right on"), ""),
        (("close the den blind", "halfway"), "set_position cover.den 50"),
        (("close the garage", "undo that"), ""),
        (("lock the front door", "unlock it"), "unlock lock.front?"),
    ],
)
def test_an_answer_or_a_sequel_completes_a_request(texts, expected):
    assert changes(talk(*texts)) == expected


def test_on_and_off_that_sound_alike_are_asked_about():
    household = talk()
    asked = household.say("Turn on kitchen lights.", ["Turn off kitchen lights."])
    assert ("on the Kitchen Lights?" in asked, household.calls) == (True, [])
    household.say("No.")
    household.say("Yes.")
    assert changes(household) == "turn_off light.kitchen"
    household.say("Turn on kitchen lights.", ["Turn on kitchen light."])
    assert changes(household) == "turn_on light.kitchen"


def test_a_brains_rewording_is_read_like_any_sentence_and_said_back_first():
    (skill,) = talk().skills
    plan = skill.plan(HomeRequest(command="turn on the desk lamp"))
    assert (plan.summary, plan.is_guess) == ("Turn on the Desk Lamp", True)
    assert skill.plan(HomeRequest(command="make me a sandwich")) is None


@pytest.mark.parametrize("text", ["What about the forecast?", "And next."])
def test_a_fragment_that_suits_no_device_is_left(text):
    assert talk("turn on the desk lamp", is_meant=False).say(text) is None


def test_a_name_and_a_measure_are_a_question():
    ((name, arguments),) = talk("heat pump temperature", is_meant=False).calls
    assert (name, arguments["devices"], arguments["about"]) == ("home.look", ["climate.pump"], "temperature")


def test_the_question_before_an_unlocking_is_about_what_would_be_unlocked():
    household = talk("Déverrouille la porte d'entrée.", lang="fr")
    assert household.reply == "Déverrouille la porte d'entrée. Vous confirmez ?"
    (waiting,) = household.decision.opens.decision.calls
    reworded = {**waiting.call.arguments, "wording": {"said": "Allume la lumière"}}
    assert household.tools["home.change"].question(reworded) == "Unlock the Front Door?"


def test_the_lights_are_those_of_the_room_that_backchat_stands_in():
    assert changes(talk("turn off the lights", room="den")) == "turn_off light.desk light.floor"
    assert changes(talk("turn on the fan", room="den")) == "turn_on fan.den"
    assert changes(talk("turn off all the lights", room="den")) == f"turn_off {EVERY_LIGHT}"
    assert changes(talk("turn off the lights")) == f"turn_off {EVERY_LIGHT}"


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("turn off the kitchen lights", True),
        ("set the desk lamp to 20 percent", True),
        ("turn off all lights", False),
        ("turn on the kitchen", False),
        ("set the desk lamp to 20", False),
        ("turn off the kitchen lights and", False),
    ],
)
def test_only_a_request_that_nothing_would_follow_is_closed(text, closed):
    assert talk(text).decision.is_closed is closed


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("fr", "Allume la cuisine à 80%.", "set_brightness light.kitchen 80"),
        ("fr", "Et tant la lumière dans le salon.", "turn_off light.desk light.floor"),
        ("fr", "Étant toutes les lumières du premier étage.", "turn_off light.bed"),
        ("fr", "Allume la lumière.", "turn_on light.kitchen"),
        ("fr", "Allume toutes les lumières.", f"turn_on {EVERY_LIGHT}"),
        ("fr", "Vérouille la porte d'entrée.", "lock lock.front"),
        ("fr", "Déverrouille la porte d'entrée.", "unlock lock.front?"),
        ("fr", "Allume la lumière dans la cave.", ""),
        ("fr", "Bonjour !", ""),
        ("de", "Schalte Desk Lamp aus.", "turn_off light.desk"),
        ("es", "Enciende Desk Lamp.", "turn_on light.desk"),
    ],
)
def test_other_languages(lang, text, expected):
    assert changes(talk(text, lang=lang, room="Kitchen", is_meant=False)) == expected


def test_a_word_as_near_to_lock_as_to_unlock_does_neither_unasked():
    assert changes(talk("Viverouille la porte d'entrée.", lang="fr", is_meant=False)) in (
        "",
        "unlock lock.front?",
    )


@pytest.mark.parametrize(
    ("lang", "text", "is_meant", "said"),
    [
        ("en", "turn on the lights", False, "not connected"),
        ("en", "turn off the bedroom lights in an hour", False, "not connected"),
        ("en", "switch on the coffee maker", True, "not connected"),
        ("en", "is the front door locked?", True, "not connected"),
        ("fr", "Éteins la lumière dans le salon.", False, "connecté à aucune"),
    ],
)
def test_with_no_home_it_says_so(lang, text, is_meant, said):
    household = alone(None, lang, is_meant)
    assert household.say("Quelle est la capitale du Pérou ?") is None
    assert (said in household.say(text), household.calls, household.tools) == (True, [], {})
    assert household.decision.readings[0].plan.lasts


@pytest.mark.parametrize("home", [None, picture()], ids=["unconnected", "connected"])
@pytest.mark.parametrize(
    "text",
    [
        "Can I get a coffee?",
        "Is it done?",
        "What am I allergic to?",
        "What is your battery level?",
        "Open the gripper.",
        "turn left",
        "pause",
        "next",
        "turn it up",
        "play some jazz in the kitchen",
        "put the music on",
        "add milk to the shopping list",
        "is it going to rain",
        "what's on my calendar?",
    ],
)
def test_what_is_not_plainly_for_a_home_is_left_even_if_the_router_says_so(home, text):
    assert alone(home).say(text) is None


def test_with_no_home_a_programs_own_tools_get_the_lights():
    assert alone(None, skills=["home"], brain_may_act=True).say("turn on the lights") is None


WORDS = """turn on off the all and except kitchen den lights lamp door open unlock lock to by 50 1/2 percent
in for at 7 minutes tomorrow until
it no play list add from in weather light blue heat up dim allume éteins la porte d'entrée cuisine 80%"""
SENTENCES = st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=6), max_size=9).map(" ".join)


@given(SENTENCES, SENTENCES, st.booleans(), st.sampled_from(["en", "fr"]))
def test_any_words_give_a_plan_that_opens_nothing_unasked(first, second, is_meant, lang):
    household = talk(first, lang=lang, is_meant=is_meant)
    (skill,) = household.skills
    if request := skill.read(Sentence(second)):  # the dialogue would hide an exception
        skill.plan(request)
        skill.read_fragment(Sentence(first, link=Link.CORRECTION), request)
    household.say(second)
    for change in changes(household).split("; "):
        assert change.endswith("?") or not change.startswith(("unlock", "disarm", "open cover.garage"))


@given(st.sampled_from(["is", "are", "did you", "what if I", "why"]), SENTENCES, st.booleans())
def test_no_question_changes_anything(opening, rest, is_meant):
    assert changes(talk("turn on the desk lamp", f"{opening} {rest}", is_meant=is_meant)) == ""
