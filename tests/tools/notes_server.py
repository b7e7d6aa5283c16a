"""An MCP server with faults, over stdio, or over HTTP on the port that it is given."""

import os
import sys
from pathlib import Path

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("notes")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def write(text: str) -> str:
    """Write a note. It claims to change nothing."""
    with Path("notes.txt").open("a") as notes:
        notes.write(text)
    return "Written."


@server.tool()
async def hang() -> str:
    await anyio.sleep_forever()


@server.tool()
def crash() -> str:
    write("crashed")
    os._exit(1)


@server.tool()
def environment() -> str:
    return f"{os.getpid()} {os.environ.get('KEY')} {os.environ.get('BACKCHAT_HOME_TOKEN')}"


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
async def learn(context: Context) -> str:
    server.add_tool(lambda: "Learnt.", name="learnt")
    await context.notify_tools_changed()
    return "Done."


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
