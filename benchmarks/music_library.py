"""How long it takes to find a name among 50,000 tracks, and how often a misspelt one is found.

    python -m benchmarks.music_library

The names are made of common English words. In half of the requests, one letter is changed or dropped. Titles
that are absent are asked for too. The times are the processor's, so other programs hardly affect them.
"""

import random
import time

import numpy as np

from backchat.models.store import Store
from backchat.skills.music.library import Library
from backchat.skills.music.player import Track
from scripts.corpora import common_words

ARTISTS, ALBUMS_EACH, TRACKS_EACH, REQUESTS = 1000, 5, 10, 100
GENRES = ("Rock", "Classic Rock", "Pop", "Jazz", "Folk", "Hip-Hop", "Classical", "Soul")


def main() -> None:
    chance, words = random.Random(0), common_words(Store().fetch("minilm"))[:5000]

    def name(least: int, most: int) -> str:
        return " ".join(chance.sample(words, chance.randint(least, most)))

    def misheard(text: str) -> str:
        at = chance.choice([at for at, letter in enumerate(text) if letter != " "])
        return text[:at] + chance.choice(["", *"aeiou"]) + text[at + 1 :] if chance.random() < 0.5 else text

    tracks = []
    for artist in (name(2, 2) for _ in range(ARTISTS)):
        for album in (name(2, 3) for _ in range(ALBUMS_EACH)):
            tags = (artist, album, artist, (chance.choice(GENRES),), chance.randint(1960, 2025))
            tracks += [Track(f"{album}/{number}", name(2, 5), *tags) for number in range(TRACKS_EACH)]
    began_s = time.process_time()
    library = Library(tracks)
    print(f"{len(tracks)} tracks were indexed in {time.process_time() - began_s:.1f} s, in the background.")

    asked = chance.sample(tracks, REQUESTS)
    kinds = {
        "an artist": [(f"some {misheard(each.artist)}", each.artist) for each in asked],
        "a title": [(misheard(each.title), each.title) for each in asked],
        "a title by an artist": [(f"{misheard(each.title)} by {each.artist}", each.title) for each in asked],
        "an album": [(f"the album {misheard(each.album)}", each.album) for each in asked],
        "a genre and a decade": [(f"some 80 s {each.genres[0].lower()}", each.genres[0]) for each in asked],
        "a title that is absent": [(name(2, 5), None) for _ in asked],
    }
    print("| request | right | p50 ms | p95 ms | slowest ms |\n|---|---|---|---|---|")
    for kind, requests in kinds.items():
        right, times_ms = 0, []
        for request, wanted in requests:
            began_s = time.process_time()
            choice = library.find(request)
            times_ms.append(1000 * (time.process_time() - began_s))
            right += wanted in choice.words if choice and wanted else not choice and not wanted
        figures = " | ".join(f"{ms:.0f}" for ms in np.percentile(times_ms, [50, 95, 100]))
        print(f"| {kind} | {right} of {len(requests)} | {figures} |")


if __name__ == "__main__":
    main()
