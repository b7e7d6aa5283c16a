"""Plans what to do about a list. It is the same for Backchat's own lists and for Home Assistant's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.lists import names
from backchat.skills.lists.items import is_chore, is_goods, matching, quoted, split_items
from backchat.skills.lists.keepers import Keepers, KeptList, OwnList
from backchat.skills.lists.requests import NEED_ITEMS, ListRequest, is_items, read_details, read_request
from backchat.skills.lists.tools import ADD, CLEAR, READ, REMOVE, ListTools, undo_of
from backchat.skills.parsing.names import key_of, stems
from backchat.skills.skill import Action, Answer, Link, Plan, Question, Refusal, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings
from backchat.skills.tooling import results_of
from backchat.skills.wording import listed, sentence

_ORDERS = {"add": "Add {} to", "remove": "Remove {} from", "tick": "Cross {} off", "find": "Look for {} on"}
_WHAT = {"add": "What shall I add to", "remove": "What shall I take off", "tick": "What shall I cross off"}
_MOST_CHOICES = 4  # more cannot be held in mind when they are read out


def make(surroundings: Surroundings) -> Skill[Any] | None:
    if surroundings.settings.lang == "en":
        return ListsSkill(surroundings)
    from backchat.skills.lists.translated import make_translated

    return make_translated(surroundings)


class ListsSkill(Skill[ListRequest]):
    name = "lists"
    ability = "keep lists"
    request_type = ListRequest

    def __init__(self, surroundings: Surroundings) -> None:
        self._keepers = Keepers(surroundings.records.lists, surroundings.home)
        self._tools = ListTools(self._keepers, surroundings.records.are_saved)
        self.tools = self._tools.tools

    def read(self, sentence: Sentence) -> ListRequest | None:
        return read_request(sentence.text, sentence.is_meant)

    def read_fragment(self, fragment: Sentence, earlier: ListRequest) -> ListRequest | None:
        details = read_details(fragment.text)
        if fragment.link is Link.ANSWER and not (details and (details.name or details.verb)):
            return self._answer(fragment.text, earlier)
        if not details or details.verb:
            is_whole = details and (details.items or details.verb not in NEED_ITEMS)
            return details if is_whole else None
        if fragment.link is Link.NONE or earlier.verb in ("lists", "clear", "delete"):
            is_a_list_to_read = earlier.verb == "lists" and details.name and not details.items
            return replace(details, verb="read") if is_a_list_to_read else None
        if not details.items:
            return details
        items = split_items(details.items)
        is_known = all(
            is_goods(item) or is_chore(item) or " " not in re.sub("^an? ", "", item) for item in items
        )
        is_guess = not is_known or (fragment.text.endswith("?") and not all(map(is_goods, items)))
        if fragment.link is Link.CORRECTION and earlier.verb in _WHAT:
            items, is_sure = _corrected(split_items(earlier.items), items)
            return replace(details, items=quoted(items), is_guess=is_guess or not is_sure)
        if earlier.verb in NEED_ITEMS:
            return replace(details, is_guess=is_guess)
        return replace(details, verb="add", is_guess=is_guess or earlier.verb != "create")

    def in_context(self, request: ListRequest, earlier: ListRequest) -> ListRequest:
        """Straight after "start a packing list", "add sun cream" is for that list."""
        is_new = earlier.verb == "create" and request.verb == "add" and not request.name
        return replace(request, name=earlier.name) if is_new else request

    def plan(self, request: ListRequest) -> Plan | None:
        if request.verb == "lists":
            titles = list(dict.fromkeys(each.title for each in self._keepers.lists()))
            return Answer(
                f"You have {listed(titles)}." if titles else self._keepers.trouble or "You have no lists yet."
            )
        kept = self._list_for(request) if request.verb else None
        if not isinstance(kept, KeptList):
            return kept
        request = replace(request, name=kept.id, needs_list=False)
        plan = self._plan_on(kept, request)
        if not (request.then and isinstance(plan, Action)):
            return plan
        second = self.plan(replace(request.then, name=request.then.name or kept.id))
        if not isinstance(second, Action):
            return second if isinstance(second, Refusal) else Refusal("Tell me those changes one at a time.")
        return replace(
            second,
            summary=f"{plan.summary}, and {second.summary[0].lower()}{second.summary[1:]}",
            calls=(*plan.calls, *second.calls),
            undo=(*second.undo, *plan.undo),
            is_guess=plan.is_guess or second.is_guess,
        )

    def rehearse(self, calls: Sequence[ToolCall]) -> Sequence[str] | None:
        are_own = all(self._is_own(call.arguments.get("list", "")) for call in calls)
        if not are_own or self._keepers.store.may_not_save:
            return None
        return results_of(calls, self._tools.on_copy().tools)

    def vocabulary(self) -> Sequence[str]:
        return [
            "shopping list",
            "to-do list",
            *(each.title.removeprefix("the ") for each in self._keepers.lists()),
        ]

    def _is_own(self, name: str) -> bool:
        return not name.startswith("todo.") and all(
            isinstance(each, OwnList) for each in names.called(name, self._keepers.lists())
        )

    def _answer(self, text: str, earlier: ListRequest) -> ListRequest | None:
        """To "Which list?" or "What shall I add?"."""
        words = text.strip(" .!")
        whole = read_request(text, is_meant=False)
        if not is_items(words) or (whole and whole.name and whole.verb in _WHAT and whole.items):
            return None  # a request of its own, such as "put jam on the shopping list", is no item
        if earlier.name:
            return ListRequest(items=words)
        name = words.removeprefix("The ").removeprefix("the ").removeprefix("Call it ").removesuffix(" one")
        return ListRequest(name=name, is_guess=earlier.verb != "create")

    def _list_for(self, request: ListRequest) -> KeptList | Plan | None:
        lists = self._keepers.lists()
        if not request.name:
            return self._unnamed(request, lists)
        found = names.called(request.name, lists)
        if len(found) > 1:
            return _which_list(request, found)
        if found:
            return found[0]
        if request.needs_list:
            return None
        usual = names.usual_name(request.name)
        is_usual = usual in (names.SHOPPING, names.TO_DO)
        known = [*(each.names[0] for each in lists), names.SHOPPING]
        if not is_usual and request.verb != "create" and (near := names.sounding_like(request.name, known)):
            words = f"Do you mean the {names.bare(near)} list?"
            return Question(words, if_yes=replace(request, name=near), settled=replace(request, name=""))
        try:
            new = self._tools.find(request.name)
        except BackchatError as error:
            return Refusal(str(error))
        return (
            new
            if is_usual or request.verb in ("add", "create")
            else Answer(f"You have no {request.name} list.")
        )

    def _unnamed(self, request: ListRequest, lists: Sequence[KeptList]) -> KeptList | Plan | None:
        if request.verb == "create":
            return Question("What shall I call the list?")
        items = split_items(request.items) if request.items else []
        holding = [each for each in lists if any(matching(each.known_items() or (), item) for item in items)]
        if request.verb != "add" and holding:
            return holding[0] if len(holding) == 1 else _which_list(request, holding)
        if request.needs_list and (items or not lists):
            return None
        if request.verb == "add" and items:
            if all(map(is_goods, items)):
                return self._list_for(replace(request, name=names.SHOPPING))
            if is_chore(items[0]):
                return self._list_for(replace(request, name=names.TO_DO))
        # An own list that lacks the item, or is empty, is not the one that is meant.
        likely = [
            each
            for each in lists
            if request.verb == "add" or each.known_items() is None or (each.known_items() and not items)
        ]
        if len(likely) > 1:
            return _which_list(request, likely)
        if likely or len(lists) == 1:
            return (likely or lists)[0]
        if lists and items:
            return Refusal(f"I don't see {listed(items, 'or')} on any list.")
        return self._list_for(replace(request, name=names.SHOPPING, needs_list=False))

    def _plan_on(self, kept: KeptList, request: ListRequest) -> Plan:
        verb, title, known = request.verb, kept.title, kept.known_items()
        the_list = Subject(title, only_for=self.name)
        items = _items_for(kept, request.items)
        if asked := [text for text in known or () if stems(key_of(text)) <= stems(key_of(request.words))]:
            verb, items = "find", asked
        settled = ListRequest(verb, quoted(items), kept.id)
        if verb in _WHAT and not items:
            return Question(f"{_WHAT[verb]} {title}?", subjects=[the_list], settled=settled)
        if verb in ("clear", "delete"):
            if known == [] and (verb == "clear" or not kept.exists):
                return Answer(sentence(f"{title} is already empty"), subjects=[the_list])
            call = ToolCall(CLEAR, {"list": kept.id, "delete": verb == "delete"})
            return Action(
                f"{verb.capitalize()} {title}",
                [call],
                undo=[undo_of(call)],
                subjects=[the_list],
                settled=settled,
            )
        if verb in ("read", "count") or (verb == "find" and not items):
            call = ToolCall(READ, {"list": kept.id, "count": True} if verb == "count" else {"list": kept.id})
            return Action(f"Read {title}", [call], subjects=[the_list], settled=settled)
        subjects = _subjects(kept, items) if items else [the_list]
        if verb in ("remove", "tick") and (obstacle := _obstacle(request, items, known, title)):
            return replace(obstacle, subjects=subjects, settled=settled)
        summary = (
            f"{_ORDERS.get(verb, 'Add {} to').replace('{}', listed(items))} {title}"
            if items
            else f"Start {title}"
        )
        tool = {"remove": REMOVE, "tick": REMOVE, "find": READ}.get(verb, ADD)
        call = ToolCall(tool, {"list": kept.id, "items": items} | ({"done": True} if verb == "tick" else {}))
        undo = [] if tool == READ else [undo_of(call)]
        return Action(
            summary, [call], undo=undo, is_guess=request.is_guess, subjects=subjects, settled=settled
        )


def _subjects(kept: KeptList, items: Sequence[str]) -> list[Subject]:
    """After "add milk", "remove it" means the milk and "read it" the list."""
    known = kept.known_items() or ()
    as_listed = [next((known[at] for at in matching(known, item)), item) for item in items]
    words = (f"{quoted(as_listed)} on {kept.title}", kept.title.replace("the", "the same", 1))
    return [Subject(each, only_for=ListsSkill.name) for each in words]


def _corrected(old: Sequence[str], new: Sequence[str]) -> tuple[list[str], bool]:
    """The items after "no, two bags of rice", and whether it is sure which of them was meant."""
    if len(new) >= len(old):
        return list(new), True
    kept = [item for item in old if not any(key_of(item) & key_of(other) for other in new)]
    is_sure = len(kept) == len(old) - len(new)
    return [*(kept if is_sure else old[: -len(new)]), *new], is_sure


def _items_for(kept: KeptList, said: str) -> list[str]:
    """An item that is on the list stays whole, whatever "and" it holds."""
    if not said.strip(" ,"):
        return []
    if "“" not in said and key_of(said) in map(key_of, kept.known_items() or ()):
        return [said]
    return split_items(said, names.holds_tasks(kept))


def _obstacle(
    request: ListRequest, items: Sequence[str], known: Sequence[str] | None, title: str
) -> Plan | None:
    """Why the items cannot be taken off as they were named."""
    if known is None:
        return None  # the call will find out
    found = [[known[at] for at in matching(known, item)] for item in items]
    if not any(found):
        outcome = ", so I changed nothing" if request.then else ""
        return Refusal(f"I don't see {listed(items, 'or')} on {title}{outcome}.")
    for at, texts in enumerate(found):
        if len(set(map(key_of, texts))) > 1:

            def picking(chosen: Sequence[str], at: int = at) -> ListRequest:
                return replace(request, items=quoted([*items[:at], *chosen, *items[at + 1 :]]))

            choices = {text: picking([text]) for text in texts}
            return Question(f"Which: {listed(texts[:_MOST_CHOICES], 'or')}?", choices, if_all=picking(texts))
    return None


def _which_list(request: ListRequest, lists: Sequence[KeptList]) -> Question:
    choices = {each.title: replace(request, name=each.id) for each in lists}
    spoken = [names.bare(each.names[0]) for each in lists]
    words = f"Which list: {listed(spoken, 'or')}?" if len(lists) <= _MOST_CHOICES else "Which list?"
    return Question(words, choices, settled=replace(request, name=""))
