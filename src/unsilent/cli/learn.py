"""`unsilent learn`."""

import click

from unsilent.cli.opening import IN_A_FILE, open_runs
from unsilent.cli.output import emit
from unsilent.cli.refusals import Refusal
from unsilent.cli.selecting import SELECTING, Choice, selection_options
from unsilent.diagnosis.masking import masked
from unsilent.diagnosis.memory import DamagedMemory, failures_of, memory_file, save
from unsilent.text.terminal import printable


def _not_blank(context: click.Context, parameter: click.Parameter, text: str) -> str:
    if not text.strip():
        raise click.BadParameter("it is empty")
    return text.strip()


@click.command(epilog=f"{SELECTING}\n{IN_A_FILE}")
@click.argument("name", required=False, metavar="[RUN | FILE | FILE#RUN]")
@click.option("--cause", required=True, callback=_not_blank, help="Why it happened.")
@click.option("--fix", required=True, callback=_not_blank, help="What put it right.")
@click.option("--step", type=int, metavar="N", help="Where the run has several failures: a step of the one you mean.")
@selection_options
def learn(name: str | None, cause: str, fix: str, step: int | None, choice: Choice) -> None:
    """Save the cause and the fix of a failure. The next run that fails that way shows them.

    \b
      unsilent learn last --cause "the CRM token expired" --fix "renew it daily"

    They go to unsilent-fixes.toml at the project's root, for you to commit. Credentials and personal data are masked,
    but not people's names and addresses. Without RUN, it is the last run.
    """
    review = open_runs(name, choice).one()
    run, shared = review.diagnosis, review.for_sharing().diagnosis
    words = {finding.id: finding.message for finding in shared.findings}
    failures = []
    for place, (signature, finding) in enumerate(failures_of(run)):
        links = shared.chains[place].links if run.chains else ()
        steps = [link.step for link in links] or [finding.step if finding else 0]
        if step is None or step in steps:
            failures.append((signature, steps[0], words[finding.id] if finding else links[0].message))
    if not failures:
        raise Refusal(
            f"the run has no failure and no finding{'' if step is None else f' at step {step}'} to learn from"
        )
    if run.chains and step is None and len({signature for signature, _, _ in failures}) > 1:
        options = "; ".join(f"--step {number} for: {failure}" for _, number, failure in failures)
        raise Refusal(f"the run has {len(failures)} failures, so name one: {options}")
    signature, _, failure = failures[0]
    told = masked((cause, fix), choice.settings.redact, personal=True)
    path = memory_file()
    try:
        was_known = save(path, signature, {"failure": printable(failure), "cause": told[0], "fix": told[1]})
    except DamagedMemory as error:
        raise Refusal(f"{path}: {error}; mend it first, as nothing was saved") from None
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror}") from None
    emit(printable(f"{'updated' if was_known else 'saved'} {signature} in {path}: {failure}"))
    if told != (cause, fix):
        emit("credentials or personal data in your words were masked", err=True)
