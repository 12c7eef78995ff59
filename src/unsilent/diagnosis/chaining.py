"""One failure is told once: the findings of a chain stand under one of them, which the chain names."""

from collections.abc import Sequence

from msgspec.structs import replace

from unsilent.model import Finding
from unsilent.model.chains import Chain


def joined(findings: Sequence[Finding], chains: Sequence[Chain]) -> tuple[list[Finding], list[Chain]]:
    """Both in the same order as they came."""
    by_id = {finding.id: finding for finding in findings}
    moved: dict[str, str] = {}
    named: list[Chain] = []
    for chain in chains:
        cited = (by_id[id] for link in chain.links for id in (link.finding, *link.also) if id)
        own = [finding for finding in cited if _top(finding) not in moved]
        tops = [by_id[_top(finding)] for finding in own]
        # The one nearest to the root; but a loss is never tied to anything.
        losses = (top for top in tops if top.family == "loss")
        main = next(losses, None) or min(own, key=lambda finding: finding.severity == "note", default=None)
        if main:
            moved.update((top.id, top.id if top.family == "loss" else main.id) for top in tops)
        named.append(replace(chain, finding=main.id if main else None))
    return [_under(finding, moved.get(_top(finding))) for finding in findings], named


def _top(finding: Finding) -> str:
    return finding.caused_by or finding.id


def _under(finding: Finding, main: str | None) -> Finding:
    return replace(finding, caused_by=None if main == finding.id else main) if main else finding
