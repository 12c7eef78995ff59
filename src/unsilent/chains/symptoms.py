"""How a run is seen to have failed."""

from collections.abc import Iterator

from unsilent.chains.causes import flaws_of_last_reply
from unsilent.chains.troubles import Scene, Trouble, found_by
from unsilent.story import Speech
from unsilent.story.course import ASKS_TO_STOP, course_of
from unsilent.story.results import outcome_of
from unsilent.story.statements import acknowledges_failure
from unsilent.text.phrasing import head

_LAST_CALLS = 6
_ON_PURPOSE = ("cancelled", "abandoned", "paused")
_NO_ANSWER = (
    "answer-not-delivered", "step-limit-reached", "tool-call-in-text", "reply-empty", "reply-blocked", "invalid-json",
    "wrong-shape", "error-inside-reply",
)  # fmt: skip


def symptoms_of(scene: Scene) -> Iterator[Trouble]:
    """The last first. Several may turn out to be links of one chain."""
    open_steps = [trouble for trouble in scene.troubles if trouble.step.outcome == "unfinished"]
    was_killed = any(t.step.kind == "exit" and t.kind and t.kind.layers[0] == "runtime" for t in scene.troubles)
    for trouble in reversed(scene.troubles):
        step = trouble.step
        is_open = step.outcome == "unfinished"
        if is_open and (was_killed or course_of(scene.ledger).is_going or not scene.hung(step)):
            continue
        if step.kind == "exit":
            how = step.failure.message if step.failure else ""
            was_interrupted = any(scene.hung(each.step) or not how.endswith("SIGINT") for each in open_steps)
            is_routine = how.endswith(ASKS_TO_STOP) and not was_interrupted
            # A status alone may be a failed test or a linter's verdict.
            is_bare = step.remark and all(scene.is_over(other) for other in scene.troubles if other is not trouble)
            if not (is_routine or (is_bare and not flaws_of_last_reply(scene, step))):
                yield trouble
        elif not scene.is_over(trouble) and (step.kind == "exception" or is_open or _ends_the_run(scene, trouble)):
            yield trouble
    yield from _answers_that_give_up(scene)
    yield from _quiet_endings(scene)


def is_a_plain_no(root: Trouble, symptom: Trouble) -> bool:
    """A tool said that there is no such thing, and the model passed that on: an answer, and no failure."""
    is_answer = symptom.step.kind == "model" and symptom.layer == "output"
    has_raised = root.step.failure is not None and bool(root.step.failure.stack)
    is_a_fault = has_raised or (root.kind is not None and root.kind.name == "missing-package")
    return is_answer and not is_a_fault and root.action is not None and outcome_of(root.action).kind == "not_found"


def _quiet_endings(scene: Scene) -> Iterator[Trouble]:
    """Nothing was raised, and the user got no answer all the same."""
    last = scene.calls[-1].number if scene.calls else 0
    for finding in scene.findings:
        cited = (finding.step, *(seen.step for seen in finding.evidence))
        if finding.rule in _NO_ANSWER and finding.severity != "note" and max(cited) >= last:
            yield found_by(scene, finding, scene.steps[finding.step - 1])


def _ends_the_run(scene: Scene, trouble: Trouble) -> bool:
    """No model was asked anything after it, and no tool did any more work."""
    step, end = trouble.step, scene.end_of(trouble)[0]
    if (trouble.action and not trouble.action.ran) or step.outcome in _ON_PURPOSE:
        return False
    if step.kind == "external" and trouble.layer != "output":
        return False  # the step around it says whether it mattered
    tool = scene.last_good_tool
    if tool and tool.number > end and (tool.started or 0) >= (step.ended or 0):
        return False
    return not scene.calls or scene.calls[-1].number <= end


def _answers_that_give_up(scene: Scene) -> Iterator[Trouble]:
    for story in scene.stories:
        answer = story.moments[-1] if story.moments else None
        if isinstance(answer, Speech) and not answer.with_calls and story.actions and acknowledges_failure(answer):
            # A long run of work with a slip somewhere in it is not given up on because of that slip.
            recent = [t for t in scene.left_undone(answer.turn) if t.action in story.actions[-_LAST_CALLS:]]
            if because := next((t for t in recent if not scene.is_over(t)), next(iter(recent), None)):
                message = f'the answer gives up: "{head(answer.text)}"'
                yield Trouble(step=answer.step, layer="output", message=message, because=because)
