"""An endpoint that the user named, and the key that may go to it."""

import os
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any
from urllib.parse import urlsplit

from unsilent.doctor.endpoints import APIS, Api, api_at, usual_key
from unsilent.experiments.engine.trials import ExperimentError
from unsilent.remote.proxies import proxy_for


@dataclass(frozen=True)
class Endpoint:
    """`base_url` is what the API's own client takes. `key_env` names the variable that holds the key.

    By default `api` follows from the URL, else it is `openai`. Without `model`, a recorded request keeps its own.
    """

    base_url: str
    model: str = ""
    _: KW_ONLY
    api: Api | None = None
    key_env: str | None = None

    def __post_init__(self) -> None:
        address = urlsplit(url := self.base_url.strip().rstrip("/"))
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise ValueError("the base URL must start with http:// or https:// and a host")
        if "@" in address.netloc or address.query or address.fragment:
            raise ValueError("the base URL must have no user, password or query; name the key's variable instead")
        if self.api is not None and self.api not in APIS:
            raise ValueError(f"unknown API {self.api!r}; expected one of: {', '.join(APIS)}")
        if self.key_env is not None and not self.key_env.isidentifier():
            raise ValueError("give the name of the variable that holds the key, and not the key")
        object.__setattr__(self, "base_url", url)
        object.__setattr__(self, "api", self.api or api_at(address))

    def __str__(self) -> str:
        return f"{self.model} at {self.base_url}" if self.model else self.base_url


Target = Endpoint | Callable[..., Any]
"""A callable, plain or async, gets a trial's prompt. It returns a text, any API's response, or any other value."""


def host_of(endpoint: Endpoint) -> str:
    return urlsplit(endpoint.base_url).hostname or ""


def proxy_of(endpoint: Endpoint) -> str | None:
    """aiohttp's own `trust_env` would also send passwords from `.netrc`."""
    address = urlsplit(endpoint.base_url)
    return proxy_for(address.scheme, host_of(endpoint), address.port)


def key_variable(endpoint: Endpoint) -> str | None:
    return endpoint.key_env or usual_key(urlsplit(endpoint.base_url))


def key_of(endpoint: Endpoint) -> str:
    variable = key_variable(endpoint)
    key = os.environ.get(variable or "", "")
    if variable and not key:
        raise ExperimentError(f"{variable} is not set; export it, since a .env file is not read")
    if not (key.isascii() and key.isprintable() and key == key.strip(" \"'")):
        raise ExperimentError(f"{variable} holds a space, a quote or a character that no key has; copy it again")
    return key


def headers_for(endpoint: Endpoint, key: str) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "User-Agent": "unsilent"}
    if endpoint.api == "anthropic":
        headers["anthropic-version"] = "2023-06-01"
    if key:
        name = {"anthropic": "x-api-key", "gemini": "x-goog-api-key"}.get(endpoint.api or "")
        headers[name or "Authorization"] = key if name else f"Bearer {key}"
    return headers
