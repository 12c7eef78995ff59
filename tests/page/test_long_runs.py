"""What is drawn of a long run while the server reads it. The tests hold back the replies that would wait for that."""

import json
import re

import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.services, pytest.mark.usefixtures("own_tab")]
NEVER_FINAL = """(ask, changes) => window.fetch = async (address, options) => {
  const reply = await ask(address, options);
  if (!/steps.*early$/.test(address)) return reply;
  return Response.json({ view: Object.assign((await reply.json()).view, changes), is_final: false });
}"""


class HeldBack:
    def __init__(self, page, pattern):
        self._waiting, self._act = [], None
        page.route(re.compile(pattern), lambda route: self._act(route) if self._act else self._waiting.append(route))

    def release(self, act=lambda route: route.continue_()):
        self._act = act
        for route in self._waiting:
            act(route)


def never_final(page, **changes):
    """Or it would depend on the clock whether the server has read the run by now."""
    page.add_init_script(f"({NEVER_FINAL})(window.fetch, {json.dumps(changes)})")


def test_a_step_is_drawn_before_its_rows_and_stays_put_when_they_come(page, visit, long_site):
    never_final(page)
    rows = HeldBack(page, r"/timeline\?")
    visit(long_site, "runs/long/steps/120")
    expect(page.locator(".panel [role=status]")).to_have_text("Reading the rest of the run")
    expect(page.locator(".message").last).to_contain_text('{"parcel": 119}')
    expect(page.locator(".step-row")).to_have_count(0)
    page.get_by_role("link", name="Details").click()
    expect(page.locator(".panel .details")).to_contain_text("Finish reason")
    page.get_by_role("link", name="Messages").click()
    page.locator(".message > summary").first.click()
    before = page.locator(".message").last.bounding_box(), page.evaluate("scrollY")
    rows.release()
    expect(page.locator(".step-row[aria-current] .label")).to_have_text("120")
    expect(page.locator(".under-way")).to_have_count(0)
    assert (page.locator(".message").last.bounding_box(), page.evaluate("scrollY")) == before
    expect(page.get_by_role("link", name="Details")).to_have_attribute("href", re.compile("show=all"))


def test_what_the_whole_run_adds_to_a_step_replaces_the_early_view(page, visit, long_site):
    never_final(page, reply=None)
    final = HeldBack(page, r"/steps/120$")
    visit(long_site, "runs/long/steps/120")
    page.locator(".message > summary").first.click()
    expect(page.locator(".message.reply")).to_have_count(0)
    final.release()
    expect(page.locator(".message.reply")).to_contain_text('{"parcel": 119}')
    expect(page.locator(".message").first).to_have_attribute("open", "")


def test_the_step_stays_if_the_rest_cannot_be_read(page, visit, long_site):
    never_final(page)
    rows = HeldBack(page, r"/timeline\?")
    page.expected.append("ERR_FAILED")
    visit(long_site, "runs/long/steps/120.1")
    rows.release(lambda route: route.abort())
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    expect(page.locator(".panel [role=status]")).to_have_text("The rest could not be read")
    expect(page.locator(".panel")).to_contain_text("parcel 119 is in depot 833")


def test_a_run_with_no_current_check_says_so_until_its_diagnosis_comes(page, visit, long_site):
    check = HeldBack(page, r"/v1/runs/outdated$")
    main = visit(long_site, "runs/outd")
    expect(main.get_by_role("status")).to_contain_text("Checking this run. It has 203 steps")
    expect(main.locator("h1")).to_have_text("Summarise all the orders.")
    expect(main.locator(".section")).to_contain_text(re.compile("An earlier check found.*records-dropped"))
    tabs = main.locator(".tabs").bounding_box()["y"]
    check.release()
    expect(main.locator(".flow .callout")).to_be_visible()
    expect(main).not_to_contain_text("Checking this run")
    assert main.locator(".tabs").bounding_box()["y"] == tabs
