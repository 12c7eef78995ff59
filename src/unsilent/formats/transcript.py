"""A conversation as an agent's log tells it, turned into steps.

A transcript does not show what each request really held. So each model step gets only the messages that are new since
the reply before it, and is marked as coming from a transcript.
"""

from unsilent.formats.content_ids import ContentIds
from unsilent.model import Failure, Message, Reply, Request, Step, Stop, ToolCall, ToolSpec, Usage
from unsilent.text.jsontext import dumps

_UNKNOWN_USAGE = Usage()
_MAX_OVERDUE_CALLS = 100


class RunIds:
    """Ids for the runs of one file. They follow from what a run holds, so layout and file name do not change them."""

    def __init__(self) -> None:
        self._ids = ContentIds(digits=12)

    def of(self, *parts: object) -> str:
        """`parts` are JSON values."""
        return self._ids.of(parts)


def shell_call(command: str) -> ToolCall:
    """For an agent without tool calling: the command that its harness took from a reply."""
    return ToolCall("bash", dumps({"command": command}))


class Transcript:
    """One agent's conversation. Tell it what happened, in order, and take `steps`.

    Those with the same `run` make one run. A sub-agent has its own `name`, and the step that it ran in as `parent`.
    """

    def __init__(self, run: str, *, name: str = "", parent: str | None = None, library: str = "") -> None:
        self.steps: list[Step] = []
        self.tools: tuple[ToolSpec, ...] = ()
        self._run, self._prefix, self._parent, self._library = run, f"{run}/{name}" if name else run, parent, library
        self._new: list[Message] = []
        self._paths: list[str] = []
        self._previous: str | None = None
        self._waiting: list[ToolCall] = []
        self._overdue: list[ToolCall] = []

    @property
    def is_waiting(self) -> bool:
        """The latest reply made a call that has no result yet."""
        return bool(self._waiting)

    def tell(self, message: Message, path: str) -> None:
        """A system or user message. `path` is where it stands in the file."""
        self._new.append(message)
        self._paths.append(path)

    def reply(
        self,
        message: Message | None,
        *,
        model: str = "",
        usage: Usage = _UNKNOWN_USAGE,
        stop: Stop = "unknown",
        raw_stop: str | None = None,
        failure: Failure | None = None,
        line: int | None = None,
        started: float | None = None,
        ended: float | None = None,
    ) -> Step:
        request = Request(
            model=model,
            messages=tuple(self._new),
            paths=tuple(self._paths),
            tools=self.tools,
            server_history=True,
            from_transcript=True,
            previous_reply=self._previous,
        )
        step = self._add(Step(id="", kind="model", name=model, request=request, failure=failure), line, started, ended)
        step.reply = Reply(id=step.id, message=message, stop=stop, raw_stop=raw_stop, usage=usage)
        self._new, self._paths, self._previous = [], [], step.id
        if self._waiting:
            self._overdue = [*self._overdue, *(call for call in self._waiting if call.id)][-_MAX_OVERDUE_CALLS:]
        self._waiting = list(message.tool_calls if message else ())
        return step

    def result(
        self,
        text: str,
        path: str,
        *,
        call_id: str | None = None,
        tool: str | None = None,
        is_error: bool = False,
        exit_code: int | None = None,
        attachments: int = 0,
        line: int | None = None,
        started: float | None = None,
        ended: float | None = None,
    ) -> Step:
        """What a tool returned, as the model was shown it."""
        call = self._take_call(call_id, tool)
        tool, call_id = (call.name, call.id) if call else (tool, call_id)
        shown = Message("tool", text, call_id=call_id, tool=tool, is_error=is_error, attachments=attachments)
        self.tell(shown, path)
        step = Step(id="", kind="tool", name=tool or "", call_id=call_id, output=text, output_path=path)
        step.input, step.exit_code = call.arguments if call else None, exit_code
        step.failure = Failure(message=text) if is_error else None
        return self._add(step, line, started, ended)

    def shown(
        self,
        message: Message,
        path: str,
        *,
        exit_code: int | None = None,
        line: int | None = None,
        ended: float | None = None,
    ) -> Step:
        """`result`, for one that was read as a message."""
        return self.result(
            message.text,
            path,
            call_id=message.call_id,
            tool=message.tool,
            is_error=message.is_error,
            exit_code=exit_code,
            attachments=message.attachments,
            line=line,
            ended=ended,
        )

    def _take_call(self, call_id: str | None, tool: str | None) -> ToolCall | None:
        """By id; else the first of the latest reply's calls that has no result yet."""
        for calls in (self._waiting, self._overdue) if call_id else ():
            for position, call in enumerate(calls):
                if call.id == call_id:
                    return calls.pop(position)
        for position, call in enumerate(self._waiting):
            if not (call_id and call.id) and tool in (None, call.name):
                return self._waiting.pop(position)
        return None

    def _add(self, step: Step, line: int | None, started: float | None, ended: float | None) -> Step:
        step.id, step.trace, step.parent = f"{self._prefix}/{len(self.steps) + 1}", self._run, self._parent
        step.library, step.line, step.started, step.ended = self._library, line, started, ended
        self.steps.append(step)
        return step
