"""A broken plugin is an error of the whole check, told once however many runs it failed on."""

from unsilent.formats.choosing import unusable_plugins
from unsilent.report import InputProblem, Report
from unsilent.rules.from_plugins import PluginFailure


def add_broken_plugins(report: Report) -> None:
    failures = {
        skipped.rule: skipped.reason
        for run in reversed(report.runs)
        for skipped in run.skipped
        if isinstance(skipped, PluginFailure)
    }
    report.unreadable += [InputProblem("plugin", reason) for reason in (*unusable_plugins(), *failures.values())]
