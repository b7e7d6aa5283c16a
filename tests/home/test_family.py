"""Conversations with every built-in skill, in a family's house in a real Home Assistant."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from backchat.errors import BackchatError
from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from backchat.session.errands import run_errand
from backchat.skills.wording import WEEKDAYS
from backchat.tools.executor import ToolExecutor
from backchat.tools.journal import CallJournal
from tests.home.real_home import wait_until
from tests.skills.household import Household


@pytest.fixture(scope="module")
def embedder():
    return Embedder(Store().fetch("minilm"))


@pytest.fixture(scope="module", autouse=True)
def family(hass, home):
    with hass.family_house():
        wait_until(lambda: "calendar.family_family_calendar" in home.house.entities)
        wait_until(lambda: "script.family_good_night" in home.house.entities)
        yield


@pytest.fixture
def house(embedder, home):
    return Household(embedder, home=home)


def state(hass, entity, attribute=None):
    found = hass.http.get(f"/api/states/{entity.replace('.', '.family_')}").json()
    return found["attributes"].get(attribute) if attribute else found["state"]


def put(hass, service, entity, **data):
    hass.call(service, entity.replace(".", ".family_"), **data)


def pass_time(house, **length):
    house.now += timedelta(**length).total_seconds()
    executor = ToolExecutor(house.tools.values(), CallJournal())
    return [run_errand(errand, house.schedule, executor) for errand in house.schedule.errands_due()]


@pytest.mark.parametrize(
    ("texts", "reply"),
    [
        ("Start the Roomba. / Send the Roomba home.", "Docking the Roomba."),
        ("Put the thermostat up to 21. / Actually twenty's enough.", "Set the Thermostat to 20 degrees."),
        ("Turn on the soundbar. / Mute it. / Okay, unmute.", "Unmuted the Soundbar."),
        ("Bathroom light on. / And the fan.", "Turned on the Extractor Fan."),
        ("How humid is the bathroom? / Turn the fan on.", "Turned on the Extractor Fan."),
        ("Open the kitchen blind. / Right, close again.", "Closing the Kitchen Blind."),
        ("Thanks, good night.", "Did you mean: start Good Night?"),
        ("Run good night.", "Started Good Night."),
        ("Desk lamp on. / And plug 1. / Both off.", "Turned off the Desk Lamp and Plug 1."),
        ("Both off.", "Which device?"),
        (
            "Dim the floor lamp and the desk lamp to 30 percent.",
            "Set the Floor Lamp to 30%. Set the Desk Lamp to 30%.",
        ),
        ("Desk lamp on. / Oh, that's a bit bright.", "Turned the Desk Lamp down."),
        ("Open the kitchen blind halfway. / Go on, all the way.", "Moving the Kitchen Blind to 100% open."),
        ("Close the kitchen blind all the way.", "Closing the Kitchen Blind."),
        ("Come on, all of you.", None),
        ("Go on then, desk lamp off.", "Turned off the Desk Lamp."),
        ("Pause the TV. / Carry on playing.", "Resumed the Living Room TV."),
        (
            "Close the kitchen blind and turn the lights off in there.",
            "Closing the Kitchen Blind. Turned off the Kitchen Lights and the Under Cabinet Lights.",
        ),
        ("Unlock the front door. / Yes, for the plumber.", "I haven't done it yet. Unlock the Front Door?"),
        ("Set the desk lamp to 30. / Up to fifty.", "Set the Desk Lamp to 50%."),
        ("Send the Roomba out.", "Started the Roomba."),
        ("Shut the door, it's freezing.", "Did you mean: close the Garage Door?"),
        (
            "Turn off everything in the garden except the sprinklers.",
            "Turned off the Porch Light and the Patio Lights.",
        ),
        ("Is everything locked?", "Yes. The Front Door and the Back Door are locked."),
        ("Turn on Emma's night light.", "Turned on the Night Light."),
        ("It's freezing in here, turn the heat up.", "Turned the Thermostat up by 1°."),
        ("It's cold in the bedroom, turn the heat up.", "Turned the Bedroom Radiator up by 1°."),
        ("Set the bedroom to 68 degrees Fahrenheit.", "Set the Bedroom Radiator to 20 degrees."),
        ("Turn on the lights in the cellar.", "I don't know of any cellar."),
        ("Turn on plug 5.", "I don't know of any plug 5."),
        ("Turn off plugs one and two.", "Turned off Plug 1 and Plug 2."),
        ("Set the desk lamp to -5%.", "Did you mean: turn the Desk Lamp down?"),
        ("Turn the soundbar up.", "Turned the Soundbar up."),
        ("Turn the soundbar up. / Turn it down.", "Turned the Soundbar down."),
        ("Turn the bedroom fan on low. / Faster.", "Turned the Bedroom Fan up."),
        ("Turn on the desk lamp. / What time is it? / Turn it off.", "Turned off the Desk Lamp."),
        (
            "Turn off the TV. / Turn on the porch light. / Mute the TV. / Turn it on.",
            "Turned on the Living Room TV.",
        ),
        ("Are any windows open?", "The Bedroom Window is open."),
        ("How warm is the bedroom? / And outside?", "The Outdoor Temperature is 6.5 degrees."),
        ("Is anyone in the hallway?", "The Hallway Motion is clear."),
        ("Turn on the outside lights.", "Turned on the Porch Light and the Patio Lights."),
        ("Turn the Christmas tree lights on.", "Turned on the Christmas Tree."),
        ("Unlock the front door, Mum's outside.", "Unlock the Front Door?"),
        ("Shut the kitchen blind for me, love, the sun's in my eyes.", "Closing the Kitchen Blind."),
        ("Turn the hallway light on so I can see.", "Turned on the Hallway Light."),
        ("I left the bathroom light on, can you turn it off?", "Turned off the Bathroom Light."),
        ("Turn on the desk lamp. / The oven is hot, turn it off.", None),
        ("Put the porch light on for Tom.", "Turned on the Porch Light."),
        ("Get the Roomba going.", "Started the Roomba."),
        ("Draw the bedroom curtains.", "Closing the Bedroom Curtains."),
        ("Can we have the Christmas lights on?", "Turned on the Christmas Tree."),
        ("Turn on the big light in the lounge.", "Turned on the Living Room Ceiling Light."),
        ("Is the washer still going?", "The Washing Machine is running."),
        ("Desk lamp on. / Full brightness.", "Set the Desk Lamp to 100%."),
        ("Desk lamp on. / Wrong one, I meant the floor lamp.", "Turned on the Floor Lamp."),
        ("Floor lamp on. / The floor lamp's too bright.", "Turned the Floor Lamp down."),
        ("It's a bit dark in the office.", "Did you mean: turn the Desk Lamp up?"),
        ("Put Emma's night light on. / And turn her ceiling light off.", "Turned off Emma's Ceiling Light."),
        ("How humid is the bathroom? / Turn the fan on in there.", "Turned on the Extractor Fan."),
        ("Is the desk lamp on? / And plug 1? / Turn them both off.", "Turned off the Desk Lamp and Plug 1."),
        ("Set the bedroom to 19.", "Set the Bedroom Radiator to 19 degrees."),
        ("Bump the heat up two degrees. / Actually, make it three.", "Turned the Thermostat up by 3°."),
        ("How cold is the garden? / What's that in Fahrenheit?", "The Outdoor Temperature is 43.7 degrees."),
        ("Which windows are open?", "The Bedroom Window is open."),
        ("Turn the heat down two degrees. / Put it back.", "I've put the Thermostat back as before."),
        ("Turn on the TV. / Volume to 25.", "Set the volume of the Living Room TV to 25%."),
        ("Warm the bedroom up a bit.", "Turned the Bedroom Radiator up by 1°."),
        ("Make it warmer in Emma's room.", "Emma's Room can't do that."),
        ("Desk lamp on, porch light off.", "Turned on the Desk Lamp. Turned off the Porch Light."),
        ("Is the kitchen window open? / Who wrote Emma? / Dim it.", None),
        ("Make it 68 degrees in here.", "Set the Thermostat to 20 degrees."),
        ("Would you mind turning off the desk lamp?", "Turned off the Desk Lamp."),
        ("Turn on the bedside lamp, I want to read.", "Turned on the Bedside Lamp."),
        ("Turn on the desk lamp. / That's too bright.", "Turned the Desk Lamp down."),
        ("Turn on the desk lamp. / Actually, no.", "I've put the Desk Lamp back as before."),
        ("When is the next eclipse?", None),
        (
            "Turn on the living room lights. / Turn off the ceiling one.",
            "Turned off the Living Room Ceiling Light.",
        ),
        ("Turn on the floor lamp. / Eh, dim 'em to twenty percent.", "Set the Floor Lamp to 20%."),
        ("Is anything on in the office? / Turn those off.", "Turned off 5 devices in the Office."),
        ("Unlock the front door. / Oh, never mind, she's got her key.", "Okay, I haven't done it."),
        ("Make sure the garage door's closed.", "Closing the Garage Door."),
        ("Have the coffee maker come on in an hour.", "I'll turn on the Coffee Maker in 1 hour."),
        ("Would you be so kind as to switch on the reading lamp?", "Turned on the Reading Lamp."),
        ("Turn on the TV. / Is the TV still on?", "Yes. The Living Room TV is on."),
        ("Turn on the main light in the bedroom.", "Turned on the Bedroom Light."),
        ("Desk lamp on. / What time is it? / Make it brighter.", "Turned the Desk Lamp up."),
        ("Did anyone leave a window open?", "The Bedroom Window is open."),
        ("Run the sprinklers for 20 minutes. / Actually stop them.", "Turned off the Sprinklers."),
        ("Open the garage. / No, hang on, not just yet.", "Okay, I haven't done it."),
        ("Open the garage. / Yes, that's wrong.", "I haven't done it yet. Open the Garage Door?"),
        ("Open the garage. / Yes, open it. / Close it.", "Closing the Garage Door."),
    ],
)
def test_the_last_reply(house, texts, reply):
    assert [house.say(text) for text in texts.split(" / ")][-1] == reply


@pytest.mark.parametrize(
    ("text", "entity", "service", "data"),
    [
        ("Turn on the floor lamp.", "light.floor_lamp", "light.turn_off", {}),
        ("Make the floor lamp red.", "light.floor_lamp", "light.turn_off", {}),
        ("Turn off the floor lamp.", "light.floor_lamp", "light.turn_on", {}),
        ("Dim the floor lamp.", "light.floor_lamp", "light.turn_on", {"brightness": 201}),
        ("Make the floor lamp red.", "light.floor_lamp", "light.turn_on", {"rgb_color": [1, 2, 255]}),
        ("Make the floor lamp red.", "light.floor_lamp", "light.turn_on", {"color_temp_kelvin": 3100}),
        ("Close the kitchen blind.", "cover.kitchen_blind", "cover.set_cover_position", {"position": 40}),
        ("Set the bedroom fan to high.", "fan.bedroom_fan", "fan.set_percentage", {"percentage": 33}),
        ("Set the thermostat to 25.", "climate.thermostat", "climate.set_temperature", {"temperature": 19.5}),
        ("Turn off the thermostat.", "climate.thermostat", "climate.set_hvac_mode", {"hvac_mode": "cool"}),
        ("Turn the soundbar up.", "media_player.soundbar", "media_player.volume_set", {"volume_level": 0.25}),
    ],
)
def test_never_mind_puts_a_device_back_as_it_was(hass, house, text, entity, service, data):
    def picture():
        settings = "brightness rgb_color current_position percentage temperature volume_level"
        return [state(hass, entity, name) for name in (None, *settings.split())]

    put(hass, service, entity, **data)
    before = picture()
    house.say(text)
    assert picture() != before
    assert "back as before" in house.say("Never mind.")
    assert picture() == before


def test_a_correction_leaves_on_what_was_on_before(hass, house):
    put(hass, "light.turn_on", "light.desk_lamp")
    house.say("Turn on the desk lamp.")
    assert house.say("No, the bedside lamp.") == "Turned on the Bedside Lamp."
    assert state(hass, "light.desk_lamp") == "on"


def test_an_undo_that_a_brain_asks_for_opens_no_way_in(hass, house):
    put(hass, "lock.unlock", "lock.front_door")
    house.say("Lock the front door.")
    with pytest.raises(BackchatError, match="may let someone in"):
        house.tools["home.undo"].run({"action": "lock", "devices": ["the front door"]})
    assert state(hass, "lock.front_door") == "locked"


def test_a_change_waits_for_its_time_through_a_restart(hass, home, embedder, tmp_path):
    put(hass, "switch.turn_on", "switch.christmas_tree")
    house = Household(embedder, home=home, path=tmp_path / "timers.json")
    assert (
        house.say("Turn off the Christmas tree in an hour.") == "I'll turn off the Christmas Tree in 1 hour."
    )
    house.say("Yes.")
    house.schedule.close()
    house = Household(embedder, home=home, path=tmp_path / "timers.json")
    assert (pass_time(house, minutes=59), state(hass, "switch.christmas_tree")) == ([], "on")
    assert (pass_time(house, minutes=1), state(hass, "switch.christmas_tree")) == ([None], "off")
    house.schedule.close()


def test_a_change_for_a_while_is_made_now_and_reversed_then(hass, house):
    house.say("Turn on the sprinklers for ten minutes.")
    assert house.say("No, twenty.").endswith("I'll turn off the Sprinklers in 20 minutes.")
    assert (pass_time(house, minutes=19), state(hass, "switch.sprinklers")) == ([], "on")
    assert (pass_time(house, minutes=1), state(hass, "switch.sprinklers")) == ([None], "off")


@pytest.mark.parametrize(
    ("texts", "planned"),
    [
        ("Turn on the porch light at seven.", ["on Wed 19:00"]),
        ("Turn on the porch light at seven. / No, in the morning.", ["on Thu 07:00"]),
        ("Turn on the porch light tomorrow at seven.", []),
        ("Turn on the porch light tomorrow at seven. / AM.", ["on Thu 07:00"]),
        ("Tomorrow morning, turn on the porch light. / Six thirty.", ["on Thu 06:30"]),
        ("Turn on the porch light from seven to nine.", ["on Wed 19:00", "off Wed 21:00"]),
        ("Turn on the porch light at 6 pm for half an hour.", ["on Wed 18:00", "off Wed 18:30"]),
        ("Turn on the porch light at 7 pm. / And off at eleven.", ["on Wed 19:00", "off Wed 23:00"]),
        ("In an hour, turn on the porch light and turn on the desk lamp.", ["on Wed 15:05"]),
        ("Tom is home at six, turn on the porch light then.", ["on Wed 18:00"]),
        ("Turn off the porch light at ten. / And back on at six.", ["off Wed 22:00", "on Thu 06:00"]),
        ("Turn on the porch light. / No, in an hour.", ["on Wed 15:05"]),
        ("Turn on the porch light in an hour. / Cancel it.", []),
        ("Turn on the porch light in an hour. / Never mind.", []),
        ("Turn on the porch light today at 9 am.", []),
        ("Turn on the porch light every day at 7 pm.", []),
        ("Turn on the porch light when I get home.", []),
    ],
)
def test_what_is_put_off_is_not_done_at_once(hass, house, texts, planned):
    """It is Wednesday, at five past two in the afternoon."""
    put(hass, "light.turn_off", "light.porch_light")
    assert all(house.say(text) for text in texts.split(" / "))
    errands = house.schedule.entries.errands
    assert [f"{e.summary.split()[1]} {datetime.fromtimestamp(e.due_at):%a %H:%M}" for e in errands] == planned
    assert state(hass, "light.porch_light") == "off"


@pytest.mark.parametrize(
    "text",
    ["Unlock the back door in ten minutes.", "Open the garage at seven.", "Lock the doors for an hour."],
)
def test_a_way_in_is_never_opened_later(house, text):
    assert "may let someone in" in house.say(text)
    house.say("Yes.")
    assert (house.calls, house.schedule.entries.errands) == ([], ())


def test_what_has_become_a_way_in_is_not_opened_when_its_time_comes(hass, home, house):
    plug = "switch.family_plug_4"
    house.say("Turn on plug 4 in an hour.")
    hass.command("config/entity_registry/update", entity_id=plug, aliases=[None, "Side Gate"])
    wait_until(lambda: "Side Gate" in home.house.entities[plug].names)
    (failure,) = pass_time(house, hours=1)
    assert ("have to ask" in failure, hass.state(plug)) == (True, "off")
    hass.command("config/entity_registry/update", entity_id=plug, aliases=[None])


CANNOT_CHANGE = "I can read your calendar but not change it. I can set a reminder."
TOMORROW = "Tomorrow: Dentist at 9:30 AM and Swimming at 4:00 PM."


@pytest.mark.parametrize(
    ("texts", "reply"),
    [
        ("What's on my calendar?", "There's nothing on the calendar for the rest of today."),
        ("What's on my calendar? / And tomorrow?", TOMORROW),
        ("What do I have tomorrow?", TOMORROW),
        ("Am I free tomorrow afternoon?", "Tomorrow: Swimming at 4:00 PM."),
        ("What's on the calendar on {day_after}?", "On {day_after}: Bin day."),
        ("Give me a quick rundown of my calendar for tomorrow.", TOMORROW),
        ("Book an appointment for my car. / Thursday.", CANNOT_CHANGE),
        ("When's my next appointment?", "Tomorrow: Dentist at 9:30 AM."),
        ("When is my swimming appointment?", "Tomorrow: Swimming at 4:00 PM."),
        ("When's bin day?", "On {day_after}: Bin day."),
        ("What time's swimming tomorrow?", "Tomorrow: Swimming at 4:00 PM."),
        ("What's my first appointment tomorrow?", "Tomorrow: Dentist at 9:30 AM."),
        ("What time does swimming finish?", "Tomorrow: Swimming at 4:00 PM until 5:00 PM."),
        ("Am I free tomorrow afternoon? / What about the morning?", "Tomorrow: Dentist at 9:30 AM."),
        ("Is it bin day tomorrow?", "On {day_after}: Bin day."),
        ("Add lunch to my calendar.", CANNOT_CHANGE),
        ("What's happening tomorrow? / What about the day after?", "On {day_after}: Bin day."),
        (
            "When's my dentist appointment? / Remind me an hour before that.",
            "Reminder set for 8:30 AM tomorrow, dentist at 9:30 am.",
        ),
    ],
)
def test_the_calendar(hass, home, embedder, texts, reply):
    now = datetime.now(ZoneInfo(home.house.time_zone))
    house = Household(embedder, home=home, start=now)
    day_after = WEEKDAYS[(now.weekday() + 2) % 7]
    replies = [house.say(text) for text in texts.format(day_after=day_after).split(" / ")]
    assert replies[-1] == reply.format(day_after=day_after)


@pytest.mark.parametrize(
    ("words", "first_day", "days"),
    [
        ("this week", "03-10", 5),
        ("next week", "03-15", 7),
        ("at the weekend", "03-13", 2),
        ("on May 3rd", "05-03", 1),
    ],
)
def test_the_days_that_a_question_is_about(house, words, first_day, days):
    house.say(f"What's on my calendar {words}?")
    ((_, asked),) = house.calls
    assert (asked["first_day"], asked["days"]) == (f"2027-{first_day}", days)


def test_with_no_calendar_exposed_it_is_declined(hass, home, house):
    hass.expose("calendar.family_family_calendar", exposed=False)
    wait_until(lambda: not home.house.of_domain("calendar"))
    assert "can't see" in house.say("What's on my calendar?")
    hass.expose("calendar.family_family_calendar")
    wait_until(lambda: home.house.of_domain("calendar"))
