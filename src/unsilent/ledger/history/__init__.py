"""From the first request that carried something to the request that the model answered from."""

from unsilent.ledger.history.audit import HistoryAudit
from unsilent.ledger.history.contents import Contents
from unsilent.ledger.history.departure import Departure, How
from unsilent.ledger.history.trimming import Trimming, trimming_of

__all__ = ["Contents", "Departure", "HistoryAudit", "How", "Trimming", "trimming_of"]
