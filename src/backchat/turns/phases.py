"""Who has the floor, and the table by which that changes."""

from enum import Enum


class Phase(Enum):
    ASLEEP = "asleep"
    WAITING = "waiting"
    LISTENING = "listening"
    REPLYING = "replying"
    OVERLAP = "overlap"


class Trigger(Enum):
    WAKE_PHRASE = "the wake phrase"
    SLEEP = "the follow-up window closes"
    SPEECH = "speech"
    NO_REQUEST = "no words, or only wait or stop"
    END_OF_TURN = "end of turn"
    FLOOR_TAKEN = "typed text, or an announcement"
    REPLY_OVER = "the reply is over"
    SOUND = "a sound"
    FALSE_ALARM = "no words, or mm-hm"
    WORDS = "words"


TRANSITIONS = {
    (Phase.ASLEEP, Trigger.WAKE_PHRASE): Phase.LISTENING,
    (Phase.ASLEEP, Trigger.FLOOR_TAKEN): Phase.REPLYING,
    (Phase.WAITING, Trigger.SLEEP): Phase.ASLEEP,
    (Phase.WAITING, Trigger.SPEECH): Phase.LISTENING,
    (Phase.WAITING, Trigger.FLOOR_TAKEN): Phase.REPLYING,
    (Phase.LISTENING, Trigger.NO_REQUEST): Phase.WAITING,
    (Phase.LISTENING, Trigger.END_OF_TURN): Phase.REPLYING,
    (Phase.REPLYING, Trigger.REPLY_OVER): Phase.WAITING,
    (Phase.REPLYING, Trigger.SOUND): Phase.OVERLAP,
    (Phase.OVERLAP, Trigger.FALSE_ALARM): Phase.REPLYING,
    (Phase.OVERLAP, Trigger.WORDS): Phase.LISTENING,
    (Phase.OVERLAP, Trigger.REPLY_OVER): Phase.LISTENING,
}


class IllegalStep(Exception):
    """A fault in Backchat: something happened that its state does not allow."""


def next_phase(phase: Phase, trigger: Trigger) -> Phase:
    try:
        return TRANSITIONS[phase, trigger]
    except KeyError:
        raise IllegalStep(f"{trigger.name} cannot happen while {phase.name}") from None
