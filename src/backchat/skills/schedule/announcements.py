"""What a ring says."""
# ruff: noqa: RUF001

from datetime import datetime

from backchat.skills.parsing.durations import HOUR_S
from backchat.skills.schedule.entries import Alarm, Entry, Errand, Timer, plain_name
from backchat.skills.wording import day_words, duration_words, said_back, time_words

# Home Assistant's templates have no sentence for a ring. A language that is missing here gets English.
_TIME_IS_UP = {
    "ar": "انتهى المؤقت.", "bg": "Таймерът изтече.", "ca": "El temporitzador ha acabat.",
    "cs": "Časovač vypršel.", "da": "Tiden er gået.", "de": "Der Timer ist abgelaufen.",
    "el": "Ο χρόνος τελείωσε.", "es": "El temporizador ha terminado.", "fi": "Aika on kulunut.",
    "fr": "Le minuteur est terminé.", "he": "הזמן נגמר.", "hi": "समय पूरा हो गया।",
    "hr": "Vrijeme je isteklo.", "hu": "Lejárt az idő.", "is": "Tíminn er liðinn.",
    "it": "Il timer è scaduto.", "ko": "타이머가 끝났습니다.", "lt": "Laikas baigėsi.",
    "lv": "Laiks ir beidzies.", "nb": "Tiden er ute.", "nl": "De timer is afgelopen.", "no": "Tiden er ute.",
    "pl": "Czas minął.", "pt": "O tempo acabou.", "ro": "Timpul a expirat.", "ru": "Время вышло.",
    "sk": "Čas vypršal.", "sl": "Čas je potekel.", "sr": "Време је истекло.", "sv": "Tiden är ute.",
    "tr": "Süre doldu.", "uk": "Час вийшов.", "vi": "Đã hết giờ.", "zh": "时间到了。",
}  # fmt: skip


def announcement(entry: Entry, now: float, missed: bool, lang: str) -> str:
    if isinstance(entry, Errand):
        outcome = "I missed the time and haven't" if entry.started_at is None else "I don't know if it worked"
        return f"I was going to {entry.deed} {moment_words(entry.at, now)}, but {outcome}."
    if isinstance(entry, Alarm):
        return _missed_alarm(entry, now) if missed else _alarm(entry, now)
    if lang in _TIME_IS_UP:
        words = f"{entry.label}: {_TIME_IS_UP[lang]}" if entry.label else _TIME_IS_UP[lang]
        return f"{datetime.fromtimestamp(entry.due_at):%H:%M}, {words}" if missed else words
    return _timer(entry, now, missed)


def moment_words(at: datetime | float, now: float) -> str:
    """Such as "in 10 minutes" or "at 7:00 PM today"."""
    if not isinstance(at, datetime) and 0 < at - now <= HOUR_S:
        return f"in {duration_words(round(at - now))}"
    local = at if isinstance(at, datetime) else datetime.fromtimestamp(at)
    return f"at {time_words(local)} {day_words(local.date(), datetime.fromtimestamp(now).date())}"


def _timer(timer: Timer, now: float, missed: bool) -> str:
    name = plain_name(timer)
    if not missed:
        return f"Your {name} timer is done."
    late_s = (now - timer.due_at) // 60 * 60
    return f"You missed your {name} timer. It was done {duration_words(late_s)} ago."


def _alarm(alarm: Alarm, now: float) -> str:
    if alarm.kind == "reminder" and alarm.label:
        return f"Reminder: {said_back(alarm.label)}."
    name = f"{said_back(alarm.label)} {alarm.kind}".strip()
    return f"It's {time_words(datetime.fromtimestamp(now))}. This is your {name}."


def _missed_alarm(alarm: Alarm, now: float) -> str:
    when = f"{time_words(alarm.local)} {day_words(alarm.local.date(), datetime.fromtimestamp(now).date())}"
    about = f": {said_back(alarm.label)}" if alarm.label else ""
    return f"You missed your {alarm.kind} at {when}{about}."
