"""A thread as a series of tasks: the user asks, the agent works, the model answers."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from unsilent.ledger.questions import Documents, Question, is_labelled, question_in
from unsilent.model import Message, Step, ToolCall
from unsilent.text.patterns import compiled
from unsilent.threads import is_told, messages_of, path_of, reply_keys, reply_of

MIN_CONTEXT_CHARS = 60
_LINES_OF_DATA = 5

# Agents without tool calling send results back in the user's role.
_OBSERVATION = compiled(
    r"(?i)\s*(?:(?:call id: \S+\s+)?observation\b"
    r"|<(?:tool_response|tool_result|function_results?|observation|returncode)"
    r"|\[?(?:tool|function|execution|command) (?:results?|outputs?|response)\b|exitcode:"
    r"|观察[:：]|(?:工具|执行)(?:返回|结果|输出))"
)
_ACTION = compiled(r"Action: ?([\w.-]{1,80})\s{1,4}Action Input: ?([^\n]{0,500})")
_GO_ON = compiled(r"(?i)\s*(?:please )?(?:continue|go on|keep going|请?继续|接着(?:说|写))[\s.!。！]*")
_ANSWERING_TOOL = compiled(r"(?i)final|answer|finish|submit|respon|complet|output|result")


class Arrival(Struct, eq=False):
    """A user's message or a tool's result, where a request first carries it."""

    message: Message
    call: Step
    path: str
    asked: ToolCall | None
    is_result: bool

    @property
    def tool(self) -> str | None:
        return self.asked.name if self.asked else self.message.tool


class Task:
    def __init__(self, call: Step, documents: Documents) -> None:
        self.calls = [call]
        self.arrivals: list[Arrival] = []
        self._documents = documents

    @cached_property
    def asked(self) -> Arrival | None:
        """The message that set the task."""
        opening = [arrival for arrival in self.arrivals if arrival.call is self.calls[0] and not arrival.is_result]
        # Data may follow the question as messages of its own.
        asking = [arrival for arrival in opening[:-1] if arrival.message.text.rstrip().endswith(("?", "？"))]
        if asking and opening[-1].message.text.count("\n") > _LINES_OF_DATA:
            return asking[-1]
        return opening[-1] if opening else None

    @cached_property
    def question(self) -> Question:
        return Question(question_in(self.asked.message.text, self._documents) if self.asked else "")

    @cached_property
    def came_with_context(self) -> bool:
        """The program put retrieved text around the question, for this question alone."""
        text = self.asked.message.text if self.asked else ""
        has_question = self.question.text.endswith(("?", "？")) or is_labelled(text)
        is_padded = len(text) > len(self.question.text) + MIN_CONTEXT_CHARS
        return is_padded and (has_question or any(document[:80] in text for document in self._documents.texts))

    @cached_property
    def last(self) -> Step | None:
        """The last call that the server accepted."""
        return next((call for call in reversed(self.calls) if call.failure is None), None)

    @cached_property
    def answer(self) -> str | None:
        """None when the recording ends with the model still at work."""
        reply = reply_of(self.last) if self.last else None
        if reply is None:  # not recorded; nothing followed it, so it was the answer
            return "" if self.last is self.calls[-1] else None
        if not reply.tool_calls:
            return reply.text
        return reply.tool_calls[0].arguments if _ANSWERING_TOOL.search(reply.tool_calls[0].name) else None

    @cached_property
    def results(self) -> list[Arrival]:
        return [arrival for arrival in self.arrivals if arrival.is_result]


class Thread:
    def __init__(self, calls: list[Step], tools_ran_before: set[Step], documents: Documents) -> None:
        self.calls = calls
        self.tasks: list[Task] = []
        self.prologue: list[Arrival] = []
        """Finished turns that the first recorded request already holds."""
        self.fresh: dict[Step, list[int]] = {}
        """For each request, the positions of the messages that the one before it lacked."""
        self._seen: set[Message] = set()
        whole = [call for call in calls if (messages_of(call) or is_told(call)) and not call.has_gap("input")]
        reminded = False
        for previous, call, following in zip([None, *whole], whole, [*whole[1:], None], strict=False):
            before = set(messages_of(previous)) if previous and not is_told(call) else set()
            self.fresh[call] = [i for i, message in enumerate(messages_of(call)) if message not in before]
            arrivals = self._arrivals(call, previous, call in tools_ran_before)
            # The last request has no next one to show it, so it goes by the one before.
            reminded = not is_told(call) and (_ends_with_reminder(call, following) or (reminded and following is None))
            if reminded and len(arrivals) > 1 and messages_of(call)[-1].role == "user":
                del arrivals[max(arrivals)]
            if previous is None:
                arrivals = self._set_prologue_apart(call, arrivals)
            if previous is None or _starts_task(arrivals, previous):
                self.tasks.append(Task(call, documents))
            else:
                self.tasks[-1].calls.append(call)
            self.tasks[-1].arrivals += arrivals.values()
            self._seen.update(messages_of(call)[position] for position in self.fresh[call])

    def _arrivals(self, call: Step, previous: Step | None, after_tools: bool) -> dict[int, Arrival]:
        messages = messages_of(call)
        reply = reply_of(previous) if previous else None
        start = _after_reply(messages, reply) if previous else 0
        positions: Sequence[int] = range(start, len(messages))
        # A retry, or a history with no reply left in it.
        if previous and (reply is None or not start) and not is_told(call):
            answered = {message.call_id for message in messages_of(previous)} - {None} if reply is None else set()
            positions = [i for i in positions if messages[i] not in self._seen and messages[i].call_id not in answered]
        # Code that the model wrote ran tools, and what it printed comes back as the user's.
        ran_code = after_tools and reply is not None and not reply.tool_calls and is_code(reply.text)
        arrivals = {}
        for position in positions:
            message = messages[position]
            is_the_reply = reply is not None and message.text == reply.text  # in a group chat, passed on as a user's
            if message.role == "tool" or (message.role == "user" and not is_the_reply):
                may_be_result = previous is not None if is_told(call) else position > 1
                is_result = (
                    message.role == "tool" or ran_code or bool(may_be_result and _OBSERVATION.match(message.text))
                )
                asked = _call_answered(messages, position, reply) if message.role == "tool" else None
                before = messages[position - 1] if position else reply if is_told(call) else None
                if is_result and not asked and before and (action := _ACTION.search(before.text)):
                    asked = ToolCall(action[1], action[2])
                arrivals[position] = Arrival(message, call, path_of(call, position), asked, is_result)
        return arrivals

    def _set_prologue_apart(self, call: Step, arrivals: dict[int, Arrival]) -> dict[int, Arrival]:
        messages = messages_of(call)
        start = max((position for position, arrival in arrivals.items() if not arrival.is_result), default=0)
        while start - 1 in arrivals and messages[start - 1].role == "user":
            start -= 1
        self.prologue = [arrival for position, arrival in arrivals.items() if position < start]
        return {position: arrival for position, arrival in arrivals.items() if position >= start}


def is_code(reply: str) -> bool:
    return "<code>" in reply or "```" in reply or "<execute" in reply


def _after_reply(messages: Sequence[Message], reply: Message | None) -> int:
    """Where the messages after the previous reply start; 0 if the request holds no reply at all."""
    replies: list[int] = []
    for position in reversed(range(len(messages))):
        if messages[position].role == "assistant":
            if reply and reply_keys(reply) & reply_keys(messages[position]):
                return position + 1
            replies.append(position + 1)
            if len(replies) > 3:
                break
    return replies[0] if replies else 0


def _call_answered(messages: Sequence[Message], position: int, reply: Message | None) -> ToolCall | None:
    result = messages[position]
    asker = next((i for i in reversed(range(position)) if messages[i].tool_calls), None)
    calls = messages[asker].tool_calls if asker is not None else reply.tool_calls if reply else ()
    if by_id := [call for call in calls if call.id and call.id == result.call_id]:
        return by_id[0]
    nth = position - asker - 1 if asker is not None else sum(m.role == "tool" for m in messages[:position])
    return calls[nth] if nth < len(calls) and not (result.call_id and calls[nth].id) else None


def _starts_task(arrivals: dict[int, Arrival], previous: Step) -> bool:
    said = [arrival.message for arrival in arrivals.values() if not arrival.is_result]
    return bool(said) and not _GO_ON.fullmatch(said[-1].text[:40]) and not previous.failure


def _ends_with_reminder(call: Step, following: Step | None) -> bool:
    """A note that the program adds to the end of one request, and leaves out of the next."""
    *before, final = messages_of(call)
    if final.role != "user" or not before or following is None or final in messages_of(following):
        return False
    return before[-1].role in ("user", "tool") and before[-1] in messages_of(following)
