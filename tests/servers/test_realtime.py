"""`/v1/realtime` over real sockets. The last test validates every event that the others were sent."""

import base64
import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed, InvalidStatus

from backchat.audio.resample import resample
from backchat.audio.samples import from_pcm16
from backchat.brain.brain import Speech, ToolCall, ToolResult, ToolSchema
from backchat.servers import call
from backchat.servers.realtime import dialogue, items
from backchat.servers.realtime.audio import AudioDecoder, AudioEncoder
from backchat.wire.realtime import ALawFormat, BadEvent, MuLawFormat, SessionConfig, parse_client_event
from tests.meter.damage import damaged
from tests.servers.realtime_client import RealtimeClient, assert_valid, audio_in, only, pcm_of, types_of
from tests.servers.support import QUESTION, dial, no_hurry, served  # noqa: F401
from tests.session.scene import STORY

pytestmark = pytest.mark.slow

WEATHER = {"type": "function", "name": "get_weather", "parameters": {"type": "object"}}
RECEIVED = []


@contextmanager
def calling(engines, *replies, query="", **flags):
    with (
        served(engines, *replies, **flags) as server,
        RealtimeClient(server.realtime_url + query, RECEIVED) as client,
    ):
        client.server, client.brain = server, server.brain
        yield client


def told(brain):
    """The latest request's messages after the system's, each as its role and its last part."""
    return [(message.role, message.parts[-1]) for message in brain.asked[-1][1:]]


def test_a_spoken_turn_gives_its_events_in_order(engines):
    with calling(engines, "It is Paris. Of course.", query="?model=gpt-realtime") as client:
        client.say(QUESTION)
        events = client.until("response.done")
    assert [kind for kind in types_of(events) if not kind.endswith(".delta")] == [
        "input_audio_buffer.speech_started",
        "input_audio_buffer.speech_stopped",
        "input_audio_buffer.committed",
        "conversation.item.added",
        "conversation.item.done",
        "conversation.item.input_audio_transcription.completed",
        "response.created",
        "response.output_item.added",
        "conversation.item.added",
        "response.content_part.added",
        "response.output_audio.done",
        "response.output_audio_transcript.done",
        "response.content_part.done",
        "response.output_item.done",
        "conversation.item.done",
        "response.done",
    ]
    assert 200 < events[0]["audio_start_ms"] < 600 < events[1]["audio_end_ms"]
    assert only(events, "conversation.item.input_audio_transcription.completed")["transcript"] == QUESTION
    response = events[-1]["response"]
    assert response["status"] == "completed"
    assert response["output"][0]["content"] == [
        {"type": "output_audio", "transcript": "It is Paris. Of course."}
    ]
    assert events[-2]["previous_item_id"] == events[0]["item_id"]
    audio = resample(from_pcm16(audio_in(events)), 24_000, 16_000)
    assert "Paris" in engines.hearing.transcriber.begin().update(audio, lambda: False).text


def test_text_goes_in_and_out_with_the_sessions_instructions(engines):
    with calling(engines, "<think>Hm.</think>Arr. Paris.") as client:
        client.update(instructions="You are a pirate.", output_modalities=["text"])
        assert client.write(QUESTION, id="mine")["item"]["id"] == "mine"
        events = client.respond(metadata={"topic": "maps"})
    assert client.brain.asked[-1][0].parts == ("You are a pirate.",)
    assert told(client.brain) == [("user", QUESTION)]
    assert only(events, "response.output_text.done")["text"] == "Arr. Paris."
    assert only(events, "response.created")["response"]["metadata"] == {"topic": "maps"}
    assert not audio_in(events)


def test_a_response_may_come_first_and_have_instructions_of_its_own(engines):
    with calling(engines, "Welcome.") as client:
        client.update(instructions="Be brief.", output_modalities=["text"])
        assert audio_in(client.respond(instructions="Greet them.", output_modalities=["audio"]))
        assert client.brain.asked[-1][0].parts == ("Greet them.",)
        client.write("Thanks.")
        assert not audio_in(client.respond())
    assert client.brain.asked[-1][0].parts == ("Be brief.",)
    assert told(client.brain)[-2:] == [("assistant", "Welcome."), ("user", "Thanks.")]


