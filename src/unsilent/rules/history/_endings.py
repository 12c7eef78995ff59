"""A run that stops while the model is still waiting for results."""

from unsilent.ledger import Ledger
from unsilent.model import Step
from unsilent.story import Action, Story
from unsilent.story.effects import effect_of
from unsilent.threads import handoff_in, reply_of


def left_waiting(ledger: Ledger, story: Story) -> list[Action]:
    """The calls of the run's last reply, unless they are a way to finish, to hand over or to wait for a person."""
    last = next((call for call in reversed(ledger.run.steps) if call.kind == "model"), None)
    if last is None or last.failure or handoff_in(last) or not (reply := reply_of(last)) or not reply.tool_calls:
        return []
    after = ledger.run.steps[last.number :]
    if any(step.kind == "approval" or step.outcome or step.failure for step in after):
        return []
    actions = [action for action in story.actions if action.asked_at is last and action.by_model]
    actions = actions[-len(reply.tool_calls) :]
    is_answer = ledger.thread_of(last).tasks and ledger.thread_of(last).tasks[-1].answer is not None
    return [] if is_answer or any(effect_of(action).kind == "finish" for action in actions) else actions


def is_seen_to_end(ledger: Ledger, last: Step) -> bool:
    """The program is known to have left the loop. A recording may also just be read while the agent works."""
    by_id = {step.id: step for step in ledger.run.steps}
    outermost = last
    for _ in by_id:
        if outermost.parent not in by_id:
            break
        outermost = by_id[outermost.parent]
    is_closed = outermost is not last and outermost.kind == "span" and not outermost.parent and bool(outermost.ended)
    # Our own recorder writes a step as it starts, so a program that went on would have left one.
    rest = ledger.run.steps[last.number - 1 :]
    is_idle = (
        bool(last.lane) and any(step.kind == "tool" for step in rest) and all(step.ended for step in by_id.values())
    )
    return is_closed or is_idle or any(step.kind == "exit" for step in rest)
