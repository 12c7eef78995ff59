"""One model endpoint: the way to it, the key and the model's name. It only lists models, which costs nothing."""

import difflib
import http.client
import os
import re
import urllib.error
import urllib.request
from collections.abc import Iterator
from typing import Any, Literal, get_args
from urllib.parse import SplitResult, urlsplit

from unsilent.doctor.network import check_way
from unsilent.doctor.results import Check
from unsilent.errors import kind_of_error
from unsilent.protocols.failures import read_failure
from unsilent.protocols.values import as_dict, as_str, dicts, first
from unsilent.text.jsontext import parsed
from unsilent.text.phrasing import counted, head, listed

Api = Literal["openai", "anthropic", "gemini", "ollama"]
APIS: tuple[Api, ...] = get_args(Api)
MAX_BODY_BYTES = 16 << 20
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LISTS = {
    "openai": "/models",
    "anthropic": "/v1/models?limit=1000",
    "gemini": "/v1beta/models?pageSize=1000",
    "ollama": "/api/tags",
}
# A key is sent unasked only where its own client would send it: to its provider, or to the base URL set beside it.
_KEYS = (
    ("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com"),
    ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    ("GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
    ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
    ("DEEPSEEK_API_KEY", "DEEPSEEK_API_BASE", "https://api.deepseek.com"),
    ("DASHSCOPE_API_KEY", "DASHSCOPE_HTTP_BASE_URL", "https://dashscope.aliyuncs.com"),
)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The key would go with it, to a host that nobody named."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def check_endpoint(
    url: str, *, api: Api | None, model: str | None, key_variable: str | None, timeout: float
) -> Iterator[Check]:
    try:
        address = urlsplit(url := url.strip().rstrip("/"))
        port = address.port or (443 if address.scheme == "https" else 80)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise ValueError("it must start with http:// or https:// and a host")
        if "@" in address.netloc or address.query:
            raise ValueError("it must have no user, password or query; give the key with --key-env")
    except ValueError as error:
        yield Check("address", "failed", str(error))
        return
    has_proxy = address.scheme in urllib.request.getproxies() and not urllib.request.proxy_bypass(address.hostname)
    if has_proxy and address.hostname in _LOOPBACK:
        yield Check(
            "proxy",
            "failed",
            "clients will send this local address to the proxy",
            f"add {address.hostname} to NO_PROXY",
        )
        has_proxy = False
    if has_proxy:
        yield Check("DNS, port, TLS", "not checked", "requests go through the proxy that the environment names")
    else:
        yield from (
            way := list(check_way(address.hostname, port, is_secure=address.scheme == "https", timeout=timeout))
        )
        if way[-1].state == "failed":
            return
    asker = _Asker(api or api_at(address), has_proxy, timeout)
    yield from _check_api(asker, url, model, key_variable or usual_key(address), is_named=bool(key_variable))


def api_at(address: SplitResult) -> Api:
    if "anthropic" in f"{address.hostname}{address.path}":
        return "anthropic"
    if address.hostname == "generativelanguage.googleapis.com" and "openai" not in address.path:
        return "gemini"
    return "ollama" if address.port == 11434 and not address.path else "openai"


def usual_key(address: SplitResult) -> str | None:
    for key, base, provider in _KEYS:
        home = os.environ.get(base) or provider
        if os.environ.get(key) and (home + "/").startswith(f"{address.scheme}://{address.netloc}/"):
            return key
    return None


class _Asker:
    def __init__(self, api: Api, has_proxy: bool, timeout: float) -> None:
        self.api, self._timeout = api, timeout
        self._opener = urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler(None if has_proxy else {}))

    def models(self, url: str, key: str) -> tuple[int, str]:
        """The status and the body, without the key in it. The status is 0 if no answer came."""
        name = {"anthropic": "x-api-key", "gemini": "x-goog-api-key"}.get(self.api)
        headers = ({name: key} if name else {"Authorization": f"Bearer {key}"}) if key else {}
        headers |= {
            "User-Agent": "unsilent",
            **({"anthropic-version": "2023-06-01"} if self.api == "anthropic" else {}),
        }
        try:
            try:
                response = self._opener.open(
                    urllib.request.Request(url + _LISTS[self.api], headers=headers), timeout=self._timeout
                )
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                status, body = response.status, response.read(MAX_BODY_BYTES).decode(errors="replace")
                body = f"it redirects to {response.headers.get('Location')}" if 300 <= status < 400 else body
        except (OSError, ValueError, http.client.HTTPException) as error:
            status, body = 0, str(error)
        return status, body.replace(key, "[the key]") if key and status != 200 else body


