"""What an agent did: a run is a timeline of steps."""

from functools import cached_property
from typing import Literal

from msgspec import Struct

from unsilent.model.messages import Endpoint, Reply, Request

Layer = Literal["input", "orchestration", "tool", "external", "model", "parse", "output", "runtime"]
StepKind = Literal[
    "model", "tool", "retrieval", "rerank", "embedding", "span", "node", "source", "stage", "dropped", "approval",
    "plan", "external", "log", "exception", "exit",
]  # fmt: skip
Outcome = Literal["cancelled", "abandoned", "disconnected", "cut", "paused", "unfinished"]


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
    stack: str = ""


class SettingInForce(Struct, frozen=True, kw_only=True):
    """A limit, as the recorder read it from the running program."""

    setting: str
    value: int
    unit: str

    def __str__(self) -> str:
        """`setting` is a name, or a call with the value left out, as in `trim_messages(max_tokens=)`."""
        if "=)" in self.setting:
            return self.setting.replace("=)", f"={self.value})", 1)
        return f"{self.setting}{' of ' if ' ' in self.setting else '='}{self.value}"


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
    stands_alone: bool = False
    """Its trace is a whole run, however much it looks like another: one sample of an evaluation, say."""
    user: str | None = None
    session: str | None = None
    request_id: str | None = None
    release: str | None = None
    line: int | None = None
    started: float | None = None
    """Seconds since the epoch."""
    ended: float | None = None
    failure: Failure | None = None
    gaps: tuple[Gap, ...] = ()
    amid_holes: bool = False
    """Whole events of its run were left out, so nothing follows from what is not there."""
    library: str = ""
    """The instrumentation or framework that wrote the step, where the recording names it."""
    site: str = ""
    """A place in the user's code, as `app.py:41`."""
    lane: str = ""
    """The process, then `-` and its task or thread. Only our own recorder knows it."""
    group: str = ""
    """Steps with the same one are in one run, and so is the step that has it as its id."""
    layer: Layer | None = None
    """Where the program named one."""
    outcome: Outcome | None = None
    status: int | None = None
    timeout: float | None = None
    """How many seconds an HTTP client would wait for the answer; 0 for ever."""
    retry_after: str = ""
    """The response's header."""
    memory: int | None = None
    """The process's resident bytes at the step's end. Only some steps have it."""
    left: float | None = None
    """On an unfinished step: when its process was found to have gone."""
    waited: float | None = None
    """On an open call that a worker found overdue: for how many seconds it had shown no sign of life."""
    is_child: bool = False
    """On an exit: the process is one that the program started."""
    limits: tuple[SettingInForce, ...] = ()
    remark: str = ""
    """Why records were dropped, a log record's level, an approval's decision or a process's exit status."""

    endpoint: Endpoint = Endpoint()
    request: Request | None = None
    reply: Reply | None = None

    sent: str = ""
    answered: str = ""
    """This and `sent` are the bodies of a failed HTTP call, as text."""

    call_id: str | None = None
    input: str | None = None
    """A tool's arguments, a retriever's query or a span's input."""
    output: str | None = None
    """What a tool or span returned, out of its framework's wrapping."""
    exit_code: int | None = None
    """Where the log keeps it apart from the output."""
    output_path: str = ""
    """Where `output` or `documents` stands in the recording."""
    documents: tuple[Document, ...] = ()
    """What a retriever or reranker returned, or the texts that were embedded."""
    candidates: tuple[Document, ...] = ()
    """What a reranker was given."""
    top_k: int | None = None
    total: int | None = None
    """How many records the index or the declared source has in all."""
    declared: bool = False
    """The program itself said that these records are for the model. A hook or a watch only saw them."""
    key: str = ""
    """The field that names each declared record."""
    keys: tuple[str, ...] = ()
    """Their names, where a function gave them."""

    def has_gap(self, part: Literal["input", "output"]) -> bool:
        return bool(self.gaps) and any(gap.part == part for gap in self.gaps)

    @property
    def is_unanswered(self) -> bool:
        """It has a start, and nothing of an end or an answer."""
        has_more = self.ended or self.reply or self.failure or self.status
        return bool(self.started) and not has_more and self.has_gap("output")


class Recording(Struct, frozen=True, kw_only=True):
    """One input file, read."""

    source: str
    format: str
    steps: tuple[Step, ...]
    """In order of start."""
    problems: tuple[str, ...] = ()
    """Parts of the file that could not be read, each with its place."""


class Run(Struct, frozen=True, kw_only=True, eq=False, dict=True):
    id: str
    source: str
    format: str
    steps: tuple[Step, ...]
    user: str | None = None
    session: str | None = None

    @cached_property
    def calls(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "model"]


class UnreadableInput(Exception):
    """An input that cannot be used. The text says where, and what was expected."""
