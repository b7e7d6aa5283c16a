"""How long a silence must be to end the turn. Every wait is a multiple of `--vad-silence`."""

from backchat.turns.events import Transcribed
from backchat.turns.words import ends_mid_thought, is_punctuated, words_of

_MID_THOUGHT = 5.0  # a search for the next word takes up to about a second
_DOUBTFUL = 1.8
_HABIT_MARGIN = 1.2
_HABIT_TURNS = 6
_NARRATING = 1.4  # added for someone who is explaining something, and so breathes between sentences
_REQUEST_MS, _NARRATION_MS = 4500, 8000  # few requests run past the first
_UNFINISHED_BELOW = 0.15  # Smart Turn's useful thresholds are far below one half


class Endpoint:
    """Learns how long this speaker pauses inside a turn."""

    def __init__(self, silence_ms: int, english: bool) -> None:
        self._silence_ms = silence_ms
        self._english = english
        self._longest_pauses_ms: list[int] = []
        self.longest_wait_ms = round(_MID_THOUGHT * silence_ms)

    def wait_ms(self, heard: Transcribed, talked_ms: int) -> int:
        if ends_mid_thought(heard.text, self._english):
            return self.longest_wait_ms
        if len(words_of(heard.text)) == 1 and talked_ms < 1000:
            return self._silence_ms  # an answer: "No."
        doubtful = not is_punctuated(heard.text) or (heard.finished or 1) < _UNFINISHED_BELOW
        return max(self.least_wait_ms(talked_ms), round(_DOUBTFUL * self._silence_ms) * doubtful)

    def least_wait_ms(self, talked_ms: int) -> int:
        """For more than one word, however finished they sound."""
        narrating = min(1, max(0, (talked_ms - _REQUEST_MS) / (_NARRATION_MS - _REQUEST_MS)))
        # The second longest, so that one hesitation does not slow the turns that follow it.
        habit_ms = sorted([0, 0, *self._longest_pauses_ms[-_HABIT_TURNS:]])[-2] * _HABIT_MARGIN
        return round(
            min(self.longest_wait_ms, max(self._silence_ms * (1 + _NARRATING * narrating), habit_ms))
        )

    def learn(self, longest_pause_ms: int) -> None:
        self._longest_pauses_ms = [*self._longest_pauses_ms[-_HABIT_TURNS:], longest_pause_ms]

    def unlearn(self) -> None:
        """The last turn was not over after all."""
        self._longest_pauses_ms.pop()
