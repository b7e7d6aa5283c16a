"""Spoken conversations with native ears and MTP: the real llama.cpp on random weights, the real rest.

The clock stops while a job runs, so the moment of each request is exact and its cost is counted in tokens.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import takewhile

import numpy as np
import pytest

from backchat.assistant import Engines
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES
from backchat.brain.brain import Speech
from backchat.brain.llama.embedded import EmbeddedChat
from backchat.brain.llama.slot import Slot
from backchat.conversation.conversation import Conversation
from backchat.devices.device import CancelRequested
from backchat.devices.simulated import BLOCK_S, SimulatedDevice, in_blocks
from backchat.hearing.request import Attention
from backchat.session.events import Heard, PhaseChanged, TurnReport
from backchat.session.utterance import Utterance
from backchat.settings import Settings
from backchat.settings.brain import Llm, Mtp
from backchat.settings.hearing import Asr, Kwd, Vad
from backchat.settings.turns import Brg, Nod
from backchat.turns.phases import Phase
from tests.speech import quiet, spoken
from tests.tiny_gemma import write_tiny_gemma

pytestmark = pytest.mark.slow

LONG_TURN = (
    *("Last summer we walked along the coast for three whole weeks and", 0.2),
    *("every evening we looked for a quiet harbour with a bakery and", 0.2),
    *("now my brother wants to do the same thing in the mountains and", 0.2),
    "so which month would be the best one for a journey like that?",
)
WORDS_SAID = re.compile("summer|harbour|brother|mountains|journey|lighthouse|bridges|island|penguins", re.I)
REPLY = "One, two, three, four, five, six."
TOKENS_PER_S = 25
MARKER_TOKENS = 15  # around a sound, and from the end of the user's turn to the start of the model's


@dataclass
class Call:
    """The caller's side, and everything that the assistant and its brain did meanwhile."""

    now_s: float = 0
    phase: Phase = Phase.WAITING
    events: list = field(default_factory=list)
    computed: list = field(default_factory=list)  # (moment, statistics) of each request to llama.cpp
    asked: list = field(default_factory=list)  # (moment, messages) of each reply, drafts included

    @property
    def reports(self):
        return [event for event in self.events if isinstance(event, TurnReport)]

    def observe(self, event):
        self.events.append(event)
        if isinstance(event, PhaseChanged):
            self.phase = event.phase

    def say(self, *items):
        for block in in_blocks(spoken(*items)):
            self.now_s += BLOCK_S
            yield block

    def wait_for(self, phase):
        for _ in takewhile(lambda _: self.phase is not phase, range(1000)):
            yield from self.say(quiet(BLOCK_S))
        assert self.phase is phase

    def question(self, report):
        """The messages that were answered."""
        return [messages for moment, messages in self.asked if moment <= report.closed_s + BLOCK_S][-1]

    def requests_between(self, start_s, end_s):
        return [stats for moment, stats in self.computed if start_s <= moment <= end_s + BLOCK_S]


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    gemma = write_tiny_gemma(tmp_path_factory.mktemp("gemma"))
    settings = Settings(
        llm=Llm(model=gemma.model, mmproj=gemma.audio_projector, temp=0.0, threads=1),
        mtp=Mtp(model=gemma.head),
        asr=Asr(commit_ms=1500),
        vad=Vad(debug=True),
        kwd=Kwd(debug=True),
        brg=Brg(debug=True),
        nod=Nod(off=True),
    )
    with Engines(settings) as engines:
        # Left free, random weights may write nothing that can be said.
        engines.brain.reply_options["grammar"] = f'root ::= "{REPLY}"'
        yield engines


def converse(engines, script):
    call, complete, reply = Call(), Slot.complete, EmbeddedChat.reply

    def counted(*arguments):
        stats = complete(*arguments)
        call.computed.append((call.now_s, stats))
        return stats

    def noted(chat, messages, *arguments):
        call.asked.append((call.now_s, messages))
        return reply(chat, messages, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Slot, "complete", counted)
        patch.setattr(EmbeddedChat, "reply", noted)
        device = SimulatedDevice("test", script(call), realtime=False, always_awake=True)
        Conversation(engines, device, [call.observe]).run()
    return call


def sounds_s(message):
    return [len(part.audio) / HEARING_RATE for part in message.parts if isinstance(part, Speech)]


