"""`--llm-url` against scripted servers: what vLLM and Ollama document, and faults."""

import json
import re
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backchat.brain.brain import Message, Outcome, ToolCall, ToolResult, ToolSchema
from backchat.brain.openai import remote
from backchat.brain.openai.endpoint import _base_url
from backchat.errors import BackchatError
from tests.brain.chat_server import DONE, HANG, ChatServer, call, event, refusal
from tests.brain.support import (
    CONTROL_TEXTS,
    SYSTEM,
    ask,
    assistant,
    never,
    opened,
    picture,
    speech,
    stuck_conversation,
    user,
)
from tests.meter.damage import damaged, examples

HELLO = [SYSTEM, user("Hello")]
TIMER = ToolSchema("timer.start", "Start a timer.", {"type": "object"})
WITH_TOOLS = [Message("system", ("Be brief.", TIMER)), user("Hello")]


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(remote, "_FIRST_BACKOFF_S", 0.001)


@contextmanager
def chatting(server, **llm):
    with opened(**{"url": f"{server.url}/v1"} | llm) as brain, closing(brain.chat()) as chat:
        yield chat


@pytest.fixture
def server():
    with ChatServer() as server:
        yield server


@pytest.fixture
def chat(server):
    with chatting(server) as chat:
        yield chat


def test_an_unknown_server_is_asked_once_and_to_skip_thinking(server):
    with opened(url=server.url) as brain, closing(brain.chat()) as chat:
        assert not (brain.traits.prefills or brain.traits.cancels_cheaply)
        assert not brain.traits.has_effects
        chat.prefill(HELLO, never)
        text, stats = ask(chat, HELLO)
    assert (text, stats.reply_tokens) == ("Hi there.", 2)
    assert server.bodies == [
        {
            "model": "first",
            "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}],
            "max_tokens": 200,
            "stream": True,
            "logprobs": True,
            "top_logprobs": 5,
            "stream_options": {"include_usage": True},
            "reasoning_effort": "none",
        }
    ]


def test_vllm_is_prefilled_and_its_context_and_usage_are_read():
    usage = {"prompt_tokens": 30, "completion_tokens": 4, "prompt_tokens_details": {"cached_tokens": 16}}
    with ChatServer(owned_by="vllm", max_model_len=2048) as server, opened(url=server.url) as brain:
        assert (brain.traits.context_tokens, brain.traits.cancels_cheaply) == (2048, True)
        with closing(brain.chat()) as chat:
            chat.prefill(HELLO, never)
            last = f"data: {json.dumps({'choices': [], 'usage': usage})}\n\n"
            server.script.append((200, event(reasoning="Hm."), event("Yes.", "stop"), last))
            text, stats = ask(chat, HELLO)
    assert (text, stats.cached_tokens, stats.prompt_tokens, stats.reply_tokens) == ("Yes.", 16, 14, 4)
    assert [body["max_tokens"] for body in server.bodies] == [1, 200]
    assert server.bodies[1]["chat_template_kwargs"] == {"enable_thinking": False}


def test_ollama_gets_one_request_a_turn_with_thinking_off():
    with ChatServer(owned_by="library") as server, chatting(server, name="second", temp=0.2) as chat:
        chat.prefill(HELLO, never)
        ask(chat, HELLO)
    (body,) = server.bodies
    assert (body["model"], body["reasoning_effort"], body["temperature"]) == ("second", "none", 0.2)


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions", "/v1 \n"])
def test_the_url_may_be_given_as_people_copy_it(server, path):
    with chatting(server, url=server.url + path) as chat:
        assert ask(chat, HELLO)[0] == "Hi there."


@pytest.mark.parametrize(
    "url", ["localhost:8080/v1", "ftp://127.0.0.1/", "http://", "http://127.0.0.1:99999"]
)
def test_what_is_no_url_is_refused(url):
    with pytest.raises(BackchatError, match="must look like"):
        opened(url=url)


@given(st.text() | st.lists(st.sampled_from([*"/:@[]?#%-. é\0", "xn--", "::1", "80", "a"])).map("".join))
def test_any_url_is_read_or_refused(rest):
    with suppress(BackchatError):
        url = _base_url(f"http://{rest}")
        assert url.host and 0 <= (url.port or 0) < 65536 and url.path != "/" and not url.query


