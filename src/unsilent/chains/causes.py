"""One step back: what led to this trouble, and on what evidence."""

from collections.abc import Iterator

from msgspec import Struct

from unsilent.chains.offending import bytes_behind
from unsilent.chains.told import RESTATING
from unsilent.chains.troubles import Scene, Trouble, found_by
from unsilent.model import SEVERITIES, Finding, Step
from unsilent.model.chains import Tie
from unsilent.story.course import names_status, opening, quotes
from unsilent.story.effects import effect_of
from unsilent.story.plans import PlanPlace, plan_step_behind
from unsilent.story.results import outcome_of
from unsilent.text.jsontext import dumps
from unsilent.text.phrasing import head

_EXPLAINING = ("input", "history", "plan", "parse", "loss", "loop", "provider", "tool")
_OWN_CODE = ("exception", "log", "span", "node")
_IN_THE_REQUEST = ("orchestration", "input")
_SAID_OF_ANYTHING = ("terminated", "overloaded")
"""Programs tell their users to try again later, whatever went wrong."""
_NOT_A_VALUE = ("undefined", "[object Object]", "[object Promise]")


class Cause(Struct, frozen=True):
    trouble: Trouble
    tie: Tie
    is_shown: bool = True


def cause_of(scene: Scene, trouble: Trouble) -> Cause | None:
    if trouble.because:
        return Cause(trouble.because, "call id")
    if trouble.finding:
        return next(_behind_a_finding(scene, trouble.finding), None)
    if trouble not in scene.places:
        return _step_around(scene, trouble)
    if trouble.kind and trouble.kind.name == "out-of-memory" and trouble.step.kind == "exit":
        return None  # what was open at the time is only a suspect
    for way in (
        _failed_inside,
        _quoted_error,
        _finding_on_it,
        _bytes,
        _what_the_error_says,
        _last_before,
        _came_back_empty,
    ):
        if cause := next(way(scene, trouble), None):
            return cause
    return None


def _failed_inside(scene: Scene, trouble: Trouble) -> Iterator[Cause]:
    """The step inside it whose error it repeats; else the last thing that it did, if that failed."""
    inside = [step for step in scene.children_of(trouble.step) if step.kind != "log"]
    if trouble.step not in scene.at or scene.at[trouble.step] is not trouble:
        return
    failed = [scene.at[step] for step in reversed(inside) if step in scene.at and not scene.was_redone(scene.at[step])]
    yield from (Cause(child, "parent and child") for child in failed if _quotes(trouble, child))
    yield from (Cause(child, "parent and child") for child in failed if child.step.outcome == "unfinished")
    yield from (Cause(child, "parent and child") for child in failed if child.step is inside[-1])
    # A trace may leave the spans in between unmarked.
    deeper = (other for other in _open_before(scene, trouble) if trouble.step in scene.ancestors(other.step))
    yield from (Cause(other, "parent and child") for other in deeper if _quotes(trouble, other))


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
    if failure is None:
        return quotes(later.text, earlier.text)
    is_named = bool(failure.code) and f"{failure.code}: {opening(failure.message)}" in later.text
    return is_named or quotes(later.text, failure.message) or names_status(later.text, failure.status)


def _finding_on_it(scene: Scene, trouble: Trouble) -> Iterator[Cause]:
    """A rule has found what was wrong with what this step was given, and cites the step."""
    step, is_refusal = trouble.step, trouble.kind is None or trouble.kind.retry != "yes"
    tool = None if trouble.action else scene.tool_around(step)
    if trouble.action or (tool and step.kind != "model"):
        name = tool.name if tool else trouble.tool
        tries = (earlier.step for earlier in scene.tries_before(trouble))
        citing = [
            f for f in _citing(scene, step, tool, *tries) if f.tool == name or (f.tool is None and f.family == "input")
        ]
        # A service that is down would have failed any call.
        found = [
            f for f in citing if is_refusal and (f.layer in (*_IN_THE_REQUEST, "model", "parse") or f.family == "input")
        ]
        found = [finding for finding in found if finding.family != "loop"]  # trying again is an effect
    elif step.kind == "model":
        # Odd bytes may make a server answer 500, and then the rule that follows them says so.
        citing = [f for f in _citing(scene, step) if is_refusal or f.family == "input"]
        found = [f for f in citing if (f.layer in _IN_THE_REQUEST or f.family == "input") and f.family != "plan"]
    else:
        found = _citing(scene, step)
    yield from (Cause(found_by(scene, finding), "evidence") for finding in found)
    is_own_code = step.kind in _OWN_CODE and not tool and trouble.layer in ("parse", "output", "orchestration")
    is_about_it = trouble.kind is None or trouble.kind.name in _SAID_OF_ANYTHING or trouble.kind.layers[0] == "parse"
    if (is_own_code and is_about_it) or (step.kind == "exit" and step.remark):
        last = next((call for call in reversed(scene.calls) if call.number <= scene.end_of(trouble)[0]), None)
        if last and not any(other.step.number > last.number for other in _open_before(scene, trouble)):
            flaws = flaws_of_last_reply(scene, last)
            yield from (Cause(found_by(scene, finding, last), "order", is_shown=False) for finding in flaws)


