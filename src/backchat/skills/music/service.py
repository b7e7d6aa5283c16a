"""The household's players: which one is meant, whether any is playing, and lowering them for talk."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from backchat.errors import BackchatError, log_exception
from backchat.settings import Settings
from backchat.skills.home.connection import HomeConnection
from backchat.skills.home.house import plain_words, singulars
from backchat.skills.music.home_player import SEARCH, HomePlayer
from backchat.skills.music.keeper import Keeper
from backchat.skills.music.mpd_player import MpdPlayer
from backchat.skills.music.player import Player, State, Status
from backchat.skills.music.volumes import Volumes
from backchat.skills.music.wanted import Sort, names_what_plays, with_what_plays
from backchat.skills.rooms.room import Room
from backchat.skills.wording import listed

_LOOK_AGAIN_S = 3.0  # how soon music that another program started is noticed
_WAIT_S = 1.7  # so that even a request that gets no answer has its reply within two seconds
_PAUSED_TOGETHER_S = 5.0

_log = logging.getLogger(__name__)


class MusicService:
    """Every conversation shares it. Only the methods that use a player wait.

    A `room` is where the user is. None stands for --home-area.
    """

    def __init__(self, settings: Settings, home: HomeConnection | None, volumes_path: Path) -> None:
        self.wait_s = _WAIT_S
        self._home = home
        self._mpd = MpdPlayer(settings.mpd) if settings.mpd else None
        self._keeper = Keeper(settings, volumes_path)
        self._volumes = Volumes(volumes_path, self._keeper.start)
        self.last_asked: dict[str, str] = {}  # the words, under the id of the player that was given them
        self._last_used: dict[Room | None, str] = {None: ""}  # a player's id, for each room that has talked
        self._playing_in: set[Room | None] = set()
        self._talking: dict[object, Room | None] = {}
        self._has_news, self._closed = threading.Event(), threading.Event()
        self._settling = threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self._follow, name="music", daemon=True).start()
        if self._mpd:
            threading.Thread(
                target=self._follow_library, args=(self._mpd,), name="library", daemon=True
            ).start()

    def close(self) -> None:
        self._closed.set()
        self._has_news.set()
        with self._settling:
            self._volumes.restore(self._players())
            self._keeper.close()

    @property
    def has_players(self) -> bool:
        """True also while Home Assistant has not said."""
        return bool(self._players() or (self._home and not self._home.house))

    def is_playing(self, room: Room | None = None) -> bool:
        """Within earshot."""
        return room in self._playing_in

    def set_talking(self, conversation: object, is_talking: bool, room: Room | None = None) -> None:
        self._last_used.setdefault(room, "")
        if is_talking:
            self._talking[conversation] = room
        else:
            self._talking.pop(conversation, None)
        self._has_news.set()

    def named(self, where: str) -> list[Player]:
        """The players with that name, or else those in the room with that name."""
        players, words = self._home_players(), singulars(plain_words(where))
        own = [each for each in players if words in map(singulars, each.entity.spellings)]
        in_room = [each for each in players if any(words in place.spellings for place in each.entity.places)]
        return [*(own or in_room)]

    def sort_of(self, words: str) -> Sort | None:
        """Whether they are just the name of an artist or a genre that MPD has."""
        return self._mpd.sort_of(words) if self._mpd else None

    def to_play_on(self, where: str, room: Room | None) -> Player:
        if self._mpd and not where:
            return self._mpd
        players = [each for each in self._candidates(where) if isinstance(each, HomePlayer)]
        able = [each for each in players if each.entity.features & SEARCH] or players
        nearby = [each for each in able if each in self._nearby(room)]
        if not nearby and len(able) > 1 and not where:
            names = listed([each.entity.name for each in able[:3]], "or")
            raise BackchatError(f"Tell me which player to play it on, such as {names}.")
        return (nearby or able)[0]

    def in_use(self, where: str, room: Room | None, is_resuming: bool = False) -> list[tuple[Player, Status]]:
        """Those that play, or else those that were paused last. This room's are tried first."""
        candidates = self._candidates(where)
        nearby = [each for each in candidates if each in self._nearby(room)]
        for group in (nearby, [each for each in candidates if each not in nearby]):
            statuses = [(player, player.status()) for player in group]
            playing = [each for each in statuses if each[1].state is State.PLAYING]
            paused = [each for each in statuses if each[1].state is State.PAUSED]
            last_at = max((status.changed_at for _, status in paused), default=0)
            paused = [each for each in paused if each[1].changed_at >= last_at - _PAUSED_TOGETHER_S]
            if found := (paused or playing) if is_resuming else (playing or paused):
                return found
        idle = nearby or (candidates if len(candidates) == 1 else [])
        return [(player, player.status()) for player in idle[:1]]

    def play(self, words: str, where: str, room: Room | None, is_shuffled: bool) -> str:
        player = self.to_play_on(where, room)
        if names_what_plays(words):
            words = with_what_plays(words, player.status().track)
        played = player.play(words, is_shuffled)
        self.last_asked[player.id] = words
        if not where:
            self._last_used[room] = player.id
        return played

    def change_volume(self, player: Player, new_percent: Callable[[int], int]) -> int:
        return self._volumes.change(player, new_percent)

    def settle(self) -> None:
        """Looks at what is playing, and lowers or restores it."""
        with self._settling:
            if self._closed.is_set():
                return
            if not self._talking:
                self._volumes.restore(self._players())
            nearby = {room: self._nearby(room) for room in list(self._last_used)}
            players = {player.id: player for each in nearby.values() for player in each}
            playing = {player_id for player_id, player in players.items() if _is_playing(player)}
            self._playing_in = {room for room in nearby if any(each.id in playing for each in nearby[room])}
            in_the_way = {each.id for room in list(self._talking.values()) for each in nearby.get(room, ())}
            for player_id in playing & in_the_way:
                with suppress(BackchatError):
                    self._volumes.lower(players[player_id])

    def _follow(self) -> None:
        while not self._closed.is_set():
            self._has_news.clear()
            try:
                self.settle()
            except Exception as error:  # the music must still be restored the next time
                log_exception(_log, "following the music raised", error)
            self._has_news.wait(_LOOK_AGAIN_S)

    def _follow_library(self, mpd: MpdPlayer) -> None:
        while True:
            with suppress(BackchatError):  # a request will tell the user what is wrong
                mpd.refresh_library()
            if self._closed.wait(_LOOK_AGAIN_S):
                return

    def _candidates(self, where: str) -> Sequence[Player]:
        players = (
            self.named(where) if where else [each for each in self._players() if not _is_a_television(each)]
        )
        if players:
            return players
        if self._home and not self._home.house:
            raise BackchatError(self._home.trouble)
        raise BackchatError(f"I don't know a player called {where}." if where else "I have no player to use.")

    def _nearby(self, room: Room | None) -> list[Player]:
        house = self._home.house_from(room) if self._home else None
        area, last_used = house.room if house else None, self._last_used.get(room)
        players = [
            each for each in self._home_players() if area in each.entity.places or each.id == last_used
        ]
        return [*filter(None, [self._mpd]), *(each for each in players if not _is_a_television(each))]

    def _players(self) -> list[Player]:
        return [*filter(None, [self._mpd]), *self._home_players()]

    def _home_players(self) -> list[HomePlayer]:
        home = self._home
        house = home.house if home else None
        return (
            [HomePlayer(home, entity) for entity in house.of_domain("media_player")] if home and house else []
        )


def _is_playing(player: Player) -> bool:
    try:
        return player.status().state is State.PLAYING
    except BackchatError:
        return False


def _is_a_television(player: Player) -> bool:
    """It is used only when it is named, so "stop the music" leaves a film alone."""
    return isinstance(player, HomePlayer) and player.entity.device_class == "tv"
