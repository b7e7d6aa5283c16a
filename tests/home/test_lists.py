"""The lists skill, with a real Home Assistant's lists behind it."""

import pytest

from backchat.hearing.embedding import Embedder
from backchat.household.records import Records
from backchat.models.store import Store
from tests.skills.household import Household


@pytest.fixture
def records():
    return Records()


@pytest.fixture
def house(hass, home, records):
    if items := shopping(hass):
        hass.call("todo.remove_item", "todo.shopping_list", item=list(items))
    return Household(Embedder(Store().fetch("minilm")), home=home, records=records)


def shopping(hass):
    answer = hass.post("/api/services/todo/get_items?return_response", entity_id="todo.shopping_list")
    return {
        item["summary"]: item["status"] for item in answer["service_response"]["todo.shopping_list"]["items"]
    }


def test_a_list_is_added_to_read_and_taken_from(hass, house, records):
    house.say("Add milk and eggs and jam to my grocery list.")
    assert house.say("Add eggs to the shopping list.") == "The Shopping list already has eggs."
    assert house.say("Take the egg off the list.") == "Removed eggs from the Shopping list."
    assert house.say("Cross off jam.") == "Crossed jam off the Shopping list."
    assert house.say("Remove caviar from the shopping list.") == "I don't see caviar on the Shopping list."
    assert house.say("What's on my shopping list?") == "The Shopping list has milk."
    assert shopping(hass) == {"milk": "needs_action", "jam": "completed"}
    assert not records.lists.contents.names


def test_the_shopping_list_is_changed_in_french(hass, home, house):
    french = Household(None, lang="fr", home=home)
    assert french.say("Ajoute du lait à ma liste de courses.").lower() == "lait ajouté"
    assert shopping(hass) == {"lait": "needs_action"}
    french.say("Coche le lait sur ma liste de courses.")
    assert shopping(hass) == {"lait": "completed"}


def test_undoing_takes_back_only_what_was_changed(hass, house):
    house.say("We're out of milk.")
    house.say("Add milk and tea to the shopping list.")
    house.say("Never mind.")
    assert list(shopping(hass)) == ["milk"]
    assert house.say("Clear the shopping list.") == "Clear the Shopping list?"
    house.say("Yes.")
    assert not shopping(hass)
    house.say("Undo that.")
    assert list(shopping(hass)) == ["milk"]


def test_a_list_that_home_assistant_lacks_is_kept_here(hass, house, records):
    house.say("Put batteries on the Costco list.")
    assert records.lists.contents.names == ["Costco"]
    assert not shopping(hass)
    assert house.say("What lists do I have?") == "You have the Shopping list and the Costco list."
