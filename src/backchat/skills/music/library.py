"""Finds what was asked for among a collection's names, which a transcriber often spells its own way."""

import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import jellyfish
import numpy as np
from rapidfuzz import fuzz, process

from backchat.skills.music.player import Track
from backchat.skills.music.wanted import Sort, Wanted, bare, names_no_title, readings_of
from backchat.skills.parsing.numbers import in_digits
from backchat.skills.parsing.words import has

# Out of 100, the mean likeness of spelling and of sound. Among 50,000 titles, some other one is nearly
# always this near to a short name that is absent, so a title alone must be nearer than the rest.
_LEAST_LIKENESS, _LEAST_FOR_A_TITLE, _LEAST_BY_THE_ARTIST = 80, 88, 70
_WRONG_SORT_COST = 6  # "the Thriller song" may still get the album, but only if there is no such song
_MOST_WORDS = 12  # of a request, that are searched for a genre or an artist
_MOST_TRACKS = 300  # most of a day
_ASIDE = re.compile(r"\s*[(\[].*|\s+- .*|\s(?:feat|ft)\b.*")  # as in "Help! (Remastered)"
_SPOKEN = {"mr": "mister", "dr": "doctor", "st": "saint", "n": "and", "pt": "part", "vol": "volume"}
_DOUBLED = re.compile(r"(\D)(?=\1)")
_CACHED_WORDS = 8192
_SAME_SOUNDS = (("qu", "kw"), ("ck", "k"), ("ph", "f"), ("z", "s"))  # which bands swap on purpose


@dataclass(frozen=True)
class Choice:
    """Something to play: the tracks, or else a stored playlist."""

    words: str
    tracks: Sequence[Track] = ()
    playlist: str = ""


@dataclass
class _Entry:
    sort: Sort
    name: str
    tracks: list[Track] = field(default_factory=list)


class _Names:
    """Entries by how they are spelt and how they sound."""

    def __init__(self, entries: Iterable[_Entry]) -> None:
        keyed = [(entry, *keys) for entry in entries if (keys := _keys(entry.name))[0]]
        self.entries = [entry for entry, _, _ in keyed]
        self._spellings = [spelling for _, spelling, _ in keyed]
        self._sounds = [sound for _, _, sound in keyed]

    def like(self, words: str, least: float) -> list[tuple[float, _Entry]]:
        spelling, sound = _keys(words)
        if not spelling or not self.entries:
            return []
        # `cdist` lets other threads run while it works.
        spelt = process.cdist([spelling], self._spellings, scorer=fuzz.ratio, score_cutoff=2 * least - 100)[0]
        found = []
        for at in np.flatnonzero(spelt):
            likeness = (spelt[at] + fuzz.ratio(sound, self._sounds[at])) / 2
            # "Symphony 5" is nothing like "Symphony 9".
            if likeness >= least and re.findall(r"\d+", spelling) == re.findall(r"\d+", self._spellings[at]):
                found.append((float(likeness), self.entries[at]))
        return found


class Library:
    """It never changes, so any thread may search it. Making one takes a while."""

    def __init__(
        self, tracks: Sequence[Track], playlists: Iterable[str] = (), stations: Sequence[Track] = ()
    ) -> None:
        self._tracks, self._stations = tracks, stations
        entries = [
            *_entries(tracks),
            *(_Entry(Sort.PLAYLIST, name) for name in playlists),
            *(_Entry(Sort.STATION, station.title, [station]) for station in stations),
        ]
        self._names = _Names(entries)
        self._artists = _Names(entry for entry in entries if entry.sort is Sort.ARTIST)
        self._genres = [entry for entry in entries if entry.sort is Sort.GENRE]
        self._kinds = {_keys(each.name)[0]: each for each in (*self._artists.entries, *self._genres)}
        _keys.cache_clear()

    def find(self, words: str) -> Choice | None:
        """`words` are the tidy ones after "play"."""
        best: tuple[float, Wanted, _Entry] | None = None
        for wanted in readings_of(words):
            for likeness, entry in self._candidates(wanted):
                is_wrong_sort = wanted.sort and wanted.name and entry.sort is not wanted.sort
                score = likeness - (_WRONG_SORT_COST if is_wrong_sort else 0)
                score -= list(Sort).index(entry.sort) / 10
                if (not best or score > best[0]) and (not wanted.years or _of_years(entry, wanted.years)):
                    best = score, wanted, entry
        return _choice(*best[1:]) if best else self._nearest_kind(words)

    def sort_of(self, words: str) -> Sort | None:
        """Of the artist or genre with just that name. It searches nothing, and so is quick."""
        entry = self._kinds.get(_keys(bare(words))[0])
        return entry.sort if entry else None

    def _nearest_kind(self, words: str) -> Choice | None:
        """ "The top hip hop songs of the week" gets hip hop. A title that is absent gets nothing."""
        if not names_no_title(words):
            return None
        spoken = bare(words).split()[:_MOST_WORDS]
        runs = [" ".join(spoken[at : at + count]) for count in (4, 3, 2, 1) for at in range(len(spoken))]
        for run in runs:
            if entry := self._kinds.get(_keys(run)[0]):
                return _choice(Wanted(run), self._with_subgenres(entry.name) or entry)
        return None

    def _candidates(self, wanted: Wanted) -> Iterator[tuple[float, _Entry]]:
        if wanted.artist:
            for likeness, artist in self._artists.like(re.sub("[' ]s$", "", wanted.artist), _LEAST_LIKENESS):
                if not wanted.name:
                    yield likeness, artist
                    continue
                theirs = _Names(entry for entry in _entries(artist.tracks) if entry.sort is not Sort.ARTIST)
                for title_likeness, entry in theirs.like(wanted.name, _LEAST_BY_THE_ARTIST):
                    name = f"{entry.name} by {artist.name}" if entry.sort is Sort.GENRE else entry.name
                    yield (likeness + title_likeness) / 2, _Entry(entry.sort, name, entry.tracks)
        elif wanted.name:
            for likeness, entry in self._names.like(wanted.name, _LEAST_LIKENESS):
                if entry.sort is Sort.GENRE:
                    entry = self._with_subgenres(entry.name) or entry
                if entry.sort not in (Sort.SONG, Sort.ALBUM) or likeness >= _LEAST_FOR_A_TITLE:
                    yield likeness, entry
            if genre := self._with_subgenres(wanted.name):
                yield _LEAST_FOR_A_TITLE, genre
        elif wanted.sort is Sort.STATION:
            yield from ((100, _Entry(Sort.STATION, each.title, [each])) for each in self._stations[:1])
        elif self._tracks and wanted.sort in (None, Sort.SONG):
            yield _LEAST_FOR_A_TITLE, _Entry(Sort.GENRE, "your music", list(self._tracks))

    def _with_subgenres(self, name: str) -> _Entry | None:
        """Rock includes classic rock."""
        genres = [genre for genre in self._genres if has(re.escape(name.lower()), genre.name.lower())]
        return (
            _Entry(Sort.GENRE, name, [track for genre in genres for track in genre.tracks])
            if genres
            else None
        )


