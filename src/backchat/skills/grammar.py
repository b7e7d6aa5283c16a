"""Home Assistant's sentence grammars and response templates, in any language that they cover."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import home_assistant_intents
from hassil import Intents, RecognizeResult, SlotList, recognize_all, recognize_best
from jinja2 import Template
from jinja2.sandbox import SandboxedEnvironment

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
            _as_written(text), self.intents, slot_lists, intent_context=context, best_slot_name="name"
        )

    def matches(
        self,
        text: str,
        slot_lists: dict[str, SlotList] | None = None,
        context: dict[str, Any] | None = None,
    ) -> Iterator[RecognizeResult]:
        if len(text) <= _MOST_CHARACTERS:
            yield from recognize_all(_as_written(text), self.intents, slot_lists, intent_context=context)

    def response(self, intent: str, key: str | None = None, **variables: Any) -> str:
        """`key` is a match's `response`. Templates read `slots`, and some `state` and `query`."""
        templates = self._responses["intents"].get(intent, {})
        return _rendered(templates.get(key or "default", ""), variables)

    def error(self, key: str, **variables: Any) -> str:
        """`key` is such as "no_intent" or "timer_not_found"."""
        errors = self._responses["errors"]
        return _rendered(errors.get(key) or errors.get("handle_error", ""), variables)


@cache
def load_grammar(lang: str, intent_names: frozenset[str]) -> Grammar | None:
    """None if the language has no grammar. It reads a file, so call it before a conversation starts."""
    source = home_assistant_intents.get_intents(_REGIONAL.get(lang, lang))
    return Grammar(source, intent_names) if source else None


def _as_written(text: str) -> str:
    """The grammars spell an apostrophe straight, and expect no mark inside a sentence."""
    text = text.replace("\u2019", "'")
    text = re.sub(r"[,.!?;:¿¡…]+(?!\d)", " ", text)
    return " ".join(text.split())


@cache
def _compiled(template: str) -> Template:
    return _TEMPLATES.from_string(template)


def _rendered(template: str, variables: Mapping[str, Any]) -> str:
    return " ".join(_compiled(template).render(variables).split())