def test_an_update_keeps_what_it_leaves_out_and_a_bad_one_changes_nothing(engines):
    with calling(engines) as client:
        client.update(instructions="Be brief.", tools=[WEATHER], audio={"output": {"voice": "marin"}})
        before = client.update(audio={"output": {"speed": 1.5}, "input": {"turn_detection": None}})
        for bad in ({"audio": {"output": {"speed": 9}}}, {"instructions": "word " * 9000}, {"voice": "ash"}):
            client.send("session.update", session={"tools": [], **bad})
            client.expect("error")
        assert client.update() == before
    assert (before["instructions"], before["tools"][0]["name"]) == ("Be brief.", "get_weather")
    assert (before["audio"]["output"]["voice"], before["audio"]["output"]["speed"]) == ("marin", 1.5)


def test_speed_is_the_sessions_and_an_unknown_voice_is_the_usual_one(engines):
    with calling(engines, "The old mill stood by the river.") as client:
        usual = len(audio_in(client.respond()))
        client.update(audio={"output": {"voice": "../elsewhere.onnx", "speed": 1.5}})
        assert 0.5 * usual < len(audio_in(client.respond())) < 0.88 * usual


@pytest.mark.parametrize("law", [MuLawFormat(), ALawFormat()])
def test_a_telephone_call_is_heard_and_answered(engines, law):
    wire_format = {"format": {"type": law.__struct_config__.tag}}
    with calling(engines, "It is Paris.") as client:
        client.update(audio={"input": wire_format, "output": wire_format})
        client.append(AudioEncoder(law).encode(pcm_of(0.3, QUESTION, 0.8)), frame_bytes=160)
        events = client.until("response.done")
    assert told(client.brain) == [("user", QUESTION)]
    audio = resample(from_pcm16(AudioDecoder(law).decode(audio_in(events))), 24_000, 16_000)
    assert "Paris" in engines.hearing.transcriber.begin().update(audio, lambda: False).text


@pytest.mark.parametrize(
    ("law", "code", "sample"), [(MuLawFormat(), 0x80, 32124), (ALawFormat(), 0x2A, -32256)]
)
def test_g711_has_the_standards_codes(law, code, sample):
    assert set(AudioEncoder(law).encode(np.full(2400, sample, "<i2").tobytes())[100:]) == {code}


def test_with_no_turn_detection_the_client_commits_and_asks(engines):
    with calling(engines, "Paris.") as client:
        client.detect_turns(None)
        client.send("input_audio_buffer.commit")
        assert client.expect("error")["error"]["code"] == "input_audio_buffer_commit_empty"
        client.say("I like bananas.")
        client.send("input_audio_buffer.clear")
        client.append(pcm_of(2.0, "Tell me this.", 1.5, QUESTION))
        client.send("input_audio_buffer.commit")
        events = client.respond()
        assert "input_audio_buffer.speech_started" not in types_of(events)
        ((_, heard),) = told(client.brain)
        assert heard.startswith("Tell me this") and heard.endswith("France?")
        client.append(bytes(48_000))
        client.send("input_audio_buffer.commit")
        assert client.expect("conversation.item.input_audio_transcription.completed")["transcript"] == ""


def test_a_file_a_commit_and_a_request_give_one_response_with_turn_detection_on(engines):
    with calling(engines, "Paris.") as client:
        client.append(pcm_of(0.3, QUESTION))
        client.send("input_audio_buffer.commit")
        client.send("response.create")
        events = client.expect("response.done")
    assert events["response"]["status"] == "completed"
    assert told(client.brain) == [("user", QUESTION)]


