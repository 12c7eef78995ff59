"""MCP's `tools/call`."""

from typing import Any

from unsilent.model import Failure, Step
from unsilent.protocols.failures import read_failure
from unsilent.protocols.messages import arguments_text, content_text
from unsilent.protocols.values import Json, as_dict, as_str, as_text, dicts, first


def is_tool_call(request: Json) -> bool:
    return request.get("method") == "tools/call"


def read_result(result: Json) -> tuple[str, str]:
    """The text of a `CallToolResult`, and the field it is in. `structuredContent` normally repeats the blocks."""
    text = content_text(result.get("content"))[0]
    structured = first(result, "structuredContent", "structured_content")
    return (text, "content") if text or structured is None else (as_text(structured), "structuredContent")


def is_error(result: Json) -> bool:
    return first(result, "isError", "is_error") is True


def read_call(step_id: str, request: Json, replies: list[Any], status: int | None) -> Step:
    """`replies` are the JSON-RPC messages that came back; a stream may have notifications and requests among them."""
    params = as_dict(request.get("params"))
    step = Step(id=step_id, kind="tool", name=as_str(params.get("name")), input=arguments_text(params.get("arguments")))
    answers = [reply for reply in dicts(replies) if reply.get("id") in (request.get("id"), None) or "id" not in request]
    result = next((as_dict(answer["result"]) for answer in answers if answer.get("result") is not None), None)
    if result is None:
        step.failure = read_failure(answers or next(iter(replies), None), status)
        return step
    step.output, field = read_result(result)
    step.output_path = f"result.{field}"
    if is_error(result):
        step.failure = Failure(message=step.output, code="isError", status=status)
    return step
