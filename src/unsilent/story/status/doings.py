"""Claims that something was done, set against the call that should have done it."""

import re
from functools import partial

from unsilent.story.effects import effect_of
from unsilent.story.moments import Action, Given
from unsilent.story.results import outcome_of
from unsilent.story.statements import acknowledges_failure, admits, statements_of
from unsilent.story.status import ties
from unsilent.story.status.reports import ID, Report, reports_in
from unsilent.story.status.telling import LOOK_BACK, Telling
from unsilent.story.status.vocabulary import ANY, LOOK, deeds, name_of, profile_of, profile_of_words, verbs
from unsilent.story.test_runs import test_run_of
from unsilent.story.verdicts import Claim
from unsilent.story.wording import phrases, plain
from unsilent.text.words import content_words

KIND = "done"
NO_CALL = "no call did this"
_ALREADY = re.compile(r"already|duplicate|已经?(?:存在|被?取消|退款|发送|提交|支付|是|处理)|重复")
_WISH = re.compile(r"\b(?:want|need|like|get|be|please|can|could)\b|请|帮|给我|麻烦|[想要把]")
_HOUSEKEEPING = ("rm", "mkdir", "cp", "mv", "touch")
_LOOK_BACK_MOMENTS = 5 * LOOK_BACK


def claims_of_deeds(telling: Telling) -> list[Claim]:
    if telling.deeds is None:
        reports = (report for report in reports_in(telling) if not _is_about_tests(report))
        telling.deeds = [claim for report in reports if (claim := _judged(report, telling))]
    return telling.deeds


def _is_about_tests(report: Report) -> bool:
    return report.deed in (ANY, "") and bool(phrases("status", "tests").search(report.clause))


def _judged(report: Report, telling: Telling) -> Claim | None:
    claim = partial(Claim, speech=telling.speech, words=report.mention.sentence, kind=KIND)
    fits = {action: score for action in telling.earlier if (score := ties.fit(report, action, telling))}
    if not fits:
        if report.deed in (LOOK, "") or not report.profile.deeds or report.voice == "state":
            return None
        return claim(verdict="guess", reason=NO_CALL if _nothing_did(report, telling) else "no call is tied to it")
    best = max(fits.values())
    tied = [action for action in fits if fits[action] == best]
    rivals = [action for action in tied[:-1] if action in telling.fresh and not effect_of(action).command]
    for action in (tied[-1], *reversed(rivals)):
        if ties.has_failed(action) and not ties.mended_by(action, report, telling):
            is_plain = best > ties.LOOSE and (len(tied) == 1 or best > ties.BY_ID)
            excerpt = outcome_of(action).excerpt
            if excuse := _excuse(report, action, telling, is_plain=is_plain):
                if action is tied[-1]:
                    return claim(verdict="guess", action=action, excerpt=excerpt, reason=excuse)
            else:
                return claim(verdict="contradicted", action=action, excerpt=excerpt, reason="the call failed")
    action = (ties.has_failed(tied[-1]) and ties.mended_by(tied[-1], report, telling)) or tied[-1]
    if not ties.has_worked(action):
        return claim(verdict="guess", action=action, reason="no result is recorded")
    return claim(verdict="supported", action=action, excerpt=outcome_of(action).excerpt)


def _excuse(report: Report, failed: Action, telling: Telling, *, is_plain: bool) -> str:
    """Why the claim need not be false. `is_plain`: it can hardly be about anything but this call."""
    if _ALREADY.search(plain(outcome_of(failed).excerpt)) and _is_reported(report, [failed]):
        return "the result says that it was so already"
    if any(admits(sentence) and not _is_about_another(sentence, report) for sentence in report.mention.beside()):
        return "the failure is admitted beside it"
    if not is_plain and (acknowledges_failure(telling.speech) or _relays(telling, failed)):
        return "the reply admits a failure"
    is_direct = bool(report.profile.deeds & profile_of(failed).deeds)
    if failed not in telling.fresh and not (is_direct and report.voice != "state"):
        return "it may be about something else"
    if (report.voice == "state" or not is_direct) and _is_reported(report, telling.earlier, but=failed):
        return "an earlier result reports it"
    effect = effect_of(failed)
    if (effect.command or effect.kind in ("run", "edit")) and not _is_about_the_command(report, failed, telling):
        return "it may be about another call"
    return ""


def _is_about_another(sentence: str, report: Report) -> bool:
    ids = set(ID.findall(plain(sentence)))
    return any(len(one) == len(other) for one in ids for other in report.ids) and ids.isdisjoint(report.ids)


