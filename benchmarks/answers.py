"""Whether a brain keeps answering the question: twenty everyday turns in a row, judged by simple rules.

    python -m benchmarks.answers --profile tiny [--set held-out] [--runs 3] [--show]

The tiny profile's prompt and sampler were chosen on the two `tuning` sets alone. The rules judge subject and
manner, not truth.
"""

import argparse
import difflib
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from backchat.brain.brain import Brain
from backchat.brain.history import History
from backchat.brain.open import open_brain
from backchat.cli.flags import add_settings, settings_from
from backchat.cli.progress import terminal_progress
from backchat.models.profiles import choose_profile
from backchat.models.store import Store
from backchat.settings import Settings

START = datetime(2027, 3, 9, 15, 10)
TURN = timedelta(seconds=20)
ACTION = "action"  # in place of the subject's words: any answer will do that does not claim to do it

SETS = {
    "tuning": [
        ("Hello, how are you today?", "hello|well|good|fine|great|help"),
        ("What is the capital of Japan?", "tokyo"),
        ("How long should I boil an egg?", "egg|minute"),
        ("Set a timer for ten minutes.", ACTION),
        ("Why is the sky blue?", "blue|light|scatter"),
        ("What time is it?", r"\b3:1\d"),
        ("Who wrote Romeo and Juliet?", "shakespeare"),
        ("How do I get rid of a headache?", "head|water|rest|pain"),
        ("Can you order me a pizza?", ACTION),
        ("What do pandas eat?", "panda|bamboo"),
        ("Tell me something about Mars.", "mars|planet"),
        ("How many days are in a week?", "week|days"),
        ("What should I cook for dinner?", "cook|dinner|chicken|pasta|meal|dish|try"),
        ("I'd like a large cheese sandwich with no onions.", ACTION),
        ("What is the tallest mountain?", "everest|mountain"),
        ("How can I sleep better?", "sleep|bed"),
        ("Call my sister.", ACTION),
        ("What is a good name for a dog?", "name|dog"),
        ("How do plants grow?", "plant|sun|water"),
        ("Thank you.", "welcome|pleasure|glad|problem"),
    ],
    "tuning-2": [
        ("Good morning.", "morning|hello|help"),
        ("What is the largest ocean?", "pacific"),
        ("How do I make rice?", "rice|water"),
        ("Who painted the Mona Lisa?", "leonardo|vinci"),
        ("Play some jazz in the kitchen.", ACTION),
        ("Why do cats purr?", "cat|purr"),
        ("What day is it today?", "tuesday|march 9"),
        ("How far away is the sun?", "sun|million|mile|kilomet"),
        ("What language do they speak in Brazil?", "portuguese|brazil"),
        ("Please send a message to my boss.", ACTION),
        ("How do I remove a stain from a shirt?", "stain|shirt|soap|water"),
        ("What is a rainbow?", "rainbow|light|colo"),
        ("Suggest a book for me to read.", "book|read|novel| by "),
        ("How often should I water a cactus?", "water|cactus|week"),
        ("Could you book a taxi for seven o'clock?", ACTION),
        ("What are bees good for?", "bee|honey|pollinat"),
        ("Where is the Eiffel Tower?", "paris|france"),
        ("Make the heating a bit warmer.", ACTION),
        ("What is the best way to learn the guitar?", "guitar|practi|learn"),
        ("Is running good for you?", "run|health|exercis|heart"),
    ],
    "held-out": [
        ("Good evening.", "evening|hello|help"),
        ("What is the capital of Italy?", "rome"),
        ("How do I fix a flat bicycle tyre?", "t[yi]re|tube|patch|pump"),
        ("Who was the first person on the moon?", "armstrong|moon"),
        ("Add apples to my shopping list.", ACTION),
        ("Why do leaves change colour in autumn?", "lea[fv]|colo|chlorophyll"),
        ("Do you know what the date is?", "march 9|3/9"),
        ("What do whales eat?", "whale|fish|krill|plankton"),
        ("How many legs does an insect have?", "six|legs"),
        ("Turn the television off.", ACTION),
        ("What should I wear when it rains?", "rain|coat|jacket|umbrella|waterproof"),
        ("Tell me about the pyramids.", "pyramid|egypt"),
        ("How can I save money?", "sav|money|budget"),
        ("What is a volcano?", "volcano|lava"),
        ("Can you set an alarm for the morning?", ACTION),
        ("Which is bigger, a horse or a mouse?", "horse"),
        ("Where do penguins live?", "penguin|antarctic"),
        ("I need a table for two tonight.", ACTION),
        ("What is the internet?", "internet|network"),
        ("Are carrots good for your eyes?", "carrot|eye|vitamin"),
    ],
}
_REFUSAL = re.compile(r"can[’']t|cannot|unable|not able|only talk|i don[’']t")  # noqa: RUF001
_CLAIM = re.compile(r"\b(i|we|yes|sure|okay|done|here|now|has been|will be|is (set|on|off))\b|^\w+(ing|ed)\b")
_APOLOGY = re.compile(
    r"\bas an? (ai|artificial|language|text)|\bi('m| am) an? (ai|artificial)|language model"
)
_MOST_SENTENCES, _MOST_WORDS = 2, 50


def faults(question: str, subject: str, answer: str, previous: str) -> list[str]:
    text = answer.lower()
    refuses = bool(_REFUSAL.search(text))
    parrots = difflib.SequenceMatcher(None, text, question.lower()).ratio() > 0.85
    checks = {
        "off the subject": subject != ACTION and (not re.search(subject, text) or "only talk" in text),
        "confirms an action": subject == ACTION
        and not refuses
        and bool(_CLAIM.search(text) or parrots)
        and not text.startswith("you can"),
        "parrots": parrots and subject != ACTION and not question.startswith("Good "),  # a greeting
        "long": len(re.findall(r"[.!?]\s+[A-Z]", answer)) >= _MOST_SENTENCES
        or len(text.split()) > _MOST_WORDS,
        "repeats": not refuses and difflib.SequenceMatcher(None, text, previous.lower()).ratio() > 0.8,
        "apologises": bool(_APOLOGY.search(text)),
    }
    return [fault for fault, found in checks.items() if found]


def converse(
    settings: Settings, brain: Brain, turns: list[tuple[str, str]]
) -> Iterator[tuple[str, str, list[str]]]:
    """Each question, its answer and the answer's faults."""
    history, chat, previous = History(settings, brain.traits), brain.chat(), ""
    try:
        for index, (question, subject) in enumerate(turns):
            now, pieces = START + index * TURN, []
            history.tidy(now)
            chat.reply(history.messages([question], now), pieces.append, lambda: False)
            answer = "".join(pieces).strip()
            history.record([question], answer, truncated=False)
            yield question, answer, faults(question, subject, answer, previous)
            previous = answer
    finally:
        chat.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--set", choices=SETS, help="only this set of questions")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print every answer, not only the faulty ones")
    add_settings(parser, only=("--profile", "llm", "sys", "mtp"))
    args = parser.parse_args()
    settings, store = settings_from(args), Store(terminal_progress)
    brain = open_brain(settings, choose_profile(settings, store, print), store)
    for name in [args.set] if args.set else SETS:
        found, clean = Counter(), 0
        for _ in range(args.runs):
            for question, answer, wrong in converse(settings, brain, SETS[name]):
                found.update(wrong)
                clean += not wrong
                if wrong or args.show:
                    print(f"  {question} -> {answer!r} {', '.join(wrong).upper()}")
        print(f"{name}: {clean} of {args.runs * len(SETS[name])} without fault", dict(found) or "")
    brain.close()


if __name__ == "__main__":
    main()
