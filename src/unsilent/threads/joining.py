"""Sort model calls into threads by what each request carries."""

from collections import deque
from collections.abc import Iterator, Sequence

from unsilent.model import Message, Step
from unsilent.text.folding import fold_cached
from unsilent.threads.conversation import Conversation, handoff_in, instructions_of, reply_keys
from unsilent.threads.transcripts import is_told, messages_of

RECENT_THREADS = 8
MAX_CANDIDATES = 64
MIN_QUOTED_BYTES = 16
_REPLIES_TO_LOOK_BACK = 3


class Joiner:
    def __init__(self, calls: Sequence[Step]) -> None:
        self.threads: list[Conversation] = []
        self._waiting: dict[object, dict[Conversation, None]] = {}
        self._by_reply_id: dict[str, Conversation] = {}
        self._recent: deque[Conversation] = deque(maxlen=RECENT_THREADS)
        for call in calls:
            self._place(call)
        self._follow_handoffs(calls)

    def _place(self, call: Step) -> None:
        thread = self._continued_by(call)
        quoted = None if thread or is_told(call) else self._quoted_by(call)
        if quoted and _goes_on_from_summary(call, quoted):
            thread = quoted.helps or quoted
        if thread:
            for key in () if is_told(thread.calls[-1]) else thread.keys:
                self._waiting[key].pop(thread, None)
            thread.add(call)
        else:
            thread = Conversation(call)
            thread.helps = quoted
            self.threads.append(thread)
        for key in () if is_told(call) else thread.keys:
            waiting = self._waiting.setdefault(key, {})
            waiting[thread] = None
            if len(waiting) > MAX_CANDIDATES:
                del waiting[next(iter(waiting))]
        if call.reply and call.reply.id:
            self._by_reply_id[call.reply.id] = thread
        if thread in self._recent:
            self._recent.remove(thread)
        self._recent.append(thread)

    def _continued_by(self, call: Step) -> Conversation | None:
        if call.request and call.request.previous_reply:
            return self._by_reply_id.get(call.request.previous_reply)
        if is_told(call):
            return None
        candidates = {thread: None for key in carried(messages_of(call)) for thread in self._waiting.get(key, ())}
        fits = [(fit, thread) for thread in candidates if (fit := thread.fit(call))]
        best = max((fit for fit, _ in fits), default=None)
        winners = [thread for fit, thread in fits if fit == best]
        return winners[0] if len(winners) == 1 else None

    def _quoted_by(self, call: Step) -> Conversation | None:
        """The recent thread whose reply or messages stand inside a message of `call`."""
        return next((thread for thread in reversed(self._recent) if quotes_thread(call, thread)), None)

    def _follow_handoffs(self, calls: Sequence[Step]) -> None:
        """A handoff may strip every tool call, which leaves only the user's words to go by."""
        order = {call: position for position, call in enumerate(calls)}
        starting = {thread.calls[0]: thread for thread in self.threads}
        merged = set()
        for thread in reversed(self.threads):
            last = thread.calls[-1]
            asked = [message for message in messages_of(last) if message.role == "user"][-1:]
            if not asked or not handoff_in(last) or is_told(last):
                continue
            for call in calls[order[last] + 1 : order[last] + 1 + RECENT_THREADS]:
                heir = starting.get(call)
                if heir and heir not in merged and heir.user == thread.user and asked[0] in messages_of(call):
                    if instructions_of(call) != instructions_of(last):
                        thread.calls += heir.calls
                        merged.add(heir)
                    break
        self.threads = [thread for thread in self.threads if thread not in merged]


def carried(messages: Sequence[Message]) -> Iterator[object]:
    replies = 0
    for message in reversed(messages):
        if message.role != "assistant":
            yield message
        elif (replies := replies + 1) > _REPLIES_TO_LOOK_BACK:
            return
        else:
            yield from reply_keys(message)


def quotes_thread(call: Step, thread: Conversation) -> bool:
    if call.user and thread.user and call.user != thread.user:
        return False
    return _quotes_reply(call, thread) or any(_quotes(call, message) for message in _ends(thread.sent))


def _ends(messages: Sequence[Message]) -> list[Message]:
    return [*messages[:3], *messages[3:][-3:]]


def _quotes(call: Step, quoted: Message) -> bool:
    hosts = [message.text for message in _ends(messages_of(call)) if len(message.text) > len(quoted.text) + 10]
    if not hosts or quoted in messages_of(call):
        return False
    words = fold_cached(quoted.text)
    return len(words) >= MIN_QUOTED_BYTES and any(words in fold_cached(host) for host in hosts)


def _quotes_reply(call: Step, thread: Conversation) -> bool:
    # A reply that only repeats its own prompt ("I don't know") also stands in every other prompt.
    return thread.reply is not None and _quotes(call, thread.reply) and not _quotes(thread.calls[-1], thread.reply)


def _goes_on_from_summary(call: Step, quoted: Conversation) -> bool:
    """The same agent starts again, with nothing of its history but a summary of it."""
    agent = quoted.helps or quoted
    same_agent = instructions_of(call) and instructions_of(call) == instructions_of(agent.calls[-1])
    return bool(same_agent) and len(agent.calls) > 1 and _quotes_reply(call, quoted)
