"""Finds what "it", "that" or "there" stands for, by reading the sentence with each recent subject there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from backchat.dialogue import english
from backchat.dialogue.decision import Move
from backchat.dialogue.memory import Past
from backchat.dialogue.reading import Reading, safely
from backchat.skills.parsing.words import has
from backchat.skills.skill import Kind, Refusal, Skill, Subject

_MOST_CANDIDATES = 3  # of one kind in one reply; a longer list cannot be asked about aloud


@dataclass(frozen=True)
class Candidate:
    subject: Subject
    reading: Reading


def resolved(text: str, recent: Sequence[Past], read: Callable[[str], Reading | None]) -> list[Candidate]:
    """The readings with the nearest subjects that fit. There are several only if they differ."""
    pronouns = list(english.pronouns_in(text))
    is_past_talk = False
    if has("both", text.lower()):
        recent = _with_last_two_joined(recent)
    for past in recent if pronouns else ():
        candidates = _likeliest(pronouns, past, read)
        if is_past_talk:
            # "How long is it?" after talk of the Nile is about the river, whatever timer runs.
            candidates = [each for each in candidates if _outlasts_talk(each, text)]
        if candidates and past.decision.move is Move.TALK:
            # The brain's words may be wrong, so nothing is done on their strength alone.
            return [Candidate(each.subject, each.reading.as_guess()) for each in candidates]
        if candidates:
            return candidates
        is_past_talk = is_past_talk or past.decision.move is Move.TALK
    return []


def _likeliest(
    pronouns: Sequence[english.Pronoun], past: Past, read: Callable[[str], Reading | None]
) -> list[Candidate]:
    """Those of the first group of subjects that fits. A day is passed over if a time of day fits better."""
    passed_over: list[Candidate] = []
    for pronoun, group in product(pronouns, past.subjects):
        candidates = _distinct(_fitting(pronoun, group, read))
        if any(each.reading.is_complete or each.subject.kind is not Kind.DAY for each in candidates):
            return candidates
        passed_over = passed_over or candidates
    return passed_over


def _with_last_two_joined(recent: Sequence[Past]) -> Sequence[Past]:
    """So that "both" finds two things that were spoken of one after the other."""
    things = [
        subject.words
        for past in recent[:2]
        for reading in past.readings
        for subject in reading.plan.subjects[:1]
        if subject.kind is Kind.THING and not has("and|all", subject.words)
    ]
    if len(set(things)) != 2:
        return recent
    return [replace(recent[0], subjects=((Subject(" and ".join(reversed(things))),),)), *recent]


def subjects_of(
    readings: Sequence[Reading], asked: str, said: str, skills: Sequence[Skill[Any]]
) -> tuple[tuple[Subject, ...], ...]:
    """An exchange's subjects: what its plans name, then what is new in the reply, then what the user said."""
    planned = tuple(subject for reading in readings for subject in reading.plan.subjects)
    in_reply = _noticed(said, skills)
    in_request = _noticed(asked, skills)
    news = tuple(subject for subject in in_reply if subject not in in_request)
    return tuple(group for group in (planned, news, in_request) if group)


def _noticed(text: str, skills: Sequence[Skill[Any]]) -> tuple[Subject, ...]:
    def noticed_by(skill: Skill[Any]) -> Sequence[Subject]:
        return safely(skill, lambda: skill.subjects_in(text)) or ()

    return tuple(dict.fromkeys(subject for skill in skills if text for subject in noticed_by(skill)))


def _fitting(
    pronoun: english.Pronoun, subjects: Sequence[Subject], read: Callable[[str], Reading | None]
) -> Iterator[Candidate]:
    for kind in Kind:
        of_kind = [subject for subject in subjects if subject.kind is kind and kind in pronoun.kinds]
        if kind is Kind.PLACE and Kind.THING in pronoun.kinds:  # a room is "there", and never "it"
            of_kind = [subject for subject in of_kind if not subject.only_for]
        candidates = [
            Candidate(subject, reading)
            for subject in of_kind[:_MOST_CANDIDATES]
            if (reading := read(pronoun.replaced_by(subject))) and _suits(subject, reading)
        ]
        # A subject that was worded for this very skill says more than one that was only noticed.
        yield from [each for each in candidates if each.subject.only_for] or candidates


def _suits(subject: Subject, reading: Reading) -> bool:
    # A refusal shows that this subject makes no sense there, as in "10 minutes in feet".
    makes_sense = subject.kind is Kind.THING or not isinstance(reading.plan, Refusal)
    return makes_sense and subject.only_for in ("", reading.skill.name)


def _distinct(candidates: Iterator[Candidate]) -> list[Candidate]:
    kept: list[Candidate] = []
    for candidate in candidates:
        if all(candidate.reading.outcome != other.reading.outcome for other in kept):
            kept.append(candidate)
    return kept


def _outlasts_talk(candidate: Candidate, text: str) -> bool:
    is_an_order = candidate.reading.action is not None and not english.is_asking(text)
    return is_an_order and candidate.subject.kind is Kind.THING
