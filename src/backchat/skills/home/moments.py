"""Works out when a change that is put off should be made."""

from datetime import datetime, timedelta

from backchat.skills.parsing.when import When
from backchat.skills.skill import Question, Refusal
from backchat.skills.wording import which_half_words

Moment = datetime | timedelta  # a time on the local clock, or a delay from now


def moment_of(when: When, now: datetime, after: Moment | None = None) -> Moment | Question | Refusal:
    """A delay counts from `after`, and a time of day is the first that follows it."""
    if when.repeats or when.repeats_oddly:
        return Refusal("I can do that once, but not again and again. An automation in Home Assistant can.")
    if len(when.times) > 1 or (when.delay_s and (when.times or when.day)):
        return Refusal("I heard more than one time, so I've planned nothing.")
    if when.is_day_unclear:
        return Question("On which day?")
    if when.delay_s:
        return (after or timedelta()) + timedelta(seconds=when.delay_s)
    if not when.times:
        return Question("At what time?")
    earliest = after if isinstance(after, datetime) else now + (after or timedelta())
    spoken = when.times[0].during(when.part)
    if when.day is None:
        days = [earliest.date(), earliest.date() + timedelta(1)]
    else:
        day = when.day.day + timedelta(spoken.days_on)
        days = [day, day + timedelta(7)] if when.day.is_weekday else [day]
        # "At seven" is the next seven o'clock, but "tomorrow at seven" could be either.
        if not spoken.is_certain and (when.day.is_weekday or when.day.day != now.date()):
            return Question(which_half_words(spoken.clock))
    moments = [datetime.combine(day, clock) for day in days for clock in spoken.readings()]
    return min(
        (each for each in moments if each > earliest), default=Refusal("That time has already passed.")
    )
