"""Turns readings into a decision: what is said, what is called, and what must be asked first."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from backchat.brain.brain import ToolCall
from backchat.dialogue.decision import Call, Consent, Decision, Move
from backchat.dialogue.questions import OpenQuestion, Option, opened_by, option_for
from backchat.dialogue.reading import Reading, safely
from backchat.dialogue.references import Candidate
from backchat.language import Language
from backchat.language.words import words_of
from backchat.skills.skill import Action, Answer, Question, Refusal
from backchat.skills.wording import listed
from backchat.tools.tool import Effects, Tool


class Decider:
    def __init__(self, tools: Iterable[Tool], language: Language) -> None:
        self._tools = {tool.schema.name: tool for tool in tools}
        self._language = language

    def is_an_effect(self, call: ToolCall) -> bool:
        tool = self._tools.get(call.name)
        return tool is None or tool.effects is not Effects.NONE

    def has_effects(self, reading: Reading) -> bool:
        return reading.action is not None and any(map(self.is_an_effect, reading.action.calls))

    def decision(self, *readings: Reading) -> Decision:
        """Several readings are the requests of one sentence. Only the last may ask a question."""
        parts: list[Decision] = []
        for reading in readings:
            before = [each.call for part in parts if part.by == reading.skill.name for each in part.calls]
            parts.append(self._part(reading, before))
        calls = tuple(call for part in parts for call in part.calls)
        last = parts[-1]
        joined = Decision(
            Move.ACTION if calls and not last.opens else last.move,
            parts[0].by,
            " ".join(dict.fromkeys(part.say for part in parts if part.say)),
            calls,
            is_closed=len(parts) == 1 and last.is_closed,
            readings=tuple(reading for part in parts for reading in part.readings),
            opens=last.opens,
        )
        return self.with_consent(joined)

    def with_consent(self, decision: Decision) -> Decision:
        """The same decision, or the question that must be answered with a "yes" before its calls run."""
        questions = [question for each in decision.calls if (question := self._question_before(each.call))]
        if not questions:
            return decision
        return Decision(Move.QUESTION, decision.by, " ".join(questions), opens=Consent(decision))

    def proposal(self, options: Sequence[Option]) -> Decision:
        """Asks about the first. "Yes" and "no" are hard to mishear, as a second "fifteen or fifty" is not."""
        phrases = self._language.phrases
        summary = options[0].words
        if phrases.did_you_mean:
            words = phrases.did_you_mean.format(action=summary[:1].lower() + summary[1:])
        else:
            words = (phrases.confirm or "{action}?").format(action=summary)
        question = OpenQuestion(words, options[0].chosen(), tuple(options), proposals=tuple(options))
        return Decision(Move.QUESTION, options[0].asked_about.skill.name, words, opens=question)

    def choice(self, candidates: Sequence[Candidate]) -> Decision:
        options = tuple(option_for(each.subject.words, each.reading) for each in candidates)
        words = f"Do you mean {listed([option.words for option in options], 'or')}?"
        question = OpenQuestion(words, candidates[0].reading, options, is_between_readings=True)
        return Decision(Move.QUESTION, options[0].asked_about.skill.name, words, opens=question)

    def checked_against(self, decision: Decision, rivals: Sequence[Decision]) -> Decision:
        """Asks first if a transcript that fits nearly as well would do something else."""
        actions: list[Reading] = []
        for each in (decision, *rivals):
            reading = each.readings[0] if len(each.readings) == 1 else None
            if reading and self.has_effects(reading) and all(reading.outcome != a.outcome for a in actions):
                actions.append(reading)
        is_contested = len(actions) > 1 and actions[0] in decision.readings
        # What was written may make no sense where something that sounds the same does.
        is_misheard = bool(actions) and decision.move in (Move.TALK, Move.REFUSAL)
        if not (is_contested or is_misheard):
            return decision
        return self.proposal([option_for(each.action.summary, each) for each in actions if each.action])

    def not_done(self, by: str) -> Decision:
        return Decision(Move.ANSWER, by, self._language.phrases.not_done or "OK.")

    def undoing(self, readings: Sequence[Reading]) -> Decision:
        undone = [
            replace(reading, plan=Action("Undo", reading.action.undo), corrects=None).as_agreed()
            for reading in reversed(readings)
            if reading.action
        ]
        return replace(self.decision(*undone), readings=())

    def _part(self, reading: Reading, before: Sequence[ToolCall]) -> Decision:
        """`before` are the same skill's calls for the earlier requests of the sentence."""
        plan, by = reading.plan, reading.skill.name
        match plan:
            case Answer(words):
                return Decision(Move.ANSWER, by, words, readings=(reading,))
            case Refusal(words):
                return Decision(Move.REFUSAL, by, words, readings=(reading,))
            case Question(words):
                return Decision(Move.QUESTION, by, words, readings=(reading,), opens=opened_by(reading, plan))
        # The question before a call that needs consent says it back anyway.
        if reading.is_guess and self.has_effects(reading) and not any(map(self._question_before, plan.calls)):
            return self.proposal([option_for(plan.summary, reading)])
        undo = _undo_before(plan, reading.corrects)
        say = plan.say
        if say is None and (
            results := safely(reading.skill, lambda: reading.skill.rehearse([*before, *undo, *plan.calls]))
        ):
            say = " ".join(results[len(before) + len(undo) :])
        calls = (*map(Call, undo), *(Call(call, is_voiced=say is None) for call in plan.calls))
        return Decision(Move.ACTION, by, say or "", calls, plan.is_closed, readings=(reading,))

    def _question_before(self, call: ToolCall) -> str | None:
        tool = self._tools.get(call.name)
        if not (tool and tool.run and tool.needs_consent(call.arguments)):
            return None
        if tool.question:
            with suppress(Exception):  # a model's arguments may not be what the tool's author expects
                return tool.question(call.arguments)
        name = " ".join(words_of(call.name)).capitalize()
        action = ", ".join([name, *(f"{key} {value}" for key, value in call.arguments.items())])
        return (self._language.phrases.confirm or "{action}?").format(action=action)


def _undo_before(action: Action, corrected: Action | None) -> Sequence[ToolCall]:
    """A correction takes back only an action of its own kind: "actually, add a minute" cancels nothing."""
    if not corrected:
        return ()
    return corrected.undo if _kind_of(corrected) == _kind_of(action) else ()


def _kind_of(action: Action) -> object:
    return action.kind or {call.name for call in action.calls}
