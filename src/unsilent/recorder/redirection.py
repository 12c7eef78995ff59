"""Which variables send a program to the gateway, when the user has asked for one."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

GATEWAY_VARIABLE = "UNSILENT_GATEWAY"
_ADDRESS_NAME = re.compile(r"_(BASE_URL|API_BASE|API_URL|HOST|ENDPOINT)$")
_OLLAMA_PORT = 11434


def redirected(environment: Mapping[str, str], upstream: str, gateway: str, named: Sequence[str]) -> dict[str, str]:
    """Those that are named; else those that hold the upstream's address; else the one that its clients read.

    Never one that points elsewhere: the key that goes with it is another provider's.
    """
    upstream = upstream.rstrip("/")
    if named:
        return dict.fromkeys(named, gateway)
    pointing = {
        name: gateway + value[len(upstream) :]
        for name, value in environment.items()
        if _ADDRESS_NAME.search(name) and (value + "/").startswith(upstream + "/")
    }
    usual = _usual_variable(upstream)
    return pointing or ({} if environment.get(usual) else {usual: gateway})


def _usual_variable(upstream: str) -> str:
    address = urlsplit(upstream)
    if "anthropic" in upstream:
        return "ANTHROPIC_BASE_URL"
    if address.hostname == "generativelanguage.googleapis.com" and "openai" not in address.path:
        return "GOOGLE_GEMINI_BASE_URL"
    return "OLLAMA_HOST" if address.port == _OLLAMA_PORT and not address.path else "OPENAI_BASE_URL"
