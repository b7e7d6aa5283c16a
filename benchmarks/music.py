"""How often a request for music does the right thing, on a real MPD and a real Home Assistant.

    python -m benchmarks.music FOLDER [--fitted]

FOLDER holds top.jsonl and dialogues.jsonl, whose own labels say what is right. Only the held-out quarter is
used. `--fitted` uses the rest in its place, and prints each miss. There is no brain. The library has a track
for whatever any request names, so the others are there to be mistaken for it.

In the dialogues, the corpus's assistant offers songs. "Play SONG" is said in place of each offer. Then every
turn is scored that sends the song to a room, or that the corpus's assistant answered with a fact about it.
"""

import argparse
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.skills.home.connection import open_home
from backchat.skills.music.service import MusicService
from backchat.skills.parsing.words import tidy
from benchmarks.weather import report, slots_of
from scripts.corpora import fitted_dialogues, held_out_dialogues, is_held_out, rows_of
from tests.home import real_home
from tests.music import real_mpd
from tests.skills.household import Household

TAGS = {"artist": "ARTIST_NAME", "title": "TRACK_TITLE", "album": "ALBUM_TITLE", "genre": "GENRE"}
CONTROLS = {
    "REPLAY": {"restart", "repeat", "repeat_all"},
    "LOOP": {"repeat", "repeat_all"},
    "SKIP_TRACK": {"next"},
    "PREVIOUS_TRACK": {"previous"},
    "PAUSE": {"pause"},
    "STOP": {"stop"},
    "START_SHUFFLE": {"shuffle"},
}
ROOMS = {
    "Kitchen speaker": "media_player.family_kitchen_speaker",
    "Bedroom speaker": "media_player.family_bedroom_speaker",
    "TV": "media_player.family_living_room_tv",
}


def tags_of(parse: str) -> dict[str, str]:
    """A decade is marked as a genre, but a library has it as a year."""
    tags = {tag: " ".join(words) for tag, slot in TAGS.items() if (words := slots_of(parse, f"MUSIC_{slot}"))}
    if decade := re.fullmatch(r"(?:19)?(\d)0(?:'?s)?( .+)?", tags.get("genre", "")):
        tags |= {"date": f"19{decade[1]}", "genre": (decade[2] or "").strip()}
    return {tag: label for tag, label in tags.items() if label}


def playlists_of(parse: str) -> list[str]:
    return [*slots_of(parse, "MUSIC_PLAYLIST_TITLE"), *slots_of(parse, "MUSIC_RADIO_ID")]


def furnish(folder: Path, parses: list[str], songs: set[str]) -> None:
    real_mpd.furnish(folder)
    for number, tags in enumerate([*map(tags_of, parses), *({"title": song} for song in sorted(songs))]):
        others = {"artist": f"Zz {number}", "title": f"Yy {number}", "album": f"Xx {number}", "date": 2010}
        year = {"date": tags["date"] + "5"} if "date" in tags else {}
        real_mpd.write_track(folder / f"music/named/{number}.flac", **others | tags | year)
    for name in {name.lower() for parse in parses for name in playlists_of(parse)}:
        (folder / f"playlists/{name}.m3u").write_text("1/8.flac\n")


def holds(text: str, label: str) -> bool:
    return re.sub(r"\W", "", tidy(f"x {label}"))[1:].removeprefix("the") in re.sub(
        r"\W", "", tidy(f"x {text}")
    )


