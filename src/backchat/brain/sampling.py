"""How llama.cpp is asked for a reply, and what it says of one."""

from collections.abc import Mapping
from typing import Any

from backchat.brain.brain import ReplyStats
from backchat.models.profiles import Profile
from backchat.settings import Settings


def sampling(settings: Settings, profile: Profile) -> dict[str, Any]:
    options: dict[str, Any] = {"samplers": ["top_k", "top_p", "temperature"], "top_k": 64, "top_p": 0.95}
    temperature = 0.2 if profile.small else 0.7
    options["temperature"] = temperature if settings.llm.temp is None else settings.llm.temp
    return options | {"max_tokens": settings.llm.predict_tokens}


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
