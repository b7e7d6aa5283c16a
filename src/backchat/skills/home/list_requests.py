"""Reads English requests about the shopping list and other to-do lists."""

import re

from backchat.brain.brain import ToolCall
from backchat.skills.home.house import Entity, House, plain_words, singulars
from backchat.skills.home.meaning import (
    CHANGE_LIST,
    READ_LIST,
    Declined,
    HomeMeaning,
    ListChange,
    Undecided,
    Understood,
)
from backchat.skills.parsing.words import has, is_negated, is_question
from backchat.skills.wording import listed

# "My shopping list", "the list of things to do".
_LIST = (
    r"(?:the |my |our )?(?P<name>(?:(?!(?:to|on|onto|from|off|of|in|the|my)\b)[\w']+ |to do |to buy ){0,3}?)"
    r"lists?(?: (?:of|for) (?P<of>things to do|\w+))?"
)
_PUT = r"add|put|include|write(?: down)?|mark down|stick|jot down|place"
_TAKE = r"remove|delete|take|erase|drop|get rid off?|scratch"
_TICK = r"(?:check|cross|tick|mark)(?: off| out)?|complete"
_CHANGES: list[tuple[ListChange, re.Pattern[str]]] = [
    ("add", re.compile(rf"\b(?:{_PUT}) (?P<items>.+?) (?:to|on|onto|in|on to) {_LIST}")),
    ("add", re.compile(rf"^(?:(?:on|to|add to) ){_LIST}(?: (?:{_PUT}))? (?P<items>.+)")),
    ("add", re.compile(rf"\bneed (?P<items>.+?) (?:added|put) (?:to|on) {_LIST}")),
    ("remove", re.compile(rf"\b(?:{_TAKE}) (?P<items>.+?) (?:from|off of|off|on|of|out of) {_LIST}")),
    (
        "complete",
        re.compile(rf"\b(?:{_TICK}) (?P<items>.+?)(?: as \w+| done| off)? (?:off of|off|from|on) {_LIST}"),
    ),
]
_ASKED = re.compile(rf"(?:is|are|have|has) (?:there )?(?:any |some )?(?P<items>.+?) (?:on|in) {_LIST}")
_SAME_LIST = ({"shopping", "grocery", "grocerie", "buy"}, {"todo", "do", "task", "chore"})
# What has been taken for an item, and shows that the sentence was not understood.
_NO_ITEM = (
    r"^(?:it|that|them|those|this|items?|all)\b|\b(?:(?:some|every)thing|on my$|(?:remove|delete|add)\b)"
)
_USED_UP = re.compile(
    r"\b(?:out of|low on|no more) (?P<item>.+?) (?:so|and|add|put|(?:can|could|will|would) you)\b"
)
_READING = "read|tell|show|list the|go over|check|give|name|hear"
_ORDERS = {"add": "Add {} to", "remove": "Remove {} from", "complete": "Tick off {} on"}
# "And" joins these, where it would otherwise part two items.
_ONE_ITEM = "mac(?:aroni)? and cheese|half and half|salt and vinegar|fish and chips|sweet and sour"


def read_list_request(text: str, house: House, is_ours: bool) -> HomeMeaning | None:
    """`text` is tidy."""
    if is_negated(text):
        return Declined("Okay, I'll leave the list as it is.") if is_ours else None
    matches = [(change, match) for change, pattern in _CHANGES if (match := pattern.search(text))]
    change, match = matches[0] if matches and not is_question(text) else (None, None)
    mention = match or _ASKED.search(text) or re.search(rf"\b(?:the|my|our) {_LIST}", text)
    name = f"{mention['name']} {mention['of'] or ''}".strip() if mention else ""
    todos = _lists_called(name, house)
    if not is_ours and not (mention and name and (todos or has("shopping|grocery|to ?do", name))):
        return None
    if not todos:
        return Declined(
            f"I don't know of any {name} list." if name else "Home Assistant shares no list with me."
        )
    if change and match:
        return _change(change, match, todos)
    if not is_question(text) and has(f"{_PUT}|{_TAKE}|clear|empty|create|make|cancel|cross|update", text):
        return Declined(f"Tell me the item and the list, as in: add milk to the {todos[0].name}.")
    if not (is_ours or is_question(text) or has(_READING, text)):
        return None
    asked = _ASKED.match(text.removeprefix("do i ").removeprefix("do we "))
    item = {"item": asked["items"]} if asked else {}
    return Understood(tuple(ToolCall(READ_LIST, {"name": todo.id, **item}) for todo in todos[:2]))


def _change(change: ListChange, match: re.Match[str], todos: list[Entity]) -> HomeMeaning:
    said = match["items"]
    if said in ("it", "that", "them", "some") and (used_up := _USED_UP.search(match.string)):
        said = used_up["item"]
    if re.search(_NO_ITEM, said):
        return Declined(f"Tell me each item by name, as in: add milk to the {todos[0].name}.")
    # A task may well hold an "and", so only shopping is split.
    is_shopping = all(todo.words & _SAME_LIST[0] for todo in todos) and not has(_ONE_ITEM, said)
    items = [item.removeprefix("some ") for item in (said.split(" and ") if is_shopping else [said])]
    # There may be more to it, as in "remove milk from the list and add bread".
    is_all = not has(f"{_PUT}|{_TAKE}|removed|added", match.string[match.end() :])
    options = {
        " ".join(todo.names): Understood(
            (ToolCall(CHANGE_LIST, {"name": todo.id, "change": change, "items": items}),),
            f"{_ORDERS[change].format(listed(items))} the {todo.name}",
            is_sure=is_all,
        )
        for todo in todos
    }
    if len(todos) == 1:
        return next(iter(options.values()))
    return Undecided(f"Which list: {listed([todo.name for todo in todos], 'or')}?", options)


def _lists_called(name: str, house: House) -> list[Entity]:
    words = set(singulars(plain_words(name))) - {"to", "thing", "current"}
    if not words:
        return house.of_domain("todo")
    exact = [todo for todo in house.of_domain("todo") if words <= todo.words]
    kin = set().union(*(same for same in _SAME_LIST if words & same))
    return exact or [todo for todo in house.of_domain("todo") if todo.words & kin]
