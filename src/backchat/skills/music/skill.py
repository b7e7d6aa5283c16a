"""Music, in English."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from backchat.brain.brain import ToolCall
from backchat.skills.music import english
from backchat.skills.music.request import THIS_SONG, Control, MusicRequest, summary_of
from backchat.skills.music.wanted import Sort
from backchat.skills.parsing.durations import DAY_S
from backchat.skills.skill import Action, Attention, Plan, Refusal, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings

_NOT_SET_UP = (
    "I don't have a music player yet. Start me with the MPD option and its address, "
    "or expose a media player in Home Assistant."
)
_NOT_FOR_CALLERS = "I can't play music on this call."
_OPPOSITES: dict[Control, Control] = {
    "pause": "resume",
    "stop": "resume",
    "resume": "pause",
    "next": "previous",
    "previous": "next",
    "shuffle": "unshuffle",
    "repeat": "unrepeat",
    "repeat_all": "unrepeat",
}
_MOST_SKIPPED = 20


def make(surroundings: Surroundings) -> "MusicSkill | None":
    is_left_to_brain = surroundings.brain_may_act and not surroundings.music
    return MusicSkill(surroundings) if surroundings.settings.lang == "en" and not is_left_to_brain else None


class MusicSkill(Skill[MusicRequest]):
    name = "music"
    request_type = MusicRequest

    def __init__(self, surroundings: Surroundings) -> None:
        self._service = surroundings.music
        self._room = surroundings.room
        self._no_service = _NOT_SET_UP if surroundings.is_trusted else _NOT_FOR_CALLERS
        if self._service:
            from backchat.skills.music.tools import MusicTools

            tools = MusicTools(self._service, surroundings.schedule, self._room)
            self.tools, self._later = tools.all, tools.later
            self.ability = "play music" if self._service.has_players else ""

    def vocabulary(self) -> Sequence[str]:
        return ("play", "pause", "the music", "next song") if self._service else ()

    def attention(self) -> Attention:
        return Attention.BUSY if self._service and self._service.is_playing(self._room) else Attention.NONE

    def set_talking(self, is_talking: bool) -> None:
        if self._service:
            self._service.set_talking(self, is_talking, self._room)

    def read(self, sentence: Sentence) -> MusicRequest | None:
        is_playing = self.attention() is Attention.BUSY
        return english.read_request(sentence, is_playing, self._is_a_player, self._sort_of)

    def read_fragment(self, fragment: Sentence, earlier: MusicRequest) -> MusicRequest | None:
        return english.read_details(fragment, earlier, self._is_a_player)

    def plan(self, request: MusicRequest) -> Plan | None:
        if not self._service or not self._service.has_players:
            return Refusal(self._no_service, lasts=True)
        verb = request.verb or "play"
        if verb == "other":
            return Refusal("I can play, pause and skip songs, but I can't do that.")
        if request.where and not self._is_a_player(request.where):
            return Refusal(
                f"I don't know a player called {request.where}.", settled=replace(request, where="")
            )
        if request.for_s > DAY_S or (request.for_s and verb not in ("play", "move", "pause", "resume")):
            return Refusal("I can't do that for that long.")
        if (request.percent or 0) > 100 or request.times > _MOST_SKIPPED:
            return Refusal("The volume goes up to 100%." if request.percent else "That's too many to skip.")
        action = _action(replace(request, verb=verb))
        if request.where:  # "it" is what plays there, which may be out of earshot
            action = replace(
                action, subjects=[Subject(f"the music in the {request.where}", only_for="music")]
            )
        if request.in_s:
            later = self._later.plan(action.summary, action.calls, timedelta(seconds=request.in_s))
            return replace(later, settled=replace(request, what="", for_s=0))
        return action

    def _is_a_player(self, name: str) -> bool:
        return bool(self._service and self._service.named(name))

    def _sort_of(self, words: str) -> Sort | None:
        return self._service.sort_of(words) if self._service else None


def _action(request: MusicRequest) -> Action:
    def call(tool: str, **arguments: Any) -> ToolCall:
        given = {name: value for name, value in (arguments | {"where": request.where}).items() if value}
        return ToolCall(f"music.{tool}", given)

    match request.verb:
        case "play" | "other" | None:
            what = request.what or "some music"
            playing = call("play", what=request.what, shuffle=request.is_shuffled, seconds=request.for_s)
            calls = [playing, call("control", action="repeat_all")] if request.is_repeated else [playing]
            subject = Subject(what, only_for="music")
            return Action(f"Play {what}", calls, undo=[call("control", action="stop")], subjects=[subject])
        case "move":
            moving = call("move", only_this_song=request.what == THIS_SONG, seconds=request.for_s)
            return Action(f"Move the music to the {request.where}", [moving])
        case "jump":
            return Action("Go to that track", [call("jump", track=request.track)])
        case "tell":
            return Action("Say what is playing", [call("playing", details=list(request.details))])
        case "volume" if request.percent is not None:
            setting = ToolCall("music.volume", {**call("volume").arguments, "percent": request.percent})
            return Action(f"Set the music to {request.percent}%", [setting])
        case "volume":
            change = request.change_percent
            summary = f"Turn the music {'up' if change > 0 else 'down'}"
            return Action(
                summary,
                [call("volume", change_percent=change)],
                undo=[call("volume", change_percent=-change)],
            )
        case verb:
            opposite = _OPPOSITES.get(verb)
            undo = [call("control", action=opposite, times=request.times)] if opposite else []
            doing = call("control", action=verb, times=request.times, seconds=request.for_s)
            return Action(summary_of(verb), [doing], undo=undo)