def test_clearing_forgets_the_turn_so_far(engines):
    with calling(engines) as client:
        client.append(pcm_of(0.3, "I like bananas and"))
        client.send("input_audio_buffer.clear")
        client.until("input_audio_buffer.cleared")
        client.say(QUESTION)
        client.until("response.done")
    assert told(client.brain) == [("user", QUESTION)]


def test_a_turn_may_wait_for_the_client_to_ask(engines):
    with calling(engines) as client:
        client.detect_turns({"type": "semantic_vad", "create_response": False})
        client.say(QUESTION)
        client.until("conversation.item.input_audio_transcription.completed")
        assert not client.brain.asked
        assert types_of(client.respond())[0] == "response.created"
    assert told(client.brain) == [("user", QUESTION)]


def test_thats_all_is_an_answer_for_the_agent(engines):
    with calling(engines, "Goodbye.") as client:
        client.say("That's all.")
        assert client.expect("response.done")["response"]["status"] == "completed"
    assert told(client.brain)[-1][1].lower().startswith("that's all")


def hear_clauses(client, count):
    return [client.until("response.output_audio_transcript.delta")[-1] for _ in range(count)]


def test_an_interruption_is_announced_first_and_truncating_changes_what_the_brain_is_told(engines):
    with calling(engines, f"{STORY} " * 9, "Paris.") as client:
        client.write("Tell me a story.")
        client.send("response.create")
        opening = [
            event for _ in range(2) for event in client.until("response.output_audio_transcript.delta")
        ]
        item_id = hear_clauses(client, 1)[0]["item_id"]
        client.append(pcm_of(0.2, "I have another question for you, and it is"))
        events = client.until("response.done")
        after_start = types_of(events)[types_of(events).index("input_audio_buffer.speech_started") :]
        assert "response.output_audio.delta" not in after_start and "response.output_item.done" in after_start
        assert events[-1]["response"]["status_details"] == {"type": "cancelled", "reason": "turn_detected"}
        played_ms = len(audio_in(opening)) // 48
        client.send("conversation.item.truncate", item_id=item_id, content_index=0, audio_end_ms=played_ms)
        client.send("conversation.item.retrieve", item_id=item_id)
        kept = client.expect("conversation.item.retrieved")["item"]["content"][0]["transcript"]
        client.append(pcm_of(QUESTION, 1.5))
        client.until("response.done")
    assert kept == "The old mill stood by the river."
    assert told(client.brain)[:2] == [("user", "Tell me a story."), ("assistant", kept)]
    assert engines.settings.brg.note in client.brain.asked[-1][-1].parts[0]


def test_a_late_cancel_of_a_reply_that_was_cut_spares_the_next(engines, monkeypatch):
    monkeypatch.setattr(dialogue, "_STALE_CANCEL_S", 600)
    with calling(engines, f"{STORY} " * 9, "It is Paris, of course.") as client:
        client.send("response.create")
        client.until("response.output_audio.delta")
        client.say(QUESTION)
        client.until("response.created")
        client.send("response.cancel")
        assert client.expect("error")["error"]["code"] == "response_cancel_not_active"
        assert client.expect("response.done")["response"]["status"] == "completed"


def test_a_reply_that_may_not_be_interrupted_is_deaf_while_it_sounds(engines):
    with calling(engines, STORY) as client:
        client.detect_turns({"type": "server_vad", "interrupt_response": False})
        client.send("response.create")
        client.until("response.output_audio.delta")
        client.say(QUESTION)
        assert client.expect("response.done")["response"]["status"] == "completed"


def test_cancel_ends_the_response_and_the_next_may_be_asked_for_at_once(engines):
    with calling(engines, f"{STORY} " * 9, "Paris.") as client:
        client.send("response.cancel", event_id="early")
        error = client.expect("error")["error"]
        assert (error["code"], error["event_id"]) == ("response_cancel_not_active", "early")
        client.write(QUESTION)
        client.send("response.create")
        client.until("response.output_audio.delta")
        client.send("response.create")
        assert client.expect("error")["error"]["code"] == "conversation_already_has_active_response"
        client.send("response.cancel")
        cancelled = client.respond()[-1]["response"]
        assert cancelled["status_details"] == {"type": "cancelled", "reason": "client_cancelled"}
        assert client.expect("response.done")["response"]["status"] == "completed"
    assert told(client.brain)[0] == ("user", QUESTION)


