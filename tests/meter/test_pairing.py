"""Conversations as lists of (start, end) in seconds."""

import pytest

from backchat.meter.options import Options
from backchat.meter.result import build_result
from backchat.meter.timeline import DeviceInfo, Discontinuity, Event, Span, Timeline


def result_of(user, bot, options=None, **more):
    timeline = Timeline("test", duration_s=max(end for _, end in user + bot) + 1, **more)
    timeline.user.blocks, timeline.bot.blocks = [Span(*s) for s in user], [Span(*s) for s in bot]
    return build_result(timeline, options or Options())


CASES = {
    "a plain turn": ([(0, 1)], [(1.5, 3)], [(500, [])]),
    "the user's pause is not the end": ([(0, 1), (1.6, 2)], [(2.3, 4)], [(300, [])]),
    "a sentence pause is no new turn": ([(0, 1)], [(1.5, 3), (3.9, 5)], [(500, [])]),
    "a longer one is flagged": ([(0, 1)], [(1.5, 3), (4.2, 5)], [(500, []), (None, ["self_continuation"])]),
    "a greeting": ([(3, 4)], [(0, 2), (4.4, 6)], [(None, ["greeting"]), (400, [])]),
    "a quick yes between two replies": ([(0, 1), (3.1, 3.4)], [(1.5, 3), (3.7, 5)], [(500, []), (300, [])]),
    "a barge-in": ([(0, 1), (3, 4.5)], [(1.5, 3.3), (5, 6)], [(500, []), (500, ["barge_in"])]),
    "double talk": ([(0, 2)], [(1.5, 3)], [(None, ["double_talk", "cut_off"])]),
    "a reply into a pause": (
        [(0, 1), (1.6, 3)],
        [(1.4, 1.9), (3.5, 5)],
        [(400, ["cut_off"]), (500, ["after_cut_off"])],
    ),
    "a new question after a cut-off": (
        [(0, 3), (10, 13)],
        [(2.5, 6), (13.6, 16)],
        [(None, ["double_talk", "cut_off"]), (600, [])],
    ),
    "one that follows at once on the reply's end": (
        [(0, 3), (4.6, 6)],
        [(2.5, 4.3), (6.6, 8)],
        [(None, ["double_talk", "cut_off"]), (600, [])],
    ),
    "talking on through a cut-off": (
        [(0, 3), (3.8, 6)],
        [(2.5, 2.9), (6.6, 8)],
        [(None, ["double_talk", "cut_off"]), (600, ["after_cut_off"])],
    ),
    "a question left alone": ([(0, 1), (9, 10)], [(10.5, 12)], [(None, ["unanswered"]), (500, [])]),
    "a request that stops the bot and gets no answer": (
        [(0, 1), (3, 7), (11, 12)],
        [(1.5, 3.4), (12.5, 14)],
        [(500, []), (None, ["unanswered"]), (500, [])],
    ),
    "a word that stops the bot asks for none": (
        [(0, 1), (3, 3.4), (11, 12)],
        [(1.5, 3.6), (12.5, 14)],
        [(500, []), (500, [])],
    ),
    "a request that is talked through and answered late": (
        [(0, 1), (3, 5)],
        [(1.5, 10), (13.5, 15)],
        [(500, []), (8500, ["barge_in"])],
    ),
    "a request that is talked through and never answered": (
        [(0, 1), (3, 5), (14, 15)],
        [(1.5, 10), (15.5, 17)],
        [(500, []), (None, ["unanswered"]), (500, [])],
    ),
    "a nod is no request": (
        [(0, 1), (3, 3.4)],
        [(1.5, 10), (13.5, 15)],
        [(500, []), (None, ["self_continuation"])],
    ),
    "a cut-off that stops and never comes back": (
        [(0, 6), (12, 13)],
        [(2, 2.5), (13.5, 15)],
        [(None, ["double_talk", "cut_off"]), (None, ["after_cut_off", "unanswered"]), (500, [])],
    ),
    "asking three times": (
        [(0, 1), (5, 6), (10, 11)],
        [(11.6, 13)],
        [(None, ["unanswered"]), (None, ["unanswered"]), (600, [])],
    ),
    "asking three times with less patience": (
        [(0, 1.5), (4, 5.5), (8, 9.5)],
        [(10.1, 13)],
        [(600, ["spoke_again"])],
    ),
    "a filler": ([(0, 1)], [(1.2, 1.5), (2.2, 4)], [(200, ["filler"])]),
    "a short answer is no filler": ([(0, 1)], [(1.2, 1.5)], [(200, [])]),
}


@pytest.mark.parametrize(("user", "bot", "expected"), CASES.values(), ids=CASES)
def test_turns(user, bot, expected):
    assert [(turn["latency_ms"], turn["flags"]) for turn in result_of(user, bot)["turns"]] == expected


