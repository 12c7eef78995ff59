"""The processes that check runs beside a server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from unsilent.monitor.crew import crew
from unsilent.monitor.on_call import on_call
from unsilent.monitor.plan import Plan
from unsilent.server.projects import ORIGIN
from unsilent.server.site import Site

if TYPE_CHECKING:
    from unsilent.report import Report


@contextmanager
def workers(site: Site, tell: "Callable[[Report], None] | None" = None) -> Iterator[None]:
    """With `options.findings`, `tell` gets each run's new errors and warnings, in another thread.

    The last runs are then checked as the block ends, so the writers must be closed before that.
    """
    if not site.options.workers:
        yield
        return
    origin = ORIGIN if tell and site.options.findings else None
    plan = Plan(location=site.projects.location, settings=site.settings, reported_origin=origin)
    with on_call(plan, site.options.workers, partial(crew, notify=site.notices.add, tell=tell)):
        yield