def _check_api(asker: _Asker, url: str, model: str | None, variable: str | None, *, is_named: bool) -> Iterator[Check]:
    key = os.environ.get(variable or "", "")
    if is_named and not key:
        yield Check("key", "failed", f"{variable} is not set in this shell", "export it; a .env file is not read")
        return
    if key and not (key.isascii() and key.isprintable() and key == key.strip(" \"'")):
        yield Check(
            "key", "failed", f"{variable} holds a space, a quote or a character that no key has", "copy it again"
        )
        return
    status, body = asker.models(url, key)
    names = _names(body) if status == 200 else None
    if names is None:
        yield _refusal(asker, url, key and variable, status, body)
        return
    yield Check("API", "ok", f"it lists {counted(len(names), 'model')}")
    if not key:
        yield Check("key", "not checked", "none was sent, and the list of models needs none")
    elif asker.models(url, "")[0] == 200:
        yield Check("key", "not checked", f"the list of models is open to anyone, so it cannot try {variable}")
    else:
        yield Check("key", "ok", f"{variable} is accepted")
    if model:
        yield _model(model, names)


def _names(body: str) -> list[str] | None:
    value = parsed(body)
    rows = value if isinstance(value, list) else first(as_dict(value), "data", "models")
    if not isinstance(rows, list) and not as_dict(value).keys() & {"data", "models"}:
        return None
    return [as_str(first(row, "id", "name")) for row in dicts(rows)]


def _refusal(asker: _Asker, url: str, variable: str | None, status: int, body: str) -> Check:
    failure = read_failure(parsed(body) or body, status)
    said = head(failure.message if failure else body, 200)
    kind = kind_of_error(said, status)
    if kind and kind.name in ("unauthorised", "permission-denied", "credentials-expired", "quota-spent"):
        if not variable:
            return Check("key", "failed", f"the server wants one: {status} {said}", "name its variable with --key-env")
        return Check("key", "failed", f"{variable} is refused: {status} {said}", "; or ".join(kind.causes[:2]))
    if status in (200, 404, 405):
        other = url.rpartition("/")[0] if url.endswith(("/v1", "/v1beta")) else f"{url}/v1"
        answer, text = asker.models(other, os.environ.get(variable or "", ""))
        if answer == 401 or (answer == 200 and _names(text) is not None):
            return Check("API", "failed", f"there is none at {url}", f"the base URL is {other}")
        return Check("API", "not checked", f"it answers {status}, with no list of models", "check the path, and --api")
    return Check("API", "failed", f"{status or 'no answer:'} {said}", "; or ".join(kind.causes[:2]) if kind else "")


def _model(model: str, names: list[str]) -> Check:
    if not {model, f"{model}:latest", f"models/{model}"}.isdisjoint(names):
        return Check("model", "ok", f"{model} is listed")
    # Anthropic lists a model under its date, and not under the alias that most programs use.
    dated = re.compile(re.escape(model.removesuffix("-latest").removesuffix("-0")) + r"-[0-9]{8}")
    if release := next(filter(dated.fullmatch, names), None):
        return Check("model", "not checked", f"{model} is not listed, but may be an alias of {release}")
    near = [name for name in names if model.lower() in name.lower()] or difflib.get_close_matches(
        model, names, cutoff=0.5
    )
    help = f"did you mean {listed(near[:3], 'or')}?" if near else f"it has {head(', '.join(names), 200) or 'none'}"
    return Check("model", "failed", f"{model} is not listed; an alias may still work", help)
