"""Opening the store or the server that the options name."""

from collections.abc import Iterator
from contextlib import contextmanager

from unsilent.cli.places import require_store, server_to_read
from unsilent.cli.refusals import NoSuchRun, refusing
from unsilent.cli.selecting import Choice
from unsilent.remote import RemoteStore
from unsilent.store import NoStore, Store, open_store

HOW_TO_RECORD = "record a program with `unsilent run -- python app.py`, or add a trace with `unsilent import FILE`"


@contextmanager
def opened(choice: Choice) -> Iterator[Store]:
    """The store itself, to change it. It is refused where the reading commands would show a server's runs."""
    require_store(choice.folder)
    with _explaining(), open_store(choice.folder, choice.settings, create=False) as store:
        yield store


@contextmanager
def reading(choice: Choice) -> Iterator[Store | RemoteStore]:
    with _explaining():
        server = server_to_read(choice.folder)
        with RemoteStore(server) if server else open_store(choice.folder, choice.settings, create=False) as store:
            yield store


@contextmanager
def _explaining() -> Iterator[None]:
    with refusing():
        try:
            yield
        except NoStore as error:
            raise NoSuchRun(f"{error}; {HOW_TO_RECORD}") from None
