"""Strict mode: an overflow is refused, where the server might have cut the prompt in silence."""

import json

from unsilent.ledger.reconcile.counting import RequestCounter
from unsilent.ledger.reconcile.servers import is_local, listed_window, stated_window
from unsilent.model import Limit, Settings, Step
from unsilent.protocols.exchanges import Exchange, read_exchange
from unsilent.protocols.pool import Pool
from unsilent.server.errors import json_object
from unsilent.text.tokens import by_model

# Ollama's other routes ignore the field.
_TAKE_TRUNCATE = ("/api/chat", "/api/generate", "/api/embed")


def overflow(url: str, body: bytes, settings: Settings, beta: str = "") -> str | None:
    """Why the request cannot fit, if even the lowest count says so. `beta` is the header `anthropic-beta`."""
    step = read_exchange(Exchange(id="", method="POST", url=url, request=json_object(body)), Pool())
    request = step.request
    # With context management, the server removes or summarises old turns before it counts.
    if step.kind != "model" or not request or "context_management" in request.params:
        return None
    window = _window(step, request.model, settings, beta)
    if window is None or len(body) <= window.value:
        return None
    least = RequestCounter(by_model(settings.tokenizers, request.model)).request(request).least
    if least <= window.value:
        return None
    # In the providers' own words, by which frameworks recognise an overflow.
    if step.endpoint.protocol == "anthropic":
        facts = f"prompt is too long: {least} tokens > {window.value} maximum"
    else:
        facts = (
            f"this model's maximum context length is {window.value} tokens, "
            f"but the prompt contains at least {least} input tokens"
        )
    return f"{facts}. Strict mode did not send it. The window is from {window.setting}"


def without_truncation(path: str, body: bytes) -> bytes:
    """Ollama then refuses what does not fit, by its own exact count."""
    fields = json_object(body) if path.rstrip("/").endswith(_TAKE_TRUNCATE) else {}
    if "model" not in fields or fields.get("truncate") is False:
        return body
    return json.dumps(fields | {"truncate": False}, ensure_ascii=False).encode("utf-8", "backslashreplace")


def _window(step: Step, model: str, settings: Settings, beta: str) -> Limit | None:
    """The table knows neither a self-hosted window nor one that a beta widens."""
    return stated_window(step, settings) or (None if is_local(step) or "context-1m" in beta else listed_window(model))
