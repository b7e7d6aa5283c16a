"""Every Backchat command and flag that the migration and engine pages name exists in the real parsers."""

import contextlib
import io
import re
import shlex
from pathlib import Path

import pytest

from backchat.cli.main import parse
from backchat.settings import Settings
from backchat.settings.declare import declarations

DOCS = Path(__file__).parents[1] / "docs"
MIGRATING, ENGINES = ((DOCS / name).read_text(encoding="utf-8") for name in ("migrating.md", "engines.md"))
SECTIONS = re.findall(r"^## [^\n]*: `backchat ([\w ]+)`\n(.*?)(?=^## |\Z)", MIGRATING, re.M | re.S)
COMMANDS = [
    in_block or in_table
    for in_block, in_table in re.findall(r"^backchat (.+)|\| `backchat (.+?)`", MIGRATING + ENGINES, re.M)
]
# The page says that flags which it does not list keep their names. These are those flags.
UNCHANGED = {
    "talk": """
        --llm-model --llm-mmproj --llm-ctx --llm-predict --llm-temp --llm-threads --sys-prompt --mtp-off
        --mtp-model --mtp-draft --tts-model --tts-voice --tts-cfg --tts-steps --tts-cpu --tts-rms
        --tts-prime --tts-filler --aec-model --aec-threads --aec-gate --aec-hpf --kwd-off --kwd-wake
        --kwd-debug --vad-model --vad-debug --vad-silence --vad-empty --nod-off --nod-phrases --nod-after
        --nod-gap --nod-mono --nod-per-turn --nod-gain --nod-debug --nod-dump --nod-len --fup-timeout
        --brg-ratio --brg-floor --brg-debug --brg-sustain --dev-remote --web-host --web-port --web-token
        --web-idle --cap-dir --verbosity --realtime
    """,
    "ask": """
        -nv --no-video -na --no-audio -nw --no-whisper --fps -n --pre --no-meta --whisper-model
    """,
    "clauses": "--allow-control-token",
    "audio serve": """
        -s --source --sink --channels --use-channel --pre-gain-db --gain-db --duck-db --no-aec
    """,
    "web": "--http --phonemes",
}


def flags_of(command):
    with contextlib.redirect_stdout(io.StringIO()) as shown, pytest.raises(SystemExit):
        parse([*command.split(), "--help"])
    options = re.findall(r"^  (-.*?)(?:  |$)", shown.getvalue(), re.M)
    return {option.split()[0] for line in options for option in line.split(", ")}


def flags_in(text):
    spans = [span for span in re.findall(r"`([^`\n]+)`", text) if span.startswith("-")]
    return {word for span in spans for word in span.split() if re.match(r"--?[a-z]", word)}


def rows(section):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in re.findall(r"^\| .*", section, re.M)]


def test_every_program_has_its_section():
    expected = ["talk", "replay", "talk", "ask", "clauses", "audio serve", "web"]
    assert [command for command, _ in SECTIONS] == expected


@pytest.mark.parametrize(("command", "section"), SECTIONS, ids=[command for command, _ in SECTIONS])
def test_what_is_mapped_exists_and_what_is_called_missing_does_not(command, section):
    real = flags_of(command)
    assert set(UNCHANGED.get(command, "").split()) <= real
    for there, here, *remarks in rows(section):
        notes = "".join(remarks)
        assert flags_in((there if here == "same" else here) + notes) <= real
        if here == "none":
            assert notes and not flags_in(there) & real


@pytest.mark.parametrize("command", COMMANDS)
def test_each_whole_command_parses(command):
    assert parse(shlex.split(command)).run


def test_the_variables_and_the_engine_pages_flags_exist():
    assert set(re.findall(r"BACKCHAT_\w+", MIGRATING)) <= {each.variable for each in declarations(Settings)}
    assert flags_in(ENGINES) <= flags_of("talk")
