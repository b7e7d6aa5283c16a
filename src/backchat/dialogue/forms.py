"""A skill's request as a form, which a brain fills in when the skill's reader has failed.

The form is added to the user's own turn. A brain that was offered it as a tool would have to read the whole
conversation again, since tools are listed at its start.
"""

import json
import re
from dataclasses import fields
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import msgspec

from backchat.skills.parsing.words import tidy
from backchat.skills.skill import Skill


def form_for(skill: Skill[Any]) -> str:
    lines = [f"{name}: {_kind(hint)}; {about}" for name, (hint, about) in _described_fields(skill).items()]
    return (
        f"\n\n(Do not reply to that. Write it as one JSON object for the {skill.name} skill, with only "
        "those of these fields that the user gave. If it asks for something else, write {}.\n"
        + "\n".join(lines)
        + ")"
    )


def is_filled_in(text: str) -> bool:
    """Whether the brain has written enough: a whole object, or so much else that none will come."""
    return _object_in(text) is not None or ("{" not in text and len(text.split()) > 8)


def request_from(text: str, skill: Skill[Any], said: str) -> Any:
    """None unless the brain wrote such a request. A field that does not exist may hold what was meant."""
    hints = {name: hint for name, (hint, _) in _described_fields(skill).items()}
    given = {name: value for name, value in (_object_in(text) or {}).items() if value not in (None, "")}
    if not given or not skill.request_type or given.keys() - hints.keys():
        return None
    if not all(
        _rests_on(said, str(value), _described_fields(skill)[name][1]) for name, value in given.items()
    ):
        return None
    try:
        values = {name: msgspec.convert(value, hints[name], strict=False) for name, value in given.items()}
        return skill.request_type(**values)
    except (msgspec.ValidationError, TypeError, ValueError):
        return None


def _rests_on(said: str, value: str, description: str) -> bool:
    """A small brain that is at a loss copies the form's example, or makes up a number."""
    said, value = tidy(said), tidy(value)
    example = tidy(description.partition("such as")[2])
    said_numbers, numbers, example_numbers = (
        set(re.findall(r"\d+", text)) - {"1"} for text in (said, value, example)
    )
    copies_words = example and value == example and value not in said
    copies_numbers = numbers == example_numbers and not numbers <= said_numbers
    makes_up_numbers = said_numbers and numbers and said_numbers.isdisjoint(numbers)
    return not (copies_words or copies_numbers or makes_up_numbers)


def _object_in(text: str) -> dict[str, Any] | None:
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except ValueError:
        return None
    return found


def _described_fields(skill: Skill[Any]) -> dict[str, tuple[Any, str]]:
    """Each one's type and description."""
    assert skill.request_type
    hints = get_type_hints(skill.request_type, include_extras=True)
    annotated = (
        field.name for field in fields(skill.request_type) if get_origin(hints[field.name]) is Annotated
    )
    return {name: (get_args(hints[name])[0], str(get_args(hints[name])[1])) for name in annotated}


def _kind(hint: Any) -> str:
    return _kind_in_words(msgspec.inspect.type_info(hint))


def _kind_in_words(info: msgspec.inspect.Type) -> str:
    match info:
        case msgspec.inspect.UnionType(types=types):
            return " or ".join(_kind_in_words(each) for each in types if each != msgspec.inspect.NoneType())
        case msgspec.inspect.EnumType(cls=enum):
            return "one of " + ", ".join(str(member.value) for member in enum if member.value != "")
        case msgspec.inspect.LiteralType(values=values):
            return "one of " + ", ".join(str(value) for value in values if value != "")
        case msgspec.inspect.CollectionType(item_type=item_type):
            return f"a list, each {_kind_in_words(item_type)}"
        case msgspec.inspect.BoolType():
            return "true or false"
        case msgspec.inspect.IntType() | msgspec.inspect.FloatType():
            return "a number"
    return "text"
