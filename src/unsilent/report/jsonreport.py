"""The report for programs. `docs/reports.md` gives the fields."""

import json
import re

import msgspec

from unsilent.report.result import Result
from unsilent.text.terminal import UNSAFE

SCHEMA = 1


def render_json(result: Result) -> str:
    fields = msgspec.to_builtins(result)
    for run in fields["runs"]:
        del run["redact"]
    text = json.dumps({"schema": SCHEMA, **fields}, ensure_ascii=False, indent=2)
    return UNSAFE.sub(_escape, text) + "\n"


def _escape(unsafe: re.Match[str]) -> str:
    return "\n" if unsafe[0] == "\n" else f"\\u{ord(unsafe[0]):04x}"
