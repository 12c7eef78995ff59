"""The server refused the request because it does not fit the window.

## What it finds

The overflow errors of OpenAI, Anthropic, Gemini, Bedrock, DeepSeek, DashScope, vLLM, llama.cpp, Ollama and LiteLLM,
also when they arrive inside a response with status 200. The error is loud, but frameworks often catch it, and a plain
retry never clears it. The texts are in `data/overflow_errors.toml`.

## Severity

Error, or a note when a later call for the same task went through.

## What to do

If the input alone fits, lower the output cap: many servers reserve the whole cap in the window. Otherwise send less
or use a larger window. `unsilent budget` does the sum.
"""

import re
from collections.abc import Iterator
from functools import cache

from unsilent.ledger import Ledger
from unsilent.ledger.reconcile import model_key
from unsilent.model import Failure, Finding, Loss, Stage, Step
from unsilent.rules import _calls as calls
from unsilent.text.data_files import read_data
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head

_SEARCHED_CHARS = 4000
_THOUSANDS = compiled(r"(?<=\d),(?=\d{3}\b)")


def check(ledger: Ledger) -> Iterator[Finding]:
    refused = [(step, step.failure) for step in ledger.run.calls if step.failure and is_overflow(ledger, step)]
    for group in calls.grouped(refused, lambda pair: model_key(pair[0])):
        unmended = [pair for pair in group if _recovery(ledger, pair[0]) is None]
        yield _finding(ledger, *(unmended or group)[0], [step for step, _ in group])


@cache
def _patterns(section: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in read_data("overflow_errors.toml")[section].values()]


def _matches(failure: Failure, section: str) -> list[re.Match[str]]:
    text = _THOUSANDS.sub("", f"{failure.code or ''} {failure.message[:_SEARCHED_CHARS]}")
    return [match for pattern in _patterns(section) if (match := pattern.search(text))]


def is_overflow(ledger: Ledger, step: Step) -> bool:
    # DashScope answers an empty prompt with its overflow text.
    messages = calls.request_of(step).messages
    empty = ledger.reading(step).countable and not any(message.text or message.tool_calls for message in messages)
    return step.failure is not None and bool(_matches(step.failure, "refusals")) and not empty


def numbers_in(failure: Failure) -> dict[str, int]:
    matches = _matches(failure, "refusals") + _matches(failure, "details")
    numbers = {name: int(value) for match in matches for name, value in match.groupdict().items() if value}
    numbers |= {name: value for name, value in (("input", failure.prompt_tokens), ("window", failure.window)) if value}
    if "input" not in numbers and "total" in numbers:
        numbers["input"] = numbers["total"] - numbers.get("output", 0)
    return numbers


def _recovery(ledger: Ledger, step: Step) -> Step | None:
    """The next answered call of the same thread, or for the same question."""
    question = calls.last_user_message(step)
    for later in calls.calls_after(ledger, step):
        same_task = later.thread == step.thread or (question and question == calls.last_user_message(later))
        if same_task and later.reply and not later.failure:
            return later
    return None


def _finding(ledger: Ledger, step: Step, failure: Failure, steps: list[Step]) -> Finding:
    reading, numbers, cap = ledger.reading(step), numbers_in(failure), calls.request_of(step).output_cap
    window = numbers.get("window") or (reading.window.value if reading.window and not reading.window_is_hint else 0)
    prompt = numbers.get("input") or (reading.sent if reading.countable else 0)
    reserve = numbers.get("output") or (cap.value if cap else 0)
    size = f"{'' if 'input' in numbers else 'about '}{prompt:,} tokens"
    if "input" in numbers and prompt < window < prompt + reserve:
        setting = cap.setting if cap else "the output cap"
        message = f"the server refused {size} plus {reserve:,} reserved for output: its window is {window:,}"
        cause = f"the input fits, but {setting} is reserved in full"
        help = f"lower {setting} to {window - prompt} or less; the prompt need not change"
    else:
        message = f"the server refused a request {f'of {size}' if prompt else 'that is too long'}"
        message += f": its window is {window:,}" if window else ": it does not fit the window"
        over = f"the input is {prompt - window:,} tokens over the window" if prompt > window > 0 else ""
        cause = (over or f'the server says "{head(failure.message, 160)}"') + calls.character_guard(
            step, prompt, window
        )
        help = calls.window_remedy(step, max(prompt, window) + max(reserve, 0))
    recovery = _recovery(ledger, step)
    return Finding(
        severity="note" if recovery else "error",
        layer="model",
        step=step.number,
        line=step.line,
        message=message,
        cause=cause + (f"; step {recovery.number} went through" if recovery else "") + calls.recurrence(steps),
        help=help,
        evidence=(calls.point_at(step, "error", head(failure.message, 200)),),
        loss=Loss(kind="window"),
        ledger=(
            ledger.request_stage(step),
            Stage(step=step.number, label="model read", text="nothing, the request was refused", lost_here=True),
        ),
    )
