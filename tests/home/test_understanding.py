"""What requests are taken to mean, in a house that is only a picture."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.skills.home.house import Entity, HomePlace, House
from backchat.skills.home.skill import HomeSkill
from backchat.skills.legacy import Request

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


def skill(lang="en", room=""):
    return HomeSkill(SimpleNamespace(house=House(ENTITIES, [UPSTAIRS, KITCHEN, DEN, BEDROOM], room)), lang)


CHANGE = skill().tools[0]


def changes(plan):
    """Such as "set_color light.kitchen red"; a call that needs consent ends in "?"."""
    written = []
    for call in plan.calls if plan else ():
        given = call.arguments
        if call.name == "home.change_list":
            written.append(f"{given['change']} {'+'.join(given['items'])}")
        elif "action" in given:
            value = given.get("value", "")
            value = value if isinstance(value, str) else f"{value:g}"
            mark = "?" if CHANGE.needs_consent(given) else ""
            written.append(f"{given['action']} {' '.join(given['devices'])} {value}".strip() + mark)
    return "; ".join(written)


def talk(*texts, home=None, topic="home.device"):
    home, plan = home or skill(), None
    for text in texts:
        request = text if isinstance(text, Request) else Request(text, topic=topic)
        plan = (plan and plan.follow_up and plan.follow_up(request)) or home.plan(request)
    return plan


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
        ("open the kitchen and den blinds", "open cover.kitchen; open cover.den"),
        ("turn on the floor lamp and make it red", "turn_on light.floor; set_color light.floor red"),
        ("lower the den blind", "close cover.den"),
        ("set the heat pump to 20.5", "set_temperature climate.pump 20.5"),
        ("turn the heating up two degrees", "change_temperature climate.pump 2"),
        ("set the thermostat to cool", "set_mode climate.pump cool"),
        ("turn the TV down", "change_volume media_player.tv -10"),
        ("pause", "pause media_player.tv"),
        ("lock the doors", "lock lock.front lock.back"),
        ("close the garage", "close cover.garage"),
        ("activate lights off late", "turn_on scene.out"),
        ("Run part of time.", "turn_on script.party"),
        ("put milk and two eggs on my grocery list", "add milk+2 eggs"),
        ("take the bread off the shopping list", "remove the bread"),
        ("I'm out of rice so put that on my shopping list", "add rice"),
        ("skip this song and play the next one", "next media_player.tv"),
        ("put the music on", "resume media_player.tv"),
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
    assert changes(talk(text, topic="")) == expected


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
        "is milk on the shopping list",
        "did I add milk to the shopping list",
        "delete everything from my shopping list",
        "on my shopping list, remove bread and add milk",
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
    assert talk(text, topic="") is None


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
        (("lock the front door", "unlock it"), "unlock lock.front?"),
    ],
)
def test_an_answer_or_a_sequel_completes_a_request(texts, expected):
    assert changes(talk(*texts)) == expected


def test_on_and_off_that_sound_alike_are_asked_about():
    close = Request("Turn on kitchen lights.", rivals=("Turn off kitchen lights.",))
    assert (talk(close).say, talk(close).calls) == (
        "Turn on the Kitchen Lights, or turn off the Kitchen Lights?",
        (),
    )
    assert changes(talk(close, "Off.")) == "turn_off light.kitchen"
    assert changes(talk(close, "Yes.")) == ""
    assert changes(talk(close, Request("On.", rivals=("Off.",)))) == ""
    same = Request("Turn on kitchen lights.", rivals=("Turn on kitchen light.",))
    assert changes(talk(same)) == "turn_on light.kitchen"


def test_a_name_and_a_measure_are_a_question():
    (call,) = talk("heat pump temperature", topic="").calls
    assert (call.name, call.arguments) == ("home.look", {"devices": ["climate.pump"], "about": "temperature"})


def test_the_question_before_an_unlocking_is_about_what_would_be_unlocked():
    home = skill("fr")
    (call,) = talk("Déverrouille la porte d'entrée.", home=home).calls
    question = next(tool.question for tool in home.tools if tool.schema.name == call.name)
    assert question(call.arguments) == "Déverrouille la porte d'entrée. Vous confirmez ?"
    assert question({**call.arguments, "wording": {"said": "Allume la lumière"}}) == "Unlock the Front Door?"


def test_the_lights_are_those_of_the_room_that_backchat_stands_in():
    assert changes(talk("turn off the lights", home=skill(room="den"))) == "turn_off light.desk light.floor"
    assert changes(talk("turn on the fan", home=skill(room="den"))) == "turn_on fan.den"
    assert changes(talk("turn off all the lights", home=skill(room="den"))) == f"turn_off {EVERY_LIGHT}"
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
    assert talk(text).closed is closed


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
    assert changes(talk(text, home=skill(lang, room="Kitchen"), topic="")) == expected


def test_a_word_as_near_to_lock_as_to_unlock_does_neither_unasked():
    assert changes(talk("Viverouille la porte d'entrée.", home=skill("fr"), topic="")) in (
        "",
        "unlock lock.front?",
    )


@pytest.mark.parametrize(
    ("lang", "text", "topic", "said"),
    [
        ("en", "turn on the lights", "", "not connected"),
        ("en", "brew me an espresso", "home.device", "not connected"),
        ("en", "is it going to rain", "home.weather", "not connected"),
        ("fr", "Éteins la lumière dans le salon.", "", "connecté à aucune"),
    ],
)
def test_with_no_home_it_says_so(lang, text, topic, said):
    home = HomeSkill(None, lang)
    plan = home.plan(Request(text, topic=topic))
    assert (said in plan.say, plan.calls, home.tools) == (True, (), ())
    assert home.plan(Request("Quelle est la capitale du Pérou ?")) is None


WORDS = """turn on off the all and except kitchen den lights lamp door open unlock lock to by 50 1/2 percent
it no play list add from in weather light blue heat up dim allume éteins la porte d'entrée cuisine 80%"""
SENTENCES = st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=6), max_size=9).map(" ".join)
TOPICS = st.sampled_from(["", "home.device", "home.media", "home.list", "home.weather"])


@given(SENTENCES, SENTENCES, TOPICS, st.sampled_from(["en", "fr"]))
def test_any_words_give_a_plan_that_opens_nothing_unasked(first, second, topic, lang):
    plan = talk(first, second, home=skill(lang), topic=topic)
    assert plan is None or plan.say or plan.calls
    for change in changes(plan).split("; "):
        assert change.endswith("?") or not change.startswith(("unlock", "disarm", "open cover.garage"))


@given(st.sampled_from(["is", "are", "did you", "what if I", "why"]), SENTENCES, TOPICS)
def test_no_question_changes_anything(opening, rest, topic):
    assert changes(talk("turn on the desk lamp", f"{opening} {rest}", topic=topic)) == ""
