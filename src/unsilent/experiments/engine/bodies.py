"""A trial as a request in each API."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from unsilent.experiments.engine.endpoint import Endpoint, host_of
from unsilent.experiments.engine.trials import ExperimentError, Trial
from unsilent.protocols.values import Json, as_str, dig

DEFAULT_MAX_TOKENS = 256
_SYSTEM_ROLES = ("system", "developer")
# Where each API keeps the output limit, the temperature and the seed.
_SETTINGS = {
    "openai": ("max_tokens", "temperature", "seed"),
    "responses": ("max_output_tokens", "temperature", None),
    "anthropic": ("max_tokens", "temperature", None),
    "gemini": ("generationConfig.maxOutputTokens", "generationConfig.temperature", "generationConfig.seed"),
    "ollama": ("options.num_predict", "options.temperature", "options.seed"),
}


def request_for(endpoint: Endpoint, trial: Trial, fields: Mapping[str, Any] | None = None) -> tuple[str, Json]:
    """The URL and the body. The URL comes from the endpoint alone, whatever the body holds."""
    api = endpoint.api or "openai"
    body = dict(trial.body) if trial.body is not None else _conversation(api, messages_of(trial.prompt))
    model = endpoint.model or as_str(body.get("model"))
    if not model and (trial.body is None or api == "gemini"):
        raise ExperimentError(f"name a model for {endpoint}")
    if api == "gemini":
        body.pop("model", None)
    elif model:
        body["model"] = model
    route = _route(api, body, model)
    cap, temperature, seed = _SETTINGS["responses" if route == "/responses" else api]
    if route == "/chat/completions" and _wants_newer_cap(endpoint, merged(body, fields or {})):
        cap = "max_completion_tokens"
    max_tokens = DEFAULT_MAX_TOKENS if trial.max_tokens is None and trial.body is None else trial.max_tokens
    for path, value in ((cap, max_tokens), (temperature, trial.temperature), (seed, trial.seed)):
        if path and value is not None:
            group, _, name = path.rpartition(".")
            body = merged(body, {group: {name: value}} if group else {name: value})
    return endpoint.base_url + route, merged(merged(body, trial.fields), fields or {})


def messages_of(prompt: Any) -> list[Json]:
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else [dict(each) for each in prompt]


def merged(body: Mapping[str, Any], fields: Mapping[str, Any]) -> Json:
    """Objects are merged at every depth, and None removes a field."""
    result = dict(body)
    for name, value in fields.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, Mapping) and isinstance(result.get(name), Mapping):
            result[name] = merged(result[name], value)
        else:
            result[name] = value
    return result


def _conversation(api: str, messages: list[Json]) -> Json:
    if api in ("openai", "ollama"):
        return {"messages": messages, **({"stream": False} if api == "ollama" else {})}
    system = "\n\n".join(as_str(each["content"]) for each in messages if each["role"] in _SYSTEM_ROLES)
    turns = [each for each in messages if each["role"] not in _SYSTEM_ROLES]
    if api == "anthropic":
        return {"messages": turns, **({"system": system} if system else {})}
    contents = [
        {"role": "model" if each["role"] == "assistant" else "user", "parts": [{"text": each["content"]}]}
        for each in turns
    ]
    return {"contents": contents, **({"systemInstruction": {"parts": [{"text": system}]}} if system else {})}


def _route(api: str, body: Json, model: str) -> str:
    if api == "anthropic":
        return "/v1/messages"
    if api == "gemini":
        return f"/v1beta/models/{quote(model.removeprefix('models/'), safe='')}:generateContent"
    if "messages" in body:
        return "/api/chat" if api == "ollama" else "/chat/completions"
    return "/api/generate" if api == "ollama" else "/completions" if "prompt" in body else "/responses"


def _wants_newer_cap(endpoint: Endpoint, body: Json) -> bool:
    """OpenAI's reasoning models refuse `max_tokens`, and Ollama ignores its successor."""
    is_openai = host_of(endpoint).endswith((".openai.com", ".azure.com")) and dig(body, "max_tokens") is None
    return is_openai or dig(body, "max_completion_tokens") is not None
