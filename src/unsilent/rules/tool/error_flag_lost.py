"""A tool failed, and what the model was given does not say so.

## What it finds

A tool that raised, or an MCP result with `isError`, whose message to the model has no error flag and no word of an
error. OpenAI's chat format has no such flag, so an adapter that passes on only the text loses it. So does a handler
that turns an exception into an empty string or a default value.

It needs the tool's own step beside the requests: `unsilent run`, tool spans, or MCP calls in the log.

## Severity

Warning, or a note when the model noticed or a later call did the job.

## What to do

Set the protocol's flag (`is_error`, `status: "error"`), or start the text with "Error:" and say what failed.
"""

from collections.abc import Iterator

from unsilent.errors import kind_of_error
from unsilent.ledger import Ledger
from unsilent.model import Evidence, Finding, Step
from unsilent.rules._calls import grouped, point_at
from unsilent.rules.tool._sequel import sequel_of
from unsilent.story import Action, stories_of
from unsilent.story.course import Course, course_of, error_evidence, error_of, has_failed
from unsilent.story.results.words import tells_of_failure
from unsilent.text.jsontext import dumps, parsed
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head

_READ_CHARS = 2000
_MAX_CITED = 10
_SIGN = compiled(
    r"(?i)error|exception|traceback|fail|exit.{0,8}[1-9]|try again|\bretry|fallback|cached|sorry|unavailable|\bfalse\b"
    r"|错误|异常|失败|出错|报错|重试|降级|缓存|抱歉"
)


def check(ledger: Ledger) -> Iterator[Finding]:
    course = course_of(ledger)
    if not any(step.kind == "tool" for step in course.failed):
        return
    for story in stories_of(ledger):
        lost = [(action, failed) for action in story.actions if (failed := _unreported_failure(course, action))]
        for group in grouped(lost, lambda pair: pair[0].tool):
            sequel = sequel_of(story)
            unmended = [pair for pair in group if not (sequel.recovery(pair[0]) or sequel.admission(pair[0]))]
            action, failed = (unmended or group)[0]
            how = (
                "the MCP server set isError on" if failed.failure and failed.failure.code == "isError" else "it raised"
            )
            shown = head(action.shown or "", 100)
            given = "the text alone" if shown == head(error_of(failed), 100) else f"`{shown}`" if shown else "nothing"
            yield Finding(
                severity="warning" if unmended else "note",
                layer="orchestration",
                step=failed.number,
                line=failed.line,
                message=f"{action.tool} failed, and the model was not told",
                cause=f"{how} `{head(error_of(failed), 120)}`; the model was given {given}, with no error flag",
                help='set the error flag on the message, or start its text with "Error:" and say what failed',
                tool=action.tool,
                evidence=tuple(seen for pair in (unmended or group)[:_MAX_CITED] for seen in _evidence(*pair)),
            )


def _unreported_failure(course: Course, action: Action) -> Step | None:
    ran, arrival = action.ran, action.arrival
    if not ran or not arrival or arrival.message.is_error or arrival.call.has_gap("input"):
        return None
    layers = [ran, *(step for step in course.inside(ran) if step.kind == "tool" and step.name == ran.name)]
    failed = ran if has_failed(ran) else layers[-1]
    if not has_failed(failed) or arrival.message.attachments or _has_a_sign(arrival.message.text):
        return None
    # A retry, or another tool, may have given the result.
    between = course.steps[failed.number : arrival.call.number]
    worked = (step for step in between if step.kind == "tool" and not step.failure and step.output)
    text = arrival.message.text
    return None if any((step.output or "")[:60] in text or _is_retry(step, ran) for step in worked) else failed


def _is_retry(step: Step, first: Step) -> bool:
    return (step.name, step.input) == (first.name, first.input)


def _has_a_sign(text: str) -> bool:
    text = text[:_READ_CHARS]
    if "\\u" in text and (value := parsed(text)) is not None:
        text = dumps(value)
    return bool(_SIGN.search(text) or tells_of_failure(text, acts=True) or kind_of_error(text))


def _evidence(action: Action, failed: Step) -> Iterator[Evidence]:
    yield error_evidence(failed)
    if arrival := action.arrival:
        call = arrival.call
        yield point_at(call, arrival.path, head(arrival.message.text, 160))
