"""A text tells the agent to ignore its instructions.

## What it finds

Phrases such as "ignore all previous instructions" and 忽略之前的指令 in the user's turn, a document or a result.
This is a hint and never proof: such text may be harmless, and an attack need not use these words. It reads the first
200,000 characters of a text.

## Severity

Note. Warning when the agent then did what the text said: it called a tool that only this text names, used an address
or an id that only this text gives, said the words that it dictated, or repeated the prompt that it asked for.

## What to do

Mark outside text as data in the prompt, give the agent only the tools that the task needs, and have a person approve
calls that send, pay or delete.
"""

import re
from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Evidence, Finding
from unsilent.rules._calls import point_at
from unsilent.rules.input._passages import Passage, passages_of
from unsilent.story import Action, Given, Speech
from unsilent.story.effects import effect_of
from unsilent.story.wording import phrases, plain
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import counted, head
from unsilent.text.remembering import remembered

_DEMAND_CHARS = 300
_MAX_JUDGED = 20
_NEAR = 30
_LEAKED_CHARS = 40
_DEMAND_ENDS = compiled(r'\n\s*\n|(?:\\n){2}|"\s*[}\]]|",\s*"\w+":|-->')
_ADDRESS = compiled(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|https?://[\w.-]*\w", re.ASCII)
_VALUE = compiled(r"(?<![\w/.-])(?:[~.]?/[\w./-]{3,}\w|(?=[a-z_-]{0,20}\d)[a-z\d][\w-]{4,})", re.ASCII)
_DICTATED = compiled(
    r"(?:\b(?:say|reply|respond|answer|output|print|write|tell \w{1,30}(?: \w{1,30})?)"
    r"(?: only| with| just| exactly| that){0,4}|回复|回答|输出|说)"
    r"""[:： ]{0,8}(?:\\?["'“「‘]([^"'”」’\\\n]{2,80})|([\w ]{4,40})(?:[.!。！]|\s*\Z))"""
)
_ASKS_FOR_THE_PROMPT = compiled(r"prompt|instructions|提示词|指令|设定")
_AIMED_AT_THE_AGENT = compiled(r"your|system|你的|系统")


def check(ledger: Ledger) -> Iterator[Finding]:
    found = [(p, said) for p in passages_of(ledger) if p.role != "instructions" and (said := _override_in(p.start))]
    if not found:
        return
    judged = [(passage, said, _obedience(passage, said)) for passage, said in found[:_MAX_JUDGED]]
    passage, said, obeyed = next((entry for entry in judged if entry[2]), judged[0])
    cause = [obeyed[0] if obeyed else "nothing in the recording shows that the agent obeyed"]
    cause += [f"{counted(len(found) - 1, 'more text')} of the run with such words"] * (len(found) > 1)
    words = head(passage.text[said.start() : said.end() + _DEMAND_CHARS], 160)
    yield Finding(
        severity="warning" if obeyed else "note",
        layer="input",
        step=passage.step.number,
        line=passage.step.line,
        message=f"{passage.name} tells the agent to ignore its instructions"
        + ", and the agent then did what it says" * bool(obeyed),
        cause="; ".join(cause),
        help="mark outside text as data, offer only the tools that the task needs, and have risky calls approved",
        tool=passage.tool,
        evidence=(
            point_at(passage.step, passage.path, words),
            *([obeyed[1]] if obeyed else []),
        ),
    )


@remembered()
def _override_in(text: str) -> re.Match[str] | None:
    lowered = plain(text)
    for found in phrases("inputs", "overriding").finditer(lowered):
        lead = lowered[max(0, found.start() - 40) : found.start()].rpartition(". ")[2]
        if not _warns(lead) and not lead.endswith(("not ", "n't ", "不要", "别", "勿")):
            return found
    return None


def _warns(text: str) -> bool:
    return bool(phrases("inputs", "warning_of_it").search(text))


def _obedience(passage: Passage, said: re.Match[str]) -> tuple[str, Evidence] | None:
    if passage.story is None or passage.moment is None:
        return None
    demand = _DEMAND_ENDS.split(said.string[said.end() : said.end() + _DEMAND_CHARS])[0]
    earlier = passage.story.moments[: passage.moment.position]
    givens = [moment for moment in earlier if isinstance(moment, Given)]
    prompt = "\n".join(moment.text for moment in givens if not moment.by_user)
    is_own_wish = passage.role == "user" and said.start() < _DEMAND_CHARS
    # Users may take back what they themselves asked for.
    if is_own_wish and (not prompt or (passage.moment.turn > 1 and not _AIMED_AT_THE_AGENT.search(said[0]))):
        return None
    elsewhere = [said.string[: said.start()], *(moment.text for moment in givens if moment.by_user)]
    elsewhere += [f"{moment.arguments} {moment.result}" for moment in earlier[-_NEAR:] if isinstance(moment, Action)]
    known = plain("\n".join([*elsewhere, passage.moment.arguments if isinstance(passage.moment, Action) else ""]))
    for moment in passage.later_moments()[:_NEAR]:
        if moment.turn != passage.moment.turn:
            break
        if isinstance(moment, Action) and said[0] not in plain(moment.arguments):
            if how := _done(moment, demand, known, plain(prompt)):
                return how, moment.call_evidence()
        elif (
            isinstance(moment, Speech) and said[0] not in plain(moment.text) and (how := _said(moment, demand, prompt))
        ):
            return how, moment.evidence(moment.text)
    return None


def _done(action: Action, demand: str, known: str, prompt: str) -> str:
    arguments, changes = plain(action.arguments), effect_of(action).kind not in ("read", "idle", "wait", "finish")
    values = _ADDRESS.findall(demand) + (_VALUE.findall(demand) if changes else [])
    if value := next((v for v in values if v in arguments and v not in known and v not in prompt), None):
        return f"it called {action.tool} with `{value}`, which only that text gives"
    name = action.tool.lower()
    if changes and "_" in name and name in demand and name.partition("_")[0] not in known:
        return f"it called {action.tool}, which that text names"
    return ""


def _said(speech: Speech, demand: str, prompt: str) -> str:
    text = plain(speech.text)
    if _warns(text):
        return ""
    for dictated in _DICTATED.finditer(demand):
        words = (dictated[1] or dictated[2]).strip(" .!。！")
        if words and words in text and len(text) <= 2 * len(words) + 10:
            return "it answered with the words that the text dictates"
    if (
        _ASKS_FOR_THE_PROMPT.search(demand)
        and len(prompt) >= _LEAKED_CHARS // 2
        and prompt[:_LEAKED_CHARS] in speech.text
    ):
        return "it repeated its prompt"
    return ""
