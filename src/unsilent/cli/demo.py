"""`unsilent demo`."""

from pathlib import Path

import click

from unsilent.checking import add_trace
from unsilent.cli.output import emit, text_report
from unsilent.demo import SCENES
from unsilent.model import Settings
from unsilent.report import Report


@click.command()
@click.option("--save", type=click.Path(file_okay=False, path_type=Path), help="Also write the traces to this folder.")
def demo(save: Path | None) -> None:
    """Check a run that loses 30 of 50 records, and its mended twin. Offline, with a scripted model."""
    for number, scene in enumerate(SCENES):
        trace = scene.record()
        if save:
            try:
                save.mkdir(parents=True, exist_ok=True)
                (save / scene.file).write_bytes(trace)
            except OSError as error:
                raise click.UsageError(f"cannot write to {save}: {error.strerror}") from None
        report = Report()
        add_trace(report, scene.file, trace, Settings())
        emit("\n" * bool(number) + f"{scene.story}\n\n$ unsilent check {scene.file}\n{text_report().render(report)}")
