"""Every weight file that ships is listed with its inputs, and one command refits it."""

import hashlib

import pytest

from scripts.refit import MANIFEST_PATH, ROOT, read_manifest, refit, sha256_of

MANIFEST = read_manifest(MANIFEST_PATH)


def test_the_manifest_lists_exactly_the_weights_that_ship():
    paths = [*ROOT.glob("src/**/*.npz"), *ROOT.glob("src/backchat/turns/*.json")]
    shipped = {path.relative_to(ROOT).as_posix(): sha256_of([path]) for path in paths}
    assert {entry["file"]: entry["sha256"] for entry in MANIFEST["weights"].values()} == shipped


def test_every_input_is_used_and_has_its_source():
    used = {pattern for entry in MANIFEST["weights"].values() for pattern in entry["inputs"]}
    assert used == MANIFEST["inputs"].keys()
    for listed in MANIFEST["inputs"].values():
        assert listed.keys() == {"what", "source", "sha256"}


@pytest.fixture
def manifest(tmp_path):
    """Its one fit writes its input twice."""
    (tmp_path / "words.txt").write_bytes(b"words")
    path = tmp_path / "weights.toml"
    path.write_text(f"""
        [inputs."words.txt"]
        source = "a book"
        sha256 = "{hashlib.sha256(b"words").hexdigest()}"
        [weights.copy]
        file = "{tmp_path}/copy.npz"
        sha256 = "not yet fitted"
        inputs = ["words.txt"]
        commands = ['cp "$DATA"/words.txt "$WORK"/half', 'cat "$WORK"/half "$WORK"/half > "$DATA"/copy.npz']
    """)
    return path


def test_a_refit_runs_its_commands_and_lists_the_new_hash(manifest, tmp_path):
    refit(manifest, tmp_path, [])
    assert read_manifest(manifest)["weights"]["copy"]["sha256"] == hashlib.sha256(b"wordswords").hexdigest()


def test_nothing_is_fitted_to_another_input(manifest, tmp_path):
    (tmp_path / "words.txt").write_bytes(b"other words")
    with pytest.raises(SystemExit, match="not the listed input"):
        refit(manifest, tmp_path, ["copy"])
    assert not (tmp_path / "copy.npz").exists()
