"""Results in sound JSON that was made wrongly: rows that hold their own keys, and JSON of JSON of JSON."""

from unsilent.ledger.mangling import speaks_of_fields
from unsilent.model import Finding, Layer
from unsilent.story import Action, Story
from unsilent.story.effects import effect_of
from unsilent.story.wrapping import unwrapped
from unsilent.text.jsontext import loads, parsed
from unsilent.text.patterns import compiled

_OWN_KEY = compiled(r"""[^\[]{0,200}\[\s*\{\s*(["'][^"']{1,60}["']): ?\1""")
_MIN_ROWS, _MIN_FIELDS = 3, 2
_MIN_ENCODINGS = 3
"""Frameworks commonly encode once more what a tool has encoded."""
_MIN_ENCODED_CHARS = 100


def misserialised(story: Story, action: Action) -> Finding | None:
    """A note: such rows may be a file's repeated header, and encoding again loses nothing."""
    shown = action.shown or ""
    if shown.startswith('"\\"'):
        return _encoded_again(action, shown)
    return _keys_for_values(story, action) if shown.startswith(("[", "{")) and _OWN_KEY.match(shown) else None


def _keys_for_values(story: Story, action: Action) -> Finding | None:
    data, effect = unwrapped(action).data, effect_of(action)
    # Where the tool returned something else, `records-dropped` counts its records.
    if effect.kind != "read" or effect.command or effect.reads or (action.ran and _has_values(action.ran.output)):
        return None
    rows = next((value for value in data.values() if isinstance(value, list)), []) if isinstance(data, dict) else data
    if not rows or len(rows) < _MIN_ROWS or rows.count(rows[0]) < len(rows) or not _is_its_keys(rows[0]):
        return None
    if speaks_of_fields(story.asked_before(action), action.tool):
        return None
    return _finding(
        action,
        "tool",
        message=f"the {len(rows):,} rows from {action.tool} hold the names of their fields in place of values",
        cause="a loop over a dict gives its keys, as in `dict(zip(columns, row))` where the cursor's rows are dicts",
        help="return the rows as they are, or zip the columns with `row.values()`",
    )


def _has_values(returned: str | None) -> bool:
    return bool(returned) and not _OWN_KEY.match(returned or "")


def _is_its_keys(row: object) -> bool:
    return isinstance(row, dict) and len(row) >= _MIN_FIELDS and list(row) == list(row.values())


def _encoded_again(action: Action, shown: str) -> Finding | None:
    text, times = shown, 1
    while text.startswith('"'):
        try:
            text, times = loads(text), times + 1
        except ValueError:
            return None
    if times < _MIN_ENCODINGS or len(text) < _MIN_ENCODED_CHARS or not parsed(text):
        return None
    return _finding(
        action,
        "orchestration",
        message=f"the result of {action.tool} was encoded as JSON {times} times",
        cause=f"nothing is lost, but its {len(text):,} characters became {len(shown):,}, and are harder to read",
        help="encode it once: return the object itself where the framework encodes it",
    )


def _finding(action: Action, layer: Layer, *, message: str, cause: str, help: str) -> Finding:
    step = action.arrival.call if action.arrival else action.step
    return Finding(
        severity="note",
        layer=layer,
        step=step.number,
        line=step.line,
        message=message,
        cause=cause,
        help=help,
        tool=action.tool or None,
        evidence=(action.evidence(action.shown or ""),),
    )
