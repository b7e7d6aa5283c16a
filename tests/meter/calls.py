"""Scores the meter on real calls whose speech is labelled."""

import json
from pathlib import Path

_TOLERANCE_S = 0.3  # the labels' times are a machine's, and this loose


def labelled_calls(folder):
    """Each call's file and its (start, end, speaker) stretches of speech, from a manifest.jsonl."""
    for row in map(json.loads, (Path(folder) / "manifest.jsonl").read_text().splitlines()):
        if row["kind"] == "call":
            spoken = [label[:3] for label in row["label"] if _has_words(label[3])]
            yield Path(folder) / row["file"], sorted(spoken)


def _has_words(text):
    return any(word[0] not in "[<" or word == "[unintelligible]" for word in text.split())


def true_turns(spoken):
    """The caller's end and the agent's start, wherever the agent is the next to speak."""
    turns, caller_end_s, agent_end_s = [], None, 0
    for start_s, end_s, speaker in spoken:
        if speaker == "caller":
            caller_end_s = end_s if end_s > agent_end_s else caller_end_s
            continue
        if caller_end_s is not None and caller_end_s <= start_s:
            turns.append((caller_end_s, start_s))
        caller_end_s, agent_end_s = None, end_s
    return turns


def matches(turn, truth):
    return max(abs(turn["user_end_s"] - truth[0]), abs(turn["bot_start_s"] - truth[1])) <= _TOLERANCE_S
