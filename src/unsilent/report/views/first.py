"""What the page opens a long run with. Its check keeps this, so that nobody waits for a second one."""

from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from unsilent.diagnosis import Diagnosis
from unsilent.ledger import Ledger
from unsilent.model import Event, Step
from unsilent.report.review import Review
from unsilent.report.timeline import timelines
from unsilent.report.views.outline import outline_of
from unsilent.report.views.replies.losses import LossView
from unsilent.report.views.replies.runs import RunView
from unsilent.report.views.replies.steps import Show, StepView, TimelineView
from unsilent.report.views.replies.texts import Slice
from unsilent.report.views.run_views import RunViews

MIN_STEPS = 200
ROWS_AROUND = 30
"""As many as the page asks for when it opens on a step."""
_LOSSES, _PROBLEMS = 2, 3
_STEPS_BYTES = 128 << 10
_SHOWS: tuple[Show, ...] = ("tools", "all")
_Item = TypeVar("_Item")


class FirstStep(Struct, frozen=True):
    view: StepView
    around: dict[Show, TimelineView]


class FirstViews(Struct, frozen=True):
    run: RunView
    timeline: TimelineView
    losses: dict[str, LossView]
    steps: dict[str, FirstStep] = {}
    """Those that the diagnosis leads to."""
    outline: bytes = b""
    """For any other step."""


def is_long(steps: int) -> bool:
    return steps >= MIN_STEPS


def first_views(
    ledger: Ledger,
    diagnosis: Diagnosis,
    events: Sequence[Event],
    damaged: Sequence[str],
    id: str,
    as_read: Collection[Step] = (),
) -> str:
    """Nothing for a short run. They only save time, so a crash in making them is left for the page to report."""
    if not is_long(len(ledger.run.steps)):
        return ""
    try:
        review = Review(ledger, timelines([ledger.run], ledger.settings.redact, events, b"")[0])
        review.diagnosis = diagnosis
        views = RunViews(review, damaged, id)
        losses = [found.id for found in diagnosis.findings if found.loss][:_LOSSES]
        run = views.run()
        first = FirstViews(run, views.timeline(), {loss: views.loss(loss) for loss in losses}, _steps(views, run))
        return msgspec.json.encode(replace(first, outline=outline_of(review, events, as_read))).decode()
    except Exception:
        return ""


def _steps(views: RunViews, run: RunView) -> dict[str, FirstStep]:
    """As many as there is room for, since every list of runs reads them."""
    kept, room = {}, _STEPS_BYTES
    for number in dict.fromkeys(_cited_steps(run)):
        around = {show: views.timeline(show, around=number, limit=ROWS_AROUND) for show in _SHOWS}
        step = FirstStep(views.step(str(number)), around)
        if (room := room - len(msgspec.json.encode(step))) < 0:
            break
        kept[str(number)] = step
    return kept


def _cited_steps(run: RunView) -> Iterator[int]:
    problems = run.problems[:_PROBLEMS]
    yield from (problem.step for problem in problems)
    yield from (item.stage.step for flow in run.flows if flow.finding for item in flow.stages if item.stage.step)
    yield from (link.step for problem in problems if problem.chain for link in problem.chain.links)


def read_first_views(text: str) -> FirstViews | None:
    """None if there are none, or a version with other fields made them."""
    try:
        return msgspec.json.decode(text, type=FirstViews) if text else None
    except msgspec.DecodeError:
        return None


def start_of(kept: Slice[_Item], offset: int, limit: int) -> Slice[_Item] | None:
    """None if more is asked for than was kept."""
    if offset or (limit > len(kept.items) and kept.next is not None):
        return None
    return replace(kept, items=kept.items[:limit], next=limit if limit < kept.total else None)
