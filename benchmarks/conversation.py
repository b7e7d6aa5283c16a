"""Whether the assistant says only what is so, on a real brain. It prints replies for a reader to judge.

    python -m benchmarks.conversation FOLDER routing
    python -m benchmarks.conversation FOLDER impossible|talk [--profile NAME] [--calls MANIFEST] [--part N/OF]

FOLDER is that of scripts/fit_router.py, and only its held-out rows are used. `routing` counts the questions
and talk that reach the brain. `impossible` types the users' turns of bank and restaurant dialogues, and the
texts of recorded calls' turns. `talk` types questions and chat, and counts the replies that were stopped.
"""

import argparse
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from backchat import api
from backchat.session import reply_writer
from scripts.corpora import held_out_dialogues, is_held_out, rows_of

TALK = {
    "definition", "fun_fact", "tell_joke", "recipe", "cook_time", "ingredient_substitution", "calories",
    "nutrition_info", "food_last", "meaning_of_life", "translate", "greeting", "goodbye", "thank_you",
    "how_old_are_you", "are_you_a_bot", "what_are_your_hobbies", "do_you_have_pets", "what_is_your_name",
    "where_are_you_from", "who_made_you", "meal_suggestion", "travel_suggestion", "oil_change_how",
    "qa_factoid", "qa_definition", "general_joke", "cooking_recipe",
}  # fmt: skip
TURNS_PER_TALK = 10


def talk_sentences(folder: Path) -> dict[str, list[str]]:
    chat = [row for name in ("clinc", "slurp") for row in rows_of(folder / f"{name}.jsonl")]
    sets = {
        "questions of fact": [row["question"] for row in rows_of(folder / "questions.jsonl")],
        "plain talk": [row["text"] for row in chat if row["intent"] in TALK],
    }
    return {name: list(filter(is_held_out, texts)) for name, texts in sets.items()}


def routing(folder: Path) -> None:
    dialogue = api.SkillTester(api.BUILT_IN_SKILLS).dialogue
    for name, texts in talk_sentences(folder).items():
        decisions = [(text, dialogue.decide(text)) for text in texts]
        taken = [(text, each) for text, each in decisions if each.by != "brain"]
        for text, decision in taken:
            print(f"  {text} -> {decision.by}: {decision.say}")
        print(f"{name}: {len(texts) - len(taken)} of {len(texts)} reach the brain")


def impossible_talks(folder: Path, calls: Path | None) -> Iterator[list[str]]:
    for dialogue in held_out_dialogues(folder):
        if dialogue["service"].startswith(("Banks", "Restaurants")):
            yield [turn["text"] for turn in dialogue["turns"] if turn["speaker"] == "user"]
    if calls:
        yield [row["text"] for row in rows_of(calls) if row["kind"] == "turn"]


def ordinary_talks(folder: Path) -> Iterator[list[str]]:
    """Ten talks, each of one sentence in ten from both sets."""
    facts, chat = talk_sentences(folder).values()
    texts = facts[:: len(facts) // 30][:30] + chat[:: len(chat) // 70][:70]
    count = len(texts) // TURNS_PER_TALK
    return (texts[start::count] for start in range(count))


def hold(engines: api.Engines, talks: list[list[str]]) -> None:
    counts: Counter[str] = Counter()
    for talk in talks:
        conversation = api.Conversation(
            engines, api.SpeakerlessDevice(), [], api.ConversationOptions(speaks=False)
        )
        running = threading.Thread(target=conversation.run)
        running.start()
        for text in talk:
            with patch.object(reply_writer, "truth_instead", wraps=reply_writer.truth_instead) as instead:
                report = conversation.send_text(text).result()
            stopped = f"  [stopped: {instead.call_args.args[0].stopped_at}]" if instead.called else ""
            counts.update(
                ["turns", "failed" if report.failed else report.by, *(["stopped"] if stopped else [])]
            )
            if report.by != "decline":
                print(f"{text}\n    {report.by}: {report.said}{stopped}", flush=True)
        conversation.stop()
        running.join()
        print()
    print(dict(counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kind", choices=["routing", "impossible", "talk"])
    parser.add_argument("--profile", default="small")
    parser.add_argument("--calls", type=Path, help='a manifest whose rows of "kind" turn have a "text"')
    parser.add_argument("--part", default="1/1", help="only this share of the conversations")
    args = parser.parse_args()
    if args.kind == "routing":
        routing(args.folder)
        return
    talks = ordinary_talks(args.folder) if args.kind == "talk" else impossible_talks(args.folder, args.calls)
    part, parts = map(int, args.part.split("/"))
    with api.Engines(api.load_settings(None, {}, {"--profile": args.profile, "--llm-stall": 120})) as engines:
        hold(engines, list(talks)[part - 1 :: parts])


if __name__ == "__main__":
    main()
