"""`diff`."""

import json
import uuid
from pathlib import Path

import pytest
from stored_runs import ROWS, agent_events, as_json, cli, keep, write_lines
from storytelling import Script

ORDER = {"id": "A-1", "items": [{"sku": "lamp", "price": 5}, {"sku": "desk", "price": 90}]}


def run(prompt="Be brief.", tool="get_order", arguments=None, result=ORDER, answer="Two items."):
    script = Script(prompt).user("What did I buy?").call("get_user", {}, {"orders": ["A-1", "A-2"]})
    return script.call(tool, arguments or {"id": "A-1", "full": True}, result).say(answer)


def files(a, b):
    return write_lines("a.jsonl", a.wire()), write_lines("b.jsonl", b.wire())


def first(a, b):
    found = as_json("diff", *files(a, b))["first_difference"]
    return found and (found["aspect"], [tuple(change.values()) for change in found["changes"]])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"prompt": "Be kind."}, ("prompt", [("", "Be brief.", "Be kind.")])),
        ({"tool": "search"}, ("tool choice", [])),
        ({"arguments": {"id": "A-2"}}, ("arguments", [("full", "true", None), ("id", "A-1", "A-2")])),
        ({"arguments": {"id": "A-1", "full": 1}}, ("arguments", [("full", "true", "1")])),
        (
            {"result": {**ORDER, "items": [ORDER["items"][0], {"sku": "desk", "price": 99}]}},
            ("result", [("items[1].price", "90", "99")]),
        ),
        ({"answer": "两件商品。"}, ("answer", [("", "Two items.", "两件商品。")])),
        ({"arguments": {"full": True, "id": "A-1"}}, None),
    ],
)
def test_the_first_difference(change, expected):
    assert first(run(), run(**change)) == expected
    assert cli("diff", "a.jsonl", "b.jsonl").exit_code == (expected is not None)


def job(seed, pick=0, at="2026-05-01T10:00:00"):
    ids = [str(uuid.uuid5(uuid.NAMESPACE_DNS, f"{seed}{n}")) for n in range(2)]
    made = {"jobs": ids, "created": f"2026-01-01T00:00:{seed:02d}Z", "elapsed_ms": seed}
    script = (
        Script().user("Run it.").call("think", {"thought": f"{seed}"}, "").call("make", {"at": at}, made, f"{seed}")
    )
    return script.call("start", {"job": ids[pick]}, f"done in 0.{seed}s").say("Started.")


def test_times_generated_ids_and_thinking_are_no_difference():
    assert first(job(1), job(2)) is None


def test_the_wrong_generated_id_and_a_chosen_time_are():
    assert first(job(1), job(2, pick=1)) == ("arguments", [("job", "<id 1>", "<id 2>")])
    assert first(job(1), job(2, at="2026-05-01T11:00:00"))[0] == "arguments"


def test_an_id_that_the_user_typed_is_not_generated():
    a, b = (Script().user(f"Open {uuid.UUID(int=n)}").say("No.") for n in (1, 2))
    assert first(a, b)[0] == "prompt"


def test_the_calls_of_one_reply_may_come_in_any_order():
    for name, cities in (("a.json", ["Oslo", "Rome"]), ("b.json", ["Rome", "Oslo"])):
        calls = [{"id": city, "function": {"name": "weather", "arguments": f'{{"city": "{city}"}}'}} for city in cities]
        results = [{"role": "tool", "tool_call_id": city, "content": city.upper()} for city in cities]
        asked = [{"role": "user", "content": "Weather?"}, {"role": "assistant", "tool_calls": calls}]
        Path(name).write_text(json.dumps([*asked, *results]))
    assert cli("diff", "a.json", "b.json").exit_code == 0


def test_the_text_shows_the_start_the_difference_and_what_followed():
    other = Script("Be brief.").user("What did I buy?").call("get_user", {}, {"orders": ["A-1", "A-2"]})
    other.call("search", {"q": "lamp"}, "Error: timeout").call("get_order", {"id": "A-1", "full": True}, ORDER)
    shown = cli("diff", *files(run(), other.say("A lamp."))).stdout
    assert "both start with\n    1  instructions: Be brief.\n    1  user: What did I buy?\n  1.1  get_user\n" in shown
    assert "choice of tool\n  A  2.1  get_order id=A-1 full=true\n  B  2.1  search q=lamp  [failed]\n" in shown
    after = [" ".join(line.split()) for line in shown.partition("and B\n")[2].splitlines()[:2]]
    assert after == [
        "2.1 get_order id=A-1 full=true = 3.1 get_order id=A-1 full=true",
        "3 says: Two items. ! 4 says: A lamp.",
    ]


def test_stored_runs_and_the_findings_that_only_one_has():
    keep([*agent_events("aaaa1111"), *agent_events("bbbb2222", sent=json.dumps(ROWS)[:1000])])
    found = as_json("diff", "aaaa", "bbbb")
    assert (found["a"]["only_here"], [one["rule"] for one in found["b"]["only_here"]]) == ([], ["records-dropped"])
    assert [(one["path"], one["b"]) for one in found["first_difference"]["changes"]] == [
        ("after character 1,000", None)
    ]
    assert "only B has\n  error[records-dropped]" in cli("diff", "aaaa", "bbbb").stdout


def test_runs_of_one_file():
    write_lines("a#1.jsonl", [*Script().user("One?").say("1").wire(), *Script().user("Two?").say("2").wire()])
    one, two = (run["id"] for run in as_json("show", "a#1.jsonl")["runs"])
    assert as_json("diff", f"a#1.jsonl#{one}", f"a#1.jsonl#{two[:6]}")["first_difference"]["aspect"] == "prompt"
    refused = cli("diff", "a#1.jsonl", f"a#1.jsonl#{two}")
    assert refused.exit_code == 2 and f"name one of {one} and {two}" in refused.stderr
    assert "there is no file 'absent.json'" in cli("diff", "absent.json", "a#1.jsonl").stderr
