"""One sample and epoch as a run. Its target, its scores and all that a scorer did are left unread."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from unsilent.formats.inspect_ai.messages import read_call, read_message, read_usage, resolved, text_of
from unsilent.formats.times import read_time
from unsilent.formats.transcript import Transcript
from unsilent.model import Endpoint, Failure, Gap, Reply, Request, SettingInForce, Step
from unsilent.protocols import Pool
from unsilent.protocols.api import find_limit, find_window
from unsilent.protocols.pool import Placed
from unsilent.protocols.servers import server_named
from unsilent.protocols.stops import classify
from unsilent.protocols.values import Json, as_count, as_dict, as_id, as_list, as_str, dicts, dig, first

_SCORING = ("scorer", "scorers", "scanner", "scanners")
_DECISIONS = {"approve": "approved", "modify": "approved", "reject": "rejected", "terminate": "rejected"}
_MAX_MESSAGES = 100_000
_NO_INPUT = Gap(part="input", reason="the log has no messages for this call", remedy="keep the whole log")


class Sample:
    def __init__(self, raw: Json, run: str) -> None:
        self._raw, self._run, self._pool = raw, run, Pool()
        self._attachments = as_dict(raw.get("attachments") or dig(raw, "transcript.content"))
        self._messages = as_list(dig(raw, "events_data.messages") or raw.get("message_pool"))
        self._steps: list[Step] = []

    def steps(self) -> list[Step]:
        events = list(_unscored(dicts(self._raw.get("events") or dig(self._raw, "transcript.events"))))
        if any(event.get("event") == "model" for event in events):
            self._read_events(events)
        else:
            self._steps = self._told()
        if error := as_dict(self._raw.get("error")):
            failure = Failure(message=as_str(error.get("message")), stack=as_str(error.get("traceback")))
            self._add(Step(id="", kind="exception", name="sample error", failure=failure), {})
        elif limit := as_str(dig(self._raw, "limit.type")):
            failure = Failure(message=f"stopped at the sample's {limit} limit")
            self._add(Step(id="", kind="exit", name="sample limit", failure=failure), {})
        return self._steps

    def _told(self) -> list[Step]:
        transcript = Transcript(self._run, library="inspect")
        for index, raw in enumerate(dicts(self._raw.get("messages"))):
            message, path = read_message(resolved(raw, self._attachments)), f"messages[{index}]"
            if message.role == "assistant":
                transcript.reply(message, model=as_str(raw.get("model")))
            elif message.role == "tool":
                transcript.shown(message, path)
            else:
                transcript.tell(message, path)
        return transcript.steps

    def _read_events(self, events: list[Json]) -> None:
        inside: dict[str, str | None] = {}  # for each span, the tool step that it is part of
        opened = ""  # a tool's event follows the start of its span, and may name the span around that one
        for event in events:
            kind, span = event.get("event"), as_str(event.get("span_id"))
            if kind == "span_begin":
                inside[as_str(event.get("id"))] = inside.get(as_str(event.get("parent_id")))
                opened = as_str(event.get("id")) if event.get("type") == "tool" else ""
            elif kind == "model":
                self._add(self._model_call(event), event, inside.get(span))
            elif kind == "approval" and (decision := _DECISIONS.get(as_str(event.get("decision")))):
                call = read_call(as_dict(resolved(first(event, "modified", "call"), self._attachments)))
                step = Step(
                    id="", kind="approval", name=call.name, input=call.arguments, call_id=call.id, remark=decision
                )
                self._add(step, event, inside.get(span))
            elif kind == "tool" and dig(event, "error.type") != "approval":
                step = self._add(self._tool_call(event), event, inside.get(span))
                if opened:
                    inside[opened], opened = step.id, ""

    def _model_call(self, event: Json) -> Step:
        placed = self._pool.messages(self._input(event), "input", self._read_message)
        config, output = as_dict(event.get("config")), as_dict(resolved(event.get("output"), self._attachments))
        choice, model = next(iter(dicts(output.get("choices"))), {}), as_str(event.get("model"))
        request = Request(
            model=model.partition("/")[2] or model,
            messages=tuple(message for _, message in placed),
            paths=tuple(path for path, _ in placed),
            tools=self._pool.tools(resolved(event.get("tools"), self._attachments)),
            output_cap=find_limit(config, ["max_tokens"]),
            window=find_window(config),
            params={name: value for name, value in config.items() if name != "extra_headers"},
        )
        step = Step(id="", kind="model", name=request.model, request=request, gaps=() if placed else (_NO_INPUT,))
        step.endpoint = Endpoint(server=server_named(model.partition("/")[0]))
        stop, said = as_id(choice.get("stop_reason")), read_message(as_dict(choice.get("message")))
        if error := as_str(event.get("error") or output.get("error")):
            step.failure = Failure(message=error, stack=as_str(event.get("traceback")))
        elif event.get("pending"):
            step.outcome = "unfinished"
        elif choice:
            reply = Reply(message=said, stop=classify(stop), raw_stop=stop, usage=read_usage(output.get("usage")))
            step.reply = self._pool.share_reply(reply)
        return step

    def _input(self, event: Json) -> list[Any]:
        """Newer logs keep each message once, and a call names ranges of them."""
        ranges = [[as_count(end) or 0 for end in pair] for pair in as_list(event.get("input_refs")) if as_list(pair)]
        pooled = (message for ends in ranges for message in self._messages[ends[0] : ends[-1]])
        return list(islice(pooled, _MAX_MESSAGES)) or as_list(event.get("input"))

    def _read_message(self, raw: Any, path: str) -> list[Placed]:
        return [(path, read_message(as_dict(resolved(raw, self._attachments))))]

    def _tool_call(self, event: Json) -> Step:
        fields = resolved({name: event.get(name) for name in ("arguments", "result", "error")}, self._attachments)
        call, error = read_call(event | fields), as_dict(fields["error"])
        step = Step(id="", kind="tool", name=call.name, input=call.arguments, call_id=call.id, output_path="result")
        if error:
            step.failure = Failure(message=as_str(error.get("message")), code=as_id(error.get("type")))
        elif event.get("failed"):  # it ended the sample, and the model was never told
            step.failure = Failure(message=as_str(dig(self._raw, "error.message")) or "the tool raised an exception")
        elif event.get("pending"):
            step.outcome = "unfinished"
        else:
            step.output = text_of(fields["result"])[0]
        if kept := as_count(next(iter(as_list(event.get("truncated"))[1:]), None)):
            step.limits = (SettingInForce(setting="max_tool_output", value=kept, unit="bytes"),)
        return step

    def _add(self, step: Step, event: Json, parent: str | None = None) -> Step:
        step.id, step.trace, step.parent = f"{self._run}/{len(self._steps) + 1}", self._run, parent
        step.started, step.ended = read_time(event.get("timestamp")), read_time(event.get("completed"))
        if self._steps and (step.started is None or self._steps[-1].kind == "approval"):
            # A tool's event has the time before its approval, and a sample's error has none.
            step.started = max(step.started or 0, self._steps[-1].ended or self._steps[-1].started or 0) or None
        step.library = "inspect"
        self._steps.append(step)
        return step


def _unscored(events: list[Json]) -> Iterator[Json]:
    """Older logs have steps in place of spans, and keep what happened inside a tool in that tool's event."""
    scoring_spans: set[str] = set()
    in_scoring_step = False
    for event in events:
        kind, is_scoring = event.get("event"), event.get("type") in _SCORING
        if kind == "step" and is_scoring:
            in_scoring_step = event.get("action") == "begin"
        elif kind == "span_begin" and (is_scoring or as_id(event.get("parent_id")) in scoring_spans):
            scoring_spans.add(as_str(event.get("id")))
        elif not (in_scoring_step or as_id(event.get("span_id")) in scoring_spans or event.get("role") == "grader"):
            yield event
            yield from _unscored(dicts(event.get("events")))
