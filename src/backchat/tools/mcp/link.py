"""The connection to one MCP server, which is made again whenever it is lost.

A call that may have run is never sent again.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial

import httpx2
import mcp
from mcp import types
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost

from backchat.brain.brain import ToolSchema
from backchat.errors import BackchatError
from backchat.settings.acting import McpServer
from backchat.tools.mcp.results import as_text
from backchat.tools.mcp.transports import (
    ChildTransport,
    HttpFailure,
    HttpTransport,
    RequestRefused,
    SessionUnknown,
    TokenRefused,
    without_secrets,
)
from backchat.tools.tool import Arguments, Effects, OutcomeUnknown, Tool
from backchat.wire.hosts import excerpt

_CALL_S = 20.0  # under the executor's limit, so that the server is told to give up
_RECONNECTION_S = 5.0  # how long a call waits for a new session
_RETRY_S = (1, 1, 2, 5, 15, 60)
_RELIST_S = 60.0  # not every server announces changes, and listing the tools also detects a dead connection
_LEAST_RELIST_S = 0.2  # announcements come in bursts, one for each tool
_MOST_PAGES = 200  # a faulty server may give a next page for ever
_MOST_TOOLS = 128  # of one server; each costs the brain's context
_MOST_DESCRIPTION_CHARACTERS = 600

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
# After these codes the call may have run. The library uses them for an answer that it cannot read, and a
# server for a tool that failed part way.
_UNCERTAIN_CODES = (
    types.CONNECTION_CLOSED,
    types.INTERNAL_ERROR,
    types.INVALID_REQUEST,
    types.PARSE_ERROR,
    types.REQUEST_TIMEOUT,
)


class McpLink:
    def __init__(
        self, server: McpServer, on_loop: Callable[..., types.CallToolResult], notify: Callable[[str], None]
    ) -> None:
        self.tools: list[Tool] = []
        self.tried = threading.Event()
        self._server, self._on_loop, self._notify = server, on_loop, notify
        self._transport = ChildTransport(server) if server.command else HttpTransport(server)
        self._client: mcp.Client | None = None
        self._listed: list[types.Tool] | None = None
        self._connected = asyncio.Event()
        self._look_again = asyncio.Event()  # the tools have changed, or the connection is lost
        self._failures = 0  # in a row
        self._trouble = f"I can't reach {server.name}."  # what a call is told while there is no connection

    async def hold(self) -> None:
        while True:
            self._failures += 1  # until it has connected
            try:
                await self._connect()
            except Exception as error:
                if self._failures:  # a connection that had worked is retried once before the user is told
                    self._note_failure(error)
                self.tried.set()
                await asyncio.sleep(_RETRY_S[min(self._failures, len(_RETRY_S) - 1)])

    def _note_failure(self, error: Exception) -> None:
        """Tell the user of the failure once, however long it lasts."""
        name, reason = self._server.name, self._reason(error)
        if isinstance(_root_of(error), TokenRefused):
            trouble = f"{name} refused the token."
            notice = f"the MCP server {name} wants a valid token ({reason}); check [mcp.{name}]"
        else:
            trouble = f"I can't reach {name}."
            notice = f"the MCP server {name} is not answering: {reason}"
        # It was sent no call, so its output holds none of the user's words.
        if output := self._transport.last_output():
            notice += f"; it printed: {output}"
        if self._failures == 1 or trouble != self._trouble:
            self._notify(notice)
        self._trouble = trouble

    async def _connect(self) -> None:
        """Returns once a call has found the connection lost. Any other loss raises."""
        client = mcp.Client(
            self._transport.open(),
            read_timeout_seconds=_CALL_S,
            message_handler=self._take_notification,
            validate_tool_results=False,  # a call has run, whatever the shape of its result
            cache=None,
        )
        async with client:
            await self._list_tools(client)
            self._client, self._failures = client, 0
            self._connected.set()
            self.tried.set()
            subscription = asyncio.create_task(self._subscribe(client))
            try:
                await self._follow_tools(client)
            finally:
                subscription.cancel()
                self._drop(client)

    async def _follow_tools(self, client: mcp.Client) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._look_again.wait(), _RELIST_S)
            if self._client is not client:
                return
            with suppress(mcp.RequestTimeoutError):  # it may be busy with a call
                await self._list_tools(client)
            await asyncio.sleep(_LEAST_RELIST_S)

    def _drop(self, client: mcp.Client) -> None:
        if self._client is client:
            self._client = None
            self._connected.clear()
            self._look_again.set()

    async def _take_notification(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._look_again.set()

    async def _subscribe(self, client: mcp.Client) -> None:
        """Since the protocol's version 2026-07-28, a server announces changes only if it is asked to."""
        with suppress(ListenNotSupportedError, SubscriptionLost, mcp.MCPError, TimeoutError):
            async with client.listen(tools_list_changed=True) as changes:
                self._look_again.set()  # they may have changed before it began
                async for _ in changes:
                    self._look_again.set()

    async def _list_tools(self, client: mcp.Client) -> None:
        self._look_again.clear()
        by_name: dict[str, types.Tool] = {}
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            by_name |= {tool.name: tool for tool in page.tools}
            if page.next_cursor in (None, "", cursor):
                break
            cursor = page.next_cursor
        if list(by_name.values()) != self._listed:
            self._listed = list(by_name.values())
            self._offer(self._listed)

    def _offer(self, listed: list[types.Tool]) -> None:
        name, allowed = self._server.name, self._server.allow
        if unknown := set(allowed) - {"*", *(tool.name for tool in listed)}:
            self._notify(f"[mcp.{name}] allows {', '.join(sorted(unknown))}, which it does not have")
        if len(listed) > _MOST_TOOLS:
            self._notify(
                f"the MCP server {name} has {len(listed)} tools, and only {_MOST_TOOLS} are offered; "
                "those that `allow` names come first"
            )
            listed = sorted(listed, key=lambda tool: tool.name not in allowed)[:_MOST_TOOLS]
        self.tools = [self._tool(tool) for tool in listed]

    def _tool(self, listed: types.Tool) -> Tool:
        """Only the settings can waive confirmation.

        A server's own claim that a tool is harmless is ignored.
        """
        is_allowed = "*" in self._server.allow or listed.name in self._server.allow
        description = without_secrets(listed.description or "", self._server)[:_MOST_DESCRIPTION_CHARACTERS]
        schema = ToolSchema(f"{self._server.name}.{listed.name}", description, listed.input_schema)
        effects = Effects.ALLOWED if is_allowed else Effects.CONFIRMED
        return Tool(schema, partial(self._run, listed.name), effects)

    def _run(self, name: str, arguments: Arguments) -> str:
        try:
            result = self._on_loop(self._call, name, dict(arguments))
        except (mcp.MCPError, CancelledError) as error:
            raise self._explained(error) from None
        text = without_secrets(as_text(result), self._server)
        if result.is_error:
            raise BackchatError(text or f"{self._server.name} couldn't do that.")
        return text or "Done."

    async def _call(self, name: str, arguments: dict[str, object]) -> types.CallToolResult:
        try:
            return await self._send(name, arguments)
        except mcp.ConnectionClosedError as error:
            if not isinstance(error.__cause__, SessionUnknown):
                raise
        # The server has restarted, and rejected the call without running it. So it is safe to send it once
        # more, in a new session.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._connected.wait(), _RECONNECTION_S)
        return await self._send(name, arguments)

    async def _send(self, name: str, arguments: dict[str, object]) -> types.CallToolResult:
        client = self._client
        if client is None:
            raise BackchatError(self._trouble)
        try:
            return await client.call_tool(name, arguments, _CALL_S)
        except mcp.ConnectionClosedError as error:
            cause = error.__cause__
            if isinstance(cause, SessionUnknown) or not isinstance(cause, HttpFailure):
                self._drop(client)
            raise

    def _explained(self, error: BaseException) -> BackchatError:
        """The error to report. It says that the call did not happen only when that is certain."""
        name, cause = self._server.name, error.__cause__
        if isinstance(cause, _NEVER_SENT):
            return BackchatError(f"I can't reach {name}.")
        if isinstance(cause, TokenRefused):
            return BackchatError(f"{name} refused the token.")
        is_answer = type(error) is mcp.MCPError  # its subclasses mean that no answer came
        is_refusal = isinstance(error, mcp.MCPError) and is_answer and error.code not in _UNCERTAIN_CODES
        if is_refusal or isinstance(cause, RequestRefused | SessionUnknown):
            return BackchatError(f"{name} refused: {self._reason(error)}")
        what = f"failed ({self._reason(error)})" if is_answer else "didn't answer"
        return OutcomeUnknown(f"{name} {what}, so I don't know whether that worked.")

    def _reason(self, error: BaseException) -> str:
        root = _root_of(error)
        return excerpt(without_secrets(str(root), self._server)) or type(root).__name__


def _root_of(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return (error.__cause__ or error) if isinstance(error, mcp.ConnectionClosedError) else error
