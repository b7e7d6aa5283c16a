"""What every transcriber must do."""

import re

import pytest

from backchat.errors import Cancelled
from backchat.hearing.open import open_transcriber
from backchat.models.store import Store
from tests.hearing.engine_support import flags, needs
from tests.hearing.whisper_servers import real_server
from tests.speech import quiet, spoken


def never():
    return False


def words(transcript):
    assert 0 <= transcript.confidence <= 1 and 0 <= transcript.no_speech <= 1
    assert transcript.text == " ".join(transcript.text.split())
    return " ".join(re.findall(r"\w+", transcript.text.lower()))


@pytest.fixture(scope="module", params=["whisper-base", "moonshine", "whisper-server"])
def transcriber(request, tmp_path_factory):
    if request.param == "whisper-server":
        with real_server(tmp_path_factory.mktemp("server")) as url, pytest.MonkeyPatch.context() as patch:
            patch.setattr("backchat.hearing.asr.whisper_server._TIMEOUT", None)  # some builds are very slow
            yield open_transcriber(flags(asr_url=url), Store(), 1)
        return
    if request.param == "moonshine":
        needs("crispasr", "moonshine")
    yield open_transcriber(flags(asr_model=request.param), Store(), 1)


def test_it_follows_a_growing_utterance_through_a_cancelled_pass(transcriber):
    first, second = (0.2, "What is the capital of France?", 0.3), ("And how many people live there?", 0.2)
    transcription = transcriber.begin()
    assert words(transcription.update(spoken(*first), never)) == "what is the capital of france"
    with pytest.raises(Cancelled):
        transcription.update(spoken(*first, *second)[:-8000], lambda: True)
    heard = transcription.update(spoken(*first, *second), never, hurry=True)
    assert words(heard) == "what is the capital of france and how many people live there"
    assert heard.confidence > 0.5 > heard.no_speech
    odds = transcription.log_odds("France", ["bananas"])
    assert odds is None or odds < 0


def test_a_moment_of_silence_is_no_words_or_marked_as_no_speech(transcriber):
    heard = transcriber.begin().update(quiet(0.1), never)
    assert not words(heard) or heard.no_speech > 0.55
