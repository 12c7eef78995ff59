"""The page and its API."""

from aiohttp import web

from unsilent.server.site import Site
from unsilent.server.web.answering import Answerer
from unsilent.server.web.files import add_page
from unsilent.server.web.questions import Desk
from unsilent.server.web.safety import add_safety_headers


def add_web(app: web.Application, site: Site, desk: Desk | None = None) -> None:
    app.on_response_prepare.append(add_safety_headers)
    Answerer(site, desk or Desk(site.projects, site.settings)).add_to(app)
    add_page(app, has_root=all(upstream.prefix for upstream in site.options.upstreams))
