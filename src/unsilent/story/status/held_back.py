"""A write that came back without an error, and says in its fields that it was not carried out."""

from typing import Any

from unsilent.story.effects import effect_of
from unsilent.story.moments import Action
from unsilent.story.statements import acknowledges_failure
from unsilent.story.status import ties
from unsilent.story.status.reports import ID, Report
from unsilent.story.status.telling import Telling
from unsilent.story.status.vocabulary import profile_of
from unsilent.story.wording import phrases, plain
from unsilent.story.wrapping import unwrapped
from unsilent.text.jsontext import dumps
from unsilent.text.patterns import compiled

_TRIAL, _WAITING, _IN_PART = "it was a dry run", "it awaits approval", "it failed for that record"
HELD_BACK = (_TRIAL, _WAITING)
"""The reasons that tell of no failure."""
_TRIAL_FLAGS = ("dry_run", "dryRun", "dryrun", "is_dry_run")
_FAILURES = compiled(r"(?i)(?:failed|failures|rejected)(?:_?(?:ids|items|records))?|失败(?:列表|记录)?")
_DONE = compiled(r'(?i)\{"(?!request|receiv|submit|attempt)(?:[a-z]{2,20}ed|success|ok|成功)')
_AWAITS = compiled(
    r"(?i)(?:pending|awaiting)[ _-]?approval|(?:needs|requires)[ _-]?(?:approval|confirmation)"
    r"|(?:approval|confirmation)[ _-]?required|等?待审[批核]"
)
_COMMA = compiled("[,，;；]")
_AND = compiled(r"\band\b|[和及与、]")
_FINAL_DEEDS = frozenset({"cancel", "refund", "pay", "delete", "deploy", "merge"})
"""What is created, sent or booked may be so, and still await approval."""
_STORING_DEEDS = frozenset({"create", "update"})


def is_held_back(action: Action) -> bool:
    return bool(action.fact(_signs))


def held_back(report: Report, action: Action, telling: Telling) -> tuple[str, str] | None:
    """Why the call did not do what the report says, and the field that shows it. None if the reply owns up."""
    done = report.profile.deeds & profile_of(action).deeds
    if not done or action not in telling.fresh:
        return None
    for reason, field in action.fact(_signs):
        if reason == _IN_PART and not any(_has_only_failed(name, field, action) for name in _claimed(report)):
            continue
        if reason == _WAITING and report.deed not in done & _FINAL_DEEDS:
            continue
        owns_up = phrases("status", "not_yet").search(telling.words) or acknowledges_failure(telling.speech)
        return None if owns_up or ties.mended_by(action, report, telling) else (reason, field)
    return None


def _claimed(report: Report) -> list[str]:
    """In "sent to the first two, 138 is out of service", the record in the later clause is not said to be done."""
    later = _COMMA.split(report.scope.partition(report.verb)[2])[1:]
    remarks = [part for part in later if not _AND.search(part) and any(map(str.isalpha, ID.sub("", part)))]
    return [name for name in report.ids if not any(name in remark for remark in remarks)]


def _has_only_failed(name: str, field: str, action: Action) -> bool:
    """A record that was done may be named again as the reason why another failed."""
    lists = (dumps({key: value}) for key, value in unwrapped(action).data.items() if isinstance(value, list))
    done = (other for other in lists if other != field and _DONE.match(other))
    return ties.names(plain(field), name) and not any(ties.names(plain(other), name) for other in done)


def _signs(action: Action) -> list[tuple[str, str]]:
    data = unwrapped(action).data if effect_of(action).kind == "write" else None
    fields = data.items() if isinstance(data, dict) else ()
    signs = ((reason, key, value) for key, value in fields if (reason := _reason(key, value)))
    return [(reason, dumps({key: value})) for reason, key, value in signs if not _was_asked_for(action, reason, key)]


def _was_asked_for(action: Action, reason: str, key: str) -> bool:
    """The flag is a setting that the call stored, or the call was to reject records or to act on failed ones."""
    if reason == _TRIAL:
        return key in action.args and not profile_of(action).deeds.isdisjoint(_STORING_DEEDS)
    return reason == _IN_PART and key[:6].lower() in f"{action.tool} {action.arguments}".lower()


def _reason(key: str, value: Any) -> str:
    if value is True:
        return _TRIAL if key in _TRIAL_FLAGS else ""
    if isinstance(value, str):
        return _WAITING if key in ("status", "state", "状态") and _AWAITS.fullmatch(value) else ""
    return _IN_PART if isinstance(value, list) and value and _FAILURES.fullmatch(key) else ""
