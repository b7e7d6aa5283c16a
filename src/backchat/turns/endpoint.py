"""How long a silence must be to end the turn. Every wait is a multiple of `--vad-silence`."""

from backchat.turns.events import Transcribed
from backchat.turns.words import ends_mid_thought, is_punctuated, words_of

_MID_THOUGHT = 5.0  # a search for the next word takes up to about a second
_DOUBTFUL = 1.8
_HABIT_MARGIN = 2.0  # of what a pause had beyond the usual wait: the longer they are, the more they vary
_HABIT_TURNS = 6
# The most that a habit of pausing can earn. Whoever has talked at length has waited long for an answer, and
# loses nothing by an early one: if they go on, it is taken back.
_MOST_PATIENT, _AFTER_MONOLOGUE = 6.0, 2.4
_MONOLOGUE_MS = 15_000, 19_000
_NARRATING = 2.4  # for someone who is explaining something, and so breathes between sentences
_NARRATION_MS = 4500, 8000  # few requests run past the first
_UNFINISHED_BELOW = 0.15  # Smart Turn's useful thresholds are far below one half


class Endpoint:
    """Learns how long this speaker pauses inside a turn."""

    def __init__(self, silence_ms: int, english: bool) -> None:
        self._silence_ms = silence_ms
        self._english = english
        self._longest_pauses_ms: list[int] = []
        self.mid_thought_ms = round(_MID_THOUGHT * silence_ms)

    def wait_ms(self, heard: Transcribed, talked_ms: int, longest_pause_ms: int) -> int:
        """`talked_ms` and `longest_pause_ms` are of this turn so far."""
        if is_one_word(heard, talked_ms):
            least_ms = self._silence_ms  # an answer: "No."
        else:
            doubtful = not is_punctuated(heard.text) or (heard.finished or 1) < _UNFINISHED_BELOW
            doubt_ms = round(_DOUBTFUL * self._silence_ms) * doubtful
            least_ms = max(self.least_wait_ms(talked_ms, longest_pause_ms), doubt_ms)
        return max(least_ms, self.mid_thought_ms * ends_mid_thought(heard.text, self._english))

    def least_wait_ms(self, talked_ms: int, longest_pause_ms: int) -> int:
        """For more than one word, however finished they sound."""
        narrating = _between(talked_ms, _NARRATION_MS, 1, _NARRATING)
        most = _between(talked_ms, _MONOLOGUE_MS, _MOST_PATIENT, _AFTER_MONOLOGUE)
        # The second longest, so that one hesitation does not slow the turns that follow it.
        usual_ms = sorted([0, 0, *self._longest_pauses_ms[-_HABIT_TURNS:]])[-2]
        habit_ms = self._silence_ms + (max(usual_ms, longest_pause_ms) - self._silence_ms) * _HABIT_MARGIN
        return round(max(narrating * self._silence_ms, min(most * self._silence_ms, habit_ms)))

    def learn(self, longest_pause_ms: int) -> None:
        self._longest_pauses_ms = [*self._longest_pauses_ms[-_HABIT_TURNS:], longest_pause_ms]

    def unlearn(self) -> None:
        """The last turn was not over after all."""
        self._longest_pauses_ms.pop()


def is_one_word(heard: Transcribed, talked_ms: int) -> bool:
    return len(words_of(heard.text)) == 1 and talked_ms < 1000


def _between(talked_ms: int, span_ms: tuple[int, int], before: float, after: float) -> float:
    share = min(1, max(0, (talked_ms - span_ms[0]) / (span_ms[1] - span_ms[0])))
    return before + (after - before) * share
