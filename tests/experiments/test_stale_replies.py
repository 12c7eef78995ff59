import json
from types import SimpleNamespace

import pytest
from protocols.http_calls import HELLO, call, completion
from protocols.test_bedrock import EVENTS, URL, answer, framed

from unsilent.experiments.scenes.replies import response_of
from unsilent.model import Event


def stale(body, kind="application/json"):
    event = Event({"status": 200, "headers": {"content-type": kind}}, {"response": body})
    return response_of(SimpleNamespace(event=event, response=body), is_stale=True).body


@pytest.mark.parametrize(
    ("url", "reply"),
    [
        ("/v1/chat/completions", completion(usage={"prompt_tokens": 110, "completion_tokens": 5})),
        ("/v1/chat/completions", completion(timings={"prompt_n": 10, "cache_n": 100, "predicted_n": 5})),
        ("/completion", {"content": "Hi", "stop": True, "tokens_evaluated": 110, "tokens_predicted": 5}),
        (URL, answer([{"text": "Hi"}], "end_turn")),
    ],
)
def test_a_stale_reply_does_not_count_the_prompt(url, reply):
    request = {"messages": HELLO, "prompt": "Hello"}
    assert call(url, request, reply).reply.usage.input == 110
    usage = call(url, request, json.loads(stale(json.dumps(reply).encode()))).reply.usage
    assert (usage.input, usage.output) == (None, 5)


def test_a_binary_stream_keeps_its_checksums():
    assert stale(framed(EVENTS), "application/vnd.amazon.eventstream") == framed(EVENTS)
