"""A tool's result as the text that a brain reads."""

import json
from contextlib import suppress

from mcp.types import (
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ResourceLink,
    TextContent,
    TextResourceContents,
)


def as_text(result: CallToolResult) -> str:
    texts = [_text_of(block) for block in result.content]
    data = result.structured_content
    if data is not None and not _is_told_by(texts, data):
        texts.append(json.dumps(data, ensure_ascii=False))
    return "\n".join(texts)


def _text_of(block: ContentBlock) -> str:
    match block:
        case TextContent(text=text) | EmbeddedResource(resource=TextResourceContents(text=text)):
            return text
        case ResourceLink():
            link = f"{block.title or block.name} ({block.uri})"
            return f"{link}: {block.description}" if block.description else link
        case _:
            return f"[{block.type}]"


def _is_told_by(texts: list[str], data: object) -> bool:
    """Whether the texts already hold the data, since most servers send it in both forms.

    Python servers wrap a plain value or a list as {"result": ...}.
    """
    if isinstance(data, dict) and data.keys() == {"result"}:
        data = data["result"]
    if isinstance(data, list) and data and len(data) == len(texts):
        return all(map(_spells, texts, data))
    return any(_spells(text, data) for text in texts)


def _spells(text: str, value: object) -> bool:
    with suppress(ValueError, RecursionError):
        return value in (text, json.loads(text))
    return value == text
