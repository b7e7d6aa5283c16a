"""Strategies for property tests of parsers."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

_AWKWARD = [
    0,
    -1,
    1e-300,
    1e8,
    -1e8,
    1e300,
    10**30,
    float("nan"),
    float("inf"),
    "",
    "\ud800",
    "=1",
    None,
    True,
]
JSON = st.recursive(
    st.sampled_from(_AWKWARD) | st.floats(-20, 20) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


def examples(count=60):
    """They share the test's fixtures."""
    return settings(max_examples=count, suppress_health_check=list(HealthCheck))


def _places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _places(value[key], (*path, key))


def _with(value, path, new):
    """A copy with `new` at `path`, or with nothing there if it is `...`."""
    if not path:
        return new
    copy = value.copy()
    if (inner := _with(value[path[0]], path[1:], new)) is ...:
        del copy[path[0]]
    else:
        copy[path[0]] = inner
    return copy


def damaged(document):
    """A JSON document with one part, at any depth, replaced or missing."""
    places = st.sampled_from(list(_places(document))[1:])
    return st.builds(_with, st.just(document), places, JSON | st.just(...))


def in_pieces(data):
    cuts = st.lists(st.integers(0, len(data)), max_size=6).map(sorted)
    return cuts.map(lambda at: [data[a:b] for a, b in zip([0, *at], [*at, len(data)], strict=True)])
