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
