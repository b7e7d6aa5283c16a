"""A conversation's events as `/api/live` and `--json` write them."""

from backchat.brain.brain import Outcome
from backchat.session import events
from backchat.skills.schedule.overview import Upcoming
from backchat.wire.live import encode


def frame_of(event: events.Event, phonemes: bool = False, page: bool = False) -> str | None:
    """None for an event that this wire does not carry. A `page` is also told what only a screen needs."""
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
            worded = {"s": result.content} if page else {}
            call, is_done = result.call, result.outcome is Outcome.DONE
            return encode("tool", name=call.name, args=dict(call.arguments), ok=is_done, **unknown, **worded)
        case events.End():
            names = ("withdrawn", "forgotten", *(("failed", "undone") if page else ()))
            marks = {name: True for name in names if getattr(event, name)}
            return encode("end", cancelled=event.cancelled, out_tok=event.out_tok, ms=event.ms, **marks)
        case events.TimersChanged(timers):
            shown = [{"name": timer.name, "left_s": timer.left_s, "paused": timer.paused} for timer in timers]
            return encode("timers", items=shown)
        case events.ScheduleChanged(items):
            return encode("schedule", items=[_upcoming(item) for item in items])
        case events.Ringing(ids):
            return encode("ring", ids=ids)
        case events.ListsChanged(lists) if page:
            return encode("lists", items=[{"name": name, "items": items} for name, items in lists.items()])
        case events.Forgot(kept) if page:
            return encode("remembered", turns=kept)
    return None


def _upcoming(item: Upcoming) -> dict[str, object]:
    now = (item.due_at or 0) - item.in_s
    return {
        "id": item.id,
        "kind": item.kind,
        "name": item.name,
        "in_s": round(item.in_s, 1),
        "due_at": None if item.due_at is None else int(item.due_at),
        "paused": item.due_at is None,
        "ringing": item.is_ringing,
        "when": item.when,
        "repeats": item.repeats,
        "later": [{"in_s": round(at - now, 1), "due_at": int(at)} for at in item.later_at],
    }
