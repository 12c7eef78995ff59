"""`unsilent explain`."""

import click

from unsilent.cli.output import emit
from unsilent.config import suggestion
from unsilent.rules.registry import all_rules


@click.command()
@click.argument("rule", required=False)
def explain(rule: str | None) -> None:
    """Say what a RULE finds and what to do about it. With no RULE, list them all."""
    rules = all_rules()
    if rule is None:
        columns = max(map(len, rules))
        emit("\n".join(f"{name:<{columns}}  {found.summary}" for name, found in rules.items()))
        return
    # People paste the whole label, `error[records-dropped]`.
    name = rule.rpartition("[")[2].rstrip("]:").replace("_", "-").lower()
    if name not in rules:
        raise click.UsageError(f"unknown rule {rule!r}; {suggestion(name, list(rules))}")
    emit(f"# {name}\n\n{rules[name].doc}")
