"""Replies that should be JSON and are not as wanted, each sorted to the one rule that reports it."""

import json
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from unsilent.ledger import Ledger
from unsilent.model import SEVERITIES, Evidence, Finding, Message, Severity, Step
from unsilent.rules import _calls as calls
from unsilent.rules.parse._markup import call_left_in
from unsilent.rules.parse._sequels import failures_after, is_parse_error, retry_of, whole_replies
from unsilent.rules.parse._shapes import breach_of, misreading_of
from unsilent.rules.parse._wishes import Wish, forces_a_tool, wish_of, words_asking_for_json
from unsilent.story import Action, stories_of
from unsilent.story.course import error_evidence, error_of
from unsilent.story.facts.provenance import is_masked
from unsilent.story.wording import phrases
from unsilent.text.finding_json import FoundJson, find_json
from unsilent.text.phrasing import excerpt_start, head

Kind = Literal["invalid", "wrapped", "shape"]
_MAX_RETRIES = 10


class BadReply(Struct, frozen=True, kw_only=True):
    kind: Kind
    step: Step
    text: str
    found: FoundJson
    setting: str
    """The field of the request that asks for JSON; empty where only words do."""
    errors: tuple[Step, ...]
    retry: Step | None
    breach: str = ""
    is_grave: bool = True
    action: Action | None = None


def bad_replies(ledger: Ledger, kind: Kind | None = None) -> list[BadReply]:
    return [bad for bad in ledger.shared(_bad_replies).values() if kind in (None, bad.kind)]


def worst_of(ledger: Ledger, bad: list[BadReply]) -> tuple[BadReply, Severity]:
    graded = [(each, _severity(ledger, each)) for each in bad]
    return min(graded, key=lambda pair: SEVERITIES.index(pair[1]))


def finding(ledger: Ledger, all_bad: list[BadReply], message: str, cause: str, help: str, at: int = 0) -> Finding:
    bad, severity = worst_of(ledger, all_bad)
    facts = [cause, f"the request asks for JSON in {bad.setting or 'words only'}" * (not bad.action)]
    facts += [f"the program then failed with {head(error_of(step), 100)}" for step in bad.errors[:1]]
    if mended := _mended_by(ledger, bad):
        facts.append(f"the reply at step {mended.number} could be used")
    elif bad.retry:
        facts.append("it was asked again, in vain")
    repeats = [each for each in all_bad if each is not bad and _severity(ledger, each) != "note"][-_MAX_RETRIES:]
    return Finding(
        severity=severity,
        layer="parse",
        step=bad.step.number,
        line=bad.step.line,
        message=message,
        cause="; ".join(filter(None, facts)) + calls.recurrence([each.step for each in all_bad]),
        help=help,
        tool=bad.action.tool if bad.action else None,
        evidence=(
            _quoted(bad, at),
            *(_quoted(each, 0) for each in repeats),
            # A step around the call starts before it, and the earliest step that is cited is taken for the cause.
            *(
                error_evidence(step)
                for each in (bad, *repeats)
                for step in each.errors
                if step.number > each.step.number
            ),
        ),
    )


def _quoted(bad: BadReply, at: int) -> Evidence:
    start = excerpt_start(bad.text, at - 60)
    excerpt = "..." * bool(start) + head(bad.text[start:], 160)
    return bad.action.call_evidence() if bad.action else calls.point_at(bad.step, "reply", excerpt)


def _severity(ledger: Ledger, bad: BadReply) -> Severity:
    if _mended_by(ledger, bad):
        return "note"
    if any(step.failure for step in bad.errors):
        return "error"
    return "warning" if bad.errors or bad.retry or (bad.setting and bad.is_grave) else "note"


def _mended_by(ledger: Ledger, bad: BadReply) -> Step | None:
    """A retry whose reply gave no trouble."""
    others = ledger.shared(_bad_replies)
    for _ in range(_MAX_RETRIES):
        retry = bad.retry
        if retry is None or retry.failure or retry not in others:
            return retry if retry and not retry.failure and retry in ledger.shared(_whole) else None
        bad = others[retry]
    return None


def _whole(ledger: Ledger) -> set[Step]:
    return set(whole_replies(ledger))


def _bad_replies(ledger: Ledger) -> dict[Step, BadReply]:
    actions = (action for story in stories_of(ledger) for action in story.actions)
    unrun = {action.asked_at: action for action in actions if action.by_model and action.result is None}
    found = (bad for step in whole_replies(ledger) for bad in _judged(ledger, step, unrun.get(step)))
    return {bad.step: bad for bad in found}


def _judged(ledger: Ledger, step: Step, unrun: Action | None) -> Iterator[BadReply]:
    request, reply = calls.request_of(step), calls.reply_of(step).message or Message("assistant")
    action = unrun if reply.tool_calls else None
    text = action.arguments if action else reply.text
    if (reply.tool_calls and not action) or not text.strip() or (not action and call_left_in(step)):
        return
    wish = Wish("tool_choice" * forces_a_tool(request), action.definition) if action else wish_of(request)
    failures = failures_after(ledger, step)
    words = "" if wish else words_asking_for_json(request)
    if not (wish and wish.setting) and not words and not failures:
        return
    found = find_json(text)
    errors = tuple(each for each in failures if is_parse_error(each))
    is_asked = bool(wish or words)
    if not is_asked and found.state == "absent" and not any(_is_its_error(text, each) for each in errors):
        return
    setting, retry = wish.setting if wish else "", retry_of(ledger, step)
    kind, breach, is_grave = _fault(step, text, found, wish, failures, errors)
    if kind == "shape" and not errors:
        errors = tuple(each for each in failures if misreading_of(step, found.value, each))
    if is_asked and not errors:  # a handler may have turned the error into a response
        errors = tuple(each for each in failures if each.kind == "span" and (each.status or 0) >= 500 and setting)
    is_telling = found.state in ("invalid", "cut") or bool(phrases("inputs", "json_alone").search(words))
    if kind and (errors or setting or (words and (retry or (is_telling and found.state != "absent")))):
        yield BadReply(
            kind=kind, step=step, text=text, found=found, setting=setting, errors=errors, retry=retry, breach=breach,
            is_grave=is_grave, action=action,
        )  # fmt: skip


def _fault(
    step: Step, text: str, found: FoundJson, wish: Wish | None, failures: list[Step], errors: tuple[Step, ...]
) -> tuple[Kind | None, str, bool]:
    if found.state != "valid":
        # A mask may stand where a number stood.
        return None if is_masked(text[max(0, found.problem_at - 2) :][:60]) and not errors else "invalid", "", True
    is_wrapped = found.place != "bare" or found.after_thinking
    if is_wrapped and any(_is_about_syntax(each) for each in errors):
        return "wrapped", "", True
    breach, is_grave = breach_of(wish, found.value) if wish else ("", False)
    shown = (misreading_of(step, found.value, each) for each in failures)
    if breach or (breach := next(filter(None, shown), "")):
        return "shape", breach, is_grave
    return "wrapped" if is_wrapped else None, "", True


def _is_about_syntax(step: Step) -> bool:
    return "validation error" not in error_of(step) or "Invalid JSON" in error_of(step)


def _is_its_error(text: str, step: Step) -> bool:
    """Parsing this text gives the very error that the program met."""
    try:
        json.loads(text)
    except (ValueError, RecursionError) as error:
        return str(error) in error_of(step) or text[:40] in error_of(step)
    return False
