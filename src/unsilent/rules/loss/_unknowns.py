"""What a recording cannot show."""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Skipped, StepKind


def recording_gaps(ledger: Ledger, *kinds: StepKind, of_a_call: str = "input") -> Iterator[Skipped]:
    """A cut in the recording is not a loss, and is not the absence of one either."""
    steps: dict[tuple[str, str], list[int]] = {}
    for step in ledger.run.steps:
        for gap in step.gaps if step.kind in kinds else ():
            if gap.part == (of_a_call if step.kind == "model" else "output"):
                steps.setdefault((gap.reason, gap.remedy), []).append(step.number)
    for (reason, remedy), numbers in steps.items():
        yield Skipped(reason=reason, help=remedy, steps=tuple(sorted(set(numbers))))
