"""Lowers the music while people talk, and sees that it always comes back.

A player's usual volume is saved before it is lowered. Whoever next finds that record restores it: this
process, the keeper that outlives its crash, or the next run after a power cut.
"""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from backchat.errors import BackchatError
from backchat.household.file import PrivateFile
from backchat.skills.music.player import Player

_LOWERED_SHARE = 0.25  # volume controls are not linear, and on most this is 20 to 25 dB down
_ROUNDING_PERCENT = 3  # a mixer with few steps reports only the nearest

_log = logging.getLogger(__name__)


class _Lowered(msgspec.Struct, frozen=True):
    usual: int
    lowered: int

    def still_holds(self, percent: int) -> bool:
        """If not, someone has set the volume since, and theirs stands. A player may report it late."""
        return abs(percent - self.lowered) <= _ROUNDING_PERCENT or percent == self.usual


class _Record(msgspec.Struct):
    version: int = 1
    players: dict[str, _Lowered] = {}


class Volumes:
    """Any thread may use it, and processes may share the file. Each method waits for the players."""

    def __init__(self, path: Path, before_lowering: Callable[[], None]) -> None:
        self._file = PrivateFile(path)
        self._before_lowering = before_lowering
        self._lock = threading.Lock()

    def lower(self, player: Player) -> None:
        """If its volume cannot be saved, it is left as it is."""
        with self._record() as record:
            if player.id in record.players or not (usual := player.status().percent):
                return
            self._before_lowering()
            record.players[player.id] = lowered = _Lowered(usual, max(1, round(usual * _LOWERED_SHARE)))
            self._save(record)
            player.set_volume(lowered.lowered)

    def restore(self, players: Iterable[Player]) -> None:
        """One that cannot be reached stays in the record, for the next try."""
        if not self._file.path.exists():
            return
        with self._record() as record:
            for player in (each for each in players if each.id in record.players):
                with suppress(BackchatError):
                    self._restore(player, record)

    def change(self, player: Player, new_percent: Callable[[int], int]) -> int:
        """Changes its usual volume, and returns that. A lowered player stays lowered."""
        with self._record() as record:
            heard = player.status().percent  # read inside the lock, or it may be restored meanwhile
            if heard is None:
                raise BackchatError("That player doesn't let me set its volume.")
            entry = record.players.pop(player.id, None)
            is_lowered = entry is not None and entry.still_holds(heard)
            percent = min(100, max(0, new_percent(entry.usual if entry and is_lowered else heard)))
            if entry and is_lowered and percent > entry.lowered:
                record.players[player.id] = _Lowered(percent, entry.lowered)
            else:
                player.set_volume(percent)
            self._save(record)
        return percent

    def _restore(self, player: Player, record: _Record) -> None:
        entry, percent = record.players[player.id], player.status().percent
        if percent is None:  # some players have no volume while they are stopped
            return
        if entry.still_holds(percent):
            player.set_volume(entry.usual)
        del record.players[player.id]
        self._save(record)

    @contextmanager
    def _record(self) -> Iterator[_Record]:
        """A failure of the disk ends the block early."""
        record = _Record()
        with self._lock, ExitStack() as held:
            try:
                held.enter_context(self._file.lock())
                record = msgspec.json.decode(self._file.read() or b"{}", type=_Record)
            except (OSError, msgspec.DecodeError) as error:
                _log.warning("cannot read %s: %s", self._file.path, error)
            try:
                yield record
            except OSError as error:
                _log.warning("cannot save the music's volume in %s: %s", self._file.path, error)

    def _save(self, record: _Record) -> None:
        if record.players:
            self._file.write(msgspec.json.encode(record))
        else:
            self._file.path.unlink(missing_ok=True)
