"""A chain and a remembered fix in words, which each format lays out in its own way."""

from collections.abc import Iterable, Sequence

from unsilent.diagnosis import Diagnosis
from unsilent.diagnosis.nesting import Group
from unsilent.model import Finding
from unsilent.model.chains import Chain, Fix, Link
from unsilent.text.phrasing import first_few

Field = tuple[str, str]
_STATES = ("failed", "affected", "fine", "not recorded")
_STEPS_SHOWN = 6


def chain_of(run: Diagnosis, group: Group) -> Chain | None:
    return next((chain for chain in run.chains if chain.finding == group.main.id), None)


def lone_chains(run: Diagnosis) -> list[Chain]:
    """Those that no finding tells."""
    ids = {finding.id for finding in run.findings}
    return [chain for chain in run.chains if chain.finding not in ids]


def is_alarm(run: Diagnosis, group: Group) -> bool:
    return group.severity != "note" or chain_of(run, group) is not None


def beside(chain: Chain | None, findings: Iterable[Finding]) -> list[Finding]:
    """Those that no link tells."""
    told = {id for link in chain.links for id in (link.finding, *link.also)} if chain else ()
    return [finding for finding in findings if finding.id not in told]


def link_lines(chain: Chain, findings: Sequence[Finding]) -> list[str]:
    """`findings` start with the one that heads the chain. A chain that is only that finding has no lines."""
    if len(chain.links) == 1 and len(findings) == 1:
        return []
    return [_line(link, findings) for link in chain.links]


def _line(link: Link, findings: Sequence[Finding]) -> str:
    is_heading = bool(findings) and link.finding == findings[0].id
    rules = [finding.rule for finding in findings if finding.id in (link.finding, *link.also)]
    facts = [f"tried {len(link.retries) + 1} times"] * bool(link.retries)
    facts += filter(None, [link.plan_step, link.site])
    facts.append(f"{'shown' if link.shown else 'inferred'}: {link.tie}" if link.tie else "the root")
    tags = f" [{', '.join(dict.fromkeys(rules))}]" if rules else ""
    return f"step {link.step}, {link.layer}: {'as above' if is_heading else link.message}{tags} ({'; '.join(facts)})"


def advice_fields(chain: Chain, main: Finding | None) -> list[Field]:
    states = {state: [layer for layer, its in chain.layers.items() if its == state] for state in _STATES}
    steps = first_few([str(step) for step in chain.recovered], _STEPS_SHOWN)
    recovered = f"the errors at steps {steps}" if len(chain.recovered) > 1 else f"the error at step {steps}"
    fields = {
        "layers": "; ".join(f"{state}: {', '.join(layers)}" for state, layers in states.items() if layers),
        "pattern": chain.pattern,
        "not it": f"the run recovered from {recovered}" if chain.recovered else "",
        "retry": chain.retry,
        "model": f"would another help? {chain.other_model}",
        "next": "" if main and chain.next == main.help else chain.next,
    }
    return [(label, text) for label, text in fields.items() if text]


def fix_of(run: Diagnosis, chain: Chain | None, main: Finding | None) -> Fix | None:
    signature = chain.signature if chain else None
    is_main = main is not None and not run.chains
    return next(
        (fix for fix in run.fixes if fix.signature == signature or (is_main and main and fix.finding == main.id)), None
    )


def fix_fields(fix: Fix | None) -> list[Field]:
    return [("known", f"{fix.cause} (from {fix.file})"), ("fix", fix.fix)] if fix else []
