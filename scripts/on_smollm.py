"""What the real runs of the manual share: SmolLM2-135M under Ollama, on one thread."""

import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path

import ollama_service

from unsilent.experiments import Endpoint
from unsilent.experiments.results import Result

USAGE = """\
usage: {script} FOLDER [BASE_URL MODEL]
Without an address it starts the server of ollama_service.py. Each result is printed, and saved in FOLDER."""
# So small a model does not stop after its answer.
OPTIONS = {"num_thread": 1, "stop": [".", "<|im_end|>"]}


def main(experiment: Callable[..., Result], runs: Mapping[str, tuple[int, dict]], **options: object) -> None:
    """`runs` has each run's window and arguments, by its name. `options` are Ollama's."""
    script, *given = sys.argv
    if len(given) not in (1, 3) or given[0].startswith("-"):
        sys.exit(USAGE.format(script=script))
    folder, (base_url, model) = Path(given[0]), given[1:] or ("", ollama_service.MODEL)
    folder.mkdir(parents=True, exist_ok=True)
    with nullcontext(base_url) if base_url else ollama_service.running() as url:
        for name, (window, arguments) in runs.items():
            fields = {"options": {"num_ctx": window, **OPTIONS, **options}}
            result = experiment(Endpoint(url, model, api="ollama"), fields=fields, store=folder, **arguments)
            print(result, end="\n\n", flush=True)
            result.save(folder / f"{name}.json")
