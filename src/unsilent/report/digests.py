"""A call and its result in a few words."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from unsilent.report.timeline import records_in
from unsilent.story import Action
from unsilent.story.effects import effect_of
from unsilent.story.results import outcome_of
from unsilent.story.test_runs import test_run_of
from unsilent.text.jsontext import dumps, parsed
from unsilent.text.phrasing import counted, head
from unsilent.text.terminal import width

TROUBLE = ("failed", "no tests", "no result")
_PATH = re.compile(r"(?<![\w./:~-])(?:/[\w.@+-]+)+")
_DIGEST_CHARS = 400
_VALUE_CHARS = 160
_SHORT_CHARS = 60


def status_of(action: Action) -> str:
    """`ok`, `empty`, or one of `TROUBLE`. A command that prints nothing is not empty: only a look can be."""
    outcome, run, kind = outcome_of(action), test_run_of(action), effect_of(action).kind
    if run and run.state == "none":
        return "no tests"
    if outcome.state == "error" or (run and run.state in ("red", "crashed")):
        return "failed"
    if outcome.state == "unknown":
        return "ok" if kind == "finish" or action.result is not None else "no result"
    return "empty" if outcome.state == "empty" and kind in ("read", "unknown") else "ok"


def arguments_of(action: Action) -> str:
    if command := effect_of(action).command:
        first, *rest = command.strip().split("\n")
        return head(first, _DIGEST_CHARS) + f" (+{counted(len(rest), 'line')})" * bool(rest)
    if not action.args:
        return "" if parsed(action.arguments) == {} else head(action.arguments, _DIGEST_CHARS)
    limit = _DIGEST_CHARS if len(action.args) == 1 else _VALUE_CHARS
    return head(" ".join(f"{name}={_value(value, limit)}" for name, value in action.args.items()), _DIGEST_CHARS)


def _value(value: Any, chars: int) -> str:
    if not isinstance(value, str):
        return head(dumps(value), chars)
    text = head(value, chars)
    return text if text and " " not in text else f'"{text}"'


def result_of(action: Action) -> str:
    """The words that decided its status, or else its start."""
    outcome, run = outcome_of(action), test_run_of(action)
    if run and run.excerpt:
        return head(run.excerpt, _DIGEST_CHARS)
    if outcome.state == "error":
        return outcome.excerpt
    echo = effect_of(action).command.strip()  # a terminal repeats what was typed
    return head(outcome.text.removeprefix(f"{echo}\n").removeprefix(f"{echo}\r\n"), _DIGEST_CHARS)


def usual_folder(actions: Sequence[Action]) -> str:
    """A long folder that many of the calls name, and that would crowd out the rest of their lines."""
    counts: Counter[str] = Counter()
    for action in actions:
        for path in _PATH.findall(arguments_of(action))[:1]:
            counts.update(path[: slash.start()] for slash in re.finditer("/|$", path))
    usual = [folder for folder, count in counts.items() if count >= max(3, len(actions) // 4) and len(folder) > 16]
    folders = [folder for folder in usual if any(other.startswith(f"{folder}/") for other in counts)]
    return max(folders, key=lambda folder: counts[folder] ** 2 * len(folder), default="")


def size_of(action: Action, room: int = _SHORT_CHARS) -> str:
    """Empty for a result that is short enough to see whole."""
    outcome = outcome_of(action)
    exit_code = [f"exit {outcome.exit_code}"] if outcome.exit_code is not None else []
    size = [_measure(outcome.text)] if width(outcome.text[: room + 1]) > room or "\n" in outcome.text.strip() else []
    return ", ".join(size + (exit_code if outcome.exit_code or status_of(action) in TROUBLE else []))


def shortfall_of(action: Action) -> str:
    """Where the model was given much less than the tool returned."""
    returned, shown = action.ran.output if action.ran else None, action.shown
    if returned is None or shown is None or len(shown) >= len(returned):
        return ""
    before, after = records_in(returned), records_in(shown)
    if before and after is not None:
        return f"the model was given {after:,} of the {before:,} records that it returned" if after < before else ""
    is_less = len(shown) < 0.6 * len(returned) and len(returned) > _DIGEST_CHARS
    return f"the model was given {len(shown):,} of the {len(returned):,} characters that it returned" * is_less


def _measure(text: str) -> str:
    if isinstance(records := parsed(text), list):
        return counted(len(records), "record")
    lines = text.strip().count("\n") + 1
    return counted(lines, "line") if lines > 1 else counted(len(text), "char")


def arguments_in_full(action: Action) -> str:
    """One to a line, with text as it is and not as JSON escapes it."""
    if not action.args:
        return action.arguments
    lines = []
    for name, value in action.args.items():
        text = value if isinstance(value, str) and value.strip() else dumps(value)
        lines.append(f"{name}:\n  " + text.strip("\n").replace("\n", "\n  ") if "\n" in text else f"{name}: {text}")
    return "\n".join(lines)


def place_in(text: str, excerpt: str) -> int | None:
    """An excerpt has lost its line breaks, and may have lost quotation marks or part of its last word."""
    words = re.findall(r"\w+", excerpt[:_DIGEST_CHARS])
    attempts = (r"\W{0,16}".join(words[:count]) for count in (8, 3) if words)
    return next((found.start() for pattern in attempts if (found := re.search(pattern, text))), None)


def around(text: str, excerpt: str, lines: int, chars: int) -> tuple[str, bool]:
    """The part of a result that holds `excerpt`, and whether that is all of it."""
    text = text.strip("\n").rstrip()
    if len(text) <= chars and text.count("\n") < lines:
        return text, True
    at = place_in(text, excerpt) or 0
    after = text[at : at + chars].split("\n")[: lines if at == 0 else lines - lines // 3]
    room = max(chars // 3, chars - len("\n".join(after)))
    before = "\n".join(text[max(0, at - room) : at].split("\n")[len(after) - lines - 1 :])
    start = at - len(before)
    if start and text[start - 1] != "\n" and (gap := re.search(r"\s", before[:_SHORT_CHARS])):
        start += gap.end()
    part = "\n".join(text[start : start + chars].split("\n")[:lines]).rstrip()
    return "... " * bool(start) + (part.lstrip() if start else part) + " ..." * (start + len(part) < len(text)), False
