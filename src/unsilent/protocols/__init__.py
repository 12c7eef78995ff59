"""One module per API: a request, response or stream in, model values out."""

from unsilent.protocols.choosing import read_request
from unsilent.protocols.exchanges import Exchange, read_exchange
from unsilent.protocols.pool import Pool
from unsilent.protocols.windows import share_server_facts

__all__ = ["Exchange", "Pool", "read_exchange", "read_request", "share_server_facts"]
