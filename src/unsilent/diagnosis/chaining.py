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
    taken: set[str] = set()
    for chain in chains:
        own = (by_id[id] for link in chain.links for id in (link.finding, *link.also) if id)
        mains = [by_id[id] for id in dict.fromkeys(each.caused_by or each.id for each in own) if id not in taken]
        # The one nearest to the root; but a loss is never tied to anything.
        main = min(mains, key=lambda each: (each.family != "loss", each.severity == "note"), default=None)
        if main:
            moved.update((each.id, main.id) for each in mains if each is not main and each.family != "loss")
            taken.update(each.id for each in mains)
        named.append(replace(chain, finding=main.id if main else None))
    causes = (moved.get(finding.caused_by or finding.id) for finding in findings)
    return [replace(f, caused_by=cause) if cause else f for f, cause in zip(findings, causes, strict=True)], named
