"""A plain log whose lines carry `[LAYER=TOOL]` and `[TOOL_CALL=id]` tags."""

import hashlib
import re
from collections.abc import Iterator
from typing import get_args

from msgspec import Struct

from unsilent.errors import status_in
from unsilent.formats.content import Content, Format
from unsilent.formats.times import read_time
from unsilent.model import Failure, Gap, Layer, Step
from unsilent.text.patterns import compiled

_TAG = compiled(r"\[ ?(LAYER|TOOL_CALL|TOOL|RUN) ?[=:] ?([^\]\n]{1,200}?) ?\]", re.IGNORECASE)
_MARK = compiled(r"^[^\n`\"']{0,200}\[ ?(?:LAYER|TOOL_CALL) ?[=:] ?[\w-]", re.IGNORECASE | re.MULTILINE)
_TIME = compiled(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?")
_LEVEL = compiled(r"\b(DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL|FATAL)\b")
_COLOUR = compiled(r"\x1b\[[\d;]*m")
_FAILED = compiled(r"(?i)\b(?:error|exception|fail(?:ed|ure)|timed out|refused|terminated)\b|失败|错误|异常|超时")
_NOT_FAILED = compiled(r"(?i)\b(?:no|0|without) (?:errors?|failures?)|error[=:] ?(?:none|null|false|0)\b")
_ENDED = compiled(
    r"(?i)\b(?:ok|success\w*|succeeded|done|finish\w*|complete\w*|return\w*|result|end(?:ed)?)\b|成功|完成|返回|结束"
)
_STARTED = compiled(r"(?i)\b(?:start\w*|call(?:ing)?|invok\w+|begin\w*|running)\b|开始|调用")
_NAME = compiled(r"(?i)\b(?:tool|name)[=:] ?['\"]?([\w.-]+)|\b([a-z]\w*_\w+)\b(?!=)")
_ALIASES: dict[str, Layer] = {
    "llm": "model", "plan": "orchestration", "planner": "orchestration", "agent": "orchestration", "parser": "parse",
    "parsing": "parse", "service": "external",
}  # fmt: skip
_NO_RESULT = Gap(part="output", reason="a log does not hold what tools returned", remedy="record with `unsilent run`")
_SEARCHED_CHARS = 200_000


class _Entry(Struct):
    """A tagged line, or an error with no tag, and the traceback under it."""

    line: int
    time: float | None
    level: str
    tags: dict[str, str]
    text: str
    more: list[str] = []

    @property
    def layer(self) -> Layer | None:
        name = self.tags.get("LAYER", "").lower()
        known = (layer for layer in get_args(Layer) if name.startswith(layer))
        return next(known, _ALIASES.get(name))

    @property
    def failure(self) -> Failure | None:
        is_error = self.level in ("ERROR", "CRITICAL", "FATAL")
        if not is_error and (self.level in ("DEBUG", "INFO") or not _FAILED.search(_NOT_FAILED.sub("", self.text))):
            return None
        return Failure(message=self.text, status=status_in(self.text), stack="\n".join(self.more))


def _recognises(content: Content) -> bool:
    return not content.starts_as_json and _MARK.search(content.text[:_SEARCHED_CHARS]) is not None


def _entries(text: str) -> Iterator[_Entry]:
    last = None
    for number, line in enumerate(re.split(r"\r\n?|\n", _COLOUR.sub("", text).replace("\xa0", " ")), 1):
        tags = list(_TAG.finditer(line[:1000]))
        opening = line[: tags[0].start() if tags else 80]
        time = _TIME.search(opening)
        level = _LEVEL.search(opening) or (_LEVEL.match(line[tags[-1].end() :].lstrip(" [")) if tags else None)
        if tags or time or (level and not line[:1].isspace()):
            words = line[tags[-1].end() :] if tags else line[level.end() :] if level else line
            named = {tag[1].upper(): tag[2] for tag in tags}
            last = _Entry(number, time and read_time(time[0]), level[1] if level else "", named, words.strip(" :-|]"))
            if tags or (level and last.failure):
                yield last
        elif last and line.strip():
            last.more.append(line)


def _read(content: Content) -> tuple[list[Step], list[str]]:
    whole = hashlib.sha256(content.text.encode(errors="replace")).hexdigest()[:12]
    steps: list[Step] = []
    calls: dict[tuple[str, str], Step] = {}
    run = whole
    for entry in list(_entries(content.text)):
        run = entry.tags.get("RUN", run)
        call = None
        if call_id := entry.tags.get("TOOL_CALL"):
            if (call := calls.get((run, call_id))) is None:
                steps.append(call := _step(entry, run, Step(id="", kind="tool", call_id=call_id, gaps=(_NO_RESULT,))))
                calls[run, call_id] = call
            if entry.layer in (None, "tool"):
                _update(call, entry)
                continue
        steps.append(_step(entry, run, _own_step(entry, call)))
    for call in calls.values():
        call.name = call.name or f"tool call {call.call_id}"
    return steps, []


def _step(entry: _Entry, run: str, step: Step) -> Step:
    step.id, step.trace, step.line, step.started = f"{run}/{entry.line}/{step.kind}", run, entry.line, entry.time
    step.ended = None if step.kind == "tool" else entry.time
    step.stands_alone = True
    return step


def _update(call: Step, entry: _Entry) -> None:
    """The last line about a call says how it went."""
    if not call.name and (named := entry.tags.get("TOOL") or _NAME.search(entry.text)):
        call.name = named if isinstance(named, str) else named[1] or named[2]
    if (failure := entry.failure) or _ENDED.search(entry.text):
        call.failure, call.outcome, call.ended = failure, None, entry.time
        call.line = entry.line if failure else call.line
    elif call.input is None:
        call.input, call.outcome = entry.text, "unfinished" if _STARTED.search(entry.text) else None


def _own_step(entry: _Entry, call: Step | None) -> Step:
    """An error or a success of a layer is a step of it, so that a later success shows a recovery."""
    layer, parent = entry.layer, call.id if call else None
    if (failure := entry.failure) or (layer and _ENDED.search(entry.text)):
        name = f"the {layer} layer" if layer else "the program"
        return Step(
            id="",
            kind="external" if layer == "external" else "span",
            name=name,
            layer=layer,
            parent=parent,
            failure=failure,
        )
    return Step(id="", kind="log", name=layer or "", layer=layer, parent=parent, output=entry.text, remark=entry.level)


FORMAT = Format(name="tagged-log", recognises=_recognises, read=_read, is_generic=True)
