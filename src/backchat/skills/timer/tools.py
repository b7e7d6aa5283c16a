"""What can be done to timers, in any language and by any brain. The sentences are English."""

from collections.abc import Callable
from typing import Annotated

import msgspec
from msgspec.structs import replace

from backchat.errors import BackchatError
from backchat.skills.parsing.durations import DAY_S
from backchat.skills.parsing.words import tidy
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Entries, Timer, new_id, plain_name, timer_names
from backchat.skills.schedule.skill import Ids
from backchat.skills.timer.requests import MOST_LABEL_CHARACTERS
from backchat.skills.tooling import NoArguments, typed_tool
from backchat.skills.wording import counted, duration_words, listed, sentence
from backchat.tools.tool import Effects, Tool

LONGEST_TIMER_S = 7 * DAY_S
MOST_TIMERS = 30  # more could not be told apart by ear
NO_TIMERS = "You have no timers."

_Name = Annotated[str, msgspec.Meta(max_length=2 * MOST_LABEL_CHARACTERS, description="such as pasta")]


class _NewTimer(msgspec.Struct, forbid_unknown_fields=True):
    seconds: float
    name: _Name = ""


class _TimerChoice(msgspec.Struct, forbid_unknown_fields=True):
    name: _Name = ""
    all: bool = False


def start_refusal(seconds: float, entries: Entries) -> str | None:
    """Why such a timer cannot be started, if it cannot."""
    if not 1 <= seconds <= LONGEST_TIMER_S:
        return f"A timer can run from 1 second to {duration_words(LONGEST_TIMER_S)}."
    if len(entries.timers) >= MOST_TIMERS:
        return f"You already have {MOST_TIMERS} timers. Cancel one first."
    return None


def clean_label(name: str) -> str:
    return " ".join(name.lower().split()).removesuffix("timer")[:MOST_LABEL_CHARACTERS].strip()


def started_words(seconds: float, label: str) -> str:
    return sentence(f"{label} timer set for {duration_words(seconds)}".strip())


def status_words(timers: dict[str, Timer], now: float) -> str:
    sentences = []
    for name, timer in timers.items():
        left = duration_words(timer.left_s(now))
        if timer.paused:
            sentences.append(f"The {name} timer is paused, with {left} left.")
        elif timer.due_at <= now:
            sentences.append(f"The {name} timer is done.")
        elif len(timers) == 1 and not timer.label:
            sentences.append(f"{left} left.")
        else:
            sentences.append(f"{left} left on the {name} timer.")
    return " ".join(sentences) or NO_TIMERS


def which_words(names: list[str]) -> str:
    return f"Which timer: {listed([f'the {name}' for name in names], 'or')}?"


