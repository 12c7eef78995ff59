"""A recorded HTTP call as a step."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from unsilent.model import Endpoint, Event, Failure, Gap, Step
from unsilent.protocols import Exchange, Pool, read_exchange
from unsilent.protocols.servers import clean_url
from unsilent.protocols.values import as_count, as_dict, as_id, as_str
from unsilent.text.jsontext import parsed

_GIVEN_UP = {
    "abandoned": "the program stopped reading the reply before its end",
    "cancelled": "the program cancelled the call",
    "disconnected": "the client left before the reply's end",
}


def read_http(event: Event, pool: Pool) -> Step:
    head = event.head
    error, outcome = as_dict(head.get("error")), as_str(head.get("outcome"))
    texts = {name: body.decode(errors="replace") for name, body in event.bodies.items()}
    exchange = Exchange(
        id=head["id"],
        method=as_str(head.get("method")),
        url=as_str(head.get("url")),
        request=_body(texts.get("request", ""), pool.requests.parsed),
        status=as_count(head.get("status")),
        response=_body(texts.get("response", ""), parsed),
        stream=texts.get("stream"),
        # A stream that broke off is read as the cut reply that it is.
        error="" if outcome == "cut" and texts.get("stream") else as_str(error.get("message") or error.get("type")),
    )
    step = _external(exchange, texts) if head.get("external") else read_exchange(exchange, pool)
    if step.failure and error and not step.failure.code:
        step.failure = replace(step.failure, code=as_id(error.get("type")), stack=as_str(error.get("traceback")))
    if outcome in _GIVEN_UP and step.kind != "external" and (not step.reply or step.reply.ended_early):
        step.reply = step.reply and replace(step.reply, ended_early=False)
        given_up = Gap(part="output", reason=_GIVEN_UP[outcome], remedy="")
        step.gaps = (*(gap for gap in step.gaps if gap.part == "input"), given_up)
    step.status = exchange.status
    step.timeout = head["timeout"] if type(head.get("timeout")) in (int, float) else None
    step.retry_after = as_str(as_dict(head.get("headers")).get("retry-after"))
    return step


def _external(exchange: Exchange, texts: dict[str, str]) -> Step:
    url, status = clean_url(exchange.url), exchange.status
    reason = exchange.error or (f"HTTP {status}" if status and status >= 400 else "")
    return Step(
        id=exchange.id,
        kind="external",
        name=f"{exchange.method} {url}",
        layer="external",
        endpoint=Endpoint(url=url),
        failure=Failure(message=reason, status=status) if reason else None,
        sent=texts.get("request", "") if reason else "",
        answered=texts.get("response", texts.get("stream", "")) if reason else "",
        input=texts.get("request"),
        output=texts.get("response", texts.get("stream")),
        output_path="response",
    )


def _body(text: str, parse: Callable[[str], Any]) -> Any:
    value = parse(text)
    return (text or None) if value is None else value
