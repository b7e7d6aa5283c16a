"""What conversations can reach: the rooms, the lists and notes, the library, the home, and MCP tools."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from backchat.errors import BackchatError
from backchat.hearing.embedding import Embedder
from backchat.household.file import state_path
from backchat.household.records import Records
from backchat.library import library_path
from backchat.library.database import holds_documents
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.skills.rooms.directory import Rooms
from backchat.tools.tool import Tool

if TYPE_CHECKING:
    from backchat.library.library import Library


class Household:
    """Any thread may use it. Nothing is imported for what the settings do not name."""

    def __init__(self, settings: Settings, notify: Callable[[str], None]) -> None:
        self.home = None
        self.weather = None
        self.music = None
        self._mcp = None
        self._settings = settings
        self._rooms: Rooms | None = None
        self._records: Records | None = None
        self._library: Library | None = None
        self._notify = notify
        self._lock = threading.Lock()
        with ExitStack() as opened:
            if settings.home.url:
                from backchat.skills.home.connection import open_home

                if home := open_home(settings.home, notify):
                    opened.callback(home.close)
                    self.home = home
            if settings.place or self.home:
                from backchat.skills.weather.service import WeatherService

                self.weather = WeatherService(settings, self.home)
                opened.callback(self.weather.close)
            if settings.mpd or self.home:
                from backchat.skills.music.service import MusicService

                self.music = MusicService(settings, self.home, state_path("lowered-music.json"))
                opened.callback(self.music.close)
                self.music.start()
            if settings.mcp:
                from backchat.tools.mcp import McpTools

                self._mcp = McpTools(settings.mcp, notify)
                opened.callback(self._mcp.close)
            self._opened = opened.pop_all()

    @property
    def rooms(self) -> Rooms:
        """They are read from the disk when they are first needed."""
        with self._lock:
            if not self._rooms:
                self._rooms = Rooms(self._settings, state_path(""))
                self._opened.callback(self._rooms.close)
            return self._rooms

    def tool_source(
        self, own: Sequence[Tool | Callable[..., Any]], trusted: bool
    ) -> Callable[[], list[Tool]]:
        """Gives a conversation's `own` tools, and the MCP servers' current ones if it is trusted."""
        tools = [tool if isinstance(tool, Tool) else _from_function(tool) for tool in own]
        return lambda: tools + (self._mcp.tools if self._mcp and trusted else [])

    def records(self, for_household: bool) -> Records:
        """The household's lists and notes are kept on disk. Anyone else's go at hang-up."""
        if not for_household:
            return Records()
        with self._lock:
            if not self._records:
                self._records = Records(state_path(""))
                self._opened.callback(self._records.close)
            return self._records

    def library(self, store: Store, embedder: Embedder | None) -> "Library | None":
        """Opened by the first conversation after something was added. Like the embedder, it is English."""
        with self._lock:
            try:
                if not self._library and embedder and holds_documents(library_path()):
                    from backchat.library.library import Library

                    self._library = Library(library_path(), store, embedder)
                    self._opened.callback(self._library.close)
            except BackchatError as error:
                self._notify(f"answering without the library: {error}")
            return self._library

    def close(self) -> None:
        self._opened.close()


def _from_function(function: Callable[..., Any]) -> Tool:
    from backchat.tools.function import function_tool

    return function_tool(function)
