import re
import subprocess
import sys
from pathlib import Path

import pytest

ARGUMENTS = ["-m", "backchat", "clauses"]
PAGE = Path(__file__).parents[2] / "docs" / "clauses.md"
EXAMPLES = re.findall(r"```console\n\$ ((?:.*\\\n)*.*)\n([^`]*)```", PAGE.read_text(encoding="utf-8"))


@pytest.mark.parametrize(("command", "output"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_documented_examples(command, output):
    script = f'backchat() {{ "$0" -m backchat "$@"; }}; {command}'
    assert subprocess.check_output(["sh", "-c", script, sys.executable], encoding="utf-8") == output


def test_the_page_has_examples():
    assert len(EXAMPLES) == PAGE.read_text(encoding="utf-8").count("```console") > 0


def test_each_line_is_flushed_and_a_character_may_straddle_two_writes():
    with subprocess.Popen(
        [sys.executable, *ARGUMENTS], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as tool:
        tool.stdin.write(b"\xef\xbb\xbfHello, caf\xc3")
        tool.stdin.flush()
        assert tool.stdout.readline() == b"Hello,\n"
        assert tool.communicate(b"\xa9\r\nbad \xff")[0].decode() == "café\nbad \ufffd\n"
    assert tool.returncode == 0


def test_it_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *ARGUMENTS], input="", capture_output=True, text=True, check=True
    )
    assert done.stdout == ""
    assert "backchat.voice.clauses" in done.stderr
    assert not re.search("numpy|num2words", done.stderr)
