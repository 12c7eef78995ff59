"""What a result says about the pages that follow it."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

from msgspec import Struct

from unsilent.ledger.figures import numeric_columns
from unsilent.ledger.split import Collection
from unsilent.text.patterns import compiled

TOTAL_OF = "count|results?|hits|items|records|rows|elements|size|num|entries|matches"
"""What follows `total` in the name of a field that counts the records."""
_TOTAL = compiled(rf"total({TOTAL_OF})|(num|nb)(found|hits)|recordcount|odatacount|总数|总条数|总记录数|总量")
_NOT_A_LETTER = compiled(r"[\W_]")
_BARE_TOTAL = compiled(r"total|count")
_MORE = compiled(r"has(more|next)(page|data|results)?|more|is_?truncated|truncated|还有更多|有下一页|是否还有")
_LAST = compiled(r"is(last|end|done)(page)?|last|done")
_NEXT = compiled(r"(odata)?next(page)?(cursor|token|offset|url|link|key)?|continuationtoken|下一页|下一页游标")
_PART_OF_NEXT = compiled(r"next|continuation|下一页|\\u4e0b")
_PAGE = compiled(r"(current)?page(no|num|number|index)?|current|页码|当前页")
_PAGES = compiled(r"(total|num)?pages|(total|last)page|pagecount|总页数")
_PAGING = compiled(r"page|offset|limit|cursor|size|skip|start|maxresults|^from$|took|页|游标")
_NUMBER = r"(\d[\d,]{0,12})"
_TOTAL_IN_WORDS = compiled(
    rf"(?i)(?:showing|displaying|returned|first|results?|rows?)\D{{0,12}}\d{{1,12}}(?:\s?(?:-|–|to)\s?\d{{1,12}})?"
    rf"\s?(?:\w{{1,30}} )?(?:out )?of {_NUMBER}"
    rf"|共\s?(?:有|找到|查到)?\s?{_NUMBER}\s?[条个项笔]"
)
_PAGE_IN_WORDS = compiled(
    r"(?i)page (\d{1,6}) ?(?:of|/) ?(\d{1,6})|第\s?(\d{1,6})\s?(?:页[，, ]*共|页?/)\s?(\d{1,6})\s?页"
)
_NEXT_IN_WORDS = compiled(r"(?i)\b(?:next[ _](?:cursor|page[ _]token)|has[ _]more)\s?[:=]\s?(?!none|null|false)\S+")
_USUAL_PAGE_SIZES = (10, 15, 20, 25, 30, 50, 100, 200, 500, 1000)


class Paging(Struct, frozen=True, kw_only=True):
    total: int | None = None
    more: bool | None = None
    said: tuple[str, ...] = ()
    """The words that say so."""
    next_key: str = ""
    next_value: str = ""


def may_have_cursor(text: str) -> bool:
    """Far quicker to tell than the text is to take apart."""
    return _PART_OF_NEXT.search(text.lower()) is not None


def paging_of(text: str, collection: Collection) -> Paging:
    stated = _from_fields(collection)
    if stated.said or collection.envelope or text.lstrip()[:1] + text.rstrip()[-1:] in ("[]", "{}"):
        return stated
    return _from_words(text, collection)


def _from_fields(collection: Collection) -> Paging:
    fields = {_NOT_A_LETTER.sub("", str(key)).lower(): (key, value) for key, value in collection.envelope.items()}
    total = more = page = pages = None
    said, next_key, next_value = [], "", ""
    for plain, (key, value) in fields.items():
        number, word = _integer(value), str(value).lower()
        if number is not None and (_TOTAL.fullmatch(plain) or _is_bare_total(plain, number, fields, collection)):
            total = max(total or 0, number)
        elif word in ("true", "false") and (_MORE.fullmatch(plain) or (_LAST.fullmatch(plain) and len(fields) > 2)):
            if _LAST.fullmatch(plain) and not any(map(_PAGING.search, fields)):
                continue
            more = (word == "true") == bool(_MORE.fullmatch(plain))
        elif _NEXT.fullmatch(plain) and (plain != "next" or value is None or word.startswith(("http", "/"))):
            next_key = key if word not in ("", "none", "null", "false", "0", "-1") else ""
            next_value = str(value) if next_key else ""
            more = bool(next_key) if more is None else more
            value = value if len(word) < 30 else "..."
        elif number is not None and _PAGES.fullmatch(plain):
            pages = number
        elif number is not None and _PAGE.fullmatch(plain):
            page = number
        else:
            continue
        said.append(f"{key}={word if isinstance(value, bool) else value}")
    if more is None and page and pages:
        more = page < pages
    if total and not more and any(sum(column) == total for column in numeric_columns(collection.records).values()):
        total = None  # the items in a cart, not its rows
    return Paging(total=total, more=more, said=tuple(said), next_key=next_key, next_value=next_value)


def _is_bare_total(plain: str, number: int, fields: Mapping[str, Any], collection: Collection) -> bool:
    """`total` is as often a sum of money as a count."""
    if not _BARE_TOTAL.fullmatch(plain):
        return False
    if any(_PAGING.search(other) or _MORE.fullmatch(other) or _NEXT.fullmatch(other) for other in fields):
        return True
    if len(collection.records) not in _USUAL_PAGE_SIZES:
        return False
    sums = [sum(column) for column in numeric_columns(collection.records).values()]
    sums += [one * other / len(collection.records) for one, other in combinations(filter(None, sums[:12]), 2)]
    return not any(abs(added - number) <= 0.3 * number for added in sums)  # a column's sum, or price times quantity


def _from_words(text: str, collection: Collection) -> Paging:
    lines = text[:400].split("\n")[:2] + text[-400:].strip().split("\n")[-2:]
    edges = [record.text for record in (*collection.records[:2], *collection.records[-2:])]
    frame = "\n".join(line for line in lines if collection.is_prose or not any(line.strip() in edge for edge in edges))
    total, page, cursor = (pattern.search(frame) for pattern in (_TOTAL_IN_WORDS, _PAGE_IN_WORDS, _NEXT_IN_WORDS))
    current, pages = [int(number) for number in page.groups() if number] if page else (0, 0)
    return Paging(
        total=int((total[1] or total[2]).replace(",", "")) if total else None,
        more=True if cursor else current < pages if page else None,
        said=tuple(f'"{found[0]}"' for found in (total, page, cursor) if found),
    )


def _integer(value: Any) -> int | None:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 16:
        return int(value)
    return value if type(value) is int else None
