import os
import subprocess
import sys
from dataclasses import replace

import pytest

from backchat.errors import BackchatError
from backchat.models.catalogue import CATALOGUE
from backchat.models.profiles import PROFILES, brain_files, choose_profile, remembered_profile
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.settings.brain import Llm, Mtp
from backchat.system import machine
from backchat.system.machine import Machine

GEMMAS = [name for name in CATALOGUE if name.startswith("gemma")]
WORKSTATION = Machine(16, 62, "NVIDIA GeForce RTX 4090")


@pytest.fixture
def choose(hub, store, monkeypatch):
    """Returns the profile's name and the lines shown. The tiny brain is on disk."""
    (store.folder / "converted" / "smollm2-135m.v1").mkdir(parents=True)

    def choose(on=WORKSTATION, afresh=False, **settings):
        monkeypatch.setattr("backchat.models.profiles.this_machine", lambda: on)
        lines = []
        return choose_profile(Settings(**settings), store, lines.append, afresh=afresh).name, lines

    return choose


@pytest.mark.parametrize(
    ("on", "name", "fetched"),
    [
        (WORKSTATION, "e4b", ["gemma-4-e4b", "gemma-4-e4b-mtp", "gemma-4-e4b-mmproj"]),
        (Machine(8, 16, "Apple M2"), "e4b", ["gemma-4-e4b", "gemma-4-e4b-mtp", "gemma-4-e4b-mmproj"]),
        (Machine(8, 8, "Apple M1"), "e2b", ["gemma-4-e2b", "gemma-4-e2b-mtp"]),
        (Machine(32, 125), "e2b", ["gemma-4-e2b", "gemma-4-e2b-mtp"]),
        (Machine(4, 7.6), "e2b", ["gemma-4-e2b", "gemma-4-e2b-mtp"]),
        (Machine(4, 3.8), "tiny", []),
        (Machine(2, 32), "tiny", []),
    ],
)
def test_the_first_run_fetches_the_best_for_the_machine_and_later_runs_ask_nothing(
    choose, hub, store, on, name, fetched
):
    hub.offer(*GEMMAS)
    assert choose(on) == (name, [])
    assert [model for model in GEMMAS if store.find(model)] == fetched
    hub.requests.clear()
    assert choose(WORKSTATION) == (name, [])
    assert hub.requests == []


def test_a_refusal_is_one_line_and_the_next_smaller_is_picked(choose, hub):
    hub.offer("gemma-4-e2b", "gemma-4-e2b-mtp")
    line = "the hub refused gemma-4-e4b (unsloth/gemma-4-E4B-it-qat-GGUF: HTTP 403); trying the e2b profile"
    assert choose() == ("e2b", [line])
    assert choose() == ("e2b", [])


def test_a_hub_that_refuses_every_gemma_leaves_tiny_until_asked_afresh(choose, hub):
    name, lines = choose()
    assert (name, len(lines)) == ("tiny", 2)
    hub.offer(*GEMMAS)
    assert choose() == ("tiny", [])
    assert choose(afresh=True) == choose() == ("e4b", [])


def test_offline_the_best_on_disk_is_picked(choose, hub):
    hub.offer(*GEMMAS)
    choose(profile="e2b")
    hub.stop()
    line = f"cannot download gemma-4-e4b: no working connection to {hub.url}; trying the e2b profile"
    assert choose() == ("e2b", [line])


def test_offline_with_nothing_on_disk_is_an_error_with_no_retries_and_no_pick(
    choose, hub, store, monkeypatch
):
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("it waited to try again"))
    store.find("smollm2-135m").rmdir()
    hub.stop()
    with pytest.raises(BackchatError, match="cannot download smollm2-135m: no working connection"):
        choose()
    assert remembered_profile(store) is None


def test_an_explicit_profile_never_falls_back_and_changes_no_default(choose, hub, store):
    with pytest.raises(BackchatError, match="refused gemma-4-12b"):
        choose(profile="12b")
    assert choose(profile="tiny") == ("tiny", [])
    assert remembered_profile(store) is None


def test_a_refused_head_names_the_flag_that_runs_without_it(choose, hub):
    hub.offer("gemma-4-e2b")
    with pytest.raises(BackchatError, match="--mtp-off"):
        choose(profile="e2b")
    assert choose(profile="e2b", mtp=Mtp(off=True)) == ("e2b", [])


def test_a_flag_that_needs_a_refused_file_does_not_lose_the_pick(choose, hub, store):
    hub.offer("gemma-4-e2b", "gemma-4-e2b-mtp")
    choose()
    with pytest.raises(BackchatError, match="refused gemma-4-e2b-mmproj"):
        choose(llm=Llm(ears="native"))
    assert remembered_profile(store) == "e2b"


def test_a_brain_of_ones_own_downloads_nothing(hub, store, tmp_path):
    (file := tmp_path / "own.gguf").touch()
    own = Settings(llm=Llm(model=file, mmproj=file))
    for settings in (own, replace(own, profile="e4b")):
        profile = choose_profile(settings, store, print)
        assert (profile.ears, brain_files(settings, profile, store).model) == ("native", file)
    assert choose_profile(Settings(llm=Llm(url=hub.url)), store, print).ears == "transcript"
    with pytest.raises(BackchatError, match="give one of them"):
        choose_profile(Settings(llm=Llm(url=hub.url, model=file)), store, print)
    assert hub.requests == []


def test_every_profile_is_in_the_catalogue_and_heads_come_with_their_trunks():
    for profile in PROFILES.values():
        assert {profile.brain, profile.head, profile.projector} <= {*CATALOGUE, None}
        assert CATALOGUE[profile.head or profile.brain].repo == CATALOGUE[profile.brain].repo


@pytest.mark.parametrize(
    "files",
    [
        {"proc/self/cgroup": "0::/pod/app", "sys/fs/cgroup/pod/cpu.max": "150000 100000"}
        | {"sys/fs/cgroup/pod/app/cpu.max": "max 100000", "sys/fs/cgroup/pod/app/memory.max": 2**29},
        {
            "proc/self/cgroup": "4:memory:/\n3:cpu,cpuacct:/",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": 2**29,
        }
        | {f"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_{name}_us": 100000 for name in ("quota", "period")},
    ],
)
def test_a_containers_limits_count(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert (machine.usable_cores(tmp_path), machine.usable_memory_gb(tmp_path)) == (1, 0.5)


def test_with_models_on_disk_it_starts_with_no_connection_attempt(tmp_path):
    usual = Store()
    for name in ("smollm2-135m", "whisper-base", "en_US-kristin-medium"):
        usual.fetch(name)
    for kept in usual.folder.iterdir():
        if kept.is_dir():
            (tmp_path / kept.name).symlink_to(kept)
    (tmp_path / "profile").write_text("tiny\n")
    script = """
import os, socket, sys

def forbid_network(event, args):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and args[0].family != socket.AF_UNIX):
        print(event, args, flush=True)
        os._exit(1)

sys.addaudithook(forbid_network)
from backchat.assistant import Engines
from backchat.settings import Settings
with Engines(Settings()) as engines:
    print(engines.profile.name, "huggingface_hub" in sys.modules)
"""
    environment = os.environ | {"BACKCHAT_MODELS": str(tmp_path)}
    child = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (child.stdout, child.stderr) == ("tiny False\n", "")
