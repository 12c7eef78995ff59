"""What is kept of a run's check. It is a cache: `Checks.recheck` has it made again from the events."""

from typing import Literal

from msgspec import Struct

from unsilent.model import Severity
from unsilent.store.entries import RunEntry, Selection

LABEL_CHARS = 200


class Problem(Struct, frozen=True, kw_only=True):
    """A main finding, with all that is nested under it; or a failure chain."""

    id: str
    """The finding's. For a chain that no finding tells, `chain-` and its signature."""
    signature: str
    """The same for the same failure in another run, and the one that `unsilent learn` saves a fix under."""
    rule: str = ""
    """Empty for a chain that no finding tells."""
    family: str = ""
    severity: Severity
    layer: str
    """For a chain, the layer of its root."""
    tool: str | None = None
    message: str
    step: int
    before: int | None = None
    after: int | None = None
    is_chain: bool = False


class RunResult(Struct, frozen=True, kw_only=True):
    fingerprint: str
    """Of the rules and settings that it was checked with."""
    problems: tuple[Problem, ...] = ()
    """The most severe first."""
    problems_left_out: int = 0
    source_records: int | None = None
    request_records: int | None = None
    """How many of `source_records` reached the model whole. None where the run has no records to follow."""
    input_tokens: int | None = None
    """Of its largest request."""
    tools: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    crashes: tuple[str, ...] = ()
    """A line for each rule, or other part of the check, that crashed."""
    first_views: str = ""
    """For a long run: what the page opens it with, as JSON."""
    high_risk: str = ""
    """What the audit log is to say of the run, as JSON. If it is empty, the log reads the run itself."""
    last_seq: int = 0
    """The run's, when it was claimed. `Checks.save` fills in this and `checked`."""
    checked: float = 0.0

    @property
    def severity(self) -> Severity | None:
        return self.problems[0].severity if self.problems else None

    @property
    def headline(self) -> str:
        return self.problems[0].message if self.problems else ""

    def count(self, severity: Severity) -> int:
        return sum(problem.severity == severity for problem in self.problems)


class Listed(Struct, frozen=True):
    entry: RunEntry
    result: RunResult | None
    """None: not checked yet. A run that is not `active` never is."""

    @property
    def is_stale(self) -> bool:
        """Events have arrived since its check."""
        return self.result is not None and self.result.last_seq != self.entry.last_seq


class Filter(Selection, frozen=True, kw_only=True):
    """Each condition must hold of the run, though not of one and the same finding. `limit` is the page's size."""

    severity: Literal["error", "warning", "note", "clean"] | None = None
    """It has a problem this severe or worse. `clean`: it is checked, and has no error or warning."""
    rule: str | None = None
    signature: str | None = None
    layer: str | None = None
    tool: str | None = None
    """It called this tool, whether or not anything went wrong there."""
    model: str | None = None
    deep: bool = False
    """Look for `text` in whole runs, as `Selection` does; else in the question, answer, tools and problems."""


class Page(Struct, frozen=True):
    runs: list[Listed]
    cursor: str | None
    """Pass it back for more. A search may give a short or empty page and a cursor: it is then not finished."""
    searched: int = 0
    """With `text`: how many runs this call went through."""


class Cause(Struct, frozen=True, kw_only=True):
    """All problems with one signature."""

    problem: Problem
    """As the latest run has it."""
    run: str
    """That run."""
    runs: int
    first_seen: float
    """Among all stored runs, whatever the period asked for."""
    last_seen: float


class Bucket(Struct, kw_only=True):
    """The checked runs that ended in one stretch of time."""

    start: int
    runs: int = 0
    errors: int = 0
    warnings: int = 0
    """This and `errors` count runs, by their worst problem."""
    source_records: int = 0
    request_records: int = 0


class BadCursor(ValueError):
    """It is not one that the store gave."""
