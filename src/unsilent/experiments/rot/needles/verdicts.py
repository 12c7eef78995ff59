"""What the trials show. Truncation is ruled out before anything is called rot."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from unsilent.experiments.rot.needles.course import Course, shortest_cut
from unsilent.experiments.rot.needles.result import Finding, NeedleResult
from unsilent.experiments.rot.needles.search import WEAKEST_BASELINE, Bracket, Level, bracket
from unsilent.experiments.rot.needles.trying import NeedleTrial, Trier
from unsilent.experiments.rot.truncation import is_overflow
from unsilent.ledger.reconcile.servers import LOCAL_SERVERS
from unsilent.text.phrasing import counted, head, listed

_Said = tuple[Finding, str, str]
"""With the verdict and the help."""
_PLACES = {0.0: "start", 0.5: "middle", 1.0: "end"}
_NOTABLE = 0.01
_CUT_HELP = "raise the window (on Ollama, `num_ctx`), or run `unsilent probe` so that the default lengths stop at it"
_ASIDE_HELP = {
    "output cut": "raise --max-tokens: a model that thinks first needs thousands",
    "rate-limited": "set --tokens-per-minute or --requests-per-minute",
}


def concluded(result: NeedleResult, course: Course, trier: Trier) -> NeedleResult:
    """Runs the course."""
    levels, notes, unreached = course.run(), [*result.notes], None
    proof = bracket(levels).proof
    # A gateway may count a request and then cut it. The server that runs the model counts what it read.
    is_trusted = trier.inputs.refuses or trier.last_answer.server in LOCAL_SERVERS
    if proof and not (is_trusted and _is_counted(trier, proof.length)):
        unreached = course.unreached(proof.length)
    cut = shortest_cut(trier.trials())
    levels = [level for level in levels if not cut or level.length < cut]
    found = bracket(levels)
    said = _of_drop(found, levels[0], unreached, trier, notes) if found.proof else None
    if cut:
        reason = trier.reason_for_cut(cut)
        if said:
            notes.append(f"from {cut:,} tokens on, the input is cut: {reason}")
        elif found.finding == "no drop":
            notes.append(f"up to {found.holds_at:,} tokens, where the input arrives whole, there is no drop")
        said = said or ("truncation", f"truncation, not rot: {reason}", _CUT_HELP)
    trials = trier.trials()
    finding, verdict, help = said or _of_no_drop(found, levels, course, trials, result)
    return replace(
        result,
        finding=finding,
        verdict=verdict,
        help=help,
        holds_at=found.holds_at,
        fails_at=found.fails_at if finding == "rot" else None,
        cut_at=cut,
        window=course.stated.value if course.stated else result.window,
        levels=tuple(levels),
        trials=tuple(trials),
        notes=(*notes, *_remarks(found, levels, course, trials)),
    )


def _is_counted(trier: Trier, length: int) -> bool:
    return all(trial.input == "whole" for trial in trier.trials() if trial.length == length and trial.is_graded)


def _of_drop(found: Bracket, base: Level, unreached: Sequence[float] | None, trier: Trier, notes: list[str]) -> _Said:
    """`unreached` is None where the counts were proof enough."""
    assert found.proof
    length = found.proof.length
    is_counted, shows_cuts = _is_counted(trier, length), bool(shortest_cut(trier.trials()))
    notes.append(f"at {length:,} tokens {_set_against(found.proof, base)}")
    if unreached and not (is_counted and shows_cuts):
        counts = "the token counts show no cut, but a gateway may count before it cuts"
        notes.append(counts if is_counted else "no token counts show whether the input arrived whole")
        places = listed([_PLACES[depth] for depth in unreached], "or")
        verdict = f"suspect truncation near {length:,} tokens, where even a literal fact at the {places} is lost"
        return "inconclusive", f"inconclusive: {verdict}", "`unsilent probe` measures the window of the model's server"
    if unreached == [] and not is_overflow(trier.last_answer):
        notes.append("it was not cut: literal facts came back from the start, middle and end of a longer input")
    else:
        notes.append(
            "it was not cut: " + ("the server counted all of it" if is_counted else "a longer input is refused")
        )
    verdict = f"rot: holds at {found.holds_at:,} tokens, fails at {found.fails_at:,}"
    return "rot", verdict, "`unsilent rot compare` shows whether a shorter context helps on your own questions"


def _of_no_drop(
    found: Bracket, levels: Sequence[Level], course: Course, trials: Sequence[NeedleTrial], result: NeedleResult
) -> _Said:
    easier = "try --literal" if result.facts == "generated" else "try easier facts, or another model"
    last = levels[-1] if levels else None
    latest = [trial for trial in trials if not last or trial.length == last.length]
    aside = Counter(trial.outcome for trial in latest if not trial.is_graded)
    is_ungraded = last.standing == "unmeasured" if last else 2 * aside.total() >= len(latest)
    if aside and is_ungraded and found.finding != "no drop":
        outcome, where = aside.most_common(1)[0][0], f"at {last.length:,} tokens" if last else "in the controls"
        example = next(trial.reply for trial in latest if trial.outcome == outcome)
        why = f"{aside.total()} of {counted(len(latest), 'trial')} {where} could not be graded ({outcome})"
        return "inconclusive", f"inconclusive: {why}", _ASIDE_HELP.get(outcome, f"the first said: {example}")
    if not last and course.known > course.too_hard:
        why = "the model answers the questions without the facts, so they do not test its reading"
        return "inconclusive", f"inconclusive: {why}", "use facts whose answers it cannot know or guess"
    if not last:
        return "inconclusive", "inconclusive: the model misses most facts even with no filler around them", easier
    if levels[0].share < WEAKEST_BASELINE:
        why = (
            f"the model finds only {last.hits} of {last.trials} facts at {last.length:,} tokens, too few to show a drop"
        )
        return "inconclusive", f"inconclusive: {why}", "try fewer distractors" if result.distractors else easier
    if found.finding == "no drop":
        harder = "" if result.distractors else "--distractors 4, --stale and --filler make the test more like real use"
        return "no drop", f"no drop up to {found.holds_at:,} tokens", harder
    if len(levels) == 1:
        return "inconclusive", f"inconclusive: the server refuses {course.refused:,} tokens", "give shorter --lengths"
    looks = "too few trials to say that it holds" if last.standing == "unsure" else "which may be chance"
    why = f"{last.hits} of {last.trials} at {last.length:,} tokens against {levels[0].share:.0%} when short, {looks}"
    return "inconclusive", f"inconclusive: {why}", f"run --lengths {last.length} with more --repeats"


def _set_against(level: Level, base: Level) -> str:
    chance = "p < 0.001" if (level.p_value or 0) < 0.001 else f"p = {level.p_value:.3f}"
    return (
        f"it found {level.hits} of {level.trials}, against {base.hits} of {base.trials} at {base.length:,} ({chance})"
    )


def _remarks(found: Bracket, levels: Sequence[Level], course: Course, trials: Sequence[NeedleTrial]) -> Iterator[str]:
    if course.refused:
        window = f": its window is {course.stated.value:,}" if course.stated else ", and states no window"
        yield f"the server refused a request of {course.refused:,} tokens{window}"
    if levels and course.too_hard:
        yield f"left out: {counted(course.too_hard, 'question')} that the model failed with the fact alone"
    if levels and course.known:
        yield f"left out: {counted(course.known, 'question')} that the model answered without the fact"
    absent = [trial for trial in trials if trial.role == "absent" and trial.is_graded]
    if guesses := sum(trial.outcome not in ("abstained", "correct") for trial in absent):
        yield f"with no fact to find, it answered anyway {guesses} times in {len(absent)}, so it hides its misses"
    for level in levels[1:]:
        if level.standing == "unmeasured" and found.finding != "inconclusive":
            first = next(trial for trial in trials if trial.length == level.length and not trial.is_graded)
            yield f"nothing is known from {level.length:,} tokens on ({first.outcome}: {head(first.reply, 200)})"
        elif level.standing == "holds" and level.p_value is not None and level.p_value < _NOTABLE:
            yield f"{level.length:,} tokens holds, but is lower than the baseline: {_set_against(level, levels[0])}"
        elif level.standing == "holds" and found.proof and level.length > found.proof.length:
            yield f"accuracy rises again at {level.length:,} tokens"
    if not any(trial.reported for trial in trials):
        yield "the target gives no token counts, so all lengths are our estimates"
