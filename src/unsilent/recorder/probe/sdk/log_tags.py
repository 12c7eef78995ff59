"""Tags that make a plain log readable by `unsilent check`."""

from __future__ import annotations

import logging

from .. import scope
from ..safety import guard

_LAYERS = {"tool": "tool", "retrieval": "tool", "rerank": "tool", "node": "orchestration"}
_DONE = "unsilent_tagged"


class LogTags(logging.Filter):
    """Puts `[RUN=..] [LAYER=..] [TOOL_CALL=..] [TOOL=..]` before each message: `handler.addFilter(LogTags())`.

    They come from the run and step that the code is in, or from `extra={"layer": ..., "tool_call": ..., "tool": ...}`.
    """

    def filter(self, record: logging.LogRecord) -> bool:
        with guard("tagging a log record"):
            if not getattr(record, _DONE, False) and (tags := _tags(record)):
                text = " ".join(f"[{name}={_plain(value)}]" for name, value in tags.items())
                record.msg = f"{text.replace('%', '%%') if record.args else text} {record.msg}"
                setattr(record, _DONE, True)
        return True


def _tags(record: logging.LogRecord) -> dict[str, object]:
    now = scope.current()
    step = inner = now.open_step
    while inner and not (inner.layer or inner.kind in _LAYERS):
        inner = inner.parent
    layer = getattr(record, "layer", None) or (inner and (inner.layer or _LAYERS[inner.kind]))
    call = step.enclosing("tool") if step else None
    tags = {
        "RUN": now.live_run and now.live_run.id,
        "LAYER": layer and str(layer).upper(),
        "TOOL_CALL": getattr(record, "tool_call", None) or (call and call.id),
        "TOOL": getattr(record, "tool", None) or (call and call.name),
    }
    return {name: value for name, value in tags.items() if value}


def _plain(value: object) -> str:
    return " ".join(str(value).replace("]", ")").split())
