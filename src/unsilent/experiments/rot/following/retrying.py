"""Ask the turn again, with a focused and with the full context, and say what that shows."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from unsilent.experiments.engine import Answer, Endpoint, Engine, Options, Trial
from unsilent.experiments.rot.comparing.chat import Chat, linked, paired, size_of
from unsilent.experiments.rot.following.focusing import focused
from unsilent.experiments.rot.following.phrase import Scorer
from unsilent.experiments.rot.following.result import Arm, Attempt, Retrial, Shown
from unsilent.experiments.rot.following.sightings import text_of
from unsilent.experiments.rot.following.turn import Turn
from unsilent.experiments.rot.resending import resent
from unsilent.experiments.rot.scoring import GRADES
from unsilent.experiments.rot.statistics import fisher
from unsilent.experiments.rot.truncation import InputCheck, set_aside
from unsilent.model import Request
from unsilent.protocols.values import dig
from unsilent.text.phrasing import head

ALPHA = 0.05
_OUTPUT_TOKENS = 1024
_HARDLY_SHORTER = 0.8
_TEMPERATURES = ("temperature", "options.temperature", "generationConfig.temperature")
_ONE_CASE = "one prompt, however often it is repeated, is one case: `unsilent rot compare` shows how often this happens"


def retried(turn: Turn, scorer: Scorer, engine: Engine, times: int, options: Options) -> Retrial:
    request = turn.call.request or Request()
    chats: dict[Arm, Chat] = {"focused": focused(turn, scorer), "full": paired(linked(p.message for p in turn.prompt))}
    plan = [(arm, _trial(chat, request, engine, arm, seed)) for arm, chat in chats.items() for seed in range(times)]
    answers = engine.run([trial for _, trial in plan])
    inputs, tools = InputCheck.of(engine, options), request.tools if isinstance(engine.target, Endpoint) else ()
    if _window(request, engine) and not dig(dict(options.get("fields") or {}), "options.num_ctx"):
        inputs.window = request.window
    sent = {arm: Request(messages=chat, tools=tools) for arm, chat in chats.items()}
    for (arm, _), answer in zip(plan, answers, strict=True):
        inputs.note(sent[arm], answer, is_short=arm == "focused")
    attempts, doubts = [], dict[str, None]()
    for (arm, _), answer in zip(plan, answers, strict=True):
        arrival, said = inputs.read(sent[arm], answer), _said(answer)
        outcome: str = set_aside(answer, arrival) or scorer.grade(said)
        if answer.message and answer.message.tool_calls and outcome == "other wrong" and not _was_a_call(turn):
            outcome = "called a tool"
        if arm == "full" and arrival.state != "whole" and not answer.error:
            doubts[arrival.reason] = None
        attempts.append(Attempt(arm=arm, outcome=outcome, tokens=arrival.tokens, answer=said, run=answer.run))
    shows, conclusion = _conclusion(attempts, bool(turn.carriers), next(iter(doubts), ""))
    caveats = (*_caveats(turn, scorer, engine, chats), _ONE_CASE)
    return Retrial(
        target=engine.target_name, shows=shows, conclusion=conclusion, attempts=tuple(attempts), caveats=caveats
    )


def _trial(chat: Chat, request: Request, engine: Engine, arm: Arm, seed: int) -> Trial:
    """With the recorded temperature, output cap and window."""
    cap = request.output_cap.value if request.output_cap and request.output_cap.value > 0 else _OUTPUT_TOKENS
    trial = resent(chat, request.tools, engine.target, cap, arm)
    temperatures = (dig(dict(request.params), path) for path in _TEMPERATURES)
    temperature = next((each for each in temperatures if isinstance(each, int | float)), None)
    fields = {"options": {"num_ctx": window}} if (window := _window(request, engine)) else {}
    return replace(trial, temperature=temperature, seed=seed + 1, fields={**trial.fields, **fields})


def _window(request: Request, engine: Engine) -> int | None:
    is_ollama = isinstance(engine.target, Endpoint) and engine.target.api == "ollama"
    return request.window.value if request.window and is_ollama else None


def _said(answer: Answer) -> str:
    return answer.error.message if answer.error else text_of(answer.message) if answer.message else answer.text


def _was_a_call(turn: Turn) -> bool:
    return bool(turn.reply and turn.reply.tool_calls)


def _conclusion(attempts: Sequence[Attempt], has_fact: bool, doubt: str) -> tuple[Shown, str]:
    graded = {arm: [a.outcome for a in attempts if a.arm == arm and a.outcome in GRADES] for arm in ("focused", "full")}
    (short_right, short), (long_right, long) = ((each.count("correct"), len(each)) for each in graded.values())
    if any(attempt.outcome == "input truncated" for attempt in attempts):
        return "truncation", f"the endpoint cut the input ({doubt}): that is truncation, and shows nothing about rot"
    if not short or not long:
        first = next(attempt for attempt in attempts if not graded[attempt.arm])
        advice = "raise the limit with --field" if first.outcome == "output cut" else head(first.answer, 160)
        return "inconclusive", f"inconclusive: no {first.arm} attempt could be graded ({first.outcome}: {advice})"
    if fisher(short_right, short, long_right, long) < ALPHA:
        if not has_fact:
            return (
                "absence",
                "given the fact, the model answers rightly: the cause is that the request lacks it, not rot",
            )
        if doubt:
            return "inconclusive", f"the focused context does better, but truncation is not ruled out: {doubt}"
        return (
            "context",
            "the model read the whole prompt, and can use the fact, but the rest of the context gets in its way",
        )
    if long_right == long:
        return "not reproduced", "the full context was answered rightly each time, so the failure did not come again"
    if not short_right:
        return (
            "not context",
            "the focused context fails too, so length is not shown to be the cause",
        )
    return "inconclusive", "inconclusive: the difference could be chance; raise --times"


def _caveats(turn: Turn, scorer: Scorer, engine: Engine, chats: dict[Arm, Chat]) -> Iterator[str]:
    wrong = f", and not {' or '.join(map(repr, scorer.stale))}" if scorer.stale else ""
    yield f"a correct answer asserts {' or '.join(repr(head(each, 40)) for each in scorer.expect)}{wrong}"
    if turn.carriers and size_of(chats["focused"]) > _HARDLY_SHORTER * size_of(chats["full"]):
        yield "the focused context is hardly shorter than the full one"
    recorded = turn.call.request.model if turn.call.request else ""
    if isinstance(engine.target, Endpoint) and recorded and engine.target.model != recorded:
        yield f"the recording was made with {recorded}, which may behave otherwise"
    if any(placed.message.attachments for placed in turn.prompt):
        yield "attachments were not sent again"
