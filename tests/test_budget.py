import gzip
import json

import pytest
from click.testing import CliRunner
from model_calls import OLLAMA_V1, chat, native, order_lines, prose, wire
from support import system, user

from unsilent.cli.budget import budget
from unsilent.text.tokens import exact_counter

ROWS = [{"id": f"SKU-{n:04}", "name": "台灯" if n % 2 else "desk lamp", "stock": n * 13} for n in range(1, 301)]
SHAPES = {
    "json": json.dumps,
    "indented": lambda rows: json.dumps({"total": 300, "items": rows}, indent=2, ensure_ascii=False),
    "lines": lambda rows: "\n".join(map(json.dumps, rows)),
    "csv": lambda rows: "id,name,stock\n" + "\n".join(",".join(map(str, row.values())) for row in rows),
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(content, *options):
    data = content if isinstance(content, str | bytes) else json.dumps(content)
    return CliRunner().invoke(budget, ["-", *map(str, options)], input=data)


def sums(content, *options):
    return json.loads(run(content, "--format", "json", *options).stdout)


def request_of(tokens, **fields):
    """Seven of the tokens are framing."""
    return {"model": "gpt-4o", "messages": [user("word" + " word" * (tokens - 8))], **fields}


def test_the_worked_example():
    result = run(request_of(7000, max_tokens=2000), "--window", 8000)
    assert result.exit_code == 1
    assert result.stdout.splitlines() == [
        "window              8,000  --window",
        "- output reserve    2,000  max_tokens",
        "- system prompt         0",
        "- tool definitions      0",
        "= room for input    6,000",
        "- 20% margin        1,200",
        "= usable            4,800",
        "input               7,000  the request, by o200k_base",
        "",
        "does not fit: 1,000 tokens over the room for input",
    ]


@pytest.mark.parametrize(
    ("tokens", "margin", "code", "verdict"),
    [(4800, 20, 0, "fits, with 0"), (4801, 20, 1, "does not fit with the margin"), (6000, 0, 0, "fits, with 0")],
)
def test_the_margin_decides_the_exit_code(tokens, margin, code, verdict):
    result = run(request_of(tokens, max_tokens=2000), "--window", 8000, "--margin", margin)
    assert (result.exit_code, result.stdout.splitlines()[-1][: len(verdict)]) == (code, verdict)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_records_said_to_fit_do_fit_and_few_more_would(shape):
    result = sums(SHAPES[shape](ROWS), "--window", 2000, "--tokenizer", "qwen3")
    fit, count = result["records"]["fit"], exact_counter("qwen3")
    assert count(SHAPES[shape](ROWS[:fit])) <= result["usable"] < count(SHAPES[shape](ROWS[: int(fit * 1.06) + 2]))
    assert (result["records"]["total"], result["records"]["first_left_out"]) == (300, ROWS[fit]["id"])


def test_how_many_requests_carry_all_the_records():
    assert sums(order_lines(300), "--window", 2500)["records"]["requests"] == 3
    assert sums(order_lines(300), "--window", 12)["records"]["requests"] is None


def test_instructions_around_the_records_are_not_shared_among_them():
    bare = sums(order_lines(300), "--window", 4000)["records"]["fit"]
    wrapped = sums(f"{prose(100)}\n\n{order_lines(300)}", "--window", 4000)["records"]["fit"]
    assert bare - wrapped == pytest.approx(75, abs=10)


@pytest.mark.parametrize(
    "body",
    [
        {"model": "m", "system": "Be brief.", "messages": [user("Hi")], "max_tokens": 300},
        {"model": "m", "instructions": "Be brief.", "input": "Hi", "max_output_tokens": 300},
        {"model": "m", "messages": [system("Be brief."), user("Hi")], "options": {"num_predict": 300}},
        {
            "systemInstruction": {"parts": [{"text": "Be brief."}]},
            "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
            "generationConfig": {"maxOutputTokens": 300},
        },
    ],
)
def test_a_request_of_any_api(body):
    result = sums(body, "--window", 1000)
    assert (result["output_reserve"], result["system_prompt"], result["available"]) == (300, 7, 693)


def test_options_outrank_the_request(tmp_path):
    (tmp_path / "system.txt").write_text(prose(10))
    (tmp_path / "tools.json").write_text(json.dumps([{"name": "save", "description": prose(5)}]))
    options = "--model", "gpt-4", "--max-tokens", 100, "--system", "system.txt", "--tools", "tools.json"
    result = sums(request_of(50, max_tokens=2000), *options)
    assert (result["window"], result["output_reserve"], result["system_prompt"]) == (8192, 100, 124)
    assert result["available"] == 8192 - 100 - 124 - result["tool_definitions"] < 7910


def test_a_trace_gives_its_largest_request_in_the_servers_tokens():
    result = sums(wire(native([user("Hi")], 9, num_ctx=2048), native([user(order_lines(50))], 1111, num_ctx=2048)))
    assert (result["subject"], result["window"], result["input"]) == ("the largest request (line 2)", 2048, 1111)


def test_a_trace_that_was_cut_shows_its_window():
    result = sums(wire(chat([user(order_lines(200))], 1024, url=OLLAMA_V1)))
    assert (result["window"], result["fits"]) == (1024, False)


def test_the_table_is_not_used_for_a_local_server():
    result = run(wire(chat([user("Hi")], 9, url=OLLAMA_V1, model="gpt-4o")))
    assert result.exit_code == 2
    assert "the window of gpt-4o is not known" in result.output


def test_a_configured_window(tmp_path):
    (tmp_path / "unsilent.toml").write_text('[windows]\n"house-*" = 5000\n')
    assert sums(order_lines(3), "--model", "house-model")["window"] == 5000


@pytest.mark.parametrize(
    "encode", [lambda t: t.encode("utf-16"), lambda t: t.encode("gbk"), lambda t: gzip.compress(t.encode())]
)
def test_encodings_do_not_change_the_sum(encode):
    text = SHAPES["csv"](ROWS)
    assert sums(encode(text), "--window", 2000) == sums(text, "--window", 2000)


@pytest.mark.parametrize("form", ["```json\n{}\n```\n", "// 请求\n  // from the log\n{}"])
def test_a_pasted_request_keeps_its_output_cap(form):
    found = sums(form.format(json.dumps(request_of(100, max_tokens=2000))), "--window", 8000)
    assert (found["subject"], found["output_reserve"], found["input"]) == ("the request", 2000, 100)


def test_without_a_file_it_gives_the_room():
    result = CliRunner().invoke(budget, ["--window", "8000", "--max-tokens", "2000"])
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "= usable            4,800")


def test_control_characters_are_escaped():
    rows = [{"id": f"\x1b[2J{n}", "text": prose(3)} for n in range(50)]
    assert "\x1b" not in run(rows, "--window", 500).stdout


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "-: the file is empty"),
        (b"PK\x03\x04\x00\x00\x08\x00\x00\x00", [], "-: not a text file"),
        ('{"model": "m", "messages": [{"role": "user", "content": "Hi"},]}', [], "line 1"),
        ("text", ["--tokenizer", "nope"], "cannot load the tokenizer 'nope'"),
        ("text", ["--system", "absent.txt"], "absent.txt: no such file"),
        ("text", ["--margin", 100], "--margin"),
    ],
)
def test_bad_input(content, options, message):
    result = run(content, "--window", 1000, *options)
    assert result.exit_code == 2
    assert message in result.output
