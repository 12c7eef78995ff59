"""What one exchange says about a server holds for the other calls to that server."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from unsilent.model import Limit, Step
from unsilent.protocols.servers import split_url
from unsilent.protocols.usage import count
from unsilent.protocols.values import as_dict, as_str, dicts, first
from unsilent.text.jsontext import parsed

_ANY_MODEL = "*"
_Key = tuple[str, str, int | None]
"""Host, model, and the `num_ctx` that the model was loaded with: Ollama reloads it when that changes."""


def share_server_facts(steps: Sequence[Step]) -> None:
    """Fill in `Endpoint.server` and `Endpoint.window`. A call gets the last window stated, else the next."""
    servers: dict[str, set[str]] = {}
    loaded_with: dict[tuple[str, str], int | None] = {}
    windows: dict[_Key, Limit] = {}
    first_stated: dict[_Key, Limit] = {}
    calls: list[tuple[Step, _Key, Limit | None]] = []
    for step in steps:
        host, path = split_url(step.endpoint.url)
        if step.request:
            honoured = step.request.window if step.endpoint.protocol == "ollama" else None
            key = (host, _model_key(step.request.model), honoured.value if honoured else None)
            loaded_with[key[:2]] = key[2]
            calls.append((step, key, _window_for(key, windows)))
            servers.setdefault(host, set()).add(step.endpoint.server)
        for server, model, window in _statements(path, step.output):
            servers.setdefault(host, set()).add(server)
            key = (host, model, loaded_with.get((host, model)))
            windows[key] = window
            first_stated.setdefault(key, window)
    for step, key, earlier in calls:
        seen = servers[key[0]] - {""}
        # Behind a proxy, one address may stand for several servers.
        server = step.endpoint.server or (seen.pop() if key[0] and len(seen) == 1 else "")
        step.endpoint = replace(step.endpoint, server=server, window=earlier or _window_for(key, first_stated))


def _window_for(key: _Key, windows: dict[_Key, Limit]) -> Limit | None:
    return windows.get(key) or windows.get((key[0], _ANY_MODEL, None))


def _model_key(name: str) -> str:
    return name.removesuffix(":latest")


def _statements(path: str, response: str | None) -> Iterator[tuple[str, str, Limit]]:
    """Server, model and window."""
    if not path.endswith(("/api/ps", "/props", "/models")):
        return
    body = as_dict(parsed(response))
    if size := count(body, "default_generation_settings.n_ctx"):
        yield "llama.cpp", _ANY_MODEL, Limit(size, "--ctx-size")
    for model in dicts(body.get("models") if path.endswith("/api/ps") else body.get("data")):
        name = _model_key(as_str(first(model, "name", "model", "id")))
        if path.endswith("/api/ps") and (size := count(model, "context_length")):
            yield "ollama", name, Limit(size, "num_ctx")
        elif size := count(model, "max_model_len"):
            yield "vllm", name, Limit(size, "--max-model-len")
        elif size := count(model, "meta.n_ctx"):
            yield "llama.cpp", name, Limit(size, "--ctx-size")
