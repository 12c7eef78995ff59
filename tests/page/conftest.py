"""One Chromium for these tests. Each of them fails on a script error, a blocked load, or a request to elsewhere."""

import re
import runpy
from contextlib import closing
from pathlib import Path

import pytest
from page_scenes import fill_everyday, fill_hostile, fill_long
from playwright.sync_api import expect

SERVICE = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "chromium_service.py"))
PATIENCE_MS = 60_000
LAPTOP = {"width": 1280, "height": 720}
_ORIGINS = []


class Site:
    def __init__(self, folder, link, sheet=None):
        self.folder, self.link, self.sheet, self.base = folder, link, sheet, link.split("#")[0]


# Not for the session: while Playwright runs, no other test of the process can start an event loop.
@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with SERVICE["chromium"]() as running:
        yield running


def _site(folder, fill):
    sheet = fill(folder)
    with SERVICE["viewing"](folder=folder) as link:
        _ORIGINS.append(link.split("/_ui/")[0])
        yield Site(folder, link, sheet)


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    yield from _site(tmp_path_factory.mktemp("everyday"), fill_everyday)


@pytest.fixture(scope="package")
def hostile_site(tmp_path_factory):
    yield from _site(tmp_path_factory.mktemp("hostile"), fill_hostile)


@pytest.fixture(scope="package")
def long_site(tmp_path_factory):
    yield from _site(tmp_path_factory.mktemp("long"), fill_long)


@pytest.fixture
def empty_site(tmp_path):
    yield from _site(tmp_path, lambda folder: None)


class Tab:
    def __init__(self, browser):
        permissions = ["clipboard-read", "clipboard-write"]
        self.context = browser.new_context(viewport=LAPTOP, permissions=permissions, reduced_motion="reduce")
        self.context.set_default_timeout(PATIENCE_MS)
        self.page, self.errors = self.context.new_page(), []
        self.page.expected, self.page.requested = [], []
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.page.requested.append(request.url))

    def watched(self):
        """A test adds to `page.expected` the words of the console errors that it brings about."""
        page = self.page
        page.expected, page.requested, self.errors = [], [], []
        yield page
        assert [error for error in self.errors if not any(words in error for words in page.expected)] == []
        ours = (*(f"{origin}{path}" for origin in _ORIGINS for path in ("/_ui/", "/_api/v1/")), "data:", "blob:")
        opened = re.compile(r"file:.*/(open|report|sheet)\.html")
        assert [url for url in page.requested if not url.startswith(ours) and not opened.fullmatch(url)] == []


@pytest.fixture(scope="package")
def shared_tab(browser):
    return Tab(browser)


@pytest.fixture
def page(request, browser):
    """Tests share a tab, as a new one costs more than most of them do."""
    if "own_tab" not in request.fixturenames:
        tab = request.getfixturevalue("shared_tab")
        yield from tab.watched()
        tab.context.set_offline(False)
        tab.page.set_viewport_size(LAPTOP)
        if "site" not in request.fixturenames:
            tab.page.goto("about:blank")
            return
        tab.page.evaluate("document.querySelector('dialog')?.close(); document.activeElement.blur()")
        tab.page.evaluate(_GO, "#/nowhere")
    else:
        with closing((tab := Tab(browser)).context):
            yield from tab.watched()


@pytest.fixture
def own_tab():
    """For a test that changes what the browser remembers."""


@pytest.fixture
def visit(page):
    """Opens an address of a site, or of the report that is open, and returns once its view is drawn."""

    def open_(site, address=""):
        if site and not page.url.startswith(site.base):
            page.goto(site.link)
            page.locator("main:not([aria-busy]) > *").first.wait_for(state="attached")
        page.evaluate(_GO, f"#/{address or 'runs'}")
        return page.locator("main")

    return open_


_GO = """(address) => new Promise(async (drawn, failed) => {
  const deadline = setTimeout(() => failed(new Error(`${address} was not drawn`)), 120_000);
  if (location.hash !== address) await new Promise((done) => {
    addEventListener("hashchange", done, { once: true });
    location.hash = address;
  });
  while (document.querySelector("main[aria-busy]")) await new Promise((done) => setTimeout(done, 10));
  drawn(clearTimeout(deadline));
})"""
