"""The agent said that it was done, with items of its own to-do list still open.

## What it finds

The last list that the agent gave a to-do tool has items that are pending or in progress, and the answer says that the
work is finished without a word about them. A to-do tool is any that takes a list of items with a status, such as
`TodoWrite`, `write_todos` and `update_plan`. An item such as "summarise the findings" is met by the answer itself.

## Severity

Warning when fewer calls followed the list than it has open items, so that not all can have been done. Otherwise a note:
agents often do the work and forget the list.

## What to do

Before the agent's turn ends, check its list, and hand the open items back to it.
"""

from collections.abc import Iterator
from itertools import groupby

from unsilent.ledger import Ledger
from unsilent.model import Finding
from unsilent.story import Action, Moment, Speech, stories_of
from unsilent.story.effects import effect_of
from unsilent.story.statements import acknowledges_failure, statements_of
from unsilent.story.todos import TodoList, todo_lists_of
from unsilent.story.wording import phrases, plain
from unsilent.text.phrasing import counted, first_few, head


def check(ledger: Ledger) -> Iterator[Finding]:
    for story in stories_of(ledger):
        lists = {todos.action: todos for todos in todo_lists_of(story)}
        for _, moments in groupby(story.moments if lists else (), lambda moment: moment.turn):
            turn = list(moments)
            kept = [lists[moment] for moment in turn if isinstance(moment, Action) and moment in lists]
            if kept and isinstance(answer := turn[-1], Speech) and not answer.with_calls:
                yield from _judged(kept[-1], turn, answer)


def _judged(todos: TodoList, turn: list[Moment], answer: Speech) -> Iterator[Finding]:
    left = [item for item in todos.open if not phrases("plans", "in_words").match(plain(item.words))]
    said = (statement for statement in statements_of(answer) if statement.mode == "asserted")
    claim = next((s for s in said if phrases("plans", "all_done").search(plain(s.text))), None) if left else None
    if not claim or acknowledges_failure(answer) or phrases("plans", "left_open").search(plain(answer.text)):
        return
    since = [m for m in turn if isinstance(m, Action) and m.position > todos.action.position]
    work = [action for action in since if action.tool != todos.action.tool and effect_of(action).kind != "idle"]
    followed = counted(len(work), "call") if work else "no call"
    yield Finding(
        severity="warning" if len(work) < len(left) else "note",
        layer="model",
        step=answer.step.number,
        line=answer.step.line,
        message=f"the agent says that it is done, with {len(left):,} of its {counted(len(todos.items), 'to-do')} open",
        missing=first_few([f'"{head(item.words, 60)}"' for item in left], 3),
        cause=f"the list was last written at step {todos.action.asked_at.number}, and {followed} followed",
        help="check the list before the turn ends, and hand the open items back to the agent",
        tool=todos.action.tool,
        evidence=(todos.action.call_evidence(), answer.evidence(claim.sentence)),
    )
