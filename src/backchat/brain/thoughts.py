"""A thought whose opening tag the chat template wrote.

The templates of some reasoning models end in `<think>`. The reply then starts inside a thought, with no tag
to show it. That has to be known before the first word, which would otherwise be spoken.
"""

import re

_NAME = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_OPENER = re.compile(rf"[<\[\u25c1]{_NAME}[>\]\u25b7]", re.IGNORECASE)
_CLOSER = re.compile(rf"[<\[\u25c1]/{_NAME}[>\]\u25b7]", re.IGNORECASE)
_OPENER_AT_END = re.compile(rf"({_OPENER.pattern})\s*\Z", re.IGNORECASE)


def closer_for(prompt: str) -> str | None:
    """The tag that closes the thought in which the prompt ends, if it ends in one."""
    if not (match := _OPENER_AT_END.search(prompt)):
        return None
    opener = match[1]
    return f"{opener[0]}/{opener[1:]}"


class OpeningThought:
    """Removes such a thought from one reply's text. Unless one `is_expected`, it holds nothing back."""

    def __init__(self, is_expected: bool) -> None:
        self.is_open = is_expected
        self._text = ""

    def answer_in(self, piece: str) -> str:
        """The part of the next piece that lies after the thought."""
        self._text += piece
        if not self.is_open:
            return piece
        if not (closer := _CLOSER.search(self._text)):
            return ""
        self.is_open = False
        return self._text[closer.end() :].lstrip()

    def dismiss(self) -> str:
        """There is no such thought after all. Returns what was held back."""
        held = self._text if self.is_open else ""
        self.is_open = False
        return held

    @property
    def was_seen(self) -> bool:
        """Whether the text closed a thought that it had not opened."""
        closer = _CLOSER.search(self._text)
        return closer is not None and not _OPENER.search(self._text, 0, closer.start())
