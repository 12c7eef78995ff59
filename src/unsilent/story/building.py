"""From a run's threads to its stories."""

from collections.abc import Iterator, Sequence

from unsilent.ledger import Ledger
from unsilent.ledger.tasks import Arrival, Thread
from unsilent.model import Message, Step, ToolSpec
from unsilent.story.moments import Action, Given, Moment, Speech, Story
from unsilent.text.jsontext import dumps
from unsilent.text.patterns import compiled
from unsilent.threads import messages_of, path_of, reply_of

_THINKING = compiled(r"(?is)<(think|thinking|reasoning)>(.*?)(?:</\1>|\Z)")
_CODE = compiled(r"(?s)```(\w*)[ \t]*\n(.*?)```|<(code|execute\w*)>(.*?)(?:</\3>|\Z)")
_SHELLS = ("bash", "sh", "shell", "execute_bash")
_PLACEHOLDER_CHARS = 300


def stories_of(ledger: Ledger) -> list[Story]:
    """One for each thread, worked out once."""
    return ledger.shared(_stories)


def _stories(ledger: Ledger) -> list[Story]:
    tools = _tools_after_each_call(ledger.run.steps)
    stories = [_Builder(thread, tools).story() for thread in ledger.threads]
    return stories or [Story([_unasked(step) for step in tools.get(None, ())], is_whole=False)]


def _tools_after_each_call(steps: Sequence[Step]) -> dict[Step | None, list[Step]]:
    """A tool step goes with the call that gave its id; else with the latest call that named it, or the latest."""
    by_id: dict[str | None, Step] = {}
    by_name: dict[str, Step] = {}
    latest = next((step for step in steps if step.kind == "model"), None)
    found: dict[Step | None, list[Step]] = {}
    for step in steps:
        if step.kind == "model":
            by_name = {name: call for name, call in by_name.items() if call.thread != step.thread}
            latest, reply = step, reply_of(step)
            for wish in reply.tool_calls if reply else ():
                by_name[wish.name] = by_id[wish.id or ""] = step
        elif step.kind == "tool":
            found.setdefault(by_id.get(step.call_id or None) or by_name.get(step.name) or latest, []).append(step)
    return found


