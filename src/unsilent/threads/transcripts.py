"""The messages of a request, also where a framework wrote the whole conversation into one prompt."""

import re
from functools import lru_cache

from unsilent.model import Message, Step
from unsilent.text.patterns import compiled

_SPEAKER = compiled(r"^(?:(Human|User|用户|人类)|AI|Assistant|助手|客服)[:：] ?", re.MULTILINE)
_TURN_TO_SPEAK = compiled(r"\n(?:AI|Assistant|助手|客服)[:：]\s*$")
_QUESTION = compiled(r"^(?:Question|New input|问题)[:：] ?", re.MULTILINE)


def messages_of(call: Step) -> tuple[Message, ...]:
    messages = call.request.messages if call.request else ()
    if not 0 < len(messages) <= 2 or (ending := messages[-1].text[-20:].rstrip())[-1:] not in (":", "："):
        return messages
    if _TURN_TO_SPEAK.search(ending):
        return messages[:-1] + _turns(messages[-1])
    return messages[:-1] + _scratchpad(messages[-1]) if ending.endswith("\nThought:") else messages


def path_of(call: Step, position: int) -> str:
    """Where the message at this position of `messages_of` stands in the recording."""
    paths = call.request.paths if call.request else ()
    return paths[min(position, len(paths) - 1)] if paths else f"messages[{position}]"


@lru_cache(maxsize=1024)
def _turns(prompt: Message) -> tuple[Message, ...]:
    preamble, *parts = _SPEAKER.split(prompt.text)
    turns = [
        Message("user" if human else "assistant", text.strip())
        for human, text in zip(parts[::2], parts[1::2], strict=True)
        if text.strip()
    ]
    if not turns or turns[-1].role != "user":
        return (prompt,)
    return (Message("system", preamble.strip()), *turns) if preamble.strip() else tuple(turns)


@lru_cache(maxsize=1024)
def _scratchpad(prompt: Message) -> tuple[Message, ...]:
    """A ReAct prompt: instructions, the question, then thoughts and observations in turn."""
    *instructions, work = _QUESTION.split(prompt.text.rstrip())
    if not instructions:
        return (prompt,)
    question, *rounds = work.split("\nThought:")
    turns = [Message("system", "Question: ".join(instructions).strip()), Message("user", question.strip())]
    for thought, _, observation in (text.partition("\nObservation:") for text in rounds if text.strip()):
        turns += [Message("assistant", thought.strip()), Message("user", f"Observation:{observation}")]
    return tuple(turns)


def is_told(call: Step) -> bool:
    """It comes from a log of the conversation, so its messages are only those since the last reply."""
    return call.request is not None and call.request.from_transcript
