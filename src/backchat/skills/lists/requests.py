"""Reads English requests about lists.

An item is stored as it was said, so the sentence is not tidied. The words that name a list are first replaced
by a mark, and `patterns.py` is written around that mark.
"""

import re
from dataclasses import dataclass, replace
from typing import Annotated

from backchat.skills.lists import patterns
from backchat.skills.lists.items import is_chore, is_goods, split_items
from backchat.skills.lists.loose import loose_change
from backchat.skills.lists.mentions import MARK, Mention, marked
from backchat.skills.lists.names import SHOPPING, TO_DO, usual_name
from backchat.skills.lists.patterns import Verb
from backchat.skills.parsing.words import as_dictated, has, is_negated, is_question, is_report

NEED_ITEMS = ("add", "remove", "tick", "find")
_ASKING = r"what|which|tell|read|hear|know|see|whether|if(?! (?:not|it|they|you))|(?:did|do|have) (?:i|we)"
_MOST_ITEM_WORDS = 6  # of an item that stands alone; more is a remark


@dataclass(frozen=True)
class ListRequest:
    verb: Annotated[Verb, "what to do"] = ""
    items: Annotated[str, "the items, parted by commas"] = ""
    name: Annotated[str, "the list's name, such as shopping"] = ""
    then: "ListRequest | None" = None  # as in "take off milk and add bread"
    words: str = ""  # of a question in no known form, which may be about one item
    is_guess: bool = False
    needs_list: bool = False  # the words may be about something else, unless the list or the item is there


def read_request(said: str, is_meant: bool) -> ListRequest | None:
    if not is_meant and not patterns.CLUES.search(said):
        return None
    text, mentions = marked(as_dictated(said).removesuffix(" for me"))
    if not mentions:
        return _without_a_list(text, is_meant)
    if patterns.ITEM_FOR_LIST.search(text):
        return None
    if move := patterns.MOVE.fullmatch(text):
        arrival = ListRequest("add", move["items"], mentions[1].name)
        return ListRequest("remove", move["items"], mentions[0].name, then=arrival)
    text, has_dropped_one = patterns.FIRST_OF_TWO.subn("", text, count=1)
    mention = mentions[1] if has_dropped_one and mentions[1].name else mentions[0]
    if mention.is_new and patterns.NEW_LIST.fullmatch(text):
        text = f"start {MARK}"
    request = _replacement(text) or _changed(text)
    if request and request.verb == "delete" and mention.is_same:
        return None
    if not request and patterns.WHICH_LISTS.search(said):
        return ListRequest("lists") if is_meant or has("i|we|my|our", said.lower()) else None
    # The dialogue tries a list in place of any "it", so only the user's own words are read loosely.
    is_own_words = not mention.is_same and "“" not in text
    if is_own_words and (not request or (request.verb in NEED_ITEMS and not request.items)):
        request = _loosely(text, mention) or request
    request = request or _looked_at(text, is_meant or (is_own_words and _is_usual(mention)))
    if not request or (request.verb == "create" and mention.has_two_names):
        return None  # "Make a shopping list for a lasagne" asks for ideas.
    return replace(
        request,
        name=mention.name,
        is_guess=request.is_guess or mention.has_two_names,
        needs_list=not _is_ours(mention, request.verb, is_meant),
    )


def _is_ours(mention: Mention, verb: Verb, is_meant: bool) -> bool:
    """ "Make a list of the planets" and "what's on the bestseller list" are for the brain."""
    if has(patterns.NOT_OURS, mention.name.lower()):
        return False
    if mention.is_mine or _is_usual(mention) or verb == "add":
        return True
    if verb == "create":
        return is_meant or not mention.is_of_something
    return is_meant and (not mention.name or verb not in ("read", "find", "count"))


def _is_usual(mention: Mention) -> bool:
    return usual_name(mention.name) in (SHOPPING, TO_DO) and not mention.is_new


