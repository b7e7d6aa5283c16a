"""Requests for music, against a real MPD."""

import socket
import threading
from contextlib import closing, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backchat.errors import BackchatError
from backchat.integrations import Household as Integrations
from backchat.session.errands import run_errand
from backchat.settings import Settings
from backchat.tools.executor import ToolExecutor
from backchat.tools.journal import CallJournal
from tests.home.real_home import wait_until
from tests.music import real_mpd
from tests.skills.household import Household

HARBOUR_LIGHTS, SECOND_WIND, BLUE_HOURS, CARAT = (album[-1] for album in real_mpd.ALBUMS)


@pytest.mark.parametrize(
    ("text", "named", "songs"),
    [
        ("Play the Night Owls.", "The Night Owls", HARBOUR_LIGHTS + SECOND_WIND),
        ("Play some songs by the knight owls.", "The Night Owls", HARBOUR_LIGHTS + SECOND_WIND),
        ("I'd like to listen to Zoey St Clair.", "Zoë Sinclair", BLUE_HOURS),
        ("Play Quick and Easy.", "Kwik & Eezy", CARAT),
        ("Put on the album Harbor Lights.", "the album Harbour Lights by The Night Owls", HARBOUR_LIGHTS),
        ("Play twenty-four carrot.", "the album 24 Carat by Kwik & Eezy", CARAT),
        ("Play the Night Owls' latest album.", "the album Second Wind by The Night Owls", SECOND_WIND),
        ("Play Paper Boats by Zoe Sinclair.", "Paper Boats by Zoë Sinclair", ["Paper Boats"]),
        ("Play the Night Owls' Paper Boats.", "Paper Boats by The Night Owls", ["Paper Boats"]),
        ("Play Stand by Me Now.", "Stand by Me Now by The Night Owls", HARBOUR_LIGHTS[:1]),
        ("Play Turn It Down.", "Turn It Down by The Night Owls", ["Turn It Down"]),
        ("Play Five Minutes.", "Five Minutes by The Night Owls", ["Five Minutes"]),
        ("Play Dancing in the Dark Room.", "Dancing in the Dark Room by The Night Owls", SECOND_WIND[:1]),
        ("Play Mister Postman's bicycle.", "Mr. Postman's Bicycle by Kwik & Eezy", CARAT),
        ("Play the kettle song.", "kettle song", ["07 - kettle_song.flac"]),
        ("Play some hip hop.", "Hip-Hop", CARAT),
        ("Play the top hip hop songs of the week.", "Hip-Hop", CARAT),
        (
            "I want to hear the Night Owls' last album.",
            "the album Second Wind by The Night Owls",
            SECOND_WIND,
        ),
        ("Give me Zoë Sinclair.", "Zoë Sinclair", BLUE_HOURS),
        ("I feel like some jazz.", "Jazz", BLUE_HOURS),
        ("The Night Owls on Spotify.", "The Night Owls", HARBOUR_LIGHTS + SECOND_WIND),
        ("Play the Night Owls while I cook.", "The Night Owls", HARBOUR_LIGHTS + SECOND_WIND),
        ("Play Paper Boats, the Zoe Sinclair version.", "Paper Boats by Zoë Sinclair", ["Paper Boats"]),
        ("Pull up my road trip playlist.", "the playlist Road Trip", CARAT + HARBOUR_LIGHTS[:1]),
        ("Play rock music.", "Rock", HARBOUR_LIGHTS + SECOND_WIND),
        ("Play 80s rock.", "Rock from the 1980s", HARBOUR_LIGHTS),
        ("Play something from the nineties.", "your music from the 1990s", SECOND_WIND + CARAT),
        ("Play my road trip playlist.", "the playlist Road Trip", CARAT + HARBOUR_LIGHTS[:1]),
    ],
)
def test_it_plays_what_was_named(house, mpd, text, named, songs):
    assert (house.say(text), house.by) == (f"Playing {named}.", "music")
    assert (sorted(mpd.queue), mpd.state) == (sorted(songs), "play")


@pytest.mark.parametrize(
    "text",
    [
        "Play Paper Planes.",
        "Play Five Minutes by Zoe Sinclair.",
        "Play Nocturne No. 3.",
        "Play Rock Lobster.",
    ],
)
def test_what_is_not_there_changes_nothing(house, mpd, text):
    house.say("Play Harbour Lights.")
    assert house.say(text).startswith("I couldn't find")
    assert (mpd.queue, mpd.state) == (HARBOUR_LIGHTS, "play")