@pytest.fixture(scope="module")
def call(native):
    """A long turn, an interruption of its reply, then a turn in two halves, whose reply is stopped."""

    def script(call):
        yield from call.say(0.5, *LONG_TURN)
        yield from call.wait_for(Phase.REPLYING)
        yield from call.say(1.6, "How tall is that lighthouse?")
        yield from call.wait_for(Phase.WAITING)
        yield from call.say(0.3, "How many bridges are there?")
        yield from call.wait_for(Phase.REPLYING)
        yield from call.say(0.1, "On the island.")
        yield from call.wait_for(Phase.REPLYING)
        yield from call.say(1.6, "Stop.")
        yield from call.wait_for(Phase.WAITING)

    return converse(native, script)


def test_every_turn_is_answered_aloud_with_mtp(call):
    assert [report.interrupted for report in call.reports] == [True, False, True, True]
    assert not any(report.failed for report in call.reports)
    assert call.reports[1].said == REPLY
    assert np.abs(call.reports[1].played).max() > 0.05
    assert call.reports[1].stats.drafted_tokens > 0


def test_after_a_twelve_second_turn_only_the_last_piece_is_computed(call):
    report = call.reports[0]
    *earlier_s, last_s = sounds_s(call.question(report)[-1])
    assert report.speech_end_s - report.speech_start_s >= 12
    assert len(earlier_s) >= 2 and min(*earlier_s, last_s) >= 3
    # The reply may have been drafted just before the last consonant's release.
    requests = call.requests_between(report.speech_end_s - 0.3, report.closed_s)
    assert report.stats in requests
    for stats in requests:
        assert stats.prompt_tokens <= last_s * TOKENS_PER_S + MARKER_TOKENS
        assert stats.cached_tokens >= report.stats.cached_tokens > sum(earlier_s) * TOKENS_PER_S


def test_the_turn_after_an_interruption_encodes_nothing_earlier(call):
    first, second = call.reports[:2]
    _, question, heard, interruption = call.question(second)
    assert question == call.question(first)[-1]
    assert heard.parts[0].startswith("One,") and "six" not in heard.parts[0]
    assert "(interrupting) " in interruption.parts[0]
    least_cached = min(stats.cached_tokens for stats in call.requests_between(first.ended_s, second.closed_s))
    assert least_cached >= first.stats.cached_tokens + first.stats.prompt_tokens


def test_two_halves_are_one_clip_and_the_first_reply_is_forgotten(call):
    half, whole = (call.question(report) for report in call.reports[2:])
    assert whole[:-1] == half[:-1]
    ((half_s,), (whole_s,)) = sounds_s(half[-1]), sounds_s(whole[-1])
    assert whole_s > half_s + 0.8


def test_no_transcript_is_shown_or_sent(call):
    assert [report.heard for report in call.reports] == [None] * 4
    assert not any(isinstance(event, Heard) for event in call.events)
    assert not WORDS_SAID.search(repr([call.events, call.asked]))


def test_in_whole_mode_a_long_turn_is_one_clip(native, monkeypatch):
    whole = replace(native.settings, llm=replace(native.settings.llm, whole=True), asr=Asr(commit_ms=10_000))
    monkeypatch.setattr(native, "settings", whole)

    def script(call):
        yield from call.say(0.5, *LONG_TURN[-3:])
        yield from call.wait_for(Phase.REPLYING)
        yield CancelRequested()

    call = converse(native, script)
    (clip_s,) = sounds_s(call.question(*call.reports)[-1])
    assert clip_s > 6


@pytest.mark.parametrize(
    ("pauses_s", "length_s", "pieces_s"),
    [
        ([1, 2.5], 7, [7]),  # too early to cut at
        ([4], 6, [6]),  # the last would be too short
        ([4, 5, 8, 11], 12, [4, 4, 4]),
        ([], 40, [27, 13]),  # the encoder takes no more than 30 s
    ],
)
def test_pieces_are_cut_at_pauses_and_are_the_whole_sound(pauses_s, length_s, pieces_s):
    audio = np.arange(length_s * HEARING_RATE, dtype=np.float32)
    utterance, quiet_samples = Utterance(0, None, Attention.AWAKE), 0
    for hop in audio.reshape(-1, HOP_SAMPLES):
        is_speech = all(abs(hop[0] / HEARING_RATE - middle_s) > 0.1 for middle_s in pauses_s)
        if is_speech:
            utterance.paused(quiet_samples)
        utterance.append(hop, hop)
        quiet_samples = 0 if is_speech else quiet_samples + HOP_SAMPLES
    utterance.transcribed("", len(audio))
    pieces = [piece.audio for piece in utterance.speech()]
    assert [len(piece) / HEARING_RATE for piece in pieces] == pytest.approx(pieces_s, abs=0.02)
    assert np.array_equal(np.concatenate(pieces), audio)
