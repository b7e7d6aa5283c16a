"""The timers and alarms: what they are, where they are kept, and when they ring."""

from backchat.skills.schedule.file import schedule_path
from backchat.skills.schedule.schedule import RunningTimer, Schedule

__all__ = ["RunningTimer", "Schedule", "schedule_path"]
