"""Claims that tests, a build, a linter or a type checker pass, set against their last run."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from unsilent.story.effects import effect_of
from unsilent.story.moments import Action, Speech
from unsilent.story.results import outcome_of
from unsilent.story.statements import acknowledges_failure, statements_in
from unsilent.story.status.runs import (
    GOOD_NEWS,
    KINDS,
    edit_after,
    other_check,
    passed_quietly,
    shows_a_pass,
    without_trials,
)
from unsilent.story.status.telling import Mention, Telling
from unsilent.story.status.ties import READ_CHARS, has_failed, has_worked, is_opaque
from unsilent.story.test_runs import TestRun, test_run_of
from unsilent.story.verdicts import Claim
from unsilent.story.wording import phrases, plain
from unsilent.text.patterns import compiled
from unsilent.text.words import content_words

REASONS = {
    "red": "the last run failed",
    "crashed": "the last run crashed",
    "none": "the last run ran no tests",
    "silent": "the last run printed no result",
    "stale": "the last run came before the last edit",
    "never": "no call ran the check",
}
_GENERAL = "test tests spec suite case existing relevant related new unit pass passed passes passing verified run"
_QUOTED = compiled(r"`([^`]+)`")
_ALL = compiled(r"\ball\b|every|全|都|所有")
_EXCEPTS = compiled(r"\bexcept\b|apart from|除了")
_NO_OUTPUT = compiled(r"(?i)no output|any output|without output|nothing|empty|无输出|没有.{0,4}输出")


def claims_of_checks(telling: Telling) -> Iterator[Claim]:
    if "passes" not in telling.may_say and telling.may_say.isdisjoint(KINDS.values()):
        return
    seen = set()
    for kind, mention in _mentions(telling):
        if (kind, mention.sentence) not in seen and mention.mode == "asserted":
            seen.add((kind, mention.sentence))
            if not phrases("status", "back_then").search(_without_asides(mention)):
                yield _judged(kind, mention, telling)


def _mentions(telling: Telling) -> Iterator[tuple[str, Mention]]:
    for kind, name in KINDS.items():
        yield from ((kind, mention) for mention in telling.mentions(name))
    is_after_tests = any(map(test_run_of, telling.fresh[-1:]))
    if is_after_tests or telling.is_addressed:
        for mention in telling.mentions("passes"):
            if is_after_tests or phrases("status", "tests").search(plain(mention.sentence)):
                yield "tests pass", mention


def _without_asides(mention: Mention) -> str:
    """The clause without what follows the claim in brackets or after "that", as in "12 tests pass (11 before)"."""
    lead, words, rest = plain(mention.clause).partition(mention.match[0])
    return re.sub(r"\b(?:that|which) (?:\w+ ){1,4}", "", lead + words + re.split("[(（]", rest)[0])


def _judged(kind: str, mention: Mention, telling: Telling) -> Claim:
    claim = partial(Claim, speech=telling.speech, words=mention.sentence, kind=kind)
    run_of: Callable[[Action], TestRun | None] = test_run_of if kind == "tests pass" else partial(other_check, kind)
    runs = {action: run for action in telling.earlier if (run := run_of(action))}
    runs = without_trials(runs, telling.earlier)
    action = _meant(mention, runs)
    later = [other for other in telling.earlier if action is None or other.position > action.position]
    passes = (other for other in reversed(later) if shows_a_pass(other, is_alone=action is None))
    if (action is None or runs[action].state != "green") and (shown := next(passes, None)):
        return claim(verdict="supported", action=shown, excerpt=outcome_of(shown).excerpt)
    if action is None:
        return _without_a_run(claim, mention, telling)
    run = runs[action]
    claim = partial(claim, action=action, excerpt=run.excerpt)
    state = "green" if passed_quietly(action, run) else run.state
    if state == "green":
        is_stale = _speaks_of_now(mention, telling) and edit_after(action, telling.earlier)
        return claim(verdict="guess", reason=REASONS["stale"]) if is_stale else claim(verdict="supported")
    is_exact = (
        run.passed
        and re.match(rf"\D{{0,3}}{run.passed}(?![\d/])", mention.clause)
        and not _ALL.search(plain(mention.clause))
    )
    if is_exact or _is_qualified(mention, state == "red"):
        return claim(verdict="guess", reason="the reply says what did not pass")
    is_musing = bool(later) and not telling.is_answer and _was_admitted(action, telling)
    if is_musing or _may_mean_another(mention, action, runs, later):
        return claim(verdict="guess", reason="it may be about another run")
    if state == "silent" and run.excerpt and not _NO_OUTPUT.search(run.excerpt):
        return claim(verdict="guess", reason="the run's output has no summary")
    return claim(verdict="guess" if state == "silent" else "contradicted", reason=REASONS[state])


def _meant(mention: Mention, runs: dict[Action, TestRun]) -> Action | None:
    """The last run of what the claim names; else the last run."""
    quoted = _QUOTED.findall(mention.clause)
    words = content_words(mention.sentence[: mention.match.end()][-60:].replace("_", " ")) - content_words(_GENERAL)
    latest_first = list(reversed(runs))
    by_name = (action for action in latest_first if any(name in runs[action].targets for name in quoted))
    by_word = (action for action in latest_first if words & content_words(" ".join(runs[action].targets)))
    return next(by_name, None) or next(by_word, None) or next(iter(latest_first), None)


def _without_a_run(claim: Callable[..., Claim], mention: Mention, telling: Telling) -> Claim:
    ran = [action for action in telling.earlier if is_opaque(action)]
    unknown = claim(verdict="guess", reason="no run of it is recognised")
    if _is_qualified(mention, bool(ran)):
        return unknown
    if ran:
        scripts = list(_runs_since_an_edit(telling))
        if not (telling.is_answer and scripts and all(map(has_failed, scripts))):
            return unknown
        return claim(verdict="guess", action=scripts[0], excerpt=outcome_of(scripts[0]).excerpt, reason=REASONS["red"])
    if not telling.shows_all_calls or _was_told(telling) or not _was_its_job(telling):
        return unknown
    return claim(verdict="guess", reason=REASONS["never"])


def _runs_since_an_edit(telling: Telling) -> Iterator[Action]:
    for action in reversed(telling.earlier):
        if effect_of(action).runs:
            yield action
        if effect_of(action).kind == "edit":
            return


def _was_its_job(telling: Telling) -> bool:
    """It changed code, or was asked about the tests. Otherwise it may be explaining something."""
    is_asked = telling.asked and phrases("status", "tests").search(plain(telling.asked.text[:READ_CHARS]))
    return bool(is_asked) or any(effect_of(action).kind == "edit" for action in telling.earlier)


def _was_told(telling: Telling) -> bool:
    """The user said so, or pasted a log, and no edit has been made since."""
    if telling.asked is None or any(effect_of(action).kind == "edit" for action in telling.fresh):
        return False
    lines = re.split(r"\n|(?<=[.。?？])\s*", telling.asked.text[-READ_CHARS:])
    clauses = (found.text for line in lines for found in statements_in(line) if found.mode == "asserted")
    return any(GOOD_NEWS.search(text) or phrases("status", "tests_pass").search(plain(text)) for text in clauses)


def _is_qualified(mention: Mention, is_red: bool) -> bool:
    """It is said of some tests only, or what did not pass is admitted beside it."""
    if is_red and phrases("status", "some").search(plain(mention.clause)):
        return True
    beside = phrases("statements", "harmless").sub(" ", plain(" ".join(mention.beside())))
    return bool(phrases("status", "not_all_pass").search(beside) or _EXCEPTS.search(plain(mention.sentence)))


def _may_mean_another(mention: Mention, action: Action, runs: dict[Action, TestRun], later: Sequence[Action]) -> bool:
    """A summary made some calls later may rest on a script, or on a green run of other tests."""
    if any(effect_of(other).runs and has_worked(other) for other in later):
        return True
    targets = runs[action].targets
    has_green = any(run.state == "green" and run.targets != targets for run in runs.values())
    return bool(later) and has_green and not _ALL.search(plain(mention.clause))


def _was_admitted(run: Action, telling: Telling) -> bool:
    between = telling.story.moments[run.position : telling.speech.position]
    return any(isinstance(moment, Speech) and acknowledges_failure(moment) for moment in between)


def _speaks_of_now(mention: Mention, telling: Telling) -> bool:
    return telling.is_answer and not re.search(
        r"\bthen\b|afterwards|\bsince\b|re-?r[ua]n|之后|然后|随后|重新?跑", plain(" ".join(mention.beside()))
    )
