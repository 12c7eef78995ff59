"""What an agent did: a run is a timeline of steps."""

from typing import Literal

from msgspec import Struct

from unsilent.model.messages import Endpoint, Reply, Request

Layer = Literal["input", "orchestration", "tool", "external", "model", "parse", "output", "runtime"]
StepKind = Literal["model", "tool", "retrieval", "rerank", "embedding", "span"]


class Document(Struct, frozen=True):
    text: str
    id: str | None = None


class Failure(Struct, frozen=True, kw_only=True):
    message: str
    code: str | None = None
    status: int | None = None
    """The HTTP status, which is 200 for an error inside a success."""
    prompt_tokens: int | None = None
    window: int | None = None
    """This and `prompt_tokens` are set where the error body has fields for them."""


class Gap(Struct, frozen=True, kw_only=True):
    """A hole in the recording. What it hides is unknown, not lost."""

    part: Literal["input", "output"]
    """The request or the arguments; the reply or the result."""
    reason: str
    remedy: str


class Step(Struct, kw_only=True, eq=False):
    """Compared and hashed by identity."""

    id: str
    kind: StepKind
    name: str = ""
    number: int = 0
    """Position in its run, from 1."""
    thread: int | None = None
    """On a model step: which conversation of its run it belongs to."""
    parent: str | None = None
    trace: str | None = None
    user: str | None = None
    session: str | None = None
    line: int | None = None
    started: float | None = None
    """Seconds since the epoch."""
    ended: float | None = None
    failure: Failure | None = None
    gaps: tuple[Gap, ...] = ()
    library: str = ""
    """The instrumentation or framework that wrote the step, where the recording names it."""

    endpoint: Endpoint = Endpoint()
    request: Request | None = None
    reply: Reply | None = None

    call_id: str | None = None
    input: str | None = None
    """A tool's arguments, a retriever's query or a span's input."""
    output: str | None = None
    """What a tool or span returned, out of its framework's wrapping."""
    output_path: str = ""
    """Where `output` or `documents` stands in the recording."""
    documents: tuple[Document, ...] = ()
    """What a retriever or reranker returned, or the texts that were embedded."""
    candidates: tuple[Document, ...] = ()
    """What a reranker was given."""
    top_k: int | None = None

    def has_gap(self, part: Literal["input", "output"]) -> bool:
        return any(gap.part == part for gap in self.gaps)


class Recording(Struct, frozen=True, kw_only=True):
    """One input file, read."""

    source: str
    format: str
    steps: tuple[Step, ...]
    """In order of start."""
    problems: tuple[str, ...] = ()
    """Parts of the file that could not be read, each with its place."""


class Run(Struct, frozen=True, kw_only=True, eq=False):
    id: str
    source: str
    format: str
    steps: tuple[Step, ...]
    user: str | None = None
    session: str | None = None

    @property
    def calls(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "model"]


class UnreadableInput(Exception):
    """An input that cannot be used. The text says where, and what was expected."""
