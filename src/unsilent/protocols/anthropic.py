"""Anthropic's Messages API."""

from collections.abc import Iterator

from unsilent.model import ContextEdit, Reply, Request
from unsilent.protocols.api import Api, build_request, lone_message
from unsilent.protocols.messages import blocks_of, read_answer, read_message
from unsilent.protocols.pool import Pool
from unsilent.protocols.stops import classify
from unsilent.protocols.usage import count, read_usage
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_list, as_str, dicts, dig, present
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

_OWN_BLOCKS = ("tool_use", "tool_result", "thinking", "redacted_thinking")
_DELTA_FIELDS = ("text", "thinking", "partial_json", "content")


def read_request(body: Json, pool: Pool) -> Request:
    placed = lone_message("system", body.get("system"), "system", pool)
    placed += pool.messages(as_list(body.get("messages")), "messages", read_message)
    return build_request(body, placed, pool, content=["messages", "system"], caps=["max_tokens"])


def read_reply(body: Json) -> Reply:
    content = body.get("content")
    if unfinished := dicts(body.get("incomplete_content")):
        content = [*as_list(content), *unfinished]
    reason = as_id(body.get("stop_reason"))
    return Reply(
        id=as_id(body.get("id")),
        message=None if content is None else read_answer({"content": content}),
        stop=classify(reason),
        raw_stop=reason,
        usage=read_usage(body.get("usage")),
        edits=tuple(_edits(body)),
    )


def assemble(chunks: list[Json]) -> Json:
    body: Json = {}
    usage: Json = {}
    blocks: dict[int, Json] = {}
    deltas: dict[int, dict[str, list[str]]] = {}
    for event in chunks:
        kind, index, delta = event.get("type"), as_count(event.get("index")) or 0, as_dict(event.get("delta"))
        if kind == "message_start":
            body = dict(as_dict(event.get("message")))
            # The output count here is a placeholder, and would pass for the real one if the stream broke off.
            usage = as_dict(body.get("usage")) | {"output_tokens": None}
        elif kind == "message_delta":
            body |= present(event | delta)
            usage |= {key: value for key, value in as_dict(event.get("usage")).items() if value or not usage.get(key)}
        elif kind == "content_block_start":
            blocks[index] = as_dict(event.get("content_block"))
        elif kind == "content_block_delta":
            blocks.setdefault(index, {"type": "text"})
            for field in _DELTA_FIELDS:
                if text := as_str(delta.get(field)):
                    deltas.setdefault(index, {}).setdefault(field, []).append(text)
    content = [_filled(block, deltas.get(index, {})) for index, block in blocks.items()]
    return body | {"content": content, "usage": usage}


def _filled(block: Json, deltas: dict[str, list[str]]) -> Json:
    texts = {field: as_str(block.get(field)) + "".join(pieces) for field, pieces in deltas.items()}
    if arguments := texts.pop("partial_json", ""):
        # Whole arguments are resent as an object. Cut ones stay as text, so that the cut shows.
        whole = parsed(arguments)
        return block | {"input": arguments if whole is None else whole}
    return block | texts


def _edits(body: Json) -> Iterator[ContextEdit]:
    for edit in dicts(dig(body, "context_management.applied_edits")):
        setting = as_str(edit.get("type"))
        items = count(edit, "cleared_tool_uses", "cleared_thinking_turns")
        tokens = count(edit, "cleared_input_tokens")
        if setting.startswith("clear_thinking"):
            yield ContextEdit(kind="reasoning", setting=setting, items=items, tokens=tokens)
        elif setting.startswith("clear_tool"):
            yield ContextEdit(kind="tool_results", setting=setting, items=items, tokens=tokens)
        elif not setting.startswith("compact"):
            yield ContextEdit(kind="truncation", setting=setting, items=items, tokens=tokens)
    if any(block.get("type") == "compaction" for block in dicts(body.get("content"))):
        yield ContextEdit(kind="compaction", setting="context_management")
    dropped = [
        change for change in dicts(body.get("input_transformations")) if change.get("type") == "thinking_dropped"
    ]
    if dropped:
        yield ContextEdit(kind="reasoning", setting="input_transformations", items=len(dropped))


def _fits_request(body: Json) -> bool:
    if not isinstance(body.get("messages"), list):
        return False
    return (
        "system" in body
        or "anthropic_version" in body
        or any("input_schema" in tool for tool in dicts(body.get("tools")))
        or any(block.get("type") in _OWN_BLOCKS for block in blocks_of(body["messages"]))
    )


def _fits_reply(body: Json) -> bool:
    kind = as_str(body.get("type"))
    return kind.startswith(("message", "content_block_")) or ("stop_reason" in body and "content" in body)


API = Api(
    name="anthropic",
    route=compiled(r"/v1/messages$|/publishers/anthropic/models/[^/]+:(?:streamR|r)awPredict$"),
    prompt_fields=("messages",),
    fits_request=_fits_request,
    fits_reply=_fits_reply,
    read_request=read_request,
    read_reply=read_reply,
    assemble=assemble,
    ends_stream=lambda event: event.get("type") == "message_stop",
)
