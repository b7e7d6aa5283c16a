"""Measuring and proving, on the real llama.cpp. tests/models/test_profiles.py has what follows from them."""

from dataclasses import replace

import pytest

from backchat.brain.llama.pace import small_brain_ms
from backchat.brain.pick import Unfit, prove
from backchat.models.catalogue import CATALOGUE
from backchat.models.profiles import PROFILES
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.settings.brain import Llm, Sys

ONE_THREAD = Settings(llm=Llm(threads=1))


def store_with(folder, files):
    for name, file in files.items():
        (folder / "downloads" / name).mkdir(parents=True)
        (folder / "downloads" / name / CATALOGUE[name].files[0]).symlink_to(file)
    return Store(folder=folder)


def test_the_machine_is_measured_with_no_model_and_leaves_no_file(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    assert small_brain_ms(ONE_THREAD) > 0
    assert not list(folder.iterdir())


def test_a_sound_model_passes_whatever_the_users_prompt_but_not_if_it_is_late():
    settings = replace(ONE_THREAD, lang="de", sys=Sys(prompt="echo"))
    prove(settings, PROFILES["tiny"], Store(), within_ms=None)
    with pytest.raises(Unfit, match=r"takes about \d+ ms to answer"):
        prove(settings, PROFILES["tiny"], Store(), within_ms=0.001)


@pytest.mark.parametrize("size", ["e2b", "e4b"])
def test_a_model_that_talks_nonsense_fails(gemma, tmp_path, size):
    name = f"gemma-4-{size}"
    store = store_with(tmp_path, {name: gemma.model, f"{name}-mmproj": gemma.audio_projector})
    with pytest.raises(Unfit, match="answered 'What is the capital of France"):
        prove(ONE_THREAD, PROFILES[size], store, within_ms=1e9)


def test_a_model_that_does_not_load_fails(gemma, tmp_path):
    store = store_with(tmp_path, {"gemma-4-e2b": gemma.head})
    with pytest.raises(Unfit, match="does not run here"):
        prove(ONE_THREAD, PROFILES["e2b"], store, within_ms=1e9)
