"""How well requests are routed, how often the skills are exactly right, and what routing costs.

    python -m benchmarks.skills FOLDER [--show]

FOLDER holds clinc.jsonl and slurp.jsonl; only the quarter that the router was not fitted to is used. The
exact answers are those of skills_requests.tsv, which a model wrote and labelled. `--show` prints each miss.
"""

import argparse
import json
import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from backchat.hearing.open import open_transcriber
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.system.heap import return_free_memory

FACTS_JOKES_RECIPES = {
    "definition", "fun_fact", "tell_joke", "recipe", "cook_time", "ingredients_list",
    "ingredient_substitution", "calories", "nutrition_info", "food_last", "meaning_of_life",
    "translate", "qa_factoid", "qa_definition", "general_joke", "cooking_recipe",
}  # fmt: skip
LONGEST = ("set a timer for 5 minutes and " * 13, "1 plus " * 57 + "1", "remind me on friday at 5 " * 16)


def resident_mb() -> float:
    return psutil.Process().memory_info().rss / 1e6


def routing(new_household, held_out: list[tuple[str, str, str, str]], show: bool) -> None:
    reached, totals = Counter(), Counter()
    for source, text, intent, topic in held_out:
        household = new_household()
        reply = household.say(text)
        skill = topic.partition(".")[0]
        if skill == "decline":
            rows, is_right = ["cannot be done: declined"], household.by == "decline"
        elif skill == "brain":
            kind = "facts, jokes and recipes" if intent in FACTS_JOKES_RECIPES else "anything else"
            rows, is_right = [f"brain: {kind}"], household.by == "brain"
        else:
            rows, is_right = (
                [f"skill: {skill}", f"skills: all of {source}", "skills: all"],
                household.by == skill,
            )
        totals.update(rows)
        if is_right:
            reached.update(rows)
        elif show:
            print(f"  {intent}: {text} -> {household.by}: {reply}")
    for row, total in sorted(totals.items()):
        print(f"{row:38}{reached[row]:5} of {total:<5}{reached[row] / total:7.1%}")


def exact_cases() -> Iterator[tuple[str, str, str]]:
    for line in Path(__file__).with_name("skills_requests.tsv").read_text().splitlines():
        if line and not line.startswith("#"):
            skill, text, expected = line.split("\t")
            yield skill, text, expected


def verdict(household, skill: str, text: str, expected: str) -> str:
    reply = household.say(text) or ""
    if household.by != skill:
        return "went elsewhere"
    if household.decision.opens:
        return "asked"
    if skill == "timer":
        found = ",".join(str(timer.left_s) for timer in household.schedule.running())
    elif skill == "alarm":
        found = ",".join(f"{alarm.local:%d %H:%M}" for alarm in household.schedule.entries.alarms)
    elif skill == "clock":
        found = expected if expected in reply else ""
    else:
        number = re.search(r"-?[\d,]*\.?\d+", reply.rpartition(" is ")[2])
        is_close = number and np.isclose(
            float(number[0].replace(",", "")), float(expected), rtol=0.005, atol=0
        )
        found = expected if is_close else ""
    return "right" if found == expected else "WRONG"


def exactness(new_household, show: bool) -> None:
    verdicts = Counter()
    for skill, text, expected in exact_cases():
        household = new_household()
        verdicts[outcome := verdict(household, skill, text, expected)] += 1
        if show and outcome != "right":
            print(f"  {outcome}: {text} -> {household.reply}")
    print(f"\nexact answers, of {verdicts.total()}: {json.dumps(verdicts)}")


def cost_ms(household, texts) -> list[float]:
    times_ms = []
    for text in texts:
        started = time.process_time()
        household.dialogue.decide(text)
        times_ms.append((time.process_time() - started) * 1000)
    return times_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    # Memory is counted from where an assistant without skills would be, so they are imported late.
    _transcriber = open_transcriber(Settings(), Store(), threads=1)
    return_free_memory()
    before_mb, started = resident_mb(), time.process_time()
    from backchat.hearing.embedding import Embedder
    from tests.skills.household import Household

    embedder = Embedder(Store().fetch("minilm"))
    household = Household(embedder)
    load_ms = (time.process_time() - started) * 1000
    return_free_memory()
    first_ms = cost_ms(household, [text for _, text, _ in exact_cases()])
    longest_ms = cost_ms(household, LONGEST)
    used_mb = resident_mb() - before_mb

    from scripts.corpora import is_held_out
    from scripts.fit_router import public_sentences

    held_out = [
        (source, text, intent, topic)
        for source in ("clinc", "slurp")
        for text, intent, topic in public_sentences(options.folder / f"{source}.jsonl")
        if is_held_out(text)
    ]
    times_ms = cost_ms(household, [text for _, text, _, _ in held_out[::3]])
    routing(lambda: Household(embedder), held_out, options.show)
    exactness(lambda: Household(embedder), options.show)
    p50, p99 = np.percentile(times_ms, [50, 99])
    print(f"\nCPU time to route a request: p50 {p50:.1f} ms, p99 {p99:.1f} ms")
    print(f"the first request: {first_ms[0]:.1f} ms; the slowest: {max(first_ms):.1f} ms")
    print(f"400 characters: {max(longest_ms):.1f} ms; loading: {load_ms:.0f} ms; memory: {used_mb:.0f} MB")


if __name__ == "__main__":
    main()
