"""The log of high-risk calls, which outlives the runs that made them. `docs/audit.md` describes its files."""

from unsilent.audit.entries import Entry
from unsilent.audit.log import AuditLog
from unsilent.audit.retaining import prune, tidy
from unsilent.audit.shared import log_of
from unsilent.audit.updating import bring_up_to_date, catch_up_briefly, is_behind
from unsilent.audit.verifying import verify

__all__ = [
    "AuditLog",
    "Entry",
    "bring_up_to_date",
    "catch_up_briefly",
    "is_behind",
    "log_of",
    "prune",
    "tidy",
    "verify",
]
