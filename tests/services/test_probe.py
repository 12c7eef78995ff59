"""`probe` against real Ollama."""

import pytest

from unsilent.experiments import Endpoint, probe

pytestmark = pytest.mark.services


@pytest.mark.parametrize("window", [256, 320, 417])
def test_the_window_is_found_through_both_routes(ollama, window, tmp_path):
    options = {"num_ctx": window}
    copy = f"{ollama.model}-{window}"
    ollama.post("/api/create", {"model": copy, "from": ollama.model, "parameters": options, "stream": False})
    native = Endpoint(ollama.base_url, ollama.model, api="ollama")
    for result in (
        probe(native, fields={"options": options}, store=tmp_path),
        probe(Endpoint(f"{ollama.base_url}/v1", copy), store=tmp_path),
    ):
        assert result.window == pytest.approx(window, rel=0.02)
        assert (result.overflow, result.old_messages, result.unit) == ("drops-head", "dropped", "tokens")
    assert ollama.logged_a_cut()