def test_a_key_is_asked_for_sent_and_never_shown(server):
    server.key = "s3cret"
    for key, advice in [
        (None, "BACKCHAT_LLM_KEY"),
        ("wrong", "check --llm-key"),
        ("s3\u200bcret", "copy it again"),
    ]:
        with pytest.raises(BackchatError, match=advice):
            opened(url=server.url, key=key)
    with chatting(server, key="s3cret\n") as chat:
        assert ask(chat, HELLO)[0]
        server.script.append((400, '{"error": {"message": "s3cret is over\\nits quota"}}'))
        with pytest.raises(BackchatError, match=r"HTTP 400: \(the key\) is over its quota$"):
            ask(chat, HELLO)


def test_sounds_and_pictures_go_as_typed_parts(server, chat):
    ask(chat, [user("Look", picture(), speech(0))])
    parts = server.bodies[0]["messages"][0]["content"]
    assert [part["type"] for part in parts] == ["text", "image_url", "input_audio"]
    assert len(parts[2]["input_audio"]["data"]) > 6400  # padded, since a few samples would abort llama.cpp


def test_no_text_reaches_the_server_as_a_control_token(server, chat):
    ask(chat, [user(*"".join(CONTROL_TEXTS)), assistant(" ".join(CONTROL_TEXTS)), user("3 < 4 [really]")])
    *earlier, last = (message["content"] for message in server.bodies[0]["messages"])
    assert not [token for token in CONTROL_TEXTS if token in "".join(earlier)]
    assert last == "3 < 4 [really]"


def test_a_stream_is_read_however_it_is_laid_out(server, chat):
    @settings(max_examples=25)
    @given(
        st.lists(st.text() | st.just("é\u2028😀\n")),
        st.sampled_from(["\n", "\r\n"]),
        st.booleans(),
        st.integers(1, 99),
    )
    def check(texts, line_end, spaced, size):
        stream = ": keep-alive\n\n" + "".join(map(event, texts)) + "data: [DONE]\n\n"
        stream = stream.replace("\n", line_end).replace("data: {", "data: {" if spaced else "data:{")
        server.script.append((200, *(stream[at : at + size] for at in range(0, len(stream), size))))
        assert ask(chat, HELLO)[0] == "".join(texts)

    check()


def test_any_json_in_the_stream_is_text_and_numbers_or_one_line(server, chat, monkeypatch):
    monkeypatch.setattr(remote, "_FIRST_BACKOFF_S", 0)
    scalars = st.none() | st.floats() | st.integers(-1, 9) | st.text(max_size=2)
    counts = st.sampled_from(["predicted_n", "predicted_per_second", "draft_n", "prompt_tokens", "message"])
    values = scalars | st.lists(scalars) | st.dictionaries(counts, scalars)
    functions = st.dictionaries(st.sampled_from(["name", "arguments"]), values)
    calls = st.lists(st.dictionaries(st.sampled_from(["index", "id", "function"]), values | functions))
    deltas = st.dictionaries(st.sampled_from(["content", "reasoning", "tool_calls"]), values | calls)
    choices = st.lists(st.dictionaries(st.sampled_from(["delta", "finish_reason"]), values | deltas))

    @given(st.dictionaries(st.sampled_from(["choices", "usage", "timings", "error"]), values | choices))
    def check(chunk):
        server.script.append((200, f"data: {json.dumps(chunk)}\n\n" + DONE))
        try:
            *figures, tokens = astuple(ask(chat, HELLO)[1])
            assert {type(figure) for figure in figures} <= {int, float, bool} and not tokens
        except BackchatError as error:
            assert str(error).isprintable()

    check()


def test_any_json_as_probabilities_gives_probabilities_or_none_and_keeps_the_answer(server, chat):
    scalars = st.none() | st.floats() | st.integers() | st.text(max_size=2)
    rivals = st.fixed_dictionaries({"token": scalars, "logprob": scalars})
    entries = st.builds(dict, rivals, top_logprobs=scalars | st.lists(scalars | rivals))

    @given(scalars | st.fixed_dictionaries({"content": scalars | st.lists(scalars | entries)}))
    def check(logprobs):
        chunk = {"choices": [{"delta": {"content": "Hi"}, "logprobs": logprobs}]}
        server.script.append((200, f"data: {json.dumps(chunk)}\n\n" + DONE))
        text, stats = ask(chat, HELLO)
        assert text == "Hi"
        for token in stats.tokens:
            assert all(0 <= each <= 1 for each in (token.probability, *dict(token.rivals).values()))

    check()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((500, '{"error": {"message": "out of memory"}}'), "HTTP 500: out of memory"),
        (
            (502, "<html>\n<h1>Bad Gateway</h1>\x1b[2J" + "x" * 9000),
            "HTTP 502: <html> <h1>Bad Gateway</h1>[2J",
        ),
        ((404, '{"error": "model not found"}'), "HTTP 404: model not found"),
        ((200, event("Half a")), "stopped before the end"),
        ((200, event("Half a"), 'data: {"error": {"message": "slot lost"}}\n\n'), "failed: slot lost"),
        ((200, 'data: {"choices": [{"del\n\n'), "not a chat completion"),
        ((200, call("timer_start", '{"seco'), DONE), "tool call that is not whole"),
        ((200, call("timer_start", "[]"), DONE), "tool call that is not whole"),
        ((200, event("Half"), 'data: {"error": "Context size has been exceeded."}\n\n'), "Context size"),
        ((200, "data: []\n\n"), "not a chat completion"),
    ],
)
def test_a_failure_is_one_short_line_and_the_next_turn_works(server, chat, answer, message):
    server.script.append(answer)
    with pytest.raises(BackchatError, match=re.escape(message)) as raised:
        ask(chat, HELLO)
    assert str(raised.value).isprintable()
    assert len(str(raised.value)) < 300
    assert ask(chat, HELLO)[0] == "Hi there."


