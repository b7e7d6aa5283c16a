"""What Whisper makes of a vocabulary, and the wake phrase in other languages."""

import numpy as np
import pytest

from backchat.errors import BackchatError
from backchat.hearing.asr.passes import WholePasses
from backchat.hearing.asr.transcriber import Transcript
from backchat.hearing.asr.whisper_tokens import WhisperTokens
from backchat.hearing.open import transcriber_name
from backchat.hearing.request import Attention, RequestFinder
from backchat.hearing.wake import PhrasePlace, WakeSpotter
from backchat.language.words import words_of
from backchat.models.catalogue import Unavailable
from backchat.session.options import ConversationOptions
from backchat.settings import Settings
from tests.speech import say, spoken

HOUSE = ["turn on", "turn off", "kitchen lights", "timers", "Katelynn's lamp"]


def hear(engines, audio, vocabulary=()):
    return engines.hearing.transcriber.begin(vocabulary).update(spoken(0.3, audio, 0.1), lambda: False)


def test_a_name_is_spelled_as_the_house_spells_it(engines):
    said = "Turn on Jon's lamp."
    assert "John's" in hear(engines, said).text
    assert "Jon's" in hear(engines, said, [*HOUSE, "Jon's lamp"]).text


def test_clear_words_are_left_alone(engines):
    heard = hear(engines, "My car needs new tires, and the night is cold.", HOUSE)
    assert "tires" in heard.text and "night" in heard.text and not heard.rivals


def test_a_request_with_no_other_expected_word_is_left_alone(engines):
    said = "Tell me about owls."
    assert hear(engines, said, ["help", "hours", "remind me"]).text == hear(engines, said).text


def test_a_doubtful_word_has_its_opposite_as_a_rival_and_a_clear_one_has_none(engines):
    on, off = say("Turn on kitchen lights."), say("Turn off kitchen lights.")
    length = max(len(on), len(off))
    on, off = (np.pad(sentence, (length - len(sentence), 0)) for sentence in (on, off))
    found = []
    for share in np.array([0, 0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7, 1], np.float32):
        heard = hear(engines, on * share + off * (1 - share), HOUSE)
        found.append({"on", "off"} & set(words_of(" ".join([heard.text, *heard.rivals]))))
    assert (found[0], found[-1]) == ({"off"}, {"on"})
    assert {"on", "off"} in found


def test_another_language_gets_the_multilingual_whisper_and_english_keeps_its_own(engines):
    french = engines.set_up(ConversationOptions(lang="fr", speaks=False)).hearing.transcriber
    assert (french.name, engines.hearing.transcriber.name) == (
        "whisper-base on CPU",
        "whisper-base.en on CPU",
    )
    with pytest.raises(BackchatError, match="does not know the language 'xx'"):
        french.in_language("xx")
    assert hear(engines, "Good morning.").text.startswith("Good morning")


def test_english_is_heard_by_the_multilingual_whisper_where_its_own_cannot_be_fetched():
    class OfflineStore:
        def fetch(self, name):
            raise Unavailable(name)

    assert transcriber_name(Settings(), OfflineStore()) == "whisper-base"


def test_a_transcript_opens_with_a_capital_so_that_it_has_its_marks(engines):
    assert hear(engines, "Who wrote Pride and Prejudice?").text.startswith("Who wrote")


def test_a_pass_that_takes_a_wrong_first_token_keeps_the_words_of_the_last(engines, monkeypatch):
    def open_wrongly(tokens, first_logits):
        first_logits[:] = 0
        first_logits[tokens.of(" Bye")[0]] = 1

    audio = spoken(0.3, "Good morning.", 0.3)
    transcription = engines.hearing.transcriber.begin()
    transcription.update(audio[:-1600], lambda: False)
    monkeypatch.setattr(WhisperTokens, "open_sentence", open_wrongly)
    assert hear(engines, "Good morning.").text.startswith("Bye")
    assert words_of(transcription.update(audio, lambda: False, hurry=True).text) == ["good", "morning"]


@pytest.mark.parametrize(
    ("lang", "phrase", "text", "rest"),
    [
        ("zh", "你好小明", "好的你好小明现在几点", "现在几点"),
        ("zh", "hey gemma", "Hey Gemma现在几点", "现在几点"),
        ("no", "hei gemma", "Hei, Gemma. Hva er klokka?", "Hva er klokka?"),
        ("jw", "hey gemma", "Hey Gemma, jam pira?", "jam pira?"),  # espeak has no Javanese
    ],
)
def test_the_wake_phrase_is_found_in_any_language(lang, phrase, text, rest):
    match = WakeSpotter([phrase], lang).find(
        text, WholePasses(lambda _: Transcript(text)), PhrasePlace.ANYWHERE
    )
    assert (match.score, text[match.rest_start :]) == (1, rest)


@pytest.mark.parametrize(
    ("text", "request_text"),
    [
        ("Turn off the computer.", "Turn off the computer."),
        ("Computer, what is it, computer?", "what is it?"),
    ],
)
def test_a_phrase_of_one_word_is_dropped_from_the_end_only_if_it_is_set_apart(text, request_text):
    finder = RequestFinder(None, WakeSpotter(["computer"], "en"), 0.5, ())
    found = finder.find(
        WholePasses(lambda _: Transcript(text)), spoken(1), Attention.AWAKE, True, lambda: False
    )
    assert found.transcript.text == request_text