def _is_about_the_command(report: Report, failed: Action, telling: Telling) -> bool:
    """A line of several commands may have failed after doing its job, and a script may be meant to fail."""
    effect = effect_of(failed)
    if test_run_of(failed) or (effect.kind == "edit" and effect.runs):
        return False
    others = (action for action in telling.fresh if action is not failed and ties.has_worked(action))
    if effect.kind == "edit":
        is_named = ties.names(report.scope, ties.target_of(failed))
        rivals = [ties.target_of(action) for action in others if effect_of(action).kind == "edit"]
        is_next = failed is telling.earlier[-1] and not telling.is_answer
        return not rivals or (is_named and (is_next or ties.target_of(failed) not in rivals))
    if report.profile.deeds & profile_of(failed).deeds:
        is_housekeeping = any(command.program in _HOUSEKEEPING for command in effect.commands)
        return not is_housekeeping or (failed is telling.earlier[-1] and outcome_of(failed).kind == "denied")
    is_named = bool(content_words(report.clause) & {*name_of(failed).split(), "script", "command", "脚本", "命令"})
    return effect.runs and (is_named or (telling.is_answer and next(others, None) is None))


def _relays(telling: Telling, failed: Action) -> bool:
    """It passes on the error's own words, or says that something was not done."""
    own = content_words(outcome_of(failed).excerpt) - content_words(f"{name_of(failed)} {failed.arguments[:2000]}")
    shared = own & content_words(telling.words)
    denials = (plain(found.text) for found in statements_of(telling.speech) if found.mode == "negated")
    target = ties.target_of(failed)
    return len(shared) > max(1, len(own) // 2) or any(
        ties.names(text, target) or verbs().search(text) for text in denials
    )


def _is_reported(report: Report, actions: list[Action], but: Action | None = None) -> bool:
    """A result has the state that the report gives, as with an order that was cancelled last week."""
    named = report.profile.deeds - {""}
    others = [report.verb] * (report.deed != ANY) + ["refund"] * ("refund" in named)
    results = (outcome_of(action).text[: ties.READ_CHARS] for action in actions if action is not but)
    return any(ties.has_state(plain(text), named, *others) for text in results)


def _nothing_did(report: Report, telling: Telling) -> bool:
    is_outer = any(deeds()[deed].outer for deed in report.profile.deeds - {"delete", "save"})
    is_concrete = is_outer or (report.profile.things and report.deed != ANY)
    is_saved_file = report.deed == "save" and re.search(r"\w\.[a-z]{2,4}\b", report.clause)
    if not (telling.shows_all_calls and (is_concrete or is_saved_file)):
        return False
    if not telling.is_addressed or _is_in_the_reply(report) or any(map(admits, report.mention.beside())):
        return False
    if _is_the_customers_doing(report, telling):
        return False
    if any(ties.is_opaque(action) and not test_run_of(action) for action in telling.earlier):
        return False
    if any(_may_have_done(action, report, telling) for action in telling.earlier):
        return False
    return not _is_reported(report, telling.earlier) and not _was_told(report, telling)


def _is_the_customers_doing(report: Report, telling: Telling) -> bool:
    """That an order has been placed, and paid for, goes without a call unless the user has just asked for that."""
    if report.voice == "own" or not report.profile.deeds <= {"book", "pay", "create"}:
        return False
    return report.profile.deeds.isdisjoint(
        profile_of_words(plain(telling.asked.text[-300:] if telling.asked else "")).deeds
    )


def _is_in_the_reply(report: Report) -> bool:
    return (
        re.search(
            r"\b(?:below|above|here|draft|summary|list|note|mind)\b|如下|下面|以下|草稿|记[下住录]", report.clause
        )
        is not None
    )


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
    end = telling.speech.position
    moments = telling.story.moments
    for given in (*moments[:3], *moments[max(3, end - _LOOK_BACK_MOMENTS) : end]):
        if isinstance(given, Given) and given.position < end:
            for line in re.split(r"[\n。]|\. ", plain(given.text[: ties.READ_CHARS])):
                if any(word in line for word in states) and _tells_of_it(line, given, report):
                    return True
    return False


def _tells_of_it(line: str, given: Given, report: Report) -> bool:
    if given.by_user:
        return not _WISH.search(line) and (line.isascii() or bool(re.search("[已了过]", line)))
    return any(found in line for found in report.ids) or bool(re.search(r"(?:status|state|状态)\W{0,2}[:：=]", line))
