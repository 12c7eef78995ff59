"""The lines of one agent, told to its transcript."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from unsilent.formats.claude_code.agents import is_turn
from unsilent.formats.claude_code.replies import joined_reply
from unsilent.formats.entries import Entry
from unsilent.formats.sessions import Session, refuse
from unsilent.formats.spans.span import strings_in
from unsilent.formats.times import read_time
from unsilent.model import Failure, Message
from unsilent.protocols.messages import content_text, join, read_message
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_str, as_text, dig, first
from unsilent.text.patterns import compiled

_EXIT_CODE = compiled(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_REFUSED = compiled(
    r"The user doesn't want to proceed with this tool use|Claude requested permissions to "
    r"|Permission (?:to use|for this) .{0,2000}?(?:has been|was) denied",
    re.DOTALL,
)
_INTERRUPTED = ("[Request interrupted by user", "The user doesn't want to take this action", "Interrupted by user")
_FROM_THE_HARNESS = compiled(
    r"\[Request interrupted by user|<(?:local-command-\w+|bash-\w+|task-notification|user-prompt-submit-hook)>"
)
_FROM_ANOTHER_AGENT = ("<teammate-message", "<cross-session-message", "Another Claude session sent a message")
_SHOWN_FIELDS = ("content", "snippet", "text", "banner", "skills", "blockingError", "filename", "addedBlocks")


class Teller:
    def __init__(self, session: Session, entries: Sequence[Entry]) -> None:
        self.helpers: dict[str, str] = {}
        """For a call that started a sub-agent, that agent's id."""
        self._session, self._model = session, ""
        self._replies: dict[object, list[Json]] = {}
        self._asked_at: dict[str | None, float | None] = {}
        self._prompts: dict[str, int] = {}
        for entry in entries:
            if is_turn(entry.value) and entry.value["type"] == "assistant":
                self._replies.setdefault(_reply_key(entry), []).append(entry.value)
        folder = next((as_str(entry.value["cwd"]) for entry in entries if "cwd" in entry.value), "")
        session.unlogged_instructions(f"Working directory: {folder}" if folder else "", "cwd")
        for entry in entries:
            self._take(entry)

    def _take(self, entry: Entry) -> None:
        line, kind = entry.value, entry.value.get("type")
        if kind == "assistant" and is_turn(line):
            self._reply(entry)
        elif kind == "user" and is_turn(line):
            self._session.tick(line.get("timestamp"))
            for path, message in read_message(line["message"], "message"):
                (self._result if message.role == "tool" else self._prompt)(entry, message, path)
        elif kind == "attachment":
            self._attachment(entry, as_dict(line.get("attachment")))
        elif line.get("subtype") in ("compact_boundary", "microcompact_boundary"):
            self._session.tick(line.get("timestamp"))
            self._session.mark("history compacted", entry.line)
        elif line.get("subtype") == "api_error":
            error = as_dict(line.get("error"))
            said = dig(error, "error.error.message") or first(error, "message", "formatted") or line.get("cause")
            self._fail(entry, as_text(said) or "the request failed", as_count(error.get("status")) or None)

    def _reply(self, entry: Entry) -> None:
        lines = self._replies.pop(_reply_key(entry), None)
        if lines is None:
            return
        reply, model = joined_reply(lines), as_str(entry.value["message"].get("model"))
        if entry.value.get("isApiErrorMessage") is True:
            self._fail(entry, reply.message.text if reply.message else "", as_count(entry.value.get("apiErrorStatus")))
        elif model != "<synthetic>":
            # Tools start while the reply still streams, so the clock stays at its first block.
            self._model, started = model, self._session.tick(entry.value.get("timestamp"))
            step = self._session.reply(
                reply.message,
                model=model,
                usage=reply.usage,
                stop=reply.stop,
                raw_stop=reply.raw_stop,
                line=entry.line,
                started=started,
                ended=read_time(lines[-1].get("timestamp")),
            )
            step.outcome = "cancelled" if lines[-1].get("isAbortedMidStream") is True else None
            for line in lines:
                for _, part in read_message(line["message"], ""):
                    asked_at = max(read_time(line.get("timestamp")) or 0, self._session.now or 0) or None
                    self._asked_at.update((call.id, asked_at) for call in part.tool_calls)

    def _fail(self, entry: Entry, message: str, status: int | None) -> None:
        started, failure = self._session.tick(entry.value.get("timestamp")), Failure(message=message, status=status)
        self._session.reply(
            None,
            model=self._model,
            stop="failed",
            failure=failure,
            line=entry.line,
            started=started,
            ended=self._session.now,
        )

    def _result(self, entry: Entry, message: Message, path: str) -> None:
        details = as_dict(first(entry.value, "toolUseResult", "tool_use_result"))
        exited = _EXIT_CODE.match(message.text) if message.is_error else None
        step = self._session.shown(
            message, path, exit_code=int(exited[1]) if exited else None, line=entry.line, ended=self._session.now
        )
        step.started = self._asked_at.get(step.call_id, self._session.now)
        if message.is_error and (entry.value.get("toolDenialKind") or _REFUSED.match(message.text)):
            refuse(step)
        elif details.get("interrupted") is True or (message.is_error and message.text.startswith(_INTERRUPTED)):
            step.outcome = "cancelled"
        elif message.text.startswith("<persisted-output>") and len(as_str(details.get("stdout"))) > len(message.text):
            step.output, step.output_path = details["stdout"], "toolUseResult.stdout"
        if step.call_id and (helper := as_id(details.get("agentId"))):
            self.helpers[step.call_id] = helper

    def _prompt(self, entry: Entry, message: Message, path: str) -> None:
        line = entry.value
        # What another agent says before the first reply is the task.
        is_relayed = bool(self._session.steps) and message.text.startswith(_FROM_ANOTHER_AGENT)
        if line.get("isMeta") or line.get("isCompactSummary") or is_relayed or _is_the_harness(message.text):
            self._session.tell(replace(message, role="system"), path)
            return
        parent = as_str(line.get("parentUuid"))
        if parent in self._prompts:
            self._session.mark(f"rewound to before line {self._prompts[parent]}", entry.line)
        if parent:
            self._prompts[parent] = entry.line
        self._session.tell(message, path)

    def _attachment(self, entry: Entry, attachment: Json) -> None:
        kind = attachment.get("type")
        if kind == "queued_command":
            text, attachments = content_text(attachment.get("prompt"))
            is_typed = attachment.get("commandMode") in (None, "prompt") and not attachment.get("isMeta")
            message = Message("user" if is_typed else "system", text, attachments=attachments)
            self._session.tell(message, "attachment.prompt")
        elif kind == "hook_permission_decision" and attachment.get("decision") == "allow":
            call_id = as_id(attachment.get("toolUseID"))
            started = self._asked_at.get(call_id, self._session.now)
            self._session.decide(call_id, approved=True, line=entry.line, started=started)
        elif "base64" not in as_dict(dig(attachment, "content.file")):
            self._session.context(join(strings_in([attachment.get(name) for name in _SHOWN_FIELDS])), "attachment")


def _is_the_harness(text: str) -> bool:
    is_only_reminder = text.startswith("<system-reminder>") and not text.partition("</system-reminder>")[2].strip()
    return is_only_reminder or _FROM_THE_HARNESS.match(text) is not None


def _reply_key(entry: Entry) -> object:
    message = entry.value["message"]
    if not (reply_id := as_id(message.get("id"))):
        return id(entry)
    return reply_id, as_str(entry.value.get("requestId"))
