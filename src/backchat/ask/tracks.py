"""Which of a file's soundtracks to hear.

A screen recorder keeps the microphone on a track of its own, and a call recorder has one for each speaker.
Those take turns, and are heard together. A dub, a commentary or a ready-made mix speaks at the same times as
another track, and would only garble it.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from backchat.ask.decoding import read_pieces
from backchat.ask.listening import Listener
from backchat.ask.source import Reporter, Source, Track
from backchat.errors import BackchatError

_STEP_S = 0.25  # tracks are compared in steps of this length
# Tracks that overlap for more than this share are rivals; a conversation overlaps far less, and a dub far
# more.
_SAME_TIMES = 0.5
_MAIN_SHARE = 0.5  # a default track is preferred only if it has this share of the speech of the fullest track


def with_tracks_chosen(source: Source, number: int | None, listener: Listener, reporter: Reporter) -> Source:
    """`number` is the user's own choice, counted from 1."""
    if number and source.has_sound:
        return _only(source, number)
    if len(source.tracks) < 2:
        return source
    speech = {track: _speech_steps(source, track, listener, reporter) for track in source.tracks}
    speaking = {track: steps for track, steps in speech.items() if steps}
    if not speaking:
        reporter.notify(f"{source.path}: no soundtrack has speech, so all {len(speech)} are heard together")
        return source
    heard = _taking_turns(speaking)
    remarks = [f"heard {_named(heard)} of {len(speech)}"]
    if wordless := [track for track in speech if track not in speaking]:
        remarks.append(f"no speech on {_named(wordless)}")
    if rivals := [track for track in speaking if track not in heard]:
        remarks.append(f"left out {_named(rivals)}, with speech at the same times (choose with --track)")
    reporter.notify(f"{source.path}: {'; '.join(remarks)}")
    return replace(source, tracks=tuple(heard))


def _only(source: Source, number: int) -> Source:
    for track in source.tracks:
        if track.index + 1 == number:
            return replace(source, tracks=(track,))
    raise BackchatError(f"--track {number}: {source.path} has only {_named(source.tracks)}")


def _speech_steps(source: Source, track: Track, listener: Listener, reporter: Reporter) -> set[int]:
    """The steps of time in which the track has speech."""
    quiet = Reporter(progress=lambda _, share: reporter.progress(f"trying soundtrack {track}", share))
    steps: set[int] = set()
    with suppress(BackchatError):  # one empty or damaged track must not hide the others
        for start_s, piece in read_pieces(replace(source, tracks=(track,)), quiet):
            steps.update(int((start_s + at_s) / _STEP_S) for at_s in listener.speech_times_s(piece))
    return steps


def _taking_turns(speech: dict[Track, set[int]]) -> list[Track]:
    """The main track, and every other that mostly speaks while those before it do not."""
    most = max(map(len, speech.values()))

    def preference(track: Track) -> tuple[bool, bool, bool]:
        return track.is_aside, len(speech[track]) < _MAIN_SHARE * most, not track.is_default

    heard: list[Track] = []
    covered: set[int] = set()
    for track in sorted(speech, key=preference):
        steps = speech[track]
        if len(steps & covered) <= _SAME_TIMES * min(len(steps), len(covered)):
            heard.append(track)
            covered |= steps
    return sorted(heard, key=lambda track: track.index)


def _named(tracks: Iterable[Track]) -> str:
    *others, last = map(str, tracks)
    return f"soundtracks {', '.join(others)} and {last}" if others else f"soundtrack {last}"