def test_a_response_that_is_cancelled_at_once_is_still_created_and_done(engines):
    with calling(engines, STORY) as client:
        for _ in range(5):
            client.send("response.create")
            client.send("response.cancel")
            events = client.until("response.done")
            assert types_of(events).count("response.created") == 1
            assert events[-1]["response"]["status"] == "cancelled"


def test_carrying_on_replaces_the_first_half_of_the_turn(engines):
    going_on = threading.Event()

    def slow(on_text):
        while not (going_on.wait(0.01) or client.brain.cancelled()):
            on_text("")
        on_text("Very well.")

    with calling(engines, slow) as client:
        client.say("Tell me about the capital of France.")
        first = only(client.until("response.created"), "input_audio_buffer.committed")["item_id"]
        client.say("And the capital of Spain.")
        assert client.expect("conversation.item.deleted")["item_id"] == first
        going_on.set()
        heard = client.expect("conversation.item.input_audio_transcription.completed")["transcript"]
    assert "France" in heard and "Spain" in heard


def test_items_are_placed_retrieved_and_deleted(engines):
    with calling(engines) as client:
        client.update(output_modalities=["text"])
        client.write("Secret.", id="secret")
        client.write("Last.")
        assert client.write("First.", id="first", previous_item_id="root")["previous_item_id"] is None
        assert client.write("Second.", "assistant", previous_item_id="first")["previous_item_id"] == "first"
        client.send("conversation.item.delete", item_id="secret")
        client.respond()
        assert told(client.brain) == [("user", "First."), ("assistant", "Second."), ("user", "Last.")]
        client.send("conversation.item.retrieve", item_id="secret")
        assert client.expect("error")["error"]["code"] == "item_retrieve_invalid_item_id"
        content = [{"type": "input_audio", "audio": base64.b64encode(pcm_of(0.2, QUESTION, 0.2)).decode()}]
        client.send("conversation.item.create", item={"type": "message", "role": "user", "content": content})
        client.respond()
    assert told(client.brain)[-1] == ("user", QUESTION)


def test_past_the_limit_the_oldest_items_go(engines, monkeypatch):
    monkeypatch.setattr(items, "MOST_ITEMS", 2)
    with calling(engines) as client:
        for text, role in (("One.", "user"), ("Two.", "assistant"), ("Three.", "user")):
            client.write(text, role)
        client.respond(output_modalities=["text"])
    assert "One." not in repr(client.brain.asked[-1]) and "Two." in repr(client.brain.asked[-1])


def call_the_weather(on_text):
    on_text("One moment.")
    on_text(ToolCall("get_weather", {"city": "Paris"}))


@pytest.mark.parametrize("late", [False, True])
def test_a_call_is_the_clients_and_its_output_is_answered(engines, late):
    with calling(engines, call_the_weather, "It is sunny.") as client:
        client.brain.traits = replace(client.brain.traits, calls_tools=True)
        client.update(tools=[WEATHER], instructions="Tell the weather.")
        client.say("What is the weather in Paris?")
        events = client.until("response.done")
        made = only(events, "response.function_call_arguments.done")
        assert (made["name"], json.loads(made["arguments"])) == ("get_weather", {"city": "Paris"})
        assert {item["type"] for item in events[-1]["response"]["output"]} == {"message", "function_call"}
        if late:
            client.write("Are you there?")
            client.respond(output_modalities=["text"])
        output = {"type": "function_call_output", "call_id": made["call_id"], "output": "sunny"}
        client.send("conversation.item.create", item=output)
        assert only(client.respond(), "response.output_audio_transcript.done")["transcript"] == "It is sunny."
    system, *_, asked, answered = client.brain.asked[-1]
    assert [part.name for part in system.parts if isinstance(part, ToolSchema)] == ["get_weather"]
    (result,) = answered.parts
    assert isinstance(result, ToolResult) and result.content == "sunny" and result.call in asked.parts
    assert repr(client.brain.asked[-1]).count("weather in Paris") == 1


