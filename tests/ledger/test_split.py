import json

import pytest
from shapes import SHAPES
from support import orders

from unsilent.ledger.split import split_records

ROWS = orders(6)
IDS = [row["id"] for row in ROWS]
CSV = SHAPES["csv"](ROWS)
FIELDS = [{key: value for key, value in row.items() if key != "id"} for row in ROWS]


def labels(text):
    return [record.label for record in split_records(text)[0].records]


@pytest.mark.parametrize("shape", sorted(SHAPES))
def test_every_shape_gives_the_same_records(shape):
    assert labels(SHAPES[shape](ROWS)) == IDS


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(dict(zip(IDS, FIELDS, strict=True))),
        json.dumps({key: {str(n): row[key] for n, row in enumerate(ROWS)} for key in ROWS[0]}),
        json.dumps([json.dumps(row) for row in ROWS]),
        json.dumps([list(ROWS[0]), *(list(row.values()) for row in ROWS)]),
        json.dumps(IDS),
        json.dumps(ROWS + orders(1, 9))[:-30],
        "Orders:\n" + "\n".join(f"{row['id']}: {row['customer']} bought a lamp, {row['status']}" for row in ROWS),
        "\n\n".join(f"## {row['id']}\n\nSold to {row['customer']}.\n\nNo remarks." for row in ROWS),
        "\n".join(f"{n:>6}\t{line}" for n, line in enumerate(CSV.splitlines(), 1)),
        CSV.replace("\r\n", "\r"),
        "Quarterly orders,,,,\r\n,,,,\r\n" + CSV + "Total,,,999.00,\r\n",
        CSV.replace("\r\n", ",\r\n"),
    ],
    ids=[
        "a map by id", "pandas by column", "json strings", "rows under a header", "plain ids", "json that breaks off",
        "lines under a title", "sections", "numbered by a viewer", "CR line ends", "title and total", "trailing commas",
    ],
)  # fmt: skip
def test_shapes_as_people_and_tools_really_write_them(text):
    assert labels(text) == IDS


@pytest.mark.parametrize("units", [["", "kg", "元"], ["单位", "(kg)", "[USD]"], ["-", "-", "%"]])
@pytest.mark.parametrize("total", ["Total", "**合 计**"])
@pytest.mark.parametrize("row", ["{},{},{}\n", "| {} | {} | {} |\n", "<tr><th>{}</th><th>{}</th><th>{}</th></tr>"])
def test_units_and_a_total_are_no_records(units, total, row):
    rows = [["id", "weight", "price"], units, *([name, "2", "1.50"] for name in IDS), [total, "12", "9.00"]]
    text = "".join(row.format(*cells) for cells in rows)
    assert labels(f"<table>{text}</table>" if "<" in row else text) == IDS


def test_a_record_that_holds_units_is_a_record():
    assert labels("from,to,factor\nkg,g,-\nkm,m,1000\nh,min,60\n") == ["kg", "km", "h"]


def test_a_few_groups_of_many_members_are_the_members():
    stores = [{"store": name, "orders": orders(8, 10 * n)} for n, name in enumerate("abc")]
    assert len(labels(json.dumps(stores))) == 24


def test_a_question_after_pasted_paragraphs_is_no_record():
    paragraphs = [
        f"{name}门店巡检记录：冷柜温度偏高，灭火器已过期，仓库通道被堵。"
        for name in ("北城", "南山", "东湖", "西塘", "新林")
    ]
    assert len(labels("\n\n".join([*paragraphs, "一共几家？"]))) == 5


def test_one_object_is_no_collection():
    assert split_records(json.dumps(ROWS[0])) == []


def test_yaml_aliases_do_not_expand():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 30)]
    bomb = "top:\n  a: &l0 x\n" + "\n".join(levels)
    assert sum(collection.size for collection in split_records(bomb)) < 10 * len(bomb)


@pytest.mark.parametrize("piece", ["[", '{"a":', "<a>", "Row(a=", "- a:\n  "])
def test_deep_nesting_is_no_crash(piece):
    assert all(collection.records for collection in split_records(piece * 5000 + "</a>"))


def test_blocks_whose_lines_happen_to_be_equally_long_are_no_table():
    rows = [{"状态": status, "month": month} for status, month in (("paid", 1), ("paid", 2), ("open", 1))]
    assert len(labels(SHAPES["blocks"](rows))) == 3


def test_an_amount_late_in_a_text_is_not_its_name():
    texts = [
        f"{name}事故：损失约{1000 + 37 * n}元，已经处理完毕。"
        for n, name in enumerate(["北城仓库管道漏水", "南山车间电路起火", "东湖码头吊机故障"])
    ]
    assert labels(json.dumps(texts))[0].startswith("北城")
