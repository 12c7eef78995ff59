"""A frozen request as a command for a POSIX shell."""

import shlex
from urllib.parse import parse_qsl, urlencode, urlsplit

from unsilent.experiments.scenes.scene import ReplayError
from unsilent.protocols.values import Json
from unsilent.text.jsontext import dumps
from unsilent.text.terminal import inert_json

KEY_VARIABLE = "API_KEY"
"""Not a provider's usual one: the address comes from a file, and a pasted command must not hand it a key unasked."""
_END = "END_OF_REQUEST"


def curl_command(url: str, body: Json, key_variable: str) -> str:
    """The body is one line of JSON in a quoted here-document, so it has no limit of size, and nothing in it expands."""
    parts = urlsplit(url)
    query = urlencode([(name, value) for name, value in parse_qsl(parts.query) if name != "key"])
    address = parts._replace(query=query, fragment="").geturl()
    if parts.scheme not in ("http", "https") or not address.isprintable():
        raise ReplayError("the call has no usable address; give --base-url")
    if parts.path.endswith("/v1/messages"):
        headers = ["anthropic-version: 2023-06-01", f"x-api-key: ${key_variable}"]
    elif parts.path.lower().endswith("generatecontent"):
        headers = [f"x-goog-api-key: ${key_variable}"]
    else:
        headers = [f"Authorization: Bearer ${key_variable}"]
    lines = [
        f"curl --globoff --no-buffer {shlex.quote(address)}",
        *(f'-H "{header}"' for header in ("Content-Type: application/json", *headers)),
        f"--data-binary @- <<'{_END}'",
    ]
    return " \\\n  ".join(lines) + f"\n{inert_json(dumps(body))}\n{_END}"
