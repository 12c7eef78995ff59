"""One reply is written as a line for each block, each with the usage so far."""

from collections.abc import Sequence

from msgspec.structs import replace

from unsilent.model import Reply
from unsilent.protocols import anthropic
from unsilent.protocols.values import Json, as_count, as_id, dig, one_or_many, present

_MOST_CHARS_PER_TOKEN = 10


def joined_reply(lines: Sequence[Json]) -> Reply:
    body: Json = {}
    blocks: dict[str, object] = {}
    for message in (line["message"] for line in lines):
        body |= present(message)
        for block in one_or_many(message["content"]):
            blocks[as_id(dig(block, "id")) or repr(block)] = block
    usages = [usage for line in reversed(lines) if (usage := line["message"].get("usage"))]
    usage = max(usages, key=lambda usage: as_count(dig(usage, "output_tokens")) or 0, default=None)
    reply = anthropic.read_reply(body | {"content": list(blocks.values()), "usage": usage})
    return replace(reply, usage=replace(reply.usage, output=None)) if _is_placeholder(reply) else reply


def _is_placeholder(reply: Reply) -> bool:
    """A line that was written before the stream ended has the count that the stream opened with."""
    if reply.raw_stop or not reply.message or reply.usage.output is None:
        return False
    chars = len(reply.message.text) + sum(len(call.name + call.arguments) for call in reply.message.tool_calls)
    return chars + len(reply.message.reasoning) > _MOST_CHARS_PER_TOKEN * reply.usage.output