def test_a_connection_closed_before_any_answer_is_tried_once_more():
    with ChatServer(owned_by="vllm") as server, chatting(server) as chat:
        server.script.append((None,))
        assert ask(chat, HELLO)[0] == "Hi there."
        server.script += [(None,)] * 2
        with pytest.raises(BackchatError, match="is not answering"):
            ask(chat, HELLO)


@pytest.mark.parametrize(("owner", "effects"), [("anyone", False), ("vllm", True)])
def test_a_server_that_may_act_is_never_sent_a_request_twice(owner, effects):
    with ChatServer(owned_by=owner) as server, chatting(server, effects=effects) as chat:
        server.script.append((None,))
        chat.prefill(HELLO, never)
        with pytest.raises(BackchatError, match="is not answering"):
            ask(chat, HELLO)
    assert len(server.bodies) == 1


def test_a_server_that_is_down_at_the_start_or_later_is_used_once_it_is_back(server):
    server.stop()
    with opened(url=server.url) as brain, closing(brain.chat()) as chat:
        assert "is not answering" in brain.traits.name
        for _ in range(2):
            with pytest.raises(BackchatError, match="is not answering"):
                ask(chat, HELLO)
            server.start()
            assert ask(chat, HELLO)[0] == "Hi there."
            server.stop()
        assert brain.traits.name == f"first at {server.url}/v1"


def test_a_failing_server_is_not_prefilled_and_its_pause_doubles(monkeypatch):
    monkeypatch.setattr(remote, "_FIRST_BACKOFF_S", 10)
    monkeypatch.setattr(remote, "time", SimpleNamespace(monotonic=lambda: 0.0))
    with (
        ChatServer(owned_by="vllm") as server,
        opened(url=server.url) as brain,
        closing(brain.chat()) as chat,
    ):
        server.script.append((500, ""))
        for _ in range(5):
            chat.prefill(HELLO, never)
    assert len(server.bodies) == 1

    backoff = remote.Backoff()
    assert [backoff.failed() or backoff.remaining_s() for _ in range(4)] == [10, 20, 30, 30]
    backoff.worked()
    assert backoff.remaining_s() == 0


def test_cancelling_hangs_up_even_on_a_silent_server(server, chat):
    server.script.append((200, HANG))
    chat.reply(HELLO, pytest.fail, server.hanging.is_set)
    assert server.hung_up.wait(30)
    assert ask(chat, HELLO)[0] == "Hi there."


@pytest.mark.parametrize(
    "words",
    [
        "This model's maximum context length is 2048 tokens.",
        "context_length_exceeded",
        "request (9000 tokens) exceeds the available context size (8192 tokens)",
        "Context size has been exceeded.",
        "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)",
        "Trying to keep the first 111490 tokens when context the overflows.",
        "the prompt is longer than the context length currently available to the model",
        "the input length exceeds the context length",
    ],
)
def test_a_context_that_overflows_is_tried_again_with_less(server, chat, words):
    server.script.append(refusal(words))
    assert ask(chat, [SYSTEM, user("A"), assistant("B"), user("C"), assistant("D"), user("E")])[0]
    assert [message["content"] for message in server.bodies[1]["messages"]] == ["Be brief.", "C", "D", "E"]


def test_any_list_of_models_gives_a_usable_brain_or_one_line(server):
    @examples(25)
    @given(damaged([{"id": "first", "owned_by": "vllm", "max_model_len": 2048}]))
    def check(models):
        server.models = models
        with suppress(BackchatError), opened(url=server.url) as brain:
            assert type(brain.traits.context_tokens) is int

    check()


