import json

import pytest
from conversation_logs import OPENHANDS, document, read

from unsilent.config import ConfigError, load_settings
from unsilent.experiments.record_files import read_records
from unsilent.report.baseline import Entry, read_baseline
from unsilent.text.saved import saved_bytes

ROWS = [{"Id": "A-1", "city": "北京", "note": "sent"}, {"Id": "A-2", "city": "Oslo", "note": "lost, found"}]
CSV = 'Id,city,note\nA-1,北京,sent\nA-2,Oslo,"lost, found"\n'
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
TOML = '[rules]\ntop-k = "error"\n'


def saved(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", CSV.replace("\n", "\r")),
        ("a.CSV", "Orders,,\n,,\n" + CSV + ",,\n  \n"),
        ("a.csv", "# Exported today\nDetails,,Values\n" + CSV),
        ("a.csv", "sep=;\nId;city;note\nA-1;北京;sent\nA-2;Oslo;lost, found\n"),
        ("a.csv", CSV.replace("\n", ",\n")),
        ("a.csv", 'Id, city, note\nA-1, 北京, sent\nA-2, Oslo, "lost, found"\n'),
        ("a.csv", f"```csv\n{CSV}```\n"),
        ("a.jsonl", LINES.replace("\n", "\r")),
        ("a.txt", "// exported\n" + LINES.replace("\n", "\n  \n")),
        ("a.json", f"```json\n{json.dumps(ROWS, indent=1)}\n```"),
        ("a.json", json.dumps({"total": 2, "items": ROWS}, indent=1)),
    ],
)
def test_records_as_people_save_them(tmp_path, name, text):
    assert read_records(saved(tmp_path, name, text, "gbk")) == ROWS


@pytest.mark.parametrize(
    ("rows", "firms"),
    [
        (",万元\nShell,1.5\nBP,2\n合计,3.5", ["Shell", "BP"]),
        ('Shell,"1,500"\nBP,2\nTotal:,"$1,502.00"', ["Shell", "BP"]),
        ("Shell,1.5\nBP,2\nTotal,4", ["Shell", "BP", "Total"]),
        ("Eni,-\nShell,1\nBP,2\nAramco,3", ["Eni", "Shell", "BP", "Aramco"]),
    ],
)
def test_units_and_a_true_total_are_no_records(tmp_path, rows, firms):
    assert [row["firm"] for row in read_records(saved(tmp_path, "a.csv", f"firm,revenue\n{rows}\n"))] == firms


def test_lines_with_commas_or_brackets_stay_lines(tmp_path):
    lines = ["[INFO] one, two", "[WARN] three, four", "# five, six"]
    assert read_records(saved(tmp_path, "a.txt", "\n".join(lines))) == lines


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", LINES + '{"Id": }', "line 3, column 8: not valid JSON"),
        ("a.json", json.dumps(ROWS, indent=1)[:-4], "line 11, column .*not valid JSON"),
        ("a.csv", CSV + "A-3,Rome,lost, found\n", "line 4: it has 4 cells and the header has 3"),
        ("a.csv", CSV + 'A-3,"Rome,x\n', "line 4: a quote is not closed"),
        ("a.csv", "PK\x03\x04", "save it as CSV"),
    ],
)
def test_broken_records_are_not_taken_for_lines(tmp_path, name, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_records(saved(tmp_path, name, text))


@pytest.mark.parametrize("text", [TOML.replace("\n", "\r"), f"```toml\n{TOML}```\n"])
def test_settings_that_were_pasted(tmp_path, text):
    assert load_settings(saved(tmp_path, "unsilent.toml", text)).rules == {"top-k": "error"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TOML.replace("= ", "=\xa0"), "line 2.*U.00A0 NO-BREAK SPACE"),
        (TOML.replace('"error"', "“error”"), "line 2.*LEFT DOUBLE QUOTATION MARK"),
        ("a = " + "[" * 5000, "nested too deeply|nested more than"),
    ],
    ids=["space", "quotes", "deep"],
)
def test_settings_that_look_right_and_are_not(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=cause):
        load_settings(saved(tmp_path, "unsilent.toml", text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_baseline_that_an_editor_saved_again(encoding):
    text = '{"unsilent_baseline": 1, "causes": [{"rule": "top-k", "tool": "查订单", "severity": "error"}]}\r\n'
    assert read_baseline(text.encode(encoding)) == [Entry("top-k", "查订单", "error")]


def test_the_limit_on_size(tmp_path):
    assert len(saved_bytes(saved(tmp_path, "a", "x" * 2**20), 2**20)) == 2**20
    with pytest.raises(ValueError, match="over the limit of 1 MiB"):
        saved_bytes(saved(tmp_path, "a", "x" * (2**20 + 1)), 2**20)


def test_copies_of_one_reply_may_differ_in_what_is_not_read():
    edited = json.dumps(OPENHANDS).replace('"tool_calls": ', '"remarks": "checked", "tool_calls": ', 1)
    assert "remarks" in edited
    steps = [[step.kind for step in read(data).steps] for data in (edited.encode(), document(OPENHANDS))]
    assert steps[0] == steps[1] == ["model", "tool", "tool", "model"]
