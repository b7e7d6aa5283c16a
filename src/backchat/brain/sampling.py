"""How llama.cpp is asked for a reply, and what it says of one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from backchat.brain.brain import ReplyStats, Token

# top_k goes first, so that nothing else has to read the whole vocabulary. It and top_p are as Gemma's
# makers advise.
_SAMPLERS: dict[str, Any] = {"samplers": ["top_k", "top_p", "temperature"], "top_k": 64, "top_p": 0.95}
_USUAL_TEMPERATURE = 0.7
LIKELIEST_TOKENS = 5  # whose probabilities are asked for at each step
# A stem's last word has been spoken, so it may not grow or take a mark, and the sentence must go on.
AFTER_STEM_OPTIONS = {"grammar": 'root ::= " " [0-9A-Za-z] .*'}


def sampling(predict_tokens: int, temperature: float | None, *, greedy: bool) -> dict[str, Any]:
    """`greedy` applies if no `temperature` is given."""
    if temperature is None:
        temperature = 0.0 if greedy else _USUAL_TEMPERATURE
    return _SAMPLERS | {"max_tokens": predict_tokens, "temperature": temperature, "n_probs": LIKELIEST_TOKENS}


def stats_from(timings: Mapping[str, Any]) -> ReplyStats:
    def count(key: str) -> int:
        return max(0, int(timings.get(key) or 0))

    return ReplyStats(
        cached_tokens=count("cache_n"),
        prompt_tokens=count("prompt_n"),
        reply_tokens=count("predicted_n"),
        tokens_per_s=float(timings.get("predicted_per_second") or 0) if count("predicted_n") > 1 else 0.0,
        drafted_tokens=count("draft_n"),
        accepted_tokens=count("draft_n_accepted"),
    )


def tokens_in(chunk: Mapping[str, Any]) -> list[Token]:
    """Those of a streamed chunk, in OpenAI's form or llama.cpp's own. It may give no probabilities."""
    choice = (chunk.get("choices") or [{}])[0]
    entries = (choice.get("logprobs") or {}).get("content") or chunk.get("completion_probabilities") or []
    tokens = []
    for entry in entries:
        likeliest = [(str(each["token"]), _probability_of(each)) for each in entry.get("top_logprobs") or []]
        rivals = tuple(each for each in likeliest if each[0] != entry["token"])
        tokens.append(Token(str(entry["token"]), _probability_of(entry), rivals))
    return tokens


def with_tokens(stats: ReplyStats, tokens: Sequence[Token]) -> ReplyStats:
    """While llama.cpp decodes speculatively, as for MTP, it reports every token as certain."""
    return stats if stats.drafted_tokens else replace(stats, tokens=tuple(tokens))


def _probability_of(entry: Mapping[str, Any]) -> float:
    logprob = entry["logprob"]  # JSON has no minus infinity, so that comes as null
    return 0.0 if logprob is None or math.isnan(logprob) else math.exp(min(logprob, 0))
