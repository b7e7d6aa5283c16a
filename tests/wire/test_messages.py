import json
from dataclasses import asdict

from hypothesis import given
from hypothesis import strategies as st

from backchat.servers.live.codec import frame_of
from backchat.session.events import Heard, Start, Text
from backchat.wire import live, rtvi

KEYS = st.sampled_from(["t", "type", "name", "source", "meta", "label", "data"])
SCALARS = st.none() | st.floats() | st.integers() | st.text() | st.sampled_from(["event", "cancel", "\ud800"])
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(KEYS, SCALARS, max_size=2)
JSON = st.dictionaries(KEYS, VALUES) | VALUES


@given(st.sampled_from([Heard, Text, Start]), st.text())
def test_a_live_event_is_one_ascii_line_that_reads_back(kind, text):
    line = frame_of(kind(text))
    assert line.isascii() and len(line.splitlines()) == 1
    assert list(json.loads(line).values())[1:] == [text]


@given(JSON, st.text())
def test_only_the_cancel_verb_cancels(value, junk):
    is_cancel = isinstance(value, dict) and value.get("t") == "cancel"
    assert (getattr(live.asked_in(json.dumps(value)), "verb", None) is live.Verb.CANCEL) == is_cancel
    assert live.asked_in(json.dumps({"junk": junk, "t": "hold"})).verb is live.Verb.HOLD
    assert not live.asked_in(junk + "{") and not live.asked_in("9" * 5000)


@given(JSON.map(json.dumps) | st.binary() | st.text())
def test_any_rtvi_message_is_dropped_or_can_be_saved_and_sent_on(data):
    if message := rtvi.decode(data):
        json.dumps(asdict(message), ensure_ascii=False, allow_nan=False).encode()
        assert rtvi.decode(rtvi.encode(message)) == message
        assert rtvi.category(message.name) in rtvi.CATEGORIES
