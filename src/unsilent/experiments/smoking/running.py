"""The control, then the test."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from unsilent.experiments.engine import Answer, Endpoint, ExperimentError, Options
from unsilent.experiments.results import keep
from unsilent.experiments.smoking.fates import Call, Fate, fates_of
from unsilent.experiments.smoking.material import (
    MAX_RECORDS,
    QUESTIONS,
    Language,
    Material,
    longest_field,
    made_up,
    tagged,
)
from unsilent.experiments.smoking.pipelines import Pipeline, Sender
from unsilent.experiments.smoking.result import FATES, SmokeResult
from unsilent.recorder.capturing import Captured
from unsilent.text.phrasing import counted, head
from unsilent.text.record_ids import ids_in

if TYPE_CHECKING:
    from typing_extensions import Unpack

CONTROL_RECORDS = 5


def smoke(
    pipeline: Pipeline,
    records: int | Sequence[Any] = 50,
    *,
    language: Language = "en",
    text_field: str | None = None,
    **options: "Unpack[Options]",
) -> SmokeResult:
    """Send tagged records through a pipeline, have the model list their ids, and say where any went.

    `pipeline` is a function of records and a question; a command, as a list, that reads both as JSON; or an `Endpoint`.
    `records` is how many to make up, or your own strings or dicts. A dict is tagged in `text_field`, else in its
    longest text.
    """
    _require(pipeline, records, language)
    sender = Sender(pipeline, options)
    with sender.engine as engine:

        def material(count: int | None, seed: str) -> Material:
            if isinstance(records, int):
                return made_up(min(count or records, records), language, seed)
            return tagged(records[:count], text_field or longest_field(records), language, seed)

        control, full = material(CONTROL_RECORDS, f"{engine.seed} control"), material(None, f"{engine.seed}")
        trials = [sender.trial(control, "control"), sender.trial(full, "all records")]
        engine.expect(engine.worst_case(trials))
        answer, captured = sender.send(trials[0])
        in_control = fates_of(control, _calls(answer, captured), _text(answer), engine.store.masked, model_can=False)
        outcomes = set(in_control.values())
        model_can = not outcomes & {"not_listed", "output_cut"} and bool(outcomes & {"listed", "lost_afterwards"})
        answer, captured = sender.send(trials[1])
        calls = _calls(answer, captured)
        fates = fates_of(full, calls, _text(answer), engine.store.masked, model_can=model_can)
        remarks = tuple(dict.fromkeys(map(engine.store.masked, _remarks(fates, in_control, calls, answer, captured))))
        blamed = tuple(dict.fromkeys(who for fate, (who, *_) in FATES.items() if fate in fates.values()))
        blamed = blamed or (("pipeline",) if answer.error else ())
        named = ids_in(_text(answer) or calls[-1].said)
        result = SmokeResult(
            records=len(fates),
            sent=sum(fate != "never_sent" for fate in fates.values()),
            listed=sum(name in named for name in fates),
            passed=not blamed,
            blamed=blamed,
            fates=fates,
            control_records=len(in_control),
            control_listed=sum(fate in ("listed", "lost_afterwards", "shortened") for fate in in_control.values()),
            remarks=remarks,
            runs=tuple(run.source.removeprefix("run ") for run in captured.recordings),
        )
        keep(result, engine.store, subject=engine.target_name)
    return result


def _require(pipeline: Pipeline, records: int | Sequence[Any], language: str) -> None:
    is_command = isinstance(pipeline, list | tuple) and pipeline and all(isinstance(word, str) for word in pipeline)
    if not (is_command or callable(pipeline) or isinstance(pipeline, Endpoint)):
        raise TypeError("the pipeline must be a function, a command as a list of strings, or an Endpoint")
    if not isinstance(records, int | list | tuple):
        raise TypeError(f"records must be a number or a list, not {type(records).__name__}")
    if not 1 <= (count := records if isinstance(records, int) else len(records)) <= MAX_RECORDS:
        raise ValueError(f"there must be 1 to {MAX_RECORDS:,} records, not {count:,}")
    if language not in QUESTIONS:
        raise ValueError(f"the language is en or zh, not {language!r}")


def _text(answer: Answer) -> str | None:
    return None if answer.error or answer.text.strip() in ("", "null") else answer.text


def _calls(answer: Answer, captured: Captured) -> list[Call]:
    calls = [Call(ledger, step) for ledger in captured.ledgers() for step in ledger.run.calls]
    if calls:
        return sorted(calls, key=lambda call: call.step.started or 0)
    if answer.error:
        raise ExperimentError(f"the pipeline failed before it called a model: {head(answer.error.message, 300)}")
    reason = "; ".join(captured.troubles) or "calls are seen as they pass through httpx, aiohttp, requests or fetch"
    raise ExperimentError(f"no model call was recorded: {reason}")


def _remarks(
    fates: dict[str, Fate], control: dict[str, Fate], calls: Sequence[Call], answer: Answer, captured: Captured
) -> Iterator[str]:
    if {"not_listed", "output_cut"} & {*control.values()} and "not_listed" in fates.values():
        yield f"the model did not list even {counted(len(control), 'id')} in the control, so its list proves nothing"
    for call in calls:
        if call.step.failure:
            yield f"a request failed: {head(call.step.failure.message, 300)}"
        elif call.was_cut:
            yield f"the server read {call.reading.summary}; which records it cut is an estimate"
        elif call.reading.reported is None and "not_listed" in fates.values():
            yield "the server gave no token count, so a cut of its own cannot be ruled out"
    if answer.error and not any(call.has_failed for call in calls):
        yield f"the pipeline failed: {head(answer.error.message, 300)}"
    yield from captured.troubles
