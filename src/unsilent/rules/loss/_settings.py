"""Words for the limits that the recorder read from the running program."""

from unsilent.ledger import Ledger
from unsilent.model import SettingInForce, Step
from unsilent.text.phrasing import listed


def set_to(ledger: Ledger, value: int, unit: str, *, at: Step | None = None) -> str:
    """The setting that had this value, at one step or at any; or nothing."""
    steps = [at] if at else ledger.run.steps
    found = (
        _named(limit, step) for step in steps for limit in step.limits if (limit.value, limit.unit) == (value, unit)
    )
    return next(found, "")


def seen_to_cut(ledger: Ledger, until: Step, since: Step | None = None) -> str:
    """The settings of whatever was seen to cut something between two steps; or nothing."""
    steps = ledger.run.steps[since.number if since else 0 : until.number]
    names = {str(limit): _named(limit, step) for step in steps if step.kind == "span" for limit in step.limits}
    return listed(list(names.values()), "or") if names else ""


def placed(name: str, step: Step) -> str:
    return f"{name} ({step.site})" if step.site else name


def _named(limit: SettingInForce, step: Step) -> str:
    return placed(str(limit), step)
