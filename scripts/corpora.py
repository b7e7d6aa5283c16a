"""Reads the sentences that the fitting scripts and the benchmarks share, and keeps their parts apart."""

import json
import random
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hassil import parse_sentence
from hassil.expression import Alternative, Expression, RuleReference, TextChunk

_COMMON_WORDS = 14000


def is_held_out(text: str) -> bool:
    """True of a quarter of all texts. Nothing is fitted to those, and figures are reported only on them."""
    return zlib.crc32(text.encode()) % 4 == 0


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def fitted_dialogues(folder: Path) -> list[dict[str, Any]]:
    return [each for each in rows_of(folder / "dialogues.jsonl") if not is_held_out(each["turns"][0]["text"])]


def held_out_dialogues(folder: Path) -> list[dict[str, Any]]:
    return [each for each in rows_of(folder / "dialogues.jsonl") if is_held_out(each["turns"][0]["text"])]


def templated_sentences(path: Path, per_template: int) -> Iterator[tuple[str, str]]:
    """Sentences and their labels, from a file of templates in hassil's syntax. "= label" starts a class."""
    chance = random.Random(0)
    rules = {}
    label = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if rule := re.fullmatch(r"<(\w+)> = (.*)", line):
            rules[rule[1]] = parse_sentence(rule[2]).expression
        elif line.startswith("= "):
            label = line[2:]
        elif line and not line.startswith("#"):
            template = parse_sentence(line).expression
            drawn = (" ".join(_drawn(template, rules, chance).split()) for _ in range(per_template))
            yield from ((text, label) for text in dict.fromkeys(drawn))


def _drawn(expression: Expression, rules: dict[str, Expression], chance: random.Random) -> str:
    match expression:
        case TextChunk():
            return expression.original_text
        case RuleReference():
            return _drawn(rules[expression.rule_name], rules, chance)
        case Alternative():
            return _drawn(chance.choice(expression.items), rules, chance)
    return "".join(_drawn(item, rules, chance) for item in expression.items)


def common_words(minilm: Path) -> list[str]:
    """The commonest whole words that the embedder knows, to stand for any word at all in a template."""
    vocabulary = json.loads((minilm.parents[1] / "tokenizer.json").read_text())["model"]["vocab"]
    return [word for word in vocabulary if re.fullmatch("[a-z]{4,}", word)][:_COMMON_WORDS]
