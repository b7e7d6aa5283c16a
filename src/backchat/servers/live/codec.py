"""A conversation's events as `/api/live` and `--json` write them."""

from backchat.brain.brain import Outcome
from backchat.session import events
from backchat.wire.live import encode


def frame_of(event: events.Event, phonemes: bool = False) -> str | None:
    """None for an event that this wire does not carry."""
    match event:
        case events.Wake():
            return encode("wake")
        case events.Sleep():
            return encode("sleep")
        case events.EndOfUtterance():
            return encode("eou")
        case events.Heard(words):
            return encode("heard", s=words)
        case events.Start(by):
            return encode("start", by=by)
        case events.Text(clause):
            return encode("txt", s=clause)
        case events.Phonemes(items) if phonemes:
            return encode("phonemes", items=items)
        case events.ToolUsed(result):
            unknown = {"unknown": True} if result.outcome is Outcome.UNKNOWN else {}
            is_done = result.outcome is Outcome.DONE
            return encode(
                "tool", name=result.call.name, args=dict(result.call.arguments), ok=is_done, **unknown
            )
        case events.End():
            marks = {name: True for name in ("withdrawn", "forgotten") if getattr(event, name)}
            return encode("end", cancelled=event.cancelled, out_tok=event.out_tok, ms=event.ms, **marks)
        case events.TimersChanged(timers):
            shown = [{"name": timer.name, "left_s": timer.left_s, "paused": timer.paused} for timer in timers]
            return encode("timers", items=shown)
    return None
