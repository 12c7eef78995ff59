"""A list of OpenAI, Anthropic or Responses messages, told to a transcript."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from unsilent.formats.times import read_time
from unsilent.formats.transcript import Transcript
from unsilent.model import Message, Reply
from unsilent.protocols import Pool
from unsilent.protocols.choosing import api_of_reply
from unsilent.protocols.messages import merge, read_message, read_role
from unsilent.protocols.openai_responses import read_items
from unsilent.protocols.stops import classify, raw_reason
from unsilent.protocols.usage import read_usage
from unsilent.protocols.values import Json, as_count, as_dict, as_str, first

_BODY_FIELDS = ("content", "tool_calls", "function_call")


class Said(Struct, frozen=True):
    """One message or item of a file, and where it stands."""

    raw: Json
    path: str
    line: int | None = None


def numbered(raws: Iterable[Any], field: str, line: int | None = None) -> list[Said]:
    return [Said(raw, f"{field}[{index}]", line) for index, raw in enumerate(raws) if isinstance(raw, dict)]


def is_message(raw: Json) -> bool:
    return (bool(as_str(raw.get("role"))) and not raw.keys().isdisjoint(_BODY_FIELDS)) or _is_item(raw)


def is_reply(raw: Json) -> bool:
    if _is_item(raw):
        return not raw["type"].endswith("_output")
    return is_message(raw) and read_role(raw["role"]) == "assistant"


def _is_item(raw: Json) -> bool:
    """Of the Responses API, other than a message."""
    kind = "" if "role" in raw else as_str(raw.get("type"))
    if kind.endswith(("_call", "_call_output")):
        return "call_id" in raw or ("id" in raw and "status" in raw)
    return kind == "reasoning" and "summary" in raw


def exit_code_in(fields: Json) -> int | None:
    """-1 is no exit code: harnesses write it for a command that still runs, or never ran."""
    code = first(fields, "exit_code", "returncode")
    return code if type(code) is int and code < -1 else as_count(code)


def reply_in(body: Any) -> Reply:
    """What a response body, or a message that was logged with one's fields, says of its end and its cost."""
    fields = as_dict(body)
    if "role" not in fields and (api := api_of_reply([fields])):
        return api.read_reply(fields)
    reason = raw_reason(first(fields, "finish_reason", "stop_reason", "done_reason"))
    return Reply(stop=classify(reason), raw_stop=reason, usage=read_usage(fields.get("usage")))


def tell_chat(
    transcript: Transcript, chat: Iterable[Said], *, model: str = "", about: Callable[[Json], Reply] = reply_in
) -> None:
    """`about` finds the stop reason and the usage of an assistant's message."""
    parts: list[tuple[Said, Message]] = []

    def end_reply() -> None:
        if parts:
            said, known = parts[0][0], about(parts[0][0].raw)
            transcript.reply(
                merge([message for _, message in parts]),
                model=as_str(said.raw.get("model")) or model,
                usage=known.usage,
                stop=known.stop,
                raw_stop=known.raw_stop,
                line=said.line,
                ended=_time(said),
            )
            parts.clear()

    for said in chat:
        is_item = _is_item(said.raw)
        for path, message in _read(said, is_item):
            # The Responses API writes one reply as several items.
            if message.role != "assistant" or not (is_item or (parts and _is_item(parts[-1][0].raw))):
                end_reply()
            if message.role == "assistant":
                parts.append((said, message))
            elif message.role == "tool":
                transcript.shown(message, path, line=said.line, ended=_time(said))
            else:
                transcript.tell(message, path)
    end_reply()


def _read(said: Said, is_item: bool) -> list[tuple[str, Message]]:
    if is_item:
        return [(said.path, message) for _, message in read_items([said.raw], "", Pool())]
    return read_message(said.raw, said.path)


def _time(said: Said) -> float | None:
    return read_time(said.raw.get("timestamp"))
