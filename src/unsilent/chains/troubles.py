"""Everything that went wrong in a run, and which of it the run got over."""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

from msgspec import Struct

from unsilent.chains.layers import first_error, layer_of
from unsilent.errors import ErrorKind, kind_of_error
from unsilent.ledger import Ledger
from unsilent.model import Finding, Layer, Step
from unsilent.story import Action, stories_of
from unsilent.story.course import course_of, kind_name, lasted
from unsilent.story.results import outcome_of
from unsilent.text.local_time import duration
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head

_MESSAGE_CHARS = 160
_READ_CHARS = 2000
_SLOW_SECONDS = 1
_HUNG_SECONDS = 5
_OPENINGS = {"exception": "nothing caught", "exit": "the program", "log": "the program caught and logged"}
_CARRIES_ON = compiled(r"(?i)carry\w{0,3} on|continu|ignor|skip|retry|fall\w{0,3} ?back|继续|忽略|跳过|重试|改用|降级")


class Trouble(Struct, frozen=True, kw_only=True, eq=False):
    """A failed step, a tool's error result, a finding, or a step that passed on what broke a later one."""

    step: Step
    layer: Layer
    message: str
    said: str = ""
    """The error's own words; empty for what is no error itself."""
    text: str = ""
    """The error as it was written, with its traceback."""
    kind: ErrorKind | None = None
    action: Action | None = None
    finding: Finding | None = None
    help: str = ""
    because: "Trouble | None" = None
    """For an answer that gives up, the call that it gives up on."""

    @property
    def identity(self) -> object:
        return self.step, self.layer, self.message

    @property
    def tool(self) -> str | None:
        if self.finding:
            return self.finding.tool
        return self.action.tool if self.action else self.step.name if self.step.kind == "tool" else None

    @property
    def operation(self) -> tuple[str, str]:
        return ("tool", self.action.tool) if self.action else operation_of(self.step)


def operation_of(step: Step) -> tuple[str, str]:
    """The same for a call and its retries. Another model that answers in its place counts as one."""
    return step.kind, "" if step.kind == "model" else step.name


