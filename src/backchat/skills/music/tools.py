"""What the music's tools do. Each waits for a player, on a thread of its own."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, TypeVar

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.music.player import State, Track
from backchat.skills.music.request import Control, Detail, TrackPosition, summary_of
from backchat.skills.music.service import MusicService
from backchat.skills.parsing.durations import DAY_S
from backchat.skills.parsing.words import tidy
from backchat.skills.rooms.room import Room
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.later import Later
from backchat.skills.skill import Refusal
from backchat.skills.tooling import typed_tool
from backchat.skills.wording import duration_words, listed
from backchat.system.workers import in_own_thread
from backchat.tools.tool import Effects, OutcomeUnknown, Tool

T = TypeVar("T", bound=msgspec.Struct)
_Words = Annotated[str, msgspec.Meta(max_length=400)]
_Seconds = Annotated[int, msgspec.Meta(ge=0, le=DAY_S, description="for how long, if not for good")]
_NOTHING = "Nothing is playing."
_DONE: dict[Control, str] = {
    "pause": "Paused.",
    "resume": "Playing.",
    "stop": "Stopped.",
    "restart": "From the top.",
    "shuffle": "Shuffling.",
    "unshuffle": "Shuffle is off.",
    "repeat": "Repeating this song.",
    "repeat_all": "Repeating all of it.",
    "unrepeat": "Repeat is off.",
}


class _Somewhere(msgspec.Struct, kw_only=True):
    where: Annotated[_Words, msgspec.Meta(description="a room or a player, if not here")] = ""


class _Play(_Somewhere, kw_only=True):
    what: Annotated[_Words, msgspec.Meta(description="an artist, album, song, genre or playlist")] = ""
    shuffle: bool = False
    seconds: _Seconds = 0


class _Move(_Somewhere, kw_only=True):
    only_this_song: bool = False
    seconds: _Seconds = 0


class _Control(_Somewhere, kw_only=True):
    action: Control
    times: Annotated[int, msgspec.Meta(ge=1, le=20)] = 1
    seconds: _Seconds = 0


class _Jump(_Somewhere, kw_only=True):
    track: TrackPosition


class _Volume(_Somewhere, kw_only=True):
    percent: Annotated[int, msgspec.Meta(ge=0, le=100)] | None = None
    change_percent: Annotated[int, msgspec.Meta(ge=-100, le=100)] = 0


class _Asked(_Somewhere, kw_only=True):
    details: tuple[Detail, ...] = ()


class MusicTools:
    def __init__(self, service: MusicService, schedule: Schedule, room: Room | None) -> None:
        self._service = service
        self._room = room
        own = [
            self._tool("music.play", "Play music.", _Play, self._play),
            self._tool("music.move", "Play what is playing somewhere else.", _Move, self._move),
            self._tool("music.control", "Pause, skip or repeat the music.", _Control, self._control),
            self._tool("music.jump", "Go to another track of what is playing.", _Jump, self._jump),
            self._tool("music.volume", "Change the music's volume.", _Volume, self._volume),
            self._tool("music.playing", "What is playing.", _Asked, self._tell, Effects.NONE),
        ]
        self.later = Later("music", schedule, own)
        self.all = [*own, *self.later.tools()]

    def _tool(
        self,
        name: str,
        purpose: str,
        arguments: type[T],
        work: Callable[[T], str],
        effects: Effects = Effects.ALLOWED,
    ) -> Tool:
        def settled(given: T) -> str:
            reply = work(given)
            self._service.settle()  # so that music that has just begun does not drown the reply
            return reply

        def run(given: T) -> str:
            try:
                return in_own_thread("music", lambda: settled(given)).result(self._service.wait_s)
            except TimeoutError:
                if effects is Effects.NONE:
                    raise BackchatError("The music player is taking too long to answer.") from None
                raise OutcomeUnknown(
                    "The music player is slow to answer, so that may not have worked."
                ) from None

        return typed_tool(name, purpose, arguments, run, effects)

    def _play(self, play: _Play) -> str:
        played = self._service.play(
            tidy(f"play {play.what}").removeprefix("play").strip(), play.where, self._room, play.shuffle
        )
        how_long = self._until("stop", play.where, play.seconds)
        return f"{'Shuffling' if play.shuffle else 'Playing'} {played}{how_long}."

    def _move(self, move: _Move) -> str:
        target = self._service.to_play_on(move.where, self._room)
        in_use = [each for each in self._service.in_use("", self._room) if each[1].state is not State.STOPPED]
        others = [each for each in in_use if each[0].id != target.id]
        if not others:
            return self._control(_Control(action="resume", where=move.where, seconds=move.seconds))
        source, status = others[0]
        asked = "" if move.only_this_song else self._service.last_asked.get(source.id, "")
        if not (asked or status.track.words):
            raise BackchatError("The player doesn't say what this is, so tell me what to play there.")
        reply = self._play(_Play(what=asked or status.track.words, where=move.where, seconds=move.seconds))
        source.control("stop")  # only now, so that a failure leaves the music playing
        return reply

    def _control(self, control: _Control) -> str:
        verb = control.action
        in_use = self._service.in_use(control.where, self._room, is_resuming=verb == "resume")
        if verb == "stop":
            self._forget("stop")
            self._forget("resume")
        if verb == "resume" and not any(
            status.track.words or status.state is not State.STOPPED for _, status in in_use
        ):
            return self._play(_Play(where=control.where, seconds=control.seconds))
        players = [
            player for player, status in in_use if status.state is not State.STOPPED or verb == "resume"
        ]
        if not players and verb in ("stop", "pause"):
            # It is as the user wants, so a stop that was put off must not be announced as failed.
            return _NOTHING
        if not players:
            raise BackchatError(_NOTHING)
        for player in players * control.times:
            player.control(verb)
        if verb in ("pause", "resume") and control.seconds:
            opposite: Control = "resume" if verb == "pause" else "stop"
            return f"{_DONE[verb][:-1]}{self._until(opposite, control.where, control.seconds)}."
        if verb in _DONE:
            return _DONE[verb]
        after = players[0].status()
        if after.state is State.STOPPED:
            return "That was the last one."
        # Some players report the new track only a moment later.
        return f"{after.track.words}." if after.track.words and after.track != in_use[0][1].track else "OK."

    def _jump(self, jump: _Jump) -> str:
        for player, _ in self._service.in_use(jump.where, self._room):
            player.jump(jump.track)
            return f"{player.status().track.words or 'OK'}."
        raise BackchatError(_NOTHING)

    def _volume(self, volume: _Volume) -> str:
        def new_percent(old: int) -> int:
            return old + volume.change_percent if volume.percent is None else volume.percent

        percents = [
            self._service.change_volume(each, new_percent)
            for each, _ in self._service.in_use(volume.where, self._room)
        ]
        if not percents:
            raise BackchatError(_NOTHING)
        return f"The music is at {percents[0]}%."

    def _tell(self, asked: _Asked) -> str:
        tracks = [
            status.track
            for _, status in self._service.in_use(asked.where, self._room)
            if status.state is not State.STOPPED
        ]
        return _described(tracks[0], asked.details or ("title",)) if tracks else _NOTHING

    def _until(self, verb: Control, where: str, seconds: int) -> str:
        """Puts the verb off, in place of any earlier plan for it. Returns " for 30 minutes" or the like."""
        if not seconds:
            return ""
        self._forget(verb)
        call = ToolCall("music.control", {"action": verb, "where": where})
        plan = self.later.plan(summary_of(verb), [call], timedelta(seconds=seconds))
        try:
            if isinstance(plan, Refusal):
                raise BackchatError(plan.words)
            self._run(plan.calls[0])
        except BackchatError:
            return f", but I couldn't arrange to {verb} it later"
        return f" for {duration_words(seconds)}"

    def _forget(self, verb: Control) -> None:
        with suppress(BackchatError):
            self._run(ToolCall("music.cancel_later", {"summary": summary_of(verb)}))

    def _run(self, call: ToolCall) -> None:
        run = next(tool.run for tool in self.all if tool.schema.name == call.name)
        assert run
        run(call.arguments)


def _described(track: Track, details: tuple[Detail, ...]) -> str:
    if not track.words:
        return "The player doesn't say what this is."
    known = {
        "album": track.album and f"from the album {track.album}",
        "genre": track.genres and f"filed under {listed(track.genres)}",
        "year": track.year and f"from {track.year}",
    }
    told = [str(known[detail]) for detail in details if known.get(detail)]
    missing = [detail for detail in details if detail in known and not known[detail]]
    lacking = f" I don't know its {listed(missing, 'or')}." if missing else ""
    return f"This is {', '.join([track.words, *told])}.{lacking}"
