"""XML and HTML as plain values. Fragments, unclosed tags and Chinese element names all read."""

import re
from typing import Any

from msgspec import Struct

from unsilent.ledger.split.literals import MAX_DEPTH, OpenDict, OpenList
from unsilent.text.folding import unescape_html
from unsilent.text.patterns import compiled
from unsilent.text.table_rows import is_units, names_a_total

_TAG = compiled(r"<(/?)([^\W\d][\w:.-]*)((?:\s[^<>]*)?/?)>")
_ATTRIBUTE = compiled(r"""(?<![\w:.-])([\w:.-]+)=(?:"([^"]*)"|'([^']*)')""")
_VOID = frozenset({"br", "hr", "img", "input", "meta"})
_NOT_CONTENT = frozenset({"script", "style", "svg"})
_HTML_ONLY = compiled(r"<(?:html|div|td|li|p)[\s>]", re.IGNORECASE)


class _Element(Struct):
    tag: str
    attributes: dict[str, str] = {}
    children: list["_Element | str"] = []
    closed: bool = False

    def text(self) -> str:
        parts = (child if isinstance(child, str) else child.text() for child in self.children)
        return "" if self.tag in _NOT_CONTENT else " ".join(parts).strip()

    def elements(self) -> list["_Element"]:
        return [child for child in self.children if isinstance(child, _Element) and child.tag not in _NOT_CONTENT]


def read_markup(text: str) -> tuple[Any, str]:
    """The value, and `xml` or `html`. The value is None where there are no elements."""
    if "</" not in text and "/>" not in text:
        return None, ""
    is_html = bool(_HTML_ONLY.search(text))
    stack = [_Element("", closed=True)]
    position = 0
    text = text.replace("<![CDATA[", "").replace("]]>", "")
    for tag in _TAG.finditer(text):
        if between := text[position : tag.start()].strip():
            stack[-1].children.append(unescape_html(between))
        position = tag.end()
        name = tag[2].lower() if is_html else tag[2]
        if tag[1]:
            _close(stack, name)
            continue
        if is_html and stack[-1].tag == name and name in ("li", "p", "td", "th"):
            _close(stack, name)
        # In HTML, attributes are styling, not data.
        pairs = [] if is_html else _ATTRIBUTE.findall(tag[3])
        element = _Element(name, {key: unescape_html(double or single) for key, double, single in pairs})
        stack[-1].children.append(element)
        if tag[3].endswith("/") or (is_html and name in _VOID) or len(stack) >= MAX_DEPTH:
            element.closed = True
        else:
            stack.append(element)
    return _value(stack[0], keep_structure=True), "html" if is_html else "xml"


def _close(stack: list[_Element], tag: str) -> None:
    if any(element.tag == tag for element in stack):
        while True:
            element = stack.pop()
            element.closed = True
            if element.tag == tag:
                return


def _value(element: _Element, keep_structure: bool = False) -> Any:
    if element.tag == "table" and (rows := _table(element)):
        return rows
    children = element.elements()
    own_text = " ".join(child for child in element.children if isinstance(child, str))
    is_sentence = own_text and not keep_structure and 4 * len(own_text) > len(element.text())
    if not children or is_sentence:
        text = element.text()
        return {**element.attributes, **({"text": text} if text else {})} if element.attributes else text
    grouped: dict[str, list[Any]] = {}
    for child in children:
        value = _value(child)
        grouped.setdefault(child.tag, []).append(
            value if child.closed or not isinstance(value, dict) else OpenDict(value)
        )
    fields: dict[str, Any] = {**element.attributes, **({"text": own_text} if own_text and element.tag else {})}
    for tag, values in grouped.items():
        fields[tag] = values[0] if len(values) == 1 else values if element.closed else OpenList(values)
    return fields


def _table(table: _Element) -> list[Any]:
    parts = [row for part in table.elements() for row in ([part] if part.tag == "tr" else part.elements())]
    rows = [row.elements() for row in parts if row.tag == "tr" and row.closed and row.elements()]
    cells = [[cell.text() for cell in row] for row in rows]
    if len(cells) > 3 and names_a_total(cells[-1]):
        del cells[-1]
    if rows and all(cell.tag == "th" for cell in rows[0]):
        if len(cells) > 2 and is_units(cells[1], cells[2:]):
            del cells[1]
        return [{name: cell for name, cell in zip(cells[0], row, strict=False) if name} for row in cells[1:]]
    return cells
