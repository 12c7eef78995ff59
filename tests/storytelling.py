"""A scripted conversation with tools, in each of the ways that it may be recorded."""

import json

from support import as_text, assistant, exchange, system, user

from unsilent.diagnosis import diagnose
from unsilent.formats import read_recording
from unsilent.formats.transcript import Transcript
from unsilent.ledger import Ledger, Reconciler
from unsilent.model import Message, Recording, Settings, ToolCall, ToolSpec
from unsilent.story import stories_of
from unsilent.threads import group_into_runs


class Script:
    VIEWS = ("wire", "last request", "transcript")

    def __init__(self, prompt=None, tools=()):
        """`tools` are definitions as the OpenAI API takes them."""
        self.messages, self.tools = [system(prompt)] if prompt else [], list(tools)

    def user(self, text):
        self.messages.append(user(text))
        return self

    def say(self, text):
        self.messages.append(assistant(text))
        return self

    def call(self, tool, arguments, result, say=None):
        call = {"id": f"call_{len(self.messages):012d}", "type": "function"}
        call["function"] = {"name": tool, "arguments": as_text(arguments)}
        self.messages.append({"role": "assistant", "content": say, "tool_calls": [call]})
        self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": as_text(result)})
        return self

    def shell(self, command, output, say=None):
        return self.call("run_command", {"command": command}, output, say)

    def wire(self):
        offered = {"tools": self.tools} if self.tools else {}
        replies = (n for n, message in enumerate(self.messages) if message["role"] == "assistant")
        return [exchange(self.messages[:n], self.messages[n], **offered) for n in replies]

    def recording(self, view="wire"):
        if view == "transcript":
            return Recording(source="script", format="transcript", steps=tuple(self._transcript().steps))
        lines = self.wire()[-1 if view == "last request" else 0 :]
        return read_recording("script", "\n".join(map(json.dumps, lines)).encode())

    def stories(self, view="wire"):
        runs = group_into_runs(self.recording(view))
        return [story for run in runs for story in stories_of(Ledger(run, Settings(), Reconciler(runs, Settings())))]

    def findings(self, rule=None, view="wire", settings=None):
        runs = diagnose(self.recording(view), settings or Settings())
        return [finding for run in runs for finding in run.findings if rule in (None, finding.rule)]

    def alarms(self, view="wire"):
        return [finding.rule for finding in self.findings(view=view) if finding.severity != "note"]

    def _transcript(self):
        transcript = Transcript("script")
        transcript.tools = tuple(ToolSpec(tool["function"]["name"], json.dumps(tool)) for tool in self.tools)
        for number, message in enumerate(self.messages):
            text, path = message["content"] or "", f"messages[{number}]"
            if message["role"] == "assistant":
                calls = tuple(ToolCall(**call["function"], id=call["id"]) for call in message.get("tool_calls", ()))
                transcript.reply(Message("assistant", text, calls))
            elif message["role"] == "tool":
                transcript.result(text, path, call_id=message["tool_call_id"])
            else:
                transcript.tell(Message(message["role"], text), path)
        return transcript
