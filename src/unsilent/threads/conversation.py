"""A thread while it is being put together, and the test of whether a request continues it."""

from functools import lru_cache

from unsilent.model import Message, Step
from unsilent.text.folding import fold, shared_prefix
from unsilent.text.patterns import compiled
from unsilent.threads.transcripts import is_told, messages_of

TELLING_CHARS = 40
"""Less shared text than this could be a greeting."""
TELLING_PROMPT_CHARS = 200
TELLING_RETRY_CHARS = 1000
LONG_ID = 12
"""Shorter call ids are counters, the same in every conversation."""
_KEY_CHARS = 200
_CALL_ID = compiled(r"\b(?:call|toolu)_\w+")
_HANDOFF = compiled(r"(?i)transfer|hand_?off|hand_?over")

Key = tuple[object, ...]


@lru_cache(maxsize=4096)
def reply_keys(message: Message) -> frozenset[Key]:
    """What stays the same when a framework resends a reply: it may drop reasoning and rewrite arguments."""
    keys: set[Key] = {(call.name, *sorted(fold(call.arguments[:_KEY_CHARS]).split())) for call in message.tool_calls}
    # Some frameworks resend a tool call as text, with its id in it.
    ids = [call.id or "" for call in message.tool_calls] or _CALL_ID.findall(message.text[:1000])
    keys |= {(call_id,) for call_id in ids if len(call_id) > LONG_ID}
    if text := fold(message.text.split("</think>", 1)[-1].lstrip()[:_KEY_CHARS]):
        keys.add((text,))
    return frozenset(keys)


def reply_of(call: Step) -> Message | None:
    return call.reply.message if call.reply else None


def _is_no_answer(call: Step) -> bool:
    reply, message = call.reply, reply_of(call)
    if reply is None or reply.ended_early or reply.stop in ("cut", "window_full", "failed", "blocked"):
        return True
    is_empty = not (message and (message.text.strip() or message.tool_calls or message.attachments))
    return is_empty and reply.stop == "finished" and not call.has_gap("output")


def handoff_in(call: Step) -> str | None:
    reply = reply_of(call)
    return next((wish.name for wish in reply.tool_calls if _HANDOFF.search(wish.name)), None) if reply else None


def instructions_of(call: Step) -> tuple[object, ...]:
    system = tuple(message for message in messages_of(call)[:1] if message.role == "system")
    return (*system, *(tool.name for tool in (call.request.tools if call.request else ())))


def _weight(message: Message) -> int:
    # A character of Chinese says about as much as three of English.
    text = len(message.text) if message.text.isascii() else 2 * len(message.text)
    return text + sum(len(call.name) + len(call.arguments) + len(call.id or "") for call in message.tool_calls)


def _is_shortened(text: str, original: str) -> bool:
    """Cut at one end or in the middle, or stripped of the context that was put around it."""
    if not 0 < len(text) <= len(original) + 2 * TELLING_CHARS:
        return False
    kept = shared_prefix(text, original) + shared_prefix(text[::-1], original[::-1])
    return text in original or (len(text) < len(original) and kept >= max(TELLING_CHARS, len(text) - 2 * TELLING_CHARS))


class Conversation:
    def __init__(self, call: Step) -> None:
        self.calls: list[Step] = []
        self.user: str | None = None
        self.helps: Conversation | None = None
        """The thread whose messages this one was given to read, as a summariser is."""
        self._seen: dict[Message, int] = {}
        """Each message that was ever sent, with its weight."""
        self.add(call)

    def add(self, call: Step) -> None:
        self.calls.append(call)
        self.user = self.user or call.user
        self.sent = [message for message in messages_of(call) if message.role != "system"]
        self.reply = reply_of(call)
        if not is_told(call):
            self._seen |= {message: _weight(message) for message in set(self.sent).difference(self._seen)}

    @property
    def keys(self) -> set[object]:
        """What a request must carry for this thread to be considered."""
        return {*self.sent[-1:], *(reply_keys(self.reply) if self.reply else ())}

    def fit(self, call: Step) -> tuple[bool, bool, int] | None:
        """How well `call` continues this thread, for ranking; None if it does not."""
        last = self.calls[-1]
        if call.user and self.user and call.user != self.user:
            return None
        sent = [message for message in messages_of(call) if message.role != "system"]
        places = ((call.trace, last.trace), (call.session, last.session), (call.lane, last.lane))
        same_place = any(mine and mine == theirs for mine, theirs in places)
        shared = sum(map(self._seen.__getitem__, set(sent).intersection(self.sent)))
        position = self._reply_position(sent)
        if position is None:
            return (same_place, False, shared) if self._continues_without_reply(call, sent, shared) else None
        said = _weight(sent[position])
        if self.reply and [c.id for c in sent[position].tool_calls] == [c.id for c in self.reply.tool_calls]:
            is_unique_call = any(len(call.id or "") > LONG_ID for call in self.reply.tool_calls)
            shared += said + TELLING_CHARS * (is_unique_call and reply_keys(sent[position]) == reply_keys(self.reply))
        if self._has_strange_past(sent[:position]):
            fits = same_place or shared >= 1.5 * TELLING_CHARS  # a summary, or someone else's conversation
        else:
            fits = same_place or shared >= TELLING_CHARS or position == len(self.sent)
        return (same_place, True, shared) if fits else None

    def _has_strange_past(self, past: list[Message]) -> bool:
        """Whether the user says something in it that this thread never had, even in a longer form."""
        unseen = (message.text for message in past if message.role == "user" and message not in self._seen)
        return any(not any(_is_shortened(text, earlier.text) for earlier in self.sent) for text in unseen)

    def _reply_position(self, sent: list[Message]) -> int | None:
        if self.reply is None:
            return None
        keys = reply_keys(self.reply)
        for position in reversed(range(len(sent))):
            if sent[position].role == "assistant" and keys & reply_keys(sent[position]):
                return position
        return None

    def _continues_without_reply(self, call: Step, sent: list[Message], shared: int) -> bool:
        if not self.sent or self.sent[-1] not in sent:
            return False
        last = self.calls[-1]
        position = len(sent) - sent[::-1].index(self.sent[-1])
        if position == len(sent):  # the same request again: a retry if the first try went wrong, or it is a long one
            is_answered = self.reply is not None and not self.reply.tool_calls
            if is_answered and messages_of(call) == messages_of(last) and shared >= TELLING_RETRY_CHARS:
                return True
            return last.failure is not None or last.reply is None or _is_no_answer(last)
        if self._has_strange_past(sent[:position]):
            return False
        if self.reply is None or (self.reply.text and self.reply.text[:TELLING_CHARS] in sent[position].text):
            return True
        # Programs store their own version of a reply, or none.
        return self.sent[-1].role == "tool" or (shared >= TELLING_PROMPT_CHARS and sent[position].role == "assistant")
