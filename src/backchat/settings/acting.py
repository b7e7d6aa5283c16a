"""Settings of what Backchat may act on: skills, the home and tools."""

from dataclasses import dataclass, field
from pathlib import Path

from backchat.settings.declare import setting


@dataclass(frozen=True)
class Skills:
    """Skills"""

    off: bool = setting(False, "send every request to the brain")


@dataclass(frozen=True)
class Home:
    """The home"""

    url: str | None = setting(None, "Home Assistant's address, such as http://HOST:8123", metavar="URL")
    token: str | None = setting(None, "a long-lived access token of one of its administrators", secret=True)
    area: str | None = setting(None, 'the room that "the lights" and "in here" mean', metavar="NAME")


@dataclass(frozen=True)
class Weather:
    """The weather"""

    units: str | None = setting(
        None, "the home's or the country's if unset; uk is Celsius and miles", choices=("metric", "us", "uk")
    )
    url: str | None = setting(
        None, "an Open-Meteo server of your own, in place of the public one", metavar="URL"
    )


@dataclass(frozen=True)
class Tools:
    """Tools"""

    remote: bool = setting(False, "offer the home and tools to callers when serving beyond loopback")


@dataclass(frozen=True)
class McpServer:
    """An `[mcp.NAME]` table of the settings file. It has a `command` or a `url`."""

    name: str
    folder: Path  # the settings file's, where the command runs
    command: str | None = None
    args: tuple[str, ...] = field(default=(), repr=False)
    env: dict[str, str] = field(default_factory=dict, repr=False, hash=False)
    url: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    allow: tuple[str, ...] = ()  # tools that run without being confirmed aloud; "*" stands for all
