"""A conversation as an agent's log tells it, turned into steps.

A transcript does not show what each request really held. So each model step gets only the messages that are new since
the reply before it, and is marked as coming from a transcript.
"""

from unsilent.model import Failure, Message, Reply, Request, Step, Stop, ToolCall, ToolSpec, Usage

_UNKNOWN_USAGE = Usage()


class Transcript:
    """One agent's conversation. Tell it what happened, in order, and take `steps`.

    Those with the same `run` make one run. A sub-agent has its own `name`, and the step that it ran in as `parent`.
    """

    def __init__(self, run: str, *, name: str = "", parent: str | None = None, library: str = "") -> None:
        self.steps: list[Step] = []
        self.tools: tuple[ToolSpec, ...] = ()
        self._run, self._prefix, self._parent, self._library = run, f"{run}/{name}" if name else run, parent, library
        self._new: list[tuple[str, Message]] = []
        self._previous: str | None = None
        self._waiting: list[tuple[ToolCall, Step]] = []

    def tell(self, message: Message, path: str) -> None:
        """A system or user message. `path` is where it stands in the file."""
        self._new.append((path, message))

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
            messages=tuple(message for _, message in self._new),
            paths=tuple(path for path, _ in self._new),
            tools=self.tools,
            server_history=True,
            from_transcript=True,
            previous_reply=self._previous,
        )
        step = self._add(Step(id="", kind="model", name=model, request=request, failure=failure), line, started, ended)
        step.reply = Reply(id=step.id, message=message, stop=stop, raw_stop=raw_stop, usage=usage)
        self._new, self._previous = [], step.id
        self._waiting += [(call, step) for call in (message.tool_calls if message else ())]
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
        self._new.append((path, shown))
        step = Step(id="", kind="tool", name=tool or "", call_id=call_id, output=text, output_path=path)
        step.input, step.exit_code = call.arguments if call else None, exit_code
        step.failure = Failure(message=text) if is_error else None
        return self._add(step, line, started, ended)

    def _take_call(self, call_id: str | None, tool: str | None) -> ToolCall | None:
        """By id; else the first of the latest reply's calls that has no result yet."""
        latest = [entry for entry in self._waiting if entry[1] is self._waiting[-1][1]]
        by_id = (entry for entry in (*latest, *self._waiting) if call_id and entry[0].id == call_id)
        in_turn = (entry for entry in latest if not (call_id and entry[0].id) and tool in (None, entry[0].name))
        if entry := next(by_id, None) or next(in_turn, None):
            self._waiting.remove(entry)
        return entry[0] if entry else None

    def _add(self, step: Step, line: int | None, started: float | None, ended: float | None) -> Step:
        step.id, step.trace, step.parent = f"{self._prefix}/{len(self.steps) + 1}", self._run, self._parent
        step.library, step.line, step.started, step.ended = self._library, line, started, ended
        self.steps.append(step)
        return step
