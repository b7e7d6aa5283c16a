import os
import platform
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from backchat.brain.open import choose_profile
from backchat.brain.pick import Unfit
from backchat.errors import BackchatError
from backchat.models.catalogue import CATALOGUE
from backchat.models.profiles import PROFILES, brain_files, remembered_profile
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.settings.brain import Llm, Mtp
from backchat.system import machine
from backchat.system.machine import Machine

GEMMAS = [name for name in CATALOGUE if name.startswith("gemma")]
WORKSTATION = Machine(16, 62, "NVIDIA GeForce RTX 4090"), 15
DESKTOP = Machine(8, 31), 110
LAPTOP = Machine(2, 7.6), 400
RASPBERRY_PI = Machine(4, 7.8), 900


@pytest.fixture
def unfit(monkeypatch):
    """The profiles that fail their proof. tests/brain/test_pick.py proves real models."""
    names = set()

    def prove(_settings, profile, _store, within_ms):
        if profile.name in names:
            raise Unfit(f"{profile.name} is unfit")

    monkeypatch.setattr("backchat.brain.pick.prove", prove)
    return names


@pytest.fixture
def choose(hub, store, unfit, monkeypatch):
    """Returns the profile's name and the lines shown."""
    hub.offer_ready_made("smollm2-360m", "smollm2-1.7b", "smollm3-3b")

    def choose(on=WORKSTATION, afresh=False, busy=False, **settings):
        monkeypatch.setattr("backchat.brain.pick.this_machine", lambda: on[0])
        monkeypatch.setattr("backchat.brain.pick.small_brain_ms", lambda _: on[1])
        monkeypatch.setattr("backchat.brain.pick.is_busy", lambda: busy)
        lines = []
        return choose_profile(Settings(**settings), store, lines.append, afresh=afresh).name, lines

    return choose


@pytest.mark.parametrize(
    ("on", "name", "fetched"),
    [
        (WORKSTATION, "e4b", ["gemma-4-e4b", "gemma-4-e4b-mtp", "gemma-4-e4b-mmproj"]),
        ((Machine(8, 8, "Apple M1"), 80), "e2b", ["gemma-4-e2b", "gemma-4-e2b-mtp"]),
        (DESKTOP, "e2b", ["gemma-4-e2b", "gemma-4-e2b-mtp"]),
        ((Machine(4, 15), 260), "medium", ["smollm3-3b"]),
        ((Machine(8, 5.7), 110), "medium", ["smollm3-3b"]),
        ((Machine(8, 3.8), 110), "small", ["smollm2-1.7b"]),
        (LAPTOP, "small", ["smollm2-1.7b"]),
        ((Machine(4, 1.9), 110), "tiny", ["smollm2-360m"]),
        (RASPBERRY_PI, "tiny", ["smollm2-360m"]),
    ],
)
def test_the_first_run_fetches_only_the_best_for_the_machine_and_later_runs_ask_nothing(
    choose, hub, store, on, name, fetched
):
    hub.offer(*GEMMAS)
    assert choose(on)[0] == name
    assert [model for model in CATALOGUE if store.find(model)] == fetched
    hub.requests.clear()
    assert choose(WORKSTATION) == (name, [])
    assert hub.requests == []


def test_a_slow_machine_is_told_why_it_gets_tiny(choose):
    assert choose(RASPBERRY_PI) == ("tiny", ["the small profile would take about 1050 ms to answer here"])


def test_a_refusal_is_one_line_and_the_next_smaller_is_picked(choose, hub):
    hub.offer("gemma-4-e2b", "gemma-4-e2b-mtp")
    line = (
        "the hub refused gemma-4-e4b (gemma-4-E4B-it-qat-UD-Q4_K_XL.gguf in unsloth/gemma-4-E4B-it-qat-GGUF: "
        "HTTP 403); trying the e2b profile"
    )
    assert choose() == ("e2b", [line])
    assert choose() == ("e2b", [])


