"""The views across runs, the token, and what is shown when there is nothing."""

import json
import time

import pytest
from page_scenes import CUT, ROWS, fill, lossy
from playwright.sync_api import expect
from support import Agent

pytestmark = pytest.mark.services


def ids(page):
    return page.locator(".runs tbody td:first-child .mono")


def test_each_filter_narrows_the_list_and_back_undoes_it(page, visit, site):
    visit(site)
    for name, choice, found in [
        ("Finding", "records-dropped (3)", ["chinese", "lossy", "older"]),
        ("User", "ann (2)", ["lossy"]),
    ]:
        page.get_by_label(name, exact=True).select_option(label=choice)
        expect(ids(page)).to_have_text(found)
    page.go_back()
    expect(ids(page)).to_have_text(["chinese", "lossy", "older"])
    page.get_by_label("Time").select_option(label="Last 24 hours")
    expect(ids(page)).to_have_text(["chinese", "lossy"])
    for query, found in {"layer=tool": ["chain"], "tool=track": ["long"], "model=test&user=cy": ["risky"]}.items():
        visit(site, f"runs?{query}")
        expect(ids(page)).to_have_text(found)


def test_runs_say_where_they_are_from_if_that_differs(page, visit, site, long_site):
    expect(visit(long_site).locator(".origin")).to_have_text(["python app.py", "old.jsonl"])
    expect(visit(site).locator(".runs")).not_to_contain_text("python app.py")


def test_a_search_that_finds_nothing_offers_to_look_in_whole_runs(page, visit, site):
    visit(site).get_by_role("searchbox").fill("退款")
    page.get_by_role("link", name="Search all of each run").click()
    expect(ids(page)).to_have_text(["chinese"])


def test_a_session_is_one_conversation(page, visit, site):
    visit(site).get_by_role("link", name="session").first.click()
    expect(page.locator(".turn .text")).to_have_text(["Summarise all the orders.", "Here you are."] * 2)
    expect(page.locator(".exchange").last).to_contain_text("19 of the 50 records")


def test_causes_are_counted_and_lead_to_their_runs(page, visit, site):
    first = visit(site, "causes").locator("tbody tr").first
    expect(first.locator("td")).to_contain_text(["records-dropped", "3", "3 days ago", "min ago"])
    first.click()
    expect(ids(page)).to_have_text(["chinese", "lossy", "older"])


def test_trends_set_source_against_request_and_count_the_layers(page, visit, site):
    main = visit(site, "trends?period=7d")
    expect(main).to_contain_text("100 of 190 records reached a request")
    expect(page.locator(".by-layer tr", has_text="Orchestration").locator("td").nth(2)).to_have_text("3")
    page.locator("a.column").first.click()
    expect(ids(page)).to_have_text(["older"])


def test_the_audit_list_leads_to_the_call(page, visit, site):
    row = visit(site, "audit").locator("tbody tr")
    expect(row).to_contain_text("none seen")
    row.get_by_role("link", name="delete_user").click()
    expect(page.locator(".panel")).to_contain_text("u-17")


def test_an_experiment_has_its_plots_in_the_theme_that_was_chosen(page, visit, site):
    visit(site, "experiments").locator("tbody tr").click()
    expect(page.locator("img.light:visible")).to_have_count(4)
    page.get_by_role("button", name="light and dark").click()
    page.reload()
    expect(page.locator("img.dark:visible")).to_have_count(4)
    expect(page.locator("img.light:visible")).to_have_count(0)
    expect(page.locator("img.dark").first).to_have_js_property("naturalWidth", 720)
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 16, 22)")
    expect(page.locator("td.figure").first).to_have_text("112,767")
    page.get_by_role("button", name="light and dark").click()


def test_no_view_is_wider_than_a_small_laptop(page, visit, site):
    page.set_viewport_size({"width": 1024, "height": 640})
    tabs = ("", "/steps/3?show=all", "/reading", "/tokens", "/compare?other=whole")
    for address in ("runs", "causes", "trends", "audit", "runs/chain", *(f"runs/lossy{tab}" for tab in tabs)):
        visit(site, address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 1024, address


def test_empty_views_say_what_to_do_and_new_runs_appear_live(empty_site, page, visit):
    commands = {"causes": "run", "trends": "run", "audit": "audit", "experiments": "rot needle", "runs": "run --"}
    for address, command in commands.items():
        expect(visit(empty_site, address).locator(".empty")).to_contain_text(f"unsilent {command}")
    fill(empty_site.folder, lossy("first", at=time.time() - 60))
    expect(ids(page)).to_have_text(["first"])
    page.keyboard.press("j")
    fill(empty_site.folder, lossy("second", at=time.time() - 30))
    expect(ids(page)).to_have_text(["second", "first"])
    expect(page.locator("tbody tr").first).to_contain_text("19 of the 50")
    expect(page.locator(".row-link").last).to_be_focused()


def drop(page, name, text):
    script = "([name, text]) => { const all = new DataTransfer(); all.items.add(new File([text], name)); return all }"
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(script, [name, text])})


def test_a_dropped_file_is_checked_and_one_that_is_no_trace_is_refused(page, visit, site):
    visit(site)
    drop(page, "trace.json", json.dumps(Agent().ask("Sum up all.").call("search", ROWS, CUT).answer().otlp))
    expect(page.locator(".problem h2")).to_have_text("The model saw 19 of the 50 records from search")
    page.expected.append("422")
    drop(page, "notes.txt", "hello")
    expect(page.get_by_role("alert")).to_contain_text("not a known trace format")


def test_the_token_leaves_the_address_and_travels_only_in_a_header(page, site):
    token = site.link.split("token=")[1]
    page.goto(f"{site.link}&run=lossy")
    expect(page.locator(".flow")).to_be_visible()
    assert page.url == f"{site.base}#/runs/lossy"
    assert not [url for url in page.requested if token in url.split("#")[0]]


def test_without_a_good_token_the_page_asks_for_one_and_keeps_its_address(page, site, own_tab):
    page.expected.append("401")
    page.goto(f"{site.base}#/runs/lossy")
    for heading, given in [("This page needs a token", "stale"), ("The token is no longer valid", site.link)]:
        expect(page.get_by_role("heading")).to_have_text(heading)
        page.get_by_label("The link, or a token").fill(given)
        page.keyboard.press("Enter")
    expect(page.locator(".flow")).to_be_visible()


def test_a_wrong_address_and_a_lost_server_are_said_in_words(page, visit, site):
    page.expected += ["404", "ERR_INTERNET_DISCONNECTED"]
    expect(visit(site, "runs/nothing")).to_contain_text("No run has the id")
    expect(visit(site, "constructor/%E0")).to_contain_text("Nothing has this address")
    page.context.set_offline(True)
    expect(visit(site, "causes")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".causes")).to_be_visible()
