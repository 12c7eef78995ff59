"""Plain OpenAI, Anthropic or Responses messages: a list, an object that holds one, or either of them on each line."""

import re

from unsilent.formats.chat import Said, is_message, is_reply, numbered, tell_chat
from unsilent.formats.content import Content, Format
from unsilent.formats.transcript import RunIds, Transcript
from unsilent.model import Step
from unsilent.protocols.values import dicts


def _recognises(content: Content) -> bool:
    return any(
        is_reply(entry.value) or any(map(is_reply, dicts(entry.value.get("messages")))) for entry in content.entries
    )


def _read(content: Content) -> tuple[list[Step], list[str]]:
    ids, steps = RunIds(), []
    chats = [
        numbered(entry.value["messages"], "messages", entry.line)
        for entry in content.entries
        if dicts(entry.value.get("messages"))
    ]
    chats.append(
        [Said(entry.value, f"[{index}]") for index, entry in enumerate(content.entries) if is_message(entry.value)]
    )
    for chat in chats:
        transcript = Transcript(ids.of([said.raw for said in chat]))
        tell_chat(transcript, chat)
        steps += transcript.steps
    return steps, [str(item) for item in content.breaks]


FORMAT = Format(
    name="messages",
    expects="a list of chat messages",
    signature=re.compile(r'"role"\s*:\s*"(?:system|user|assistant)"'),
    recognises=_recognises,
    read=_read,
    is_generic=True,
)
