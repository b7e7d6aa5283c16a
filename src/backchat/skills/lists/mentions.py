"""Finds where an English sentence names a list, and puts a mark in that place."""

import re
from dataclasses import dataclass

MARK = "\ufffc"

_NOT_IN_NAME = (
    r"to|on|onto|from|off|of|in|into|for|the|my|our|an?|this|that|is|are|and|me|what|which|all|any|please|"
    r"read|show|check|clear|empty|delete|make|create|start|open|out|up|i|you|it|also|can|do|many|new|both|"
    r"remove|erase|find|display|tell|give|update|about|does|did|have|has|at|with|whats?|what's"
)
_WORD = rf"(?!(?:{_NOT_IN_NAME})\b)[\w'&-]+"
_BEFORE = rf"(?:to[ -](?:do|buy) |{_WORD} ){{0,3}}?"  # "the Costco list"
_AFTER = (  # "the list of things to do"
    r"(?!(?:to(?:day|morrow|night)|now|us|\w+day|next|items(?! to)|things(?! to))\b)"
    rf"(?:to[ -]do'?s?|{_WORD}(?: {_WORD}){{0,2}}?(?: to (?:do|buy|complete|accomplish))?)"
    rf"(?= (?:{_NOT_IN_NAME}|with|has|today|tomorrow)\b|\W*$|,)"
)
_KINDS = r"tasks|chores|to[ -]?do'?s"
_MENTION = re.compile(
    r"(?:\b(?P<owner>the|my|our|an?|this|that) )?(?P<new>(?:brand )?new )?"
    r"(?P<same>same )?"
    r"(?:(?:current|whole|entire|complete|full|own|specific|latest|last|recent|existing|saved|today'?s) )*"
    rf"(?:\b(?P<before>{_BEFORE})lists?\b(?:'s)?|(?P<cart>shopping) (?:cart|bag|basket)|"
    # "My chores" is a list too.
    rf"(?:(?<=my )|(?<=our ))(?P<kind>{_KINDS})\b(?! (?:{_WORD} )?lists?))"
    rf"(?: (?:of|for|called|named|titled) (?:my |the |our |pending )*(?P<after>{_AFTER})| (?P<to>to do)$)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Mention:
    name: str  # empty for "the list"
    is_mine: bool  # "my list"
    is_new: bool  # "a list"
    is_same: bool  # "the same list", which is how a list is referred to while an item is the nearer subject
    is_of_something: bool  # "a list of planets"
    has_two_names: bool  # "the shopping list for the party"


def marked(text: str) -> tuple[str, list[Mention]]:
    text, mentions = text.replace(MARK, " "), []

    def mark(match: re.Match[str]) -> str:
        owner = (match["owner"] or "").lower()
        before = (match["before"] or match["cart"] or match["kind"] or "").strip()
        after = match["after"] or match["to"] or ""
        is_verb = match.start() == 0 and not (owner or before or after) and match.end() < len(text)
        is_verb = is_verb or (
            match[0].lower() == "list" and text[: match.start()].endswith(("also ", "you "))
        )
        if is_verb:  # "List the planets."
            return match[0]
        is_new = bool(match["new"]) or owner in ("a", "an")
        is_mine, is_same = owner in ("my", "our"), bool(match["same"])
        mentions.append(
            Mention(before or after, is_mine, is_new, is_same, bool(after), bool(before and after))
        )
        return MARK

    has_any = re.search(f"list|shopping|{_KINDS}", text, re.IGNORECASE)
    return (_MENTION.sub(mark, text) if has_any else text), mentions
