"""A user's tests, which `test_pytest_plugin.py` runs. The order matters."""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import unsilent

DOCS = [{"id": f"doc-{n}", "text": f"Store {n} passed inspection {n * 13}."} for n in range(1, 51)]
POOL = ThreadPoolExecutor(1)
POOL.submit(int).result()


def reply(request):
    message = {"role": "assistant", "content": "Done."}
    if b"call a tool" in request.content:
        message["tool_calls"] = [{"id": "c1", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}]
    return httpx.Response(500 if b"break" in request.content else 200, json={"choices": [{"message": message}]})


def ask(prompt, client=httpx.Client):
    messages = [{"role": "system", "content": str(prompt)}, {"role": "user", "content": "How many reports are there?"}]
    body = {"model": "m", "messages": messages}
    return client(transport=httpx.MockTransport(reply)).post("http://127.0.0.1/v1/chat/completions", json=body)


def lose():
    ask(unsilent.source("reports", DOCS, key="id")[:20])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def warmed():
    lose()


@pytest.fixture
def answered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lose()


def test_before():
    loaded = {name for name in sys.modules if name.startswith(("unsilent.", "msgspec"))}
    assert loaded == {"unsilent.pytest_plugin"}


@pytest.mark.unsilent
def test_in_a_fixture(answered):
    pass


@pytest.mark.unsilent
def test_loss():
    lose()


def test_after():
    lose()
    ask("not asked for")


def test_whole(warmed, unsilent_run):
    secret = [{"id": "k-1", "text": "key sk-proj-" + "Zx81Qw7Lp3" * 5}, {"id": "k-2", "text": "第二条记录已经送达"}]
    ask(json.dumps(DOCS[:25]))
    ask(json.dumps(DOCS[25:] + secret))
    for records in (DOCS, DOCS[:1], secret, [doc["text"] for doc in DOCS], json.dumps(DOCS)):
        unsilent_run.assert_all_reached(records)
    unsilent_run.assert_no_finding("records-dropped")


def test_assertions(unsilent_run):
    ask(DOCS[:49])
    with pytest.raises(AssertionError, match=r"49 of 50 records reached the model; missing: doc-50$"):
        unsilent_run.assert_all_reached(DOCS, key="id")
    with pytest.raises(AssertionError, match="0 of 1 record reached"):
        unsilent_run.assert_all_reached(DOCS[49:])
    with pytest.raises(AssertionError, match="0 of 5 records reached"):
        unsilent_run.assert_all_reached([{"id": f"doc-{n}", "text": f"Store {n} passed."} for n in range(61, 66)])
    with pytest.raises(AssertionError, match="1 of 2 records reached"):
        unsilent_run.assert_all_reached([DOCS[0], {"city": "Lisbon", "shops": [{"owner": "Ana Lima"}]}])
    with pytest.raises(ValueError, match="expected a list"):
        unsilent_run.assert_all_reached([])
    with pytest.raises(ValueError, match="no rule"):
        unsilent_run.assert_no_finding("record-dropped")


@pytest.mark.unsilent(fail_on="never")
def test_never(unsilent_run):
    lose()
    ask(f"break {DOCS}")
    with pytest.raises(AssertionError, match="records-dropped"):
        unsilent_run.assert_no_finding("records-dropped")
    with pytest.raises(AssertionError, match="30 only in requests that failed"):
        unsilent_run.assert_all_reached(DOCS)


@pytest.mark.unsilent
@pytest.mark.anyio
async def test_async():
    unsilent.source("reports", DOCS, key="id")
    await asyncio.ensure_future(ask(DOCS[:20], httpx.AsyncClient))


@pytest.mark.unsilent
def test_old_thread():
    POOL.submit(lose).result()


@pytest.mark.unsilent
def test_inner_run():
    with unsilent.record():
        lose()


@pytest.mark.unsilent
def test_own_failure():
    lose()
    raise KeyError("its own")


@pytest.mark.unsilent
def test_no_call():
    pass


@pytest.mark.unsilent(require_call=False)
def test_no_call_wanted():
    pass


@pytest.mark.unsilent(fail_on="warn")
def test_misspelt():
    ask("anything")


def look_up():
    return DOCS


@pytest.mark.unsilent(fail_on="never")
def test_own_loop(unsilent_run):
    ask("call a tool")
    look_up()
    assert unsilent_run.check().runs[0].steps == 2


@pytest.mark.unsilent(fail_on="never")
def test_tool_never_run():
    ask("call a tool")


def test_after_all():
    assert sys.getprofile() is None
    ask("not asked for")


def test_own_record():
    with unsilent.record() as run:
        lose()
    assert run.check().failed()
