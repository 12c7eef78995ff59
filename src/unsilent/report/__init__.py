"""A check's result, and the formats that it is written in."""

from typing import Any, Literal

from unsilent.model.chains import Chain
from unsilent.report.causes import Cause, are_many, causes_of
from unsilent.report.causes_text import CausesReport
from unsilent.report.jsonreport import render_json
from unsilent.report.result import InputProblem, Result, Threshold, reaches
from unsilent.report.sharing import for_sharing, is_masked
from unsilent.report.text import TextReport

__all__ = ["Format", "InputProblem", "Report", "TextReport", "Threshold", "for_sharing"]

Format = Literal["text", "json", "markdown", "junit"]


class Report(Result):
    """What `unsilent.check` returns. `print` it for the text report."""

    @property
    def causes(self) -> list[Cause]:
        return [cause for cause, _ in causes_of(self.runs)]

    @property
    def chains(self) -> list[Chain]:
        return [chain for run in self.runs for chain in run.chains]

    def failed(self, on: Threshold = "error") -> bool:
        """Whether a finding is at least this severe, or an input could not be read."""
        return bool(self.unreadable) or any(reaches(finding, on) for finding in self.findings)

    def render(self, format: Format = "text", *, fail_on: Threshold = "error", mask: bool | None = None) -> str:
        """`fail_on` decides which findings JUnit calls failures.

        `mask` hides personal data. By default Markdown and JUnit, which are for sharing, do and the others do not.
        Credentials are always hidden.
        """
        result = for_sharing(self) if is_masked(format, mask) else self
        if format == "junit":
            from unsilent.report.junit import render_junit  # the XML library is slow to import

            return render_junit(result, fail_on)
        if format == "markdown":
            from unsilent.report.markdown import render_markdown

            return render_markdown(result)
        if format == "json":
            return render_json(result)
        if format != "text":
            raise ValueError(f"unknown format {format!r}; expected text, json, markdown or junit")
        return (CausesReport() if are_many(self.runs) else TextReport()).render(result)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """For notebooks."""
        printer.text(str(self))

    def __str__(self) -> str:
        return self.render().rstrip("\n")
