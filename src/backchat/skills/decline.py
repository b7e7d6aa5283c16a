"""Requests that nothing here can carry out. A small brain would cheerfully claim to have done them."""

import re
from collections.abc import Sequence

from backchat.skills.parsing.words import has, tidy
from backchat.skills.skill import Plan, Request
from backchat.tools.tool import Tool

_REFUSALS = {
    "message": "I can't send or read messages, or make calls.",
    "order": "I can't order, book or buy anything.",
    "calendar": "I can't see or change your calendar, but I can set a reminder.",
    "account": "I can't see or change your accounts.",
    "device": "I can't do that from here.",
}
# Whatever the classifier thinks, a request that opens like this asks for one of them.
_PLAIN = {
    "message": r"(?:send|forward) .*\b(?:text|message|e ?mail|sms)|(?:text|e ?mail|phone|dial|facetime) (?!me\b)(?:my|\d)|"
    r"(?:call|ring) (?:my|mom|mum|dad|\d|an ambulance|the (?:police|doctor|fire))",
    "order": r"(?:order|book|reserve|buy) (?:me |us )?(?:an?|some|\d+) |call (?:me )?an? (?:taxi|cab|uber)",
}
_ASKS_FOR_ADVICE = r"(?:how (?:do|can|to|does|would|should|long)|why|should|who (?:is|was|invented)|what is an?|explain|draft)\b"
_EMERGENCY = r"911|999|112|ambulance|police|emergency|fire (?:brigade|department)"


class DeclineSkill:
    name = "decline"
    tools: Sequence[Tool] = ()

    def vocabulary(self) -> Sequence[str]:
        return ()

    def plan(self, request: Request) -> Plan | None:
        text = tidy(request.text)
        kind = next((kind for kind, pattern in _PLAIN.items() if re.match(pattern, text)), "")
        if request.is_about(self.name) and not re.match(_ASKS_FOR_ADVICE, text):
            kind = request.topic.partition(".")[2]
        if not kind:
            return None
        if has(_EMERGENCY, text) and has("call|ring|dial|phone|get", text):
            return Plan("control", say="I can't make calls. Use a phone to call the emergency number now.")
        return Plan("control", say=_REFUSALS[kind])
