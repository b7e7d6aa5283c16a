"""The timers and alarms: what they are, where they are kept, and when they ring."""

from backchat.skills.schedule.schedule import Ring, RunningTimer, Schedule, schedule_path

__all__ = ["Ring", "RunningTimer", "Schedule", "schedule_path"]