@pytest.mark.parametrize("text", ["I want a rock.", "What about Zoë Sinclair?", "Get some rest."])
def test_a_name_in_the_collection_is_not_always_a_request_for_it(house, mpd, text):
    house.say(text)
    assert (house.calls, mpd.queue) == ([], [])


def test_it_plays_on_repeat_and_more_of_the_same(house, mpd):
    assert house.say("Play more by this artist.") == "I don't know which artist you mean."
    house.say("Play Five Minutes on repeat.")
    assert (mpd.queue, mpd.ask("status")["repeat"]) == (["Five Minutes"], "1")
    house.say("Play more from this album.")
    assert (mpd.queue, mpd.ask("status")["repeat"]) == (HARBOUR_LIGHTS, "0")
    assert house.say("I don't like this song, skip it.") == "Turn It Down by The Night Owls."
    assert house.say("Hop to the song after this one.") == "Five Minutes by The Night Owls."
    assert house.say("Play more by this band.") == "Playing The Night Owls."


def test_it_is_steered_by_bare_words_while_it_plays(house, mpd):
    house.say("Play Harbour Lights.")
    assert house.say("Next.") == "Turn It Down by The Night Owls."
    assert house.say("What's this?") == "This is Turn It Down by The Night Owls."
    assert house.say("What album is it from?").endswith("from the album Harbour Lights.")
    assert house.say("When did it come out?").endswith("from 1984.")
    assert house.say("Go back.") == "Stand by Me Now by The Night Owls."
    assert (house.say("Louder."), mpd.volume) == ("The music is at 70%.", 70)
    assert (house.say("Volume 3."), mpd.volume) == ("The music is at 30%.", 30)
    assert (house.say("Pause."), mpd.state) == ("Paused.", "pause")
    assert (house.say("Resume."), mpd.state) == ("Playing.", "play")
    assert (house.say("Stop."), mpd.state) == ("Stopped.", "stop")
    house.say("Louder.")
    assert (house.by, mpd.volume) == ("control", 30)


def test_it_jumps_within_the_queue(house, mpd):
    house.say("Play Harbour Lights.")
    mpd.ask("add", "1/8.flac")
    assert house.say("Skip to track 2.") == "Turn It Down by The Night Owls."
    assert house.say("Skip to the next album.") == "Dancing in the Dark Room by The Night Owls."
    assert house.say("Skip to the next album.") == "There is nothing that far on in what's playing."
    assert house.say("Stop playing that rock music.") == "Stopped."


def test_a_ring_is_stopped_before_the_music(house, mpd):
    house.say("Set a timer for 1 minute.")
    house.say("Play some jazz.")
    assert house.wait(60)
    house.say("Stop.")
    assert mpd.state == "play" and not house.schedule.ringing


def test_a_quiet_kind_of_music_is_no_change_of_voice(house):
    house.say("Put on some quiet jazz.")
    assert not any(name.startswith("control") for name, _ in house.calls)


def test_it_carries_on_with_the_music(house, mpd):
    for text in ("Play some jazz.", "Pause.", "What time is it?", "Okay, carry on with the music."):
        house.say(text)
    assert mpd.state == "play"


def test_a_control_after_no_is_not_a_name(house, mpd):
    house.say("Play some jazz.")
    house.say("No, pause the music.")
    assert mpd.state == "pause"


@pytest.mark.parametrize("correction", ["No, the Night Owls.", "Not that, play the Night Owls instead."])
def test_it_is_corrected_and_taken_back(house, mpd, correction):
    house.say("Play some jazz.")
    assert "play " not in house.say(correction).lower()
    assert (len(mpd.queue), mpd.state) == (5, "play")
    house.say("Never mind.")
    assert mpd.state == "stop"


@pytest.mark.parametrize(
    "texts",
    [
        ["Play jazz for 30 minutes."],
        ["Play jazz.", "For half an hour."],
        ["Play jazz.", "Stop the music in 30 minutes."],
        ["Play jazz for 10 minutes.", "Play rock for 30 minutes."],
    ],
)
def test_it_stops_later_through_the_schedule(house, mpd, texts):
    for text in texts:
        house.say(text)
    (errand,) = house.schedule.entries.errands
    assert (errand.due_at - house.now, mpd.state) == (1800, "play")
    house.now += 1800
    assert run_errand(errand, house.schedule, ToolExecutor(house.tools.values(), CallJournal())) is None
    assert mpd.state == "stop"


