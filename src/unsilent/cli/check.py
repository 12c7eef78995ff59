"""`unsilent check`."""

import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Literal, get_args

import click

from unsilent.checking.broken_plugins import add_broken_plugins
from unsilent.checking.concluding import conclude
from unsilent.checking.jobs import file_job
from unsilent.checking.workers import Done, Job, results, workers_for
from unsilent.cli.crashes import CRASH, report_crash
from unsilent.cli.output import emit, progress, require_redirection, text_report
from unsilent.cli.selecting import SELECTING, Choice, only_stored_runs, selection_options
from unsilent.formats import find_inputs
from unsilent.formats.inputs import STANDARD_INPUT
from unsilent.report import Format, Report, Threshold, for_sharing
from unsilent.report.causes import are_many
from unsilent.report.result import Result
from unsilent.text.terminal import printable

FINDINGS, BAD_INPUT = 1, 2


@click.command(epilog=SELECTING)
@click.argument("names", nargs=-1, metavar="[TRACE | RUN]...")
@click.option("--format", "format_", type=click.Choice([*get_args(Format), "html"]), default="text", show_default=True)
@click.option(
    "--fail-on",
    type=click.Choice(get_args(Threshold)),
    default="error",
    show_default=True,
    help="The least severe finding that makes the exit status 1.",
)
@click.option("--mask/--no-mask", default=None, help="Hide personal data. By default, Markdown, JUnit and HTML do.")
@click.option("-v", "--verbose", is_flag=True, help="Show notes in full, and the evidence for each finding.")
@click.option("--all", "everything", is_flag=True, help="Every run in the store.")
@click.option(
    "--group/--no-group", default=None, help="List each cause once, or each run. By default, many runs are grouped."
)
@click.option(
    "-j",
    "--jobs",
    "--workers",
    "workers",
    type=click.IntRange(1),
    metavar="N",
    help="Processes to use. By default, up to one a core.",
)
@click.option("--cluster", metavar="ADDRESS", help="Check on this Dask scheduler's workers, as tcp://host:8786.")
@click.option(
    "--baseline", type=click.Path(dir_okay=False, path_type=Path), help="Fail only on causes that are not in this file."
)
@click.option("--update-baseline", is_flag=True, help="Write the causes that are found to the --baseline file.")
@selection_options
def check(
    names: tuple[str, ...],
    format_: Format | Literal["html"],
    fail_on: Threshold,
    mask: bool | None,
    verbose: bool,
    everything: bool,
    group: bool | None,
    workers: int | None,
    cluster: str | None,
    baseline: Path | None,
    update_baseline: bool,
    choice: Choice,
) -> None:
    """Say which records were lost, and where the story departs from what the tools did.

    \b
      unsilent check trace.json
      unsilent check 'logs/*.jsonl' --fail-on warning --format junit
      unsilent check --since yesterday --user alice

    A TRACE is a file in any known format (gzipped or not), a folder, a glob, or - for standard input.
    With no TRACE, RUN or selection, the last stored run is checked.

    \b
    Exit status:
      0  nothing at the threshold
      1  findings
      2  bad usage, an unreadable input, or no runs
      3  a bug in unsilent
    """
    if everything and names:
        raise click.UsageError("give either traces and runs, or --all")
    if cluster and workers:
        raise click.UsageError("--jobs is for this machine; a cluster's size is set where it is started")
    if format_ == "html":
        if baseline:
            raise click.UsageError("--baseline cannot go with --format html")
        require_redirection()
    if update_baseline and not baseline:
        raise click.UsageError("--update-baseline needs --baseline FILE")
    # Start-up is most of a small check, so baselines, the store and the page are imported only if they are asked for.
    if baseline:
        from unsilent.cli import baselines

        known = baselines.read(baseline, update_baseline)
    report = Report()
    with ExitStack() as cleanup:
        paths, stored = [name for name in names if _is_path(name)], None
        if paths and choice.has_conditions:
            raise only_stored_runs(paths[0])
        if not names or len(paths) < len(names):
            from unsilent.cli.checked_runs import CheckedRuns

            stored = CheckedRuns(choice, cleanup)
            if names:
                on_disk = set(paths)
                paths = [name for name in names if name in on_disk or not stored.add_named(name, report)]
            else:
                stored.add_selected(everything)
        inputs = list(find_inputs(paths))
        if format_ == "html":
            from unsilent.cli import pages

            inputs = list(map(pages.rereadable, inputs))
        jobs = [file_job(found, choice.settings) for found in inputs] + (stored.jobs() if stored else [])
        crashed = _add_all(report, jobs, workers or workers_for(jobs), cluster)
        add_broken_plugins(report)
        conclude(report)
        if format_ == "html":
            emit(pages.of_report(report, inputs, stored, choice.settings, mask is not False), as_utf8=True)
    text = text_report(verbose, by_cause=are_many(report.runs) if group is None else group)
    failed = report.failed(fail_on)
    if baseline and format_ != "html":
        known = baselines.update(baseline, report, known, crashed) if update_baseline else known
        failed = baselines.show(report, known, format_, text, fail_on, mask)
    elif format_ == "text":
        emit(text.render(for_sharing(report) if mask else report))
    elif format_ != "html":
        emit(report.render(format_, fail_on=fail_on, mask=mask), as_utf8=True)
    if crashed:
        sys.exit(CRASH)
    sys.exit(BAD_INPUT if report.unreadable or not report.runs else FINDINGS * failed)


def _is_path(name: str) -> bool:
    """A path that exists outranks a run."""
    return name == STANDARD_INPUT or os.path.lexists(name) or not next(find_inputs([name])).problem


def _add_all(report: Report, jobs: Sequence[Job], workers: int, cluster: str | None) -> bool:
    """In the order of the jobs, however they end. True if one of them crashed."""
    ended: dict[int, Done] = {}
    is_slow = workers > 1 or cluster is not None
    with closing(results(jobs, workers, cluster)) as ending, progress(jobs, "checking", is_slow=is_slow) as ticks:
        for _ in ticks:
            position, ended[position] = next(ending)
            if refusal := ended[position].refusal:
                raise click.UsageError(printable(refusal))
    for _, done in sorted(ended.items()):
        if done.crash:
            report_crash(done.crash)
        for name in Result.__struct_fields__:
            getattr(report, name).extend(getattr(done.report, name))
    return any(done.crash for done in ended.values())
