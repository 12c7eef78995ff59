"""Secrets that are spread over the chunks of a stream."""

import json
import re

import pytest
from secrets_made_up import key

from unsilent.text.redaction import Redactor

REDACTOR = Redactor(b"key")
TEXT = f'密钥\n{key()} and {{"password": "hun\\"ter22"}} done'


def sse(chunks):
    return "".join(f"event: x\ndata: {json.dumps(chunk)}\n\n" for chunk in chunks).encode()


def lines(chunks):
    return "".join(json.dumps(chunk, ensure_ascii=False, separators=(",", ":")) + "\n" for chunk in chunks).encode()


def array(chunks):
    return json.dumps(list(chunks), indent=2).encode()


def chat(delta, index=0, **more):
    return {"id": "chatcmpl-1", "choices": [{"index": index, "delta": delta, **more}]}


def arguments(piece, index=0):
    return chat({"tool_calls": [{"function": {"arguments": piece}, "index": index}]})


def gemini(piece):
    return {"candidates": [{"content": {"parts": [{"text": piece}], "role": "model"}, "index": 0}]}


APIS = {
    "chat": (sse, lambda piece: chat({"content": piece})),
    "chat reasoning": (sse, lambda piece: chat({"content": "", "reasoning_content": piece})),
    "chat arguments": (sse, arguments),
    "completions": (sse, lambda piece: {"choices": [{"text": piece, "index": 0}]}),
    "responses": (sse, lambda piece: {"type": "response.output_text.delta", "output_index": 1, "delta": piece}),
    "anthropic": (sse, lambda piece: {"index": 1, "delta": {"type": "text_delta", "text": piece}}),
    "anthropic thinking": (sse, lambda piece: {"index": 0, "delta": {"type": "thinking_delta", "thinking": piece}}),
    "anthropic input": (sse, lambda piece: {"index": 2, "delta": {"type": "input_json_delta", "partial_json": piece}}),
    "gemini": (sse, gemini),
    "gemini array": (array, gemini),
    "ollama": (lines, lambda piece: {"message": {"role": "assistant", "content": piece}, "done": False}),
    "ollama generate": (lines, lambda piece: {"response": piece, "done": False}),
    "dashscope": (sse, lambda piece: {"output": {"choices": [{"message": {"content": piece}}]}}),
}


@pytest.mark.parametrize("api", APIS)
def test_a_secret_is_masked_wherever_it_is_split(api):
    write, chunk = APIS[api]
    masked = REDACTOR.text(TEXT)
    assert masked.count("~") == 6
    for at in range(len(TEXT) + 1):
        assert REDACTOR.stream(write(map(chunk, (TEXT[:at], TEXT[at:])))) == write(
            map(chunk, (masked[:at], masked[at:]))
        )
    assert REDACTOR.stream(write(map(chunk, TEXT))) == write(map(chunk, masked))


@pytest.mark.parametrize("api", ["chat", "gemini array", "ollama"])
def test_a_stream_may_end_anywhere(api):
    write, chunk = APIS[api]
    whole = write(map(chunk, re.findall("(?s).{1,9}", f"密钥 {key()} done")))
    masked = REDACTOR.stream(whole)
    assert masked != whole
    for length in range(len(whole)):
        assert REDACTOR.stream(whole[:length]) == masked[:length]


@pytest.mark.parametrize("chunk", [arguments, lambda piece, index: chat({"content": piece}, index)])
def test_texts_that_take_turns_are_kept_apart(chunk):
    def stream(texts):
        return sse(chunk(text[at : at + 4], index) for at in range(0, 60, 4) for index, text in enumerate(texts))

    assert REDACTOR.stream(stream([key(1), key(2)])) == stream([REDACTOR.text(key(1)), REDACTOR.text(key(2))])


def test_chunks_that_repeat_the_text_so_far_still_do():
    def stream(text):
        return sse({"output": {"text": text[:length]}} for length in range(3, len(text) + 3, 3))

    assert REDACTOR.stream(stream(TEXT)) == stream(REDACTOR.text(TEXT))


def logprobs(pieces):
    tokens = [{"token": piece, "logprob": -0.5, "bytes": list(piece.encode())} for piece in pieces]
    return {"content": [{**token, "top_logprobs": [token, {**token, "token": " or"}]} for token in tokens]}


def test_logprobs_do_not_spell_a_secret():
    pieces = re.findall(".{1,7}", key())
    old_style = {"tokens": pieces, "token_logprobs": [-0.5], "top_logprobs": [{piece: -0.5} for piece in pieces]}
    for masked in (
        REDACTOR.stream(sse(chat({"content": piece}, logprobs=logprobs([piece])) for piece in pieces)),
        REDACTOR.body(json.dumps(logprobs(pieces)).encode()),
        REDACTOR.body(json.dumps({"text": key(), "logprobs": old_style}).encode()),
    ):
        assert all(json.loads(line.removeprefix(b"data: ")) for line in masked.splitlines() if b"{" in line)
        for piece in pieces[1:]:
            assert piece.encode() not in masked and str(list(piece.encode())).encode() not in masked


def test_the_token_ids_of_a_reply_with_a_secret_are_blanked():
    masked = REDACTOR.stream(lines([{"response": key()}, {"done": True, "context": [504, 27], "eval_count": 27}]))
    assert json.loads(masked.splitlines()[1]) == {"done": True, "context": [111, 11], "eval_count": 27}


def test_a_clean_stream_is_returned_as_it_is():
    clean = sse(chat({"content": piece}, logprobs=logprobs([piece])) for piece in ["Your ", "password", " is", " safe"])
    assert REDACTOR.stream(clean) is clean
