"""What the findings about high-risk calls share."""

from collections.abc import Iterable

from unsilent.model import Evidence
from unsilent.rules._calls import grouped
from unsilent.rules.loop._citing import cited
from unsilent.story.risks import RiskyCall

_MOST_CITED = 20


def by_tool(calls: Iterable[RiskyCall]) -> Iterable[list[RiskyCall]]:
    return grouped(calls, lambda call: call.action.tool)


def evidence_for(calls: list[RiskyCall]) -> tuple[Evidence, ...]:
    each = ((*call.approval.evidence, *cited([call.action])) for call in calls[:_MOST_CITED])
    return tuple(dict.fromkeys(evidence for found in each for evidence in found))


def and_more(calls: list[RiskyCall]) -> str:
    return f"; this happened {len(calls):,} times" if calls[1:] else ""
