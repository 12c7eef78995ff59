"""What is particular to one HTTP client, or to two of them together."""

import json

import pytest
from probing import probed
from scripted_http import HANG, SSE, Answer, events, scripted_http

ASK = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}
REPLY = b'{"choices": []}'
[FIRST] = events({"choices": [{"delta": {"content": "a"}}]})
SCRIPT = {
    "ok": Answer(REPLY),
    "busy": [Answer(b"", 503), Answer(b"wait", 429), Answer(REPLY)],
    "sse": Answer([FIRST, *events("[DONE]")], headers=SSE),
    "hang": Answer([FIRST, HANG], headers=SSE),
}
PROGRAM = """
    import asyncio, gc, gzip, inspect, json, os, pickle, threading
    import aiohttp, httpx, httpx2, requests, urllib3

    ASK = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}
    shown = {}

    def url(name, case):
        return f"{os.environ['BASE']}/{name}/{case}/chat/completions"

    session = requests.Session()
    retry = urllib3.Retry(3, status_forcelist=[429, 503], allowed_methods=None)
    session.mount("http://", requests.adapters.HTTPAdapter(max_retries=retry))
    session.post(url("busy", "retried"), json=ASK)
    with requests.post(url("ok", "raw"), json=ASK, stream=True) as response:
        shown["raw"] = response.raw.read().decode()
    with requests.post(url("ok", "resumed"), json=ASK, stream=True) as response:
        shown["resumed"] = (next(response.iter_content(3)) + response.content).decode()
    shown["lines"] = list(requests.post(url("sse", "lines"), json=ASK, stream=True).iter_lines(decode_unicode=True))
    with open(__file__, "rb") as file:
        requests.post(url("ok", "file"), data=file)
    zipped = gzip.compress(json.dumps(ASK).encode())
    response = httpx.post(url("ok", "zipped"), content=zipped, headers={"content-encoding": "gzip"})
    shown["pickled"] = pickle.loads(pickle.dumps(response)).text
    httpx2.post(url("ok", "password").replace("//", "//user:hush@"), json=ASK).elapsed

    mock = httpx.MockTransport(lambda request: httpx.Response(200, content=b"mocked"))
    httpx.Client(transport=mock).post(url("ok", "mocked"), json=ASK)

    def application(environ, start_response):
        start_response("200 OK", [])
        return [httpx.post(url("ok", "inner"), json={**ASK, "n": 1}).content]

    httpx.Client(transport=httpx.WSGITransport(application)).post(url("ok", "outer"), json=ASK)

    threads = [threading.Thread(target=lambda: requests.post(url("sse", "thread"), json=ASK)) for _ in range(4)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]

    async def main():
        async with aiohttp.ClientSession() as session:
            async def over_aiohttp(request):
                async with session.post(str(request.url), data=request.content) as response:
                    return httpx.Response(response.status, content=await response.read())

            await httpx.AsyncClient(transport=httpx.MockTransport(over_aiohttp)).post(url("ok", "layered"), json=ASK)
            await (await session.post(url("ok", "compressed"), json=ASK, compress=True)).read()
            try:
                async with session.post(url("hang", "total"), json=ASK, timeout=aiohttp.ClientTimeout(1)) as response:
                    await response.read()
            except asyncio.TimeoutError:
                pass
            async with session.post(url("hang", "polled"), json=ASK) as response:
                shown["is a reader"] = isinstance(response.content, aiohttp.StreamReader)
                await response.content.readany()
                try:
                    await asyncio.wait_for(response.content.readany(), 0.01)
                except asyncio.TimeoutError:
                    shown["polled"] = True
            await session.post(url("hang", "left"), json=ASK)

    asyncio.run(main())
    del response
    gc.collect()
    shown["left over"] = sum(type(thing).__name__ == "Exchange" for thing in gc.get_objects())
    shown["signature"] = list(inspect.signature(requests.Response.iter_content).parameters)
    shown["is async"] = inspect.iscoroutinefunction(aiohttp.ClientSession._request)
    print(json.dumps(shown))
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with scripted_http(SCRIPT) as server:
        result = probed(tmp_path_factory.mktemp("habits"), PROGRAM, env={"BASE": server.url, "NO_PROXY": "127.0.0.1"})
    assert (result.status, result.stderr) == (0, "")
    return result


def case(run, name):
    return [step for step in run.steps("http") if f"/{name}/chat" in step["url"]]


def test_each_of_urllib3s_retries_is_a_step(run):
    steps = case(run, "retried")
    assert [(step["status"], json.loads(step["request"])) for step in steps] == [(503, ASK), (429, ASK), (200, ASK)]
    assert steps[-1]["response"] == REPLY.decode()


def test_what_cannot_be_seen_is_a_gap(run):
    [raw], [file] = case(run, "raw"), case(run, "file")
    assert (run.json()["raw"], raw["gaps"][0]["part"], raw.get("outcome")) == (REPLY.decode(), "output", None)
    assert file["gaps"][0]["part"] == "input"


def test_a_response_may_be_read_with_two_iterators(run):
    [step] = case(run, "resumed")
    assert (step["response"], run.json()["resumed"], step.get("outcome")) == (REPLY.decode(), REPLY.decode(), None)


def test_compressed_requests_are_recorded_plain(run):
    assert [json.loads(step["request"]) for step in case(run, "zipped") + case(run, "compressed")] == [ASK, ASK]


def test_a_password_in_the_address_is_left_out(run):
    assert case(run, "password")[0]["url"].startswith("http://127.0.0.1:")


def test_one_client_over_another_is_one_step(run):
    assert [step["response"] for step in case(run, "layered") + case(run, "mocked")] == [REPLY.decode(), "mocked"]


def test_an_application_behind_a_test_client_has_calls_of_its_own(run):
    assert len(case(run, "inner")) == len(case(run, "outer")) == 1


def test_threads_do_not_mix(run):
    assert [step["stream"].count("data:") for step in case(run, "thread")] == [2] * 4


def test_how_aiohttp_streams_stop(run):
    [total], [polled], [left] = case(run, "total"), case(run, "polled"), case(run, "left")
    assert (total["error"]["type"], total.get("outcome")) == ("TimeoutError", None)
    assert (polled["outcome"], left["outcome"]) == ("cancelled", "abandoned")


def test_the_clients_look_the_same_and_nothing_is_left_over(run):
    shown = run.json()
    assert (shown["is a reader"], shown["is async"], shown["pickled"]) == (True, True, REPLY.decode())
    assert shown["signature"] == ["self", "chunk_size", "decode_unicode"]
    assert shown["lines"] == [FIRST.decode().strip(), "", "data: [DONE]", ""]
    assert shown["left over"] == 0


def test_a_finaliser_may_close_an_aiohttp_reader_that_is_collected_with_it(tmp_path):
    source = """
        import asyncio, gc, unittest.mock, aiohttp
        from _unsilent_recorder.hooks.http import aiohttp_reader

        class Owner:
            def __del__(self):
                self.reader.set_exception(aiohttp.ClientConnectionError("closed"))
                print(self.reader.exception())

        async def main():
            gc.disable()
            reader = aiohttp.StreamReader(unittest.mock.Mock(), 1 << 16, loop=asyncio.get_running_loop())
            aiohttp_reader.watch(reader, unittest.mock.Mock())
            print(type(reader) is aiohttp.StreamReader)
            reader.__del__()  # the collector calls those of a cycle in any order
            Owner().reader = reader

        asyncio.run(main())
    """
    done = probed(tmp_path, source)
    assert (done.stdout, done.stderr) == ("False\nclosed\n", "")
