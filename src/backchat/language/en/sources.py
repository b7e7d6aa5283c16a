"""The words that name a quotation's source."""

import re

_SOURCE = re.compile(r"^According to [^,]+, ")


def with_source(source: str, quotation: str) -> str:
    """`source` must hold no comma."""
    return f"According to {source}, {quotation}"


def without_source(reply: str) -> str:
    """As a brain is shown it. One that saw the words would put them before its own guesses."""
    return _SOURCE.sub("", reply)
