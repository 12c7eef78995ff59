"""The user said which case is theirs, and an answer is for another.

## What it finds

The user said how they are billed or which operating system they use, that message is still in the prompt, and a later
answer speaks only of another option: the monthly refund policy, for someone who pays yearly. An answer that compares
options or offers one is not reported, nor one that follows a record or the user's own question, nor an
answer to a question about someone else, the past or other options.

Only these closed sets can be judged without a model. For any other fact, `unsilent why RUN --fact PHRASE` says whether
it reached the prompt.

## Severity

A warning.

## What to do

Keep such facts in notes near the end of the prompt, or retrieve them for each question: see `unsilent.context`.
`unsilent why` with an endpoint shows whether the model gets it right with a focused context.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.rules.context import _revisions as revisions
from unsilent.story import Given, Speech, Story, stories_of
from unsilent.story.revisions import Said, is_in_prompt, superseded_in
from unsilent.story.revisions.corrections import binding_assertions
from unsilent.story.revisions.uses import MOMENTS_FOLLOWED, asks_elsewhere, has, held_in, question_before, reopens
from unsilent.story.revisions.values import rivals_of
from unsilent.text.patterns import compiled
from unsilent.text.phrasing import head

_POINTS_AT_USER = compiled(r"(?i)\byour?\b|^on\b|[您你]|^在")


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        for fact in _binding_facts(story):
            if (use := _other_case(story, fact)) and is_in_prompt(fact, use.moment):
                yield Finding(
                    severity="warning",
                    layer="model",
                    step=use.moment.step.number,
                    line=use.moment.step.line,
                    message=f'the user said {revisions.quoted(fact)}, and the answer is for "{use.value.text}"',
                    cause=f'"{head(fact.words)}" ({revisions.place(fact)}) is still in the prompt; '
                    f'then: "{head(use.words)}"',
                    help="keep such facts in notes; `unsilent why` tries this turn with a focused context",
                    evidence=(fact.moment.evidence(fact.words), use.moment.evidence(use.words)),
                )


def _binding_facts(story: Story) -> list[Said]:
    """Of each kind, what the user said, if they never named another. What changed is for the other rules."""
    if len(story.speeches) < 2:
        return []
    givens = [moment for moment in story.moments if isinstance(moment, Given) and moment.by_user]
    said = [found for given in givens for found in binding_assertions(given)]
    changed = {found.revision.old.value.kind for found in superseded_in(story)}
    facts: dict[str, Said] = {}
    for found in said:
        kind = found.value.kind
        is_only = all(
            other.value.key == found.value.key or other.is_rejected for other in said if other.value.kind == kind
        )
        if is_only and kind not in changed and not (found.is_wish or found.is_rejected):
            facts.setdefault(kind, Said(found.given, found.value, found.sentence))
    return list(facts.values())


def _other_case(story: Story, fact: Said) -> Said | None:
    own, start = fact.value, fact.moment.position
    rivals = [rival for rival in rivals_of(own) if not any(reopens(m, rival, own) for m in story.moments[:start][-50:])]
    for moment in story.moments[start + 1 : start + MOMENTS_FOLLOWED]:
        rivals = [rival for rival in rivals if not reopens(moment, rival, own)]
        if isinstance(moment, Speech):
            named = [rival for rival in rivals if has(moment.text, rival)]
            if len(named) == 1 and not (has(moment.text, own) or asks_elsewhere(question_before(story, moment), fact)):
                for said in held_in(moment, named[0]):
                    if own.kind == "billing" or _POINTS_AT_USER.search(said.words):
                        return said
    return None