def flaws_of_last_reply(scene: Scene, until: Step) -> list[Finding]:
    """The program's own code broke with that reply in hand. So a note on its form, harmless by itself, counts too."""
    last = next((call for call in reversed(scene.calls) if call.number <= until.number), None)
    notes = [f for f in scene.findings if f.severity == "note" and f.layer == "parse" and last and _cites(f, last)]
    return [finding for finding in _citing(scene, last) if _is_of_a_reply(finding)] + notes


def _open_before(scene: Scene, trouble: Trouble) -> Iterator[Trouble]:
    return (other for other in _before(scene, trouble) if not scene.is_over(other))


def _behind_a_finding(scene: Scene, finding: Finding) -> Iterator[Cause]:
    """A reply that cannot be parsed, or is empty, may have been cut."""
    if finding.family in ("parse", "provider"):
        cuts = (f for f in _citing(scene, scene.steps[finding.step - 1]) if f.loss and f.loss.kind == "output")
        yield from (Cause(found_by(scene, cut), "evidence") for cut in cuts)


def _is_of_a_reply(finding: Finding) -> bool:
    return finding.family in ("parse", "provider") or (finding.loss is not None and finding.loss.kind == "output")


def _citing(scene: Scene, *steps: Step | None) -> list[Finding]:
    """Errors and warnings that may explain one of these, the deepest cause first."""
    alarms = (f for f in scene.findings if f.severity != "note" and f.family in _EXPLAINING and f.rule not in RESTATING)
    citing = [finding for finding in alarms if any(step and _cites(finding, step) for step in steps)]
    return sorted(citing, key=lambda f: (f.family != "input", f.family != "loss", SEVERITIES.index(f.severity)))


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
    if trouble.action or step.kind not in (*_OWN_CODE, "exit"):
        return
    answered = max((c.number for c in scene.calls if c not in scene.at and c.number < step.number), default=0)
    for other in _before(scene, trouble):
        if other.step.outcome == "unfinished" and step.kind == "exit" and not scene.hung(other.step):
            continue
        # Once a model has answered since, an error is in the past; unless the run then ran out of steps on it.
        is_fresh = scene.end_of(other)[0] > answered or other.step.outcome == "unfinished"
        if (is_fresh or (kind and kind.name == "step-limit")) and not scene.is_over(other):
            is_own_error = kind is not None and not kind.vague and kind.layers[0] == "runtime"
            if not (is_own_error and (step.kind == "exception" or other.step.outcome == "unfinished")):
                yield Cause(other, "order", step.kind == "exit" and other.step.kind in ("exception", "log"))


def _came_back_empty(scene: Scene, trouble: Trouble) -> Iterator[Cause]:
    """A lookup gave the model nothing, and the next call lacks a value, or the program cannot read the answer."""
    action = trouble.action
    if action and any(value in ("", None) for value in action.args.values()):
        before = [a for a in scene.actions if a.turn == action.turn and a.asked_at.number < action.asked_at.number]
    elif trouble.step.kind == "exception" and trouble.layer == "parse":
        turns = [story.moments[-1].turn for story in scene.stories if story.moments]
        before = [a for a in scene.actions if a.turn in turns and a.asked_at.number < trouble.step.number]
    else:
        return
    if not before or effect_of(lookup := before[-1]).kind != "read":
        return
    inside = scene.children_of(lookup.ran) if lookup.ran else ()
    if outcome_of(lookup).state == "empty" and inside and (failed := scene.at.get(inside[-1])):
        yield Cause(failed, "order", is_shown=False)
    elif (result := (lookup.result or "").strip()) in _NOT_A_VALUE:
        message = f"{lookup.tool} gave the model `{result}`"
        help = f"see why {lookup.tool} had no value to return, and let it fail when it has none"
        yield Cause(Trouble(step=lookup.step, layer="tool", message=message, help=help), "order", is_shown=False)


def _step_around(scene: Scene, trouble: Trouble) -> Cause | None:
    """A tool that did no wrong returned what the step around it asked for."""
    if trouble.step.kind != "tool":
        return None
    if place := plan_step_behind(scene.ledger, trouble.step):
        message = _asked_for(place, trouble.step.name)
        asking = Trouble(step=place.declared_at, layer="orchestration", message=message, help=trouble.help)
        return Cause(asking, "plan step", place.is_shown)
    around = next((step for step in scene.ancestors(trouble.step) if step.kind in ("span", "node") and step.lane), None)
    if around is None:
        return None
    message = f"{around.name} called {trouble.step.name}, and passed its result on as it came"
    return Cause(Trouble(step=around, layer="orchestration", message=message, help=trouble.help), "parent and child")


def _asked_for(place: PlanPlace, tool: str) -> str:
    words = f' ("{head(place.words, 60)}")' if place.words else ""
    if not isinstance(place.arguments, dict):
        return f"plan step {place.id}{words} led to the call of {tool}"
    has_format = any("format" in str(name).lower() for name in place.arguments)
    return f"plan step {place.id}{words} calls {tool}({head(dumps(place.arguments), 80)})" + (
        "" if has_format else ", and sets no output format"
    )
