"""The process in which crispasr runs: pickled calls come in on stdin, and results go out on stdout."""

import os
import pickle
import signal
from typing import Any

Call = tuple[str, tuple[Any, ...], dict[str, Any]]  # a name, its arguments and its keywords


class Host:
    """A call to `Session` opens the one session; after it, names are that session's methods."""

    def __init__(self, library: Any) -> None:
        self._target = library

    def run(self, call: Call) -> Any:
        name, arguments, keywords = call
        result = getattr(self._target, name)(*arguments, **keywords)
        if name == "Session":
            self._target, result = result, None
        return result


def main() -> None:
    # The parent handles Ctrl-C; this process ends when its pipe closes.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the native code prints must stay out of the results
    import crispasr

    host = Host(crispasr)
    calls = os.fdopen(0, "rb")
    outcome: tuple[Any, str | None]
    while calls.peek():
        call = pickle.load(calls)
        try:
            outcome = host.run(call), None
        except Exception as error:
            # Its failures to open a file end in a list of a hundred backends.
            outcome = None, str(error).partition(" — ")[0] or type(error).__name__
        pickle.dump(outcome, results)
        results.flush()


if __name__ == "__main__":
    main()