def test_a_reply_that_the_limit_ended_says_so(server, chat):
    server.script.append((200, event("Half a", "length")))
    assert [ask(chat, HELLO)[1].hit_limit for _ in range(2)] == [True, False]


def test_of_several_models_none_is_guessed(server):
    server.models.insert(0, {"id": "text-embedding-nomic"})
    with opened(url=server.url) as brain:
        assert brain.traits.name.startswith("first at")
    server.models.append({"id": "costly"})
    with pytest.raises(BackchatError, match="give --llm-name one of: first, costly"):
        opened(url=server.url)


@pytest.mark.parametrize("listing_status", [200, 403])
def test_a_key_is_judged_by_whether_it_may_chat(server, listing_status):
    server.key, server.listing_status = "s3cret", listing_status
    with pytest.raises(BackchatError, match="check --llm-key"):
        opened(url=server.url, key="wrong", name="first")
    with chatting(server, key="s3cret", name="first") as chat:
        assert ask(chat, HELLO)[0] == "Hi there."


def test_a_reasoning_model_of_openai_gets_the_fields_that_it_asks_for(server, chat):
    server.script += [
        refusal("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        refusal("Unsupported value: 'reasoning_effort' does not support 'none' with this model."),
    ]
    assert [ask(chat, HELLO)[0] for _ in range(2)] == ["Hi there."] * 2
    *_, learnt, remembered = server.bodies
    assert learnt == remembered and "max_tokens" not in learnt
    assert (learnt["max_completion_tokens"], learnt["reasoning_effort"]) == (1224, "minimal")


@pytest.mark.parametrize(
    ("listed", "field", "answer"),
    [
        ({"owned_by": "vllm"}, "chat_template_kwargs", refusal("chat_template is not supported for Mistral")),
        ({}, "reasoning_effort", refusal("Unrecognized request argument supplied: reasoning_effort")),
        ({}, "logprobs", refusal("Logprobs is not enabled for this model")),
        ({}, "logprobs", refusal("You are not allowed to request logprobs from this model", 403)),
        ({}, "stream_options", (422, '{"detail": [{"type": "extra_forbidden", "loc": ["stream_options"]}]}')),
        ({"supported_parameters": [], "canonical_slug": ""}, "reasoning", refusal("Reasoning is mandatory")),
        ({"owned_by": "library"}, "tools", refusal("library/gemma:2b does not support tools")),
        ({"owned_by": "vllm"}, "tools", refusal('"auto" tool choice requires --enable-auto-tool-choice')),
    ],
)
def test_a_field_that_is_refused_is_left_out_from_then_on(listed, field, answer):
    with ChatServer(**listed) as server, chatting(server) as chat:
        usual = server.reply_to
        server.reply_to = lambda body: answer if field in body else usual(body)
        assert ask(chat, WITH_TOOLS)[0] == "Hi there."
        assert field in server.bodies[0]
        server.bodies.clear()
        ask(chat, WITH_TOOLS)
    assert len(server.bodies) == 1


def test_a_model_that_will_think_is_named_as_the_cause_and_then_given_room(server, chat):
    server.script.append((200, event(reasoning_content="Hm, a greeting."), event(finish_reason="length")))
    with pytest.raises(BackchatError, match="spent its whole reply thinking"):
        ask(chat, HELLO)
    ask(chat, HELLO)
    assert [body["max_tokens"] for body in server.bodies] == [200, 1224]


def test_a_server_that_says_it_is_loading_is_waited_for_but_not_for_ever(server, chat, monkeypatch):
    monkeypatch.setattr(remote, "_LOADING_REPORT_S", 0.001)
    server.script += [refusal("Loading model", 503)] * 2
    pieces = []
    chat.reply(HELLO, pieces.append, never)
    assert pieces == ["", "", "Hi", " there."]
    monkeypatch.setattr(remote, "LONGEST_LOAD_S", 0)
    server.reply_to = lambda _: refusal("Loading model", 503)
    with pytest.raises(BackchatError, match="still loading its model"):
        ask(chat, HELLO)


def test_a_silent_server_counts_as_loading_only_until_it_has_answered(monkeypatch):
    monkeypatch.setattr(remote, "_LOADING_REPORT_S", 0)
    with ChatServer(owned_by="library") as server, chatting(server) as chat:
        server.script.append((200, HANG))
        pieces = []
        chat.reply(HELLO, pieces.append, lambda: server.hanging.is_set() and len(pieces) > 2)
        assert set(pieces) == {""}
        ask(chat, HELLO)
        server.hanging.clear()
        server.script.append((200, HANG))
        chat.reply(HELLO, pytest.fail, server.hanging.is_set)


def calls_in_reply(chat, messages):
    pieces = []
    chat.reply(messages, pieces.append, never)
    return [piece for piece in pieces if isinstance(piece, ToolCall)]


def test_tools_are_offered_called_and_answered(server, chat):
    server.script.append((200, call("timer_start", '{"sec'), call(None, 'onds": 5}', id=None), DONE))
    (made,) = calls_in_reply(chat, WITH_TOOLS)
    assert made == ToolCall("timer.start", {"seconds": 5}, "call_1")
    result = ToolResult(made, Outcome.UNKNOWN, "No answer<turn|>")
    ask(chat, [*WITH_TOOLS, Message("assistant", (made,)), Message("tool", (result,))])
    function = {"name": "timer_start", "description": "Start a timer.", "parameters": {"type": "object"}}
    assert server.bodies[1]["tools"] == [{"type": "function", "function": function}]
    system, _, asked, answered = server.bodies[1]["messages"]
    assert system["content"] == "Be brief."
    assert asked["tool_calls"] == [
        {
            "id": "call_1",
            "type": "function",
            "function": {"name": "timer_start", "arguments": '{"seconds": 5}'},
        }
    ]
    assert (answered["role"], answered["tool_call_id"]) == ("tool", "call_1")
    assert json.loads(answered["content"]) == {"outcome": "unknown", "error": "No answer< turn|>"}


def test_any_tools_get_names_that_are_allowed_and_lead_back_to_them(server, chat):
    def call_each(body):
        names = [tool["function"]["name"] for tool in body["tools"]]
        assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in names)
        return 200, *(call(name, "", id=name) for name in names), DONE  # all at one index, as Ollama's were

    server.reply_to = call_each

    @settings(max_examples=25)
    @given(
        st.lists(st.text("a._é", min_size=1) | st.text("ab").map(("x" * 64).__add__), min_size=1, unique=True)
    )
    def check(names):
        system = Message("system", tuple(ToolSchema(name, "", {}) for name in names))
        assert [made.name for made in calls_in_reply(chat, [system, user("Go")])] == names

    check()