def verdict(house: Household, mpd: real_mpd.RealMpd, text: str, parse: str) -> str:
    intent = re.match(r"\[IN:(\w+)_MUSIC", parse)[1]
    mpd.reset()
    if intent != "PLAY":
        mpd.ask("add", "0")
        mpd.ask("play", 1)
    house.service.settle()
    house.dialogue.forget()
    before = mpd.queue
    reply = house.say(text) or ""
    actions = {arguments["action"] for name, arguments in house.calls if name == "music.control"}
    has_played = mpd.queue != before
    if [name for name, _ in house.calls] == ["music.jump"]:
        return "right" if intent in ("SKIP_TRACK", "REPLAY", "PLAY") else "wrong"
    if (
        intent == "PLAY"
        and reply.startswith("I couldn't find")
        and not (tags_of(parse) or playlists_of(parse))
    ):
        return "right, though nothing is found: it names a mood or a chart"
    if actions & CONTROLS.get(intent, set()) or (intent == "DISLIKE" and actions == {"next"}):
        return "right"
    if has_played and (intent == "PLAY" or intent in CONTROLS):
        wanted, tracks = tags_of(parse).items(), mpd.ask("playlistinfo")
        is_right = all(holds(track.get(tag, ""), label) for tag, label in wanted for track in tracks)
        # Another request's playlist may have this one's genre for its name.
        is_namesake = "the playlist" in reply and all(
            holds(reply, label.removeprefix("19")) for _, label in wanted
        )
        is_right = is_right or is_namesake
        is_right = all(holds(reply, name) for name in playlists_of(parse)) and is_right
        return "right" if is_right and (intent == "PLAY" or wanted or playlists_of(parse)) else "wrong"
    if has_played or actions or (house.calls and house.by != "music"):
        return "wrong"
    return (
        "missed" if intent == "PLAY" or intent in CONTROLS else "left out: not offered, and nothing is done"
    )


def songs_of(dialogue: dict) -> list[str]:
    return [turn["slots"]["song_name"][0] for turn in dialogue["turns"][::2] if "song_name" in turn["slots"]]


def follow_ups(house: Household, hass: real_home.RealHome, dialogue: dict) -> Iterator[tuple[str, str]]:
    song, device, is_playing = next(reversed(songs_of(dialogue)), ""), None, False
    house.dialogue.forget()
    for turn, answer in zip(dialogue["turns"][::2], dialogue["turns"][1::2], strict=True):
        named = turn["slots"].get("playback_device", [None])[0]
        is_sent = named != device and named in ROOMS and named.split()[0].lower() in turn["text"].lower()
        is_asked = re.search(r"\b(year|when|genre|kind|type|sort|style|ago|back)\b.*\?", turn["text"].lower())
        is_told = not re.search(r"\?|\bby\b|confirm", answer["text"].lower())
        device = named
        if song and (is_sent or (is_asked and is_told)):
            if not is_playing:
                hass.call("media_player.media_stop", [ROOMS["Kitchen speaker"], ROOMS["Bedroom speaker"]])
                house.say(f"Play the song {song}.")
            reply = house.say(turn["text"]) or ""
            state = hass.states()[ROOMS[named]] if is_sent else None
            is_playing = holds(state["attributes"].get("media_title", "") if state else reply, song)
            yield turn["text"], "right" if is_playing else "missed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fitted", action="store_true")
    args = parser.parse_args()
    rows = [row for row in rows_of(args.folder / "top.jsonl") if row["domain"] == "music"]
    dialogues = (fitted_dialogues if args.fitted else held_out_dialogues)(args.folder)
    dialogues = [each for each in dialogues if each["service"].startswith("Music")]

    def count(text: str, result: str) -> str:
        if args.fitted and result in ("wrong", "missed"):
            print(f"  {result}: {text} -> {house.by} {house.calls} {house.reply if house.calls else ''}")
        return result

    with ExitStack() as opened:
        folder = Path(opened.enter_context(tempfile.TemporaryDirectory()))
        furnish(
            folder, [row["parse"] for row in rows], {song for each in dialogues for song in songs_of(each)}
        )
        mpd = opened.enter_context(closing(real_mpd.RealMpd(folder)))
        (folder / "home").mkdir()
        hass = opened.enter_context(real_home.running(folder / "home"))
        opened.enter_context(hass.family_house())
        home = opened.enter_context(closing(open_home(hass.settings())))
        real_home.wait_until(lambda: home.house)
        service = MusicService(Settings(mpd=mpd.address), home, folder / "lowered.json")
        opened.callback(service.close)
        service.wait_s = home.look_s = 60
        service.start()
        house = Household(Embedder(Store().fetch("minilm")), home=home, music=service)
        house.service = service
        real_home.wait_until(lambda: house.say("Play jazz.").startswith("Playing"))
        asked = [(row["text"], row["parse"]) for row in rows if is_held_out(row["text"]) != args.fitted]
        report("Single requests", Counter(count(each[0], verdict(house, mpd, *each)) for each in asked))
        turns = (each for talk in dialogues for each in follow_ups(house, hass, talk))
        report("Follow-ups", Counter(count(*each) for each in turns))


if __name__ == "__main__":
    main()
