"""Failure and emptiness in a structured result."""

from typing import Any

from unsilent.story.results.words import tells_of_failure, words
from unsilent.text.jsontext import dumps
from unsilent.text.patterns import compiled

_FLAGS = frozenset({"success", "ok", "succeeded", "successful", "issuccess", "成功", "是否成功"})
_ERROR_FLAGS = frozenset({"iserror", "haserror", "failed", "timedout"})
_ERRORS = frozenset({"error", "errors", "err", "exception", "traceback", "fault", "errorresponse", "错误", "异常"})
_ERROR_MESSAGES = frozenset({"errmsg", "errormsg", "errormessage", "errordescription", "errortype", "错误信息"})
_MESSAGES = _ERROR_MESSAGES | {
    "message", "msg", "reason", "detail", "info", "retmsg", "returnmsg", "resultmsg", "statusmsg", "submsg", "title",
    "description", "desc", "消息", "信息", "原因", "提示",
}  # fmt: skip
_STATUSES = frozenset({"status", "state", "result", "outcome", "type", "resultcode", "returncode", "状态", "结果"})
_ERROR_CODES = frozenset({"errcode", "errorcode", "errno", "errorno", "ret", "retcode", "错误码"})
_HTTP_CODES = frozenset({"statuscode", "httpstatus", "httpcode"})
_HTTP_PARTS = frozenset({"body", "headers", "statustext", "text", "content", "response"})
_CODES = _ERROR_CODES | _HTTP_CODES | {"code", "status", "resultcode", "returncode", "状态码"}
_NAMED_CODE = compiled(r"(?i)\AE\d{3,}\Z|(?<![a-z])(?:err|fail|invalid|illegal|missing|limit|exceed|unauth|not?_)")
_PAYLOADS = frozenset({"data", "result", "results", "response", "body", "payload", "output", "baseresp", "数据"})
_TRACKING = frozenset({
    "requestid", "traceid", "logid", "timestamp", "time", "ts", "details", "hint", "retryafter", "retryable", "meta",
    "metadata", "jsonrpc", "tool", "headers", "url", "path", "instance", "documentationurl", "query", "took",
})  # fmt: skip
_ENVELOPE = _FLAGS | _ERROR_FLAGS | _ERRORS | _MESSAGES | _STATUSES | _CODES | _TRACKING
_CHANGES = frozenset({
    "updated", "deleted", "inserted", "modified", "affected", "matched", "changed", "created", "sent", "written",
    "saved", "applied", "removed", "upserted", "accepted", "changes", "replacements", "cancelled", "booked", "影响行数",
})  # fmt: skip
_TOTALS = frozenset({"total", "count", "totalcount", "totalresults", "rowcount", "总数"})
_PAGING = frozenset({"page", "pagesize", "perpage", "limit", "offset", "hasmore", "next", "nextcursor", "columns"})
_NO_CONTENT = (_ENVELOPE - _PAYLOADS) | _PAGING
_FAILED = frozenset({
    "error", "err", "fail", "failed", "failure", "exception", "fatal", "timeout", "timedout", "notfound", "denied",
    "forbidden", "unauthorized", "invalid", "unavailable", "nok", "partialfailure", "失败", "错误", "异常", "超时",
})  # fmt: skip
_REFUSED = frozenset({
    "rejected", "declined", "refused", "aborted", "blocked", "conflict", "bounced", "rolledback", "拒绝", "被拒绝",
})  # fmt: skip
_FINE = frozenset({"", "0", "ok", "none", "null", "nil", "false", "success", "noerror", "na", "无", "成功"})
_NOTHING: tuple[Any, ...] = (None, "", [], {})
_MAX_FIELDS = 60


def error_in(data: Any, *, acts: bool, asked: dict[str, Any], depth: int = 0) -> str | None:
    """The fields that say that the call failed. A record that was looked up may have failed without that."""
    if isinstance(data, list) and len(data) == 1 and acts:
        data = data[0]
    if not isinstance(data, dict) or not 0 < len(data) <= _MAX_FIELDS:
        return None
    fields = {_plain(key): value for key, value in data.items()}
    for key in _ERRORS.intersection(asked):
        if fields.get(key) == asked[key]:  # the call stored an error, as in a bug report
            fields.pop(key, None)
    if "status" in fields and not _HTTP_PARTS.isdisjoint(fields) and "id" not in fields:
        fields = {"statuscode": fields["status"]} | fields
    own = [key for key, value in fields.items() if key not in _ENVELOPE and value not in _NOTHING]
    news = [key for key in own if fields[key] not in asked.values()]
    if not acts and _is_record(fields, own, news):
        return None
    if _says_failed(fields, acts=acts, is_bare=not news) or (acts and _changed_nothing(fields, news)):
        telling = {key: value for key, value in data.items() if _plain(key) not in _TRACKING and value not in _NOTHING}
        return dumps(dict(sorted(telling.items(), key=lambda item: _plain(item[0]) not in _ENVELOPE)))
    for key in sorted(_PAYLOADS.intersection(fields)) if depth < 2 else ():
        if isinstance(fields[key], dict) and (inner := error_in(fields[key], acts=acts, asked=asked, depth=depth + 1)):
            return inner
    return None


