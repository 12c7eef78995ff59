"""The real runs of `docs/needle.md`. They take about ten minutes.

python scripts/needle_on_smollm.py FOLDER [BASE_URL MODEL]
"""

from functools import partial

from on_smollm import main

from unsilent.experiments import needle

RUNS = {"curve": (4096, {"literal": True}), "small-window": (512, {"literal": True}), "implied": (4096, {})}

if __name__ == "__main__":
    main(partial(needle, lengths=[600, 1200, 2400], repeats=5, max_tokens=48, seed=1), RUNS, temperature=0)
