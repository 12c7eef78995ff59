"""Which server software answered, from its address or from marks in its replies."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

from unsilent.protocols.values import Json, as_dict, as_str, dicts, dig
from unsilent.text.patterns import compiled

_NAMES = {
    "ollama": "ollama",
    "llamacpp": "llama.cpp",
    "vllm": "vllm",
    "deepseek": "deepseek",
    "dashscope": "dashscope",
    "litellm": "litellm",
    "openrouter": "openrouter",
}
_PORTS = {"11434": "ollama", "4000": "litellm"}
_LLAMACPP_BUILD = compiled(r"b\d+-[0-9a-f]{6,}")
_USER_INFO = compiled(r"^((?:[^/]*//)?)[^/]*@")


def clean_url(url: str) -> str:
    """Without credentials, query or fragment, any of which may hold a key."""
    url = _USER_INFO.sub(r"\1", url.strip()) if "@" in url else url.strip()
    return url.partition("?")[0].partition("#")[0]


@lru_cache(maxsize=64)
def split_url(url: str) -> tuple[str, str]:
    """The host with its port, and the path without a closing slash."""
    url = clean_url(url)
    try:
        parts = urlsplit(url if "//" in url or url.startswith("/") else f"//{url}")
    except ValueError:
        return "", url
    return parts.netloc.lower(), parts.path.rstrip("/")


@lru_cache(maxsize=64)
def server_named(name: str) -> str:
    """From a host or a provider's name, such as `api.deepseek.com` or `ollama_chat`."""
    letters = re.sub("[^a-z]", "", name.lower())
    return next((server for word, server in _NAMES.items() if word in letters), "")


@lru_cache(maxsize=64)
def server_at(url: str) -> str:
    host, _ = split_url(url)
    return server_named(host) or _PORTS.get(host.rpartition(":")[2], "")


def server_behind(reply: Json) -> str:
    """A proxy passes on the marks of the server that did the work, and that one is tried first."""
    fingerprint = as_str(reply.get("system_fingerprint"))
    choice = next(iter(dicts(reply.get("choices"))), {})
    call_ids = [as_str(call.get("id")) for call in dicts(dig(choice, "message.tool_calls"))]
    if fingerprint == "fp_ollama":
        return "ollama"
    if _LLAMACPP_BUILD.match(fingerprint) or "prompt_n" in as_dict(reply.get("timings")):
        return "llama.cpp"
    if dig(reply, "error.type") == "exceed_context_size_error":
        return "llama.cpp"
    if fingerprint.startswith("vllm") or "prompt_logprobs" in reply or "kv_transfer_params" in reply:
        return "vllm"
    if any(call_id.startswith("chatcmpl-tool-") for call_id in call_ids):
        return "vllm"
    if "prompt_cache_hit_tokens" in as_dict(reply.get("usage")):
        return "deepseek"
    if "provider_specific_fields" in choice or as_str(dig(reply, "error.message")).startswith("litellm."):
        return "litellm"
    return "openrouter" if "native_finish_reason" in choice else ""
