"""The one rule for control characters. Text from outside must not drive a terminal, a wire or a model."""

import re

# C0 and C1 controls, Unicode's own line breaks, overrides of the writing direction, and lone surrogates,
# which no encoder takes. Joiners and direction marks stay: Persian, Hindi and emoji need them.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, replacement: str = "") -> str:
    """`text` with `replacement` for each control character. Newlines and tabs stay."""
    return _CONTROL.sub(replacement, text)


def printable_line(text: str) -> str:
    """`text` with a space for each control character, newline and tab."""
    return printable(text, " ").replace("\n", " ").replace("\t", " ")