def test_a_pick_stays_until_asked_afresh_and_says_how(choose, hub, store):
    store.folder.mkdir()
    (store.folder / "profile").write_text("tiny\n")
    hub.offer(*GEMMAS)
    assert choose() == ("tiny", [])
    assert "`backchat models fetch` picks again" in choose_profile(Settings(), store, print).hint
    assert choose(afresh=True) == choose() == ("e4b", [])


def test_a_profile_that_fails_its_proof_is_passed_over(choose, hub, store, unfit):
    hub.offer(*GEMMAS)
    unfit.add("e2b")
    assert choose(DESKTOP) == ("medium", ["e2b is unfit; trying the medium profile"])
    assert remembered_profile(store) == "medium"


def test_nothing_is_remembered_if_even_tiny_fails_its_proof(choose, store, unfit):
    unfit.update(["small", "tiny"])
    with pytest.raises(BackchatError, match="tiny is unfit"):
        choose(LAPTOP)
    assert remembered_profile(store) is None


@pytest.mark.parametrize("trouble", ["offline", 429, 503])
def test_a_passing_network_error_is_not_remembered(choose, hub, store, monkeypatch, trouble):
    monkeypatch.setattr("time.sleep", lambda _: None)  # the client's pause between tries
    choose(profile="tiny")
    if trouble == "offline":
        hub.stop()
    hub.fault = trouble
    name, lines = choose(LAPTOP)
    assert name == "tiny" and lines[-1].endswith("the next start picks again")
    assert remembered_profile(store) is None


def test_what_was_measured_on_a_busy_machine_is_not_remembered(choose):
    assert choose((LAPTOP[0], 900), busy=True)[0] == "tiny"
    assert choose(LAPTOP) == ("small", [])


def test_offline_with_nothing_on_disk_is_an_error_with_no_retries_and_no_pick(
    choose, hub, store, monkeypatch
):
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("it waited to try again"))
    hub.stop()
    with pytest.raises(BackchatError, match="cannot download smollm2-360m-gguf: no working connection"):
        choose()
    assert remembered_profile(store) is None


def test_an_explicit_profile_never_falls_back_and_changes_no_default(choose, hub, store):
    with pytest.raises(BackchatError, match="refused gemma-4-12b"):
        choose(profile="12b")
    assert choose(profile="tiny") == ("tiny", [])
    assert remembered_profile(store) is None


def test_a_missing_head_only_turns_mtp_off_until_it_can_be_fetched(choose, hub, store):
    hub.offer("gemma-4-e2b")
    name, (line,) = choose(DESKTOP)
    assert name == remembered_profile(store) == "e2b" and "running without MTP" in line
    assert brain_files(Settings(), PROFILES["e2b"], store).head is None
    assert choose(mtp=Mtp(off=True)) == ("e2b", [])
    hub.offer("gemma-4-e2b-mtp")
    assert choose() == ("e2b", [])
    assert brain_files(Settings(), PROFILES["e2b"], store).head


def test_a_flag_that_needs_a_refused_file_does_not_lose_the_pick(choose, hub, store):
    hub.offer("gemma-4-e2b", "gemma-4-e2b-mtp")
    choose()
    with pytest.raises(BackchatError, match="refused gemma-4-e2b-mmproj"):
        choose(llm=Llm(ears="native"))
    assert remembered_profile(store) == "e2b"


def test_a_first_run_with_native_ears_is_told_what_it_needs_before_any_download(choose, hub, store):
    hub.offer(*GEMMAS)
    with pytest.raises(BackchatError, match="use a Gemma profile"):
        choose(LAPTOP, llm=Llm(ears="native"))
    assert (hub.requests, remembered_profile(store)) == ([], None)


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


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only the x86 build assumes AVX2")
def test_a_processor_that_cannot_run_llama_cpp_is_told_so(monkeypatch):
    monkeypatch.setitem(np._core._multiarray_umath.__cpu_features__, "AVX2", False)
    with pytest.raises(BackchatError, match=r"no AVX2.*--llm-url"):
        machine.llama_cpp.__wrapped__()


def test_with_models_on_disk_it_starts_with_no_connection_attempt(tmp_path):
    usual = Store()
    for name in ("smollm2-360m", "minilm", "whisper-base", "en_US-kristin-medium"):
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