def _loosely(text: str, mention: Mention) -> ListRequest | None:
    """A question changes nothing, unless it goes on to an order such as "if not, add it"."""
    is_asking = _opens_as_question(text) or has(_ASKING, text.lower())
    is_ordered = has("(?:add|put) (?:it|them)", text.lower())
    if (is_asking and not is_ordered) or not (mention.is_mine or _is_usual(mention) or not mention.name):
        return None
    change = None if patterns.READS.fullmatch(text) else loose_change(text)
    if not change and (directed := patterns.DIRECTED.fullmatch(text)) and is_items(directed["items"]):
        change = "add" if directed["onto"] else "remove", directed["items"]
    return ListRequest(*change, is_guess=change[0] != "clear") if change else None


def read_details(said: str) -> ListRequest | None:
    """Of a fragment such as "take off the eggs", "what's on the list", "the Costco list" or "eggs"."""
    said = patterns.THERE.sub("the list", said)
    text, mentions = marked(as_dictated(said).removesuffix(" for me"))
    if patterns.WHAT_ELSE.fullmatch(text):
        return ListRequest("read")
    if not mentions:
        request = _bare_change(text) or _replacement(text) or _wanted(text)
        return request or (ListRequest(items=text) if is_items(text) else None)
    bare = patterns.ITEMS_ON_LIST.fullmatch(text)
    if bare and not _changed(text) and (not bare["items"] or is_items(bare["items"])):
        return ListRequest(items=bare["items"] or "", name=mentions[0].name)
    request = read_request(said, is_meant=False)
    return replace(request, needs_list=False) if request and not request.name else None


def is_items(text: str) -> bool:
    """Whether it could be nothing but the names of things or of tasks."""
    items = split_items(text) if re.search(r"[^\W\d]", text) else []
    # A task has a verb of its own, which may be "do".
    named = [item.partition(" ")[2] if is_chore(item) else item for item in items]
    return bool(items) and not any(
        has(patterns.CLAUSE, item.lower())
        or len(item.split()) > _MOST_ITEM_WORDS
        or patterns.NO_ITEM.fullmatch(item)
        for item in named
    )


def _changed(text: str) -> ListRequest | None:
    condition = patterns.IF_MISSING.search(text, text.find(MARK))
    if condition and has("add|put", condition[0].lower()) and (asked := _found(text[: condition.start()])):
        return replace(asked, verb="add")  # "Is milk on the list? If not, add it."
    if (that := patterns.ADD_THAT.fullmatch(text)) and (wanted := _wanted(that["before"], is_sure=True)):
        return wanted
    if _opens_as_question(text):
        return None
    if (first := patterns.LIST_FIRST.fullmatch(text)) and (request := _bare_change(first["rest"])):
        return request
    matches = [(verb, match) for verb, pattern in patterns.CHANGES if (match := pattern.search(text))]
    if not matches:
        return None
    # "Add take out the bins to the list" holds two verbs, and the first is the request's.
    verb, match = min(matches, key=lambda each: each[1].start())
    start, end = text[: match.start()], match["rest"].strip(" ,;.")
    items = _named(match.groupdict().get("items") or "")
    if (
        is_negated(start.lower())
        or has(patterns.NO_ORDER, start.lower())
        or patterns.NOT_AN_ITEM.match(items)
    ):
        return None
    if verb != "add" and (
        joint := patterns.SECOND_CHANGE.search(items)
    ):  # "remove milk and add eggs to the list"
        return ListRequest(verb, items[: joint.start()], then=_bare_change(items[joint.end() :]))
    then = _bare_change(re.sub(r"^(?:(?:and|then|also|but) )+", "", end, flags=re.IGNORECASE))
    is_more = patterns.WHEN.fullmatch(end) or (end.startswith("and ") and is_items(end[4:]))
    if verb == "add" and items and is_more and not then:
        items, end = f"{items} {end}", ""
    is_explained = patterns.HARMLESS_START.fullmatch(start) and (then or patterns.HARMLESS_END.fullmatch(end))
    return ListRequest(verb, items, then=then, is_guess=not is_explained)


