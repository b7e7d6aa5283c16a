"""Plans what to do about notes. A note is only ever quoted, so nothing can be invented about it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from weakref import WeakKeyDictionary

from backchat.brain.brain import ToolCall
from backchat.hearing.embedding import Embedder
from backchat.household.records import Note, Records
from backchat.skills.notes.finding import (
    NoteFinder,
    have_one_subject,
    names_a_place,
    subject_of,
    telling_words,
)
from backchat.skills.notes.requests import (
    LATEST,
    NoteRequest,
    corrected,
    read_mention,
    read_request,
    tells_of_change,
)
from backchat.skills.notes.tools import CLEAR, FORGET, KEEP, NoteTools, quote
from backchat.skills.parsing.words import as_dictated, has, tidy
from backchat.skills.skill import Action, Answer, Link, Plan, Question, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings
from backchat.skills.tooling import results_of
from backchat.skills.wording import counted, day_words, listed

_MOST_READ = 5  # a note is a whole sentence, so more would be a speech
_MOST_CHOICES = 3
# Conversations that share their notes share a finder, so each note is embedded once.
_finders: WeakKeyDictionary[Records, NoteFinder] = WeakKeyDictionary()


def make(surroundings: Surroundings) -> "NotesSkill | None":
    embedder = surroundings.embedder
    return NotesSkill(surroundings, embedder) if embedder and surroundings.settings.lang == "en" else None


class NotesSkill(Skill[NoteRequest]):
    name = "notes"
    ability = "remember things for you"

    def __init__(self, surroundings: Surroundings, embedder: Embedder) -> None:
        records = surroundings.records
        self._store, self._now = records.notes, surroundings.schedule.now
        self._finder = _finders.setdefault(records, NoteFinder(embedder))
        self._finder.learn_soon(self._notes)
        self._tools = NoteTools(self._store, records.are_saved, self._now, self._finder.learn)
        self.tools = self._tools.tools

    @property
    def _notes(self) -> Sequence[Note]:
        return self._store.contents.notes

    def read(self, sentence: Sentence) -> NoteRequest | None:
        return read_request(sentence.text) or (read_mention(sentence.text) if self._notes else None)

    def read_fragment(self, fragment: Sentence, earlier: NoteRequest) -> NoteRequest | None:
        words, whole = as_dictated(fragment.text), read_request(fragment.text)
        if whole and whole.verb == "keep":
            words = whole.text
        elif whole:
            return None
        is_dictated = words.lower().startswith("that ") and len(words.split()) > 3
        words = words[5:] if is_dictated else words
        if not words:
            return None
        if fragment.link is Link.ANSWER:
            return NoteRequest(text=words) if earlier.verb == "keep" else None
        if fragment.link is Link.ADDITION and earlier.verb == "keep" and (is_dictated or subject_of(words)):
            # Only what is asked for is kept, and "and I'm tired" may be a remark.
            return NoteRequest("keep", words, is_guess=not (is_dictated or whole))
        corrects = fragment.link is Link.CORRECTION or (
            tells_of_change(words) and has("it|they", tidy(words))
        )
        if corrects and earlier.topic and (text := corrected(earlier.topic, words)):
            return NoteRequest(
                "change", text, is_guess=earlier.verb == "tell" or not _fits(words, earlier.topic, text)
            )
        return None

    def plan(self, request: NoteRequest) -> Plan | None:
        match request.verb:
            case "keep":
                return (
                    _keeping(request.text, None, request.is_guess)
                    if request.text
                    else Question("What shall I remember?")
                )
            case "ask":
                found = self._finder.answering(request.text, self._notes)
                return replace(self._telling(found), is_fallback=True) if found else None
            case "clear" if self._notes:
                return Action("Forget every note", [ToolCall(CLEAR, {})])
        found = self._named(request)
        if not found:
            about = f"no note about {request.topic}" if self._notes and request.topic else "no notes"
            return None if request.needs_note else Answer(f"I have {about}.")
        if request.verb == "tell":
            return self._telling(found)
        if len(found) > 1:
            choices = {note.text: replace(request, topic=note.text) for note in found[:_MOST_CHOICES]}
            quoted = [f'"{text}"' for text in choices]
            return Question(f"Which note: {listed(quoted, 'or')}?", choices)
        return self._changing(request, found[0])

    def rehearse(self, calls: Sequence[ToolCall]) -> Sequence[str] | None:
        return None if self._store.may_not_save else results_of(calls, self._tools.on_copy().tools)

    def _named(self, request: NoteRequest) -> list[Note]:
        """The newest first."""
        if request.topic == LATEST:
            return list(self._notes[-1:])
        if request.topic:
            found = self._finder.about(request.topic, self._notes)
            # "Forget the timer" is not for a note that merely has to do with time.
            return [note for note in found if not request.needs_note or _has_words(note, request.topic)]
        if request.verb == "change":
            same = [note for note in self._notes if have_one_subject(note.text, request.text)]
            return same[-1:]
        return list(self._notes[::-1])

    def _changing(self, request: NoteRequest, note: Note) -> Plan:
        is_guess = request.is_guess or not (request.topic == LATEST or _has_words(note, request.topic))
        if request.verb == "forget":
            undo = ToolCall(KEEP, {"text": note.text, "at": note.at})
            call = ToolCall(FORGET, {"text": note.text})
            return Action(f'Forget "{note.text}"', [call], undo=[undo], is_guess=is_guess)
        text, subject = corrected(note.text, request.text), subject_of(note.text)
        if (
            not text and subject and not (subject_of(request.text) or request.needs_note)
        ):  # "Change the note on the code to 1234."
            verb = note.text[len(subject) :].split()[0]
            text, is_guess = f"{subject} {verb} {request.text}", True
        return _keeping(text or request.text, note, is_guess)

    def _telling(self, notes: Sequence[Note]) -> Answer:
        first = notes[0]
        if len(notes) == 1:
            settled = NoteRequest("tell", topic=first.text)
            return Answer(
                f"You told me: {quote(first.text)}", subjects=[_subject(first.text)], settled=settled
            )
        if len(notes) <= _MOST_CHOICES and all(have_one_subject(first.text, note.text) for note in notes):
            today = date.fromtimestamp(self._now())
            day = day_words(date.fromtimestamp(first.at), today)
            earlier = " ".join(quote(note.text) for note in notes[1:])
            return Answer(f"You told me {day}: {quote(first.text)} Before that: {earlier}")
        lead = f"I have {counted(len(notes), 'note')}" + (
            ". The latest are" if len(notes) > _MOST_READ else ""
        )
        return Answer(f"{lead}: {' '.join(quote(note.text) for note in notes[:_MOST_READ])}")


def _keeping(text: str, replaced: Note | None, is_guess: bool) -> Action:
    if replaced:
        summary = f'Change "{replaced.text}" to "{text}"'
        call = ToolCall(KEEP, {"text": text, "instead_of": replaced.text})
        undo = ToolCall(KEEP, {"text": replaced.text, "instead_of": text, "at": replaced.at})
    else:
        summary = f'Remember "{text}"'
        call, undo = ToolCall(KEEP, {"text": text}), ToolCall(FORGET, {"text": text})
    return Action(
        summary,
        [call],
        undo=[undo],
        kind=summary,  # a correction replaces the note itself, so the dialogue need not undo anything
        is_guess=is_guess,
        subjects=[_subject(text)],
        settled=NoteRequest("keep", topic=text),
    )


def _subject(text: str) -> Subject:
    return Subject(f"the note “{text}”", only_for=NotesSkill.name)


def _has_words(note: Note, topic: str) -> bool:
    return telling_words(topic) <= telling_words(note.text) and bool(
        telling_words(topic) or topic == note.text
    )


def _fits(correction: str, old: str, new: str) -> bool:
    """Whether the words surely correct the note. "No, it's fine" may not."""
    if have_one_subject(old, new) and (names_a_place(correction) or has(r"\d+", tidy(correction))):
        return True
    keeps_half = 2 * len(telling_words(old) & telling_words(new)) >= len(telling_words(old))
    return keeps_half and not has("it|they|he|she", tidy(correction))
