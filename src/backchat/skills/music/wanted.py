"""The ways to take the English words after "play".

Titles hold every word that could also frame one, as in "Stand by Me" and "The Song Remains the Same". So all
the readings are kept, and the library decides among them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from backchat.errors import BackchatError
from backchat.skills.music.player import Track
from backchat.skills.parsing.words import has, tidy, without


class Sort(Enum):
    """Of things with the same name, the first is meant."""

    PLAYLIST = r"play ?lists?|mix"
    ARTIST = r"artist|band|singer|group"
    GENRE = r"genre"
    ALBUM = r"albums?|records?|cd|sound ?tracks?"
    SONG = r"songs?|tracks?|tunes?|single"
    STATION = r"radio(?: station)?|station|channel"


@dataclass(frozen=True)
class Wanted:
    name: str = ""  # empty if anything by the artist, or anything at all, will do
    artist: str = ""
    sort: Sort | None = None
    years: range | None = None
    release: int | None = None  # 0 for the artist's first, -1 for the latest


_LATEST = r"latest|newest|new|last|most recent|current"
_VAGUE = (
    r"some(?:thing)?|any(?:thing)?|everything|all(?: of)?|an?|"
    r"the|my|our|me|us|only|just|more|random(?:ly)?|good|nice|"
    r"great|best|top(?: \d+)?|popular|greatest|hits|favou?rites?|"
    r"music|songs?|tracks?|tunes?|stuff|entire|whole|library|"
    rf"called|named|titled|of|for|to|from|by|bit|little|again|now|today|recorded|{_LATEST}"
)
_ANY_MUSIC = "|".join(["music|stuff|hits|something|anything|library", *(sort.value for sort in Sort)])
_FRAME = "|".join([*(sort.value for sort in Sort), _VAGUE])
_ENDS = re.compile(rf"^(?:(?:{_FRAME})(?: |$))+|(?: (?:{_FRAME}))+$")
_SURE_FRAME = re.compile(
    r"^(?:some |my |(?:the|an?) (?=song|track|album|playlist|artist|band))?"
    r"(?:(?:music|songs?|something|anything) (?:by|from) |"
    r"(?:song|track|album|playlist|artist|band)(?: called)? )?|"
    r" (?:music|songs|playlist)$"
)
_DECADES = {f"{word}ties": 1900 + 10 * n for n, word in enumerate(("fif", "six", "seven", "eigh", "nine"), 5)}
_YEARS = re.compile(
    r"\b(?:(?:from|in|of) )?(?:the )?(?:(?P<decade>(?:19|20)?\d0)(?: s|'s)|"
    rf"(?P<word>{'|'.join(_DECADES)}))\b|"
    r"\b(?:from|in) (?P<year>(?:19|20)\d\d)\b"
)
_BY = re.compile(r" (?:by|from|off) ")
# These tell why or when it is wanted: "while I cook", "to help me sleep", "for the party".
_OCCASION = re.compile(r" (?:(?:while|so|because|as|for|to) .+|next|first|loud(?:ly)?|quietly)$")
_VERSION = re.compile(r"(.+) the (.+) (?:version|cover|recording)")
_POINTING = re.compile(r"^(?:(?:the|that) song that goes|that) ")
_WHAT_PLAYS = re.compile(
    r"(?:(?:some )?more|other|another|some|the rest)(?: \w+)? (?:"
    r"(?P<album>(?:from|of|off) this (?:album|record))|"
    r"(?P<artist>(?:by|from|of) (?:this (?:artist|band|singer|group)|them|him|her))|(?P<genre>like this))"
)
_MOST_SPLITS = 6  # each costs a pass over the artists


def readings_of(words: str) -> list[Wanted]:
    """Of tidy text. The most literal come first."""
    found = [Wanted(words)] if is_specific(words) else []
    found += _readings(words)
    years, rest = _years_in(words)
    if years:
        found += [replace(reading, years=years) for reading in _readings(rest)]
    plainer = _VERSION.sub(r"\1 by \2", _POINTING.sub("", _OCCASION.sub("", words)))
    if plainer != words and is_specific(plainer):
        found += _readings(plainer)
    return list(dict.fromkeys(found))


def names_what_plays(words: str) -> bool:
    return bool(_WHAT_PLAYS.fullmatch(words))


def with_what_plays(words: str, track: Track) -> str:
    """ "More by this artist" becomes "the artist Queen"."""
    match = _WHAT_PLAYS.fullmatch(words)
    assert match
    names = {"album": track.album, "artist": track.artist, "genre": next(iter(track.genres), "")}
    sort = next(sort for sort in names if match[sort])
    if not names[sort]:
        raise BackchatError(f"I don't know which {sort} you mean.")
    return tidy(f"the {sort} {names[sort]}")


def is_specific(words: str) -> bool:
    """ "Some music" is not, and "the radio" is not either."""
    if bare(words):
        return True
    # A title may be made of vague words alone, as "All of Me" is.
    return len(to_search_for(words).split()) > 2 and not has(_ANY_MUSIC, to_search_for(words))


def to_search_for(words: str) -> str:
    """For a service's own search, which gets one try. "All of Me" stays whole, so little is taken off."""
    return _SURE_FRAME.sub("", words)


