"""Requests about timers: which sentences are for them, and the one planner for every language."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from backchat.brain.brain import ToolCall
from backchat.skills.parsing.durations import find_durations
from backchat.skills.parsing.words import TALK_ABOUT, has, tidy
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Timer, plain_name, timer_names
from backchat.skills.schedule.rings import RingRequest, Rings
from backchat.skills.schedule.skill import ScheduleSkill
from backchat.skills.skill import Action, Answer, Attention, Kind, Plan, Question, Refusal, Sentence, Subject
from backchat.skills.surroundings import Surroundings
from backchat.skills.timer.fragments import read_timer_fragment
from backchat.skills.timer.requests import TimerRequest, Which, is_bare_number, read_timer_request, seconds_in
from backchat.skills.timer.tools import (
    LONGEST_TIMER_S,
    NO_TIMERS,
    TimerTools,
    clean_label,
    start_refusal,
    status_words,
    which_words,
)
from backchat.skills.timer.verbs import TimerVerb
from backchat.skills.wording import duration_words, listed
from backchat.tools.tool import Tool

_VOCABULARY = (
    *(f"{verb} a timer" for verb in ("set", "start")),
    *(f"{verb} {which}" for verb in ("cancel", "pause", "resume") for which in ("the timer", "all timers")),
    *("minute timer", "minutes", "seconds", "an hour", "hours"),
)
_MAY_BE_OURS = re.compile(r"time|count|sec|min|hour|hr|\d [smh]\b")
_HAS_A_UNIT = re.compile(r"\b(?:sec|min|hour|hr)", re.IGNORECASE)
_ASKS_WHAT_IS_LEFT = re.compile(
    r"how (?:long (?:is )?(?:left )?on|(?:long (?:is )?left|much longer) (?:on|for)) the "
)
_FOR_SEVERAL = (TimerVerb.CANCEL, TimerVerb.PAUSE, TimerVerb.RESUME)
_OPPOSITES = {TimerVerb.ADD: TimerVerb.SUBTRACT, TimerVerb.SUBTRACT: TimerVerb.ADD}


def make(surroundings: Surroundings) -> "TimerSkill | None":
    if surroundings.settings.lang == "en":
        return TimerSkill(surroundings.schedule)
    from backchat.skills.timer.translated import translated_timers

    return translated_timers(surroundings.settings.lang, surroundings.schedule)


def _tools(schedule: Schedule) -> list[Tool]:
    return [*TimerTools(schedule).tools(), *Rings(TimerSkill.name, schedule).tools()]


class TimerSkill(ScheduleSkill[TimerRequest | RingRequest]):
    name = "timer"
    ability = "set timers"
    request_type: type[TimerRequest] | None = TimerRequest
    own_fields = ("verb", "length", "label", "others", "which")

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(schedule, _tools)
        self._rings = Rings(self.name, schedule)

    def vocabulary(self) -> Sequence[str]:
        return [*_VOCABULARY, *self._labels()]

    def attention(self) -> Attention:
        return self._rings.attention()

    def subjects_in(self, text: str) -> Sequence[Subject]:
        if not _HAS_A_UNIT.search(text):
            return ()
        # "10 to 12 minutes" offers both.
        text = " | ".join(map(tidy, text.split(", ")))  # a range never spans a comma
        text = re.sub(r"\b(\d+) (?:to|or|-) (\d+) (\w+)", r"\1 \3 or \2 \3", text)
        lengths = (each for each in find_durations(text) if not text[each.end :].startswith(" timer"))
        usable_s = (round(each.seconds) for each in lengths if 1 <= each.seconds <= LONGEST_TIMER_S)
        return [Subject(duration_words(seconds), Kind.QUANTITY) for seconds in usable_s]

    def read(self, sentence: Sentence) -> TimerRequest | RingRequest | None:
        if to_the_ring := self._rings.read(sentence):
            return to_the_ring
        text = sentence.tidy
        if not (sentence.is_meant or self._timers() or _MAY_BE_OURS.search(text)):
            return None
        heard = read_timer_request(text, self._labels())
        if not heard or has("remind me (?:.* )?(?:to|that)", text):  # the rest is the reminder's own words
            return None
        if has(TALK_ABOUT, text) and not heard.request.length:
            return None
        if heard.says_timer:
            return heard.request if sentence.is_meant or heard.is_plain else None
        if not self._is_implied(heard.request, heard.is_plain, sentence):
            return None
        has_only_a_pronoun = heard.request.which == Which() and has(r"it(?! is)|that(?! is)|them", text)
        return replace(heard.request, is_vague=has_only_a_pronoun)

    def read_fragment(
        self, fragment: Sentence, earlier: TimerRequest | RingRequest
    ) -> TimerRequest | RingRequest | None:
        if isinstance(earlier, RingRequest):
            return self._rings.read_fragment(fragment, earlier)
        return read_timer_fragment(fragment, earlier, self._labels())

    def plan(self, request: TimerRequest | RingRequest) -> Plan | None:
        if isinstance(request, RingRequest):
            return self._rings.plan(request)
        request = replace(request, label=clean_label(request.label))
        if request.verb is TimerVerb.LEAVE:
            return Answer("Okay, I'll leave the timers as they are.")
        if request.verb is TimerVerb.START:
            return self._start(request)
        if request.which == Which():  # a brain gives only the name
            request = replace(request, which=Which(request.label))
        if again := self._run_again(request):
            return again
        if self._timers():
            return self._plan_for_running(request)
        if request.verb in (TimerVerb.CHANGE, TimerVerb.RESUME, TimerVerb.RESTART) and request.length:
            return self._start(
                replace(request, verb=TimerVerb.START, label=request.which.label, is_guess=True)
            )
        if request.verb is TimerVerb.RESTART:
            return self._start(TimerRequest(label=request.which.label))
        return Answer(NO_TIMERS)

    def matching(self, request: TimerRequest) -> dict[str, Timer]:
        timers, which = self._timers(), request.which
        names = list(timers)
        if which.label:
            labels = set(self._labels())
            wanted = {which.label} & labels or {each for each in labels if has(re.escape(each), which.label)}
            wanted = wanted or {each for each in labels if has(re.escape(which.label), each)}
            wanted = wanted or set(get_close_matches(which.label, labels, n=1, cutoff=0.75))
            names = [name for name in names if timers[name].label in wanted]
        if which.known_as_s:
            names = [name for name in names if timers[name].seconds == which.known_as_s]
            names = [name for name in names if not timers[name].label] or names
        if which.is_soonest:
            names = sorted(names, key=lambda name: timers[name].left_s(self.schedule.now()))[:1]
        if which.position is not None:
            names = names[which.position :][:1]
        if which.is_exception:
            names = [name for name in timers if name not in names] if names else []
        elif not which.means_all and request.verb is not TimerVerb.STATUS:
            names = [name for name in names if self._is_likely(timers[name], request.verb)] or names
        return {name: timers[name] for name in names}

    def _is_implied(self, request: TimerRequest, is_plain: bool, sentence: Sentence) -> bool:
        """Whether a sentence with no "timer" in it is about one, as "how long on the pasta" may be."""
        text, verb, which = sentence.tidy, request.verb, request.which
        if has(r"alarms?|wake|remind\w*|alert|snooze|turn|switch|shut", text):
            return False
        if verb is TimerVerb.START:
            is_a_command = has("set|start|time|(?:seconds|minutes|hours?) (?:for|on)", text)
            is_a_command = is_a_command and not has("later|earlier|before|after", text)
            return sentence.is_meant and is_a_command and seconds_in(request.length) is not None
        if which.label:
            may_be_unnamed = verb is TimerVerb.STATUS and _ASKS_WHAT_IS_LEFT.match(text) and self._unnamed()
            return is_plain and (
                _singular(which.label) in map(_singular, self._labels()) or bool(may_be_unnamed)
            )
        if which.known_as_s:
            return is_plain and has("one", text.replace(" 1", " one")) and bool(self.matching(request))
        if verb is TimerVerb.RESUME and not has("it|that|them", text):
            return sentence.is_meant and any(timer.paused for timer in self._timers().values())
        if verb is TimerVerb.RESTART and self._rung():
            return is_plain or has("^set .*again", text)
        has_timers = bool(self._timers() or self._rung())
        if verb is TimerVerb.STATUS:
            is_surely_ours = sentence.is_meant and not has("it|that|they", text)
            return (is_plain and has_timers) or (is_surely_ours and has("time|long|longer|minutes", text))
        is_about_time = seconds_in(request.length) is not None
        return is_about_time and (sentence.is_meant or (is_plain and has_timers))

    def _is_likely(self, timer: Timer, verb: TimerVerb) -> bool:
        """Of several, the one that the verb could apply to is meant, or else the one that is ringing."""
        if verb in (TimerVerb.PAUSE, TimerVerb.RESUME):
            return timer.paused == (verb is TimerVerb.RESUME)
        return timer in self._rung()

    def _plan_for_running(self, request: TimerRequest) -> Plan:
        timers = self.matching(request)
        if not timers and request.verb is TimerVerb.STATUS and request.which.label:
            timers = self._unnamed()  # "how long on the pizza?", whose timer was given no name
        if not timers:
            have = listed([f"the {name} timer" for name in self._timers()])
            words = f"I can't find that timer. You have {have}."
            return Question(words, self._choices(request, self._timers()))
        choices = self._choices(request, timers)
        is_for_all = request.verb is TimerVerb.STATUS or (
            request.which.means_all and request.verb in _FOR_SEVERAL
        )
        if len(timers) > 1 and not is_for_all:
            for_all = replace(request, which=replace(request.which, means_all=True))
            return Question(which_words(list(timers)), choices, for_all)
        if len(timers) > 1:
            return self._act_on(replace(request, is_vague=False), timers, Subject("all the timers"))
        [(words, settled)] = choices.items()
        if request.is_vague and not set(timers.values()) & set(self._rung()):
            return Question(f"Do you mean {words}?", if_yes=settled, settled=settled)
        return self._act_on(settled, timers, Subject(words))

    def _choices(self, request: TimerRequest, timers: dict[str, Timer]) -> dict[str, TimerRequest]:
        """The request as it would be for each of these alone, under words that pick out no other."""
        choices = {}
        for name, timer in timers.items():
            alike = [each for each in self._timers().values() if plain_name(each) == plain_name(timer)]
            position = alike.index(timer) if len(alike) > 1 else None
            words = f"the 1st {name} timer" if position == 0 else f"the {name} timer"
            which = Which(timer.label, 0 if timer.label else round(timer.seconds), position)
            choices[words] = replace(request, which=which, label="", is_vague=False)
        return choices

    def _act_on(self, request: TimerRequest, timers: dict[str, Timer], subject: Subject) -> Plan:
        verb, tool = request.verb, f"timer.{request.verb.value}"
        settled = replace(request, is_guess=False)
        if verb is TimerVerb.STATUS:
            return Answer(status_words(timers, self.schedule.now()), subjects=[subject], settled=settled)
        name, timer = next(iter(timers.items()))
        named = {"name": name} if timer.label or len(self._timers()) > 1 else {}
        undo = [ToolCall("timer.restore", {"ids": [each.id for each in timers.values()]})]
        seconds = seconds_in(request.length)
        if verb is TimerVerb.RESTART and not request.length:
            seconds = round(timer.seconds)
        if request.factor and not request.length:
            seconds = max(1, round(timer.seconds * request.factor))
        summary = f"{verb.value.capitalize()} {subject.words}"
        if verb in _FOR_SEVERAL and len(timers) == 1:
            calls = [ToolCall(tool, named)]
        elif verb in _FOR_SEVERAL and timers == self._timers():
            calls = [ToolCall(tool, {"all": True})]
        elif verb in _FOR_SEVERAL:  # the last first, since "2nd pasta" is renamed when "pasta" goes
            calls = [ToolCall(tool, {"name": name}) for name in reversed(timers)]
            summary = f"{verb.value.capitalize()} the {listed(list(timers))} timers"
        elif seconds is None:
            return _ask_length(settled, "By how long?" if verb in _OPPOSITES else "To how long?")
        elif verb in _OPPOSITES:
            calls = [ToolCall(tool, {"seconds": seconds, **named})]
            undo = [ToolCall(f"timer.{_OPPOSITES[verb].value}", {"seconds": seconds, **named})]
            form = "Add {} to {}" if verb is TimerVerb.ADD else "Take {} off {}"
            summary = form.format(duration_words(seconds), subject.words)
        else:
            calls = [ToolCall("timer.change", {"seconds": seconds, **named})]
            summary = f"Change {subject.words} to {duration_words(seconds)}"
            which, subject = self._newest(timer.label, seconds)
            settled = replace(settled, which=which)
        is_closed = "all" in calls[0].arguments
        return Action(
            summary, calls, None, undo, request.is_guess, is_closed, subjects=[subject], settled=settled
        )

    def _start(self, request: TimerRequest) -> Plan:
        calls, undo, subjects, descriptions = [], [], [], []
        for length, label in ((request.length, request.label), *request.others):
            seconds = seconds_in(length)
            if seconds is None:
                return _ask_length(request, "For how long?")
            if refusal := start_refusal(seconds, self.schedule.entries):
                return Refusal(refusal, settled=replace(request, length="", others=()))
            which, subject = self._newest(label, seconds)
            name = plain_name(Timer(id="", label=label, seconds=seconds, ends_at=None))
            calls.append(ToolCall("timer.start", {"seconds": seconds} | ({"name": label} if label else {})))
            undo.append(ToolCall("timer.cancel", {"name": f"last {name}"}))
            subjects.append(subject)
            descriptions.append(f"{f'the {label}' if label else 'a'} timer for {duration_words(seconds)}")
        settled = replace(request, which=Which() if request.others else which, is_guess=False, is_vague=False)
        summary = f"Set {listed(descriptions)}"
        is_guess = request.is_guess or request.is_vague
        return Action(summary, calls, None, undo, is_guess, subjects=subjects, settled=settled)

    def _newest(self, label: str, seconds: int) -> tuple[Which, Subject]:
        """How to refer to a timer that is about to be set."""
        name = plain_name(Timer(id="", label=label, seconds=seconds, ends_at=None))
        words = f"the last {name} timer" if name in self._timers() else f"the {name} timer"
        return Which(label, 0 if label else seconds, position=-1), Subject(words)

    def _run_again(self, request: TimerRequest) -> Plan | None:
        """Such as "two more minutes", said to a timer whose ring is over."""
        rung = [timer for timer in self._rung() if timer not in self._timers().values()]
        label = request.which.label
        if request.verb not in (TimerVerb.ADD, TimerVerb.RESTART, TimerVerb.RESUME) or len(rung) != 1:
            return None
        if label not in ("", rung[0].label) or (self._timers() and not label):
            return None
        length = request.length
        if request.verb is not TimerVerb.ADD:
            length = length or duration_words(rung[0].seconds)
        return self._start(TimerRequest(TimerVerb.START, length, rung[0].label))

    def _timers(self) -> dict[str, Timer]:
        return timer_names(self.schedule.entries.timers)

    def _unnamed(self) -> dict[str, Timer]:
        return {name: timer for name, timer in self._timers().items() if not timer.label}

    def _rung(self) -> list[Timer]:
        return [entry for entry in self.schedule.recent_rings() if isinstance(entry, Timer)]

    def _labels(self) -> list[str]:
        return [timer.label for timer in (*self.schedule.entries.timers, *self._rung()) if timer.label]


def _singular(label: str) -> str:
    """The egg timer is for "the eggs"."""
    return re.sub(r"e?s$|e$", "", label)


def _ask_length(request: TimerRequest, question: str) -> Question:
    if is_bare_number(request.length):
        length = f"{request.length} {'minute' if request.length == '1' else 'minutes'}"
        return Question(f"{length}?", if_yes=replace(request, length=length), settled=request)
    return Question(question, settled=replace(request, length="", others=()))
