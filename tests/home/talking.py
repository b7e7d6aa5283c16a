"""Typed conversations with the home skill."""

from dataclasses import replace

from backchat.dialogue.decision import Consent
from backchat.skills.home.house import EntityState
from backchat.skills.home.skill import HomeSkill
from tests.skills.household import Household


class Picture:
    """In place of a connection, a house in which everything is on and takes every call."""

    def __init__(self, house):
        self.house = house

    def house_from(self, room):
        return self.house

    def states(self, entities, wait_s=None):
        attributes = {"temperature": 20, "volume_level": 0.5, "brightness": 128, "hvac_modes": ["cool"]}
        return [EntityState(each.id, each.name, each.domain, "on", attributes) for each in entities]

    def call(self, service, data):
        pass


class AlwaysMeant(HomeSkill):
    """As if the router gave it every sentence."""

    def read(self, sentence):
        return super().read(replace(sentence, is_meant=True))


def alone(home, lang="en", is_meant=True, **given):
    """A household with no other skill and no classifier."""
    given.setdefault("skills", [AlwaysMeant if is_meant else HomeSkill])
    return Household(None, lang, home=home, **given)


def say(home, text, lang="en"):
    """The user agrees to whatever may let someone in. A tool's failure is raised."""
    household = alone(home, lang)
    decision = household.dialogue.decide(text)
    if isinstance(decision.opens, Consent):
        decision = decision.opens.decision
    calls = [each.call for each in decision.calls]
    return decision.say or " ".join(household.tools[call.name].run(call.arguments) for call in calls)


def needs_consent(household):
    return isinstance(household.decision.opens, Consent)
