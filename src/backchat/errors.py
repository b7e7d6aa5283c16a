"""Errors whose message is written for the user, so the command line prints it as one line."""

import logging
import traceback


class BackchatError(Exception):
    """Something the user can put right: the message names the cause and, where there is one, the fix."""


class Cancelled(Exception):
    """Raised inside an engine's job when its result is no longer wanted."""


def log_exception(log: logging.Logger, lead: str, error: Exception) -> None:
    """Its kind and its place. Its message may hold the user's words, so that is only for debugging."""
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    log.warning("%s %s:\n%s", lead, type(error).__name__, frames)
    log.debug("in full:", exc_info=error)
