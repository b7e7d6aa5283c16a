"""Requests that nothing here can carry out. Refusing them is quicker and clearer than any brain."""

import re
from dataclasses import dataclass
from typing import Any

from backchat.skills.parsing.words import as_dictated, has, is_question, is_report
from backchat.skills.skill import Plan, Refusal, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings

# Each kind's refusal, and the words that confirm it in a question or a short remark.
_KINDS = {
    "message": (
        "I can't send or read messages, or make calls.",
        r"send|sent|text\w*|messages?|e ?mails?|mails?|gmail|inbox|voicemail|call(?:ed)?|phone|ring|dial|"
        r"facetime|whatsapp|reply|respond|forward|post|tweet|share|contacts?|inform|notify|ask|complain\w*|"
        r"tell (?!me)\w+|let (?!me).+ know|my (?:\w+ )?location|where i am|on the line",
    ),
    "order": (
        "I can't order, book or buy anything.",
        r"order(?:ed|s)?|reorder|book(?:ed|ing)?|reserv\w+|buy|purchase|rent(?:al)?|taxi|cab|uber|lyft|ride|"
        r"tickets?|deliver\w*|package|schedule|appointment|get me|send me|"
        r"(?:need|want|find me|get|i have|like) (?:an?|some|more|new)",
    ),
    "calendar": (
        "I can't see or change your calendar, but I can set a reminder.",
        r"calend[ae]r|schedul\w+|meetings?|appointments?|agenda|events?|diary|vacation|pto|time off|planned|"
        r"plans|do i have|am i (?:free|busy)",
    ),
    "account": (
        "I can't see or change your accounts.",
        r"accounts?|bank|bills?|pay|transfer|card|balance|transactions?|spen[dt]\w*|owe|savings|checking|limit|dollars",
    ),
    "live": (
        "I can't look that up, because I have no live information.",
        r"traffic|news|headlines|today|tonight|tomorrow|weekend|now|current\w*|latest|near\w*|around|here|local|"
        r"directions|route|stocks?|exchange rate|next (?:train|bus)|flight|"
        r"restaurants?|to eat|reviews?|ratings?|find|search\w*|looking for",
    ),
    "device": (
        "I can't do that from here.",
        r"(?:cell)?phone|mobile|bluetooth|photo|picture|screenshot|print|install|app|browser|camera|file|record|"
        r"navigate|factory|settings",
    ),
}
# Whatever the classifier thinks, a request that opens like this asks for one of them.
_PLAIN = {
    "message": r"(?:send|forward) .*\b(?:text|message|e ?mail|sms)|"
    r"(?:text|e ?mail|phone|dial|facetime) (?!me\b)(?:my|\d)|"
    r"(?:call|ring) (?:my|mom|mum|dad|\d|an ambulance|the (?:police|doctor|fire))",
    "order": r"(?:order|book|reserve|buy) (?:me |us )?(?:an?|some|\d+) |call (?:me )?an? (?:taxi|cab|uber)",
}
_ASKS_FOR_ADVICE = (
    r"(?:how (?:do|can|to|does|would|should|long)|why|(?:\w+ )?should|who (?:is|was|invented)|"
    r"what is an?|explain|draft)\b"
)
_COMMAND_WORDS = range(4, 16)  # "take it easy" is too short to be one, and a story too long
_MOST_REQUEST_WORDS = 30
_SURE = 0.97  # so high, and about the user's own things, nine in ten are requests however they are put
# A command opens with its verb. These closed classes of words open a statement.
_OPENS_STATEMENT = (
    r"(?:i|we|you|he|she|it|they|there|this|that|the|an?|my|our|your|his|her|their|mr|mrs|"
    r"yesterday|last|if|when|because|but|in|on|at|all)\b"
)
_WISH = r"(?:i|we)(?:'d| would)? (?:\w+ )?(?:need|want|like|have to|must)"
_OWN = r"i|me|my|we|us|our|any|anyone|anybody"
_EMERGENCY = r"911|999|112|ambulance|police|emergency|fire (?:brigade|department)"


@dataclass(frozen=True)
class ImpossibleRequest:
    kind: str  # one of the keys of `_KINDS`
    is_emergency: bool = False
    chore: str = ""  # the request as something that the user could do, such as "pay the gas bill"


def make(surroundings: Surroundings) -> Skill[Any] | None:
    return DeclineSkill() if surroundings.settings.lang == "en" and not surroundings.brain_may_act else None


class DeclineSkill(Skill[ImpossibleRequest]):
    name = "decline"

    def read(self, sentence: Sentence) -> ImpossibleRequest | None:
        text = sentence.tidy
        kind = next((kind for kind, pattern in _PLAIN.items() if re.match(pattern, text)), "")
        if (
            sentence.is_meant
            and not re.match(_ASKS_FOR_ADVICE, text)
            and len(text.split()) <= _MOST_REQUEST_WORDS
        ):
            is_confirmed = has(_KINDS[sentence.topic][1], text)
            # The news and the traffic are nobody's own affair, and are asked about all the same.
            is_its_own = has(_OWN, text) or (sentence.topic == "live" and is_confirmed)
            is_sure = sentence.probability > _SURE
            if (is_sure and is_its_own) or _is_request(text, is_confirmed, is_sure):
                kind = sentence.topic
        is_emergency = has(_EMERGENCY, text) and has("call|ring|dial|phone|get", text)
        is_a_chore = not (is_question(text) or re.match(_OPENS_STATEMENT, text) or has("me|us|it|that", text))
        chore = as_dictated(sentence.text) if is_a_chore else ""
        return ImpossibleRequest(kind, is_emergency, chore) if kind else None

    def plan(self, request: ImpossibleRequest) -> Plan:
        if request.is_emergency:
            # It does not last, so that "what do I do?" still reaches the brain.
            return Refusal("I can't make calls. Use a phone to call the emergency number now.")
        wanted = re.sub(r"(?i)^(?:order|buy) (?:some |more )*", "", request.chore)
        subjects = [Subject(wanted, only_for="lists")] if wanted else []  # "Then put it on my list."
        return Refusal(_KINDS[request.kind][0], lasts=True, subjects=subjects)


def _is_request(text: str, is_confirmed: bool, is_sure: bool) -> bool:
    """The classifier knows only requests, so to it mere talk about a trip or a bill looks like one."""
    if is_report(text):
        return False
    if is_question(text):
        return is_confirmed and has(_OWN, text)
    if re.match(_OPENS_STATEMENT, text):
        return is_confirmed and has(_WISH, text)
    return is_confirmed or (is_sure and len(text.split()) in _COMMAND_WORDS)
