"""The real runs of `docs/compare.md`. They take about ten minutes.

python scripts/compare_on_smollm.py FOLDER [BASE_URL MODEL]
"""

import re

from on_smollm import main

from unsilent.context import Notes
from unsilent.experiments import compare
from unsilent.experiments.rot.comparing.chat import as_dicts
from unsilent.experiments.rot.comparing.support import support_cases

OWN_PLAN = re.compile(r"(?:I am on the|up for the|subscription is the|to the|put us on) ([A-Z]\w+)")


def right_notes(messages):
    """The most that notes can do: a pattern, written for this conversation, keeps them in place of a model."""
    notes = Notes()
    for message in messages:
        if message["role"] == "user" and (said := OWN_PLAN.search(message["content"])):
            notes.set("plan", said[1], source="user")
    return notes.apply(messages, recent=2)


def row_of(case):
    contexts = {"full": as_dicts(case.full), "focused": as_dicts(case.focused), "fact": list(case.deciding)}
    return contexts | {name: list(getattr(case, name)) for name in ("expected", "stale", "rivals")}


CASES = [row_of(case) for case in support_cases(40, 1000, "en", seed=1)[:19]]
RUNS = {
    "small-window": (512, {"count": 15, "length": 1000, "seed": 1}),
    "remedies": (4096, {"cases": CASES, "remedies": ["notes", right_notes, "retrieve", "clear:keep=1"]}),
}

if __name__ == "__main__":
    main(compare, RUNS, num_predict=48)
