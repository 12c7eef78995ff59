"""A check's result, and the formats that it is written in."""

from typing import Literal

from unsilent.report.jsonreport import render_json
from unsilent.report.markdown import render_markdown
from unsilent.report.result import InputProblem, Result, Threshold, reaches
from unsilent.report.text import TextReport

__all__ = ["Format", "InputProblem", "Report", "TextReport", "Threshold"]

Format = Literal["text", "json", "markdown", "junit"]


class Report(Result):
    """What `unsilent.check` returns. `print` it for the text report."""

    def failed(self, on: Threshold = "error") -> bool:
        """Whether a finding is at least this severe, or an input could not be read."""
        return bool(self.unreadable) or any(reaches(finding, on) for finding in self.findings)

    def render(self, format: Format = "text", *, fail_on: Threshold = "error") -> str:
        """`fail_on` decides which findings JUnit calls failures."""
        if format == "junit":
            from unsilent.report.junit import render_junit  # the XML library is slow to import

            return render_junit(self, fail_on)
        renderers = {"text": TextReport().render, "json": render_json, "markdown": render_markdown}
        if format not in renderers:
            raise ValueError(f"unknown format {format!r}; expected text, json, markdown or junit")
        return renderers[format](self)

    def __str__(self) -> str:
        return self.render().rstrip("\n")
