"""The lines of one rollout, told to its transcript."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from unsilent.formats.entries import Entry
from unsilent.formats.sessions import Session, refuse
from unsilent.model import Failure, Message, Step, Usage
from unsilent.protocols import Pool, mcp
from unsilent.protocols.messages import content_text, join, merge
from unsilent.protocols.openai_responses import read_items
from unsilent.protocols.usage import count, reported
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_str, as_text, dig, first
from unsilent.text.jsontext import parsed
from unsilent.text.patterns import compiled

_NOT_MESSAGES = (
    *("ghost_snapshot", "compaction", "context_compaction", "compaction_trigger"),
    *("configuration_update", "additional_tools", None),
)
_FROM_THE_HARNESS = compiled(
    r"\s*(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions|turn_aborted|skill|user_shell_command"
    r"|subagent_notification|user_action|permissions instructions|recommended_plugins|goal_context)>"
    r"|<codex_internal_context)"
)
_EXIT_CODE = compiled(r"(?:(?:Chunk ID|Wall time): .*\n){0,2}(?:Exit code:|Process exited with code) (-?\d{1,10})\n")
_REFUSED = compiled(r"(?:(?:exec command|patch) )?rejected by user$|user rejected MCP tool call$|patch rejected: ")
_ABORTED = compiled(r"(?:Wall time: .*\n)?aborted(?: by user.*)?$")


class Teller:
    def __init__(self, session: Session, meta: Json, entries: Sequence[Entry]) -> None:
        self._session, self._model = session, ""
        self._parts: list[Message] = []
        self._opened: tuple[int, float | None] = (0, None)
        self._latest: Step | None = None
        self._usage, self._total = Usage(), None
        payloads = [as_dict(entry.value["payload"]) for entry in entries]
        self._has_prompts = any(item.get("role") == "user" for item in payloads)
        self._ends = dict(filter(None, map(_end_of_call, payloads)))
        base = as_str(dig(meta, "base_instructions.text"))
        if not base or meta.get("history_base"):  # its first turns are in another file
            session.unlogged_instructions("", "payload")
        session.context(base, "base_instructions")
        session.context(as_str(meta.get("instructions")), "instructions")
        inherited = _inherited(meta, entries)
        for entry in entries[:inherited]:
            self._inherit(entry)
        for entry, payload in zip(entries[inherited:], payloads[inherited:], strict=True):
            self._take(entry, payload)
        self._close_reply()

    def _inherit(self, entry: Entry) -> None:
        """It did not happen again, so it is only context."""
        payload = as_dict(entry.value["payload"])
        if entry.value.get("type") == "turn_context":
            self._take(entry, payload)
        elif entry.value.get("type") == "response_item":
            self._session.context(join(message.text for message in _messages(payload)), "payload")

    def _take(self, entry: Entry, payload: Json) -> None:
        kind = entry.value.get("type")
        if kind == "response_item" and payload.get("type") not in _NOT_MESSAGES:
            self._item(entry, payload)
        elif kind == "inter_agent_communication":
            self._end_turn(entry)
            hidden = int(bool(payload.get("encrypted_content")))
            self._session.tell(Message("user", as_str(payload.get("content")), attachments=hidden), "payload.content")
        elif kind == "event_msg":
            self._event(entry, payload)
        elif kind == "turn_context":
            self._close_reply()
            self._model = as_str(payload.get("model")) or self._model
        elif kind == "compacted":
            self._end_turn(entry)
            self._session.mark("history compacted", entry.line)
            self._session.context(as_str(payload.get("message")), "payload.message")

    def _item(self, entry: Entry, item: Json) -> None:
        for message in _messages(item):
            if message.role == "assistant":
                before = self._session.tick(entry.value.get("timestamp"))
                self._opened = self._opened if self._parts else (entry.line, before)
                self._parts.append(message)
            elif message.role == "tool":
                self._result(entry, message)
            else:
                self._end_turn(entry)
                is_context = _FROM_THE_HARNESS.match(message.text)
                self._session.tell(replace(message, role="system") if is_context else message, "payload.content")

    def _event(self, entry: Entry, event: Json) -> None:
        kind = event.get("type")
        if kind == "token_count":
            self._count(as_dict(event.get("info")))
        elif kind == "user_message" and not self._has_prompts:
            self._end_turn(entry)
            self._session.tell(Message("user", as_str(event.get("message"))), "payload.message")
        elif kind == "thread_rolled_back":
            self._end_turn(entry)
            self._session.mark("rewound", entry.line)
        elif kind == "guardian_assessment" and as_str(event.get("status")) == "approved":
            self._close_reply()
            call_id = as_id(first(event, "target_item_id", "id"))
            self._session.decide(call_id, approved=True, line=entry.line, started=self._session.now)
        elif kind == "error" or (kind in ("task_complete", "turn_complete") and event.get("error")):
            failure = Failure(message=as_text(dig(event, "error.message") or event.get("message")))
            started = self._end_turn(entry)
            if not (self._session.steps and self._session.steps[-1].failure == failure):
                self._session.reply(
                    None, model=self._model, stop="failed", failure=failure, line=entry.line, started=started
                )

    def _count(self, info: Json) -> None:
        """Releases differ in whether the count comes before a reply's items or after, and all repeat it."""
        total, last = info.get("total_token_usage"), as_dict(info.get("last_token_usage"))
        if not count(last, "input_tokens") or (total and total == self._total):
            return
        self._close_reply()
        names = ("input_tokens", "output_tokens", "cached_input_tokens", "reasoning_output_tokens")
        self._total, usage = total, reported(*(count(last, name) for name in names))
        if self._latest and self._latest.reply and self._latest.reply.usage.input is None:
            self._latest.reply = replace(self._latest.reply, usage=usage)
        else:
            self._usage = usage

    def _close_reply(self) -> None:
        if self._parts:
            (line, started), message = self._opened, merge(self._parts)
            self._latest = self._session.reply(
                message, model=self._model, usage=self._usage, line=line, started=started, ended=self._session.now
            )
            self._parts, self._usage = [], Usage()

    def _end_turn(self, entry: Entry) -> float | None:
        self._close_reply()
        self._latest, self._usage = None, Usage()
        return self._session.tick(entry.value.get("timestamp"))

    def _result(self, entry: Entry, message: Message) -> None:
        self._close_reply()
        end, started = self._ends.get(message.call_id or "", {}), self._session.tick(entry.value.get("timestamp"))
        is_error = _has_failed(end)
        step = self._session.shown(
            replace(message, is_error=is_error), "payload.output", line=entry.line, ended=self._session.now
        )
        step.started, step.exit_code = started, _exit_code(message.text, end)
        whole = as_str(end.get("aggregated_output"))
        if end.get("status") == "declined" or _REFUSED.match(message.text):
            refuse(step)
        elif _ABORTED.match(message.text):
            step.outcome = "cancelled"
        elif len(whole) > len(message.text) and ("truncated" in message.text or "omitted" in message.text):
            step.output, step.output_path = whole, "aggregated_output"


