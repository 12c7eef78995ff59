"""Whether the log is as it was written."""

from msgspec import Struct

from unsilent.audit.log import OPENING, AuditLog, Link, hash_of


class Verification(Struct, frozen=True, kw_only=True):
    entries: int
    last_hash: str
    torn_lines: list[int]
    """Writes that a crash cut short. What they were to say is written again."""
    problems: list[str]


def verify(log: AuditLog) -> Verification:
    head = log.head()  # before the lines, since another process may be adding to both
    last, entries, has_head_line = Link(), 0, False
    torn, problems = [], []
    for place, (line, link) in enumerate(log.lines(), 1):
        if link is None:
            if line and line[: len(OPENING)] == OPENING[: len(line)]:
                torn.append(place)
            else:
                problems.append(f"line {place:,} is no entry")
            continue
        if link.hash != hash_of(line) or not line.endswith(f'"{link.hash}"}}'.encode()):
            problems.append(f"line {place:,} was changed")
        elif link.number > last.number + 1:
            problems.append(f"{_span(last.number + 1, link.number - 1)} missing before line {place:,}")
        elif link.previous != last.hash:
            problems.append(f"line {place:,} does not follow from the entry before it")
        last, entries = link, entries + 1
        has_head_line |= head is not None and link.hash == head.hash
    if head is None and entries:
        problems.append("audit.head is missing or damaged, so entries may be missing at the end")
    elif head and head.number > last.number:
        problems.append(f"{_span(last.number + 1, head.number)} missing at the end")
    elif head and head.number and not has_head_line:
        problems.append(f"entry {head.number:,} is not the one that was written")
    return Verification(entries=entries, last_hash=last.hash, torn_lines=torn, problems=problems)


def _span(first: int, last: int) -> str:
    return f"entry {first:,} is" if first == last else f"entries {first:,} to {last:,} are"