@pytest.mark.parametrize(("query", "reply"), [("", "I am the agent."), ("?skills=1", "42")])
def test_skills_are_off_unless_asked_for(engines, query, reply):
    with calling(engines, "I am the agent.", query=query) as client:
        client.write("What is six times seven?")
        assert reply in only(client.respond(output_modalities=["text"]), "response.output_text.done")["text"]


def test_native_ears_keep_their_sound_through_an_edit_and_give_no_transcript(engines):
    with served(engines, "Paris.") as server:
        server._engines.profile = replace(engines.profile, ears="native")
        with RealtimeClient(server.realtime_url, RECEIVED) as client:
            client.say(QUESTION)
            events = client.until("response.done")
            client.write("Thanks.")
            client.respond()
    assert "France" not in json.dumps(events)
    assert [type(part) for _, part in told(server.brain)] == [Speech, str, str]


def test_a_brain_that_fails_gives_a_failed_response_and_the_next_works(engines):
    def fail(_):
        raise OSError("a private address is down")

    with calling(engines, fail, "Paris.") as client:
        client.write(QUESTION)
        events = client.respond()
        assert events[-1]["response"]["status"] == "failed" and "private" not in json.dumps(events)
        assert client.respond()[-1]["response"]["status"] == "completed"
    assert told(client.brain) == [("user", QUESTION)]


EXAMPLES = [
    {
        "type": "session.update",
        "session": {"audio": {"output": {"voice": "ash", "speed": 1}}, "tools": [WEATHER]},
    },
    {"type": "input_audio_buffer.append", "audio": "AAAA"},
    {"type": "conversation.item.create", "item": {"type": "function_call", "name": "f", "arguments": "{}"}},
    {
        "type": "conversation.item.create",
        "item": {"type": "function_call_output", "call_id": "c", "output": ""},
    },
    {
        "type": "conversation.item.create",
        "previous_item_id": "root",
        "item": {"id": "a", "type": "message", "role": "assistant", "content": [{"type": "output_text"}]},
    },
    {"type": "conversation.item.truncate", "item_id": "a", "content_index": 0, "audio_end_ms": 10},
    {"type": "conversation.item.delete", "item_id": "a", "event_id": "e"},
    {"type": "response.create", "response": {"metadata": {"a": "b"}, "instructions": "Hi."}},
    {"type": "response.cancel"},
    {"type": "input_audio_buffer.commit"},
    {"type": "input_audio_buffer.clear"},
]
damaged_events = (
    st.sampled_from(EXAMPLES).flatmap(lambda event: st.just(event) | damaged(event)).map(json.dumps)
)


@given(damaged_events | st.text() | st.binary() | st.just("[" * 9999))
def test_any_frame_is_an_event_or_is_refused(frame):
    with suppress(BadEvent):
        event = parse_client_event(frame)
        SessionConfig().updated(getattr(event, "session", {}))


def test_no_run_of_events_ends_the_call_or_loses_an_item(engines, monkeypatch):
    monkeypatch.setattr(call, "MOST_WORK_BURST_S", 1e6)
    with calling(engines) as client:
        client.write("Keep this.", id="kept")

        @settings(max_examples=40)
        @given(st.lists(damaged_events, max_size=8))
        def check(frames):
            for frame in frames:
                client.socket.send(frame)
            client.send("conversation.item.retrieve", item_id="kept")
            while (
                RECEIVED.append(json.loads(client.socket.recv(120)))
                or "retrieved" not in RECEIVED[-1]["type"]
            ):
                pass
            assert RECEIVED[-1]["item"]["content"][0]["text"] == "Keep this."

        check()


