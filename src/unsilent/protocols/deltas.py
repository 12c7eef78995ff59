"""Putting a `{role, content}` message together from the pieces in a stream."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

from unsilent.protocols.messages import content_text
from unsilent.protocols.values import Json, as_count, as_dict, as_str, as_text, dicts, first


class MessageDeltas:
    def __init__(self) -> None:
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._calls: list[Json] = []
        self._open_calls: dict[int | None, Json] = {}

    def add(self, delta: Json) -> None:
        self._texts["content"].append(content_text(delta.get("content"))[0])
        self._texts["refusal"].append(as_str(delta.get("refusal")))
        self._texts["reasoning"].append(as_str(first(delta, "reasoning_content", "reasoning", "thinking")))
        for piece in dicts(delta.get("tool_calls")) or dicts([delta.get("function_call")]):
            self._add_call(piece)

    def message(self) -> Json:
        calls = [{**call, "arguments": "".join(call["arguments"])} for call in self._calls]
        return {"role": "assistant", "tool_calls": calls} | {key: _text(texts) for key, texts in self._texts.items()}

    def _add_call(self, piece: Json) -> None:
        function = as_dict(first(piece, "function", "custom")) or piece
        index = as_count(piece.get("index"))
        arguments = first(function, "arguments", "input")
        call = self._open_calls.get(index)
        if call is None or _starts_another(call, piece.get("id"), function.get("name"), arguments):
            call = self._open_calls[index] = {"id": None, "name": "", "arguments": []}
            self._calls.append(call)
        call["id"] = call["id"] or piece.get("id")
        call["name"] = call["name"] or function.get("name")
        call["arguments"].append(as_text(arguments))


def _text(pieces: list[str]) -> str:
    """Some of DashScope's models repeat all the text so far in each chunk, in its OpenAI mode too."""
    pieces = [piece for piece in pieces if piece]
    grows = len(set(pieces)) > 2 and all(later.startswith(earlier) for earlier, later in pairwise(pieces))
    return pieces[-1] if grows else "".join(pieces)


def _starts_another(call: Json, call_id: Any, name: Any, arguments: Any) -> bool:
    """Some servers give every call the same index or none, and Ollama sends each call whole."""
    if isinstance(arguments, dict):
        return True
    return bool(name and call["name"] and (name != call["name"] or (call_id and call_id != call["id"])))
