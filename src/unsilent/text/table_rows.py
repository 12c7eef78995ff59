"""The rows of a table that are no records: its units and its totals."""

from collections.abc import Sequence
from math import isclose

from unsilent.text.patterns import compiled

Cells = Sequence[str]

_TOTAL = compiled(r"(?i)\**(?:(?:grand |sub-?)?totals?|sum|[合总小]\s*计)[:：]?\**")
_FIGURE = compiled(r"\**[$¥￥€£]?(-?\d[\d,]{0,30}(?:\.\d{1,20})?) ?%?\**")
_BLANKS = ("", "-", "--", "—", "/")
_ROW_NAMES = ("unit", "units", "单位")
_UNIT_WORDS = """
% ‰ $ ¥ ￥ € £ usd eur gbp jpy cny rmb 元 万元 亿元 美元 个 件 台 人 次 笔 pcs count
mg g kg t 克 千克 公斤 吨 mm cm m km 米 公里 m2 m² m3 m³ ml l 升 ms s sec min h days 秒 分钟 小时 天
°c °f ℃ hz v w kw kwh pa kpa mpa m/s km/h kb mb gb
"""
_UNITS = frozenset(_UNIT_WORDS.split())
_SAMPLE = 30


def is_units(row: Cells, below: Sequence[Cells]) -> bool:
    """Whether `row`, the first under a header, has nothing but units, each above a column of figures."""
    cells = [cell.strip().strip("()[]（）").lower() for cell in row]
    if not all(cell in _UNITS or cell in _BLANKS or cell in _ROW_NAMES for cell in cells):
        return False
    columns = zip(cells, zip(*below[:_SAMPLE], strict=False), strict=False)
    named = [column for cell, column in columns if cell in _UNITS or (cell and _are_figures(column))]
    return bool(named) and all(map(_are_figures, named))


def names_a_total(row: Cells) -> bool:
    return _TOTAL.fullmatch(next(filter(None, row), "").strip()) is not None


def is_total(row: Cells, above: Sequence[Cells]) -> bool:
    """It says so, and one of its figures is the sum of those above. A firm may be called Total."""
    if not names_a_total(row):
        return False
    for position, cell in enumerate(row):
        addends = [_figure(cells[position]) or 0 for cells in above if position < len(cells)]
        if (total := _figure(cell)) and isclose(total, sum(addends), rel_tol=1e-6, abs_tol=0.011):
            return True
    return False


def _are_figures(column: Cells) -> bool:
    filled = [cell for cell in column if cell.strip() not in _BLANKS]
    return bool(filled) and all(_FIGURE.fullmatch(cell.strip()) for cell in filled)


def _figure(cell: str) -> float | None:
    found = _FIGURE.fullmatch(cell.strip())
    return float(found[1].replace(",", "")) if found else None
