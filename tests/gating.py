"""Recorded runs in which a tool needs approval."""

from stored_runs import event
from storytelling import Script

REFUND = {"order_id": "A-1021", "amount": 80}
CALL_ID = "call_000000000001"


def conversation(result="refunded", arguments=REFUND, tool="refund_order"):
    return Script().user("The lamp is broken.").call(tool, arguments, result).say("That is all.").wire()


def model(line):
    return "http", {"request": line["request"], "response": line["response"]}, {"url": line["url"], "status": 200}


def gate(decision=None, asked=REFUND, name="refund_order", call_id=CALL_ID, **head):
    return "approval", {"input": asked}, {"name": name, "call_id": call_id, "decision": decision, **head}


def tool(arguments=REFUND, output="refunded", name="refund_order", call_id=CALL_ID):
    return "tool", {"input": arguments, "output": output}, {"name": name, "call_id": call_id}


def events(run, *steps, at=1_780_000_000, **tags):
    """A step's id is the run's, a dash and its place from 0."""
    own = (
        event(kind, f"{run}-{n}", run, bodies, started=at + n, ended=at + n + 0.5, **head)
        for n, (kind, bodies, head) in enumerate(steps)
    )
    return [event("run", run, run, started=at, tags=tags), *own]


def gated(*steps, run="r1", told="refunded", **options):
    asking, answering = conversation(told)
    return events(run, model(asking), *steps, model(answering), **options)
