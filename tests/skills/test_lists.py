import json
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.household.records import Records
from backchat.skills.lists.items import split_items
from backchat.skills.lists.requests import read_details, read_request
from tests.skills.household import Household


@pytest.fixture
def records(tmp_path):
    with closing(Records(tmp_path)) as opened:
        yield opened


@pytest.fixture
def house(embedder, records):
    return Household(embedder, records=records)


def stored(records):
    lists = records.lists.contents
    return {name: [item.text for item in lists.on(name)] for name in lists.names}


@pytest.mark.parametrize(
    ("said", "items"),
    [
        ("bread, peanut butter and mac and cheese", "bread|peanut butter|mac and cheese"),
        ("bread peanut butter and mac and cheese", "bread|peanut butter|mac and cheese"),
        ("milk eggs orange juice and some cream cheese", "milk|eggs|orange juice|cream cheese"),
        ("apples bananas", "apples|bananas"),
        ("chicken soup and banana bread", "chicken soup|banana bread"),
        ("two cans of tomatoes and coffee filters", "two cans of tomatoes|coffee filters"),
        ("2% milk, AA batteries, and Ben & Jerry's", "2% milk|AA batteries|Ben & Jerry's"),
        ('"Pride and Prejudice" and "Emma"', "Pride and Prejudice|Emma"),
        ("1,000 staples", "1,000 staples"),
        ("call Mum and Dad", "call Mum and Dad"),
        ("wash the car and call Mum", "wash the car|call Mum"),
    ],
)
def test_items_are_parted(said, items):
    assert split_items(said) == items.split("|")


SHOP = "Add milk and eggs to the shopping list."


@pytest.mark.parametrize(
    ("turns", "lists"),
    [
        (
            "Add milk to the shopping list. / And eggs. / Thanks. / Oh, and jam too.",
            "shopping: milk, eggs, jam",
        ),
        ("We're out of dish soap.", "shopping: dish soap"),
        (
            "Put batteries on the Costco list. / And tires. / What's on the Costco list?",
            "Costco: batteries, tires",
        ),
        (f"{SHOP} / Cross off milk.", "shopping: eggs"),
        (f"{SHOP} / Take the egg off my grocery list. / Undo that.", "shopping: milk, eggs"),
        (f"{SHOP} / Add eggs and jam to the list. / Never mind.", "shopping: milk, eggs"),
        (f"{SHOP} / Add tea to the shopping list. / No, coffee.", "shopping: milk, eggs, coffee"),
        (f"{SHOP} / Add tape to the list. / No, the Costco list.", "shopping: milk, eggs; Costco: tape"),
        (f"{SHOP} / Clear the shopping list.", "shopping: milk, eggs"),
        (f"{SHOP} / Clear the shopping list. / No.", "shopping: milk, eggs"),
        (f"{SHOP} / Clear the shopping list. / Yes.", "shopping: "),
        (f"{SHOP} / Clear it. / Yes. / Undo.", "shopping: milk, eggs"),
        (f"{SHOP} / Delete the shopping list. / Yes.", ""),
        (f"{SHOP} / Is jam on the list? / Add it.", "shopping: milk, eggs, jam"),
        (f"{SHOP} / Is milk on it? / Take it off the list.", "shopping: eggs"),
        (f"{SHOP} / Remove milk from the list and add tea.", "shopping: eggs, tea"),
        (f"{SHOP} / Move eggs from the shopping list to the Aldi list.", "shopping: milk; Aldi: eggs"),
        (f"{SHOP} / Add jam to the shipping list. / Yes.", "shopping: milk, eggs, jam"),
        (
            "Add pears, rice and tea to the list. / Make it two bags of rice.",
            "shopping: pears, tea, two bags of rice",
        ),
        (f"{SHOP} / Replace the milk with oat milk.", "shopping: eggs, oat milk"),
        (f"{SHOP} / Add jam. / Cancel it.", "shopping: milk, eggs"),
        ("Add 2 litres of milk to the list. / Remove milk. / Put it back.", "shopping: 2 litres of milk"),
        (f"{SHOP} / Take the milk off, we've got some. / Add jam to it.", "shopping: eggs, jam"),
        ("Add to the shopping list. / Onions and garlic. / No, red onions.", "shopping: garlic, red onions"),
        (f"{SHOP} / Remove the last item.", "shopping: milk"),
        (
            "Add oat milk and goat milk to my shopping list. / Cross off the milk. / The goat one.",
            "shopping: oat milk",
        ),
        ("Add something to my to-do list. / Call the vet.", "to-do: Call the vet"),
        ("My shopping list should have leeks on it. / Yes.", "shopping: leeks"),
        ("I'm out of trash bags and need them added to my list. / Yes.", "shopping: trash bags"),
        ("My shopping list should have leeks on it. / No.", ""),
        (f"{SHOP} / Purge my shopping list. / Yes.", "shopping: "),
        ("We need to get rice, so stick it on the list.", "shopping: rice"),
        ("Tack rice onto the shopping list. / Yes.", "shopping: rice"),
        (f"{SHOP} / Lose the milk from the shopping list. / Yes.", "shopping: eggs"),
        (f"{SHOP} / I no longer want milk on my shopping list.", "shopping: eggs"),
        (f"{SHOP} / Make sure I have jam on the list.", "shopping: milk, eggs, jam"),
        (f"{SHOP} / Get everything off my shopping list. / Yes.", "shopping: "),
        ("Add dusting to my chores. / Add a task to call Al. / Take dusting off my tasks.", "to-do: call Al"),
        ("Start a new list. / Camping. / Add tent pegs and rope.", "Camping: tent pegs, rope"),
        ("Put set a timer for the boiler on my to do list.", "to-do: set a timer for the boiler"),
    ],
)
def test_conversations(house, records, turns, lists):
    replies = [house.say(turn) for turn in turns.split(" / ")]
    kept = "; ".join(f"{name}: {', '.join(items)}" for name, items in stored(records).items())
    assert kept == lists, replies


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("What's on my shopping list?", "The shopping list has milk and eggs."),
        ("What do we need from the store?", "The shopping list has milk and eggs."),
        ("Did I add an egg to the shopping list?", "Yes, the shopping list has eggs."),
        ("Are milk and jam on the list?", "The shopping list has milk, but not jam."),
        ("How many things are on it?", "The shopping list has 2 items."),
        ("Add Eggs to the shopping list.", "The shopping list already has Eggs."),
        ("Remove caviar from the shopping list.", "I don't see caviar on the shopping list."),
        ("Clear the list.", "Clear the shopping list, with its 2 items?"),
        ("What lists do I have?", "You have the shopping list."),
        ("Read my packing list.", "You have no packing list."),
        ("What's on my to-do list?", "The to-do list is empty."),
    ],
)
def test_replies_that_change_nothing(house, records, text, reply):
    house.say(SHOP)
    assert house.say(text) == reply
    assert stored(records) == {"shopping": ["milk", "eggs"]}


