"""An end-of-turn policy from the last word and the speaker's habit. Waits scale with `--vad-silence`."""

from backchat.language import Language
from backchat.language.punctuation import ends_sentence
from backchat.language.words import words_of
from backchat.turns.events import Transcribed
from backchat.turns.turn import PauseHeard, Turn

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
_SECOND_LOOK_BELOW_MS = 500  # a longer wait is not for want of a full stop
# No English sentence ends on these, whatever mark the transcriber puts after them.
_NEVER_LAST = frozenset(
    "a an the and or but because if than my your our their its of whose although unless whether "  # noqa: SIM905
    "i'm i'd i'll i've we're we'd we'll you're they're let's what's where's who's how's very every "
    "into".split()
)
# These end only questions and a few set phrases: "What is it for?", "I'd like to."
_SELDOM_LAST = frozenset(
    "to for with at from by about as i we they is are was were am have has had can could would should will "  # noqa: SIM905
    "some any like get want need when where which".split()
)


class Endpoint:
    """Learns how long this speaker pauses inside a turn."""

    def __init__(self, silence_ms: int, language: Language) -> None:
        self._silence_ms = silence_ms
        self._language = language
        self._longest_pauses_ms: list[int] = []

    def wait_ms(self, heard: Transcribed, turn: Turn) -> int:
        wait_ms = self._silence_ms
        if not _is_one_word(heard, turn):
            wait_ms = self.least_wait_ms(turn)
            if not ends_sentence(heard.text) or (heard.finished or 1) < _UNFINISHED_BELOW:
                wait_ms = max(wait_ms, round(_DOUBTFUL * self._silence_ms))
        if self.is_mid_thought(heard):
            wait_ms = max(wait_ms, round(_MID_THOUGHT * self._silence_ms))
        return wait_ms

    def least_wait_ms(self, turn: Turn) -> int:
        narrating = _between(turn.talked_ms, _NARRATION_MS, 1, _NARRATING)
        most = _between(turn.talked_ms, _MONOLOGUE_MS, _MOST_PATIENT, _AFTER_MONOLOGUE)
        # The second longest, so that one hesitation does not slow the turns that follow it.
        usual_ms = sorted([0, 0, *self._longest_pauses_ms[-_HABIT_TURNS:]])[-2]
        habit_ms = (
            self._silence_ms + (max(usual_ms, turn.longest_pause_ms) - self._silence_ms) * _HABIT_MARGIN
        )
        return round(max(narrating * self._silence_ms, min(most * self._silence_ms, habit_ms)))

    def is_mid_thought(self, heard: Transcribed) -> bool:
        return ends_mid_thought(heard.text, self._language)

    def wants_second_look(self, pause: PauseHeard, turn: Turn) -> bool:
        if _is_one_word(pause.heard, turn):
            return pause.trailed  # with no context to fill in a faint ending, "yes" becomes "yeah"
        return not ends_sentence(pause.heard.text) and pause.wait_ms < _SECOND_LOOK_BELOW_MS

    def learn(self, turn: Turn) -> None:
        self._longest_pauses_ms = [*self._longest_pauses_ms[-_HABIT_TURNS:], turn.longest_pause_ms]

    def unlearn(self) -> None:
        del self._longest_pauses_ms[-1:]


def _is_one_word(heard: Transcribed, turn: Turn) -> bool:
    return len(words_of(heard.text)) == 1 and turn.talked_ms < 1000


def _between(talked_ms: int, span_ms: tuple[int, int], before: float, after: float) -> float:
    share = min(1, max(0, (talked_ms - span_ms[0]) / (span_ms[1] - span_ms[0])))
    return before + (after - before) * share


def ends_mid_thought(text: str, language: Language) -> bool:
    words = words_of(text)
    if not words or text.endswith(("...", "\u2026", "-", "\u2014")):
        return True
    if len(words) > 1 and text.endswith((",", "\uff0c", "\u3001", ":", ";")):
        return True
    last = words[-1]
    if language.code != "en" or (len(words) == 1 and last in ("to", "for")):  # as likely "two" and "four"
        return False
    if last in _SELDOM_LAST:
        # A question that asks what or who has its missing word at the front.
        return not (text.endswith("?") and any(word.startswith(("wh", "how")) for word in words[:-1]))
    return last in _NEVER_LAST or language.is_hesitation(last)
