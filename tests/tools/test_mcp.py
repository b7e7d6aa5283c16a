import json
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from backchat.errors import BackchatError
from backchat.settings.acting import McpServer
from backchat.tools import mcp
from backchat.tools.mcp import McpTools
from backchat.tools.tool import Effects, OutcomeUnknown
from tests.home.real_home import wait_until

NOTES = str(Path(__file__).with_name("notes_server.py"))
TIME = Path(sys.prefix) / "mcp-time/bin/mcp-server-time"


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
            patch.setattr(mcp, "_CALL_S", 0.1)
            with pytest.raises(OutcomeUnknown, match="don't know whether"):
                tools["notes.hang"].run({})
        assert tools["notes.write"].run({"text": "!"}) == "Written."
    wait_until(lambda: not psutil.pid_exists(int(pid)))


def test_servers_that_are_down_are_reported_and_one_that_comes_up_joins(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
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
        with pytest.raises(BackchatError):
            write.run({"text": "eggs"})
    assert (tmp_path / "notes.txt").read_text() == "milk"
    assert "s3cret" not in str(told)
