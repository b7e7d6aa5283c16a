"""How llama.cpp is asked for a reply, and what it says of one."""

from collections.abc import Mapping
from typing import Any

from backchat.brain.brain import ReplyStats

# top_k goes first, so that nothing else has to read the whole vocabulary. It and top_p are as Gemma's
# makers advise.
_SAMPLERS: dict[str, Any] = {"samplers": ["top_k", "top_p", "temperature"], "top_k": 64, "top_p": 0.95}
_USUAL_TEMPERATURE = 0.7
# A stem's last word has been spoken, so it may not grow or take a mark, and the sentence must go on.
AFTER_STEM_OPTIONS = {"grammar": 'root ::= " " [0-9A-Za-z] .*'}


def sampling(predict_tokens: int, temperature: float | None, *, greedy: bool) -> dict[str, Any]:
    """`greedy` applies if no `temperature` is given."""
    if temperature is None:
        temperature = 0.0 if greedy else _USUAL_TEMPERATURE
    return _SAMPLERS | {"max_tokens": predict_tokens, "temperature": temperature}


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