def names_no_title(words: str) -> bool:
    """Whether it asks for a kind of music, as "some rock for the car" and "a song by Queen" do."""
    return has(
        r"^(?:some|any|an? (?:song|track|tune))|music|songs|tracks|tunes|hits|top|radio|station|"
        r"^something like|to (?:help|relax|sleep|study|dance|work)",
        words,
    )


def bare(words: str) -> str:
    """ "Some Queen songs" is "queen"."""
    return _ENDS.sub("", words)


def sort_in(words: str) -> Sort | None:
    """The sort of thing that the words name at either end."""
    frame = " ".join(match[0] for match in _ENDS.finditer(words))
    # "A song by Queen" and "Queen songs" ask for an artist.
    frame = without(r"songs|tracks|tunes|an? (?:\w+ )?(?:song|track|tune)", frame)
    return next((sort for sort in Sort if has(sort.value, frame)), None)


def _readings(words: str) -> Iterator[Wanted]:
    sort, name = sort_in(words), bare(words)
    frame = words.replace(name, " ")
    release = -1 if has(_LATEST, frame) and sort in (Sort.ALBUM, Sort.SONG) else None
    if first := re.fullmatch(
        r"(?:the )?(?:1st|debut) album (?:by|from|of) (.+)|(.+?) (?:1st|debut) album", words
    ):
        yield Wanted(artist=first[1] or first[2], sort=Sort.ALBUM, release=0)
    if name and (release is not None or has("by", frame)):
        yield Wanted(artist=name, sort=sort, release=release)
        if has("by", frame) or (release is not None and has("'s", frame)):
            return
    yield Wanted(name, sort=sort)
    if named := re.match(
        r"(?:the |my |an? )?(?:song|track|album|playlist|artist|band)(?: called| named)? (.+)", words
    ):
        yield Wanted(named[1], sort=sort)  # its own first words may be vague ones: "the song All of Me"
    if kind := re.fullmatch(rf"(?:the |my )?(.+) (?:{Sort.PLAYLIST.value}|{Sort.STATION.value})", words):
        yield Wanted(kind[1], sort=sort)  # and so may its last: "the Summer Tunes channel"
    for by in _BY.finditer(words):
        before, artist = words[: by.start()], bare(words[by.end() :])
        for title in dict.fromkeys(
            [before, re.sub(rf"^(?:the )?(?:{Sort.SONG.value}|album) ", "", before), bare(before)]
        ):
            if artist and (title or not is_specific(before)):
                yield Wanted(title, artist, sort_in(before))
    parts = name.split()
    for count in range(1, min(len(parts), _MOST_SPLITS)):  # "Queen's Bohemian Rhapsody"
        yield Wanted(bare(" ".join(parts[count:])), " ".join(parts[:count]), sort)


def _years_in(words: str) -> tuple[range | None, str]:
    match = _YEARS.search(words)
    if not match:
        return None, words
    rest = " ".join(f"{words[: match.start()]} {words[match.end() :]}".split())
    if match["year"]:
        return range(int(match["year"]), int(match["year"]) + 1), rest
    first = _DECADES.get(match["word"]) or int(match["decade"])
    if first < 100:
        first += 1900 if first >= 30 else 2000
    return range(first, first + 10), rest