def test_the_token_is_the_api_key_and_the_places_are_shared(engines):
    with served(engines, web_token="s3cret") as server:
        with pytest.raises(InvalidStatus, match="401"):
            dial(server.realtime_url, additional_headers={"Authorization": "Bearer wrong"})
        with RealtimeClient(
            server.realtime_url, [], subprotocols=["realtime", "openai-insecure-api-key.s3cret"]
        ) as page:
            assert page.socket.subprotocol == "realtime"
        with (
            RealtimeClient(server.realtime_url, [], additional_headers={"Authorization": "Bearer s3cret"}),
            dial(server.url + "?t=s3cret") as second,
            pytest.raises(ConnectionClosed, match="1013"),
        ):
            second.recv(120)


@pytest.mark.parametrize("frame_bytes", [4800, 15 << 20])
def test_a_whole_recording_may_be_sent_at_once(engines, frame_bytes):
    with calling(engines) as client:
        client.append(pcm_of(40, QUESTION, 0.8), frame_bytes)
        client.until("response.done")
    assert told(client.brain) == [("user", QUESTION)]


def test_the_largest_append_is_taken(engines):
    with calling(engines) as client:
        client.detect_turns(None)
        client.append(bytes(15 << 20), frame_bytes=15 << 20)
        client.send("input_audio_buffer.clear")
        client.expect("input_audio_buffer.cleared")


def test_a_cameras_frames_are_acknowledged_and_push_no_talk_out(engines, monkeypatch):
    monkeypatch.setattr(items, "MOST_ITEMS", 3)
    frame = [{"type": "input_image", "image_url": "data:image/jpeg;base64," + "A" * 1_000_000}]
    with calling(engines) as client:
        client.write("Remember this.")
        for _ in range(5):
            client.send(
                "conversation.item.create", item={"type": "message", "role": "user", "content": frame}
            )
            assert client.expect("conversation.item.done")["item"]["content"] == [{"type": "input_image"}]
        client.respond(output_modalities=["text"])
    assert told(client.brain) == [("user", "Remember this.")]


def test_an_mcp_tool_is_left_out_and_the_rest_of_the_update_counts(engines):
    hosted = {"type": "mcp", "server_label": "notes", "connector_id": "connector_dropbox"}
    with calling(engines) as client:
        session = client.update(instructions="Be a pirate.", tools=[hosted, WEATHER])
    assert session["instructions"] == "Be a pirate."
    assert [tool["name"] for tool in session["tools"]] == ["get_weather"]


def test_a_silent_caller_is_prompted_and_one_who_speaks_is_not(engines):
    triggered = "input_audio_buffer.timeout_triggered"
    with calling(engines, "Hi.", "Paris.", "Are you there?") as client:
        detection = {"type": "server_vad", "idle_timeout_ms": 5000}
        client.update(output_modalities=["text"], audio={"input": {"turn_detection": detection}})
        client.respond()
        client.append(pcm_of(4.0, QUESTION, 0.8))  # the time runs out in mid-sentence
        assert triggered not in types_of(client.until("response.done"))
        client.append(pcm_of(5.1))
        events = client.until("response.done")
    timeout = only(events, triggered)
    assert 5000 <= timeout["audio_end_ms"] - timeout["audio_start_ms"] <= 5100
    assert only(events, "input_audio_buffer.committed")["item_id"] == timeout["item_id"]
    assert only(events, "response.output_text.done")["text"] == "Are you there?"
    assert "silent" in told(client.brain)[-1][1]


def test_audio_past_the_rate_is_refused(engines):
    with calling(engines) as client, pytest.raises(ConnectionClosed, match="1008"):
        client.detect_turns(None)
        client.append(bytes(48_000 * 600), frame_bytes=480_000)
        client.until("never")


def test_every_event_is_as_the_openai_package_declares_it(engines):
    with calling(engines) as client:
        client.respond()
    assert_valid(RECEIVED)
