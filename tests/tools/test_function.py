from dataclasses import dataclass
from datetime import date
from typing import Literal

import pytest

from backchat.errors import BackchatError
from backchat.tools.function import function_tool
from backchat.tools.tool import Effects


@dataclass
class Cup:
    size: Literal["small", "large"]


def order(cup: Cup, day: date, shots: int = 1, extras: list[str] = []):  # noqa: B006
    """Order a coffee."""
    return {"cup": cup, "weekday": day.weekday(), "shots": shots, "extras": extras}


def test_the_schema_comes_from_the_signature_and_the_call_is_confirmed_by_default():
    tool = function_tool(order)
    parameters = tool.schema.parameters
    assert (tool.schema.name, tool.schema.description, tool.effects) == (
        "order",
        "Order a coffee.",
        Effects.CONFIRMED,
    )
    assert parameters["required"] == ["cup", "day"]
    assert parameters["properties"]["shots"] == {"type": "integer", "default": 1}
    assert parameters["$defs"]["Cup"]["properties"]["size"]["enum"] == ["large", "small"]


def test_arguments_arrive_as_their_types():
    result = function_tool(order).run({"cup": {"size": "small"}, "day": "2027-01-04", "shots": "2"})
    assert result == '{"cup":{"size":"small"},"weekday":0,"shots":2,"extras":[]}'


@pytest.mark.parametrize("arguments", [{}, {"count": "many"}, {"count": 1, "force": True}])
def test_wrong_arguments_never_reach_the_function(arguments):
    def ring(count: int):
        pytest.fail("it was called")

    with pytest.raises(BackchatError, match="ring was given the wrong arguments"):
        function_tool(ring).run(arguments)


def test_an_async_function_is_awaited():
    rung = []

    async def ring():
        rung.append(True)

    assert (function_tool(ring).run({}), rung) == ("Done.", [True])


def test_a_function_that_a_brain_could_not_call_is_refused_at_once():
    def untyped(count): ...
    def variadic(*counts: int): ...

    for function, message in ((untyped, "needs a type for count"), (variadic, "must take counts by name")):
        with pytest.raises(BackchatError, match=message):
            function_tool(function)
