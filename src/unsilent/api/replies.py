"""What lists and overviews return. These are the JSON API's fields: add to them, but rename and remove none."""

from msgspec import Struct

from unsilent.audit.entries import Entry
from unsilent.model import Severity
from unsilent.model.chains import Fix
from unsilent.model.sheets import Sheet
from unsilent.report.views.replies.runs import RunView
from unsilent.report.views.replies.steps import StepView
from unsilent.report.views.replies.texts import Slice
from unsilent.report.views.replies.whole import Plot
from unsilent.store import Bucket, Problem, SheetEntry


class About(Struct, frozen=True, kw_only=True):
    version: str
    project: str
    store: str
    """Its folder or address, or the file that is being viewed."""
    runs: int
    checked: int
    first: float | None
    last: float | None
    """This and `first` are when the last and the first run ended."""
    can_store: bool
    """This token may store a file's runs."""
    can_learn: bool
    """This token may record a fix."""
    max_file_bytes: int


class Changed(Struct, frozen=True):
    marker: str
    """It differs whenever a run, a result or an experiment was added, changed or removed."""


class RunLine(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    origin: str
    user: str | None
    session: str | None
    release: str | None
    started: float | None
    ended: float | None
    open: bool
    steps: int
    model_calls: int
    is_checked: bool
    severity: Severity | None
    errors: int
    warnings: int
    notes: int
    problems: list[Problem]
    """The worst three. Where one has a `before`, the `losses` route takes its id."""
    source_records: int | None
    request_records: int | None
    input_tokens: int | None
    """Of its largest request."""
    tools: list[str]
    models: list[str]
    crashes: int
    """Checks that crashed on it."""


class EarlyRun(Struct, frozen=True, kw_only=True):
    """What is known of a run without a long wait."""

    view: RunView | None
    """Null for a long run that must be checked first, which `runs/{run}` does."""
    line: RunLine | None
    """If `view` is null. Its problems are those of an earlier check."""


class EarlyStep(Struct, frozen=True, kw_only=True):
    """What is known of a step without a long wait."""

    view: StepView | None
    """Null if the whole of a long run must be read first."""
    is_final: bool
    """If not, it was read from the step and its neighbours alone, and the `steps` route may differ in details."""


class RunList(Struct, frozen=True, kw_only=True):
    runs: list[RunLine]
    """Those that ended last come first."""
    cursor: str | None
    """Pass it back for more. A search may give a short or empty page with a cursor: it is then not finished."""
    searched: int
    """With `text`: how many runs this request went through."""


class Choice(Struct, frozen=True):
    value: str
    runs: int


class Facets(Struct, frozen=True, kw_only=True):
    """What to offer for each filter, the commonest first."""

    severity: list[Choice]
    rule: list[Choice]
    layer: list[Choice]
    tool: list[Choice]
    model: list[Choice]
    user: list[Choice]
    release: list[Choice]


class Turn(Struct, frozen=True, kw_only=True):
    role: str
    """`user`, `assistant` or `call`."""
    label: str
    """Its step in the run."""
    tool: str
    text: str
    """For a call, its arguments."""
    status: str


class SessionRun(Struct, frozen=True, kw_only=True):
    run: RunLine
    turns: list[Turn]
    """What is new in this run, without the history that it was sent."""
    more_turns: int


class SessionView(Struct, frozen=True, kw_only=True):
    session: str
    runs: list[SessionRun]
    """The latest ones, in the order in which they happened."""
    cursor: str | None
    """Pass it back for earlier ones."""


class CauseView(Struct, frozen=True, kw_only=True):
    problem: Problem
    """As the latest run has it."""
    run: str
    """That run."""
    runs: int
    first_seen: float
    last_seen: float
    fix: Fix | None


class CauseList(Struct, frozen=True, kw_only=True):
    causes: list[CauseView]
    """Those of the most runs first."""
    has_more: bool


class Trend(Struct, frozen=True, kw_only=True):
    seconds: int
    """The length of each bucket."""
    buckets: list[Bucket]


class LayerCount(Struct, frozen=True, kw_only=True):
    layer: str
    errors: int
    warnings: int
    notes: int


class LayerList(Struct, frozen=True):
    layers: list[LayerCount]
    """All eight, from input to runtime."""


class AuditList(Struct, frozen=True, kw_only=True):
    calls: Slice[Entry]
    """The latest first."""
    warnings: list[str]
    """Why the list may be incomplete."""


class ExperimentList(Struct, frozen=True, kw_only=True):
    experiments: list[SheetEntry]
    cursor: str | None


class ExperimentView(Struct, frozen=True, kw_only=True):
    entry: SheetEntry
    sheet: Sheet
    plots: list[Plot]


class CheckedFile(Struct, frozen=True, kw_only=True):
    name: str
    format: str
    is_stored: bool
    """Either way the server holds its runs in memory for a while, and the routes of a run take their ids."""
    runs: list[RunLine]
    """The worst first."""
    more_runs: int
    damaged: list[str]


class FixRequest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    signature: str
    cause: str
    fix: str


class SavedFix(Struct, frozen=True, kw_only=True):
    fix: Fix
    was_known: bool
    was_masked: bool
    """Credentials or personal data in the words were masked."""


class Refused(Struct, frozen=True, kw_only=True):
    code: str
    """`bad_request`, `forbidden`, `not_found`, `too_large`, `unreadable`, `busy`, `store_failed` or `crashed`."""
    message: str
    """The cause, and what to do."""


class ErrorReply(Struct, frozen=True):
    error: Refused
