import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backchat.errors import BackchatError
from backchat.tools.tool import Effects
from tests.skills.household import Household


@pytest.mark.parametrize(
    "text",
    [
        "Who invented the egg timer?",
        "Write me a poem about an alarm clock.",
        "How long should I boil an egg?",
        "What time does the shop close?",
        "How many miles is it to the moon?",
        "How many days are in a leap year?",
        "What was 9/11?",
        "Remind me what the capital of France is.",
        "Give me a 5 minute workout.",
        "How do I start over in life?",
        "How do I write a good email?",
        "What is the loudest sound ever?",
        "Ten minutes.",
        "Half.",
        "Set a timer for 5 minutes. " * 20,
    ],
)
def test_for_the_brain(house, text):
    assert house.say(text) is None


@pytest.mark.parametrize(
    "text",
    ["Make it warmer in here.", "Is the back door locked?"],
)
def test_for_the_home_even_with_none_connected(house, text):
    assert "not connected" in house.say(text)


@pytest.mark.parametrize("text", ["Text Anna that I'm late.", "Get me a taxi to the airport.", "Call 911."])
def test_what_cannot_be_done_is_declined_unless_the_brain_may_do_it(house, embedder, text):
    assert house.say(text).startswith("I can't")
    assert Household(embedder, brain_may_act=True).say(text) is None


@pytest.mark.parametrize(
    "text", ["My gym membership has to be paid from my account.", "Can I get a large latte?"]
)
def test_a_request_is_declined_however_it_is_put(house, text):
    assert house.say(text).startswith("I can't")


def test_there_is_nothing_to_say_again_at_first(house):
    assert house.say("Please say that again.") == "I haven't said anything yet."


def test_a_plan_leaves_no_trace(house):
    house.dialogue.decide("Set a timer.")
    house.dialogue.decide("Set a timer for 5 minutes.")
    assert house.say("Ten minutes.") is None
    assert house.timers() == {}


def test_two_requests_in_one(house):
    assert house.say("Set a timer for 9 minutes and wake me at 7.") == (
        "Timer set for 9 minutes. Alarm set for 7:00 AM tomorrow."
    )
    assert house.say("Set a timer for 2 minutes and tell me a joke.").endswith("Ask me the rest on its own.")
    assert (len(house.timers()), house.alarms()) == (2, ["Thu 07:00"])


def test_a_bare_stop_undoes_nothing(house):
    house.say("Set a timer for 5 minutes.")
    assert [text for text in ("Stop.", "Never mind.") if house.dialogue.acts_on_stop(text)] == ["Never mind."]


def test_a_question_that_is_repeated_still_takes_its_answer(house):
    house.say("Set a timer.")
    assert house.say("Sorry, I didn't catch that.") == "For how long?"
    assert house.say("Ten minutes.") == "Timer set for 10 minutes."


@pytest.mark.parametrize(
    ("text", "volume_db", "speed"),
    [
        ("A bit louder, please.", 4, 1),
        ("You're too quiet.", 4, 1),
        ("That's too loud.", -4, 1),
        ("Turn off whisper mode.", 4, 1),
        ("Please don't speak so fast.", 0, 1 / 1.15),
        ("You're talking too slowly, speed it up.", 0, 1.15),
        ("Turn the music down.", 0, 1),
        ("Keep it down.", -4, 1),
        ("Cheer me up a bit.", 0, 1),
        ("Calm down.", 0, 1),
    ],
)
def test_the_voice(house, text, volume_db, speed):
    house.say(text)
    assert (house.volume_db, house.speed) == (volume_db, pytest.approx(speed))


def test_limits_and_going_back(house):
    replies = [house.say(text) for text in ("Louder.", "More.", "More.", "More.")]
    assert replies[-2:] == ["Louder, like this.", "This is as loud as I go."]
    for text in ("Slower.", "Slower.", "Normal speed.", "Let's start over."):
        house.say(text)
    assert (house.speed, house.restarts) == (pytest.approx(1), 1)


def test_english_imports_no_grammar():
    script = (
        "import sys; from tests.skills.household import Household;"
        "Household(None); sys.exit('hassil' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


WORDS = """set a timer alarm remind me wake cancel add take off change move skip snooze pause it the my all
except for at in to on from of every and no not half quarter past 0 1 5 12 30 7:30 2.5 1/2 1/0 999999999999
31st minutes hours days years am pm tomorrow tonight friday february christmas noon midnight what time is how
many until ago tokyo plus times divided by percent cups grams fahrenheit flour feet inches louder between
, . - ^ ("""
sentences = st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=9).map(" ".join)
OPENINGS = ["", "set a timer for", "set an alarm for", "remind me", "change my alarm to", "what time is it",
            "what day is", "how many days until", "what is", "convert", "no"]  # fmt: skip
requests = st.tuples(st.sampled_from(OPENINGS), sentences | st.text(max_size=12)).map(" ".join)


@settings(max_examples=300)
@given(st.lists(requests, min_size=1, max_size=3))
def test_any_request_gets_words_or_goes_to_the_brain(embedder, texts):
    house = Household(embedder)
    house.say("Set a pasta timer for 5 minutes and wake me at 7.")
    for text in texts:
        reply = house.say(text)
        assert reply is None or (reply and "wrong arguments" not in reply)
    house.wait(86400)


@settings(max_examples=200)
@given(st.sampled_from(["did you", "is there", "should I", "what if I", "when did I", "why"]), sentences)
def test_a_question_changes_nothing(embedder, opening, words):
    house = Household(embedder)
    house.say("Set a pasta timer for 5 minutes and wake me at 7.")
    before = house.schedule.entries
    house.say(f"{opening} {words.replace('.', '')}?")
    assert house.schedule.entries == before


values = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.lists(st.just("mon"))
)
values |= st.sampled_from(
    ["07:00", "25:00", "2027-04-01", "0001-01-01", "9999-12-31", "miles", "km", "9^9^9"]
)


@settings(max_examples=300)
@given(st.data())
def test_a_tool_takes_whatever_a_brain_sends(embedder, data):
    house = Household(embedder)
    house.say("Set a pasta timer for 5 minutes and wake me at 7.")
    tool = data.draw(st.sampled_from(list(house.tools.values())))
    fields = dict.fromkeys(tool.schema.parameters["properties"], values)
    before = house.schedule.entries
    try:
        assert tool.run(data.draw(st.fixed_dictionaries({}, optional=fields)))
    except BackchatError:
        assert house.schedule.entries == before
    assert tool.effects is not Effects.NONE or house.schedule.entries == before