def _replacement(text: str) -> ListRequest | None:
    match = patterns.REPLACE.fullmatch(text)
    if not (match and is_items(match["items"]) and is_items(match["new"])):
        return None
    return ListRequest("remove", match["items"], then=ListRequest("add", match["new"]), needs_list=True)


def _opens_as_question(text: str) -> bool:
    return is_question(re.split("[ ']", text.lower())[0])


def _bare_change(text: str) -> ListRequest | None:
    text = patterns.REASON.sub("", text)
    first, *second = patterns.SECOND_CHANGE.split(text, maxsplit=1)
    then = _bare_change(second[0]) if second else None
    for verb, pattern in patterns.BARE_CHANGES:
        if (match := pattern.fullmatch(first)) and is_items(match["items"]) and (then or not second):
            return ListRequest(verb, match["items"], then=then)
    return None


def _without_a_list(text: str, is_meant: bool) -> ListRequest | None:
    for name, pattern in patterns.NAMELESS_READS.items():
        if pattern.search(text):
            return ListRequest("read", name=name, needs_list=not is_meant and name == TO_DO)
    if (
        (asked := patterns.NEED_ANY.fullmatch(text))
        and _are_goods(asked["items"])
        and not has("an?", asked["items"])
    ):
        return ListRequest("find", asked["items"], SHOPPING, needs_list=not is_meant)
    if task := patterns.NEW_TASK.fullmatch(text):
        return ListRequest("add", task["items"], TO_DO)
    that = patterns.ADD_THAT.fullmatch(text)
    if wanted := _wanted(that["before"] if that else text, is_sure=bool(that)):
        return replace(wanted, name=SHOPPING)
    request = _bare_change(text)
    if request and request.verb == "add":
        is_for_a_list = not has("to|into|in|on|up|together|bit|pinch", request.items.lower())
        return request if is_for_a_list and (is_meant or _are_goods(request.items)) else None
    is_plain = has("cross|tick", text.lower().partition(" ")[0])
    is_report = has("i|we", text.lower().partition(" ")[0].partition("'")[0])
    return request and replace(
        request, is_guess=is_report, needs_list=is_report or not (is_meant or is_plain)
    )


def _wanted(text: str, is_sure: bool = False) -> ListRequest | None:
    """ "We're out of soap." `is_sure` if the rest of the sentence says to add it."""
    used_up = patterns.USED_UP.fullmatch(text)
    match = used_up or patterns.NEEDED.fullmatch(text)
    items = match["items"] if match else text
    if not (match or is_sure) or not is_items(items) or has("order|reorder", items.lower()):
        return None
    if is_sure or (_are_goods(items) and (used_up or text.lower().startswith("we"))):
        return ListRequest("add", items)
    # "I need coffee" may be a sigh, and "we're out of tahini" is only probably about shopping.
    is_likely = _are_goods(items) and not has("an?|the|my", items.lower().partition(" ")[0])
    is_likely = is_likely or (
        used_up is not None and has("out of|low on", text) and not has(patterns.NOT_FOR_SALE, items)
    )
    return ListRequest("add", items, is_guess=True) if is_likely else None


def _are_goods(items: str) -> bool:
    return all(map(is_goods, split_items(items)))


def _looked_at(text: str, is_meant: bool) -> ListRequest | None:
    if patterns.HOW_MANY.fullmatch(text):
        return ListRequest("count")
    if patterns.READS.fullmatch(text):
        return ListRequest("read")
    if found := _found(text):
        return found
    is_for_a_change = has(patterns.ANY_CHANGE, text.lower()) or is_report(text.lower())
    is_asking = _opens_as_question(text) or has(_ASKING, text.lower())
    if not is_meant or (is_for_a_change and not is_asking):
        return None
    return ListRequest("read", words=text)


def _found(text: str) -> ListRequest | None:
    match = next(filter(None, (pattern.search(text) for pattern in patterns.FINDS)), None)
    if not match:
        return None
    items = _named(match["items"])
    return ListRequest("find", items) if items else ListRequest("read")


def _named(items: str) -> str:
    return "" if patterns.NO_ITEM.fullmatch(items) else patterns.UNLESS_THERE.sub("", items).strip(" ,")