class _Builder:
    def __init__(self, thread: Thread, tools: dict[Step | None, list[Step]]) -> None:
        self._thread, self._tools = thread, tools
        self._moments: list[Moment] = []
        self._waiting: list[Action] = []
        self._unclaimed: list[tuple[Step, Action]] = []
        """Tools that ran after the latest call, whose reply is not recorded. Only the next request says who asked."""
        self._last_words: Speech | None = None
        self._definitions: dict[str, str] = {}
        self._arrivals: dict[Step, list[Arrival]] = {}
        for arrival in (*thread.prologue, *(arrival for task in thread.tasks for arrival in task.arrivals)):
            self._arrivals.setdefault(arrival.call, []).append(arrival)
        self._arrived = {arrival.message for arrivals in self._arrivals.values() for arrival in arrivals}

    def story(self) -> Story:
        calls, offered = self._thread.calls, tuple[ToolSpec, ...]()
        for call in calls:
            if call.request and call.request.tools != offered:
                offered = call.request.tools
                self._definitions.update((tool.name, tool.definition) for tool in offered)
            self._read_request(call)
            ran = self._tools.get(call, [])
            self._moments += [_unasked(step) for step in ran if step.number < call.number]
            if reply := reply_of(call):
                self._read_reply(call, "reply", reply)
            unasked = self._attach([step for step in ran if step.number > call.number])
            self._unclaimed = [] if reply else [(call, action) for action in unasked]
        first = calls[0].request
        starts_midway = first is None or (first.server_history and not first.from_transcript)
        has_holes = any(call.gaps or any(m.attachments for m in self._fresh(call)) for call in calls)
        return Story(self._moments, is_whole=not (starts_midway or has_holes))

    def _fresh(self, call: Step) -> Iterator[Message]:
        return (messages_of(call)[position] for position in self._thread.fresh.get(call, ()))

    def _read_request(self, call: Step) -> None:
        arrivals, is_first = self._arrivals.get(call, []), call is next(iter(self._thread.fresh), None)
        by_message = {arrival.message: arrival for arrival in arrivals}
        for position in self._thread.fresh.get(call, ()):
            message, path = messages_of(call)[position], path_of(call, position)
            if is_first and message in by_message:
                self._take(by_message[message], path)
            elif is_first and message.role == "assistant":
                self._read_reply(call, path, message)
            elif message.role == "system" or (message.role == "user" and message not in by_message):
                self._moments.append(Given(call, path, message.text, by_user=False))
            elif message.role == "tool" and len(message.text) < _PLACEHOLDER_CHARS and message not in self._arrived:
                self._moments.append(Given(call, path, message.text, by_user=False))  # for a result that was cleared
        for arrival in () if is_first else arrivals:
            self._take(arrival, arrival.path)

    def _read_reply(self, call: Step, path: str, reply: Message) -> None:
        text, thoughts = without_thinking(reply.text)
        reasoning = "\n".join(filter(None, [reply.reasoning, thoughts]))
        self._last_words = Speech(call, path, text, reasoning=reasoning, with_calls=bool(reply.tool_calls))
        if text or reasoning:
            self._moments.append(self._last_words)
        self._waiting = [action for action in self._waiting if action.call_id][-50:]
        for wish in reply.tool_calls:
            self._add(Action(call, wish.name, wish.arguments, wish.id))

    def _add(self, action: Action) -> Action:
        action.definition = self._definitions.get(action.tool, "")
        self._moments.append(action)
        self._waiting.append(action)
        return action

    def _take(self, arrival: Arrival, path: str) -> None:
        message = arrival.message
        if not arrival.is_result:
            self._moments.append(Given(arrival.call, path, message.text, by_user=True))
            return
        action = self._answered_by(arrival) or self._claimed_by(arrival) or self._add(self._written_in_words(arrival))
        self._waiting.remove(action)
        action.arrival, action.shown = arrival, message.text
        action.is_flagged |= message.is_error
        if action.ran is None:
            action.step, action.path = arrival.call, path

    def _answered_by(self, arrival: Arrival) -> Action | None:
        """Some servers give every call the same id, so the latest reply's calls come first."""
        latest = [action for action in self._waiting if action.asked_at is self._waiting[-1].asked_at]
        if call_id := arrival.message.call_id:
            found = next((action for action in (*latest, *self._waiting) if action.call_id == call_id), None)
            if found or all(action.call_id for action in latest):
                return found
        return next((action for action in latest if arrival.tool in (None, action.tool)), None)

    def _claimed_by(self, arrival: Arrival) -> Action | None:
        wish = arrival.asked
        if not wish or not self._unclaimed:
            return None
        named = [pair for pair in self._unclaimed if pair[1].tool == wish.name and pair[1].call_id in (None, wish.id)]
        same = (pair for pair in named if pair[1].result == arrival.message.text or pair[1].arguments == wish.arguments)
        if not (found := next(same, named[0] if len(named) == 1 else None)):
            return None
        self._unclaimed.remove(found)
        call, action = found
        action.asked_at, action.arguments, action.call_id, action.by_model = call, wish.arguments, wish.id, True
        action.definition = self._definitions.get(action.tool, "")
        self._waiting.append(action)
        return action

    def _written_in_words(self, arrival: Arrival) -> Action:
        """With no tool calling, the call is a block of code or a ReAct line in the reply before."""
        speech = self._last_words
        asked_at = speech.step if speech else arrival.call
        if speech and arrival.message.role != "tool":
            speech.with_calls = True
        if arrival.asked or arrival.message.role == "tool":
            wish = arrival.asked
            return Action(asked_at, arrival.tool or "", wish.arguments if wish else "", arrival.message.call_id)
        block = [*_CODE.finditer(speech.text)][-1:] if speech else []
        language, code = (block[0][1] or block[0][3], block[0][2] or block[0][4] or "") if block else ("", "")
        tool, field = ("bash", "command") if language in _SHELLS else ("code", "code")
        return Action(asked_at, tool, dumps({field: code.strip()}), None)

    def _attach(self, steps: Sequence[Step]) -> list[Action]:
        """Returns those that no reply asked for."""
        unasked = []
        for step in steps:
            unrun = [action for action in self._waiting if action.ran is None and action.asked_at.number < step.number]
            named = [action for action in unrun if action.tool == step.name and not (step.call_id and action.call_id)]
            by_id = [action for action in unrun if step.call_id and action.call_id == step.call_id]
            if fitting := by_id[-1:] or [action for action in named if action.arguments == step.input] or named:
                _ran_as(fitting[0], step)
            else:
                unasked.append(_unasked(step))
        self._moments += unasked
        return unasked


def without_thinking(text: str) -> tuple[str, str]:
    """The words, and the inline reasoning. Some templates open the tag in the prompt, so that only its end shows."""
    if "</think>" in text and "<think>" not in text:
        text = f"<think>{text}"
    thoughts = [found[2].strip() for found in _THINKING.finditer(text)] if "<" in text else []
    return (_THINKING.sub("", text) if thoughts else text).strip(), "\n".join(thoughts)


def _unasked(step: Step) -> Action:
    return _ran_as(Action(step, step.name, step.input or "", step.call_id, by_model=False), step)


def _ran_as(action: Action, step: Step) -> Action:
    action.ran, action.step, action.path = step, step, step.output_path or "output"
    action.is_flagged |= step.failure is not None
    return action
