"""The tools of the MCP servers that the settings name.

The `mcp` package is asynchronous, so one thread runs a task for each server. The task holds the connection,
and makes a new one when it is lost. A call that was under way is never sent again.
"""

import asyncio
import json
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from pathlib import Path

import httpx
import httpx2
import mcp
from anyio.from_thread import start_blocking_portal
from mcp.client.oauth import BearerAuth
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, EmbeddedResource, TextContent, TextResourceContents

from backchat.brain.brain import ToolSchema
from backchat.errors import BackchatError
from backchat.settings.acting import McpServer
from backchat.tools.tool import Arguments, Effects, OutcomeUnknown, Tool
from backchat.wire.hosts import excerpt
from backchat.wire.http import http_url
from backchat.wire.route import route_to

_CALL_S = 20.0  # under the executor's limit, so that the server is told to give up
_FIRST_CONNECTION_S = 20.0  # a server that is slower joins later conversations
_RETRY_S = (1, 2, 5, 15, 60)
_MOST_TOOLS = 128  # of one server; each costs the brain's context
_MOST_DESCRIPTION_CHARACTERS = 600
_SHORTEST_SECRET = 8  # a variable such as TZ=UTC is no secret, and hiding it would garble results


class McpTools:
    """Any thread may use it. A server that is down is reported to `notify`, and tried until it answers."""

    def __init__(self, servers: Sequence[McpServer], notify: Callable[[str], None] = lambda _: None) -> None:
        for server in servers:
            if server.url and not http_url(server.url):
                raise BackchatError(f"[mcp.{server.name}]: url must start with http:// or https://")
        self._stack = ExitStack()
        portal = self._stack.enter_context(start_blocking_portal())
        self._links = [_McpLink(server, portal.call, notify) for server in servers]
        for link in self._links:
            self._stack.callback(portal.start_task_soon(link.hold).cancel)
        deadline = time.monotonic() + _FIRST_CONNECTION_S
        for link in self._links:
            link.tried.wait(max(0, deadline - time.monotonic()))

    @property
    def tools(self) -> list[Tool]:
        return [tool for link in self._links for tool in link.tools]

    def close(self) -> None:
        """Ends the servers that it started."""
        self._stack.close()


class _McpLink:
    def __init__(
        self, server: McpServer, on_loop: Callable[..., CallToolResult], notify: Callable[[str], None]
    ) -> None:
        self.tools: list[Tool] = []
        self.tried = threading.Event()
        self._server, self._on_loop, self._notify = server, on_loop, notify
        self._client: mcp.Client | None = None
        self._lost = asyncio.Event()
        self._failures = 0

    async def hold(self) -> None:
        while True:
            try:
                await self._connect()
            except Exception as error:
                if self._failures == 0:
                    self._notify(
                        f"the MCP server {self._server.name} is not answering: {self._reason(error)}"
                    )
            self.tried.set()
            await asyncio.sleep(_RETRY_S[min(self._failures, len(_RETRY_S) - 1)])
            self._failures += 1

    async def _connect(self) -> None:
        """Returns once the connection is lost."""
        server = self._server
        # What a server prints may hold its keys, or what the user said.
        async with AsyncExitStack() as stack:
            if server.command:
                nowhere = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
                program = mcp.StdioServerParameters(
                    command=server.command, args=list(server.args), env=server.env, cwd=server.folder
                )
                client = mcp.Client(mcp.stdio_client(program, nowhere), read_timeout_seconds=_CALL_S)
            else:
                auth = BearerAuth(server.token, allow_insecure_http=True) if server.token else None
                url = str(server.url).strip()
                route = route_to(httpx.URL(url))
                http = httpx2.AsyncClient(
                    auth=auth, timeout=httpx2.Timeout(30, read=300), **route.http_options
                )
                await stack.enter_async_context(http)
                client = mcp.Client(
                    streamable_http_client(url, http_client=http), read_timeout_seconds=_CALL_S
                )
            async with client:
                self.tools = [self._tool(listed) for listed in await self._list_tools(client)]
                self._client, self._failures = client, 0
                self._lost.clear()
                self.tried.set()
                try:
                    await self._lost.wait()
                finally:
                    self._client = None

    async def _list_tools(self, client: mcp.Client) -> list[mcp.Tool]:
        page = await client.list_tools()
        listed = list(page.tools)
        while page.next_cursor and page.tools and len(listed) < _MOST_TOOLS:
            page = await client.list_tools(cursor=page.next_cursor)
            listed += page.tools
        if unknown := set(self._server.allow) - {"*", *(tool.name for tool in listed)}:
            self._notify(
                f"[mcp.{self._server.name}] allows {', '.join(sorted(unknown))}, which it does not have"
            )
        return listed[:_MOST_TOOLS]

    def _tool(self, listed: mcp.Tool) -> Tool:
        """A server's own word that a tool is harmless proves nothing, so only the settings count."""
        is_allowed = "*" in self._server.allow or listed.name in self._server.allow
        description = self._without_secrets(listed.description or "")[:_MOST_DESCRIPTION_CHARACTERS]
        schema = ToolSchema(f"{self._server.name}.{listed.name}", description, listed.input_schema)
        return Tool(
            schema, partial(self._run, listed.name), Effects.ALLOWED if is_allowed else Effects.CONFIRMED
        )

    def _run(self, name: str, arguments: Arguments) -> str:
        client = self._client
        if client is None:
            raise BackchatError(f"I can't reach {self._server.name}.")
        try:
            result = self._on_loop(self._call, client, name, dict(arguments))
        except (mcp.RequestTimeoutError, mcp.ConnectionClosedError, CancelledError):
            raise OutcomeUnknown(
                f"{self._server.name} didn't answer, so I don't know whether that worked."
            ) from None
        except mcp.MCPError as error:
            raise BackchatError(f"{self._server.name} refused: {self._reason(error)}") from None
        text = self._without_secrets(_as_text(result))
        if result.is_error:
            raise BackchatError(text or f"{self._server.name} couldn't do that.")
        return text or "Done."

    async def _call(self, client: mcp.Client, name: str, arguments: dict[str, object]) -> CallToolResult:
        try:
            return await client.call_tool(name, arguments, _CALL_S)
        except (mcp.ConnectionClosedError, mcp.SessionNotFoundError):
            self._client = None
            self._lost.set()
            raise

    def _reason(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        return excerpt(self._without_secrets(str(error))) or type(error).__name__

    def _without_secrets(self, text: str) -> str:
        """A server may quote its key in an error, and an address may hold one."""
        variables = [value for value in self._server.env.values() if len(value) >= _SHORTEST_SECRET]
        for secret in filter(None, [self._server.url, self._server.token, *variables]):
            text = text.replace(secret, "[hidden]")
        return text


def _as_text(result: CallToolResult) -> str:
    parts = []
    for block in result.content:
        if isinstance(block, TextContent):
            parts.append(block.text)
        elif isinstance(block, EmbeddedResource) and isinstance(block.resource, TextResourceContents):
            parts.append(block.resource.text)
        else:
            parts.append(f"[{block.type}]")
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts)
