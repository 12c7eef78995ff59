"""Replies that spell their text a second time, token by token."""

import re
from collections.abc import Callable

from unsilent.text.redaction.escapes import compiled

_STRING = rb'[^"\\]*(?:\\.[^"\\]*)*'
_PART = rb'"token": ?"(%s)"?|"(top_logprobs|top_probs)": ?\[|"%s"?|[\[\]]' % (_STRING, _STRING)
# Chat APIs give an object for each token. The completions API gives a list of strings, and maps of alternatives.
_SPELLING = rb'"token": ?"(%s)|"tokens": ?\[((?:\s*"%s",?)+)|"top_logprobs": ?\[((?:%s)+)' % (
    _STRING,
    _STRING,
    rb'[\s{},]*"(?!(?:id|logprob)")%s": ?-?[0-9][0-9.e-]*' % _STRING,
)
_NUMBERS = rb'"(?:bytes|context|tokens|token_ids)": ?\[([0-9,\s]*)|"(?:token_?[iI]d|id)": ?([0-9]+)(?=, ?"(?:tok|log))'


def has_logprobs(data: bytes) -> bool:
    return b'"logprob' in data or b'"logProbability"' in data


def spells_a_secret(data: bytes, mask: Callable[[bytes], bytes]) -> bool:
    """Whether the chosen tokens do, joined. The alternatives to each stand between them."""
    chosen, depth = [], 0
    for part in compiled(_PART).finditer(data):
        if part[2] or (depth and part[0] == b"["):
            depth += 1
        elif depth:
            depth -= part[0] == b"]"
        elif part[1]:
            chosen.append(part[1])
    text = b"".join(chosen)
    return mask(text) != text


def blank_tokens(data: bytes) -> bytes:
    """Every token's text, bytes and id. No finding reads them, and the alternatives would give a secret away."""
    if has_logprobs(data):
        data = compiled(_SPELLING).sub(_blank_text, data)
    return compiled(_NUMBERS).sub(_blank_numbers, data)


def _blank_text(found: re.Match[bytes]) -> bytes:
    group = found.lastindex or 0
    opening = found[0][: found.start(group) - found.start()]
    if group == 1:
        return opening + _tildes(found[1])
    return opening + compiled(rb'"(%s)"' % _STRING).sub(lambda text: b'"%s"' % _tildes(text[1]), found[group])


def _tildes(text: bytes) -> bytes:
    unit = rb"\\u[dD][89abAB]..\\u....|\\u....|\\.|[^\x80-\xbf][\x80-\xbf]*"
    return b"~" * len(compiled(unit).findall(text))


def _blank_numbers(found: re.Match[bytes]) -> bytes:
    return compiled(rb"[0-9]").sub(b"1", found[0])
