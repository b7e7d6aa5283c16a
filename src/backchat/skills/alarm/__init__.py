"""Alarms and reminders: reading a request, deciding what it calls for, and the tools that carry it out."""
