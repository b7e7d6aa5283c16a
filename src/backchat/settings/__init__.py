"""Every setting of the assistant, in groups named for their flag prefix."""

from dataclasses import dataclass, field, replace

from backchat.settings.acting import Home, McpServer, Skills, Tools, Weather
from backchat.settings.brain import Llm, Mtp, Sys
from backchat.settings.declare import setting
from backchat.settings.devices import Dev, Web
from backchat.settings.hearing import Aec, Asr, Kwd, Vad
from backchat.settings.turns import Brg, Cap, Fup, Nod
from backchat.settings.voice import Tts


@dataclass(frozen=True)
class Settings:
    """General"""

    profile: str | None = setting(
        None,
        "the set of models; picked for this machine if unset",
        choices=("tiny", "small", "medium", "e2b", "e4b", "12b"),
    )
    lang: str = setting("en", "the language that is heard and spoken, as a two-letter code", metavar="CODE")
    verbosity: int = setting(1, "0: replies only; 1: states and timings; 2: everything", within=(0, 2))
    place: str | None = setting(
        None,
        "your town, or LATITUDE,LONGITUDE; it lets Backchat ask Open-Meteo for the weather",
        metavar="TOWN",
    )
    mpd: str | None = setting(
        None,
        "the Music Player Daemon that plays your music; put PASSWORD@ before it if it has one",
        metavar="HOST:PORT",
        secret=True,
    )
    llm: Llm = field(default_factory=Llm)
    sys: Sys = field(default_factory=Sys)
    mtp: Mtp = field(default_factory=Mtp)
    tts: Tts = field(default_factory=Tts)
    aec: Aec = field(default_factory=Aec)
    asr: Asr = field(default_factory=Asr)
    vad: Vad = field(default_factory=Vad)
    kwd: Kwd = field(default_factory=Kwd)
    fup: Fup = field(default_factory=Fup)
    brg: Brg = field(default_factory=Brg)
    nod: Nod = field(default_factory=Nod)
    dev: Dev = field(default_factory=Dev)
    web: Web = field(default_factory=Web)
    cap: Cap = field(default_factory=Cap)
    skills: Skills = field(default_factory=Skills)
    home: Home = field(default_factory=Home)
    weather: Weather = field(default_factory=Weather)
    tools: Tools = field(default_factory=Tools)
    mcp: tuple[McpServer, ...] = ()  # only the settings file can name these

    def for_one_conversation(self) -> "Settings":
        """These settings with one session, since more would only divide the cores for nothing."""
        return replace(self, web=replace(self.web, sessions=1))
