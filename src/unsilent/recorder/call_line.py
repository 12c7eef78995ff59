"""A model call in one line, with none of its text."""

from collections import Counter

from unsilent.ledger.reconcile.counting import RequestCounter
from unsilent.model import Step
from unsilent.protocols import Exchange, Pool, read_exchange
from unsilent.text.jsontext import parsed
from unsilent.text.phrasing import counted
from unsilent.text.terminal import printable


def describe_call(
    url: str, request: bytes, status: int | None, response: bytes, streamed: bool, site: str | None
) -> str | None:
    """None for a call that generates nothing, such as an embedding."""
    text = response.decode(errors="replace")
    exchange = Exchange(
        id="",
        method="POST",
        url=url,
        request=parsed(request.decode(errors="replace")),
        status=status,
        response=None if streamed else parsed(text),
        stream=text if streamed else None,
    )
    step = read_exchange(exchange, Pool())
    if step.kind != "model" or not step.request:
        return None
    messages = step.request.messages
    roles = ", ".join(f"{count} {role}" for role, count in Counter(message.role for message in messages).items())
    usage = step.reply.usage if step.reply else None
    read, written = (usage.input, usage.output) if usage else (None, None)
    parts = [
        f"{counted(len(messages), 'message')} ({roles})",
        f"tokens: {RequestCounter().request(step.request).likely:,} estimated, "
        + ("none reported" if read is None else f"{read:,} reported")
        + ("" if written is None else f", {written:,} written"),
        _ending(step, status),
    ]
    return printable(f"{step.request.model or 'a model'}{f' at {site}' if site else ''}: {'; '.join(parts)}")


def _ending(step: Step, status: int | None) -> str:
    """An error's message may quote the prompt."""
    if status is None:
        return "failed: no response"
    if step.failure:
        return f"failed: status {status}"
    return f"finish reason: {step.reply.raw_stop if step.reply and step.reply.raw_stop else 'none'}"
