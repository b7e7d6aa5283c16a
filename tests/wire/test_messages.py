import json
from dataclasses import asdict

from hypothesis import given
from hypothesis import strategies as st

from backchat.wire import live, rtvi

KEYS = st.sampled_from(["t", "type", "name", "source", "meta", "label", "data"])
SCALARS = st.none() | st.floats() | st.integers() | st.text() | st.sampled_from(["event", "cancel", "\ud800"])
VALUES = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(KEYS, SCALARS, max_size=2)
JSON = st.dictionaries(KEYS, VALUES) | VALUES


@given(st.one_of(*map(st.builds, live.Event.__subclasses__())))
def test_every_live_event_is_one_ascii_line_that_reads_back(event):
    line = event.encode()
    assert line.isascii() and len(line.splitlines()) == 1
    assert json.loads(line) == json.loads(json.dumps({"t": event.t, **asdict(event)}))


@given(JSON, st.text())
def test_only_the_cancel_verb_cancels(value, junk):
    assert live.is_cancel(json.dumps(value)) == (isinstance(value, dict) and value.get("t") == "cancel")
    assert live.is_cancel(json.dumps({"junk": junk, "t": "cancel"}))
    assert not live.is_cancel(junk + "{") and not live.is_cancel("9" * 5000)


@given(JSON.map(json.dumps) | st.binary() | st.text())
def test_any_rtvi_message_is_dropped_or_can_be_saved_and_sent_on(data):
    if message := rtvi.decode(data):
        json.dumps(asdict(message), ensure_ascii=False, allow_nan=False).encode()
        assert rtvi.decode(rtvi.encode(message)) == message
        assert rtvi.category(message.name) in rtvi.CATEGORIES
