"""The ways that programs write a list of rows as text."""

import csv
import html
import io
import json

import yaml


def _delimited(rows, delimiter):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def _markdown(rows):
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def _padded(rows, gap):
    lines = [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [gap.join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) for line in lines], widths


def _psql(rows):
    (header, *body), widths = _padded(rows, " | ")
    return "\n".join([header, "-+-".join("-" * width for width in widths), *body, f"({len(rows)} rows)"])


def _printed(rows):
    (header, *body), widths = _padded(rows, "  ")
    return "\n".join([header, "  ".join("-" * width for width in widths), *body])


def _xml(rows):
    items = ("".join(f"<{key}>{html.escape(str(value))}</{key}>" for key, value in row.items()) for row in rows)
    return "<rows>\n" + "".join(f"  <row>{item}</row>\n" for item in items) + "</rows>"


def _xml_attributes(rows):
    items = (" ".join(f'{key}="{html.escape(str(value))}"' for key, value in row.items()) for row in rows)
    return "<rows>" + "".join(f"<row {item}/>" for item in items) + "</rows>"


def _html(rows):
    header = "".join(f"<th>{key}</th>" for key in rows[0])
    body = ("".join(f"<td>{html.escape(str(value))}</td>" for value in row.values()) for row in rows)
    return f"<table><tr>{header}</tr>" + "".join(f"<tr>{cells}</tr>" for cells in body) + "</table>"


def _fields(row, gap):
    return gap.join(f"{key}: {value}" for key, value in row.items())


def _dataclasses(rows):
    return "[" + ", ".join("Row(" + ", ".join(f"{k}={v!r}" for k, v in row.items()) + ")" for row in rows) + "]"


SHAPES = {
    "json": lambda rows: json.dumps(rows, ensure_ascii=False),
    "escaped json": lambda rows: json.dumps(rows, indent=2),
    "json envelope": lambda rows: json.dumps({"ok": True, "data": {"items": rows}}),
    "json in a string": lambda rows: json.dumps({"result": json.dumps(rows)}),
    "json in prose": lambda rows: f"Here is what I found:\n```json\n{json.dumps(rows)}\n```\nThat is it.",
    "json lines": lambda rows: "\n".join(map(json.dumps, rows)),
    "json columns": lambda rows: json.dumps({key: [row[key] for row in rows] for key in rows[0]}),
    "json header and rows": lambda rows: json.dumps({"columns": list(rows[0]), "rows": [[*r.values()] for r in rows]}),
    "repr": repr,
    "tuples": lambda rows: repr([tuple(row.values()) for row in rows]),
    "dataclasses": _dataclasses,
    "csv": lambda rows: _delimited(rows, ","),
    "semicolons": lambda rows: _delimited(rows, ";"),
    "tsv": lambda rows: _delimited(rows, "\t"),
    "markdown": _markdown,
    "psql": _psql,
    "printed": _printed,
    "yaml": lambda rows: yaml.safe_dump(rows, allow_unicode=True, sort_keys=False),
    "xml": _xml,
    "xml attributes": _xml_attributes,
    "html": _html,
    "bullets": lambda rows: "\n".join(f"- {_fields(row, ', ')}" for row in rows),
    "numbered": lambda rows: "\n".join(f"{n}. {_fields(row, '; ')}" for n, row in enumerate(rows, 1)),
    "blocks": lambda rows: "\n\n".join(_fields(row, "\n") for row in rows),
}
