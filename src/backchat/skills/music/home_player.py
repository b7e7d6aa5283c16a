"""One of Home Assistant's media players."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from backchat.errors import BackchatError
from backchat.skills.home.connection import NONSENSE, HomeConnection
from backchat.skills.home.house import Entity
from backchat.skills.music.player import State, Status, Track
from backchat.skills.music.request import Control, TrackPosition
from backchat.skills.music.wanted import is_specific, to_search_for
from backchat.wire.http import MISSHAPEN

_VOLUME_SET, SEARCH = 4, 4194304  # bits of a player's features
# For each, the services that can do it, the best first: the bit that it needs, its name and its data.
_SERVICES: dict[Control, list[tuple[int, str, dict[str, Any]]]] = {
    "pause": [(1, "media_pause", {}), (4096, "media_stop", {})],
    "stop": [(4096, "media_stop", {}), (1, "media_pause", {})],
    "resume": [(16384, "media_play", {})],
    "next": [(32, "media_next_track", {})],
    "previous": [(16, "media_previous_track", {})],
    "restart": [(2, "media_seek", {"seek_position": 0})],
    "shuffle": [(32768, "shuffle_set", {"shuffle": True})],
    "unshuffle": [(32768, "shuffle_set", {"shuffle": False})],
    "repeat": [(262144, "repeat_set", {"repeat": "one"})],
    "repeat_all": [(262144, "repeat_set", {"repeat": "all"})],
    "unrepeat": [(262144, "repeat_set", {"repeat": "off"})],
}
_STATES = {"playing": State.PLAYING, "buffering": State.PLAYING, "paused": State.PAUSED}


@dataclass(frozen=True)
class HomePlayer:
    home: HomeConnection
    entity: Entity

    @property
    def id(self) -> str:
        return self.entity.id

    def status(self) -> Status:
        (state,) = self.home.states([self.entity])
        title, artist, album = (
            str(state.attributes.get(f"media_{key}") or "") for key in ("title", "artist", "album_name")
        )
        level = state.attributes.get("volume_level") if self.entity.features & _VOLUME_SET else None
        try:
            return Status(
                _STATES.get(state.state, State.STOPPED),
                None if level is None else round(float(level) * 100),
                Track("", title, artist, album),
                datetime.fromisoformat(state.last_changed).timestamp() if state.last_changed else 0,
            )
        except MISSHAPEN:
            raise BackchatError(NONSENSE) from None

    def play(self, words: str, is_shuffled: bool) -> str:
        if not is_specific(words):
            self.control("resume")
            return f"what was last on the {self.entity.name}"
        if not self.entity.features & SEARCH:
            raise BackchatError(f"The {self.entity.name} can't search for music.")
        wanted = to_search_for(words)
        answer = self.home.query("media_player.search_media", self.entity, search_query=wanted)
        try:
            found = next((each for each in answer.get("result") or () if each.get("can_play", True)), None)
            if not found:
                raise BackchatError(f"I found nothing for {wanted} on the {self.entity.name}.")
            title, media = (
                found["title"],
                {key: found[key] for key in ("media_content_id", "media_content_type")},
            )
        except MISSHAPEN:
            raise BackchatError(NONSENSE) from None
        self._call("play_media", media)
        if is_shuffled:
            self.control("shuffle")
        return f"{title} on the {self.entity.name}"

    def control(self, verb: Control) -> None:
        for feature, service, data in _SERVICES[verb]:
            if self.entity.features & feature:
                return self._call(service, data)
        raise BackchatError(f"The {self.entity.name} can't do that.")

    def jump(self, track: TrackPosition) -> None:
        raise BackchatError(f"The {self.entity.name} can only skip one song at a time.")

    def set_volume(self, percent: int) -> None:
        self._call("volume_set", {"volume_level": percent / 100})

    def _call(self, service: str, data: dict[str, Any]) -> None:
        self.home.call(f"media_player.{service}", {"entity_id": self.id, **data})
