"""Reads English requests about notes. A note is stored as it was said, so the sentence is not tidied."""

import re
from dataclasses import dataclass
from typing import Literal

from backchat.skills.notes.finding import person_in, subject_of, telling_words
from backchat.skills.parsing.words import as_dictated, has, is_question, tidy


@dataclass(frozen=True)
class NoteRequest:
    """A brain fills in none of it, since a note must be in the user's own words."""

    verb: Literal["", "keep", "change", "ask", "tell", "forget", "clear"] = ""
    text: str = ""  # what to keep, or the question
    topic: str = ""  # the words for a note that there is
    is_guess: bool = False
    needs_note: bool = False  # the words may be about something else, unless a note fits


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_NOTE = r"(?:the|my|that|your|our) note"
_ABOUT = r"(?:about|on|for|that says|saying|that)"
_TOLD = r"(?:I|we)(?:'ve| have)? (?:said|say|told you|tell you|asked you to remember|ask you to remember)"
_KEEP = _pattern(
    r"(?:(?P<remember>remember|memori[sz]e|(?:don't|do not) forget|(?:keep|bear) in mind)|note(?= that|[:,])|"
    r"(?:make|take|add|create|leave|write|save)(?: me)? a (?:new |quick )?note|new note|note to self|"
    r"(?:write|jot|note)(?: this)? down)(?: for me)?"
    r"(?: (?:this|something|the following)(?: for me)?(?=[:,.]|$))?"
    r"(?:[:,.]? (?P<joint>(?:that says|that|saying|of|to) )?(?P<text>.+))?"
)
_KEEP_THAT = _pattern(
    r"(?P<text>.+?)[,.] (?:please |can you )?(?:remember|make a note of|note) (?:that|this)"
)
# A fact has a verb, or is too long to be only a name. "Remember the Alamo" is none.
_LEAST_FACT_WORDS = 4
_STATES = (
    r"is|are|was|were|am|has|have|had|will|i|we|\w+'(?:s|m|re|ve)|\w+ed|likes?|loves?|hates?|needs?|takes?"
)
_CHANGE = _pattern(
    rf"(?:change|update|correct|fix|edit) (?:{_NOTE}|what {_TOLD})(?: {_ABOUT})? "
    r"(?P<topic>“.+”|.+?)(?:[,:.]| to say| to) (?:that )?(?P<text>.+)"
)
_MOVED = _pattern(r"(?:I|we)(?:'ve| have)? (?:moved|changed) (?P<topic>.+?) to .+")
_CLEAR = _pattern(
    r"(?:forget|delete|erase|clear|remove|wipe) (?:(?:all (?:of )?)?(?:my |the |your |our )?notes|"
    rf"everything(?: that)? (?:{_TOLD}|you (?:know|remember)(?: about me)?))"
)
_FORGET = _pattern(
    rf"(?:forget(?: about)?|delete|erase|remove|get rid of) (?:{_NOTE}(?: {_ABOUT})?|"
    rf"(?:what|everything) {_TOLD} about) (?P<topic>.+)|"
    r"(?:forget|delete|erase|remove) (?:the|my) (?P<named>.+) note"
)
_FORGET_BARE = _pattern(r"forget (?:about |that |where |what )?(?P<topic>.+)")
_TELL = _pattern(
    rf"(?:what (?:else )?(?:do you (?:remember|know(?= about))|(?:have|did) {_TOLD}|"
    r"notes do (?:I|we|you) have)|"
    r"what(?: are| is in|'s in| do) my notes(?: say)?|do (?:I|we|you) have (?:any notes|a note)|"
    r"(?:read|list|show|tell|give|check|hear)(?: me| out| back)* (?:all )?(?:of )?(?:my|the|your|our) notes?|"
    rf"tell me (?:what|everything) you remember)(?: (?:{_ABOUT} )?(?P<topic>.+))?"
)
_LEAD_TO_QUESTION = _pattern(
    r"(?:do you (?:remember|know|recall)|remind me(?= wh| how)|tell me|"
    r"I (?:forget|forgot|can't remember))[,:]? "
)
_LATEST = _pattern(r"(?:last|latest|newest|most recent)")
_CLUES = _pattern(r"remember|memori|know|forget|note|mind|down|told|tell|sa(?:id|y)")
LATEST = "\0"  # as a topic, the newest note


