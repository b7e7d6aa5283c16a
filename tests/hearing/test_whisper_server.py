import json
import socket
from dataclasses import astuple
from types import NoneType

import numpy as np
import pytest
from hypothesis import given

from backchat.audio.samples import HEARING_RATE, silence
from backchat.errors import BackchatError
from backchat.hearing.open import open_transcriber
from backchat.models.store import Store
from tests.hearing.engine_support import flags
from tests.hearing.whisper_servers import StandIn, verbose_json
from tests.meter.damage import damaged, examples


def begin(url, **others):
    return open_transcriber(flags(asr_url=url, **others), Store(), 1).begin()


def hear(url, **others):
    return begin(url, **others).update(silence(100), lambda: False)


@pytest.mark.parametrize(
    ("segments", "text"),
    [
        ([" Read about Scandinav", "ian food.", " Thanks."], "Read about Scandinavian food. Thanks."),
        ([" [BLANK_AUDIO]"], ""),
        ([" (door slams) Hello ♪ *laughs* there."], "Hello there."),
        ([], ""),
    ],
)
def test_only_words_come_back(segments, text):
    with StandIn(lambda *_: verbose_json(*segments, avg_logprob=-1)) as server:
        heard = hear(server.url)
    assert heard.text == text
    assert (heard.confidence, heard.no_speech) == pytest.approx((np.exp(-1), 0.01) if text else (0, 1))


@pytest.mark.parametrize("path", ["", "/", "/inference", "/inference/ "])
def test_the_language_is_sent_to_the_address_however_it_is_written(path):
    with StandIn(lambda _, language: verbose_json(language, language="german")) as server:
        assert hear(server.url + path, lang="de").text == "de"


def test_a_long_turn_is_cut_at_pauses_and_each_closed_piece_is_sent_once():
    sent_s = []

    def count_words(audio, _):
        sent_s.append(len(audio) / HEARING_RATE)
        return verbose_json(" word" * round(np.count_nonzero(audio) / HEARING_RATE))

    word = np.concatenate([np.full(HEARING_RATE, 0.1, np.float32), silence(HEARING_RATE // 2)])
    with StandIn(count_words) as server:
        transcription = begin(server.url)
        assert len(transcription.update(np.tile(word, 60), lambda: False).text.split()) == 60
        assert max(sent_s) < 30
        sent_s.clear()
        assert len(transcription.update(np.tile(word, 61), lambda: False, hurry=True).text.split()) == 61
    assert len(sent_s) == 1


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ((200, '{"error":"failed to read audio data"}'), "failed to read audio data"),
        ((500, "out of\nmemory\x1b"), r"HTTP 500: out of memory\)"),
        ((200, "<html>"), "sent no transcript"),
        ((200, "[]"), "sent no transcript"),
        (verbose_json("Hello."), "knows only English"),
    ],
)
def test_a_failure_is_one_line_and_the_next_pass_works(answer, expected):
    answers = [answer, verbose_json("Hallo.", language="german")]
    with StandIn(lambda *_: answers.pop(0)) as server:
        transcription = begin(server.url, lang="de")
        with pytest.raises(BackchatError, match=expected):
            transcription.update(silence(100), lambda: False)
        assert transcription.update(silence(200), lambda: False).text == "Hallo."


def test_a_server_that_is_down_is_named_without_its_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(BackchatError, match=f"http://{address}/inference is not answering"):
            hear(f"http://me:secret@{address}")


@pytest.mark.parametrize(
    "url", ["localhost:8080", "http://", "http://127.0.0.1:99999", "http://[::1", "unix:/x"]
)
def test_a_malformed_address_is_refused(url):
    with pytest.raises(BackchatError, match="must look like"):
        begin(url)


def test_any_answer_is_a_transcript_or_one_line():
    answers = []
    with StandIn(lambda *_: (200, json.dumps(answers[-1]))) as server:
        transcription = begin(server.url)

        @examples()
        @given(damaged(json.loads(verbose_json(" Hello", " there.")[1])))
        def check(answer):
            answers.append(answer)
            try:
                heard = transcription.update(silence(100), lambda: False)
            except BackchatError as error:
                assert str(error).isprintable()
            else:
                assert [type(value) for value in astuple(heard)] == [str, float, float, tuple, NoneType]

        check()
