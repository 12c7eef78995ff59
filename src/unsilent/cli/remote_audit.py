"""A server's audit log, for `unsilent audit --server`."""

from collections.abc import Iterator
from pathlib import Path

from unsilent.audit import AuditLog
from unsilent.cli.output import tell
from unsilent.remote import RemoteStore


class RemoteLog(AuditLog):
    """Its lines as they are written, so that it is this machine that verifies them. It is only for reading."""

    def __init__(self, store: RemoteStore, *, update: bool) -> None:
        super().__init__(Path())
        self._files, self.place = store.audit(update=update), str(store.location)
        if self._files.problem:
            tell(f"the newest calls may be missing: {self._files.problem}")

    def exists(self) -> bool:
        return bool(self._files.lines)

    def _read_head(self) -> bytes:
        return self._files.head

    def _read_lines(self) -> Iterator[bytes]:
        return iter(self._files.lines)