def is_empty(data: Any, asked: dict[str, Any], depth: int = 0) -> bool:
    """Nothing, or an envelope around nothing."""
    if data in _NOTHING:
        return True
    if not isinstance(data, dict) or len(data) > _MAX_FIELDS or depth > 2:
        return False
    fields = {_plain(key): value for key, value in data.items()}
    rest = {key: value for key, value in fields.items() if key not in _NO_CONTENT and value not in asked.values()}
    return bool(rest) and all(
        value == 0 and len(rest) > 1 if key in _TOTALS else is_empty(value, asked, depth + 1)
        for key, value in rest.items()
    )


def _is_record(fields: dict[str, Any], own: list[str], news: list[str]) -> bool:
    """Its status and its error are those of the thing that was looked up."""
    if any(fields.get(key) is False for key in _FLAGS) and not any(key.endswith(("id", "号")) for key in news):
        return False
    states = (_plain(fields.get(key)) for key in ("status", "state", "状态"))
    return len(news) >= 2 or (bool(own) and any(state in _FAILED and state != "error" for state in states))


def _says_failed(fields: dict[str, Any], *, acts: bool, is_bare: bool) -> bool:
    if _ENVELOPE.isdisjoint(fields):
        return False
    flags = [_plain(fields[key]) for key in _FLAGS.intersection(fields)]
    if {"false", "0", "否"}.intersection(flags) or any(fields.get(key) is True for key in _ERROR_FLAGS):
        return True
    statuses = {_plain(fields[key]) for key in _STATUSES.intersection(fields)}
    if statuses & _FAILED or (acts and statuses & _REFUSED):
        return True
    if any(_holds_error(fields[key]) for key in _ERRORS.intersection(fields)):
        # A checker's list of errors is its answer, and a batch may have done most of its work.
        return is_bare or not isinstance(fields.get("errors"), list)
    said = [value[:300] for key, value in fields.items() if key in _MESSAGES and isinstance(value, str) and value]
    complains = any(tells_of_failure(text, acts=True) for text in said)
    if "true" in flags or (not complains and any(words("successes").search(text) for text in said)):
        return False
    codes = {key: code for key in _CODES.intersection(fields) if (code := _number(fields[key])) is not None}
    for key, code in codes.items():
        if code == 0 or 200 <= code < 400:
            continue
        is_plain = is_bare or key in _HTTP_CODES
        if key in _ERROR_CODES or complains or (is_plain and (code < 0 or 400 <= code < 600)):
            return True
        if is_bare and said and key != "status" and code not in (1, 1000, 10000, 20000):
            return True
    if any(code == 0 or 200 <= code < 300 for code in codes.values()) or statuses & {"ok", "success"}:
        return False
    if any(_holds_error(fields[key]) for key in (_ERROR_MESSAGES | _ERROR_CODES).intersection(fields)):
        return True
    return is_bare and _complains(fields, acts=acts)


def _complains(fields: dict[str, Any], *, acts: bool) -> bool:
    """With no flag and no number, only the words are left. A title, or the reason for a status, is data."""
    code, detail = fields.get("code"), fields.get("detail")
    if isinstance(code, str) and len(code) < 60 and not _MESSAGES.isdisjoint(fields) and _NAMED_CODE.search(code):
        return True
    if isinstance(detail, list) and detail and isinstance(detail[0], dict) and "loc" in detail[0]:
        return True  # FastAPI's validation errors
    said = (fields.get(key) for key in ("message", "msg", "detail", "result", "code", "消息", "提示", "结果"))
    texts = (text.replace("_", " ") for text in said if isinstance(text, str) and len(text) <= 300)
    return any(tells_of_failure(text, acts=acts) for text in texts)


def _holds_error(value: Any) -> bool:
    if isinstance(value, dict):
        return _plain(value.get("code", "?")) not in _FINE and any(value.values())
    return bool(value) and (not isinstance(value, str) or _plain(value[:20]) not in _FINE or len(value) > 20)


def _changed_nothing(fields: dict[str, Any], news: list[str]) -> bool:
    counts = {key: value for key, value in fields.items() if isinstance(value, int) and _counted(key) in _CHANGES}
    # Beside a record, `"deleted": false` is one of its fields, and `"created": false` says that it was there.
    is_field = all(value is False for value in counts.values()) and (len(news) > len(counts) or "created" in counts)
    return bool(counts) and not any(counts.values()) and not is_field


def _counted(key: str) -> str:
    return key.removeprefix("rows").removeprefix("num").removeprefix("n").removesuffix("count").removesuffix("rows")


def _number(value: Any) -> int | None:
    if isinstance(value, str) and len(value) < 12 and value.removeprefix("-").isdecimal():
        return int(value)
    return value if type(value) is int else None


def _plain(value: Any) -> str:
    if not isinstance(value, str | int):
        return "?"
    return str(value)[:40].lower().replace("_", "").replace("-", "").replace(" ", "").replace("/", "")
