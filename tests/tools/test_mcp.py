import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from mcp.types import CallToolResult, TextContent

from backchat import api
from backchat.brain.brain import ToolSchema
from backchat.devices.simulated import SimulatedDevice, in_blocks
from backchat.errors import BackchatError
from backchat.integrations import Household
from backchat.settings.acting import McpServer
from backchat.tools.mcp import McpTools, link
from backchat.tools.mcp.results import as_text
from backchat.tools.tool import Effects, OutcomeUnknown
from tests.brain.real_server import free_port
from tests.home.real_home import wait_until
from tests.mock_http import MockServer
from tests.session.scene import ScriptedBrain, variant
from tests.speech import spoken

NOTES = str(Path(__file__).with_name("notes_server.py"))
TIME = Path(sys.prefix) / "mcp-time/bin/mcp-server-time"
REFERENCE = Path(
    sys.prefix, "mcp-everything/node_modules/@modelcontextprotocol/server-everything/dist/index.js"
)
# The reference server has no option for its address, and would listen on every interface.
ON_LOOPBACK = """data:text/javascript,
import net from "node:net";
const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (port, then) { return listen.call(this, port, "127.0.0.1", then); };
"""


def by_name(servers):
    wait_until(lambda: servers.tools, 120)
    return {tool.schema.name: tool for tool in servers.tools}


def once_reachable(tool, **arguments):
    def attempt():
        try:
            return tool.run(arguments)
        except BackchatError as error:
            assert "can't reach" in str(error)

    return wait_until(attempt, 120)


@pytest.mark.skipif(not TIME.exists(), reason="mcp-server-time is not installed; .ci/run installs it")
def test_a_real_server_answers_and_its_errors_are_failures(tmp_path):
    told = []
    server = McpServer("clock", tmp_path, str(TIME), allow=("convert_time", "get_time"))
    with closing(McpTools([server], told.append)) as servers:
        tools = by_name(servers)
        convert = tools["clock.convert_time"]
        assert (convert.effects, tools["clock.get_current_time"].effects) == (
            Effects.ALLOWED,
            Effects.CONFIRMED,
        )
        assert "source_timezone" in convert.schema.parameters["properties"]
        arguments = {"source_timezone": "UTC", "time": "10:00", "target_timezone": "Asia/Tokyo"}
        assert "T19:00:00" in json.loads(convert.run(arguments))["target"]["datetime"]
        with pytest.raises(BackchatError, match="Nowhere"):
            convert.run(arguments | {"target_timezone": "Nowhere"})
    assert "[mcp.clock] allows get_time, which it does not have" in told


def test_a_faulty_server_repeats_nothing_leaks_nothing_and_is_started_again(tmp_path, monkeypatch):
    monkeypatch.setenv("BACKCHAT_HOME_TOKEN", "not-for-servers")
    server = McpServer("notes", tmp_path, sys.executable, (NOTES,), {"KEY": "s3cret-key"})
    with closing(McpTools([server])) as servers:
        tools = by_name(servers)
        assert tools["notes.write"].effects is Effects.CONFIRMED  # whatever it claims
        with pytest.raises(OutcomeUnknown):
            tools["notes.crash"].run({})
        pid, *variables = once_reachable(tools["notes.environment"]).split()
        assert variables == ["[hidden]", "None"]
        assert (tmp_path / "notes.txt").read_text() == "crashed"
        with monkeypatch.context() as patch:
            patch.setattr(link, "_CALL_S", 0.1)
            with pytest.raises(OutcomeUnknown, match="don't know whether"):
                tools["notes.hang"].run({})
        assert tools["notes.write"].run({"text": "!"}) == "Written."
    wait_until(lambda: not psutil.pid_exists(int(pid)))


def test_servers_that_are_down_are_reported_and_one_that_comes_up_joins(tmp_path):
    port = free_port()
    told = []
    listed = [
        McpServer("typo", tmp_path, "./no-such-program"),
        McpServer("notes", tmp_path, url=f"http://127.0.0.1:{port}/mcp", token="s3cret", allow=("*",)),
    ]
    with closing(McpTools(listed, told.append)) as servers:
        assert (servers.tools, len(told)) == ([], 2)
        assert any("typo" in line and "no-such-program" in line for line in told)
        with subprocess.Popen([sys.executable, NOTES, str(port)], cwd=tmp_path) as process:
            try:
                write = by_name(servers)["notes.write"]
                assert (write.effects, write.run({"text": "milk"})) == (Effects.ALLOWED, "Written.")
            finally:
                process.kill()
        with pytest.raises(BackchatError, match=r"can't reach|didn't answer"):
            write.run({"text": "eggs"})
    assert (tmp_path / "notes.txt").read_text() == "milk"
    assert "s3cret" not in str(told)


