import pytest
from support import Agent, alarms, findings, only

RULE = "records-shortened"
ROWS = [
    {
        "id": f"T-{100 + n}",
        "body": f"Ticket {n} was opened because " + "the export hangs for a while and " * 14 + f"ends {n}.",
    }
    for n in range(12)
]


def shortened(limit, ending=""):
    return [{**row, "body": row["body"][: limit - len(ending)] + ending} for row in ROWS]


def test_equal_counts_do_not_prove_that_records_are_whole():
    found = only(Agent().ask("Summarise all tickets.").call("tickets", ROWS, sent=shortened(200)).answer().otlp, RULE)
    assert found.severity == "error"
    assert found.message == "12 of the 12 records from tickets reached the model only in part"
    assert found.cause == "body is cut at 200 characters, between tickets and the request"
    assert (found.loss.before, found.loss.after, len(found.loss.cut)) == (12, 0, 12)


@pytest.mark.parametrize(
    ("question", "severity"), [("Summarise all tickets.", "warning"), ("Open T-103.", "warning"), ("Hello?", "note")]
)
def test_ellipses_at_one_length_show_a_cap_without_the_source(question, severity):
    found = only(Agent().ask(question).call("sql", shortened(300, "...")).answer().wire, RULE)
    assert found.severity == severity
    assert "max_string_length" in found.help


@pytest.mark.parametrize(
    "result",
    [
        "\n".join(
            f"Applying {name}..." for name in ("auth.0001_initial", "shop.0002_prices", "blog.0011_tags_and_more", "a")
        ),
        [{"url": f"https://example.com/{n}", "snippet": row["body"][:150] + "..."} for n, row in enumerate(ROWS)],
    ],
    ids=["progress messages", "search snippets"],
)
def test_other_ellipses_are_left_alone(result):
    assert findings(Agent().ask("Summarise all of it.").call("run", result).answer().wire) == []


def test_stripping_tags_shortens_nothing():
    tagged = [{**row, "body": row["body"].replace("export", "<b>export</b>")} for row in ROWS]
    assert findings(Agent().ask("Summarise all tickets.").call("tickets", tagged, sent=ROWS).answer().otlp) == []


def test_a_cut_that_falls_before_a_space_is_still_the_round_limit():
    rows = [{**row, "body": row["body"][:100] + " and on, " * 9 + row["id"]} for row in ROWS]
    sent = [{**row, "body": row["body"][:100]} for row in rows]
    assert "limit of 100" in only(Agent().ask("Read them.").call("tickets", rows, sent=sent).answer().otlp, RULE).help


def test_masking_the_end_of_a_text_is_no_alarm():
    rows = [{**row, "body": f"{row['body']} Call 555-0100-{n:04}"} for n, row in enumerate(ROWS)]
    sent = [{**row, "body": f"{row['body']} Call <PHONE>"} for row in ROWS]
    assert alarms(Agent().ask("Summarise all tickets.").call("tickets", rows, sent=sent).answer().otlp) == []


def test_snippets_are_fine_when_the_model_opens_a_record():
    agent = Agent().ask("Summarise all tickets.").call("search", ROWS, sent=shortened(100, "..."))
    agent.call("open", ROWS[3]["body"], id="T-103").answer()
    assert alarms(agent.otlp) == alarms(agent.wire) == []


def test_a_default_that_leaves_an_ellipsis_is_not_blamed_without_one():
    found = only(Agent().ask("Read them.").call("tickets", ROWS, sent=shortened(50)).answer().otlp, RULE)
    assert found.help == "look for a limit of 50 on each value, such as `[:50]`"


def test_an_ellipsis_of_one_character():
    rows = [
        {"id": f"T-{n}00", "text": f"Ticket {n}: the export stops halfway and says nothing."[:40] + "…"}
        for n in range(6)
    ]
    agent = Agent().ask("Summarise all tickets.").call("list_tickets", rows).answer()
    assert only(agent.wire, "records-shortened").message == "6 of the 6 records from list_tickets are cut short"
