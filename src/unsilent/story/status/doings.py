"""Claims that something was done, set against the call that should have done it."""

from collections.abc import Callable
from functools import partial

from unsilent.story.effects import effect_of
from unsilent.story.moments import Action
from unsilent.story.results import outcome_of
from unsilent.story.results.expected import was_expected
from unsilent.story.statements import acknowledges_failure, admits, statements_of, strings_in
from unsilent.story.status import ties
from unsilent.story.status.held_back import held_back
from unsilent.story.status.reports import ID, Report, reports_in
from unsilent.story.status.telling import Telling
from unsilent.story.status.undone import is_reported, nothing_did, rules_out_calls
from unsilent.story.status.vocabulary import ANY, LOOK, name_of, profile_of, verbs
from unsilent.story.test_runs import test_run_of
from unsilent.story.verdicts import Claim
from unsilent.story.wording import phrases, plain
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head
from unsilent.text.words import content_words

KIND = "done"
NO_CALL = "no call did this"
NO_RECORD = "the call returned nothing, where a like call returned its record"
_ALREADY = compiled(r"already|duplicate|已经?(?:存在|被?取消|退款|发送|提交|支付|是|处理)|重复")
_HOUSEKEEPING = ("rm", "mkdir", "cp", "mv", "touch")


def claims_of_deeds(telling: Telling) -> list[Claim]:
    return [claim for report in telling.fact(_reports) if (claim := _judged(report, telling))]


def claims_without_a_call(telling: Telling) -> list[Claim]:
    """Those of `claims_of_deeds` whose reason is `NO_CALL`. The others are not judged."""
    reports = filter(_needs_a_call, telling.fact(_reports) if rules_out_calls(telling) else ())
    untied = (report for report in reports if not any(ties.fit(report, one, telling) for one in telling.earlier[::-1]))
    return [claim for report in untied if (claim := _judged(report, telling)) and claim.reason == NO_CALL]


def _reports(telling: Telling) -> list[Report]:
    return [report for report in reports_in(telling) if not _is_about_tests(report)]


def _needs_a_call(report: Report) -> bool:
    return report.deed not in (LOOK, "") and report.voice != "state" and bool(report.profile.deeds)


def _is_about_tests(report: Report) -> bool:
    return report.deed in (ANY, "") and bool(phrases("status", "tests").search(report.clause))


def _judged(report: Report, telling: Telling) -> Claim | None:
    claim = partial(Claim, speech=telling.speech, words=report.mention.sentence, kind=KIND)
    fits = {action: score for action in telling.earlier if (score := ties.fit(report, action, telling))}
    if not fits:
        if not _needs_a_call(report):
            return None
        return claim(verdict="guess", reason=NO_CALL if nothing_did(report, telling) else "no call is tied to it")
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
    if held := held_back(report, action, telling):
        return claim(verdict="contradicted", action=action, excerpt=head(held[1], 160), reason=held[0])
    if ties.is_null(action) and effect_of(action).kind == "write":
        return _after_null(claim, report, action, telling)
    return claim(verdict="supported", action=action, excerpt=outcome_of(action).excerpt)


def _after_null(claim: Callable[..., Claim], report: Report, action: Action, telling: Telling) -> Claim:
    """Many a function returns nothing when it works, or when there was nothing to do, so this is only a guess."""
    others = (other for other in telling.earlier if other.tool == action.tool and not ties.is_null(other))
    returns_records = any(other.args.keys() == action.args.keys() and _returned_its_record(other) for other in others)
    is_odd = returns_records and not _excuse(report, action, telling, is_plain=False)
    reason = NO_RECORD if is_odd and not ties.mended_by(action, report, telling) else "the call returned nothing"
    return claim(verdict="guess", action=action, excerpt=outcome_of(action).text, reason=reason)


def _returned_its_record(action: Action) -> bool:
    """And not the value before the change, or the rows of a query that the same tool ran."""
    outcome = outcome_of(action)
    if outcome.state != "ok" or effect_of(action).kind != "write":
        return False
    text = plain(outcome.text[: ties.READ_CHARS])
    return all(plain(value) in text for value in strings_in(action.args) if value.isascii() and " " not in value)


def _excuse(report: Report, failed: Action, telling: Telling, *, is_plain: bool) -> str:
    """Why the claim need not be false. `is_plain`: it can hardly be about anything but this call."""
    if _ALREADY.search(plain(outcome_of(failed).excerpt)) and (
        "already" in plain(report.mention.sentence) or is_reported(report, [failed])
    ):
        return "the result says that it was so already"
    if was_expected(telling.story, failed):
        return "the failure is what the user wanted to see"
    if any(admits(sentence) and not _is_about_another(sentence, report) for sentence in report.mention.beside()):
        return "the failure is admitted beside it"
    if not is_plain and (acknowledges_failure(telling.speech) or _relays(telling, failed)):
        return "the reply admits a failure"
    is_direct = bool(report.profile.deeds & profile_of(failed).deeds)
    if failed not in telling.fresh and not (is_direct and report.voice != "state"):
        return "it may be about something else"
    if (report.voice == "state" or not is_direct) and is_reported(report, telling.earlier, but=failed):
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
