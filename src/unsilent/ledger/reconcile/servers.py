"""What an endpoint does with a request that does not fit, and how large its window is."""

import ipaddress
import re
from functools import cache, lru_cache
from pkgutil import get_data
from typing import Any, Literal
from urllib.parse import urlsplit

from unsilent.model import Limit, Request, Settings, Step, Usage
from unsilent.protocols.servers import split_url
from unsilent.protocols.values import as_list
from unsilent.text.jsontext import loads
from unsilent.text.patterns import compiled
from unsilent.text.tokens import by_model

Overflow = Literal["ollama", "truncate_prompt_tokens", "truncation_auto", "middle_out", "refuses", "unknown"]

LOCAL_SERVERS = ("ollama", "llama.cpp", "vllm")
_REFUSING_SERVERS = ("llama.cpp", "vllm", "deepseek", "dashscope")
_PROVIDER_HOSTS = (".openai.com", ".azure.com", ".anthropic.com", ".googleapis.com", ".amazonaws.com")
_RELEASE_SUFFIX = compiled(r"(-v\d+(:\d+)?|[-@](\d{8}|\d{4}-\d\d-\d\d|latest)){1,4}$")
_NO_REQUEST = Request()


def request_of(step: Step) -> Request:
    return step.request or _NO_REQUEST


def overflow_of(step: Step) -> Overflow:
    request, endpoint = request_of(step), step.endpoint
    params = request.params
    if endpoint.server == "ollama":
        return "refuses" if endpoint.protocol == "ollama" and params.get("truncate") is False else "ollama"
    if params.get("truncate_prompt_tokens"):
        return "truncate_prompt_tokens"
    if params.get("truncation") == "auto":
        return "truncation_auto"
    if "middle-out" in as_list(params.get("transforms")) or any(map(_compresses, as_list(params.get("plugins")))):
        return "middle_out"
    if endpoint.server in _REFUSING_SERVERS or is_provider(step):
        return "refuses"
    return "refuses" if not endpoint.url and listed_window(request.model) else "unknown"


def may_cut(step: Step) -> bool:
    return overflow_of(step) not in ("refuses", "unknown")


def _compresses(plugin: Any) -> bool:
    return isinstance(plugin, dict) and plugin.get("id") == "context-compression" and plugin.get("enabled") is not False


@lru_cache(maxsize=64)
def _host(url: str) -> str:
    """A span may give an address with no scheme."""
    try:
        return urlsplit(f"//{split_url(url)[0]}").hostname or ""
    except ValueError:
        return ""


def is_provider(step: Step) -> bool:
    """The endpoint is a model maker's or a cloud's own, so the model is what its name says."""
    return is_provider_host(_host(step.endpoint.url))


def is_provider_host(host: str) -> bool:
    return host.endswith(_PROVIDER_HOSTS)


def is_local(step: Step) -> bool:
    """Whoever runs the server chose its window, so no table knows it."""
    if step.endpoint.server in LOCAL_SERVERS:
        return True
    if not (host := _host(step.endpoint.url)):
        return False
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        is_masked_address = host.startswith("~") and not host.strip("~0123456789.")  # only private ones are masked
        return is_masked_address or "." not in host or host.endswith((".local", ".internal", ".localhost"))


def stated_window(step: Step, settings: Settings) -> Limit | None:
    """The window in force, as the request, the server or the user gave it."""
    request, endpoint = request_of(step), step.endpoint
    # Only Ollama's own API honours a window in the request; a span names no API.
    if (
        request.window
        and request.window.value > 0
        and endpoint.server == "ollama"
        and endpoint.protocol in ("ollama", "")
    ):
        return request.window
    return endpoint.window or configured_window(request.model, settings)


def configured_window(model: str, settings: Settings) -> Limit | None:
    configured = by_model(settings.windows, model) if settings.windows else None
    return Limit(configured, "`windows` in the configuration") if configured else None


def place_of(url: str, model: str) -> tuple[str, str]:
    """The routes of one server share a model's window, and so do the names of this machine."""
    address = re.sub(r"^(127\.0\.0\.1|\[::1\]|0\.0\.0\.0)(?=:|$)", "localhost", split_url(url)[0])
    return address.removesuffix(":443").removesuffix(":80"), model.removesuffix(":latest").removeprefix("models/")


def measured_window(step: Step, settings: Settings) -> Limit | None:
    """A reply that ran past it more likely shows that the window has been raised since, than a loss."""
    if not settings.measured:
        return None
    window = settings.measured.get(place_of(step.endpoint.url, request_of(step).model))
    usage = step.reply.usage if step.reply else Usage()
    if window and (usage.input or 0) < window.value < (usage.input or 0) + (usage.output or 0):
        return None
    return window


def measured_for_model(model: str, settings: Settings) -> Limit | None:
    """Where no address is known. With several, the smallest."""
    name = place_of("", model)[1]
    windows = [window for (_, measured), window in settings.measured.items() if measured == name]
    return min(windows, key=lambda window: window.value, default=None)


def listed_window(model: str) -> Limit | None:
    """A hosted model's input limit in LiteLLM's table. It is a hint: tiers, betas and resellers differ."""
    if not model:
        return None
    source, windows = _table()
    name = model.lower().rpartition("/")[2].rpartition("anthropic.")[2]
    window = windows.get(name) or windows.get(_RELEASE_SUFFIX.sub("", name))
    return Limit(window, source) if window else None


@cache
def _table() -> tuple[str, dict[str, int]]:
    table = loads(get_data("unsilent", "data/model_windows.json") or b"")
    return f"the model table of {table['source']}", table["max_input_tokens"]
