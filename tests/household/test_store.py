import json
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import filelock
import msgspec
import pytest
from msgspec.structs import replace

from backchat.errors import BackchatError
from backchat.household.store import EntryStore, NotSaved


class Note(msgspec.Struct, frozen=True):
    id: str
    text: str = ""


class Notes(msgspec.Struct, frozen=True):
    notes: tuple[Note, ...] = ()


WRITER = """
import secrets, sys
from pathlib import Path
from tests.household.test_store import EntryStore, Notes, adding

store = EntryStore(Notes, Path(sys.argv[1]))
for _ in range(int(sys.argv[2])):
    store.change(adding(secrets.token_hex()))
    print(flush=True)
"""
DAMAGE = {
    "a wrong type": lambda text: text.replace('"secret b"', "5"),
    "a lost quote": lambda text: text.replace('"secret b"', '"secret b'),
    "a lost brace": lambda text: text.replace('"secret b"\n  }', '"secret b"'),
}


def adding(name):
    note = Note(name, f"secret {name}")
    return lambda old: old if note in old.notes else replace(old, notes=(*old.notes, note))


def ids(store):
    return "".join(sorted(note.id for note in store.contents.notes))


def writer(path, count):
    return subprocess.Popen([sys.executable, "-c", WRITER, path, str(count)], stdout=subprocess.PIPE)


def settle(store):
    store.refresh()
    store.close()


@contextmanager
def no_room():
    """Writes really fail, part of the way through."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state" / "notes.json"


@pytest.fixture
def store(path):
    store = EntryStore(Notes, path)
    assert not path.parent.exists() and not store.may_not_save
    for name in "abc":
        store.change(adding(name))
    return store


def test_the_file_is_private_and_has_its_version(store, path):
    assert (path.stat().st_mode & 0o777, json.loads(path.read_text())["version"]) == (0o600, 1)


def test_a_kill_in_the_middle_of_writing_loses_nothing_that_was_confirmed(path):
    with writer(path, 10**6) as process:
        for _ in range(20):
            process.stdout.readline()
        process.kill()
        confirmed = 20 + len(process.stdout.readlines())
    store = EntryStore(Notes, path)
    assert len(store.contents.notes) in (confirmed, confirmed + 1)
    store.change(lambda _: Notes())  # the dead process holds no lock
    assert EntryStore(Notes, path).contents == Notes()


def test_two_processes_lose_none_of_each_others(path):
    for process in [writer(path, 25), writer(path, 25)]:
        process.communicate()
    assert len(EntryStore(Notes, path).contents.notes) == 50


def test_a_failed_save_changes_nothing_and_the_next_may_work(store, path):
    with no_room(), pytest.raises(NotSaved, match="I couldn't save that"):
        store.change(adding("d"))
    assert (ids(store), ids(EntryStore(Notes, path)), store.may_not_save) == ("abc", "abc", True)
    store.change(adding("e"))
    assert (ids(EntryStore(Notes, path)), store.may_not_save) == ("abce", False)


def test_a_change_for_later_does_not_wait_for_the_lock_and_is_saved_once_it_can_be(store, path):
    with filelock.FileLock(f"{path}.lock"):
        store.change_soon(adding("d"))
        assert (ids(store), "secret d" in path.read_text()) == ("abcd", False)
    settle(store)
    assert ids(EntryStore(Notes, path)) == "abcd"


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_entry_loses_only_itself_and_is_kept_aside(store, path, caplog, damage):
    damaged = DAMAGE[damage](path.read_text())
    path.write_text(damaged)
    assert ids(EntryStore(Notes, path)) == "ac"
    (copy,) = path.parent.glob("*damaged*")
    assert copy.read_text() == damaged
    assert copy.name in caplog.text and "secret" not in caplog.text
    caplog.clear()
    assert (ids(EntryStore(Notes, path)), caplog.text) == ("ac", "")


@pytest.mark.parametrize("damage", [*DAMAGE.values(), lambda _: "", lambda _: "\0" * 99, lambda _: None])
def test_damage_while_it_runs_loses_nothing(store, path, caplog, damage):
    damaged = damage(path.read_text())
    path.unlink() if damaged is None else path.write_text(damaged)
    settle(store)
    assert (ids(store), ids(EntryStore(Notes, path))) == ("abc", "abc")
    assert path.name in caplog.text


def test_an_empty_file_gets_a_warning(store, path, caplog):
    path.write_text("")
    EntryStore(Notes, path)
    assert "is empty" in caplog.text


def test_a_later_version_is_refused_and_left_alone(store, path):
    path.write_text('{"version": 2}')
    with pytest.raises(BackchatError, match="later Backchat"):
        EntryStore(Notes, path)
    with pytest.raises(NotSaved):
        store.change(adding("d"))
    assert (path.read_text(), ids(store)) == ('{"version": 2}', "abc")
