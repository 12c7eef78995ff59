"""The process that reads runs for a server that relays."""

import asyncio

from unsilent.model import Settings
from unsilent.server.web import viewer
from unsilent.server.web.questions import SLOW_THREADS, Question
from unsilent.server.web.routes import PREPARE
from unsilent.store import DEFAULT_PROJECT, locate


def test_what_a_client_has_given_up_is_not_queued_there(tmp_path, monkeypatch):
    sent, send = [], viewer._send
    monkeypatch.setattr(viewer, "_send", lambda process, message: sent.append(message) or send(process, message))
    question = Question(PREPARE, {"run": "gone"}, DEFAULT_PROJECT, is_open=True)

    async def give_up_and_ask_again():
        child = viewer.Viewer(locate(tmp_path / "store"), Settings())
        await child.started()
        for _ in range(20):
            asking = asyncio.create_task(child.answer(question))
            await asyncio.sleep(0)
            asking.cancel()
        queued = len(sent) - 1
        try:
            return queued, await child.answer(question)
        finally:
            await child.close()

    queued, answer = asyncio.run(give_up_and_ask_again())
    assert (queued, answer.code) == (SLOW_THREADS, "not_found")
