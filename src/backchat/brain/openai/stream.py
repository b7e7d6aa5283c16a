"""One streamed chat completion: its text, its tool calls and its figures."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from backchat.brain.brain import ReplyStats, Token, ToolCall
from backchat.brain.openai.endpoint import Json
from backchat.brain.sampling import stats_from, tokens_in, with_tokens
from backchat.brain.thoughts import OpeningThought
from backchat.wire.http import MISSHAPEN


@dataclass
class _PartialCall:
    index: object
    id: str
    name: str = ""
    arguments: str = ""


class CompletionStream:
    """Its methods raise one of `MISSHAPEN` at anything that is not a chat completion."""

    def __init__(self) -> None:
        self.finished = False
        self.has_thought = False
        self.opening = OpeningThought(is_expected=False)
        self._calls: list[_PartialCall] = []
        self._reported = ReplyStats()
        self._hit_limit = False
        self._tokens: list[Token] = []
        self._text_times_s: list[float] = []

    @property
    def has_answered(self) -> bool:
        return bool(self._text_times_s or self._calls)

    def read(self, chunk: Json) -> str | None:
        """The chunk's text: empty if it added to a call, and None if it did not advance the answer."""
        self._read_figures(chunk)
        choice = (chunk.get("choices") or [{}])[0]
        if reason := choice.get("finish_reason"):
            self.finished = True
            self._hit_limit = reason == "length"
        delta = choice.get("delta") or {}
        text = ""
        if delta.get("reasoning") or delta.get("reasoning_content"):
            self.has_thought = True
            text = self.opening.dismiss()  # the server keeps thoughts apart itself
        fragments = delta.get("tool_calls") or []
        for fragment in fragments:
            self._add_to_call(fragment)
        text += self.opening.answer_in(str(delta.get("content") or ""))
        if text:
            self._text_times_s.append(time.perf_counter())
            with suppress(*MISSHAPEN):  # the answer is worth having without its probabilities
                self._tokens += tokens_in(chunk)
            return text
        return "" if fragments else None

    def expect_thought(self) -> None:
        """Call before the first chunk if the prompt may end inside a thought.

        Text is then held until it ends.
        """
        self.opening = OpeningThought(is_expected=True)

    def held_answer(self) -> str:
        """Once the stream has ended: any text that was held as a thought, and was the answer after all."""
        is_cut_in_thought = self.opening.is_open and self._hit_limit
        if is_cut_in_thought or self.opening.was_seen:
            self.has_thought = True
            return ""
        if text := self.opening.dismiss():
            self._text_times_s.append(time.perf_counter())
        return text

    def calls(self) -> list[ToolCall]:
        """Once the stream has ended: its calls, under the function names that the request used."""
        calls = []
        for call in self._calls:
            arguments = json.loads(call.arguments.strip() or "{}")
            if not call.name or not isinstance(arguments, dict):
                raise ValueError("not a call")
            calls.append(ToolCall(call.name, arguments, call.id))
        return calls

    def stats(self) -> ReplyStats:
        tokens = self._reported.reply_tokens or len(self._text_times_s)
        span_s = self._text_times_s[-1] - self._text_times_s[0] if self._text_times_s else 0
        measured_rate = (tokens - 1) / span_s if span_s else 0.0
        rate = self._reported.tokens_per_s or measured_rate
        stats = replace(self._reported, reply_tokens=tokens, tokens_per_s=rate, hit_limit=self._hit_limit)
        return with_tokens(stats, self._tokens)

    def _read_figures(self, chunk: Json) -> None:
        if timings := chunk.get("timings"):
            self._reported = stats_from(timings)
        elif usage := chunk.get("usage"):
            cached = int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
            prompt = int(usage.get("prompt_tokens") or 0)
            self._reported = ReplyStats(cached, prompt - cached, int(usage.get("completion_tokens") or 0))
            if (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"):
                self.has_thought = True

    def _add_to_call(self, fragment: Json) -> None:
        """Some servers give every call the same index, or none, so a new id also starts a new call."""
        index = fragment.get("index")
        call_id = str(fragment.get("id") or "")
        matching = [call for call in self._calls if call.index == index and call_id in ("", call.id)]
        if matching:
            call = matching[-1]
        else:
            call = _PartialCall(index, call_id)
            self._calls.append(call)
        function = fragment.get("function") or {}
        call.name = call.name or str(function.get("name") or "")
        arguments = function.get("arguments") or ""
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)