@contextmanager
def reference_server(port):
    command = [shutil.which("node"), "--import", ON_LOOPBACK, REFERENCE, "streamableHttp"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={"PORT": str(port)}, **quiet) as process:
        try:
            wait_until(lambda: is_listening(port), 120)
            yield
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.skipif(not REFERENCE.exists(), reason="the reference server is missing; .ci/run installs it")
def test_the_reference_server_gives_links_and_data_and_works_at_once_after_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(link, "_RECONNECTION_S", 120)
    port = free_port()
    server = McpServer("reference", tmp_path, url=f"http://127.0.0.1:{port}/mcp")
    with ExitStack() as opened:
        with reference_server(port):
            tools = by_name(opened.enter_context(closing(McpTools([server]))))
            assert "(demo://resource/" in tools["reference.get-resource-links"].run({"count": 1})
            weather = tools["reference.get-structured-content"].run({"location": "Chicago"})
            assert weather.count("temperature") == 1
        with reference_server(port):
            assert "5" in tools["reference.get-sum"].run({"a": 2, "b": 3})


def test_a_child_gets_the_proxy_and_certificates_and_its_new_tools_are_offered(tmp_path, monkeypatch):
    monkeypatch.setattr(link, "_RELIST_S", 1000)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    given = {"https_proxy": "http://proxy.backchat.test:3128", "NODE_EXTRA_CA_CERTS": "ca.pem"}
    for name, value in (given | {"NO_PROXY": "nas"}).items():
        monkeypatch.setenv(name, value)
    with closing(McpTools([McpServer("notes", tmp_path, sys.executable, (NOTES,))])) as servers:
        tools = by_name(servers)
        assert {name: tools["notes.variable"].run({"name": name}) for name in given} == given
        assert tools["notes.variable"].run({"name": "no_proxy"}) == "localhost,127.0.0.1,nas"
        tools["notes.learn"].run({})
        assert wait_until(lambda: by_name(servers).get("notes.learnt")).run({}) == "Learnt."


def test_a_child_that_cannot_start_is_quoted_without_its_keys(tmp_path):
    (tmp_path / "s.py").write_text("import os, sys; sys.exit(f'bad {os.environ[\"KEY\"]} {sys.argv[1]}')")
    server = McpServer("notes", tmp_path, sys.executable, ("s.py", "key-as-argument"), {"KEY": "s3cret-key"})
    told = []
    with closing(McpTools([server], told.append)):
        assert wait_until(lambda: told)[0].endswith("it printed: bad [hidden] [hidden]")


class ScriptedServer(MockServer):
    """It speaks the protocol's older version over HTTP. `outcome` is a call's result, or an HTTP status."""

    def __init__(self, *pages):
        self.pages = list(pages or [["act"]])
        self.outcome = {"content": []}
        self.token = "right"
        self.calls = 0

    @contextmanager
    def linked(self, token="right", **settings):
        self.told = []
        server = McpServer("far", Path(), url=f"{self.url}/mcp", token=token, **settings)
        with closing(McpTools([server], self.told.append)) as servers:
            yield servers

    def answer(self, request):
        message = json.loads(request.rfile.read(int(request.headers["Content-Length"] or 0)) or "{}")
        is_known = request.headers["Authorization"] == f"Bearer {self.token}"
        result = self.result_of(message.get("method"), message.get("params") or {}) if is_known else 401
        if isinstance(result, int):
            return request.begin(result, Content_Length=0)
        body = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})
        if message["method"] == "tools/call":
            body = 'data: {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}\n\ndata: ' + body
        else:
            body = f"data: {body}"
        request.begin(200, Content_Type="text/event-stream", Mcp_Session_Id="one")
        return request.wfile.write(f"{body}\n\n".encode())

    def result_of(self, method, params):
        if method == "initialize":
            about = {"serverInfo": {"name": "far", "version": "1"}, "capabilities": {"tools": {}}}
            return {"protocolVersion": "2025-06-18", **about}
        if method == "tools/list":
            at = int(params.get("cursor") or 0)
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in self.pages[at]]
            return {"tools": tools} | ({"nextCursor": str(at + 1)} if at + 1 < len(self.pages) else {})
        if method == "tools/call":
            self.calls += 1
            return self.outcome
        return {"server/discover": 500, "notifications/initialized": 202}.get(method, 405)


