"""`rot compare` against real Ollama."""

import pytest

from unsilent.experiments import Endpoint, compare

pytestmark = pytest.mark.services


def test_a_small_window_is_truncation_and_not_rot(ollama, tmp_path):
    """Through the compatible route, where nothing states the window."""
    copy, options = f"{ollama.model}-compare", {"num_ctx": 256}
    ollama.post("/api/create", {"model": copy, "from": ollama.model, "parameters": options, "stream": False})
    endpoint = Endpoint(f"{ollama.base_url}/v1", copy)
    result = compare(endpoint, count=2, length=600, seed=1, max_tokens=8, store=tmp_path)
    assert result.verdict.startswith("truncation, not rot: 2 of 2 full contexts were cut")
    assert [trial.input for trial in result.trials] == ["whole", "cut"] * 2
    assert ollama.logged_a_cut()
