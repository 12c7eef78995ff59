"""Whether something that is told as done can only have been done by a call that was never made."""

import re

from unsilent.story.effects import effect_of
from unsilent.story.moments import Action, Given
from unsilent.story.results import outcome_of
from unsilent.story.statements import admits
from unsilent.story.status import ties
from unsilent.story.status.reports import Report
from unsilent.story.status.telling import LOOK_BACK, Telling
from unsilent.story.status.vocabulary import (
    ANY,
    deeds,
    deeds_named_in,
    name_of,
    profile_of,
    profile_of_words,
)
from unsilent.story.test_runs import test_run_of
from unsilent.story.wording import phrases, plain
from unsilent.text.patterns import compiled

_WISH = compiled(r"\b(?:want|need|like|get|be|please|can|could)\b|请|帮|给我|麻烦|[想要把]")
_OBJECT_CHARS = 4
_LOOK_BACK_MOMENTS = 5 * LOOK_BACK
_ASKS_ABOUT = compiled(r"^\W*(?:what|where|when|why|who|how|has|have|did|is|was|were)\b|了[吗没么]|怎么|什么|哪|是否")
_IN_THE_REPLY = compiled(r"\b(?:below|above|here|summary|list|note|mind)\b|如下|下面|以下|记[下住录]")


def is_reported(report: Report, actions: list[Action], but: Action | None = None) -> bool:
    """A result has the state that the report gives, as with an order that was cancelled last week."""
    named = _with_its_cause(report)
    others = [report.verb] * (report.deed != ANY) + ["refund"] * ("refund" in named)
    results = (outcome_of(action).text[: ties.READ_CHARS] for action in actions if action is not but)
    return any(ties.has_state(plain(text), named, *others) for text in results)


def rules_out_calls(telling: Telling) -> bool:
    """Somebody reads it, all calls before it are known, and none of them may have done just anything."""
    if not (telling.is_addressed and telling.shows_all_calls):
        return False
    return not any(ties.is_opaque(action) and not test_run_of(action) for action in telling.earlier)


def nothing_did(report: Report, telling: Telling) -> bool:
    is_outer = any(deeds()[deed].outer for deed in report.profile.deeds - {"delete", "save"})
    is_concrete = is_outer or (report.profile.things and report.deed != ANY)
    is_saved_file = report.deed == "save" and re.search(r"\w\.[a-z]{2,4}\b", report.clause)
    if not ((is_concrete or is_saved_file) and rules_out_calls(telling)):
        return False
    if _is_in_the_reply(report) or any(map(admits, report.mention.beside())):
        return False
    if _is_a_draft(telling) or (report.voice != "own" and not _was_asked_for(report, telling)):
        return False
    if any(_may_have_done(action, report, telling) for action in telling.earlier):
        return False
    return not is_reported(report, telling.earlier) and not _was_told(report, telling)


def _with_its_cause(report: Report) -> frozenset[str]:
    named = report.profile.deeds - {""}
    return named | {"cancel"} if "refund" in named else named


def _was_asked_for(report: Report, telling: Telling) -> bool:
    """That something "has been cancelled" may be news of the world, unless the user wanted it cancelled."""
    named = _with_its_cause(report)
    if any(deeds_named_in(name_of(action)) & named for action in telling.earlier):
        return False  # it has just looked up that refund
    users = [given.text[:2000] for given in _given_before(telling) if given.by_user]
    lines = (
        line for text in users for line in re.split(r"(?<=[.?!。？！\n])", plain(text)) if not _ASKS_ABOUT.search(line)
    )
    return any(named & profile_of_words(line).deeds or _asks_for_the_thing(line, report) for line in lines)


def _asks_for_the_thing(line: str, report: Report) -> bool:
    """As in 发邮件 and 订个酒店: a verb of one character counts when its object follows."""
    verbs = [verb for deed in report.profile.deeds for verb in deeds()[deed].said.split() if len(verb) == 1]
    objects = (rest[:_OBJECT_CHARS] for verb in verbs for rest in line.split(verb)[1:])
    return any(report.profile.things & profile_of_words(words).things for words in objects)


def _given_before(telling: Telling) -> list[Given]:
    end, moments = telling.speech.position, telling.story.moments
    near = (*moments[: min(3, end)], *moments[max(3, end - _LOOK_BACK_MOMENTS) : end])
    return [moment for moment in near if isinstance(moment, Given)]


def _is_a_draft(telling: Telling) -> bool:
    return bool(
        phrases("status", "drafting").search(
            f"{telling.words[:200]} {plain(telling.asked.text[:500]) if telling.asked else ''}"
        )
    )


def _is_in_the_reply(report: Report) -> bool:
    return _IN_THE_REPLY.search(report.clause) is not None


def _may_have_done(action: Action, report: Report, telling: Telling) -> bool:
    """Any write since the last answer may have had this as a side effect, unless it was on another record."""
    kind, does = effect_of(action).kind, profile_of(action).deeds
    if kind == "edit":
        return report.deed not in ("push", "commit", "deploy", "send")
    is_side_effect = report.voice != "own" or not deeds()[report.deed].outer
    return kind == "write" and is_side_effect and report.deed not in does and action in telling.fresh


def _was_told(report: Report, telling: Telling) -> bool:
    """The user, or pasted context, said that it is so. Instructions use the same words, and show nothing."""
    states = [word for deed in report.profile.deeds for word in ties.states_of(deed)] + [report.verb]
    for given in _given_before(telling):
        for line in re.split(r"[\n。]|\. ", plain(given.text[: ties.READ_CHARS])):
            if any(word in line for word in states) and _tells_of_it(line, given, report):
                return True
    return False


def _tells_of_it(line: str, given: Given, report: Report) -> bool:
    if given.by_user:
        return not _WISH.search(line) and (line.isascii() or bool(re.search("[已了过]", line)))
    return any(found in line for found in report.ids) or bool(re.search(r"(?:status|state|状态)\W{0,2}[:：=]", line))
