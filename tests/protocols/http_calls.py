"""Builders for HTTP exchanges."""

import json

from unsilent.protocols import Exchange, Pool, read_exchange

HELLO = [{"role": "user", "content": "Hello"}]


def call(url, request, response=None, **fields):
    return read_exchange(Exchange(id="1", url=url, request=request, response=response, **fields), Pool())


def sse(*chunks):
    texts = (chunk if isinstance(chunk, str) else json.dumps(chunk, ensure_ascii=False) for chunk in chunks)
    return "".join(f"data: {text}\n\n" for text in texts)


def ndjson(*chunks):
    return "".join(json.dumps(chunk, ensure_ascii=False) + "\n" for chunk in chunks)


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def completion(finish="stop", choice=None, **fields):
    message = {"role": "assistant", "content": "Hi"}
    return {"choices": [{"message": message, "finish_reason": finish, **(choice or {})}], **fields}
