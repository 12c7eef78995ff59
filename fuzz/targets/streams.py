"""A stream reads the same in any pieces and with either line end, each API takes it, and masking keeps its length."""

import json
import random

import samples
from mutating import mutated_value

from unsilent.protocols import Exchange, Pool, read_exchange
from unsilent.protocols.streams import read_stream
from unsilent.text.redaction import Redactor

MAX_BYTES = 3000
_PATHS = (
    "/v1/chat/completions",
    "/v1/messages",
    "/v1/responses",
    "/api/chat",
    "/m:streamGenerateContent",
    "/completion",
    "/model/m/converse-stream",
    "/v2/chat",
)
_CALL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": '{"q":'}, "index": 0}
_USAGE = {"input_tokens": 5, "output_tokens": 2}
_ITEM = {"type": "function_call", "id": "i", "call_id": "a", "name": "f", "arguments": ""}
_OF_EACH_API = (
    [{"choices": [{"index": 0, "delta": {"content": "Hi", "tool_calls": [_CALL]}, "finish_reason": "stop"}]}] * 2,
    [
        {"type": "message_start", "message": {"role": "assistant", "content": [], "usage": _USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "a", "name": "f"}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": "{}"}},
        {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "Hi"}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": _USAGE},
    ],
    [
        {"type": "response.output_item.added", "output_index": 0, "item": _ITEM},
        {"type": "response.function_call_arguments.delta", "output_index": 0, "delta": "{}"},
        {"type": "response.output_text.delta", "output_index": 1, "content_index": 0, "delta": "Hi"},
        {"type": "response.completed", "response": {"object": "response", "output": [_ITEM], "usage": _USAGE}},
    ],
    [{"message": {"content": "Hi", "tool_calls": [_CALL]}, "done": True, "done_reason": "stop", "eval_count": 2}] * 2,
    [
        {
            "candidates": [
                {"content": {"parts": [{"text": "Hi"}, {"functionCall": {"name": "f"}}]}, "finishReason": "STOP"}
            ]
        }
    ],
    [{"output": {"choices": [{"message": {"content": "Hi"}, "finish_reason": "null"}]}, "usage": _USAGE}] * 2,
    [{"content": "Hi", "stop": False}, {"content": "", "stop": True, "tokens_evaluated": 5}, {"error": {"code": 500}}],
    [
        {"contentBlockStart": {"contentBlockIndex": 0, "start": {"toolUse": {"toolUseId": "a", "name": "f"}}}},
        {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"toolUse": {"input": "{}"}}}},
        {"contentBlockDelta": {"contentBlockIndex": 1, "delta": {"text": "Hi"}}},
        {"messageStop": {"stopReason": "end_turn"}},
        {"metadata": {"usage": {"inputTokens": 5, "outputTokens": 2}}},
    ],
    [
        {"type": "content-delta", "index": 0, "delta": {"message": {"content": {"text": "Hi"}}}},
        {"type": "tool-call-start", "index": 0, "delta": {"message": {"tool_calls": _CALL}}},
        {"type": "message-end", "delta": {"finish_reason": "COMPLETE", "usage": {"tokens": _USAGE}}},
    ],
)


def seeds():
    yield from (stream.encode()[:MAX_BYTES] for stream in samples.streams())
    for chunks in _OF_EACH_API:
        yield from (_as_events(chunks), samples.as_lines(chunks), json.dumps(chunks, indent=1).encode())


def mutate(data, random):
    chunks = mutated_value(read_stream(data.decode(errors="replace")).chunks, random)
    return _as_events(chunks) if isinstance(chunks, list) else None


def check(data):
    text, chance = data.decode(errors="replace"), random.Random(data)
    whole = repr(read_stream(text))
    cuts = sorted(chance.randint(0, len(text)) for _ in range(5))
    pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert repr(read_stream(pieces)) == whole
    if "\r" not in text and text.startswith("data:"):
        assert repr(read_stream(text.replace("\n", "\r\n"))) == whole
    read_exchange(Exchange(id="1", url=chance.choice(_PATHS), request={"model": "m"}, status=200, stream=text), Pool())
    assert len(Redactor(b"key").stream(data)) == len(data)


def _as_events(chunks):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode()
