"""Lists in other languages than English, read and worded by Home Assistant's grammars. One item at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from hassil.intents import TextSlotList

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.language.words import words_of
from backchat.skills.grammar import Grammar, load_grammar
from backchat.skills.lists.keepers import Keepers
from backchat.skills.lists.names import SHOPPING
from backchat.skills.lists.tools import ADD, REMOVE, ListTools
from backchat.skills.skill import Action, Plan, Sentence, Skill
from backchat.skills.surroundings import Surroundings
from backchat.skills.tooling import typed_tool
from backchat.tools.tool import Effects

CHANGE = "lists.change"
_TOOLS = {
    "HassListAddItem": ADD,
    "HassShoppingListAddItem": ADD,
    "HassListRemoveItem": REMOVE,
    "HassListCompleteItem": REMOVE,
    "HassShoppingListCompleteItem": REMOVE,
}
_HOME_SHOPPING_LIST = "todo.shopping_list"  # its name is in the home's language, but its id is always this


class _Change(msgspec.Struct, frozen=True):
    item: str
    list: str = SHOPPING
    intent: str = "HassListAddItem"
    response: str = "item_added"  # which of the intent's replies to give


@dataclass(frozen=True)
class _Request:
    said: str
    change: _Change


def make_translated(surroundings: Surroundings) -> "TranslatedLists | None":
    """The grammars have no words to say that a list is not saved, so then there is none but the home's."""
    if not (surroundings.records.are_saved or surroundings.home):
        return None
    grammar = load_grammar(surroundings.settings.lang, frozenset(_TOOLS))
    return TranslatedLists(surroundings, grammar) if grammar else None


class TranslatedLists(Skill[_Request]):
    name = "lists"

    def __init__(self, surroundings: Surroundings, grammar: Grammar) -> None:
        self._grammar, self._are_saved = grammar, surroundings.records.are_saved
        self._keepers = Keepers(surroundings.records.lists, surroundings.home)
        self._runs = {tool.schema.name: tool.run for tool in ListTools(self._keepers, True).tools if tool.run}
        self.tools = [typed_tool(CHANGE, "Add an item to a list.", _Change, self._change, Effects.ALLOWED)]

    def read(self, sentence: Sentence) -> _Request | None:
        lists = self._keepers.lists()
        names = [
            (" ".join(words_of(name)), each.id, {"domain": "todo"}) for each in lists for name in each.names
        ]
        match = self._grammar.best(
            sentence.text, {"name": TextSlotList.from_tuples(names, allow_template=False)}
        )
        if not match or "item" not in match.entities:
            return None
        if named := match.entities.get("name"):
            name = str(named.value)
        elif any(each.id == _HOME_SHOPPING_LIST for each in lists):
            name = _HOME_SHOPPING_LIST
        elif self._are_saved:
            name = SHOPPING
        else:
            return None
        item = str(match.entities["item"].value).strip()
        return _Request(sentence.text, _Change(item, name, match.intent.name, match.response or ""))

    def plan(self, request: _Request) -> Plan:
        return Action(request.said.rstrip(".!?"), [ToolCall(CHANGE, msgspec.structs.asdict(request.change))])

    def vocabulary(self) -> Sequence[str]:
        return [each.names[0] for each in self._keepers.lists()]

    def _change(self, change: _Change) -> str:
        arguments = {"list": change.list, "items": [change.item], "done": "Complete" in change.intent}
        try:
            self._runs[_TOOLS.get(change.intent, ADD)](arguments)
        except BackchatError as error:
            raise type(error)(self._grammar.error("handle_error") or str(error)) from None
        return self._grammar.response(change.intent, change.response, slots={"item": change.item})
