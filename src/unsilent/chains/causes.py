"""One step back: what led to this trouble, and on what evidence."""

from collections.abc import Iterator

from msgspec import Struct

from unsilent.chains.offending import bytes_behind
from unsilent.chains.troubles import Scene, Trouble
from unsilent.model import SEVERITIES, Finding, Step
from unsilent.model.chains import Tie

MIN_QUOTED_CHARS = 8
_QUOTED_CHARS = 80
_EXPLAINING = ("input", "history", "plan", "parse", "loss", "loop", "provider", "tool")
# These tell of a failed step and what came of it. The chain goes by the steps themselves.
_RETELLING = ("terminal-blocker", "never-returned", "service-failed", "error-flag-lost", "request-failed")
_IN_THE_REQUEST = ("orchestration", "input")


class Cause(Struct, frozen=True):
    trouble: Trouble
    tie: Tie
    is_shown: bool = True


def cause_of(scene: Scene, trouble: Trouble) -> Cause | None:
    if trouble.finding or not (trouble in scene.places or trouble.layer == "output"):
        return _step_around(scene, trouble)
    if trouble.kind and trouble.kind.name == "out-of-memory" and trouble.step.kind == "exit":
        return None  # what was open at the time is only a suspect
    for way in (_failed_inside, _quoted_error, _finding_on_it, _bytes, _what_the_error_says, _last_before):
        if cause := next(way(scene, trouble), None):
            return cause
    return None


def _failed_inside(scene: Scene, trouble: Trouble) -> Iterator[Cause]:
    """The step inside it whose error it repeats; else the last thing that it did, if that failed."""
    inside = [step for step in scene.children.get(trouble.step, ()) if step.kind != "log"]
    if trouble.step not in scene.at or scene.at[trouble.step] is not trouble:
        return
    failed = [scene.at[step] for step in reversed(inside) if step in scene.at and not scene.was_redone(scene.at[step])]
    yield from (Cause(child, "parent and child") for child in failed if _quotes(trouble, child))
    yield from (Cause(child, "parent and child") for child in failed if child.step.outcome == "unfinished")
    yield from (Cause(child, "parent and child") for child in failed if child.step is inside[-1])


def _before(scene: Scene, trouble: Trouble) -> Iterator[Trouble]:
    """The latest first."""
    end = scene.end_of(trouble)
    return (other for other in reversed(scene.troubles) if other is not trouble and scene.end_of(other) < end)


def _quoted_error(scene: Scene, trouble: Trouble) -> Iterator[Cause]:
    if trouble.step.kind not in ("model", "external") or trouble.action:
        earlier = (other for other in _before(scene, trouble) if other.operation != trouble.operation)
        # Two tools that fail in the same words have not caused each other.
        others = (other for other in earlier if not (trouble.action and other.action))
        yield from (
            Cause(other, "same error") for other in others if _quotes(trouble, other) and not scene.is_over(other)
        )


def _quotes(later: Trouble, earlier: Trouble) -> bool:
    failure = None if earlier.action and not earlier.action.ran else earlier.step.failure
    said = (failure.message if failure else earlier.text).strip()[:_QUOTED_CHARS]
    if len(said) >= MIN_QUOTED_CHARS and said in later.text:
        return True
    if failure and failure.status and failure.status >= 400 and str(failure.status) in later.text:
        return True
    return bool(failure and failure.code and f"{failure.code}: {said}" in later.text)


def _finding_on_it(scene: Scene, trouble: Trouble) -> Iterator[Cause]:
    """A rule has found what was wrong with what this step was given, and cites the step."""
    step = _judged_at(scene, trouble)
    citing = [f for f in scene.findings if f.family in _EXPLAINING and f.layer != trouble.layer and _cites(f, step)]
    if trouble.action:
        citing = [f for f in citing if f.layer in (*_IN_THE_REQUEST, "model", "parse") and f.tool == trouble.tool]
    elif trouble.step.kind == "model":
        is_refusal = trouble.kind is None or trouble.kind.retry == "no"
        citing = [finding for finding in citing if is_refusal and finding.layer in (*_IN_THE_REQUEST, "tool")]
    alarms = [finding for finding in citing if finding.severity != "note" and finding.rule not in _RETELLING]
    for finding in sorted(alarms, key=lambda finding: (finding.layer != "input", SEVERITIES.index(finding.severity))):
        first = scene.steps[min(_steps_of(finding)) - 1]
        found = Trouble(step=first, layer=finding.layer, message=finding.message, finding=finding, help=finding.help)
        yield Cause(found, "evidence", step is trouble.step)


def _judged_at(scene: Scene, trouble: Trouble) -> Step:
    """An error in reading a reply is about the reply."""
    if trouble.layer != "parse":
        return trouble.step
    return next((call for call in reversed(scene.calls) if call.number <= trouble.step.number), trouble.step)


def _cites(finding: Finding, step: Step) -> bool:
    return step.number in _steps_of(finding)


def _steps_of(finding: Finding) -> list[int]:
    return [finding.step, *(evidence.step for evidence in finding.evidence)]


def _bytes(scene: Scene, trouble: Trouble) -> Iterator[Cause]:
    if source := bytes_behind(scene, trouble):
        yield Cause(source, "same bytes")


def _what_the_error_says(scene: Scene, trouble: Trouble) -> Iterator[Cause]:
    """The server names a fault in the request that no rule could see."""
    kind = trouble.kind
    if trouble.layer == "model" and kind and kind.layers[0] in _IN_THE_REQUEST and kind.name != "content-filtered":
        yield Cause(Trouble(step=trouble.step, layer=kind.layers[0], message=kind.means, kind=kind), "same error")


def _last_before(scene: Scene, trouble: Trouble) -> Iterator[Cause]:
    """For what has no cause of its own to show: the last error that the run had not got over."""
    step, kind = trouble.step, trouble.kind
    gives_up = trouble not in scene.places
    if not gives_up and (trouble.action or step.kind not in ("exception", "exit", "span", "node")):
        return
    answered = max((c.number for c in scene.calls if c not in scene.at and c.number < step.number), default=0)
    for other in _before(scene, trouble):
        if gives_up and other.action and not scene.is_over(other):
            yield Cause(other, "call id")
        # Once a model has answered since, an error is in the past; unless the run then ran out of steps on it.
        is_fresh = scene.end_of(other)[0] > answered or other.step.outcome == "unfinished"
        if not gives_up and (is_fresh or (kind and kind.name == "step-limit")) and not scene.is_over(other):
            is_own_error = kind is not None and not kind.vague and kind.layers[0] == "runtime"
            if not (is_own_error and (step.kind == "exception" or other.step.outcome == "unfinished")):
                yield Cause(other, "order", step.kind == "exit" and other.step.kind == "exception")


def _step_around(scene: Scene, trouble: Trouble) -> Cause | None:
    """A tool that did no wrong returned what the step around it asked for."""
    if trouble.finding or trouble.step.kind != "tool":
        return None
    around = next((step for step in scene.ancestors(trouble.step) if step.kind in ("span", "node") and step.lane), None)
    if around is None:
        return None
    message = f"{around.name} called {trouble.step.name}, and passed its result on as it came"
    return Cause(Trouble(step=around, layer="orchestration", message=message, help=trouble.help), "parent and child")
