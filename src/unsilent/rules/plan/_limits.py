"""The signs that an agent used up its steps."""

from collections.abc import Iterator

from msgspec import Struct

from unsilent.errors import kind_of_error
from unsilent.ledger import Ledger
from unsilent.model import Step
from unsilent.rules.history._endings import is_seen_to_end, left_waiting
from unsilent.story import Given, Speech, stories_of
from unsilent.story.wording import table
from unsilent.text.patterns import compiled
from unsilent.threads import is_told

_USUAL_LIMITS = (5, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 75, 80, 100, 150, 200, 250, 300, 500)
_NOTABLE_ROUNDS = 10
_TELLING_ROUNDS = 20
"""So many that a recording is unlikely to have been read at just this call."""
_END_CHARS = 2000
_NUMBER = compiled(r"(?i)(?:limit|turns|steps|iterations|步数|轮次|轮数|次数)\D{0,12}?(\d{1,6})")


class LimitReached(Struct, frozen=True, kw_only=True):
    step: Step
    path: str
    words: str
    """Empty where only the recording's ending shows it."""
    setting: str = ""
    value: int | None = None
    is_sure: bool = True


def limit_reached(ledger: Ledger) -> LimitReached | None:
    return ledger.shared(_first_sign)


def _first_sign(ledger: Ledger) -> LimitReached | None:
    signs = (sign for way in (_errors, _closing_words, _ending) for sign in way(ledger))
    return next(signs, None) if ledger.run.calls else None


def _errors(ledger: Ledger) -> Iterator[LimitReached]:
    """The last, which is the one that the program was left with."""
    failed = [(step, step.failure) for step in ledger.run.steps if step.failure]
    # A solver in a tool runs out of iterations too, and Python has a recursion limit of its own.
    of_tools = {failure.message for step, failure in failed if step.kind in ("tool", "external")}
    for step, failure in reversed(failed):
        said = f"{failure.code or ''} {failure.message}".strip()
        if step.kind not in ("exception", "span", "node") or failure.message in of_tools or "tokens_limit" in said:
            continue
        kind = kind_of_error(said)
        if (kind and kind.name == "step-limit") or "call limits exceeded" in said:
            settings = table("plans")["settings"]
            setting = next((name for word, name in settings.items() if word in said.lower()), "")
            number = _NUMBER.search(said[:_END_CHARS])
            value = int(number[1]) if number else None
            yield LimitReached(step=step, path="error", words=failure.message, setting=setting, value=value)


def _closing_words(ledger: Ledger) -> Iterator[LimitReached]:
    texts = [(step, "output", step.output) for step in ledger.run.steps if step.kind in ("span", "node", "log")]
    for story in stories_of(ledger):
        said = [moment for moment in story.moments if isinstance(moment, Speech | Given)]
        texts += [(m.step, m.path, m.text[:100]) for m in said if not (isinstance(m, Given) and m.by_user)]
    # A span's output may hold the whole history, with any words that a tool or the user brought in.
    brought = [action.result or "" for story in stories_of(ledger) for action in story.actions]
    brought += [m.text for story in stories_of(ledger) for m in story.moments if isinstance(m, Given) and m.by_user]
    ends = [(step, path, text[-_END_CHARS:]) for step, path, text in texts if text]
    all_ends = "\n".join(end for _, _, end in ends)
    closing = {
        words: setting
        for words, setting in table("plans")["closing"].items()
        if words in all_ends and not any(words in other for other in brought)
    }
    for step, path, end in ends:
        for words in filter(end.__contains__, closing):
            yield LimitReached(step=step, path=path, words=words, setting=closing[words])


def _ending(ledger: Ledger) -> Iterator[LimitReached]:
    for story in stories_of(ledger):
        if actions := left_waiting(ledger, story):
            last = actions[0].asked_at
            tasks = ledger.thread_of(last).tasks
            rounds = sum(call.failure is None for call in tasks[-1].calls) if tasks else 0
            is_sure = is_seen_to_end(ledger, last) or (rounds >= _TELLING_ROUNDS and not is_told(last))
            if rounds in _USUAL_LIMITS and (
                is_sure or rounds >= (_TELLING_ROUNDS if is_told(last) else _NOTABLE_ROUNDS)
            ):
                yield LimitReached(step=last, path="tool_calls", words="", value=rounds, is_sure=is_sure)