@pytest.mark.parametrize(
    ("status", "may_have_run", "said"),
    [
        (500, True, "don't know whether"),
        (502, True, "don't know whether"),
        (504, True, "don't know whether"),
        (202, True, "don't know whether"),
        (401, False, "far refused the token"),
        (429, False, "far refused: HTTP 429"),
    ],
)
def test_an_http_status_tells_whether_a_call_may_have_run(status, may_have_run, said):
    with ScriptedServer() as server, server.linked() as servers:
        act, server.outcome = by_name(servers)["far.act"], status
        with pytest.raises(BackchatError, match=said) as raised:
            act.run({})
        assert (isinstance(raised.value, OutcomeUnknown), server.calls) == (may_have_run, 1)
        server.outcome = {"content": []}
        assert act.run({}) == "Done."


def test_a_call_that_a_new_session_refuses_too_is_given_up(monkeypatch):
    monkeypatch.setattr(link, "_RECONNECTION_S", 120)
    with ScriptedServer() as server, server.linked() as servers:
        server.outcome = 400
        with pytest.raises(BackchatError, match="refused: HTTP 400"):
            by_name(servers)["far.act"].run({})
        assert server.calls == 2


def test_a_call_to_a_server_that_has_gone_is_known_not_to_have_run():
    with ScriptedServer() as server, server.linked() as servers:
        act = by_name(servers)["far.act"]
        server.stop()
        with pytest.raises(BackchatError, match="can't reach far"):
            act.run({})


def test_a_wrong_token_is_one_line(caplog):
    with ScriptedServer() as server, server.linked(token="wrong"):
        assert server.told == ["the MCP server far wants a valid token (HTTP 401); check [mcp.far]"]
    assert not caplog.records


def test_an_empty_page_is_passed_and_a_change_is_followed(monkeypatch):
    monkeypatch.setattr(link, "_RELIST_S", 1000)
    with ScriptedServer(["act"], [], ["last"]) as server, server.linked() as servers:
        tools = by_name(servers)
        assert list(tools) == ["far.act", "far.last"]
        server.pages = [["new"]]
        tools["far.act"].run({})
        wait_until(lambda: list(by_name(servers)) == ["far.new"])


def test_a_running_conversation_is_offered_a_servers_new_tools(engines, monkeypatch):
    monkeypatch.setattr(link, "_RELIST_S", 0.01)
    brain = ScriptedBrain("Yes.")
    brain.traits = replace(brain.traits, calls_tools=True)
    other = variant(engines, brain)
    with ScriptedServer() as server:
        far = McpServer("far", Path(), url=f"{server.url}/mcp", token="right")
        with closing(Household(replace(other.settings, mcp=(far,)), print)) as other.household:
            device = SimulatedDevice("room", in_blocks(spoken(0.2)), realtime=False, always_awake=True)
            conversation = api.Conversation(other, device, options=api.ConversationOptions(skills=False))
            current_tools = other.household.tool_source((), trusted=True)
            server.pages = [["new"]]
            wait_until(lambda: [tool.schema.name for tool in current_tools()] == ["far.new"])
            conversation.say("Welcome.")
            conversation.send_text("Can you do something new?")
            conversation.run()
    assert [part.name for part in brain.asked[-1][0].parts if isinstance(part, ToolSchema)] == ["far.new"]


def test_too_many_tools_are_reported_and_the_allowed_are_kept():
    names = [f"tool{number}" for number in range(200)]
    with ScriptedServer(names[:150], names[150:]) as server, server.linked(allow=("tool199",)) as servers:
        assert len(servers.tools) == 128 and "far.tool199" in by_name(servers)
        (notice,) = server.told
    assert "has 200 tools, and only 128" in notice


@pytest.mark.parametrize(
    ("texts", "data", "told"),
    [
        (["Found one."], {"room": "hall"}, 'Found one.\n{"room": "hall"}'),
        (['{"room":"hall"}'], {"room": "hall"}, '{"room":"hall"}'),
        (["milk", "2"], {"result": ["milk", 2]}, "milk\n2"),
        ([], {"result": []}, '{"result": []}'),
    ],
)
def test_structured_content_is_told_once(texts, data, told):
    content = [TextContent(text=text) for text in texts]
    assert as_text(CallToolResult(content=content, structured_content=data)) == told
