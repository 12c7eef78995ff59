"""What a package needs to add a format or a rule. `docs/plugins.md` shows how."""

from unsilent.formats.content import Content, Format
from unsilent.formats.transcript import RunIds, Transcript
from unsilent.model import Evidence, Finding, Message, Run, Skipped, Step, ToolCall, ToolSpec, UnreadableInput, Usage
from unsilent.story import Action, Given, Speech, Story

__all__ = [
    "Action",
    "Content",
    "Evidence",
    "Finding",
    "Format",
    "Given",
    "Message",
    "Run",
    "RunIds",
    "Skipped",
    "Speech",
    "Step",
    "Story",
    "ToolCall",
    "ToolSpec",
    "Transcript",
    "UnreadableInput",
    "Usage",
]
