"""What `RecordsLost` says."""

from collections.abc import Sequence

from msgspec import Struct

from unsilent.ledger.match import CUT, WHOLE, Account
from unsilent.ledger.split.collection import collect
from unsilent.ledger.tally import Tally
from unsilent.recorder.strict.declared import Declared
from unsilent.recorder.strict.prompts import Prompt
from unsilent.text.phrasing import counted
from unsilent.text.terminal import printable


class Loss(Struct, frozen=True):
    message: str
    source: str
    missing: tuple[str, ...]


def describe_loss(declared: Declared, prompt: Prompt, later_stages: Sequence[Declared], site: str | None) -> Loss:
    records, fates, lacking = declared.records, prompt.account(declared).fates, prompt.lacks(declared)
    owed = bytearray([WHOLE]) * len(records)
    for number in lacking:
        owed[number] = fates[number]
    tally = Tally([(collect(records, "json"), Account(fates=owed))])
    whole, size = fates.count(WHOLE), len(records)
    dropped = sum(fates[number] != WHOLE for number in declared.dropped())
    total = f" of a total of {declared.total:,}" if declared.total and declared.total > size else ""
    rows = [
        (declared.kind, f"{counted(size, 'record')}{total}{_at(declared.site)}"),
        *_first_short_stage(declared, lacking, later_stages),
        *([("dropped", f"{dropped:,}, on purpose")] if dropped else []),
        ("request", f"{whole:,} whole{_at(site)}"),
        ("missing", tally.describe()),
        ("help", _remedy(declared, CUT in owed)),
    ]
    headline = f"the request holds {whole:,} of the {counted(size, 'record')} from {declared.name}, and was not sent"
    lines = [headline, *(f"  {label + ':':9}{text}" for label, text in rows)]
    return Loss("\n".join(map(printable, lines)), declared.name, tuple(record.label for record in tally.lost))


def _first_short_stage(declared: Declared, lacking: Sequence[int], stages: Sequence[Declared]) -> list[tuple[str, str]]:
    for stage in stages:
        account = declared.account(stage.text)
        if stage.lane == declared.lane and not account.empty and any(account.fates[n] != WHOLE for n in lacking):
            return [("stage", f"{account.whole:,} left in {stage.name}{_at(stage.site)}")]
    return []


def _remedy(declared: Declared, some_are_cut: bool) -> str:
    return (
        f"send them all; or declare those that are {'shortened or ' * some_are_cut}left out with "
        f"unsilent.dropped(records, reason=...); or, if they go in several requests, pass batches=True to "
        f"unsilent.{declared.kind}"
    )


def _at(site: str | None) -> str:
    return f", at {site}" if site else ""
