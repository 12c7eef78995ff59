"""A prompt was sent with a placeholder where a value belongs.

## What it finds

`{name}`, `{{ name }}`, `${name}` and `%s` in the prompt or the user's turn; `[object Object]`; and `None`,
`undefined`, `null` or `NaN` for something that must have a value, such as the user's name or the question.

It leaves alone code, JSON examples, formulas, paths, a form that the model is told to follow, and any message that
speaks of templates or variables. It reads the first 200,000 characters of a message.

## Severity

Warning. Error when the placeholder went on into a call that failed.

## What to do

Render the template before the call, and make a missing variable an error, as Jinja's `StrictUndefined` does. In
Python, look for a string that lacks its `f`.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.input._misses import mended_by, misses_of
from unsilent.rules.input._passages import passages_of
from unsilent.rules.input._templates import unfilled_in
from unsilent.text.phrasing import first_few, head

_MAX_NAMED = 4


def check(ledger: Ledger) -> Iterator[Finding]:
    told: set[str] = set()
    for passage in passages_of(ledger):
        slots = {slot[0]: slot for slot in unfilled_in(passage.start)} if passage.role != "result" else {}
        if told.issuperset(slots):
            continue
        told.update(slots)
        values = [name if name[0] in "{$%[<" else name.split()[-1].rpartition("：")[2] for name in slots]
        misses = [
            miss for miss in misses_of(ledger) for value in values
            if value in miss.given and miss.step.number >= passage.step.number and not mended_by(ledger, miss, value)
        ][:_MAX_NAMED]  # fmt: skip
        names = [f"`{head(name, 50)}`" for name in slots]
        shown = first_few(names, _MAX_NAMED)
        yield Finding(
            severity="error" if any(miss.is_error for miss in misses) else "warning",
            layer="input",
            step=passage.step.number,
            line=passage.step.line,
            message=f"{passage.name} was sent with {shown} in place of {'values' if names[1:] else 'a value'}",
            cause="the model had to work without what belongs there"
            + (f"; it went on to {misses[0].name}, which {misses[0].fate}" if misses else ""),
            help="render the template before the call, and make a missing or empty variable an error",
            tool=next((miss.action.tool for miss in misses if miss.action), None),
            evidence=(
                *(passage.evidence(slot.start()) for slot in [*slots.values()][:_MAX_NAMED]),
                *dict.fromkeys(evidence for miss in misses for evidence in miss.evidence),
            ),
        )
