"""The server cut the request to fit its window, and answered as if nothing had happened.

## What it finds

Some servers shorten a prompt that does not fit and return status 200. The only trace is the token count.

| Server | What goes |
|---|---|
| Ollama, first stage | the oldest messages, which can include the user's question; the system prompt stays |
| Ollama, second stage | the start of what is left, system prompt included |
| Ollama and llama.cpp, context shift | half of the window, while the reply is being written |
| vLLM with `truncate_prompt_tokens` | the start, or the end with `truncation_side: "right"` |
| OpenAI Responses with `truncation: "auto"` | the oldest items |
| OpenRouter with `middle-out` or `context-compression` | the middle |

The rule fires when the reported count equals a known window, is the half window that Ollama 0.30.11 and later leave,
is a usual window size and too low for the request, is far under what the request must cost, or stalls while the
request grows. Which records went is worked out from token counts, so those figures are estimates.

## Severity

Error when the counts prove the cut and it took the system prompt or the question, or the question is about all the
records. Note when the same request was then sent again and read whole. Otherwise warning.

## What to do

Raise the window or send less; `unsilent budget` says how much fits. On Ollama's own API set `options.num_ctx`, and send
`"truncate": false` to get an error in place of a cut. Its `/v1` routes ignore both: set `OLLAMA_CONTEXT_LENGTH`, or
`PARAMETER num_ctx` in a Modelfile. If the window is not on the wire, give it under `windows` in the configuration.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.ledger.reconcile import Cut, model_key
from unsilent.ledger.reconcile.servers import overflow_of
from unsilent.ledger.tally import Tally, tally
from unsilent.model import Finding, Loss, Severity, Skipped, Step
from unsilent.rules import _calls as calls
from unsilent.rules.loss import _window_words as words
from unsilent.rules.loss._dropped import Dropped, dropped
from unsilent.rules.loss._transcripts import only_told
from unsilent.threads import is_told


def check(ledger: Ledger) -> Iterator[Finding | Skipped]:
    yield from only_told(ledger)
    answered = [step for step in calls.answered(ledger) if not is_told(step)]
    cuts = [(step, cut) for step in answered if (cut := ledger.reading(step).cut)]
    for group in calls.grouped(cuts, lambda pair: (model_key(pair[0]), ledger.reading(pair[0]).window)):
        step, cut = max(group, key=lambda pair: _weight(ledger, *pair))
        yield _finding(ledger, step, cut, [step for step, _ in group])
    usage_help = words.how_to_ask_for_usage(ledger.run.steps)
    unknown = [(step, why) for step in answered if (why := words.why_unknown(step, ledger.reading(step), usage_help))]
    for same in calls.grouped(unknown, lambda pair: pair[1]):
        reason, remedy = same[0][1]
        yield Skipped(reason=reason, help=remedy, steps=tuple(step.number for step, _ in same))


def _weight(ledger: Ledger, step: Step, cut: Cut) -> tuple[bool, bool, int]:
    """Of many cut requests, the one to show is the one that lost most for good."""
    reading = ledger.reading(step)
    return _read_again(ledger, step) is None, cut.sign != "shifted", reading.sent - (reading.reported or 0)


def _read_again(ledger: Ledger, step: Step) -> Step | None:
    """A later call with the same messages, of which the server read more and cut nothing."""
    for later in calls.calls_after(ledger, step):
        reading = ledger.reading(later)
        more = (reading.reported or 0) > (ledger.reading(step).reported or 0)
        if more and not reading.cut and calls.request_of(later).messages == calls.request_of(step).messages:
            return later
    return None


def _finding(ledger: Ledger, step: Step, cut: Cut, steps: list[Step]) -> Finding:
    reading = ledger.reading(step)
    reported = reading.reported or 0
    part = dropped(step, reading, cut, reported) if reading.countable else None
    records = _lost_records(part) if part and not calls.too_large_to_tally(step) else None
    retry = _read_again(ledger, step)
    cause = words.cause(step, reading, cut, part) + calls.recurrence(steps)
    evidence = [calls.input_evidence(step, reported)]
    evidence += [calls.message_evidence(step, index) for index in (part.touched[:1] if part else ())]
    if steps[0] is not step:
        evidence.append(calls.input_evidence(steps[0], ledger.reading(steps[0]).reported or 0))
    return Finding(
        severity="note" if retry else _severity(ledger, step, cut, part),
        layer="model",
        step=step.number,
        line=step.line,
        message=words.headline(step, reading, cut),
        missing=_missing(step, part, records.describe() if records else ""),
        cause=cause + (f"; step {retry.number} sent it again and it was read whole" if retry else ""),
        help=words.remedy(step, reading),
        evidence=tuple(evidence),
        loss=records.loss("window", estimated=True) if records else Loss(kind="window", estimated=True),
        ledger=(
            ledger.request_stage(step, records=records.before if records else None),
            ledger.read_stage(step, lost_here=True),
            ledger.answer_stage(step),
        ),
    )


def _lost_records(part: Dropped) -> Tally | None:
    records = tally([message.text for message in part.messages], part.kept_texts())
    return records if records and records.after < records.before else None


def _severity(ledger: Ledger, step: Step, cut: Cut, part: Dropped | None) -> Severity:
    # A shift comes after the model has read the prompt and begun to answer.
    if not cut.certain or cut.sign == "shifted" or part is None:
        return "warning"
    return "error" if part.system_went or part.question_went or ledger.asks_about_whole(step) else "warning"


def _missing(step: Step, part: Dropped | None, records: str) -> str:
    if part is None or not part.touched:
        return ""
    went = part.describe() + (f"; estimated from token counts: {records}" if records else "")
    went += "; the request is too large to name the records" if calls.too_large_to_tally(step) else ""
    return f"if the server keeps the end, as most do: {went}" if overflow_of(step) in ("unknown", "refuses") else went
