import pytest

from unsilent.report.tables import fitted
from unsilent.text.terminal import width

HEADING, ROWS = ("user", "runs", "note"), [("张伟伟", "7", ""), ("Al", "一百", "late")]
LONG = [
    ("张伟伟", "7", "逾期按日万分之五计违约金，验收后三十日内付款"),
    ("Al", "1,200", "paid late, and then only in part"),
]


def test_a_table_lines_up_with_chinese_on_either_side():
    lines = ["user    runs  note", "张伟伟     7", "Al      一百  late"]
    assert fitted(HEADING, ROWS, 18, right=[1]) == lines


def test_the_widest_column_goes_on_in_the_next_line():
    assert fitted(HEADING, LONG, 40, right=[1]) == [
        "user     runs  note",
        "张伟伟      7  逾期按日万分之五计违约",
        "               金，验收后三十日内付款",
        "Al      1,200  paid late, and then only",
        "               in part",
    ]


def test_a_row_that_keeps_to_one_line_loses_its_end_and_then_its_spare_columns():
    assert fitted(HEADING, LONG, 32, clip=True, spare=["runs"])[1] == "张伟伟  7      逾期按日万分之..."
    assert fitted(HEADING, LONG, 30, clip=True, spare=["absent", "runs"]) == [
        "user    note",
        "张伟伟  逾期按日万分之五计...",
        "Al      paid late, and then...",
        "too narrow for: runs",
    ]


def test_where_no_table_fits_each_row_names_its_cells():
    assert fitted(HEADING, [*ROWS, LONG[1]], 26, clip=True) == [
        "user: 张伟伟  runs: 7", "",
        "user: Al  runs: 一百", "  note: late", "",
        "user: Al  runs: 1,200", "  note: paid late, and", "  then only in part",
    ]  # fmt: skip


@pytest.mark.parametrize("clip", [False, True])
def test_no_line_is_too_wide_at_any_width(clip):
    for columns in range(10, 70):
        assert max(map(width, fitted(HEADING, LONG, columns, right=[1], clip=clip, spare=["runs"]))) <= columns


@pytest.mark.parametrize("columns", [40, 50, 80])
def test_a_narrow_terminal_breaks_no_name_and_loses_no_word(columns):
    row = ("chat", "conclusion-without-look", " ".join(f"word{n}" for n in range(40)))
    shown = " ".join(fitted(("receiver", "rule", "problem"), [row], columns)).split()
    assert set(" ".join(row).split()) <= set(shown)


def test_a_cell_that_goes_on_gains_no_second_space():
    lines = fitted(["most that got through", *["figure"] * 4], [["single letters", *"1234"]], 38)
    assert lines[0] == "most that got through: single" and lines[1].startswith("  letters  figure: 1")


def test_in_a_pipe_a_row_stays_on_one_line():
    assert len(fitted(["name"] * 8, [["x" * 30] * 8], 120, clip=True)) == 2


def test_a_cell_cannot_command_the_terminal():
    assert "\x1b" not in "".join(fitted(["\x1b[2J"], [["\x1b[2J"]], 40))
