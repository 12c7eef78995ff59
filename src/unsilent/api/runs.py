"""What may be asked of one run: a stored one, or one of a file that was sent."""

from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from msgspec.structs import replace

from unsilent.api import files, learning, replies, stored
from unsilent.api.holding import Diagnosed, Holder
from unsilent.api.lists import run_line
from unsilent.diagnosis.masking import masked
from unsilent.diagnosis.memory import Memory, load_memory
from unsilent.model import Settings
from unsilent.monitor.checking import fingerprint_of
from unsilent.page.offline import run_page
from unsilent.report.views import RunViews, ViewError, whole_run
from unsilent.report.views.findings import with_fix
from unsilent.report.views.first import ROWS_AROUND, FirstStep, FirstViews, is_long, read_first_views, start_of
from unsilent.report.views.outline import step_alone
from unsilent.report.views.readable import tidied
from unsilent.report.views.replies.losses import LossView
from unsilent.report.views.replies.runs import RunView
from unsilent.report.views.replies.steps import Show, StepView, TimelineView
from unsilent.report.views.replies.whole import ComparisonView, WholeRun
from unsilent.report.views.run_views import RECORDS, ROWS
from unsilent.store import RunEntry, Store
from unsilent.store.windows import with_measured_windows


class Runs:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        holder: Holder | None = None,
        *,
        is_own: bool = True,
        may_change: bool = False,
        viewing: str = "",
    ) -> None:
        """`is_own`: the current folder's saved fixes are this project's. `viewing`: the files that fill the store."""
        self._store, self._given, self._holder = store, settings, holder or Holder()
        self._is_own, self._may_change, self._viewing = is_own, may_change, viewing

    @contextmanager
    def run(self, name: str) -> Iterator[RunViews]:
        """By its id, the start of it, or `last`. No other thread has the views until the block ends."""
        with self._diagnosed(name).viewed(self._fixes()) as views:
            yield views

    def run_view(self, run: str) -> RunView:
        if first := self._first_views(run):
            fixes = self._fixes()
            known = tidied(masked(list(fixes.fixes.values()), self._given.redact)) if fixes else []
            return replace(first.run, problems=[with_fix(problem, known) for problem in first.run.problems])
        with self.run(run) as views:
            return views.run()

    def early_run(self, run: str) -> replies.EarlyRun:
        if self._is_at_hand(run) or self._first_views(run):
            return replies.EarlyRun(view=self.run_view(run), line=None)
        return replies.EarlyRun(view=None, line=run_line(stored.listed_of(self._store, run)))

    def timeline(
        self,
        run: str,
        show: Show = "tools",
        tool: str | None = None,
        around: int | None = None,
        offset: int = 0,
        limit: int = ROWS,
    ) -> TimelineView:
        first = self._first_views(run) if show == "tools" and not tool and around is None else None
        if first and (rows := start_of(first.timeline.rows, offset, limit)):
            return replace(first.timeline, rows=rows)
        step = self._first_step(run, str(around)) if around and not tool and limit == ROWS_AROUND else None
        if step and show in step.around:
            return step.around[show]
        with self.run(run) as views:
            return views.timeline(show, tool, around, offset, limit)

    def step(self, run: str, label: str) -> StepView:
        if kept := self._first_step(run, label):
            return kept.view
        with self.run(run) as views:
            return views.step(label)

    def early_step(self, run: str, label: str) -> replies.EarlyStep:
        if self._is_at_hand(run) or ((first := self._first_views(run)) and label in first.steps):
            return replies.EarlyStep(view=self.step(run, label), is_final=True)
        if not first:
            return replies.EarlyStep(view=None, is_final=False)
        view = step_alone(first.outline, label, partial(self._store.events_at, first.run.id), self._settings())
        return replies.EarlyStep(view=view, is_final=False)

    def loss(self, run: str, finding: str, offset: int = 0, limit: int = RECORDS) -> LossView:
        kept = first.losses.get(finding) if (first := self._first_views(run)) else None
        if kept and (records := start_of(kept.records, offset, limit)):
            return replace(kept, records=records)
        with self.run(run) as views:
            return views.loss(finding, offset, limit)

    def prepare(self, run: str) -> None:
        """So that its other views need not wait."""
        self._diagnosed(run)

    def compare(self, run: str, other: str, offset: int = 0, limit: int = ROWS) -> ComparisonView:
        sides = [self._diagnosed(name) for name in (run, other)]
        with ExitStack() as stack:  # always in one order, so that two comparisons cannot wait for each other
            views = {side: stack.enter_context(side.viewed(None)) for side in sorted(sides, key=id)}
            return views[sides[0]].compare(views[sides[1]], offset, limit)

    def whole(self, run: str) -> WholeRun:
        with self.run(run) as views:
            return whole_run(views.review, views.damaged, id=views.id)

    def report(self, run: str) -> bytes:
        """One HTML file that works offline."""
        return run_page([self.whole(run)]).encode()

    def export(self, run: str, mask: bool = True) -> bytes:
        if files.FILE_RUN.fullmatch(run):
            raise ViewError("bad_request", "only stored runs can be exported, and this one is of a file")
        return stored.black_box(self._store, stored.entry_of(self._store, run), self._given, mask)

    def learn(self, run: str, body: replies.FixRequest) -> replies.SavedFix:
        self._require(self._may_change, "record a fix", "unsilent learn RUN --cause ... --fix ...")
        with self.run(run) as views:
            return learning.learn(views.review, body)

    def _diagnosed(self, name: str) -> Diagnosed:
        store = self._store
        if of_file := files.FILE_RUN.fullmatch(name):
            held, place = self._holder.get((store.location, "file", of_file[1])), int(of_file[2])
            if not held or not 1 <= place <= len(held.runs):
                raise ViewError(
                    "not_found", "the server no longer holds that file, which was not stored; send it again"
                )
            return held.runs[place - 1]
        entry, settings = stored.entry_of(store, name), self._settings()
        make = partial(stored.diagnose, store, entry, settings)
        return self._holder.made(*self._held_as(entry, settings), make).runs[0]

    def _held_as(self, entry: RunEntry, settings: Settings) -> tuple[Hashable, Hashable]:
        """Its key and its version."""
        return (self._store.location, "run", entry.id), (entry.last_seq, entry.events, repr(settings.measured))

    def _is_at_hand(self, run: str) -> bool:
        """It is in memory, or soon read."""
        if files.FILE_RUN.fullmatch(run) or not is_long((entry := stored.entry_of(self._store, run)).steps):
            return True
        key, version = self._held_as(entry, self._settings())
        return bool((held := self._holder.get(key)) and held.runs and held.is_of(version))

    def _first_views(self, run: str) -> FirstViews | None:
        """Only those of the run as it is now, under these rules and settings."""
        listed = None if files.FILE_RUN.fullmatch(run) else stored.listed_of(self._store, run)
        if not listed or not listed.result or not listed.result.first_views or listed.is_stale:
            return None
        is_current = listed.result.fingerprint == fingerprint_of(self._settings())
        return read_first_views(listed.result.first_views) if is_current else None

    def _first_step(self, run: str, label: str) -> FirstStep | None:
        return first.steps.get(label) if (first := self._first_views(run)) else None

    def _settings(self) -> Settings:
        return with_measured_windows(self._given, self._store.folder)

    def _fixes(self) -> Memory | None:
        return load_memory() if self._is_own else None

    def _require(self, is_allowed: bool, deed: str, command: str) -> None:
        if not is_allowed:
            raise ViewError("forbidden", f"this server does not let a reader {deed}; use `{command}`")
