"""`needle`: from the user's choices to a result."""

from collections.abc import Iterator, Sequence
from os import PathLike
from random import Random
from typing import TYPE_CHECKING, get_args

from msgspec.structs import replace

from unsilent.experiments.engine import Endpoint, Engine, ExperimentError, Options, Target
from unsilent.experiments.results import keep
from unsilent.experiments.rot.needles import items
from unsilent.experiments.rot.needles import plan as planning
from unsilent.experiments.rot.needles.course import FEWEST_CONTROLS, Course
from unsilent.experiments.rot.needles.filler import Filler, Generated
from unsilent.experiments.rot.needles.phrasebook import Language, phrasebook, shared_wording
from unsilent.experiments.rot.needles.recorded import Elsewhere, Recorded, Source
from unsilent.experiments.rot.needles.result import NeedleResult
from unsilent.experiments.rot.needles.trying import Trier
from unsilent.experiments.rot.needles.verdicts import concluded
from unsilent.experiments.rot.truncation import InputCheck, is_hosted
from unsilent.ledger.reconcile.servers import listed_window
from unsilent.model import Limit
from unsilent.text.phrasing import counted
from unsilent.text.tokens import estimate_tokens
from unsilent.text.words import HAN

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FILLER_READ, _FILLER_WANTED = 10, 3
"""Times the longest length. We read no more than the first, and with less than the second trials are much alike."""
_FILLER_USABLE = 0.8
_INSTRUCTION_TOKENS = 100


def needle(
    target: Target,
    *,
    lengths: Sequence[int] | None = None,
    depths: Sequence[float] = planning.DEFAULT_DEPTHS,
    repeats: int | None = None,
    search: bool = False,
    up_to: int | None = None,
    language: Language | None = None,
    facts: items.Facts | None = None,
    filler: Source | Sequence[Source] = (),
    distractors: int = 0,
    stale: bool = False,
    literal: bool = False,
    max_tokens: int = planning.DEFAULT_MAX_TOKENS,
    seed: int | None = None,
    **options: "Unpack[Options]",
) -> NeedleResult:
    """Hide a fact at each depth in each length of text, and say whether the model finds it less often as that grows.

    A callable gets a list of messages, and returns the API's response or the reply's text.
    `docs/needle.md` gives the arguments. Raises `ValueError` for a bad one, and else `ExperimentError`.
    """
    plan = planning.planned(lengths, depths, repeats, search, up_to, max_tokens)
    if distractors not in (0, 1, len(items.DISTRACTOR_KINDS)):
        raise ValueError("distractors must be 0, 1 or 4")
    if language not in (None, *get_args(Language)):
        raise ValueError(f"the language is en or zh, not {language!r}")
    if literal and facts is not None:
        raise ValueError("literal questions are for generated facts; your own facts keep their questions")
    own = [] if facts is None else items.read_facts(facts, distractors=distractors, stale=stale)
    with Engine(target, name="rot needle", **options) as engine:
        inputs, notes = InputCheck.of(engine, options, alike=not filler), list[str]()
        if (window := inputs.window or _listed(target)) and max_tokens > window.value // 4:
            plan = replace(plan, max_tokens=max(1, window.value // 4))
            notes.append(f"replies were limited to {plan.max_tokens:,} tokens, a quarter of the window")
        if window and lengths is None:
            reason = f"the window is {window.value:,} tokens ({window.setting})"
            plan = _stopped(plan, planning.room_in(window.value, plan.max_tokens), reason, notes)
        recorded, plan = _recorded(filler, engine, plan, notes) if filler else (None, plan)
        language = language or _language_of([item.question for item in own] or (recorded.texts() if recorded else []))
        book, seed = phrasebook(language), engine.seed % 10**9 if seed is None else seed
        source: Filler = recorded or Generated(book)
        offered = [items.template_of(item, distractors) for item in own] or items.generated(
            book, literal=literal, distractors=distractors, stale=stale
        )
        templates = Random(seed).sample(offered, min(len(offered), max(plan.design.most, FEWEST_CONTROLS)))
        notes += _about(own, len(templates))
        largest = max(_size_of(template(Random(0))) for template in templates)
        engine.expect(plan.worst_case(max(len(templates), FEWEST_CONTROLS), largest))
        trier = Trier(engine, book, source, inputs, seed, plan.max_tokens)
        blank = NeedleResult(
            target=engine.target_name,
            language=language,
            facts="own" if own else "literal" if literal else "generated",
            filler=source.kind,
            distractors=distractors,
            stale=stale,
            seed=seed,
            window=window.value if window else None,
            notes=tuple(map(engine.store.masked, notes)),
        )
        result = concluded(blank, Course(trier, plan, book, templates), trier)
        result = replace(result, requests=engine.spent.requests, tokens=engine.spent.tokens)
        keep(result, engine.store)
        return result


def _listed(target: Target) -> Limit | None:
    return listed_window(target.model) if isinstance(target, Endpoint) and is_hosted(target) else None


def _language_of(texts: Sequence[str]) -> Language:
    return "zh" if 2 * sum(bool(HAN.search(text)) for text in texts) > len(texts) else "en"


def _size_of(item: items.Item) -> int:
    return _INSTRUCTION_TOKENS + estimate_tokens(" ".join([item.fact, item.stale, item.question, *item.distractors]))


def _about(own: Sequence[items.Item], used: int) -> Iterator[str]:
    if used < len(own):
        yield f"{used} of your {len(own):,} facts were drawn, one for each trial at a length"
    if alike := sum(bool(shared_wording(item.fact, item.question)) for item in own):
        yield f"{alike} of your {counted(len(own), 'question')} repeat words of the fact, which makes it easier to find"


def _stopped(plan: planning.Plan, longest: int, reason: str, notes: list[str]) -> planning.Plan:
    lengths = planning.within(plan.lengths, longest, reason)
    if lengths != plan.lengths:
        notes.append(f"the lengths stop at {lengths[-1]:,}: {reason}")
    return replace(plan, lengths=lengths)


def _recorded(
    sources: Source | Sequence[Source], engine: Engine, plan: planning.Plan, notes: list[str]
) -> tuple[Recorded, planning.Plan]:
    listed = [sources] if isinstance(sources, str | PathLike | Elsewhere) else sources
    try:
        filler = Recorded(listed, engine.store, engine.settings.redact, _FILLER_READ * plan.lengths[-1])
    except ValueError as error:
        raise ExperimentError(str(error)) from None
    reason = f"the recorded runs hold only {counted(filler.tokens, 'token')} of distinct text"
    plan = _stopped(plan, int(_FILLER_USABLE * filler.tokens) // 10 * 10, reason, notes)
    if filler.tokens < _FILLER_WANTED * plan.lengths[-1]:
        notes.append("the longest trials share much of their filler, so one passage can sway them all; give more runs")
    if filler.problems:
        notes.append(f"{counted(len(filler.problems), 'part')} of the filler could not be read: {filler.problems[0]}")
    return filler, plan
