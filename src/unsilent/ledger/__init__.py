"""Find collections of records and follow them through a run. `docs/ledger.md` gives the method."""

from unsilent.ledger.ledger import Ledger
from unsilent.ledger.reconcile import Reconciler
from unsilent.ledger.tasks import Thread

__all__ = ["Ledger", "Reconciler", "Thread"]
