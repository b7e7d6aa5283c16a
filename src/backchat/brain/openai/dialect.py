"""Which optional fields of a request one server accepts.

Servers and models differ, and say so only by refusing a request. So everything that would help is sent at
first, and a field that a refusal names is changed or left out from then on.
"""

import re
from collections.abc import Sequence

import httpx

from backchat.brain.openai.endpoint import Json, is_context_full
from backchat.brain.sampling import LIKELIEST_TOKENS

# A thought counts against a reply's tokens. This is room for a short one.
_THOUGHT_TOKENS = 1024
_BAD_FIELD_STATUSES = (httpx.codes.BAD_REQUEST, httpx.codes.UNPROCESSABLE_ENTITY)
_NEEDS_OTHER_LIMIT = re.compile(r"use .?max_completion_tokens", re.IGNORECASE)
_NAMES_THINKING = re.compile(r"reasoning|think|chat_template", re.IGNORECASE)
_NAMES_PROBABILITIES = re.compile(r"log_?probs|log probabilit|n_probs", re.IGNORECASE)
_NEEDS_OWN_PROBABILITIES = "tools + stream"  # llama-server, which does give them if asked in its own way
# As Ollama, vLLM, llama-server and OpenRouter say it. A complaint about one tool's schema is not this.
_TAKES_NO_TOOLS = re.compile(r"not support tools|--enable-auto-tool-choice|--jinja|support tool use")


class Dialect:
    def __init__(self, less_thinking: Sequence[Json], starts_in_thought: bool = False) -> None:
        self._less_thinking = less_thinking
        self._limit_field = "max_tokens"
        self._reports_usage = True
        self._probabilities: Json = {"logprobs": True, "top_logprobs": LIKELIEST_TOKENS}
        self.takes_tools = True
        self.thinks = starts_in_thought  # it thinks even when it is asked not to
        self.starts_in_thought = starts_in_thought  # its replies begin inside a thought, with no opening tag

    def fields(self, reply_tokens: int | None) -> Json:
        """With no `reply_tokens`, the request is only to fill the server's cache."""
        if reply_tokens is None:
            limit_tokens = 1  # vLLM refuses a limit of zero
        elif self.thinks:
            limit_tokens = reply_tokens + _THOUGHT_TOKENS
        else:
            limit_tokens = reply_tokens
        fields: Json = {self._limit_field: limit_tokens}
        if reply_tokens is not None:
            fields |= self._probabilities
        if self._reports_usage:
            fields["stream_options"] = {"include_usage": True}
        if self._less_thinking:
            fields |= self._less_thinking[0]
        return fields

    def learn(self, request: Json, refusal: httpx.Response) -> bool:
        """Whether the request is worth making again, because the refusal names a field that can change."""
        words = refusal.text
        if "tools" in request and _TAKES_NO_TOOLS.search(words):
            self.takes_tools = False
        elif request.keys() & {"logprobs", "n_probs"} and _NAMES_PROBABILITIES.search(words):
            has_own_way = "logprobs" in request and _NEEDS_OWN_PROBABILITIES in words
            self._probabilities = {"n_probs": LIKELIEST_TOKENS} if has_own_way else {}
        elif refusal.status_code not in _BAD_FIELD_STATUSES or is_context_full(words):
            return False
        elif "max_tokens" in request and _NEEDS_OTHER_LIMIT.search(words):
            self._limit_field = "max_completion_tokens"
            self.thinks = True  # only reasoning models insist on it, and they do not show their thoughts
        elif "stream_options" in request and "stream_options" in words:
            self._reports_usage = False
        elif self._less_thinking and _NAMES_THINKING.search(words):
            # Another conversation may have been refused for the same field, and have moved on already.
            if self._less_thinking[0].items() <= request.items():
                self._less_thinking = self._less_thinking[1:]
        else:
            return False
        return True
