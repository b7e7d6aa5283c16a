"""Which kind of server is at an address, which of its models to use, and whether it takes the key."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import httpx

from backchat.brain.openai.endpoint import ChatEndpoint, Json, KeyRefused
from backchat.brain.thoughts import closer_for
from backchat.errors import BackchatError
from backchat.wire.hosts import excerpt
from backchat.wire.http import MISSHAPEN

# Ways to ask for no thinking, or failing that for little, in the order in which they are tried.
_BY_TEMPLATE: tuple[Json, ...] = ({"chat_template_kwargs": {"enable_thinking": False}},)
_BY_EFFORT: tuple[Json, ...] = tuple({"reasoning_effort": effort} for effort in ("none", "minimal", "low"))
_BY_REASONING: tuple[Json, ...] = ({"reasoning": {"enabled": False}}, {"reasoning": {"effort": "minimal"}})
_TEMPLATE_CODE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)


@dataclass(frozen=True)
class ServerKind:
    """The defaults are what is safe to assume of a server that is not known."""

    is_nimble: bool = False  # it caches prefixes, and drops a request as soon as its connection closes
    loads_on_demand: bool = False
    less_thinking: tuple[Json, ...] = _BY_EFFORT


_NIMBLE = ServerKind(is_nimble=True, less_thinking=_BY_TEMPLATE)
_ON_DEMAND = ServerKind(loads_on_demand=True)  # Ollama and LM Studio
_OPENROUTER = ServerKind(less_thinking=_BY_REASONING)
# Most servers put their own name in the `owned_by` field of their list of models.
_KIND_BY_OWNER = {
    "llamacpp": _NIMBLE,
    "vllm": _NIMBLE,
    "llama-swap": replace(_ON_DEMAND, less_thinking=_BY_TEMPLATE),
    "library": _ON_DEMAND,
    "organization_owner": _ON_DEMAND,
}


@dataclass(frozen=True)
class ServedModel:
    name: str
    kind: ServerKind
    context_tokens: int | None = None
    hears: bool = True  # unless the server says otherwise
    sees: bool = True
    opens_thought: bool = False  # its chat template ends inside a thought
    continues: bool = False  # it takes a last message of the assistant's as the start of its reply


async def discover(client: httpx.AsyncClient, endpoint: ChatEndpoint, name: str | None) -> ServedModel:
    if endpoint.has_key:
        await _try_key(client, endpoint)
    models = await _list_models(client, endpoint)
    name = name or _only_chat_model(models, endpoint)
    # A name that is not listed may be an alias, and any other entry still tells the kind of server.
    entry = next((model for model in models if model["id"] == name), models[0] if models else {})
    served = ServedModel(name, await _kind_of(entry, client, endpoint))
    # Its list needs no key, so a missing key has not shown yet.
    if served.kind is _OPENROUTER and not endpoint.has_key:
        await _try_key(client, endpoint)
    with suppress(httpx.HTTPError, *MISSHAPEN):  # a proxy may pass only /v1
        prompt = await _sample_prompt(served, entry, client, endpoint)
        served = replace(served, opens_thought=closer_for(prompt) is not None)
    if entry.get("owned_by") == "llamacpp":
        served = replace(served, continues=await _continues_replies(served, client, endpoint))
        return await _with_llama_properties(served, entry, client, endpoint)
    if entry.get("owned_by") == "vllm":
        with suppress(*MISSHAPEN):
            return replace(served, context_tokens=int(entry["max_model_len"]))
    return served


async def _try_key(client: httpx.AsyncClient, endpoint: ChatEndpoint) -> None:
    """Check the key on the chat route, which alone can tell. A request with no model or messages is free."""
    response = await client.post(endpoint.completions_url, json={}, timeout=endpoint.discovery_timeout_s)
    endpoint.check_key(response)


async def _list_models(client: httpx.AsyncClient, endpoint: ChatEndpoint) -> list[Json]:
    response = await client.get(f"{endpoint.url}/models", timeout=endpoint.discovery_timeout_s)
    if response.status_code == httpx.codes.NOT_FOUND:
        return []
    try:
        endpoint.check(response)
    except KeyRefused:
        if not endpoint.has_key:
            raise
        return []  # a restricted key may chat, and yet not list
    with suppress(*MISSHAPEN):
        return [model for model in response.json()["data"] if isinstance(model["id"], str)]
    return []


def _only_chat_model(models: list[Json], endpoint: ChatEndpoint) -> str:
    """The server's one chat model. If it has several, Backchat does not guess, since one might be costly."""
    names: list[str] = [model["id"] for model in models if "embed" not in model["id"].lower()]
    if not names:
        raise BackchatError(
            f"{endpoint.shown} lists no chat models; check that it ends in /v1, or give --llm-name"
        )
    if len(names) > 1:
        raise BackchatError(
            f"{endpoint.shown} has {len(names)} models; give --llm-name one of: {excerpt(', '.join(names))}"
        )
    return names[0]