def _entries(tracks: Iterable[Track]) -> list[_Entry]:
    groups: defaultdict[tuple[Sort, str, str], list[Track]] = defaultdict(list)
    for track in tracks:
        for artist in {track.artist, track.album_artist}:
            groups[Sort.ARTIST, artist, ""].append(track)
        for genre in track.genres:
            groups[Sort.GENRE, genre, ""].append(track)
        groups[Sort.ALBUM, track.album, track.album_artist or track.file.rpartition("/")[0]].append(track)
        groups[Sort.SONG, track.title, track.artist].append(track)
    return [_Entry(sort, name, members) for (sort, name, _), members in groups.items() if name]


def _of_years(entry: _Entry, years: range) -> list[Track]:
    return [track for track in entry.tracks if track.year in years]


def _choice(wanted: Wanted, entry: _Entry) -> Choice:
    tracks = _of_years(entry, wanted.years) if wanted.years else entry.tracks
    if entry.sort is Sort.PLAYLIST:
        return Choice(f"the playlist {entry.name}", playlist=entry.name)
    if (entry.sort is Sort.ARTIST and wanted.sort is Sort.ALBUM) or wanted.release is not None:
        # An undated track is taken for neither the first nor the latest.
        dated = sorted([track for track in tracks if track.year] or tracks, key=lambda track: track.year)
        track = random.choice(dated) if wanted.release is None else dated[wanted.release]
        if wanted.sort is Sort.SONG or not track.album:
            return Choice(track.words, [track])
        return _album([each for each in tracks if each.album == track.album])
    if entry.sort is Sort.ALBUM:
        return _album(tracks)
    if entry.sort in (Sort.SONG, Sort.STATION):
        return Choice(tracks[0].words, tracks[:1])
    years = wanted.years
    period = f" from {years[0] if len(years) == 1 else f'the {years[0]}s'}" if years else ""
    return Choice(entry.name + period, random.sample(tracks, min(len(tracks), _MOST_TRACKS)))


def _album(tracks: Sequence[Track]) -> Choice:
    artists = {track.album_artist or track.artist for track in tracks}
    by = f" by {min(artists)}" if len(artists) == 1 and all(artists) else ""
    ordered = sorted(tracks, key=lambda track: (track.position, track.file))
    return Choice(f"the album {tracks[0].album}{by}", ordered[:_MOST_TRACKS])


@lru_cache(maxsize=1024)
def _keys(name: str) -> tuple[str, str]:
    """Its spelling and its sound, without what cannot be heard: spaces, accents and doubled letters."""
    name = _ASIDE.sub("", name.casefold()) or name.casefold()
    name = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", name))
    words = re.findall(r"\d+|[^\W\d_]+", name.replace("&", " and ").replace("$", "s"))
    words = [_SPOKEN.get(word, word) for word in words]
    if any(map(_is_a_number, words)):  # reading numbers would be most of the work of indexing a library
        words = re.findall(r"\w+", in_digits(" ".join(words)))
    words = words[1:] if words[:1] == ["the"] and words[1:] else words
    spellings, sounds = zip(*map(_word_keys, words or [""]), strict=True)
    return _DOUBLED.sub("", "".join(spellings)), _DOUBLED.sub("", "".join(sounds))


@lru_cache(maxsize=_CACHED_WORDS)
def _is_a_number(word: str) -> bool:
    return bool(re.search(r"\d", in_digits(word)))


@lru_cache(maxsize=_CACHED_WORDS)
def _word_keys(word: str) -> tuple[str, str]:
    for one, other in _SAME_SOUNDS:
        word = word.replace(one, other)
    return word, word if word.isdigit() else jellyfish.metaphone(word) or word
