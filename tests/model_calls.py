"""Model calls with token counts and stop reasons, for the tests of windows and cut replies."""

import json

import support
from support import assistant, system, user

import unsilent
from unsilent.ledger.reconcile.counting import RequestCounter
from unsilent.protocols import read_request

OLLAMA = "http://127.0.0.1:11434"
OPENAI = "https://api.openai.com/v1/chat/completions"
PROXY = support.URL
ANALYST = system("You are a careful analyst.")
ROUTER = "https://openrouter.ai/api/v1/chat/completions"
OLLAMA_V1 = f"{OLLAMA}/v1/chat/completions"
# Set phrases, which Chinese-trained tokenizers take whole: half the tokens of the estimate.
FORMAL_CHINESE = "根据中华人民共和国有关法律法规的规定，用人单位应当依法为劳动者缴纳社会保险，不得侵犯其合法权益。"
LLAMACPP = {"system_fingerprint": "b1-3c585b3"}


def tool_call(arguments, name="save", id="call_1"):
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def tool_result(text, id="call_1"):
    return {"role": "tool", "tool_call_id": id, "content": text}


def order_lines(count, first=1):
    names = ("Alice", "Omar", "Chen", "Lucia", "Tom")
    rows = (
        f"ORD-{1000 + n}: {names[n % 5]} bought {n % 9 + 1} lamps, total ${100 + n * 7 % 900}"
        for n in range(first, first + count)
    )
    return "\n".join(rows)


def prose(sentences, topic="river"):
    return " ".join([f"The old road runs along the {topic} and then turns north."] * sentences)


def chinese(count):
    return "\n".join(
        f"第{n}号门店本月巡检记录：后厨地面有积水，灭火器已过有效期，需要尽快整改。" for n in range(1, count + 1)
    )


def turns(count, sentences=20):
    """The requests of a conversation that grows by about 12 tokens a sentence each turn."""
    messages, requests = [ANALYST], []
    for turn in range(count):
        messages = [*messages, user(prose(sentences, "river " + "far " * turn + "down"))]
        requests.append(messages)
        messages = [*messages, assistant("Noted.")]
    return requests


def estimated(messages):
    return RequestCounter().request(read_request({"model": "m", "messages": messages})).likely


def chat(messages, read=None, *, reply="Noted.", finish="stop", spent=3, url=PROXY, usage=None, marks=None, **fields):
    """A Chat Completions exchange in which the server says that it read `read` tokens."""
    message = assistant(reply) if isinstance(reply, str) else reply
    response = {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": finish}]}
    if read is not None:
        response["usage"] = {"prompt_tokens": read, "completion_tokens": spent, **(usage or {})}
    return exchange(url, {"model": "house-model", "messages": messages, **fields}, response | (marks or {}))


def native(messages, read, *, reply="Noted.", done="stop", spent=3, model="house-model", fields=None, **options):
    """An exchange on Ollama's own API."""
    request = {"model": model, "messages": messages, "stream": False, "options": options, **(fields or {})}
    counts = {"prompt_eval_count": read, "eval_count": spent}
    message = assistant(reply) if isinstance(reply, str) else reply
    return exchange(f"{OLLAMA}/api/chat", request, {"message": message, "done": True, "done_reason": done, **counts})


def claude(messages, read, *, content="Noted.", stop="end_turn", spent=3, max_tokens=1024, usage=None, **extra):
    response = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": content}] if isinstance(content, str) else content,
        "stop_reason": stop,
        "usage": {"input_tokens": read, "output_tokens": spent, **(usage or {})},
    }
    request = {"model": "claude-sonnet-4-5", "max_tokens": max_tokens, "messages": messages}
    return exchange("https://api.anthropic.com/v1/messages", request, response | extra)


def exchange(url, request, response, status=200):
    return {"method": "POST", "url": url, "request": request, "status": status, "response": response}


def wire(*exchanges):
    return "".join(json.dumps(item) + "\n" for item in exchanges).encode()


def found(rule, *exchanges, **config):
    return support.findings(wire(*exchanges), rule, **config)


def only(rule, *exchanges, **config):
    [finding] = found(rule, *exchanges, **config)
    return finding


def skipped(rule, *exchanges):
    runs = unsilent.check(wire(*exchanges), config={}).runs
    return [skip for run in runs for skip in run.skipped if skip.rule == rule]


def alarms(*exchanges, **config):
    """The rules that gave an error or a warning."""
    return sorted(finding.rule for finding in support.alarms(wire(*exchanges), **config))
