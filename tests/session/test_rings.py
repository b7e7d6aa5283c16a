"""Rings in a conversation: over a reply that waits, and after an empty room."""

import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from backchat.brain.brain import ToolCall, ToolSchema
from backchat.devices.stdin import stdin_device
from backchat.errors import BackchatError
from backchat.session.events import Dismissed, Text, TurnReport
from backchat.session.inputs import CancelReply, Stop
from backchat.session.options import ConversationOptions
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Alarm, Entries, Errand, StoredCall, Timer
from backchat.tools.tool import Effects, Tool
from tests.session.scene import Scene

pytestmark = pytest.mark.slow

TEA = Timer(id="a", label="tea", seconds=60, ends_at=0)
PLANTS = Alarm(id="b", kind="reminder", label="water the plants", at=time.time() - 3600)


@pytest.fixture
def schedule(engines, monkeypatch):
    schedule = Schedule.open()
    monkeypatch.setattr("backchat.assistant.Schedule", SimpleNamespace(open=lambda _: schedule))
    return schedule


def ring_now(schedule):
    timer = Timer(id=TEA.id, label=TEA.label, seconds=60, ends_at=time.time())
    schedule.change(lambda _: Entries((timer,)))


def said(scene):
    return "".join(text.s for text in scene.all(Text))


def until_said(scene, words):
    deadline = scene.now + 25
    while words not in said(scene):
        assert scene.now < deadline, said(scene)
        yield from scene.say(0.1)


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_ring_is_spoken_while_a_tool_runs_and_the_outcome_is_still_told(engines, schedule, is_cut):
    may_end = threading.Event()

    def feed(_):
        ring_now(schedule)
        may_end.wait(60)
        return "fed"

    def reply(on_text):
        on_text("The cat is fed." if scene.brain.asked[-1][-1].role == "tool" else ToolCall("feed", {}))

    def script():
        scene.conversation.send_text("Who wrote Emma?")
        yield from until_said(scene, "tea timer is done")
        schedule.dismiss()
        if is_cut:
            scene.conversation.submit(CancelReply(keep_heard=True))
            yield from scene.until(TurnReport)
        may_end.set()
        yield from until_said(scene, "earlier request is done" if is_cut else "The cat is fed")

    tool = Tool(ToolSchema("feed", "Feed a pet.", {"type": "object"}), feed, Effects.ALLOWED)
    scene = Scene(engines, reply, realtime=True, options=ConversationOptions(tools=[tool], skills=False))
    scene.brain.traits = replace(scene.brain.traits, calls_tools=True)
    scene.run(script())


def test_a_ring_chimes_while_the_brain_is_slow_and_its_words_follow(engines, schedule):
    may_answer = threading.Event()

    def reply(on_text):
        ring_now(schedule)
        may_answer.wait(60)
        on_text("Jane Austen.")

    def script():
        scene.conversation.send_text("Who wrote Emma?")
        while not len(scene.sounding):
            yield from scene.say(0.1)
        assert not said(scene)
        may_answer.set()
        yield from until_said(scene, "tea timer")

    scene = Scene(engines, reply, realtime=True, llm_stall=60, skills_off=True)
    scene.run(script())
    assert said(scene).startswith("Jane Austen.")


def test_a_missed_reminder_is_told_once_and_only_when_someone_has_spoken(engines, schedule):
    schedule.change(lambda _: Entries(missed_alarms=(PLANTS,)))
    scene = Scene(engines, skills_off=True)
    scene.run(2.0, scene.typed("Hello."), scene.until(TurnReport, 2), scene.typed("Hello."), 1.0)
    first, told, last = (report.said for report in scene.all(TurnReport))
    assert first == last == "Very well."
    assert "You missed your reminder" in told and "water the plants" in told
    assert not schedule.entries.missed


@pytest.mark.parametrize("words", ["Stop.", "What is the capital of France?"])
def test_news_that_is_talked_over_is_told_again_unless_it_was_stopped(engines, schedule, words):
    schedule.change(lambda _: Entries(missed_alarms=(PLANTS,)))
    scene = Scene(engines, skills_off=True)
    ending = scene.until(Dismissed) if words == "Stop." else scene.until(TurnReport, 4)
    scene.run(scene.typed("Hello."), until_said(scene, "You missed"), 0.5, words, ending, 1.0)
    assert said(scene).count("You missed") == (1 if words == "Stop." else 2)
    assert not schedule.entries.missed


def test_a_pipe_does_not_get_the_rooms_reminders(engines):
    room = engines.household.rooms.own.schedule
    due = Entries(alarms=(PLANTS,))
    room.change(lambda _: due)
    try:
        events = []
        with open("/dev/zero", "rb") as silence:  # noqa: PTH123
            device = stdin_device(silence.fileno(), realtime=False)
            session = engines.open_session(device, ConversationOptions(skills=True), events.append)
            stop = threading.Timer(1, session.submit, [Stop()])
            stop.start()
            session.run()
        assert (room.ringing, room.entries) == (False, due)
    finally:
        room.change(lambda _: Entries())


def test_errands_run_in_order_with_no_ring_and_a_failure_is_announced(engines, schedule):
    fed = []

    def feed(arguments):
        fed.append(arguments["pet"])
        if arguments["pet"] == "fish":
            raise BackchatError("The feeder is jammed.")
        return "Fed."

    def errand(pet, late_s):
        call = StoredCall("feed", f'{{"pet": "{pet}"}}')
        return Errand(id=pet, summary=f"Feed the {pet}", calls=(call,), at=time.time() - late_s)

    schedule.change(lambda _: Entries(errands=(errand("fish", 1), errand("cat", 2), errand("dog", 3600))))
    tool = Tool(ToolSchema("feed", "Feed a pet.", {"type": "object"}), feed, Effects.ALLOWED)
    scene = Scene(engines, options=ConversationOptions(tools=[tool], skills=False))
    scene.run(until_said(scene, "jammed"))
    assert said(scene) == "I was going to feed the fish. The feeder is jammed."
    assert fed == ["cat", "fish"]
    assert [entry.id for entry in schedule.entries.missed] == ["dog"]
