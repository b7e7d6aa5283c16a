"""How llama.cpp is asked for a reply, and what it says of one."""

from collections.abc import Mapping
from typing import Any

from backchat.brain.brain import ReplyStats
from backchat.models.profiles import Profile
from backchat.settings import Settings

# top_k goes first, so that nothing else has to read the whole vocabulary.
_USUAL: dict[str, Any] = {
    "samplers": ["top_k", "top_p", "temperature"],
    "top_k": 64,  # this and top_p are what Gemma's makers advise
    "top_p": 0.95,
    "temperature": 0.7,
}
_SMALL: dict[str, Any] = {
    "samplers": ["top_k", "penalties", "temperature"],
    "top_k": 16,
    "frequency_penalty": 0.2,  # grows with each lap of a loop, yet lets an answer reuse the question's words
    "repeat_last_n": 32,
    "temperature": 0.0,  # its second choice of a fact is seldom right
}


def sampling(settings: Settings, profile: Profile) -> dict[str, Any]:
    options = (_SMALL if profile.small else _USUAL) | {"max_tokens": settings.llm.predict_tokens}
    if settings.sys.prompt == "echo":
        options |= {"temperature": 0.0, "frequency_penalty": 0.0}
    return options if settings.llm.temp is None else options | {"temperature": settings.llm.temp}


def stats_from(timings: Mapping[str, Any]) -> ReplyStats:
    reply_tokens = max(0, timings.get("predicted_n", 0))
    return ReplyStats(
        cached_tokens=max(0, timings.get("cache_n", 0)),
        prompt_tokens=max(0, timings.get("prompt_n", 0)),
        reply_tokens=reply_tokens,
        tokens_per_s=(timings.get("predicted_per_second") or 0.0) if reply_tokens > 1 else 0.0,
        drafted_tokens=timings.get("draft_n", 0),
        accepted_tokens=timings.get("draft_n_accepted", 0),
    )
