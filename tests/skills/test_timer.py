import pytest

from tests.skills.household import Household


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("Set a timer for five minutes.", {"seconds": 300}),
        ("Set a timer for ten minutes. And thirty seconds.", {"seconds": 630}),
        ("Um, set a pasta timer for an hour and a half.", {"seconds": 5400, "name": "pasta"}),
        ("Three quarters of an hour for the bread, please, timer.", {"seconds": 2700, "name": "bread"}),
        ("Set a thirty second timer", {"seconds": 30}),
        ("Set a second timer for 4 minutes", {"seconds": 240}),
        ("Set a time for to minutes.", {"seconds": 120}),
        ("Timer for ten minutes, no wait, fifteen.", {"seconds": 900}),
        ("Dinner's late, so a timer for 3 mins", {"seconds": 180}),
        ("Set a timer for 5 minutes and tell me when it's done.", {"seconds": 300}),
    ],
)
def test_starting(house, text, arguments):
    house.say(text)
    assert house.calls == [("timer.start", arguments)]


@pytest.mark.parametrize(
    "length", ["", "a few minutes", "1:30", "2.30 minutes", "5 to 10 minutes", "minus 5 minutes", "25"]
)
def test_an_unclear_length_is_asked_about(house, length):
    assert house.say(f"Set an egg timer for {length}").endswith("?")
    assert house.timers() == {}
    assert house.say("Six minutes.") == "Egg timer set for 6 minutes."


@pytest.mark.parametrize("length", ["0 minutes", "999999999999 hours"])
def test_an_absurd_length_is_refused(house, length):
    assert house.say(f"Set a timer for {length}") == "A timer can run from 1 second to 7 days."


@pytest.mark.parametrize(
    ("text", "left_s"),
    [
        ("No, five.", [300]),
        ("Make it 20 seconds.", [20]),
        ("And thirty seconds.", [630]),
        ("Add a minute.", [660]),
        ("Take 2 minutes off the timer.", [480]),
        ("Reduce the timer to 3 minutes.", [180]),
        ("Cancel it.", []),
        ("Cancel all timers.", []),
        ("Wait a minute.", [600]),
        ("Hold on.", [600]),
        ("Stop.", [600]),
        ("Did you cancel the timer?", [600]),
        ("Should I add 5 minutes to the timer?", [600]),
        ("Don't cancel the timer.", [600]),
        ("Cancel the pasta timer.", [600]),
        ("Take an hour off the timer.", [600]),
        ("I set a timer for 5 minutes yesterday and it didn't go off.", [600]),
    ],
)
def test_what_follows_a_start(house, text, left_s):
    house.say("Set a timer for ten minutes.")
    house.say(text)
    assert list(house.timers().values()) == left_s


def test_an_addition_is_corrected_by_the_difference(house):
    for text in ("Set a timer for ten minutes.", "Add two minutes.", "No, five."):
        house.say(text)
    assert house.timers() == {"10 minute": 900}


def test_a_correction_expires(house):
    house.say("Set a timer for ten minutes.")
    house.wait(60)
    assert house.say("No, five.") is None


def test_several_timers(house):
    house.say("Set a pasta timer for 8 minutes and a sauce timer for 15 minutes.")
    house.say("Set a timer for 20 minutes.")
    house.wait(60)
    assert house.say("How long on the sauce?") == "14 minutes left on the sauce timer."
    assert house.say("Pause the timer.") == "Which timer: the pasta, the sauce or the 20 minute?"
    house.say("The pasta one.")
    house.wait(120)
    house.say("Resume the timer.")
    house.say("Add 2 minutes to the 20 minute timer.")
    assert house.timers() == {"pasta": 420, "sauce": 720, "20 minute": 1140}
    house.say("Cancel all the timers except the sauce.")
    assert list(house.timers()) == ["sauce"]


@pytest.mark.parametrize("already_silenced", [False, True])
def test_stopping_a_ring_spares_the_other_timer(house, already_silenced):
    house.say("Set a timer for 5 minutes and another for 20 minutes.")
    assert house.wait(300) == "Your 5 minute timer is done."
    if already_silenced:
        house.schedule.dismiss()
    house.say("Stop the timer.")
    assert list(house.timers()) == ["20 minute"]


def test_more_time_after_the_ring(house):
    house.say("Set a rice timer for 5 minutes.")
    house.wait(300)
    house.schedule.dismiss()
    assert house.say("Two more minutes.") == "Rice timer set for 2 minutes."


def test_a_rival_transcript_is_asked_about(house):
    asked = house.say("Set a timer for 15 minutes.", rivals=("Set a timer for 50 minutes.",))
    assert (asked, house.calls) == ("Did you mean: set a timer for 15 minutes?", [])
    assert house.say("No.") == "Did you mean: set a timer for 50 minutes?"
    assert house.say("Yes.") == "Timer set for 50 minutes."


@pytest.mark.parametrize(
    ("lang", "start", "add", "cancel", "ring"),
    [
        (
            "fr",
            "Euh, mets un minuteur de 120 minutes.",
            "Ajoute deux minutes au minuteur.",
            "Supprime le minuteur.",
            "Le minuteur est terminé.",
        ),
        (
            "de",
            "Stelle einen Timer auf zwei Stunden.",
            "Verlängere den Timer um 2 Minuten.",
            "Timer abbrechen",
            "Der Timer ist abgelaufen.",
        ),
    ],
)
def test_other_languages(lang, start, add, cancel, ring):
    house = Household(None, lang)
    house.say(start)
    assert house.calls == [("timer.start", {"seconds": 7200})]
    house.say(add)
    assert house.wait(7319, lang) is None
    assert house.wait(1, lang) == ring
    house.say(cancel)
    assert house.timers() == {}


def test_french_that_the_grammar_misses_is_kept_from_the_brain():
    house = Household(None, "fr")
    assert house.say("Quelle heure est-il ?") == "Il est 14:05"
    assert house.say("Bricole-moi un minuteur pour les pâtes.") == "Désolé, je n'ai pas compris"
    assert house.say("Quelle est la capitale de la France ?") is None
