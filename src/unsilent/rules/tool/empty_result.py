"""The model answered although every lookup for the question came back empty.

## What it finds

A turn in which all that the model looked up was empty, and it then gave an answer without saying so. The answer comes
from the model's memory or from earlier turns, not from the source.

Also a result that the model took to mean that nothing exists, where a fault leaves just the same:

- No text at all, as from a wrapper that swallows an exception.
- `{}` in Node, or a list of several `{}`. `JSON.stringify` writes that for a promise, a `Map`, a `Set` and an `Error`.
- Any empty result of a tool that logged a failure as it ran.

Otherwise an empty result that the model reports, or follows with a lookup that finds something, is not reported.

## Severity

Note: an honest "none" can look the same.

## What to do

Have the tool say what it searched and that it found nothing. Check the query, the filters and the index, and tell the
model what to say when there are no results.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding, Step
from unsilent.rules._calls import is_from_node
from unsilent.rules.tool._sequel import is_work
from unsilent.rules.tool._services import last_outage
from unsilent.story import Action, Given, Speech, Story, stories_of
from unsilent.story.course import course_of, error_evidence, error_of
from unsilent.story.effects import effect_of, name_parts
from unsilent.story.results import outcome_of
from unsilent.story.results.words import named_kind, tells_of_failure, words
from unsilent.story.statements import acknowledges_failure, prose_of, statements_of
from unsilent.story.wording import phrases, plain
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, head

_MAX_CITED = 10
_BLANK = ("", "null", "None")
_JUDGES = frozenset({"validate", "validator", "verify", "lint"})
"""From these, `{}` says that all is well."""
_EMPTY_OBJECTS = compiled(r'(?:\{\s*"\w{1,30}":\s*)?\[\s*\{\}(?:,\s*\{\}){2,}\s*\]\s*\}?')


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        by_tool: dict[str, Finding] = {}
        for lookups, answer in _answers_from_nothing(story):
            if lookups[-1].tool not in by_tool and (finding := _finding(ledger, lookups, answer)):
                by_tool[lookups[-1].tool] = finding
        yield from by_tool.values()


def _answers_from_nothing(story: Story) -> Iterator[tuple[list[Action], Speech]]:
    work: list[Action] = []
    for moment in story.moments:
        if isinstance(moment, Action) and moment.by_model and is_work(moment):
            work.append(moment)
        elif isinstance(moment, Speech) and not moment.with_calls:
            if work and all(_found_nothing(story, action) for action in work):
                yield work, moment
            work = []
        elif isinstance(moment, Given) and moment.by_user:
            work = []


def _found_nothing(story: Story, action: Action) -> bool:
    """A tool whose name has no verb, such as `stock`, counts where it was called for a question."""
    kind = effect_of(action).kind
    if kind == "read":
        return outcome_of(action).state == "empty" or _may_be_unserialised(action)
    return kind == "unknown" and _may_be_unserialised(action) and not {"?", "？"}.isdisjoint(story.asked_before(action))


def _may_be_unserialised(action: Action) -> bool:
    outcome = outcome_of(action)
    is_hollow = outcome.state == "empty" and "{}" in outcome.text and "[]" not in outcome.text
    if not ((is_hollow and is_from_node(action.asked_at)) or _EMPTY_OBJECTS.fullmatch(outcome.text)):
        return False
    effect = effect_of(action)
    is_seen = action.ran is not None and action.ran.output != action.shown  # then `records-dropped` knows better
    return not (is_seen or effect.command or effect.reads) and _JUDGES.isdisjoint(name_parts(action.tool))


def _says_none(answer: Speech) -> bool:
    if acknowledges_failure(answer):
        return False
    stated = (found.text for found in statements_of(answer) if found.mode in ("asserted", "negated"))
    return any(phrases("status", "none").search(plain(text)) for text in stated)


def _logged_failure(ledger: Ledger, action: Action) -> Step | None:
    """A failed HTTP call is for `service-failed` to tell."""
    if action.ran is None or last_outage(course := course_of(ledger), action.ran):
        return None
    logs = (step for step in reversed(course.inside(action.ran)) if step.kind == "log")
    return next((log for log in logs if log.failure or _tells_of_trouble(head(error_of(log), 300))), None)


def _tells_of_trouble(message: str) -> bool:
    return tells_of_failure(message, acts=False) and named_kind(message) != "not_found"


def _finding(ledger: Ledger, lookups: list[Action], answer: Speech) -> Finding | None:
    last, said = lookups[-1], plain(prose_of(answer)[:4_000])
    is_absent = bool(words("absence").search(said))
    is_none = is_absent or _says_none(answer)
    is_doubted = is_none or acknowledges_failure(answer) or words("misgivings").search(said)
    is_answer = not is_doubted and any(s.mode == "asserted" and len(s.text) >= 8 for s in statements_of(answer))
    help = "check the query and its filters, and have the tool say what it searched and that it found nothing"
    cited = [each.evidence(outcome_of(each).excerpt or "(no text)") for each in lookups[-_MAX_CITED:]]
    if is_none and (log := _logged_failure(ledger, last)):
        message = f"{last.tool} logged a failure and returned nothing, and the model took it that nothing exists"
        cause = f"it logged `{head(error_of(log), 120)}`"
        help = "if the lookup failed, let the tool fail, so that the model can tell none from unknown"
        cited.append(error_evidence(log))
    elif (is_none or is_answer) and _may_be_unserialised(last) and (is_none or effect_of(last).kind == "read"):
        shown = head(outcome_of(last).text, 30)
        message = f"the model answered from `{shown}`: {last.tool} found nothing, or returned a promise or a Map"
        cause = "`JSON.stringify` writes `{}` for a promise, a `Map`, a `Set` and an `Error`, as for an empty object"
        help = "await the result, or `Promise.all` for a list, and turn a `Map` or a `Set` into an array"
    elif is_none and not effect_of(last).command and outcome_of(last).text in _BLANK:
        message = f"{last.tool} returned no text, and the model took it that nothing exists"
        cause = "a blank result does not show whether the lookup found nothing or failed"
    elif is_answer and effect_of(last).kind == "read":
        message = f"the model answered although {last.tool} found nothing"
        cause = f"{counted(len(lookups), 'lookup')} for this question came back empty, and the answer does not say so"
    else:
        return None
    return Finding(
        severity="note",
        layer="tool",
        step=last.step.number,
        line=last.step.line,
        message=message,
        cause=cause,
        help=help,
        tool=last.tool,
        evidence=(*cited, last.call_evidence(), answer.evidence(answer.text)),
    )
