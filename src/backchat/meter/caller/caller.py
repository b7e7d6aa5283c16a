"""The caller's side of the conversation, and what it makes of each answer."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

from backchat.audio.samples import from_db, window_rms
from backchat.meter.bridge import Bridge
from backchat.meter.caller.clips import Clip
from backchat.meter.caller.line import AgentReply, Line
from backchat.meter.clip_result import ClipResult
from backchat.meter.detector import bot_detector
from backchat.meter.exports import save
from backchat.meter.journal import Journal
from backchat.meter.options import Options
from backchat.meter.pairing import FILLER_S, milliseconds, responses, sustained_start_s
from backchat.meter.result import Result, build_result
from backchat.meter.spans import Spans
from backchat.meter.timeline import Span, Timeline

_LONGEST_REPLY_S = 120
_SETTLE_S = 1.0  # of quiet before the first clip: a canceller needs to hear the room, and some agents greet
_MAYBE_MORE_S = 3.0  # for a reply that may not come: after an interruption, or after a lone filler
_COMFORT_NOISE = from_db(-60)  # a line that starts to hiss, or sends the caller's hiss back, has not answered
_LATE_S = 0.05
_EDGE_S = 0.02  # an open block's end is only known to the window


class Caller:
    def __init__(
        self,
        line: Line,
        options: Options | None = None,
        *,
        timeout_s: float = 8.0,
        rest_s: float = 1.0,
        folder: Path | None = None,
        wav: bool = False,
        bridge: Bridge | None = None,
    ) -> None:
        """A turn is unanswered after `timeout_s` of silence. `rest_s` of quiet comes between turns."""
        self.options = options or Options(speech_band=False)
        self.timeline = Timeline(line.name, clips=[])
        self._line, self._timeout_s, self._rest_s = line, timeout_s, rest_s
        self._folder, self._bridge = folder, bridge
        self._journal = (
            Journal(folder, self.timeline, self.options, line.rate if wav else None) if folder else None
        )
        self._detector = bot_detector(self.timeline.bot, line.rate, self.options)
        self._detector.automatic.faintest = _COMFORT_NOISE
        self._detector.prime(line.opening())
        self._samples = self._replies_seen = 0

    def ask(self, clip: Clip) -> ClipResult:
        """Say a clip, and hear its answer out."""
        speech = self._speak(clip)
        finished = self._hear_out(speech, self._timeout_s)
        row = self._describe(clip, speech, self._answer(speech))
        sounds = self._sounds(speech.start_s)
        row.cut_off = bool(sounds) and sounds[0].start_s < speech.end_s
        row.unanswered, row.unfinished = row.latency_ms is None, not finished
        row.self_interrupted = not row.cut_off and any(r.cancelled_s for r in self._replies(speech.start_s))
        return self._keep(row)

    def interrupt(self, question: Clip, clip: Clip, after_s: float = 0.6) -> ClipResult:
        """Ask a question, and say the clip once its reply has sounded for `after_s`."""
        asked = self._speak(question)
        self._wait(lambda: bool(self._answer(asked)), self._timeout_s)
        answer = self._answer(asked)
        if answer:
            self._wait(lambda: False, answer[0].start_s + after_s - self._now_s - 0.05)
        if not answer or not (self._line.replying or self.timeline.bot.sounding):
            row = ClipResult(clip.name, self._now_s, self._now_s, unanswered=not answer)
        else:
            row = self._talk_over(clip, asked)
        row.over_reply, row.question_end_s = True, round(asked.end_s, 4)
        row.question_latency_ms = milliseconds(answer[0].start_s - asked.end_s) if answer else None
        return self._keep(row)

    def result(self) -> Result:
        """End the call, and save it if there is a folder."""
        self._detector.finish()
        result = build_result(self.timeline, self.options)
        if self._journal and self._folder:
            self._journal.close()
            self._journal = None
            save(self._folder, result, self.timeline)
        return result

    def _talk_over(self, clip: Clip, asked: Span) -> ClipResult:
        reply = next(reversed(self._replies(asked.start_s)), None)
        speech = self._speak(clip.trimmed(), settle=False)
        finished = self._hear_out(speech, min(_MAYBE_MORE_S, self._timeout_s))
        sounds = self._sounds(speech.start_s - self.options.merge_gap_s)
        if reply:
            until_s = next((each.start_s for each in self._replies(speech.start_s)), self._now_s)
            sounds = [
                Span(start_s, min(end_s, until_s)) for start_s, end_s in sounds if start_s < until_s - 0.002
            ]
        elif sounds:
            until_s = responses(sounds, Spans([speech]), self.options.merge_gap_s)[0].end_s
            sounds = [sound for sound in sounds if sound.start_s < until_s]
        row = self._describe(clip, speech, self._answer(speech))
        row.unfinished = not finished
        if sounds and (sounds[-1].end_s > speech.start_s or (reply and reply.cancelled_s)):
            row.stop_ms = milliseconds(max(0, sounds[-1].end_s - speech.start_s))
            # With no events to say why it ended, a reply that ends so soon is taken to have stopped.
            fell_silent = sounds[-1].end_s < speech.end_s + self.options.merge_gap_s
            row.stopped = reply.cancelled_s is not None if reply else fell_silent
            if not row.stopped:
                self._describe_sound(row, sounds, reply)
        return row

    def _speak(self, clip: Clip, settle: bool = True) -> Span:
        if settle:
            if not self._samples:
                self._wait(lambda: self._quiet_s(0) >= min(_SETTLE_S, self._rest_s), _LONGEST_REPLY_S)
            self._wait(lambda: not self._line.replying and not self.timeline.bot.sounding, _LONGEST_REPLY_S)
            self._line.late_s = 0.0
        self._line.say(clip)
        while (at_s := self._line.said_at_s()) is None or self._now_s < at_s + clip.speech.end_s:
            self._advance()
        self.timeline.user.blocks += [Span(at_s + start_s, at_s + end_s) for start_s, end_s in clip.blocks]
        return Span(at_s + clip.speech.start_s, at_s + clip.speech.end_s)

    def _hear_out(self, speech: Span, patience_s: float) -> bool:
        """Wait until the agent has answered in full, or is silent too long. False if it never ends."""

        def done() -> bool:
            quiet_s, replies = self._quiet_s(speech.end_s), self._replies(speech.start_s)
            if self._line.replying:
                return quiet_s >= self._timeout_s + self.options.merge_gap_s
            if self.timeline.bot.sounding:  # it may yet turn out to be no speech
                return False
            answer = self._answer(speech)
            if not answer or (replies and replies[-1].cancelled_s):
                return quiet_s >= patience_s
            if replies:
                return quiet_s >= self._rest_s
            if len(answer) == 1 and answer[0].length_s < FILLER_S:
                return quiet_s >= min(patience_s, _MAYBE_MORE_S)
            return quiet_s >= max(self._rest_s, self.options.merge_gap_s)

        return self._wait(done, _LONGEST_REPLY_S) and not self._line.replying

    def _answer(self, speech: Span) -> list[Span]:
        """The sounds of the final reply, unless it began before the speech had ended."""
        replies = self._replies(speech.start_s)
        for reply in reversed(replies):
            if sounds := self._sounds(reply.start_s + _EDGE_S):
                sounds[0] = Span(max(sounds[0].start_s, reply.start_s), sounds[0].end_s)
                return sounds if sounds[0].start_s >= speech.end_s else []
        if self._line.replies:
            return []
        sounds = self._sounds(speech.start_s - self.options.merge_gap_s)
        for response in responses(sounds, Spans([speech]), self.options.merge_gap_s):
            if response.start_s >= speech.end_s:
                return self._sounds(response.start_s)
        return []

    def _describe(self, clip: Clip, speech: Span, answer: list[Span]) -> ClipResult:
        row = ClipResult(clip.name, round(speech.start_s, 4), round(speech.end_s, 4))
        replies = self._replies(speech.start_s)
        row.replies = len(replies) or int(bool(answer))
        row.heard = next((words for at_s, words in self._line.heard[-1:] if at_s >= speech.start_s), "")
        if answer:
            row.latency_ms = milliseconds(answer[0].start_s - speech.end_s)
            row.sustained_ms = milliseconds(sustained_start_s(answer) - speech.end_s)
        self._describe_sound(row, answer, replies[-1] if replies else None)
        return row

    def _describe_sound(self, row: ClipResult, sounds: list[Span], reply: AgentReply | None) -> None:
        row.sound_ms = milliseconds(sum(sound.length_s for sound in sounds))
        gaps_s = [after.start_s - before.end_s for before, after in pairwise(sounds)]
        gaps_s += [self._detector.longest_pauses_s.get(sound.end_s, 0) for sound in sounds]
        row.longest_silence_ms = milliseconds(max(gaps_s, default=0))
        if reply:
            row.reply, row.stalls = reply.text, len(reply.stalls)
            row.stall_ms = milliseconds(sum(stall.length_s for stall in reply.stalls))

    def _keep(self, row: ClipResult) -> ClipResult:
        row.caller_late_ms = milliseconds(self._line.late_s)
        if self._line.late_s > _LATE_S:
            self.timeline.warn("The caller was held up by a busy machine: see caller_late_ms.")
        assert self.timeline.clips is not None
        self.timeline.clips.append(asdict(row))
        return row

    def _sounds(self, since_s: float) -> list[Span]:
        blocks = self.timeline.bot.all_blocks
        return blocks[bisect_left(blocks, since_s, key=lambda block: block.end_s) :]

    def _replies(self, since_s: float) -> list[AgentReply]:
        replies = self._line.replies
        return replies[bisect_left(replies, since_s, key=lambda reply: reply.start_s) :]

    def _quiet_s(self, since_s: float) -> float:
        return self._now_s - max([since_s, *(sound.end_s for sound in self._sounds(since_s)[-1:])])

    @property
    def _now_s(self) -> float:
        return self.timeline.duration_s

    def _wait(self, done: Callable[[], bool], limit_s: float) -> bool:
        until_s = self._now_s + limit_s
        while not done():
            if self._now_s >= until_s:
                return False
            self._advance()
        return True

    def _advance(self) -> None:
        line = self._line
        mic, bot = line.advance(self.timeline)
        for reply in line.replies[self._replies_seen :]:
            self._detector.break_at(reply.start_s)
        self._replies_seen = len(line.replies)
        self._detector.process(bot)
        window = line.rate // 100
        self.timeline.user.envelope.add_levels(self._now_s, window / line.rate, window_rms(mic, window))
        self._samples += len(bot)
        self.timeline.duration_s = self._samples / line.rate
        if self._bridge:
            self._bridge.drain(self.timeline, line.origin_s)
        if self._journal:
            self._journal.add(mic, bot)
