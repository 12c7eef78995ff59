"""Amazon Bedrock's Converse API. Its blocks have no `type`: their one key says what they are."""

from typing import Any
from urllib.parse import unquote

from unsilent.model import Reply, Request, Usage
from unsilent.protocols.api import Api, build_request, lone_message
from unsilent.protocols.messages import content_text, read_answer, read_message
from unsilent.protocols.pool import Placed, Pool
from unsilent.protocols.stops import classify
from unsilent.protocols.usage import count, plus, reported
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_list, as_str, as_text, dicts, dig
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

_EVENTS = ("messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop")
_OWN_FIELDS = ("modelId", "inferenceConfig", "toolConfig", "additionalModelRequestFields")


def read_request(body: Json, pool: Pool) -> Request:
    placed = lone_message("system", _blocks(body.get("system")), "system", pool)
    placed += pool.messages(as_list(body.get("messages")), "messages", _read_message)
    specs = [as_dict(tool["toolSpec"]) for tool in dicts(dig(body, "toolConfig.tools")) if "toolSpec" in tool]
    return build_request(
        {"model": body.get("modelId")} | body,
        placed,
        pool,
        content=["messages", "system", "toolConfig", "modelId"],
        caps=["inferenceConfig.maxTokens"],
        tools=[
            {"name": spec.get("name"), "description": spec.get("description"), "parameters": _schema(spec)}
            for spec in specs
        ],
        server_history="promptVariables" in body,  # the prompt itself is kept in Bedrock
    )


def read_reply(body: Json) -> Reply:
    message, reason = as_dict(dig(body, "output.message")), as_id(body.get("stopReason"))
    return Reply(
        message=read_answer({"content": _blocks(message.get("content"))}) if message else None,
        stop=classify(reason),
        raw_stop=reason,
        usage=_usage(as_dict(body.get("usage"))),
    )


def assemble(chunks: list[Json]) -> Json:
    body: Json = {}
    calls: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = {}
    for chunk in chunks:
        body |= as_dict(chunk.get("messageStop")) | as_dict(chunk.get("metadata"))
        event = as_dict(chunk.get("contentBlockStart") or chunk.get("contentBlockDelta"))
        index = as_count(event.get("contentBlockIndex")) or 0
        if call := as_dict(dig(event, "start.toolUse")):
            calls[index], pieces[index, "toolUse.input"] = call, []
        for path in ("text", "reasoningContent.text", "toolUse.input"):
            if text := as_str(dig(event.get("delta"), path)):
                pieces.setdefault((index, path), []).append(text)
    content = [_whole_block(path, "".join(texts), calls.get(index, {})) for (index, path), texts in pieces.items()]
    return body | {"output": {"message": {"content": content}}}


def typed_block(block: Json) -> Json:
    """The same block as Anthropic writes it. One that holds no text comes back as it is."""
    if list(block) == ["text"]:
        return {"type": "text"} | block
    if call := as_dict(block.get("toolUse")):
        return call | {"type": "tool_use", "id": call.get("toolUseId")}
    if result := as_dict(block.get("toolResult")):
        parts = [{"text": as_text(part["json"])} if "json" in part else part for part in dicts(result.get("content"))]
        return {
            "type": "tool_result",
            "tool_use_id": result.get("toolUseId"),
            "content": _blocks(parts),
            "is_error": result.get("status") == "error",
        }
    if thought := as_dict(dig(block, "reasoningContent.reasoningText")):
        return {"type": "thinking", "thinking": thought.get("text")}
    if found := as_dict(block.get("searchResult")):
        return found | {"type": "search_result"}
    text = dig(block, "guardContent.text.text") or dig(block, "document.source.text")
    text = text or dig(block, "citationsContent.content") or dig(block, "document.source.content")
    return {"type": "text", "text": content_text(text)[0]} if text else block


def model_in(path: str) -> str:
    """An ARN ends in the model's id."""
    return unquote(path).rpartition("/")[0].rpartition("/")[2] if API.route.search(path) else ""


def _read_message(raw: Any, path: str) -> list[Placed]:
    return read_message(raw | {"content": _blocks(raw.get("content"))} if isinstance(raw, dict) else raw, path)


def _blocks(content: Any) -> Any:
    """Where the server ran a tool itself, the program has nothing to answer."""
    if not isinstance(content, list):
        return content
    blocks = (block for block in dicts(content) if "cachePoint" not in block)
    return [{"type": "attachment"} | ({} if _is_the_servers(block) else typed_block(block)) for block in blocks]


def _is_the_servers(block: Json) -> bool:
    return dig(block, "toolUse.type") == "server_tool_use" or bool(dig(block, "toolResult.type"))


def _schema(spec: Json) -> Any:
    return dig(spec, "inputSchema.json")


def _whole_block(path: str, text: str, call: Json) -> Json:
    if path == "toolUse.input":
        # Whole arguments are resent as an object. Cut ones stay as text, so that the cut shows.
        whole = parsed(text or "{}")
        return {"toolUse": call | {"input": text if whole is None else whole}}
    return {"text": text} if path == "text" else {"reasoningContent": {"reasoningText": {"text": text}}}


def _usage(usage: Json) -> Usage:
    """Cached tokens are counted apart from the input, unless the total shows otherwise."""
    prompt, output, total = (count(usage, f"{name}Tokens") for name in ("input", "output", "total"))
    read, written = count(usage, "cacheReadInputTokens"), count(usage, "cacheWriteInputTokens")
    are_inside = total == plus(prompt, output) and (read or 0) + (written or 0) <= (prompt or 0)
    return reported(prompt if are_inside else plus(prompt, read, written), output, read)


API = Api(
    name="bedrock",
    route=compiled(r"/model/[^/]{1,2048}(?:/[^/]{1,200})?/converse(?:-stream)?$"),
    prompt_fields=("messages",),
    fits_request=lambda body: isinstance(body.get("messages"), list) and not body.keys().isdisjoint(_OWN_FIELDS),
    fits_reply=lambda body: ("stopReason" in body and "output" in body) or not body.keys().isdisjoint(_EVENTS),
    read_request=read_request,
    read_reply=read_reply,
    assemble=assemble,
)
