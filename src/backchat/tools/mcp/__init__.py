"""The tools of the MCP servers that the settings name.

The `mcp` package is asynchronous, so one thread runs a task for each server.
"""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from anyio.from_thread import start_blocking_portal

from backchat.settings.acting import McpServer
from backchat.tools.mcp.link import McpLink
from backchat.tools.tool import Tool

_FIRST_CONNECTION_S = 20.0  # a server that is slower joins once it answers


class McpTools:
    """Any thread may use it. A server that is down is reported to `notify`, and tried until it answers."""

    def __init__(self, servers: Sequence[McpServer], notify: Callable[[str], None] = lambda _: None) -> None:
        # The library's log has tracebacks, and quotes messages that may hold keys or the user's words.
        logging.getLogger("mcp").setLevel(logging.CRITICAL)
        with ExitStack() as opened:
            portal = opened.enter_context(start_blocking_portal())
            self._links = [McpLink(server, portal.call, notify) for server in servers]
            for link in self._links:
                opened.callback(portal.start_task_soon(link.hold).cancel)
            self._opened = opened.pop_all()
        deadline = time.monotonic() + _FIRST_CONNECTION_S
        for link in self._links:
            link.tried.wait(max(0, deadline - time.monotonic()))

    @property
    def tools(self) -> list[Tool]:
        """The current tools. Two results compare equal unless a server has changed its list in between."""
        return [tool for link in self._links for tool in link.tools]

    def close(self) -> None:
        """Ends the servers that it started."""
        self._opened.close()