class TimerTools:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def tools(self) -> list[Tool]:
        acts = Effects.ALLOWED
        return [
            typed_tool("timer.start", "Start a timer.", _NewTimer, self._start, acts),
            typed_tool(
                "timer.status", "The time left on each timer.", NoArguments, self._status, Effects.NONE
            ),
            typed_tool("timer.add", "Add time to a timer.", _NewTimer, self._add, acts),
            typed_tool("timer.subtract", "Take time off a timer.", _NewTimer, self._subtract, acts),
            typed_tool("timer.change", "Start a timer over, at a length.", _NewTimer, self._change, acts),
            typed_tool("timer.restore", "Undo a change to timers.", Ids, self._restore, acts),
            typed_tool("timer.pause", "Pause a timer.", _TimerChoice, self._pause, acts),
            typed_tool("timer.resume", "Resume a paused timer.", _TimerChoice, self._resume, acts),
            typed_tool("timer.cancel", "Cancel a timer.", _TimerChoice, self._cancel, acts),
        ]

    def _start(self, new: _NewTimer) -> str:
        if refusal := start_refusal(new.seconds, self._schedule.entries):
            raise BackchatError(refusal)
        label = clean_label(new.name)
        timer = Timer(
            id=new_id(), label=label, seconds=new.seconds, ends_at=self._schedule.now() + new.seconds
        )
        self._schedule.change(lambda entries: replace(entries, timers=(*entries.timers, timer)))
        return started_words(timer.seconds, label)

    def _change(self, new: _NewTimer) -> str:
        if refusal := start_refusal(new.seconds, Entries()):
            raise BackchatError(refusal)

        def start_over(entries: Entries) -> Entries:
            [old] = _chosen(_TimerChoice(new.name), timer_names(entries.timers)).values()
            ends_at = self._schedule.now() + new.seconds
            changed = Timer(id=old.id, label=old.label, seconds=new.seconds, ends_at=ends_at)
            return replace(entries, timers=(*(each for each in entries.timers if each != old), changed))

        return started_words(new.seconds, self._schedule.change(start_over).timers[-1].label)

    def _restore(self, restored: Ids) -> str:
        self._schedule.restore(restored.ids)
        timers = timer_names(self._schedule.entries.timers)
        back = {name: timer for name, timer in timers.items() if timer.id in restored.ids}
        return f"Undone. {status_words(back, self._schedule.now())}"

    def _status(self, _: NoArguments) -> str:
        return status_words(timer_names(self._schedule.entries.timers), self._schedule.now())

    def _add(self, extra: _NewTimer) -> str:
        left = self._shift(extra, 1)
        return f"Added {duration_words(extra.seconds)}. {left}"

    def _subtract(self, less: _NewTimer) -> str:
        left = self._shift(less, -1)
        return f"Took off {duration_words(less.seconds)}. {left}"

    def _shift(self, shift: _NewTimer, sign: int) -> str:
        now = self._schedule.now()

        def shifted(timer: Timer) -> Timer:
            left_s = timer.left_s(now) + sign * shift.seconds
            if not (shift.seconds >= 1 and left_s <= LONGEST_TIMER_S):
                raise BackchatError(f"A timer can run from 1 second to {duration_words(LONGEST_TIMER_S)}.")
            if left_s <= 0:
                raise BackchatError(f"That timer has only {duration_words(timer.left_s(now))} left.")
            return (
                replace(timer, paused_left_s=left_s) if timer.paused else replace(timer, ends_at=now + left_s)
            )

        changed = self._edit(_TimerChoice(shift.name), shifted)
        return status_words({name: shifted(timer) for name, timer in changed.items()}, now)

    def _pause(self, choice: _TimerChoice) -> str:
        now = self._schedule.now()

        def paused(timer: Timer) -> Timer:
            return replace(timer, ends_at=None, paused_left_s=timer.left_s(now))

        return self._done("Paused", self._edit(choice, paused), now)

    def _resume(self, choice: _TimerChoice) -> str:
        now = self._schedule.now()

        def resumed(timer: Timer) -> Timer:
            return replace(timer, ends_at=now + timer.left_s(now), paused_left_s=0.0)

        return self._done("Resumed", self._edit(choice, resumed), now)

    def _cancel(self, choice: _TimerChoice) -> str:
        return self._done("Cancelled", self._edit(choice, lambda _: None))

    @staticmethod
    def _done(verb: str, timers: dict[str, Timer], now: float | None = None) -> str:
        """With `now`, it also tells how long a single timer has left."""
        if len(timers) > 1:
            return f"{verb} {counted(len(timers), 'timer')}."
        [(name, timer)] = timers.items()
        left = "" if now is None else f", with {duration_words(timer.left_s(now))} left"
        return f"{verb} the {name} timer{left}."

    def _edit(self, choice: _TimerChoice, edit: Callable[[Timer], Timer | None]) -> dict[str, Timer]:
        """Returns the chosen timers as they were."""
        chosen: dict[str, Timer] = {}

        def edit_chosen(entries: Entries) -> Entries:
            chosen.update(_chosen(choice, timer_names(entries.timers)))
            timers = (edit(timer) if timer in chosen.values() else timer for timer in entries.timers)
            return replace(entries, timers=tuple(timer for timer in timers if timer))

        self._schedule.change(edit_chosen)
        return chosen


def _chosen(choice: _TimerChoice, timers: dict[str, Timer]) -> dict[str, Timer]:
    if not timers:
        raise BackchatError(NO_TIMERS)
    if choice.all or (not choice.name and len(timers) == 1):
        return timers
    if not choice.name:
        raise BackchatError(which_words(list(timers)))
    name = choice.name if choice.name in timers else tidy(choice.name).removesuffix(" timer")
    if name not in timers and choice.name.startswith("last "):
        name = next(
            (each for each in reversed(timers) if f"last {plain_name(timers[each])}" == choice.name), name
        )
    if name not in timers:
        raise BackchatError(f"You have no {name.removeprefix('last ')} timer.")
    return {name: timers[name]}
