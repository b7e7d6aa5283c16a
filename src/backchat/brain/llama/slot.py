"""One conversation's share of llama.cpp's cache.

A batch cannot be stopped once begun, so a prompt is fed in steps that are short enough to stop between.
That takes knowing what the cache holds. The server goes by its own record, so a wrong guess costs only time.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from os.path import commonprefix

from backchat.brain.brain import ReplyStats, Token
from backchat.brain.llama.server import SHORTEST_MOVED_TOKENS, Json, LlamaServer
from backchat.brain.sampling import stats_from, tokens_in, with_tokens
from backchat.errors import BackchatError

_STEP_S = 0.03  # how long a cancelled prefill may hold the cores
_PROGRESS_S = 1.0  # well within the time after which a silent brain is given up on
_STEP_TOKENS = range(8, 513, 4)  # ggml's kernels take four tokens at a time; fewer than 8 waste the weights
_PREFILL_OPTIONS = {"max_tokens": 0, "samplers": ["top_k"], "top_k": 1}  # it samples one token regardless


class Slot:
    def __init__(self, server: LlamaServer, index: int) -> None:
        self._server, self._index = server, index
        self._cached: list[int] = []
        self._prefill_tokens_per_s = 0.0

    def feed(
        self,
        tokens: list[int],
        cancelled: Callable[[], bool],
        leave_last_step: bool = False,
        on_progress: Callable[[], None] = lambda: None,
    ) -> int:
        """Returns how many had to be computed. A reply takes the last step itself, and saves a batch.

        `on_progress` is called now and then if this takes long, as it does on a busy machine.
        """
        reported_at = time.perf_counter()
        computed, held = 0, self._held(tokens)
        if held == len(tokens) and tokens != self._cached[:held]:
            held -= 1  # they are all there, but have yet to be moved up
        while held < len(tokens) and not cancelled():
            affordable = self._prefill_tokens_per_s * _STEP_S
            step = max((size for size in _STEP_TOKENS if size <= affordable), default=_STEP_TOKENS[0])
            if leave_last_step and len(tokens) - held <= 2 * step:
                break
            held += step
            started = time.perf_counter()
            count = self.fill(tokens[:held], cancelled).prompt_tokens
            if count >= step:
                self._prefill_tokens_per_s = count / (time.perf_counter() - started)
            computed += count
            if time.perf_counter() - reported_at > _PROGRESS_S:
                reported_at = time.perf_counter()
                on_progress()
        return computed

    def keep_only(self, tokens: list[int]) -> None:
        """Drop everything but what is cached of `tokens`."""
        self.fill(tokens[: _shared(tokens, self._cached)] or [0], lambda: False)

    def save(self, name: str) -> None:
        """To a file in the server's folder."""
        self._server.call(f"/slots/{self._index}?action=save", {"filename": name})

    def restore(self, name: str, tokens: list[int]) -> None:
        """From a file that was saved when the cache held `tokens`."""
        self._server.call(f"/slots/{self._index}?action=restore", {"filename": name})
        self._cached = list(tokens)

    def fill(
        self, tokens: list[int], cancelled: Callable[[], bool], with_media: Json | None = None
    ) -> ReplyStats:
        """One request that only fills the cache."""
        return self.complete(tokens, _PREFILL_OPTIONS, None, cancelled, with_media)

    def complete(
        self,
        tokens: list[int],
        options: Json,
        on_text: Callable[[str], None] | None,
        cancelled: Callable[[], bool],
        with_media: Json | None = None,
    ) -> ReplyStats:
        """Sounds and pictures have no tokens. `with_media` is then the prompt, and `tokens` its start."""
        body = options | {"prompt": with_media or tokens}
        stats, reply = self._request(
            self._server.complete, tokens, body, _completion_text, on_text, cancelled
        )
        if not with_media:
            self._expect_back(reply)
        return stats

    def complete_chat(
        self,
        tokens: list[int],
        body: Json,
        text_of: Callable[[Json], str | None],
        on_text: Callable[[str], None],
        cancelled: Callable[[], bool],
    ) -> ReplyStats:
        """`tokens` are what the server will make of the body's messages, as far as any sound or picture."""
        stats, reply = self._request(self._server.complete_chat, tokens, body, text_of, on_text, cancelled)
        self._expect_back(reply)
        return stats

    def _request(
        self,
        send: Callable[[Json, Callable[[Json], bool]], None],
        tokens: list[int],
        body: Json,
        text_of: Callable[[Json], str | None],
        on_text: Callable[[str], None] | None,
        cancelled: Callable[[], bool],
    ) -> tuple[ReplyStats, str]:
        seen: Json = {"processed": 0, "hit_limit": False}
        reply: list[str] = []
        written: list[Token] = []

        def on_chunk(chunk: Json) -> bool:
            seen.update(chunk.get("timings", {}) | chunk.get("prompt_progress", {}))
            seen["hit_limit"] = seen["hit_limit"] or _is_at_limit(chunk)
            written.extend(tokens_in(chunk))
            text = text_of(chunk)
            if on_text and text is not None and not cancelled():
                reply.append(text)
                on_text(text)
            return cancelled()

        self._cached = []
        send(body | {"id_slot": self._index, "timings_per_token": True, "return_progress": True}, on_chunk)
        self._cached = tokens[: max(seen["processed"], seen.get("cache", 0))]
        return with_tokens(replace(stats_from(seen), hit_limit=seen["hit_limit"]), written), "".join(reply)

    def _expect_back(self, reply: str) -> None:
        """The server keeps a reply's tokens, and they come back as history."""
        if reply:
            with suppress(BackchatError):  # closed meanwhile
                self._cached += self._server.tokenise(reply)

    def _held(self, tokens: list[int]) -> int:
        """The common start, and after it a run that the server will move up from further on."""
        start = _shared(tokens, self._cached)
        wanted = tokens[start : start + SHORTEST_MOVED_TOKENS]
        if len(wanted) == SHORTEST_MOVED_TOKENS:
            for at in range(start, len(self._cached)):
                if self._cached[at] == wanted[0] and self._cached[at : at + len(wanted)] == wanted:
                    return start + _shared(tokens[start:], self._cached[at:])
        return start


def _completion_text(chunk: Json) -> str | None:
    """The direct call and the socket give their chunks in different forms."""
    text: str = chunk["choices"][0]["text"] if "choices" in chunk else chunk["content"]
    return text or None


def _is_at_limit(chunk: Json) -> bool:
    reasons = [choice.get("finish_reason") for choice in chunk.get("choices", [])]
    return "length" in reasons or chunk.get("stop_type") == "limit"


def _shared(first: list[int], second: list[int]) -> int:
    """The length of their common start."""
    return len(commonprefix([first, second]))
