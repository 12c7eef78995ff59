"""Where recordings are kept. `docs/store.md` describes the files and the tables."""

from unsilent.store.entries import RunEntry, Selection
from unsilent.store.errors import NoStore, StoreError
from unsilent.store.location import store_folder
from unsilent.store.store import Store, open_store
from unsilent.store.writer import Writer

__all__ = ["NoStore", "RunEntry", "Selection", "Store", "StoreError", "Writer", "open_store", "store_folder"]
