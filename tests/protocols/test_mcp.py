import pytest
from protocols.http_calls import call, sse

from unsilent.model import Failure

REQUEST = {"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": "rooms", "arguments": {"floor": 1}}}
BLOCKS = [{"type": "text", "text": "Birch"}, {"type": "image"}, {"type": "resource", "resource": {"text": "Cedar"}}]


@pytest.mark.parametrize(
    ("result", "output", "path"),
    [
        ({"content": BLOCKS, "structuredContent": ["Birch", "Cedar"]}, "Birch\nCedar", "result.content"),
        ({"content": [], "structuredContent": ["Birch"]}, '["Birch"]', "result.structuredContent"),
        ({"content": []}, "", "result.content"),
    ],
)
def test_result(result, output, path):
    step = call("/mcp", REQUEST, {"id": 3, "result": result})
    assert (step.kind, step.name, step.input, step.gaps) == ("tool", "rooms", '{"floor": 1}', ())
    assert (step.output, step.output_path) == (output, path)


def test_stream_with_other_messages():
    stream = sse(
        {"method": "notifications/progress"}, {"id": 9, "result": {}}, {"id": 3, "result": {"content": BLOCKS}}
    )
    assert call("/mcp", REQUEST, stream=stream).output == "Birch\nCedar"


def test_failures():
    failed = {"id": 3, "result": {"content": BLOCKS[:1], "isError": True}}
    assert call("/mcp", REQUEST, failed, status=200).failure == Failure(message="Birch", code="isError", status=200)
    refused = {"id": 3, "error": {"code": -32602, "message": "Unknown tool"}}
    assert call("/mcp", REQUEST, refused).failure == Failure(message="Unknown tool", code="-32602")


def test_result_that_comes_on_another_connection_is_a_gap():
    step = call("/messages", REQUEST, "Accepted", status=202)
    assert (step.output, step.failure, [gap.part for gap in step.gaps]) == (None, None, ["output"])
