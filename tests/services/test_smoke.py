import pytest

from unsilent.experiments import Endpoint, smoke
from unsilent.experiments.smoking import material, running

pytestmark = pytest.mark.services


def test_the_server_is_blamed_only_when_it_cuts(ollama, tmp_path, monkeypatch):
    # The same ids each time, so that the model says the same.
    monkeypatch.setattr(running, "made_up", lambda count, language, _: material.made_up(count, language, f"{count}"))
    endpoint = Endpoint(ollama.base_url, ollama.model, api="ollama")
    options = {"fields": {"options": {"num_ctx": 512, "num_predict": 40}}, "store": tmp_path}

    whole = smoke(endpoint, 8, **options)
    assert not ollama.logged_a_cut()
    assert whole.blamed == ("model",), whole

    cut = smoke(endpoint, 30, **options)
    assert ollama.logged_a_cut()
    assert (cut.sent, cut.blamed[0], next(iter(cut.fates.values()))) == (30, "server", "cut_by_server"), cut
