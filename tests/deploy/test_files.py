"""Each file in deploy/, checked by the program that reads it. No server or container is started."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import trustme

from backchat.cli.flags import settings_from
from backchat.cli.main import parse
from tests.deploy.support import CADDYFILE, DEPLOY, environment, needs

REQUIRED = {
    "domain": "voice.example",
    "web_token": "s3cret",
    "acme_email": "a@voice.example",
    "llama_index": "x",
}


def run(*command, env):
    return subprocess.run(command, env=env, cwd=DEPLOY, capture_output=True, text=True)


@pytest.fixture(scope="module")
def compose():
    for command in ([f"{sys.prefix}/compose/bin/docker-compose"], ["docker", "compose"]):
        if shutil.which(command[0]) and run(*command, "version", env=None).returncode == 0:
            return [*command, "--env-file", "/dev/null", "-f", "compose.yaml"]
    return pytest.skip("Docker Compose is not installed; .ci/run installs it")


@needs("caddy")
@pytest.mark.parametrize(
    ("tls", "issuer"), [("internal", '"internal"'), ("a@voice.example", '"acme"'), (None, "load_files")]
)
def test_caddy_accepts_each_source_of_a_certificate(tmp_path, tls, issuer):
    trustme.CA().issue_cert("voice.example").private_key_and_cert_chain_pem.write_to_path(
        pem := tmp_path / "pem"
    )
    variables = environment(tmp_path, domain="voice.example", tls=tls or f"{pem} {pem}")
    adapted = run("caddy", "adapt", *CADDYFILE, env=variables).stdout
    assert issuer in adapted
    assert json.loads(adapted)["admin"] == {"disabled": True}
    checked = run("caddy", "validate", *CADDYFILE, env=variables)
    assert checked.returncode == 0, checked.stderr


@pytest.mark.parametrize(
    ("overlay", "published"), [(None, ["8443"]), ("public", ["80", "443"]), ("cuda", ["8443"])]
)
def test_compose_publishes_only_caddy(compose, tmp_path, overlay, published):
    files = ["-f", f"compose.{overlay}.yaml"] if overlay else []
    variables = environment(tmp_path, args="--profile tiny", **REQUIRED)
    services = json.loads(run(*compose, *files, "config", "--format", "json", env=variables).stdout)[
        "services"
    ]
    assert [port["published"] for port in services["caddy"]["ports"]] == published
    assert "ports" not in services["backchat"]
    assert settings_from(parse(services["backchat"]["command"])).profile == "tiny"


def test_compose_refuses_to_start_without_a_token(compose, tmp_path):
    refused = run(*compose, "config", env=environment(tmp_path, domain="voice.example"))
    assert refused.returncode
    assert "BACKCHAT_WEB_TOKEN" in refused.stderr


def test_the_image_runs_a_real_command_as_a_plain_user_on_the_port_that_caddy_expects():
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    steps = dict(line.split(" ", 1) for line in last_stage.splitlines()[1:])
    assert int(steps["USER"]) > 0
    assert "BACKCHAT_WEB_HOST=0.0.0.0" in shlex.split(steps["ENV"])
    port = settings_from(parse(json.loads(steps["CMD"]))).web.port
    assert steps["EXPOSE"] == str(port)
    assert f"backchat:{port}" in (DEPLOY / "Caddyfile").read_text()


@needs("systemd-analyze")
@pytest.mark.parametrize("unit", ["backchat.service", "backchat-room.service"])
def test_systemd_accepts_the_unit(tmp_path, unit):
    (tmp_path / ".local").mkdir()
    (tmp_path / ".local/bin").symlink_to(Path(sys.executable).parent)
    variables = environment(tmp_path) | {"XDG_RUNTIME_DIR": str(tmp_path)}
    checked = run("systemd-analyze", "--user", "verify", f"./{unit}", env=variables)
    assert checked.returncode == 0, checked.stderr
    assert unit not in checked.stderr  # an unknown key is only a warning


def test_wyoming_is_published_on_loopback_alone_and_needs_no_variables(compose, tmp_path):
    shown = run(
        *compose[:-1], "compose.wyoming.yaml", "config", "--format", "json", env=environment(tmp_path)
    )
    service = json.loads(shown.stdout)["services"]["wyoming"]
    (port,) = service["ports"]
    assert (port["host_ip"], port["target"]) == ("127.0.0.1", parse(service["command"]).port)
