"""Home Assistant's sentence grammars and response templates, in any language that they cover."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Any

import home_assistant_intents
from hassil import Intents, RecognizeResult, SlotList, recognize_all, recognize_best
from hassil.expression import Alternative, Expression, Group, ListReference, RuleReference, TextChunk
from jinja2 import Template
from jinja2.sandbox import SandboxedEnvironment

from backchat.language import language_for

# The grammars that are filed under a region's name only.
_REGIONAL = {"zh": "zh-CN", "no": "nb", "nn": "nb"}
# Matching a wildcard takes time that grows steeply with the length, and no command is this long.
_MOST_CHARACTERS = 200
_TEMPLATES = SandboxedEnvironment()


class Grammar:
    """Some of one language's intents. It holds no conversation's state; get it from `load_grammar`."""

    def __init__(self, source: Mapping[str, Any], intent_names: frozenset[str]) -> None:
        wanted = {name: data for name, data in source["intents"].items() if name in intent_names}
        self.intents = Intents.from_dict({**source, "intents": wanted})
        self._responses = source["responses"]
        self._language = language_for(source["language"].partition("-")[0])
        for name in wanted:  # now, and not during the first request
            for template in self._responses["intents"].get(name, {}).values():
                _compiled(template)

    def best(
        self,
        text: str,
        slot_lists: dict[str, SlotList] | None = None,
        context: dict[str, Any] | None = None,
    ) -> RecognizeResult | None:
        """The match that Home Assistant would choose."""
        if len(text) > _MOST_CHARACTERS:
            return None
        return recognize_best(
            self._as_written(text), self.intents, slot_lists, intent_context=context, best_slot_name="name"
        )

    def matches(
        self,
        text: str,
        slot_lists: dict[str, SlotList] | None = None,
        context: dict[str, Any] | None = None,
    ) -> Iterator[RecognizeResult]:
        if len(text) <= _MOST_CHARACTERS:
            yield from recognize_all(self._as_written(text), self.intents, slot_lists, intent_context=context)

    def examples(self, intent: str, per_template: int) -> list[str]:
        """Sentences that the intent takes, the same ones each time. Each slot is left as `{name}`."""
        chance = random.Random(0)

        def words(expression: Expression, rules: Mapping[str, Any]) -> str:
            match expression:
                case TextChunk():
                    return expression.text
                case ListReference():
                    return f"{{{expression.slot_name}}}"
                case RuleReference():
                    return words(rules[expression.rule_name].expression, rules)
                case Alternative():
                    return words(chance.choice(expression.items), rules)
                case Group():
                    return "".join(words(item, rules) for item in expression.items)
            return ""

        groups = self.intents.intents[intent].data if intent in self.intents.intents else []
        return [
            " ".join(words(template.expression, self.intents.expansion_rules | group.expansion_rules).split())
            for group in groups
            for template in group.sentences
            for _ in range(per_template)
        ]

    @cached_property
    def long_words(self) -> list[str]:
        """Those of its sentences, for the transcriber. Any that it gets wrong would spoil the match."""
        examples = (
            each for name in sorted(self.intents.intents) for each in self.examples(name, per_template=6)
        )
        counts = Counter(word for example in examples for word in re.findall(r"(?<![{\w])\w{5,}", example))
        return [word for word, count in counts.items() if count > 1]

    def response(self, intent: str, key: str | None = None, **variables: Any) -> str:
        """`key` is a match's `response`. Templates read `slots`, and some `state` and `query`."""
        templates = self._responses["intents"].get(intent, {})
        return _rendered(templates.get(key or "default", ""), variables)

    def error(self, key: str, **variables: Any) -> str:
        """`key` is such as "no_intent" or "timer_not_found"."""
        errors = self._responses["errors"]
        return _rendered(errors.get(key) or errors.get("handle_error", ""), variables)

    def _as_written(self, text: str) -> str:
        """The grammars spell an apostrophe straight, and expect no hesitation and no mark in a sentence."""
        text = re.sub(r"[,.!?;:¿¡…]+(?!\d)", " ", text.replace("\u2019", "'"))
        return " ".join(word for word in text.split() if not self._language.is_hesitation(word.lower()))


@cache
def load_grammar(lang: str, intent_names: frozenset[str]) -> Grammar | None:
    """None if the language has no grammar. It reads a file, so call it before a conversation starts."""
    source = home_assistant_intents.get_intents(_REGIONAL.get(lang, lang))
    return Grammar(source, intent_names) if source else None


@cache
def _compiled(template: str) -> Template:
    return _TEMPLATES.from_string(template)


def _rendered(template: str, variables: Mapping[str, Any]) -> str:
    return " ".join(_compiled(template).render(variables).split())
