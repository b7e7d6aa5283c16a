"""Transcripts and subtitles, and which soundtrack they come from."""

import re

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.ask import answer
from backchat.ask.subtitles import Subtitle, as_srt, as_vtt, divided_like
from backchat.ask.transcript import format_asked_for
from backchat.audio.files import write_wav
from backchat.errors import BackchatError
from tests.ask.files import melody, write_tracks
from tests.speech import say, spoken

MEETING, REPLY = "The meeting is on Friday.", "I will bring the coffee."
LONG = "Today we look at how rivers shape a valley. First the water cuts down, and then it moves sideways."


@pytest.fixture
def transcribe(ask, monkeypatch):
    """`ask` with no way to get a brain."""
    monkeypatch.delattr(answer, "choose_profile")
    return ask


def as_a_player_reads(path):
    with av.open(path) as container:
        packets = [packet for packet in container.demux() if packet.size]
        return [(p.pts / 1000, (p.pts + p.duration) / 1000, bytes(p).decode()) for p in packets]


@pytest.mark.parametrize(
    "arguments",
    [
        ("--transcript", "memo.m4a"),
        ("memo.m4a", "--transcript"),
        ("--transcript", "TEXT", "clip.mp4"),
        ("clip.mp4", "Transcribe this"),
    ],
)
def test_a_transcript_needs_no_brain(arguments, transcribe):
    assert transcribe(*arguments) == (MEETING + "\n", "")


def test_several_files_are_named_and_one_with_no_speech_gets_no_words(transcribe):
    out, err = transcribe("--transcript", "memo.m4a", "song.mp3")
    assert (out, err) == (f"memo.m4a:\n{MEETING}\n\nsong.mp3:\n", "backchat: song.mp3: no speech was heard\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("photo.jpg",), "photo.jpg has no sound"),
        (("clip.mp4", "-na"), "drop -na"),
        (("memo.m4a", "When is it?"), "takes only files"),
        (("srt", "memo.m4a", "clip.mp4"), "one file at a time"),
        (("memo.m4a", "--track", 2), "has only soundtrack 1"),
    ],
)
def test_what_cannot_be_transcribed_is_refused(arguments, message, transcribe):
    with pytest.raises(BackchatError, match=message):
        transcribe("--transcript", *arguments)


@pytest.mark.parametrize("form", ["srt", "vtt"])
def test_subtitles_appear_while_their_words_are_said(form, transcribe, tmp_path):
    write_wav(path := tmp_path / "talk.wav", 16000, spoken(2, MEETING, 3, REPLY, 30, LONG, 1))
    (tmp_path / f"talk.{form}").write_text(transcribe("--transcript", form, path).out)
    starts_s, ends_s, texts = zip(*as_a_player_reads(tmp_path / f"talk.{form}"), strict=True)
    meeting_s, reply_s, long_s = (len(say(text)) / 16000 for text in (MEETING, REPLY, LONG))
    assert texts[:2] == (MEETING, REPLY)
    assert re.findall(r"\w+", " ".join(texts[2:]).lower()) == re.findall(r"\w+", LONG.lower())
    assert starts_s[:3] == pytest.approx(np.cumsum([2, meeting_s + 3, reply_s + 30]), abs=0.3)
    assert ends_s[-1] == pytest.approx(starts_s[2] + long_s, abs=0.6)
    assert all(end <= start for end, start in zip(ends_s, starts_s[1:], strict=False))
    assert max(len(line) for text in texts for line in text.splitlines()) <= 42


def test_words_are_never_taken_for_styles_or_times():
    subtitles = [Subtitle(3599.9996, 3601.5, "<b> & {\\an8} --> 1.5")]
    assert "".join(as_srt(subtitles)) == "1\n01:00:00,000 --> 01:00:01,500\n(b) & (\\an8) --) 1.5\n\n"
    assert "".join(as_vtt(subtitles)).endswith("01.500\n&lt;b&gt; &amp; {\\an8} --&gt; 1.5\n\n")


@pytest.mark.parametrize(
    ("parts", "rough"),
    [
        (
            ["My account.", "All right, it is $134.", "", "Bye."],
            ["Bye, a count", "alright it is 134", "", "bye"],
        ),
        (["会议在星期五", "我会带咖啡来"], ["会议在星期五。", "我会带咖啡"]),
    ],
)
def test_words_are_divided_where_a_rougher_hearing_paused(parts, rough):
    separator = " " if parts[0].isascii() else ""
    assert divided_like(separator.join(filter(None, parts)), rough) == parts


@given(st.text("ab ,.会", max_size=60), st.lists(st.text("ab ,.会", max_size=15), min_size=1, max_size=6))
def test_dividing_loses_and_repeats_nothing(text, rough):
    parts = divided_like(text, rough)
    assert len(parts) == len(rough)
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("question", "form"),
    [
        ("transcribe", "text"),
        ("Transcript, please.", "text"),
        ("Transcribe this. Thanks!", "text"),
        ("Could you please transcribe this interview with my grandmother?", "text"),
        ("I’d like a full transcript of the call", "text"),  # noqa: RUF001
        ("Transcribe the speech in this recording to text.", "text"),
        ("Write down everything that is said.", "text"),
        ("Type this up.", "text"),
        ("What do they say, word for word?", "text"),
        ("Convert this audio to text", "text"),
        ("Transkribiere das.", "text"),
        ("Make subtitles for this.", "srt"),
        ("Transcribe this as WebVTT", "vtt"),
        ("Summarize the transcript.", None),
        ("Transcribe this and list the names.", None),
        ("Transcribe this. Who speaks first?", None),
        ("Transcribe it into French.", None),
        ("Transcribe the text on the slides.", None),
        ("Write down the phone number.", None),
        ("Does she mention a transcript?", None),
        ("What is said about the budget?", None),
        ("", None),
    ],
)
def test_only_a_plain_request_gets_the_transcript(question, form):
    assert format_asked_for(question) == form


def test_a_picture_is_transcribed_by_the_brain(ask, runner):
    assert ask("photo.jpg", "Transcribe this.").out == "Hi there.\n"


@pytest.mark.parametrize("first", [spoken(2), melody(2)])
def test_the_soundtrack_with_the_speech_is_heard_and_named(first, ask, runner, tmp_path):
    err = ask(write_tracks(tmp_path / "a.mka", first, spoken(0.2, MEETING, 0.2)), "When?").err
    assert "a.mka: heard soundtrack 2 of 2; no speech on soundtrack 1" in err
    assert MEETING in "".join(text for _, text in runner.conversations[0][0])


def test_speakers_on_tracks_of_their_own_are_heard_in_order(transcribe, tmp_path):
    path = write_tracks(tmp_path / "a.mka", spoken(REPLY, 0.3), spoken(0.2, MEETING, 0.2), starts_s=[2.5])
    out, err = transcribe("--transcript", path)
    assert out == f"{MEETING} {REPLY}\n"
    assert "heard soundtracks 1 and 2 of 2" in err


def test_a_track_that_speaks_over_another_is_left_out_unless_it_is_chosen(transcribe, tmp_path):
    path = write_tracks(tmp_path / "a.mka", spoken(0.2, REPLY, 0.2), spoken(0.2, MEETING, 0.2), comment=0)
    out, err = transcribe("--transcript", path)
    assert out == MEETING + "\n"
    assert "left out soundtrack 1" in err
    assert transcribe("--transcript", path, "--track", 1) == (REPLY + "\n", "")
