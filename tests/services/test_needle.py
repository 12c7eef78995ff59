"""`rot needle` against real Ollama."""

import pytest

from unsilent.experiments import Endpoint, needle

pytestmark = pytest.mark.services


def test_a_small_window_is_truncation_and_not_rot(ollama, tmp_path):
    """Through the compatible route, where nothing states the window."""
    copy, options = f"{ollama.model}-needle", {"num_ctx": 256}
    ollama.post("/api/create", {"model": copy, "from": ollama.model, "parameters": options, "stream": False})
    result = needle(
        Endpoint(f"{ollama.base_url}/v1", copy),
        lengths=[300],
        repeats=1,
        literal=True,
        max_tokens=32,
        seed=1,
        fields={"temperature": 0, "stop": [".", "<|im_end|>"]},
        store=tmp_path,
    )
    assert (result.finding, result.cut_at) == ("truncation", 300)
    assert "256 tokens" in result.verdict
    assert ollama.logged_a_cut()