def test_new_tracks_and_saved_stations_are_noticed(household_with, tmp_path):
    if not real_mpd.PROGRAM:
        pytest.skip(real_mpd.MISSING)
    real_mpd.furnish(tmp_path)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "music")
    with closing(real_mpd.RealMpd(tmp_path)) as mpd, ThreadingHTTPServer(("127.0.0.1", 0), handler) as radio:
        threading.Thread(target=radio.serve_forever, args=(0.01,), daemon=True).start()
        house = household_with(mpd.address)
        wait_until(lambda: house.say("Play jazz.") == "Playing Jazz.")
        stream = f"http://127.0.0.1:{radio.server_address[1]}/0/8.flac"
        (tmp_path / "playlists/Radio.m3u").write_text(f"#EXTM3U\n#EXTINF:-1,Coast FM\n{stream}\n")
        real_mpd.write_track(tmp_path / "music/new.flac", title="All of Me")
        mpd.ask("update")
        wait_until(lambda: house.say("Play All of Me.") == "Playing All of Me.")
        assert house.say("Play Coast FM.") == "Playing Coast FM."
        assert mpd.ask("currentsong")["file"] == stream
        radio.shutdown()
        mpd.close()
        assert house.say("Play jazz.") == "I can't reach the music player."
        mpd.start()
        assert house.say("Play jazz.") == "Playing Jazz."


@pytest.mark.parametrize(
    "text",
    [
        "Let's play twenty questions.",
        "Who wrote the song Yesterday?",
        "I like this music.",
        "What year is it?",
        "Repeat that.",
        "Don't stop the music.",
        "Pause the timer.",
        "Turn the lights down.",
        "How do you play the guitar?",
    ],
)
def test_other_sentences_leave_the_music_alone(house, mpd, text):
    house.say("Play Harbour Lights.")
    house.say(text)
    assert house.by != "music"


def test_an_unknown_player_is_not_taken_for_this_one(house, mpd):
    assert house.say("Play jazz on the kitchen speaker.") == "I don't know a player called kitchen."
    assert mpd.state == "stop"


def test_with_no_service_it_says_how_to_set_one_up_and_connects_to_nothing(embedder, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was made"))
    assert Integrations(Settings(), print).music is None
    house = Household(embedder)
    refusal = house.say("Play some jazz.")
    assert "MPD option" in refusal and house.say("How about rock?") == refusal
    assert Household(embedder, brain_may_act=True).say("Play some jazz.") is None


@pytest.mark.parametrize("address", ["http://host:6600", "host:99999", "secret@"])
def test_a_bad_address_is_refused_without_showing_it(address):
    with pytest.raises(BackchatError, match="--mpd must be") as raised:
        Integrations(Settings(mpd=address), print)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("greeting", "reply"),
    [
        (b"", "slow to answer"),
        (b"HTTP/1.1 400\n", "don't understand"),
        (b"OK MPD 0.23.5\n\xff\xfe\n", "don't understand"),
    ],
)
def test_a_player_that_is_silent_or_answers_nonsense_gets_a_true_sentence(household_with, greeting, reply):
    def greet():
        with suppress(OSError):
            while True:
                links.append(server.accept()[0])
                links[-1].sendall(greeting)

    links = []
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=greet, daemon=True).start()
        house = household_with(f"127.0.0.1:{server.getsockname()[1]}")
        house.service.wait_s = 60 if greeting else 0.05
        assert reply in house.say("Pause the music.")
        server.shutdown(socket.SHUT_RDWR)
    for link in links:
        link.close()


WORDS = """play the by some song album latest first 80s from 1984 night owls in for 5 minutes kitchen
speaker on shuffle next volume 300 up what it ( \\ 's radio playlist"""


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=7), st.sampled_from(["play ", ""])
)
def test_any_request_gets_words_or_goes_to_the_brain(house, caplog, words, opening):
    reply = house.say(opening + " ".join(words)) or ""
    assert "broke off" not in reply and "wrong arguments" not in reply
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
