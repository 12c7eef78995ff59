"""Masking changes no finding, and no report prints what it masks."""

import gzip
import json
from itertools import product

import pytest
from secrets_made_up import card, chinese_id, email, key, mobile, noise
from shapes import SHAPES
from support import TRACES, Agent, assistant, exchange, user

import unsilent
from unsilent import diagnosis
from unsilent.report import InputProblem
from unsilent.text.redaction import Redactor

FORMATS = ("text", "json", "markdown", "junit")
FILES = sorted([*TRACES.rglob("wire.jsonl.gz"), *TRACES.rglob("otlp.json.gz")])
STORING, SHARING = Redactor(b"one"), Redactor(b"two", personal=True)


def verdicts(trace, **config):
    report = unsilent.check(trace, config=config)
    return [
        (found.id, found.rule, found.severity, found.step, found.loss and (found.loss.before, found.loss.after))
        for found in report.findings
    ]


@pytest.fixture
def unmasked(monkeypatch):
    def check(trace):
        with monkeypatch.context() as patch:
            patch.setattr(diagnosis, "masked", lambda recording, rules: recording)
            return verdicts(trace)

    return check


def assert_same_when_masked(data, expected):
    assert verdicts(data) == expected
    assert verdicts(data, redact={"personal": True}) == expected
    # As if stored, and then exported. An id follows from the bytes where a trace has none of its own.
    for masked in {stored := STORING.body(data), SHARING.body(stored)} - {data}:
        assert [verdict[1:] for verdict in verdicts(masked)] == [verdict[1:] for verdict in expected]


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(TRACES)))
def test_recorded_traces(path, unmasked):
    data = gzip.decompress(path.read_bytes())
    assert_same_when_masked(data, unmasked(data))


def customers(count, fields):
    makers = {"email": email, "phone": mobile, "api_key": key, "card": card, "citizen": chinese_id}
    makers |= {"password": lambda n: f"pw{noise(8, seed=n)}1", "tel": lambda n: int(mobile(n))}
    return [{"plan": "basic", **{field: makers[field](n) for field in fields}} for n in range(count)]


def lookup(returned, sent, answer="Here you are."):
    agent = Agent().ask("List all our customers.").call("list_customers", returned, sent).answer(answer)
    return json.dumps(agent.otlp).encode()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("fields", [["email"], ["tel"], ["api_key"], ["email", "phone", "password", "card", "citizen"]])
def test_records_that_differ_only_in_what_is_masked(shape, fields, unmasked):
    rows = customers(30, fields)
    for sent in (rows, rows[:12]):
        trace = lookup(rows, SHAPES[shape](sent))
        expected = unmasked(trace)
        assert [verdict[-1] for verdict in expected if verdict[2] == "error"] == [(30, 12)] * (sent is not rows)
        assert_same_when_masked(trace, expected)


@pytest.mark.parametrize(
    ("shape", "field"),
    [
        *product(["json", "csv"], ["email", "api_key", "password"]),
        ("json", "phone"),
        pytest.param("csv", "phone", marks=pytest.mark.xfail(strict=True, reason="the cut row is counted as whole")),
    ],
)
def test_a_cut_anywhere_in_a_masked_value(shape, field, unmasked):
    rows = customers(30, [field])
    text = SHAPES[shape](rows)
    start = text.index(rows[12][field])
    for length in range(start, start + min(len(rows[12][field]), 26) + 1):
        trace = lookup(text, text[:length])
        expected = unmasked(trace)
        assert expected
        assert_same_when_masked(trace, expected)


def test_a_cut_at_4000_characters_still_measures_4000():
    rows = json.dumps(customers(80, ["api_key", "email"]))
    text = rows.replace("basic", "basic" + "s" * (3980 - rows.rindex("sk-proj-", 0, 3980)), 1)
    assert text.startswith("sk-proj-", 3980)
    for trace in (lookup(text, text[:4000]), SHARING.body(lookup(text, text[:4000]))):
        assert "exactly 4,000 characters" in unsilent.check(trace, config={}).findings[0].cause


def test_a_masked_address_is_still_a_local_server(unmasked):
    call = exchange(
        [user("word " * 9000)], assistant("ok"), usage=(2048, 1), url="http://10.1.2.3:8000/v1/chat/completions"
    )
    call["request"]["model"] = "gpt-4"
    trace = json.dumps(call).encode()
    assert b"10.1.2.3" not in SHARING.body(trace)
    assert (
        unsilent.check(SHARING.body(trace), config={}).findings[0].help
        == unsilent.check(trace, config={}).findings[0].help
    )
    assert_same_when_masked(trace, unmasked(trace))


@pytest.mark.parametrize("format", FORMATS)
def test_no_report_prints_a_credential(format):
    rows = customers(30, ["api_key", "password"])
    trace = lookup(rows, rows[:12], answer=f"All 12. One logs in with {rows[0]['password']} and {key(0)[-30:]}")
    report = unsilent.check(trace, config={})
    written = report.render(format, mask=False).replace("\\", "")
    assert "One logs in with ~~~" in written
    assert not any(row["password"] in written or row["api_key"][-12:] in written for row in rows)
    assert not any(row["api_key"][8:20] in written for row in rows)
    assert unsilent.check(trace, config={}).render(format) == report.render(format)


def test_the_reason_why_an_input_is_unreadable_is_masked():
    assert key() not in InputProblem("log", f"line 1 is not JSON: {key()}").reason


@pytest.mark.parametrize(("format", "by_default"), [(format, format in ("markdown", "junit")) for format in FORMATS])
def test_reports_for_sharing_mask_personal_data(format, by_default):
    rows = customers(30, ["email"])
    trace = lookup(rows, rows[:12], answer=f"All 12: call {mobile()} or see wiki.example.net")
    report = unsilent.check(trace, config={"redact": {"hosts": ["example.net"]}})
    for mask, is_masked in ((None, by_default), (True, True), (False, False)):
        written = report.render(format, mask=mask).replace("\\", "").replace("`", "")
        assert [text not in written for text in (email(12), mobile(), "example.net")] == [is_masked] * 3


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"patterns": ["(a"]}, r"redact.patterns cannot use '\(a': missing \)"),
        ({"patterns": ["(?<=id)x"]}, "no lookaround"),
        ({"patterns": ["a*"]}, "matches the empty text"),
        ({"pattern": []}, "did you mean 'patterns'"),
        ({"fields": ["*"]}, "no field's name"),
        ({"fields": ["pin"], "keep_fields": ["PIN"]}, "'pin' is in both"),
        ({"hosts": ["https://example.net"]}, "redact.hosts cannot use"),
        ({"personal": "yes"}, "Expected `bool`"),
    ],
)
def test_bad_rules_are_refused(table, complaint, capfd):
    with pytest.raises(unsilent.ConfigError, match=complaint):
        unsilent.check(b"", config={"redact": table})
    assert capfd.readouterr().err == ""
