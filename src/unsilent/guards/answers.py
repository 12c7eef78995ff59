"""What a guarded tool returns in place of its own result. Both are text, which every API takes as a tool's result."""

from __future__ import annotations

import json
from typing import Any

from unsilent.guards.errors import ToolError


class Failure(str):
    """The tool failed. As text, it is `error.for_model()`."""

    error: ToolError


class Fallback(str):
    """The tool failed with `error`, and its fallback returned `value`. As text, it is JSON that says so."""

    value: Any
    error: ToolError


def failure(error: ToolError) -> Failure:
    answer = Failure(error.for_model())
    answer.error = error
    return answer


def fallback(value: Any, error: ToolError, tool: str, source: str) -> Fallback:
    """`story/fallbacks.py` reads this form."""
    notice = f"{tool} failed ({error.kind}), so this is a fallback from {source}. Say so in your answer."
    marked = {"fallback": True, "notice": notice, "result": value}
    try:
        text = json.dumps(marked, ensure_ascii=False, default=_plain)
    except (TypeError, ValueError):  # keys that JSON cannot have, or a cycle
        text = json.dumps({**marked, "result": str(value)}, ensure_ascii=False)
    answer = Fallback(text)
    answer.value, answer.error = value, error
    return answer


def _plain(value: Any) -> Any:
    import msgspec

    return value.model_dump() if hasattr(value, "model_dump") else msgspec.to_builtins(value, enc_hook=str)
