"""Requests about timers, in English."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from fractions import Fraction
from functools import partial

from backchat.brain.brain import ToolCall
from backchat.language import language_for
from backchat.language.words import words_of
from backchat.skills.legacy import Plan, Request, answering
from backchat.skills.parsing.durations import Duration, find_durations, mended, without_durations
from backchat.skills.parsing.numbers import NUMBER
from backchat.skills.parsing.words import CORRECTION, TALK_ABOUT, as_answer, carries_on, has, tidy
from backchat.skills.rings import plan_for_ring
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Timer, timer_names
from backchat.skills.timer.requests import TimerRequest, read_timer_request
from backchat.skills.timer.tools import (
    NO_TIMERS,
    TimerTools,
    start_refusal,
    started_words,
    status_words,
    which_words,
)
from backchat.skills.timer.verbs import TimerVerb
from backchat.skills.wording import listed

_NAME = "timer"
_say = answering(_NAME)
_VOCABULARY = (
    "set a timer", "start a timer", "cancel the timer", "cancel all timers", "pause the timer",
    "resume the timer", "minute timer", "minutes", "seconds", "an hour", "hours",
)  # fmt: skip


class TimerSkill:
    name = _NAME

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self.tools = TimerTools(schedule).tools()

    def vocabulary(self) -> Sequence[str]:
        return [*_VOCABULARY, *(timer.label for timer in self._schedule.entries.timers if timer.label)]

    def plan(self, request: Request) -> Plan | None:
        if plan := plan_for_ring(self._schedule, request):
            return plan
        asked = read_timer_request(tidy(request.text))
        if not asked or not self._is_meant(asked, request):
            return None
        return self._carry_out(asked)

    def _is_meant(self, asked: TimerRequest, request: Request) -> bool:
        if has(TALK_ABOUT, tidy(request.text)) and not asked.lengths:
            return False
        if has("remind me (?:.* )?(?:to|that)", tidy(request.text)):  # the rest is the reminder's own words
            return False
        if asked.says_timer:
            return request.is_about(_NAME) or asked.is_plain
        if has(r"alarms?|wake|remind\w*|alert|snooze", tidy(request.text)):
            return False
        # With no "timer" in it, "how long is left on the pasta" needs such a timer to be running.
        if asked.verb is TimerVerb.START:
            is_a_command = has("set|start|time|(?:seconds|minutes|hours?) (?:for|on)", tidy(request.text))
            return request.is_about(_NAME) and bool(asked.lengths and is_a_command)
        if asked.label:
            return any(timer.label == asked.label for timer in self._timers().values()) and asked.is_plain
        if request.is_about(_NAME):
            return True
        is_about_time = bool(asked.lengths) or asked.verb is TimerVerb.STATUS
        return asked.is_plain and is_about_time and bool(self._timers() or self._rung())

    def _carry_out(self, asked: TimerRequest) -> Plan:
        if asked.verb is TimerVerb.LEAVE:
            return _say("Okay, I'll leave the timers as they are.")
        if asked.verb is TimerVerb.START:
            return self._start(asked)
        if asked.verb in (TimerVerb.ADD, TimerVerb.RESTART) and (again := self._run_again(asked)):
            return again
        timers = self._timers()
        if not timers:
            if asked.verb in (TimerVerb.CHANGE, TimerVerb.RESUME, TimerVerb.RESTART) and asked.lengths:
                return self._start(asked)
            return _say(NO_TIMERS)
        names = self._matching(asked, timers)
        if not names:
            have = listed([f"the {name} timer" for name in timers])
            return _say(f"I can't find that timer. You have {have}.", partial(self._hear_which, asked))
        if asked.verb is TimerVerb.STATUS:
            status = status_words({name: timers[name] for name in names}, self._schedule.now())
            return _say(status, partial(self._hear_more, names))
        if len(names) == 1:
            return self._change(asked, names[0], timers[names[0]])
        if asked.means_all and asked.verb in (TimerVerb.CANCEL, TimerVerb.PAUSE, TimerVerb.RESUME):
            if len(names) == len(timers):
                return Plan(_NAME, (ToolCall(f"timer.{asked.verb.value}", {"all": True}),), closed=True)
            return Plan(_NAME, tuple(ToolCall(f"timer.{asked.verb.value}", {"name": name}) for name in names))
        return _say(which_words(names), partial(self._hear_which, asked))

    def _start(self, asked: TimerRequest, first: tuple[ToolCall, ...] = ()) -> Plan:
        """`first` cancels the timer that this one replaces."""
        if not asked.lengths:
            return self._ask_length(asked, "For how long?")
        calls = []
        said = []
        for seconds, label in asked.new_timers():
            if refusal := start_refusal(seconds, self._schedule.entries):
                return _say(refusal, partial(self._hear_length, replace(asked, lengths=())))
            calls.append(ToolCall("timer.start", {"seconds": seconds} | ({"name": label} if label else {})))
            said.append(started_words(seconds, label))
        return Plan(_NAME, (*first, *calls), " ".join(said), follow_up=partial(self._hear_correction, asked))

    def _change(self, asked: TimerRequest, name: str, timer: Timer) -> Plan:
        which = {"name": name} if timer.label or len(self._timers()) > 1 else {}
        follow_up = partial(self._hear_more, [name])
        if asked.verb in (TimerVerb.CANCEL, TimerVerb.PAUSE, TimerVerb.RESUME):
            return Plan(_NAME, (ToolCall(f"timer.{asked.verb.value}", which),), follow_up=follow_up)
        if asked.verb is TimerVerb.RESTART and not asked.lengths:
            asked = asked.lasting(timer.seconds)
        if not asked.lengths:
            question = "To how long?" if asked.verb is TimerVerb.CHANGE else "By how long?"
            return self._ask_length(replace(asked, exact_name=name), question)
        if asked.verb in (TimerVerb.ADD, TimerVerb.SUBTRACT):
            call = ToolCall(f"timer.{asked.verb.value}", {"seconds": asked.seconds, **which})
            return Plan(
                _NAME, (call,), follow_up=partial(self._hear_other_shift, replace(asked, exact_name=name))
            )
        return self._start(replace(asked, label=timer.label), (ToolCall("timer.cancel", which),))

    def _run_again(self, asked: TimerRequest) -> Plan | None:
        """Such as "two more minutes", said to a timer whose ring is over."""
        rung = [timer for timer in self._rung() if timer not in self._timers().values()]
        if len(rung) != 1 or asked.label not in ("", rung[0].label) or (self._timers() and not asked.label):
            return None
        if asked.verb is TimerVerb.RESTART and not asked.lengths:
            asked = asked.lasting(rung[0].seconds)
        return self._start(replace(asked, verb=TimerVerb.START, label=rung[0].label))

    def _matching(self, asked: TimerRequest, timers: dict[str, Timer]) -> list[str]:
        if asked.exact_name:
            return [asked.exact_name] if asked.exact_name in timers else []
        names = list(timers)
        if asked.label:
            labels = {timer.label for timer in timers.values()}
            wanted = {label for label in labels if label and has(re.escape(label), asked.label)}
            wanted = wanted or {label for label in labels if has(re.escape(asked.label), label)}
            wanted = wanted or set(get_close_matches(asked.label, labels, n=1, cutoff=0.75))
            names = [name for name in names if timers[name].label in wanted]
        if asked.known_as_s:
            names = [name for name in names if timers[name].seconds == asked.known_as_s]
        if asked.position is not None:
            names = names[asked.position :][:1]
        if asked.is_exception:
            return [name for name in timers if name not in names] if names else []
        if asked.position is not None or asked.means_all or asked.verb is TimerVerb.STATUS:
            return names
        # Of several, the one that is ringing, or the one that the verb could apply to, is meant.
        likely = [name for name in names if timers[name] in self._rung()]
        if asked.verb is TimerVerb.PAUSE:
            likely = [name for name in names if not timers[name].paused]
        elif asked.verb is TimerVerb.RESUME:
            likely = [name for name in names if timers[name].paused]
        return likely or names

    def _ask_length(self, asked: TimerRequest, question: str) -> Plan:
        if asked.bare_number:
            question = f"{asked.bare_number} minutes?"
        return _say(question, partial(self._hear_length, asked))

    def _hear_length(self, asked: TimerRequest, request: Request) -> Plan | None:
        answer = as_answer(tidy(request.text))
        if asked.bare_number and language_for("en").is_yes(words_of(request.text)):
            answer = "minutes"
        if asked.bare_number and re.fullmatch("(seconds|minutes|hours)", answer):
            answer = f"{asked.bare_number} {answer}"
        asked = replace(asked, bare_number="")
        if answer == "no":
            return self._ask_length(asked, "For how long?")
        if re.fullmatch(f"(?:for |by |to )?({NUMBER})", answer):
            return self._ask_length(replace(asked, bare_number=answer.split()[-1]), "")
        given = read_timer_request(f"timer {answer}")
        if not given or not given.is_plain or given.verb is not TimerVerb.START or not given.lengths:
            return None
        return self._carry_out(replace(asked, lengths=given.lengths, label=asked.label or given.label))

    def _hear_which(self, asked: TimerRequest, request: Request) -> Plan | None:
        answer = read_timer_request(f"cancel {as_answer(tidy(request.text))}")
        if not answer or not answer.is_plain or answer.verb is not TimerVerb.CANCEL:
            return None
        chosen = replace(
            asked,
            label=answer.label,
            known_as_s=answer.known_as_s,
            position=answer.position,
            means_all=answer.means_all,
            is_exception=answer.is_exception,
        )
        is_a_choice = answer.picks_out or answer.means_all
        return self._carry_out(chosen) if is_a_choice and self._matching(chosen, self._timers()) else None

    def _hear_correction(self, started: TimerRequest, request: Request) -> Plan | None:
        """After a start: "no, five", "and thirty seconds", or anything that `_hear_more` takes."""
        timers = self._timers()
        if not timers or len(started.lengths) > 1:
            return None
        name = list(timers)[-1]
        if timers[name].seconds != started.seconds:  # it has rung already
            return None
        change = TimerRequest(
            TimerVerb.ADD if carries_on(request.text) else TimerVerb.CHANGE, exact_name=name
        )
        # "And 30" after "10 minutes" could be either unit.
        unit_s = started.lengths[0].unit_s if change.verb is TimerVerb.CHANGE else None
        if meant := _length_in(request, unit_s):
            return self._carry_out(replace(change, lengths=(meant,)))
        if re.fullmatch(NUMBER, number := as_answer(tidy(request.text))):
            return self._carry_out(replace(change, bare_number=number))
        return self._hear_more([name], request)

    def _hear_other_shift(self, shifted: TimerRequest, request: Request) -> Plan | None:
        """After "add 2 minutes", "no, 3" adds the one that is missing."""
        is_a_correction = has(f"^{CORRECTION}", tidy(request.text))
        meant = _length_in(request, shifted.lengths[0].unit_s) if is_a_correction else None
        if not meant or meant.seconds == shifted.seconds:
            return self._hear_more([shifted.exact_name], request)
        is_further = meant.seconds > shifted.seconds
        verb = TimerVerb.ADD if is_further == (shifted.verb is TimerVerb.ADD) else TimerVerb.SUBTRACT
        return self._carry_out(replace(shifted, verb=verb).lasting(abs(meant.seconds - shifted.seconds)))

    def _hear_more(self, names: list[str], request: Request) -> Plan | None:
        """Such as "cancel it" or "add a minute", about the timer that was just spoken of."""
        asked = read_timer_request(as_answer(tidy(request.text)))
        if not asked or not asked.is_plain or asked.verb is TimerVerb.START or len(names) != 1:
            return None
        if asked.says_timer or asked.picks_out or asked.means_all or names[0] not in self._timers():
            return None
        return self._carry_out(replace(asked, exact_name=names[0]))

    def _timers(self) -> dict[str, Timer]:
        return timer_names(self._schedule.entries.timers)

    def _rung(self) -> list[Timer]:
        return [entry for entry in self._schedule.recent_rings() if isinstance(entry, Timer)]


def _length_in(request: Request, unit_s: int | None) -> Duration | None:
    """If the request is a length and nothing else. A bare number is in `unit_s`, if there is one."""
    answer = mended(as_answer(tidy(request.text))).removeprefix("for ").removeprefix("to ")
    if unit_s and re.fullmatch(NUMBER, answer):
        return Duration(Fraction(answer) * unit_s, unit_s, 0, 0)
    lengths = find_durations(answer)
    is_whole = len(lengths) == 1 and not without_durations(answer, lengths)
    return lengths[0] if is_whole and not has("more|another|extra", answer) else None