def read_request(said: str) -> NoteRequest | None:
    """Of a sentence that speaks of notes or of remembering."""
    if not _CLUES.search(said):
        return None
    text = as_dictated(said)
    if _CLEAR.fullmatch(text):
        return NoteRequest("clear")
    if match := _CHANGE.fullmatch(text):
        return NoteRequest("change", match["text"], _topic(match["topic"]))
    if match := _FORGET.fullmatch(text):
        return NoteRequest("forget", topic=_topic(match["topic"] or match["named"]))
    if match := _FORGET_BARE.fullmatch(text):
        return NoteRequest("forget", topic=_topic(match["topic"]), needs_note=True)
    if match := _TELL.fullmatch(text):
        topic = "" if (match["topic"] or "").lower() in ("me", "to me", "so far") else match["topic"] or ""
        # "What did I say about Rome?" may be about this conversation.
        is_about_notes = has("notes?", text.lower()) or (has("remember", text.lower()) and not topic)
        return (
            NoteRequest("tell", topic=_topic(topic), needs_note=not is_about_notes)
            if topic or is_about_notes
            else None
        )
    return _kept(text, is_asked=said.rstrip().endswith("?") and said.lower().startswith("remember"))


def read_mention(said: str) -> NoteRequest | None:
    """Of a question that a note may answer, or of a remark that one is out of date."""
    text = as_dictated(said)
    lead = _LEAD_TO_QUESTION.match(text)
    if lead or is_question(tidy(text)):
        return NoteRequest("ask", text[lead.end() :] if lead else said, needs_note=True)
    if moved := _MOVED.fullmatch(text):
        return NoteRequest("change", text, moved["topic"], is_guess=True, needs_note=True)
    if subject_of(text) and tells_of_change(said):
        return NoteRequest("change", text, is_guess=True, needs_note=True)
    return None


def tells_of_change(said: str) -> bool:
    return has("now|actually|instead|any ?more|these days", said.lower())


def corrected(note: str, words: str) -> str | None:
    """The note with words such as "the red pot", "it's in the shed" or "level 4" where they fit."""
    if pronoun := re.match(r"(?:it|they)(?:'s|'re|(?= is | are ))", words, re.IGNORECASE):
        subject, rest = subject_of(note), words[pronoun.end() :]
        verb = {"'s": " is", "'re": " are"}.get(pronoun[0].lower().lstrip("ithey"), "")
        return f"{subject}{verb}{rest}" if subject and not has("i|we", subject.lower()) else None
    if (pronoun := re.match(r"s?he\b", words, re.IGNORECASE)) and (person := person_in(note)):
        return person + words[pronoun.end() :]
    old, new = note.split(), words.split()
    numbers = [at for at, word in enumerate(old) if re.search(r"\d", word)]
    if len(new) == len(numbers) == 1 and tidy(words).isdigit():
        return " ".join([*old[: numbers[0]], words, *old[numbers[0] + 1 :]])
    if subject_of(words) or new[:2] == old[:2]:
        return words if telling_words(words) & telling_words(note) else None
    starts = [at for at, word in enumerate(old) if word.lower() == new[0].lower()]
    if starts and len(new) > 1:
        return " ".join([*old[: starts[-1]], old[starts[-1]], *new[1:]])
    return None


def _kept(text: str, is_asked: bool) -> NoteRequest | None:
    if match := _KEEP_THAT.fullmatch(text):
        return NoteRequest("keep", match["text"])
    match = _KEEP.fullmatch(text)
    if not match or is_asked:
        return None
    note, joint = match["text"] or "", (match["joint"] or "").strip().lower()
    if note.lower() in ("", "that", "this", "it", "for me"):
        return None if has("forget|mind", text.lower()) else NoteRequest("keep")
    if not match["remember"]:
        return (
            None
            if has(r"(?:on|to) (?:my|the|our) .*list", f"{joint} {note}".lower())
            else NoteRequest("keep", note)
        )
    # "Remember to call" is for a reminder, and "remember when" is talk.
    if joint in ("to", "of") or (not joint and has("when|how|what|who|me", note.split()[0].lower())):
        return None
    is_fact = joint or has(_STATES, note.lower()) or len(note.split()) >= _LEAST_FACT_WORDS
    return NoteRequest("keep", note) if is_fact else None


def _topic(words: str) -> str:
    return LATEST if _LATEST.fullmatch(words) else words.removeprefix("“").removesuffix("”")
