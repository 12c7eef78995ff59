"""The API's routes, and what each takes."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from unsilent.api import Project, ViewError
from unsilent.report.views import RunViews
from unsilent.report.views.bounds import MAX_ITEMS
from unsilent.report.views.replies.steps import Show
from unsilent.text.phrasing import head, listed

PREFIX = "/_api/v1/"
_Time = Annotated[float, Meta(ge=0, le=2**36)]
_Count = Annotated[int, Meta(ge=0, le=2**31)]
_TIME, _FLAG = (_Time, "seconds since the epoch"), (bool, "1 or 0")
_KINDS: dict[str, tuple[Any, str]] = {
    "since": _TIME, "until": _TIME, "deep": _FLAG, "notes": _FLAG, "violations": _FLAG, "store": _FLAG, "mask": _FLAG,
    "offset": (_Count, "a whole number from 0"),
    "around": (_Count, "a step's number"),
    "limit": (Annotated[int, Meta(ge=1, le=MAX_ITEMS)], f"from 1 to {MAX_ITEMS}"),
    "seconds": (Annotated[int, Meta(ge=60, le=2**31)], "whole minutes, in seconds"),
    "utc_offset": (Annotated[int, Meta(ge=-86400, le=86400)], "seconds east of UTC"),
    "severity": (Literal["error", "warning", "note", "clean"], "error, warning, note or clean"),
    "show": (Show, "tools, all or trouble"),
}  # fmt: skip
_WORDS = Annotated[str, Meta(max_length=1000)], "at most 1,000 characters"


class Route(Struct, frozen=True):
    path: str
    answer: Callable[..., Any]
    """A method of `Project`, or of the `RunViews` of the run in the path."""
    takes: str = ""
    """The names in its query."""
    method: str = "GET"
    download: str = ""
    """If it gives a file to save, and not JSON: the ending of its name."""

    @property
    def is_slow(self) -> bool:
        """It reads whole runs."""
        return "{run}" in self.path or self.path in ("session", "audit", "files")

    @property
    def is_early(self) -> bool:
        """It is what the page shows while a long run is being read, so it must not wait behind that."""
        return self.path.endswith("/early")

    @property
    def pattern(self) -> str:
        return PREFIX + re.sub(r"\{(\w+)\}", r"{\1:[^/]+}", self.path)

    def arguments(self, query: Mapping[str, str]) -> dict[str, Any]:
        """An empty value is one not given."""
        names, given = self.takes.split(), dict[str, Any]()
        for name, text in query.items():
            if name not in names:
                known = f"it takes {listed(names)}" if names else "it takes none"
                raise ViewError("bad_request", f"this route has no parameter {head(name, 40)!r}; {known}")
            kind, expected = _KINDS.get(name, _WORDS)
            try:
                given |= {name: msgspec.convert(text, kind, strict=False)} if text else {}
            except (msgspec.ValidationError, UnicodeError):
                raise ViewError("bad_request", f"`{name}` must be {expected}") from None
        for name, parameter in inspect.signature(self.answer).parameters.items():
            if name in names and name not in given and parameter.default is parameter.empty:
                raise ViewError("bad_request", f"this route needs `{name}`")
        return given

    def ask(self, project: Project, arguments: dict[str, Any]) -> Any:
        if self.answer not in vars(RunViews).values():
            return self.answer(project, **arguments)
        with project.run(arguments.pop("run")) as views:
            return self.answer(views, **arguments)


PREPARE = Route("runs/{run}", Project.prepare)
"""No client can ask this: the server does, for a run that the page is about to need."""
_FILTERS = "severity rule signature layer tool model user session release request_id since until text deep"
ROUTES = (
    Route("about", Project.about),
    Route("changed", Project.changed),
    Route("runs", Project.runs, f"{_FILTERS} limit cursor"),
    Route("facets", Project.facets),
    Route("session", Project.session, "id limit cursor"),
    Route("causes", Project.causes, "since until notes limit"),
    Route("trend", Project.trend, "since until seconds utc_offset"),
    Route("layers", Project.layers, "since until"),
    Route("audit", Project.audit, "since until user tool risk violations offset limit"),
    Route("experiments", Project.experiments, "limit cursor"),
    Route("experiments/{id}", Project.experiment),
    Route("files", Project.check_file, "name store", "POST"),
    Route("runs/{run}", Project.run_view),
    Route("runs/{run}/early", Project.early_run),
    Route("runs/{run}/problems", RunViews.problems, "offset limit"),
    Route("runs/{run}/losses/{finding}", Project.loss, "offset limit"),
    Route("runs/{run}/timeline", Project.timeline, "show tool around offset limit"),
    Route("runs/{run}/steps/{label}", Project.step),
    Route("runs/{run}/steps/{label}/early", Project.early_step),
    Route("runs/{run}/steps/{label}/messages", RunViews.messages, "offset limit"),
    Route("runs/{run}/steps/{label}/sections", RunViews.sections, "offset limit"),
    Route("runs/{run}/steps/{label}/raw", RunViews.raw),
    Route("runs/{run}/text", RunViews.text, "at"),
    Route("runs/{run}/reading", RunViews.reading),
    Route("runs/{run}/tokens", RunViews.tokens),
    Route("runs/{run}/brief", RunViews.brief),
    Route("runs/{run}/compare", Project.compare, "other offset limit"),
    Route("runs/{run}/whole", Project.whole),
    Route("runs/{run}/report", Project.report, download="html"),
    Route("runs/{run}/export", Project.export, "mask", download="jsonl"),
    Route("runs/{run}/fix", Project.learn, method="POST"),
)