def test_a_cut_off_is_one_turn_and_its_quick_reply_buys_no_latency():
    summary = result_of(*CASES["a reply into a pause"][:2])["summary"]
    assert (summary["user_turns"], summary["cut_off_share"], summary["latency_ms"]["p50"]) == (1, 1, 500)


def test_five_cut_offs_in_ten_questions_are_half():
    user = [(10 * i, 10 * i + 3) for i in range(10)]
    bot = [(10 * i + (3.6 if i % 2 else 2.5), 10 * i + 6) for i in range(10)]
    summary = result_of(user, bot)["summary"]
    assert (summary["cut_off"], summary["user_turns"], summary["measured"]) == (5, 10, 5)


def test_sustained_speech_is_timed_after_a_filler():
    assert result_of(*CASES["a filler"][:2])["turns"][0]["sustained_ms"] == 1200


def test_the_merge_gap_can_be_changed():
    assert (
        len(result_of(*CASES["a sentence pause is no new turn"][:2], Options(merge_gap_s=0.5))["turns"]) == 2
    )


def test_interruptions_have_their_time_to_silence():
    result = result_of([(0, 1), (3, 4.5), (6, 6.3)], [(1.5, 3.3), (5, 10)])
    found = [(each["stop_ms"], each["flags"]) for each in result["interruptions"]]
    assert found == [(300, []), (4000, ["talked_through"])]


def test_a_question_left_alone_is_unanswered():
    assert result_of([(0, 1), (9, 10)], [(10.5, 12)])["summary"]["unanswered"] == 1


@pytest.mark.parametrize(
    ("case", "longest_ms", "passed"),
    [
        ("a plain turn", 500, True),
        ("a filler", 1200, False),
        ("asking three times with less patience", 8600, False),
        ("a request that is talked through and answered late", 8500, False),
        ("a request that stops the bot and gets no answer", None, False),
    ],
)
def test_a_gate_sees_every_wait(case, longest_ms, passed):
    [gate] = result_of(*CASES[case][:2], Options(max_wait_ms=1000))["gates"]
    assert (gate["value"], gate["passed"]) == (longest_ms, passed)


@pytest.mark.parametrize(("last_s", "unanswered"), [(0.6, 0), (4, 1)])
def test_hanging_up_after_a_request_is_a_wait_and_after_a_goodbye_is_not(last_s, unanswered):
    timeline = Timeline("test", duration_s=5 + last_s + 4)
    timeline.user.blocks, timeline.bot.blocks = [Span(0, 1), Span(5, 5 + last_s)], [Span(1.5, 4)]
    assert build_result(timeline, Options())["summary"]["unanswered"] == unanswered


def test_the_distribution():
    user = [(10 * i, 10 * i + 1) for i in range(101)]
    summary = result_of(user, [(end + 0.1 + i / 100, end + 3) for i, (_, end) in enumerate(user)])["summary"]
    expected = {
        "n": 101,
        "mean": 600,
        "p50": 600,
        "p90": 1000,
        "p95": 1050,
        "p99": 1090,
        "min": 100,
        "max": 1100,
    }
    assert summary["latency_ms"] == expected
    assert summary["histogram"] == {"start_ms": 100, "bin_ms": 50, "counts": [5] * 20 + [1]}


def test_events_give_deltas_and_never_the_headline():
    moments = {1.3: "user_stopped_speaking", 1.45: "bot-started-speaking", 3.1: "user_started_speaking"}
    events = [Event(at_s, name, "", {}) for at_s, name in moments.items()]
    result = result_of(*CASES["a barge-in"][:2], events=events)
    found = [(turn["latency_ms"], turn["vad_delta_ms"], turn["playout_delta_ms"]) for turn in result["turns"]]
    assert found == [(500, 300, 50), (500, None, None)]
    assert result["interruptions"][0]["noticed_ms"] == 100


def test_a_turn_across_a_discontinuity_is_kept_flagged_and_not_counted():
    result = result_of(*CASES["a plain turn"][:2], discontinuities=[Discontinuity(1.1, 1.2, "test")])
    assert (result["turns"][0]["latency_ms"], result["turns"][0]["flags"]) == (500, ["discontinuity"])
    assert result["summary"]["latency_ms"] is None


def test_devices_add_a_perceived_latency_and_bluetooth_a_warning():
    devices = {"mic": DeviceInfo("USB", 12.0), "system": DeviceInfo("Buds", 150.0, bluetooth=True)}
    result = result_of(*CASES["a plain turn"][:2], devices=devices)
    assert (result["turns"][0]["latency_ms"], result["turns"][0]["perceived_ms"]) == (500, 662)
    assert "Buds is Bluetooth" in result["warnings"][0]
