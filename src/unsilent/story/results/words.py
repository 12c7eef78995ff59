"""The word lists of `data/results.toml`."""

import re
from functools import cache, lru_cache
from typing import Literal

from unsilent.story.effects import name_parts
from unsilent.story.wording import table
from unsilent.text.patterns import compiled
from unsilent.text.sieves import sieved
from unsilent.text.words import HAN

Kind = Literal["not_found", "denied", "transient", "invalid", "other", ""]

_KINDS: tuple[Kind, ...] = ("denied", "transient", "not_found", "invalid")
_QUOTED = compiled(r"“[^“”]*”|「[^「」]*」|《[^《》]*》")
_STATUS = compiled(r"(?i)(?:^|http\S{0,5} |status\D{0,8}|code\D{0,4}|error\W{1,3})([45]\d\d)\b")
_STATUS_KINDS: dict[int, Kind] = {
    400: "invalid", 401: "denied", 403: "denied", 404: "not_found", 408: "transient", 410: "not_found", 422: "invalid",
    429: "transient", 500: "transient", 502: "transient", 503: "transient", 504: "transient", 529: "transient",
}  # fmt: skip


@cache
def words(name: str) -> re.Pattern[str]:
    entries = table("results")["kinds" if name in _KINDS else "words"][name]
    english = "|".join(entry for entry in entries if not HAN.search(entry))
    chinese = "|".join(entry for entry in entries if HAN.search(entry)) or "(?!)"
    return sieved(rf"(?<![a-z0-9])(?:{english})(?![a-z])|{chinese}", re.I)


def named_kind(message: str) -> Kind:
    """The kind of error that the words name, if they name one."""
    return next((kind for kind in _KINDS if words(kind).search(message)), "")


@lru_cache(maxsize=1024)
def kind_of(message: str) -> Kind:
    """For a message that is known to be an error."""
    status = _STATUS.search(message)
    by_status = _STATUS_KINDS.get(int(status[1]), "") if status else ""
    if kind := named_kind(message):
        return kind
    # Many services answer 500 to whatever they refuse.
    return "other" if not by_status or (status and status[1] == "500" and is_refusal(message)) else by_status


def is_refusal(message: str) -> bool:
    return words("refusals").search(message) is not None


def tells_of_failure(message: str, *, acts: bool) -> bool:
    """Whether a sentence or two say that the call failed."""
    message = words("all_clear").sub("", _QUOTED.sub("x", message))
    lists = (*_KINDS, "refusals") if acts else _KINDS
    places = [found.start() for name in lists if (found := words(name).search(message))]
    success = words("successes").search(message) if places else None
    return bool(places) and not (success and success.start() < min(places))


@lru_cache(maxsize=1024)
def is_named(tool: str, name: str) -> bool:
    return words(name).search(" ".join(name_parts(tool))) is not None


@lru_cache(maxsize=1024)
def words_of_its_job(tool: str) -> tuple[str, ...]:
    """From `suspend_account`, "suspended" is good news."""
    parts = name_parts(tool)
    jobs = table("results")["jobs"]
    own = (job for job in jobs if any(name in (parts if name.isascii() else tool) for name in job["tools"]))
    return tuple(word for job in own for word in job["words"])
