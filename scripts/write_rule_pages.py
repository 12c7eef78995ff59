"""Print docs/rules.md from the rules' own docstrings. `make docs` saves it."""

from unsilent.rules.registry import own_rules

INTRODUCTION = """\
# Rules

`unsilent explain RULE` prints the same text. `make docs` writes this page from the rules' source.

An **error** is proven by the trace and reached the outcome. A **warning** is proven and likely to matter, or probable.
A **note** is a fact worth seeing.
"""


def page() -> str:
    rules = own_rules().values()
    rows = [f"| [`{rule.name}`](#{rule.name}) | {rule.summary} |" for rule in rules]
    sections = [f"## {rule.name}\n\n" + rule.doc.replace("\n## ", "\n### ") for rule in rules]
    return "\n".join([INTRODUCTION, "| Rule | Finds |", "|---|---|", *rows, "", "\n\n".join(sections)])


if __name__ == "__main__":
    print(page())