class Scene:
    def __init__(self, ledger: Ledger, findings: Sequence[Finding]) -> None:
        self.ledger, self.findings, self.steps = ledger, findings, ledger.run.steps
        self.stories = stories_of(ledger)
        self.actions = [action for story in self.stories for action in story.actions]
        self.calls = ledger.run.calls
        course = course_of(ledger)
        self.ancestors, self.children_of = course.around, course.children_of

    def tool_around(self, step: Step) -> Step | None:
        return next((outer for outer in self.ancestors(step) if outer.kind in ("tool", "retrieval")), None)

    @cached_property
    def troubles(self) -> list[Trouble]:
        """In the order in which they came to an end."""
        action_of = {action.ran: action for action in self.actions if action.ran}
        failed = (
            step for step in self.steps if _went_wrong(step) or step is self._fatal_log or step in self._timed_out
        )
        found = [self._of_step(step, action_of.get(step)) for step in failed]
        for action in self.actions:
            if not (action.ran and _went_wrong(action.ran)) and (outcome := outcome_of(action)).state == "error":
                found.append(
                    self._trouble(action.step, f"{action.tool} returned", outcome.excerpt, outcome.text, action)
                )
        return sorted(found, key=self.end_of)

    @cached_property
    def _fatal_log(self) -> Step | None:
        """Many programs catch an exception, log it, and exit with a failing status."""
        last = self.steps[-1] if self.steps else None
        if last is None or last.kind != "exit" or not (last.failure and last.remark):
            return None
        closing = list(takewhile(lambda step: step.kind in ("log", "exit", "span", "exception"), reversed(self.steps)))
        if any(step.kind == "exception" for step in closing):
            return None
        logged = [s for s in closing if s.kind == "log" and s.failure and not _CARRIES_ON.search(s.output or "")]
        fatal = (s for s in logged if (kind := kind_of_error(s.output or "")) and kind.name == "terminated")
        return next(fatal, logged[0] if logged else None)

    @cached_property
    def _timed_out(self) -> set[Step]:
        """Being cancelled is no fault, unless a time-out did it and nothing was answered since."""
        crash = next((step for step in reversed(self.steps) if step.kind == "exception"), self._fatal_log)
        if crash is None or kind_name(crash) != "timeout":
            return set()
        answered = max((call.number for call in self.calls if call.reply and not call.outcome), default=0)
        return {step for step in self.steps[answered : crash.number] if step.outcome == "cancelled"}

    @cached_property
    def places(self) -> dict[Trouble, int]:
        """Each one's index in `troubles`."""
        return {trouble: place for place, trouble in enumerate(self.troubles)}

    @cached_property
    def at(self) -> dict[Step, Trouble]:
        """Each step's own trouble. A request that only carries a tool's error has none."""
        return {t.step: t for t in self.troubles if not t.action or t.action.ran is t.step}

    def end_of(self, trouble: Trouble) -> tuple[float, int]:
        """A parent ends after its children, and a result comes before the request that carries it."""
        step = trouble.step
        if trouble.action and not trouble.action.ran:
            return step.number - 0.5, trouble.action.position
        return self._last_inside.get(step, step.number), -step.number

    @cached_property
    def _last_inside(self) -> dict[Step, int]:
        return {parent: step.number for step in self.steps for parent in self.ancestors(step)}

    def _of_step(self, step: Step, action: Action | None) -> Trouble:
        name = "the model call" if step.kind == "model" else "the program" if step.kind == "exit" else step.name
        if (failure := step.failure) is None:
            is_open = step.outcome in ("unfinished", "cancelled")
            words = "never returned" if is_open else "got a reply that just ends"
            kind = None if is_open else kind_of_error("stream ended before")
            layer = layer_of(step, kind, self.ancestors(step), self.steps)
            return Trouble(step=step, layer=layer, message=f"{name} {words}", kind=kind, action=action)
        is_plain = not failure.code or failure.code in failure.message
        said = failure.message if is_plain else f"{failure.code}: {failure.message}"
        status = f" with {failure.status}" if (failure.status or 0) >= 400 and str(failure.status) not in said else ""
        if step.kind == "external" and (seconds := lasted(step) or 0) >= _SLOW_SECONDS:
            status += f" after {duration(seconds)}"
        first = first_error(step) if step.kind == "exception" else ""
        if first and failure.message not in first and not first.startswith("StopIteration"):  # as inside `json.loads`
            said += f" (from {first})"
        opening = _OPENINGS.get(step.kind, f"{name} failed{status}:")
        return self._trouble(step, opening, said, f"{said}\n{failure.stack}", action)

    def _trouble(self, step: Step, opening: str, said: str, text: str, action: Action | None) -> Trouble:
        is_carried = action is not None and action.ran is None
        status = step.failure.status if step.failure and not is_carried else None
        kind = kind_of_error(said, status)
        if (kind is None or kind.vague) and text != said:  # the exception that it was raised from may say more
            kind = kind_of_error(text, status) or kind
        layer = layer_of(None if is_carried else step, kind, self.ancestors(step), self.steps)
        body = f", {step.answered[:_READ_CHARS]}" if step.kind == "external" and step.answered else ""
        message = f"{opening} {head(said + body, _MESSAGE_CHARS)}"
        return Trouble(step=step, layer=layer, message=message, said=said, text=text, kind=kind, action=action)

    @cached_property
    def _last_success(self) -> dict[tuple[str, str], float]:
        latest: dict[tuple[str, str], float] = {}
        for step in self.steps:
            if step not in self.at and step.outcome is None:
                latest[operation_of(step)] = step.number
        failed = {trouble.action for trouble in self.troubles}
        for action in self.actions:
            if action not in failed and not action.ran and action.result is not None:
                latest["tool", action.tool] = action.step.number - 0.25
        return latest

    def was_redone(self, trouble: Trouble) -> bool:
        """The same thing was tried again later, and worked."""
        return self._last_success.get(trouble.operation, 0) > self.end_of(trouble)[0]

    def is_over(self, trouble: Trouble) -> bool:
        """It was redone; or what it happened in ended well; or the agent went on to other work that succeeded."""
        if trouble.step.kind in ("exception", "exit", "log"):
            return False
        # A guard's attempts stand between a tool and what it did, and one that timed out may never end.
        around = self.tool_around(trouble.step) if trouble.step in self.at else None
        if around and (
            around not in self.at or (around.number < trouble.step.number and self.is_over(self.at[around]))
        ):
            return True
        if trouble.step.outcome == "unfinished":
            return False
        if around:
            return self.was_redone(trouble)
        asked = trouble.action.asked_at.number if trouble.action else 0
        return self.was_redone(trouble) or self._last_work > max(asked, trouble.step.number - 1 if not asked else 0)

    @cached_property
    def _last_work(self) -> int:
        """The last model call that asked for a tool which then worked."""
        failed = {trouble.action for trouble in self.troubles}
        done = (action for action in self.actions if action not in failed and action.result is not None)
        return max((action.asked_at.number for action in done), default=0)

    @cached_property
    def last_good_tool(self) -> Step | None:
        return next((step for step in reversed(self.steps) if step.kind == "tool" and step not in self.at), None)

    def hung(self, step: Step) -> bool:
        """It was still open when the program was stopped, and for too long to be just the step that was under way."""
        stopped, usual = self._stopped, self._longest.get(step.kind, 0)
        return not (stopped and step.started) or stopped - step.started >= max(_HUNG_SECONDS, 2 * usual)

    @cached_property
    def _stopped(self) -> float | None:
        return next((step.started for step in reversed(self.steps) if step.kind == "exit"), None)

    @cached_property
    def _longest(self) -> dict[str, float]:
        """The seconds of each kind's longest step that ended."""
        longest: dict[str, float] = {}
        for step in (step for step in self.steps if step.ended):
            longest[step.kind] = max(longest.get(step.kind, 0), lasted(step) or 0)
        return longest

    def left_undone(self, turn: int) -> list[Trouble]:
        """The tool calls of one turn that failed and were not made good, the latest first."""
        failed = (trouble for trouble in reversed(self.troubles) if trouble.action and trouble.action.turn == turn)
        return [trouble for trouble in failed if not self.was_redone(trouble)]

    def tries_before(self, trouble: Trouble) -> list[Trouble]:
        """Failures of the same call that led straight up to this one."""
        if trouble not in self.places or trouble.step.kind in ("exception", "exit"):
            return []
        same = (t for t in reversed(self.troubles[: self.places[trouble]]) if t.operation == trouble.operation)
        return [earlier for earlier in same if not self.was_redone(earlier) and earlier.kind == trouble.kind][::-1]


def found_by(scene: Scene, finding: Finding, step: Step | None = None) -> Trouble:
    """The cause is at the earliest step that the finding cites."""
    step = step or scene.steps[max(1, min([finding.step, *(seen.step for seen in finding.evidence)])) - 1]
    return Trouble(step=step, layer=finding.layer, message=finding.message, finding=finding, help=finding.help)


def _went_wrong(step: Step) -> bool:
    if step.kind in ("log", "approval"):
        return False
    return step.failure is not None or step.outcome == "unfinished" or bool(step.reply and step.reply.ended_early)