@pytest.mark.parametrize(
    "text",
    [
        "List the planets.",
        "Give me a list of Roman emperors.",
        "Who is on the most wanted list?",
        "We're out of time.",
        "Don't add jam to the shopping list.",
        "Should I put jam on the shopping list?",
        "I added jam to the shopping list yesterday.",
        "Remind me at five to put jam on the shopping list.",
        "And how are you?",
        "And tell me a joke.",
        "No, that's all.",
        "Is it going to be hard?",
    ],
)
def test_other_talk_leaves_the_list_alone(house, records, text):
    house.say(SHOP)
    house.say(text)
    assert stored(records) == {"shopping": ["milk", "eggs"]}
    assert house.by != "lists" or "list" in text.split()[-1]


def test_a_reply_is_ready_before_the_list_is_changed(house, records):
    decision = house.dialogue.decide(SHOP)
    assert decision.say == "Added milk and eggs to the shopping list."
    assert stored(records) == {}


def test_a_list_outlives_the_process_in_a_private_file(house, embedder, tmp_path):
    house.say(SHOP)
    assert json.loads((tmp_path / "lists.json").read_text())["version"] == 1
    assert (tmp_path / "lists.json").stat().st_mode & 0o077 == 0
    with closing(Records(tmp_path)) as later:
        assert (
            Household(embedder, records=later).say("Read the list.") == "The shopping list has milk and eggs."
        )


def test_two_processes_lose_nothing_of_each_other(house, records, embedder, tmp_path):
    with closing(Records(tmp_path)) as other:
        house.say(SHOP)
        Household(embedder, records=other).say("Add jam and milk to the shopping list.")
        house.say("And tea.")
    assert stored(records) == {"shopping": ["milk", "eggs", "jam", "tea"]}


def test_what_cannot_be_saved_is_refused_aloud(house, records, tmp_path):
    (tmp_path / "lists.json.partial").mkdir()
    assert house.say(SHOP).endswith("I couldn't save that, so nothing changed.")
    assert house.say(SHOP) == "I couldn't save that, so nothing changed."
    assert stored(records) == {}


def test_the_own_shopping_list_is_added_to_in_german(records):
    assert (
        Household(None, lang="de", records=records).say("Füge Milch zur Einkaufsliste hinzu.")
        == "Milch hinzugefügt"
    )
    assert stored(records) == {"shopping": ["Milch"]}


def test_a_caller_with_no_store_is_told_once(embedder):
    caller = Household(embedder, is_trusted=False)
    assert caller.say(SHOP).endswith("only until this conversation ends.")
    assert caller.say("And jam.") == "Added jam to the shopping list."


WORDS = "add remove move take off to from on the my a list lists shopping and , it milk of is if \ufffc ? 2"


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=10).map(" ".join))
def test_any_words_can_be_read(text):
    for request in (read_request(text, True), read_details(text)):
        assert not request or all(item.strip() for item in split_items(request.items))


def test_a_question_in_any_form_about_an_item_is_answered_about_it(house):
    house.say(SHOP)
    assert house.say("On the shopping list, did I put eggs?") == "Yes, the shopping list has eggs."
