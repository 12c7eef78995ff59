"""All the records arrived, and the answer names only some.

## What it finds
The question asks for all the records, every one of them was in the request, and the answer names a few. Nothing was
lost on the way in, so look at the model, the prompt or the length of the context rather than at limits.

## Severity
A note: the question may well have asked for a selection.

## What to do
If the answer should have had them all, say in the prompt how many records there are, or ask in batches.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.ledger.match import WHOLE, Account
from unsilent.ledger.sources import Source
from unsilent.ledger.split.collection import ID_TOKEN
from unsilent.ledger.tally import Tally
from unsilent.ledger.tasks import Task, is_code
from unsilent.model import Finding
from unsilent.rules._calls import point_at
from unsilent.rules.loss._shortfalls import once_per_tool, source_stages
from unsilent.text.folding import fold, fold_all, has_phrase
from unsilent.text.phrasing import counted, head
from unsilent.threads import messages_of

MIN_RECORDS = 5
MIN_CITED = 2


def check(ledger: Ledger) -> Iterator[Finding]:
    yield from once_per_tool(filter(None, (_judge(ledger, task) for task in ledger.tasks)))


def _judge(ledger: Ledger, task: Task) -> Finding | None:
    call, answer = task.last, task.answer
    if not call or not call.reply or not answer or call.reply.stop in ("cut", "window_full") or is_code(answer):
        return None
    carried = set(messages_of(call))
    if any(arrival.message not in carried or arrival in ledger.explained for arrival in task.arrivals):
        return None
    if not any(cue.kind in ("all", "survey") for cue in task.question.cues):
        return None
    sources = _main_sources(ledger, task)
    if not sources or ledger.reading(call).cut or any(found.task is task for found in ledger.shortfalls):
        return None
    said = fold(answer)
    pages = []
    for collection in (source.matchers[0].collection for source in sources):
        labels = fold_all([record.label for record in collection.records])
        cited = bytearray(WHOLE * (len(label) > 2 and has_phrase(said, label)) for label in labels)
        pages.append((collection, Account(fates=cited)))
    tally = Tally(pages)
    if tally.before < MIN_RECORDS or not MIN_CITED <= tally.after < tally.before:
        return None
    return Finding(
        severity="note",
        layer="model",
        step=call.number,
        line=call.line,
        message=f"all {counted(tally.before, tally.noun)} from {sources[0].name} arrived; "
        f"the answer cites {tally.after:,}",
        missing=f"not cited: {tally.describe()}",
        tool=sources[0].tool,
        evidence=(point_at(call, "response", head(answer)),),
        ledger=(
            *source_stages(sources, tally.before),
            ledger.request_stage(call, records=tally.before),
            ledger.read_stage(call),
            ledger.answer_stage(call, records=tally.after),
        ),
    )


def _main_sources(ledger: Ledger, task: Task) -> list[Source]:
    """Those with the task's largest kind of records, if these are whole and have names."""
    sources = [source for source in map(ledger.source_of, task.arrivals) if source.matchers]
    sources += [
        source for source in ledger.sources if source.kind == "retrieval" and ledger.task_after(source.step) is task
    ]
    if not sources:
        return []
    main = max(sources, key=lambda source: (bool(source.documents), len(source.text))).matchers[0].collection
    is_plain_text = main.is_prose and main.shape != "documents" and not ID_TOKEN.fullmatch(main.records[0].label)
    if is_plain_text or main.unfinished:
        return []
    collections = {source: source.matchers[0].collection for source in sources}
    alike = [source for source, its in collections.items() if (its.fields, its.noun) == (main.fields, main.noun)]
    return [] if any(ledger.markers.find(source.text) for source in alike) else alike