async def _kind_of(entry: Json, client: httpx.AsyncClient, endpoint: ChatEndpoint) -> ServerKind:
    if kind := _KIND_BY_OWNER.get(str(entry.get("owned_by"))):
        return kind
    if "supported_parameters" in entry and "canonical_slug" in entry:
        return _OPENROUTER
    # Ollama names the publisher as the owner of any model from outside its library.
    with suppress(httpx.HTTPError, *MISSHAPEN):
        response = await client.get(f"{endpoint.root_url}/api/tags", timeout=endpoint.discovery_timeout_s)
        if any(model["name"] == entry["id"] and model["size"] for model in response.json()["models"]):
            return _ON_DEMAND
    return ServerKind()


async def _sample_prompt(
    served: ServedModel, entry: Json, client: httpx.AsyncClient, endpoint: ChatEndpoint
) -> str:
    """A prompt as the model's template writes it. It is empty if the server has no way to show one."""

    async def ask(path: str, body: Json) -> Any:
        url, body = endpoint.root_url + path, {"model": served.name, **body}
        return (await client.post(url, json=body, timeout=endpoint.discovery_timeout_s)).json()

    chat = {"messages": [{"role": "user", "content": "Hello"}], **served.kind.less_thinking[0]}
    if entry.get("owned_by") == "llamacpp":
        return str((await ask("/apply-template", chat))["prompt"])
    if entry.get("owned_by") == "vllm":
        tokens = (await ask("/tokenize", chat))["tokens"]
        return str((await ask("/detokenize", {"tokens": tokens}))["prompt"])
    if served.kind is _ON_DEMAND:  # Ollama shows the template itself, whose last text ends the prompt
        return _TEMPLATE_CODE.sub("", (await ask("/api/show", {}))["template"])
    return ""


async def _continues_replies(served: ServedModel, client: httpx.AsyncClient, endpoint: ChatEndpoint) -> bool:
    """Whether llama-server will continue a reply that has been begun for it.

    It does, unless it was started with --no-prefill-assistant or its model must think.
    """
    messages = [{"role": "user", "content": "Who are you?"}, {"role": "assistant", "content": "My name"}]
    body = {"model": served.name, "messages": messages, **served.kind.less_thinking[0]}
    with suppress(httpx.HTTPError, *MISSHAPEN):
        url = f"{endpoint.root_url}/apply-template"
        response = await client.post(url, json=body, timeout=endpoint.discovery_timeout_s)
        return not served.opens_thought and str(response.json()["prompt"]).endswith("My name")
    return False


async def _with_llama_properties(
    served: ServedModel, entry: Json, client: httpx.AsyncClient, endpoint: ChatEndpoint
) -> ServedModel:
    if "status" in entry:  # llama-server is running as a router of several models
        served = replace(served, kind=replace(served.kind, loads_on_demand=True))
    response = await client.get(f"{endpoint.root_url}/props", timeout=endpoint.discovery_timeout_s)
    # Its list of models needs no key, so a missing key shows only here.
    if response.status_code == httpx.codes.UNAUTHORIZED and not endpoint.has_key:
        endpoint.check_key(response)
    with suppress(*MISSHAPEN):  # a proxy may pass only /v1
        properties = response.json()
        return replace(
            served,
            context_tokens=int(properties["default_generation_settings"]["n_ctx"]),
            hears=properties["modalities"]["audio"],
            sees=properties["modalities"]["vision"],
        )
    return served
