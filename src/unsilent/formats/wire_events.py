"""A logged HTTP exchange as the event that a recorder would have sent."""

from typing import Any

from unsilent.model import Event
from unsilent.protocols import Exchange
from unsilent.protocols.servers import clean_url
from unsilent.protocols.streams import read_stream
from unsilent.protocols.values import Json, as_text, one_or_many, present
from unsilent.text.jsontext import dumps


def http_event(exchange: Exchange, fields: Json) -> Event:
    response, stream = exchange.response, exchange.stream
    if stream is None and isinstance(response, list) and read_stream(response).chunks:
        response, stream = None, response  # only as a stream is it searched for a secret that spans chunks
    texts = {
        "request": None if exchange.request is None else as_text(exchange.request),
        "response": None if response is None else as_text(response),
        "stream": None if stream is None else _stream_text(stream),
    }
    head = {
        "kind": "http",
        "id": exchange.id,
        "method": exchange.method or None,
        "url": clean_url(exchange.url) or None,
        "status": exchange.status,
        "error": {"message": exchange.error} if exchange.error else None,
    }
    # The error handler writes a lone surrogate as JSON does.
    bodies = {name: text.encode("utf-8", "backslashreplace") for name, text in present(texts).items()}
    return Event(present(head | fields), bodies)


def _stream_text(stream: Any) -> str:
    chunks = one_or_many(stream)
    if all(isinstance(chunk, str) for chunk in chunks):
        return "".join(chunks)
    if all(isinstance(chunk, dict) for chunk in chunks):
        return "[" + ",\n".join(map(dumps, chunks)) + "\n]"
    return "".join(f"data: {chunk if chunk == '[DONE]' else dumps(chunk)}\n\n" for chunk in chunks)
