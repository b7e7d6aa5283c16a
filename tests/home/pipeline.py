"""A voice pipeline in a real Home Assistant, driven as its own app drives it."""

import json
import time
from contextlib import contextmanager, suppress
from itertools import chain, repeat

from backchat.audio.samples import HEARING_RATE, silence, to_pcm16
from backchat.devices.simulated import BLOCK_S, BLOCK_SAMPLES, in_blocks
from tests.home.real_home import wait_until


@contextmanager
def wyoming_entities(hass, port):
    """Adds a Wyoming service, and gives its entities by domain."""
    entry = hass.add_integration("wyoming", host="127.0.0.1", port=port)["result"]["entry_id"]

    def entities():
        listed = hass.command("config/entity_registry/list")
        return {
            e["entity_id"].partition(".")[0]: e["entity_id"] for e in listed if e["config_entry_id"] == entry
        }

    try:
        yield wait_until(entities)
    finally:
        hass.http.delete(f"/api/config/config_entries/entry/{entry}")


def new_pipeline(hass, entities):
    speaks = "tts" in entities
    return hass.command(
        "assist_pipeline/pipeline/create",
        name=f"Test {time.monotonic()}",
        language="en",
        conversation_engine=entities.get("conversation", "conversation.home_assistant"),
        conversation_language="en",
        prefer_local_intents=True,
        stt_engine=entities["stt"],
        stt_language="en",
        tts_engine=entities.get("tts"),
        tts_language="en" if speaks else None,
        tts_voice="default" if speaks else None,
        wake_word_entity=entities.get("wake_word"),
        wake_word_id=None,
    )["id"]


def run_pipeline(hass, pipeline, audio, start="stt", end="tts", longest_s=120):
    """Sends `audio`, then silence, in real time. Gives each event's data, and its `at_s` in the audio."""
    events = {}
    with hass.websocket() as link:
        request = {
            "type": "assist_pipeline/run",
            "pipeline": pipeline,
            "start_stage": start,
            "end_stage": end,
        }
        given = {"sample_rate": HEARING_RATE} | ({"timeout": longest_s} if start == "wake_word" else {})
        link.send(json.dumps({"id": 1, **request, "input": given, "timeout": longest_s}))
        assert (answer := json.loads(link.recv()))["success"], answer
        handler = bytes([json.loads(link.recv())["event"]["data"]["runner_data"]["stt_binary_handler_id"]])
        began = time.monotonic()
        for count, block in enumerate(chain(in_blocks(audio), repeat(silence(BLOCK_SAMPLES))), 1):
            # A block is sent once it would have been recorded.
            with suppress(TimeoutError):
                while event := json.loads(link.recv(max(0, began + count * BLOCK_S - time.monotonic())))[
                    "event"
                ]:
                    events[event["type"]] = (event["data"] or {}) | {"at_s": time.monotonic() - began}
                    if event["type"] in ("run-end", "error"):
                        return events
            if "stt-end" not in events:
                link.send(handler + to_pcm16(block))
    return events
