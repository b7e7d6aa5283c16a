"""A real Home Assistant with Backchat as its ears, voice, wake phrase and agent."""

import io
import wave

import pytest

from backchat.audio.resample import resample
from backchat.audio.samples import HEARING_RATE, from_pcm16
from backchat.servers.wyoming.server import WyomingServer
from tests.home.pipeline import new_pipeline, run_pipeline, wyoming_entities
from tests.speech import spoken


@pytest.fixture(scope="module")
def entities(hass, engines):
    with WyomingServer(engines, "127.0.0.1", 0) as server, wyoming_entities(hass, server.port) as found:
        yield found


def test_a_recording_becomes_a_changed_light_and_a_spoken_answer(hass, engines, entities):
    hass.call("light.turn_on", "light.kitchen_lights")
    events = run_pipeline(hass, new_pipeline(hass, entities), spoken(0.3, "Turn off the kitchen lights."))
    assert "kitchen lights" in events["stt-end"]["stt_output"]["text"].lower()
    assert hass.state("light.kitchen_lights") == "off"
    # The pipeline's own file is an MP3, for which Home Assistant would need FFmpeg.
    answer = {"message": events["tts-start"]["tts_input"], "options": {"preferred_format": "wav"}}
    path = hass.post("/api/tts_get_url", engine_id=entities["tts"], **answer)["path"]
    sound = hass.http.get(path).content
    with wave.open(io.BytesIO(sound)) as header:
        audio = resample(from_pcm16(sound[44:]), header.getframerate(), HEARING_RATE)
    assert "off the light" in engines.hearing.transcriber.begin().update(audio, lambda: False).text.lower()


def test_a_short_pause_does_not_end_the_transcript(hass, entities):
    request = spoken(0.3, "Turn off the kitchen lights.", 0.2, "And open the garage door.")
    events = run_pipeline(hass, new_pipeline(hass, entities), request, end="stt")
    text = events["stt-end"]["stt_output"]["text"].lower()
    assert "kitchen lights" in text
    assert "garage door" in text


def test_the_wake_phrase_starts_a_run(hass, entities):
    pipeline = new_pipeline(hass, entities)
    events = run_pipeline(hass, pipeline, spoken(0.3, "Hey Gemma."), start="wake_word", end="wake_word")
    assert events["wake_word-end"]["wake_word_output"]["wake_word_phrase"].lower() == "hey gemma"


def test_the_agent_answers_and_claims_no_timer_that_could_not_ring(hass, entities):
    def ask(text, **more):
        return hass.post("/api/conversation/process", text=text, agent_id=entities["conversation"], **more)

    assert "144" in ask("What is twelve times twelve?")["response"]["speech"]["plain"]["speech"]
    question = ask("Set a timer.")
    assert question["continue_conversation"]
    handed_over = ask("An hour and a half.", conversation_id=question["conversation_id"])["response"]
    assert handed_over["response_type"] == "error"  # this caller is no satellite
    assert "support timers" in handed_over["speech"]["plain"]["speech"]
