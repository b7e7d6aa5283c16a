"""Errors whose message is written for the user, so the command line prints it as one line."""


class BackchatError(Exception):
    """Something the user can put right: the message names the cause and, where there is one, the fix."""


class Cancelled(Exception):
    """Raised inside an engine's job when its result is no longer wanted."""