def _inherited(meta: Json, entries: Sequence[Entry]) -> int:
    """How many lines at the start of a sub-agent's rollout are copies of its parent's."""
    start = as_count(meta.get("subagent_history_start_ordinal")) or 0
    own = (place for place, entry in enumerate(entries) if (as_count(entry.value.get("ordinal")) or start) >= start)
    return next(own, 0)


def _messages(item: Json) -> list[Message]:
    if item.get("type") == "agent_message":
        text, attachments = content_text(item.get("content"))
        return [Message("user", text, attachments=attachments)]
    if item.get("type") == "tool_search_output":
        return [Message("tool", as_text(item.get("tools")), call_id=as_id(item.get("call_id")))]
    if list(output := as_dict(item.get("output"))) in (["content", "success"], ["content"]):
        item = item | {"output": output["content"]}
    return [message for _, message in read_items([item], "", Pool())]


def _end_of_call(event: Json) -> tuple[str, Json] | None:
    if event.get("type") == "item_completed":
        return as_str(dig(event, "item.id")), as_dict(event.get("item"))
    return (as_str(event.get("call_id")), event) if as_str(event.get("type")).endswith("_end") else None


def _has_failed(end: Json) -> bool:
    """A command's failure is in its exit code."""
    result = as_dict(end.get("result"))
    is_flagged = "Err" in result or mcp.is_error(as_dict(result.get("Ok")) or result)
    return is_flagged or end.get("success") is False or (end.get("status") == "failed" and "exit_code" not in end)


def _exit_code(text: str, end: Json) -> int | None:
    if found := _EXIT_CODE.match(text):
        return int(found[1])
    code: Any = dig(parsed(text), "metadata.exit_code") if text.startswith('{"') else None
    # A command that was still running when the model was answered had no exit code yet.
    code = end.get("exit_code") if code is None and "Process running with session ID" not in text[:200] else code
    return code if type(code) is int else None
