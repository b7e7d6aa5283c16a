"""The Python API, as a program uses it."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import wait
from contextlib import aclosing
from pathlib import Path

import pytest

from backchat import api
from backchat.audio.files import write_wav
from backchat.conversation import observers
from backchat.devices.simulated import SimulatedDevice, in_blocks
from backchat.session import events
from backchat.session.inputs import ReplaceHistory, Respond
from tests.session.scene import STORY, Scene, ScriptedBrain, variant
from tests.speech import say, spoken

ROOT = Path(__file__).parents[2]


def room(*items, realtime=False):
    return SimulatedDevice("room", in_blocks(spoken(0.2, *items)), realtime=realtime, always_awake=True)


def texts(messages):
    return ["".join(message.parts) for message in messages]


def test_text_and_announcements_can_be_given_before_it_runs(engines):
    brain = ScriptedBrain("Paris.")
    conversation = api.Conversation(variant(engines, brain), room())
    greeting = conversation.say("Welcome to the museum.")
    answer = conversation.send_text("What is the capital of France?")
    conversation.run()
    assert (greeting.result().heard, greeting.result().said) == (None, "Welcome to the museum.")
    assert (answer.result().heard, answer.result().said) == ("What is the capital of France?", "Paris.")
    assert len(greeting.result().played) and greeting.result().exchange_id != answer.result().exchange_id
    assert "Welcome to the museum." in texts(brain.asked[-1])
    assert [message.role for message in brain.asked[-1]] == ["system", "user", "assistant", "user"]
    late = conversation.say("Too late.")
    assert late.cancelled() and wait([late], timeout=0).done


def test_a_goodbye_is_said_before_it_stops(engines):
    conversation = api.Conversation(variant(engines, ScriptedBrain()), room(600.0))
    goodbye = conversation.say("Goodbye.")
    conversation.stop(after_reply=True)
    conversation.run()
    assert (goodbye.result().said, goodbye.result().interrupted) == ("Goodbye.", False)


def test_an_announcement_waits_for_the_floor_and_can_be_interrupted(engines):
    def announce(event):
        if event == api.PhaseChanged(api.Phase.LISTENING) and not scene.all(api.Start):
            threading.Thread(target=scene.conversation.say, args=[STORY]).start()

    scene = Scene(engines, "Very well.")
    scene.run(
        "How are you today?", scene.until(api.Start, 2), 1.0, "Tell me something else.", observers=[announce]
    )
    reports = [(report.origin.value, report.interrupted) for report in scene.all(api.TurnReport)]
    assert reports == [("spoken", False), ("announced", True), ("spoken", False)]


def test_a_conversation_has_its_own_prompt_history_and_speed(engines):
    history = [api.Message("user", ("I am Ada.",)), api.Message("assistant", ("Hello Ada.",))]
    options = api.ConversationOptions(prompt="You sell tickets.", history=history, speed=1.5)
    fast, usual = Scene(engines, STORY, options=options), Scene(engines, STORY)
    for scene in (fast, usual):
        scene.run(scene.typed("Tell me a story."))
    assert texts(fast.brain.asked[-1])[:3] == ["You sell tickets.", "I am Ada.", "Hello Ada."]
    assert "tickets" not in str(usual.brain.asked)
    assert len(fast.completed[0].played) < 0.85 * len(usual.completed[0].played)


def test_a_conversation_has_its_own_language(engines):
    scene = Scene(engines, options=api.ConversationOptions(lang="de", speaks=False))
    scene.run(scene.typed("Erzähl mir einen Witz."))
    assert "German" in texts(scene.brain.asked[-1])[0]


@pytest.mark.parametrize(
    "options", [{"voice": "nobody"}, {"speed": 90}, {"prompt": "word " * 9000}, {"lang": "xx"}]
)
def test_bad_options_are_refused_at_once(engines, options):
    with pytest.raises(api.BackchatError):
        api.Conversation(
            variant(engines, ScriptedBrain()), room(), options=api.ConversationOptions(**options)
        )


def test_words_come_as_events_while_the_user_talks(engines):
    scene = Scene(engines, asr_commit=500).run(
        "Yesterday I walked all the way to the station with my brother."
    )
    first = scene.all(api.PartialTranscript)[0].s
    assert first.startswith("Yes") and "brother" not in first


def test_a_conversation_that_only_listens_answers_when_it_is_asked_to(engines):
    def respond():
        scene.conversation.submit(ReplaceHistory([api.Message("user", (scene.heard[0],))]))
        scene.conversation.submit(Respond())
        yield from ()

    scene = Scene(engines, options=api.ConversationOptions(answers=False))
    scene.run("Who painted the Mona Lisa?", scene.until(api.Heard), 1.0, respond())
    assert scene.times(api.Start)[0] > scene.times(api.Heard)[0] + 0.9
    assert len(scene.brain.asked) == 1 and "painted" in texts(scene.brain.asked[0])[-1]


@pytest.mark.parametrize("realtime", [False, True])
def test_an_observer_that_raises_or_hangs_does_not_end_the_call(engines, monkeypatch, caplog, realtime):
    monkeypatch.setattr(observers, "_PATIENCE_S", 0.5)
    over = threading.Event()
    watchers = [lambda _: 1 / 0, lambda _: realtime and over.wait()]
    conversation = api.Conversation(
        variant(engines, ScriptedBrain("Yes.")), room(realtime=realtime), watchers
    )
    reports = [conversation.send_text("Tell me about owls.") for _ in range(2)]
    conversation.run()
    over.set()
    assert [report.result().said for report in reports] == ["Yes.", "Yes."]
    assert caplog.text.count("ZeroDivisionError") == 1


def test_the_asyncio_form(engines):
    async def main():
        conversation = api.Conversation(variant(engines, ScriptedBrain("Yes.")), room(600.0, realtime=True))
        report = asyncio.wrap_future(conversation.send_text("Tell me about owls."))
        async with aclosing(conversation.events()) as stream:
            async for event in stream:
                if isinstance(event, api.TurnReport):
                    break
        return event.said, (await report).said

    assert asyncio.run(main()) == ("Yes.", "Yes.")


def test_every_event_type_is_exported():
    kinds = {*events.Event.__args__, *events.ExchangeEvent.__subclasses__()} - {events.ExchangeEvent}
    assert {kind.__name__ for kind in kinds} <= set(api.__all__)


def test_two_engines_in_one_process_exit_cleanly():
    program = """
from backchat import api
from backchat.devices.simulated import SimulatedDevice
for _ in range(2):
    engines = api.Engines(api.Settings(profile="tiny"))  # and never closed
    device = SimulatedDevice("none", (_ for _ in ()), realtime=False, always_awake=True)
    conversation = api.Conversation(engines, device)
    conversation.send_text("What is the capital of France?")
    conversation.run()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_kiosk_greets_answers_and_acts(tmp_path):
    write_wav(clip := tmp_path / "one.wav", 16_000, spoken(6.0, say("I would like a ticket please.")))
    example = ROOT / "examples" / "kiosk.py"
    done = subprocess.run([sys.executable, example, clip], capture_output=True, text=True)
    lines = done.stdout.splitlines()
    assert "Welcome" in lines[0] and lines.count("[printing ticket 1]") == 1 and "number 1" in lines[-1], done
    assert len(example.read_text().splitlines()) < 40
