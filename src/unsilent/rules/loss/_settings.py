"""Words for the limits that the recorder read from the running program."""

from unsilent.ledger import Ledger
from unsilent.model import SettingInForce, Step
from unsilent.text.phrasing import listed


def set_to(ledger: Ledger, value: int, unit: str) -> str:
    """The setting that had this value; or nothing."""
    steps = ledger.run.steps
    found = (
        _named(limit, step) for step in steps for limit in step.limits if (limit.value, limit.unit) == (value, unit)
    )
    return next(found, "")


def seen_to_cut(ledger: Ledger, until: Step) -> str:
    """The settings of whatever was seen to cut something before a step; or nothing."""
    steps = [step for step in ledger.run.steps[: until.number] if step.kind == "span" and step.lane and step.library]
    names = {str(limit): _named(limit, step) for step in steps for limit in step.limits}
    names |= {step.name: placed(step.name, step) for step in steps if not step.limits}
    return listed(list(names.values()), "or") if names else ""


def placed(name: str, step: Step) -> str:
    return f"{name} ({step.site})" if step.site else name


def _named(limit: SettingInForce, step: Step) -> str:
    return placed(str(limit), step)
