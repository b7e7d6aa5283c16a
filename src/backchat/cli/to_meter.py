"""`--rtvi`: a conversation's events, as a meter's bridge names them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from backchat.session import events
from backchat.session.events import Event, Observer, PhaseChanged
from backchat.turns.phases import Phase
from backchat.wire import rtvi

_RTVI_NAMES: dict[type, str] = {
    events.EndOfUtterance: rtvi.USER_STOPPED,
    events.Heard: "user_transcription",
    events.Start: rtvi.BOT_STARTED,
    events.End: rtvi.BOT_STOPPED,
}


@contextmanager
def to_meter(url: str) -> Iterator[Observer]:
    from backchat.meter.sender import RtviSender

    def observe(event: Event) -> None:
        if event == PhaseChanged(Phase.LISTENING):
            sender.send(rtvi.USER_STARTED)
        elif name := _RTVI_NAMES.get(type(event)):
            sender.send(name)

    with closing(RtviSender(url)) as sender:
        yield observe
