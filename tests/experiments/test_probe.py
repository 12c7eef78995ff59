import json
import re
import sys

import pytest
from click.testing import CliRunner
from four_apis import APIS, Said, refusal, serving
from running import run

from unsilent.cli import unsilent
from unsilent.experiments import ExperimentError, probe

TEMPLATE = 9
CUTS = {
    "head": lambda part, n: part[-n:],
    "tail": lambda part, n: part[:n],
    "middle": lambda part, n: part[: n // 2] + part[n // 2 - n :],
}


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNSILENT_STORE", str(tmp_path / ".unsilent"))


def tokens_of(texts):
    return [token for text in texts for token in [*re.findall(r"[A-Za-z]+|\S", text), *["|"] * 4]]


def size(texts):
    return TEMPLATE + len(tokens_of(texts))


def refusing(window, message="This model's maximum context length is {} tokens.", status=400):
    return lambda texts: refusal(status, message.format(window)) if size(texts) >= window else Said(tokens=size(texts))


def cutting(window, part, *, is_able=True):
    def model(texts):
        kept = tokens_of(texts)
        kept = CUTS[part](kept, window - TEMPLATE) if size(texts) > window else kept
        return Said("".join(filter(str.isdigit, kept)) * is_able, TEMPLATE + len(kept))

    return model


def like_ollama(window, *, halves):
    def model(texts):
        while size(texts) > window and len(texts) > 1:
            texts = texts[1:]
        kept = window - (window - 4) // 2 if halves else window
        return Said("", size(texts) if size(texts) <= window else kept)

    return model


def measured(model, api="openai", up_to=20_000):
    with serving(model, api) as server:
        result = probe(server.endpoint, up_to=up_to)
    assert result.requests == len(server.seen)
    return result


@pytest.mark.parametrize("api", APIS)
def test_a_refusal_gives_the_window(api):
    result = measured(refusing(3001), api)
    assert (result.window, result.overflow, result.old_messages) == (3001, "refuses", "not-dropped")
    assert result.requests <= 9


@pytest.mark.parametrize("window", [200, 1234, 4096, 15_000])
@pytest.mark.parametrize("message", ["输入超长", "maximum context length is 900 tokens"])
def test_a_refusal_with_no_number_or_a_wrong_one_is_searched_for(window, message):
    assert measured(refusing(window, message)).window == pytest.approx(window, rel=0.02)


@pytest.mark.parametrize("window", [256, 700, 777, 2048, 11_000])
@pytest.mark.parametrize("halves", [False, True])
def test_ollamas_halving_is_not_taken_for_the_window(window, halves):
    result = measured(like_ollama(window, halves=halves), "ollama")
    assert result.window == pytest.approx(window, abs=int(halves and window % 2))
    assert (result.overflow, result.old_messages) == ("drops-head", "dropped")
    assert result.requests <= 11


@pytest.mark.parametrize("part", CUTS)
def test_a_cut_by_tokens_needs_the_models_answer(part):
    able, unable = (measured(cutting(1500, part, is_able=is_able)) for is_able in (True, False))
    assert (able.window, able.kept, able.overflow, able.old_messages) == (1500, 1500, f"drops-{part}", "not-dropped")
    assert (unable.window, unable.overflow) == (1500, "drops-some")


@pytest.mark.parametrize("part", CUTS)
def test_a_cut_by_characters_shows_in_the_counts(part):
    result = measured(lambda texts: Said("", size([CUTS[part]("".join(texts), 4000)])))
    assert (result.overflow, result.evidence, result.unit) == (f"drops-{part}", "token counts", "characters")
    assert (result.window, result.saved) == (pytest.approx(1013, abs=1), False)


def test_dropped_messages_are_told_apart():
    def model(texts):
        return Said("", size(texts if size(texts) <= 1000 else [texts[0], texts[-1]] if texts[1:] else [""]))

    result = measured(model)
    assert (result.window, result.overflow, result.old_messages) == (1000, "drops-all", "dropped-but-first")


def test_a_cache_that_lowers_counts_is_not_taken_for_a_cut():
    earlier = [[]]

    def model(texts):
        sent = tokens_of(texts)
        shared = max(
            next((n for n, (a, b) in enumerate(zip(sent, old, strict=False)) if a != b), len(old)) for old in earlier
        )
        earlier.append(sent)
        return Said("", min(size(texts), 2048) - shared - TEMPLATE * (len(earlier) > 2))

    assert measured(model).window == pytest.approx(2048, rel=0.01)


def test_a_tokenizer_that_splits_our_words():
    assert measured(lambda texts: Said("", min(5000, round(1.37 * size(texts))))).window == 5000


@pytest.mark.parametrize("count", [None, 0, 100])
def test_without_real_counts_it_cannot_tell(count):
    result = measured(lambda _: Said(tokens=count))
    assert (result.window, result.at_least, result.overflow, result.saved) == (None, None, "unknown", False)
    assert "window                 cannot tell" in str(result)


def test_another_limit_is_not_the_window():
    result = measured(refusing(2000, "Request Entity Too Large", 413))
    assert (result.window, result.at_least, result.overflow) == (None, 700, "unknown")
    assert "413 Request Entity Too Large" in result.note


def test_a_callable_is_measured_and_its_name_is_escaped():
    def target(messages):
        usage = {"prompt_tokens": min(600, size([message["content"] for message in messages]))}
        return {"choices": [{"message": {"content": ""}}], "usage": usage}

    target.__name__ = "<b>\x1b"
    result = probe(target)
    assert (result.window, result.saved) == (600, False)
    assert "<b>" not in result._repr_html_()
    assert "\x1b" not in str(result)


def test_the_stated_worst_case_holds_and_the_cap_is_checked_first(capsys):
    with serving(cutting(3950, "middle")) as server:
        with pytest.raises(ExperimentError, match="nothing was sent"):
            probe(server.endpoint, cap_tokens=100000)
        assert server.seen == []
        result = probe(server.endpoint, up_to=4000)
    requests, tokens = re.search(r"at most (\d+) requests, ([\d,]+) input", capsys.readouterr().err).groups()
    sent = sum(size([message["content"] for message in body["messages"]]) for *_, body in server.seen)
    assert (result.window, result.requests <= int(requests), sent <= int(tokens.replace(",", ""))) == (3950, True, True)


def command(*words):
    return CliRunner().invoke(unsilent, words)


PROGRAM = """
import sys, requests
requests.post(sys.argv[1], json={"model": "m", "messages": [{"role": "user", "content": "a b " * 390}]})
"""


def test_later_checks_use_the_window(tmp_path):
    def checked(url, reported, output=1):
        request = {"model": "m", "messages": [{"role": "user", "content": "a b " * 390}]}
        usage = {"prompt_tokens": reported, "completion_tokens": output}
        reply = {"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}], "usage": usage}
        exchange = {"url": url, "request": request, "response": reply | {"system_fingerprint": "fp_ollama"}}
        (tmp_path / "wire.jsonl").write_text(json.dumps(exchange) + "\n")
        return command("check", "wire.jsonl")

    with serving(cutting(777, "head")) as server:
        base, url = server.endpoint.base_url, f"{server.endpoint.base_url}/chat/completions"
        words = ("probe", "--base-url", base, "--model", "m", "--format", "json")
        assert not json.loads(command(*words, "--field", "options.num_ctx=777").stdout)["saved"]
        assert server.seen[0][2]["options"] == {"num_ctx": 777}
        assert checked(url, 777).exit_code == 0
        done = command(*words)
        assert (done.exit_code, json.loads(done.stdout)["window"]) == (0, 777)
        recorded = run(tmp_path, sys.executable, "-c", PROGRAM, url)
    for text in (checked(url.replace("127.0.0.1", "localhost"), 777).stdout, recorded.stderr):
        assert "window-cut" in text
        assert "measured by `unsilent probe`" in " ".join(text.split())
    for subject in (["wire.jsonl"], ["--model", "m"]):
        assert re.match(r"window +777 +measured by", command("budget", *subject).stdout)
    (tmp_path / "cut.jsonl").write_text((tmp_path / "wire.jsonl").read_text())
    checked(url, 790)
    assert "window-cut" in command("diff", "cut.jsonl", "wire.jsonl", "--format", "json").stdout
    # The window has been raised since; or it is another server.
    assert [checked(url, 790).exit_code, checked(url, 770, 50).exit_code] == [0, 0]
    assert checked("http://localhost:1/v1/chat/completions", 777).exit_code == 0
    assert command("budget", "wire.jsonl").exit_code == 2
    (tmp_path / "unsilent.toml").write_text("[windows]\nm = 5000\n")
    assert re.match(r"window +5,000", command("budget", "--model", "m").stdout)


def test_the_command_says_when_it_cannot_tell_or_cannot_start():
    with serving(lambda texts: Said(tokens=size(texts))) as server:
        named = ("probe", "--base-url", server.endpoint.base_url, "--model", "m")
        done = command(*named, "--up-to", "1000")
        assert (done.exit_code, "at least 1,000 tokens" in done.stdout) == (1, True)
        for more in (["--field", "x"], ["--cap-cost", "1"], ["--key-env", "NO_SUCH_KEY"], ["--cap-tokens", "5"]):
            assert command(*named, *more).exit_code == 2
        assert len(server.seen) == 5
    assert command("probe").exit_code == 2