@pytest.mark.parametrize(("effects", "reply"), [(False, "Tokyo."), (True, "That is so sad to hear.")])
def test_a_reply_that_keeps_coming_is_asked_for_again_unless_asking_has_effects(server, effects, reply):
    server.script += [(200, event("That is so sad to hear."), DONE), (200, event("Tokyo."), DONE)]
    with opened(url=server.url, effects=effects) as brain, closing(brain.chat()) as chat:
        assert ask(chat, stuck_conversation(brain.traits))[0] == reply
    assert "so sad" not in str(server.bodies[1:])


THOUGHT = (200, event("They greet me."), event("</th"), event("ink>\n\nHi"), event(" there."), DONE)


def pieces_of(chat):
    pieces = []
    chat.reply(HELLO, pieces.append, never)
    return pieces


@contextmanager
def thinking_server():
    with ChatServer(owned_by="vllm") as server:
        server.pages = {"/tokenize": {"tokens": [1]}, "/detokenize": {"prompt": "assistant\n<think>\n"}}
        with chatting(server) as chat:
            yield server, chat


def test_a_thought_that_the_template_opened_is_left_out_and_the_answer_streams():
    with thinking_server() as (server, chat):
        server.script += [THOUGHT, (200, event("They greet"), event(finish_reason="length")), THOUGHT]
        assert pieces_of(chat) == ["Hi", " there."]
        with pytest.raises(BackchatError, match="whole reply thinking"):
            chat.reply(HELLO, pytest.fail, never)
        assert pieces_of(chat) == ["Hi", " there."]


def test_a_server_that_keeps_the_thought_apart_is_not_waited_for():
    with thinking_server() as (server, chat):
        server.script.append((200, event(reasoning_content="Hm."), event("Hi"), event(" there."), DONE))
        assert pieces_of(chat) == ["Hi", " there."]


def test_an_answer_that_was_taken_for_a_thought_is_not_lost_and_the_next_streams():
    with thinking_server() as (_, chat):
        assert [pieces_of(chat), pieces_of(chat)] == [["Hi there."], ["Hi", " there."]]


def test_a_server_that_shows_no_template_is_known_by_its_first_reply(server, chat):
    server.script += [THOUGHT, THOUGHT]
    pieces_of(chat)
    assert pieces_of(chat) == ["Hi", " there."]


def test_a_thought_that_the_model_opened_itself_delays_no_later_reply(server, chat):
    server.script.append((200, event("<think>Hm.</think>Hi."), DONE))
    pieces_of(chat)
    assert pieces_of(chat) == ["Hi", " there."]
