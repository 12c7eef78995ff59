"""The events of the OpenHands SDK, each with its `kind`."""

from itertools import groupby

from unsilent.formats.chat import Said, exit_code_in
from unsilent.formats.content import Content, Format
from unsilent.formats.sessions import Session
from unsilent.formats.times import read_time
from unsilent.formats.transcript import RunIds, Transcript
from unsilent.model import Failure, Message, Step, ToolCall
from unsilent.protocols import Pool
from unsilent.protocols.messages import arguments_text, content_text, join, merge, read_message
from unsilent.protocols.values import Json, as_dict, as_id, as_list, as_str, as_text, dicts, dig, first, present
from unsilent.text.patterns import compiled

_TELLING_KINDS = ("ActionEvent", "ObservationEvent", "MessageEvent", "SystemPromptEvent")
_REFUSALS = {"AgentErrorEvent": "error", "UserRejectObservation": "rejection_reason"}


def _is_event(record: Json) -> bool:
    return isinstance(record.get("kind"), str) and record.get("source") in ("agent", "user", "environment", "hook")


def _is_telling(record: Json) -> bool:
    return _is_event(record) and record["kind"] in _TELLING_KINDS


def _history(record: Json) -> list[Json]:
    """Of one line of an evaluation's output, or of a page from the agent server."""
    events = [raw for raw in dicts(first(record, "history", "events", "items")) if _is_event(raw)]
    return events if any(map(_is_telling, events)) else []


def _read(content: Content) -> tuple[list[Step], list[str]]:
    ids, steps, loose = RunIds(), [], list[Said]()
    records, problems = content.fitting(
        lambda record: _is_event(record) or bool(_history(record)), "an OpenHands event"
    )
    for entry in records:
        record, line = entry.value, content.line_of(entry)
        if _is_event(record):
            loose.append(Said(record, f"[{len(loose)}]", line))
        else:
            events = [Said(raw, f"history[{n}]", line) for n, raw in enumerate(_history(record))]
            steps += _steps(events, ids, dig(record, "test_result.git_patch"))
    return steps + _steps(loose, ids), problems


def _steps(events: list[Said], ids: RunIds, patch: object = None) -> list[Step]:
    transcript = Session(ids.of([said.raw for said in events]), library="openhands")
    told = [said for said in events if said.raw["kind"] != "ConversationStateUpdateEvent"]
    last_news = {as_id(said.raw.get("tool_call_id")): said for said in told if said.raw["kind"] == "ACPToolCallEvent"}
    for _, group in groupby(told, _reply_id):
        said, *others = group
        raw, kind = said.raw, said.raw["kind"]
        if kind == "ActionEvent":
            _reply(transcript, said, merge([_action(part.raw) for part in (said, *others)]))
        elif kind == "MessageEvent":
            _message(transcript, said)
        elif kind == "ObservationEvent" or kind in _REFUSALS:
            is_last_word = raw.get("tool_name") == "finish" and said is told[-1] and isinstance(patch, str)
            _result(
                transcript,
                Said(raw | {"observation": {"content": patch}}, "test_result.git_patch", said.line)
                if is_last_word
                else said,
            )
        elif kind == "SystemPromptEvent":
            transcript.tools = Pool().tools([tool for tool in dicts(raw.get("tools")) if "function" in tool])
            parts = [raw.get("system_prompt"), raw.get("dynamic_context")]
            transcript.tell(Message("system", content_text([part for part in parts if part])[0]), said.path)
        elif kind == "ACPToolCallEvent":
            if said is last_news[as_id(raw.get("tool_call_id"))]:
                _call_of_another_agent(transcript, said)
        elif kind == "ConversationErrorEvent":
            failure = Failure(message=as_str(raw.get("detail")), code=as_id(raw.get("code")))
            transcript.crash(failure, said.line, read_time(raw.get("timestamp")))
        elif summary := as_str(raw.get("summary")):
            transcript.tell(Message("system", summary), said.path)
    return transcript.steps


def _reply_id(said: Said) -> object:
    """The same for the calls of one reply."""
    return (said.raw["kind"] == "ActionEvent" and as_id(said.raw.get("llm_response_id"))) or object()


def _action(raw: Json) -> Message:
    call = as_dict(raw.get("tool_call"))
    arguments = first(as_dict(call.get("function")) or call, "arguments") or raw.get("action")
    wish = ToolCall(as_str(raw.get("tool_name")), arguments_text(arguments), as_id(raw.get("tool_call_id")))
    return Message(
        "assistant", content_text(raw.get("thought"))[0], (wish,), reasoning=as_str(raw.get("reasoning_content"))
    )


def _reply(transcript: Transcript, said: Said, message: Message) -> None:
    transcript.reply(message, line=said.line, ended=read_time(said.raw.get("timestamp")))


def _message(transcript: Transcript, said: Said) -> None:
    for path, message in read_message(said.raw.get("llm_message"), said.path):
        if message.role == "assistant":
            _reply(transcript, said, message)
        else:
            transcript.tell(message, path)
    _extension(transcript, said)


def _call_of_another_agent(transcript: Transcript, said: Said) -> None:
    """One that OpenHands drives over ACP. The event is written again whenever the call's state changes."""
    raw, call_id = said.raw, as_id(said.raw.get("tool_call_id"))
    wish = ToolCall(as_str(raw.get("tool_kind") or raw.get("title")), arguments_text(raw.get("raw_input")), call_id)
    _reply(transcript, said, Message("assistant", tool_calls=(wish,)))
    if raw.get("status") in ("completed", "failed"):
        text, ended = as_text(first(raw, "raw_output", "content")), read_time(raw.get("timestamp"))
        is_error = raw.get("is_error") is True
        transcript.result(text, said.path, call_id=call_id, is_error=is_error, line=said.line, ended=ended)


def _extension(transcript: Transcript, said: Said) -> None:
    """Rules and skills that the event triggered."""
    if added := content_text(as_list(said.raw.get("extended_content")))[0]:
        transcript.tell(Message("system", added), f"{said.path}.extended_content")


def _result(transcript: Transcript, said: Said) -> None:
    raw, seen = said.raw, as_dict(said.raw.get("observation"))
    refusal = _REFUSALS.get(raw["kind"])
    shown = raw.get(refusal) if refusal else first(seen, "content", "output", "message")
    text, attachments = content_text(shown) if shown is not None else (as_text(seen), 0)
    metadata = as_dict(seen.get("metadata"))
    transcript.result(
        join([as_str(metadata.get("prefix")) + text + as_str(metadata.get("suffix")), as_str(seen.get("error"))]),
        said.path,
        call_id=as_id(raw.get("tool_call_id")),
        tool=as_id(raw.get("tool_name")),
        is_error=bool(refusal) or seen.get("is_error") is True,
        exit_code=exit_code_in(metadata | present(seen)),
        attachments=attachments,
        line=said.line,
        ended=read_time(raw.get("timestamp")),
    )
    _extension(transcript, said)


FORMAT = Format(
    name="openhands-sdk",
    expects="OpenHands events",
    signature=compiled(rf'"kind"\s*:\s*"(?:{"|".join(_TELLING_KINDS)})"'),
    recognises=lambda content: content.has(lambda record: _is_telling(record) or bool(_history(record))),
    read=_read,
)
