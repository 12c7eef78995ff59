"""What can help, judged by the root of a chain. `troubles` start with it."""

from collections.abc import Sequence

from unsilent.chains.troubles import Trouble
from unsilent.errors import ErrorKind


def on_retrying(troubles: Sequence[Trouble], tried: int) -> str:
    root, kind = troubles[0], troubles[0].kind
    if root.step.outcome == "cancelled":
        return "maybe: the call took longer than it was allowed"
    if root.step.outcome == "unfinished":
        return "maybe: but only with a time-out, without which the call never ends"
    if kind is None:
        is_the_models_slip = root.layer in ("model", "parse")
        return "maybe: the next reply may differ" if is_the_models_slip else "no: the same input will fail the same way"
    if kind.retry == "yes" and tried > 1:
        return f"maybe: {kind.means}, which passes, but {tried} tries were not enough"
    return f"{kind.retry}: {kind.means}"


def on_another_model(troubles: Sequence[Trouble]) -> str:
    root, kind = troubles[0], troubles[0].kind
    if kind and kind.model and not _is_a_tool_parsing(root):
        return "maybe: but it would only hide the cause" if root.layer != "model" else f"yes: {kind.means}"
    if root.layer in ("model", "parse") and (root.finding or (kind and kind.retry == "yes")):
        return "maybe: as a fallback"
    return f"no: the cause is in the {root.layer} layer" if root.layer != "model" else "no: the model is not the cause"


def next_step(troubles: Sequence[Trouble]) -> str:
    root = troubles[0]
    kind: ErrorKind | None = root.kind
    if root.help:
        return root.help
    if root.step.outcome == "unfinished":
        return f"give {root.step.name} a time-out, and call what it waits for by hand"
    if _is_a_tool_parsing(root):
        return f"look at what {root.tool or 'the tool'} was parsing: a service may have sent a web page, or nothing"
    if kind and not kind.vague:
        return kind.next
    return f"`unsilent show --step {root.step.number}` has its input and its whole error"


def _is_a_tool_parsing(root: Trouble) -> bool:
    """The usual advice on text that cannot be parsed is for a model's reply."""
    return root.layer == "tool" and root.kind is not None and root.kind.name == "unparsable-output"
