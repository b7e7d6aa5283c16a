"""How the details in a fragment, such as "five minutes", are joined to the request before it."""

from collections.abc import Collection
from dataclasses import MISSING, Field, fields, is_dataclass, replace
from typing import Any


def merged(details: Any, earlier: Any, left_out: Collection[str] = ()) -> Any:
    """With each empty field filled from the `earlier` request, unless it is to be `left_out`."""
    if not is_dataclass(details) or type(details) is not type(earlier):
        return details
    gaps = [each.name for each in fields(details) if _is_empty(details, each) and each.name not in left_out]
    return _with(details, {name: getattr(earlier, name) for name in gaps})


def _is_empty(request: Any, field: Field[Any]) -> bool:
    empty = field.default if field.default_factory is MISSING else field.default_factory()
    return bool(getattr(request, field.name) == empty)


def _with(request: Any, values: dict[str, Any]) -> Any:
    return replace(request, **values)
