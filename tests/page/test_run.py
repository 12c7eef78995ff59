"""The views of one run."""

import json
import os
import re
import subprocess
import sys
from itertools import pairwise

import pytest
from playwright.sync_api import expect
from support import TRACES

pytestmark = pytest.mark.services


def test_two_clicks_lead_from_the_list_to_the_missing_records(page, visit, site):
    visit(site).locator("tr", has_text="lossy").click()
    expect(page.locator(".flow .amount")).to_have_text(["50 records", "19 records"])
    strands = page.locator(".flow > li").first.locator(".strands")
    assert [path.get_attribute("d").count("M") for path in strands.all()] == [19, 31]
    page.get_by_role("link", name="31 records lost here").click()

    expect(page.locator(".records tbody strong")).to_have_text([f"ORD-{1000 + n}" for n in range(20, 51)])
    expect(page.locator(".records tbody tr").first).to_be_in_viewport()
    source, request = page.locator(".cut.card").all()
    expect(source).to_contain_text('"id": "Ocut at 2,000RD-1020"')
    expect(request).to_contain_text('"id": "Ocut at 2,000it ends here')
    assert source.bounding_box()["y"] == request.bounding_box()["y"]

    page.reload()
    expect(page.locator(".records tbody tr")).to_have_count(31)
    page.go_back()
    expect(page.locator(".flow")).to_be_visible()


@pytest.mark.parametrize(
    ("trace", "amounts", "callout"),
    [
        ("frameworks/langchain-trim-messages-lossy", ["50 records", "20 records"], "30 records lost here"),
        ("frameworks/langchain-summarization-lossy", ["48 records", "24 records"], "24 records lost here"),
        ("frameworks/langchain-sql-string-length-lossy", ["14 records", "12 records"], "2 records lost here"),
        (
            "frameworks/langchain-approx-tokens-chinese-lossy",
            ["4,621 tokens", "4,096 tokens"],
            "About 525 tokens lost here",
        ),
    ],
)
def test_the_picture_has_the_counts_of_the_finding(page, visit, site, trace, amounts, callout):
    visit(site)
    page.locator("input[type=file]").set_input_files(TRACES / trace / "wire.jsonl.gz")
    expect(page.locator(".flow").first.locator(".amount")).to_have_text(amounts)
    expect(page.locator(".callout strong").first).to_have_text(callout)


def test_a_clean_run_shows_what_arrived_and_does_not_call_the_answer_right(page, visit, site):
    main = visit(site, "runs/whole")
    expect(main).to_contain_text("This does not show that the answer is right")
    expect(page.locator(".flow .amount")).to_have_text(["50 records", "50 records"])
    expect(page.locator(".callout")).to_have_count(0)


def test_a_run_with_no_content_gets_no_tick_and_says_why_once(page, visit, site):
    main = visit(site)
    page.locator("input[type=file]").set_input_files(
        TRACES / "frameworks/langchain-no-content-captured-clean/otlp.json.gz"
    )
    expect(page.locator(".all-clear .severity")).to_have_class("severity unknown")
    expect(page.locator(".all-clear p")).not_to_contain_text("could not be checked")
    main.locator(".step-ref").first.click()
    expect(page.locator(".panel .notice")).to_have_count(1)


def test_chinese_is_shown_decoded(page, visit, site):
    visit(site, "runs/chinese").locator(".callout a").click()
    expect(page.locator(".records tbody tr").last).to_contain_text("第40种年付套餐")


def test_a_failure_is_a_chain_across_the_layers(page, visit, site):
    visit(site, "runs/chain")
    expect(page.locator(".layers li")).to_have_count(8)
    expect(page.locator(".layers li.error")).to_have_text("Toolfailed")
    expect(page.locator(".links li").first).to_contain_text("root cause")
    expect(page.locator(".links li").last).to_contain_text("nothing caught TimeoutError")
    page.get_by_role("link", name="Timeline").click()
    retry = page.locator(".step-row.nested")
    expect(retry).to_contain_text("retry")
    expect(retry).to_contain_text("900 ms")


def test_the_timeline_has_tools_only_until_asked_and_loads_a_step_on_demand(page, visit, site):
    visit(site, "runs/lossy/timeline")
    expect(page.locator(".step-row .name")).to_have_text(["list_orders"])
    assert not [url for url in page.requested if "/steps/" in url]
    page.get_by_role("link", name="Every step").click()
    expect(page.locator(".step-row .name")).to_have_text(["test", "list_orders", "test"])
    page.locator(".step-row").last.click()
    expect(page.locator(".message > summary > strong")).to_have_text(["User", "Assistant", "Tool", "Reply"])
    assert not [url for url in page.requested if url.endswith("/raw")]
    page.get_by_role("link", name="Raw").click()
    expect(page.locator(".panel .raw")).to_contain_text('"tool_call_id"')
    assert page.url.endswith("#/runs/lossy/steps/3?show=all&tab=raw")


def test_a_step_says_what_changed_since_the_previous_request(page, visit, site):
    visit(site, "runs/trimmed/steps/4?tab=changes")
    expect(page.locator(".change .removed")).to_contain_text("It came broken.")


def test_a_long_run_is_drawn_around_the_step_and_the_rest_on_request(page, visit, site):
    visit(site, "runs/long/steps/80")
    expect(page.locator(".step-row[aria-current]")).to_be_in_viewport()
    assert page.locator(".step-row").count() <= 60
    page.get_by_role("button", name=re.compile(r"Show earlier \(\d+ rows")).click()
    expect(page.locator(".step-row .label").first).to_have_text("1")
    page.get_by_role("button", name=re.compile(r"Show earlier \(\d+ messages")).click()
    expect(page.locator(".message").first).to_contain_text("[104]")
    places = [
        int(place) for place in re.findall(r"\[(\d+)\]", "".join(page.locator(".message .end").all_inner_texts()))
    ]
    assert places == list(range(104, 160))


def test_the_reading_links_a_claim_to_its_evidence(page, visit, site):
    visit(site, "runs/claim/reading")
    expect(page.locator(".reading h2")).to_have_text(
        ["1. Timeline", "2. Arguments", "3. Results", "4. Paraphrase", "5. Answer"]
    )
    claim = page.locator(".claim").last
    expect(claim).to_contain_text("Contradicted")
    claim.get_by_role("link").click()
    expect(page.locator(".panel")).to_contain_text("1 failed, 11 passed")


def test_tokens_are_drawn_against_the_window(page, visit, site):
    visit(site, "runs/long/tokens")
    expect(page.locator(".column")).to_have_count(91)
    expect(page.locator(".limit")).to_contain_text("8,192")
    heights = [page.locator(".pile").nth(at).bounding_box()["height"] for at in (0, 45, 90)]
    assert heights[0] < heights[1] < heights[2]


def test_two_runs_are_compared(page, visit, site):
    visit(site, "runs/lossy/compare").locator("tr", has_text="whole").click()
    expect(page.locator(".change").first).to_contain_text("after character 2,000")
    expect(page.locator("tr.differs")).to_contain_text("list_orders")


def test_the_brief_is_copied_and_the_run_exported(page, visit, site):
    visit(site, "runs/lossy").get_by_role("button", name="Copy the brief").click()
    expect(page.locator(".toast")).to_contain_text("copied")
    assert "the model saw 19 of the 50 records" in page.evaluate("navigator.clipboard.readText()")
    page.get_by_role("button", name="Export").click()
    saved = {}
    for suffix in (".jsonl", ".html"):
        with page.expect_download() as download:
            page.get_by_role("button", name=suffix).click()
        assert download.value.suggested_filename == f"run-lossy{suffix}"
        saved[suffix] = download.value.path().read_text()
    assert len([json.loads(line) for line in saved[".jsonl"].splitlines()]) > 3
    assert saved[".html"].startswith("<!doctype html>") and "ORD-1050" in saved[".html"]


def test_a_fix_is_recorded_and_shown_on_the_same_failure_in_another_run(page, visit, site):
    visit(site, "runs/lossy").get_by_role("button", name="Record the fix").click()
    page.get_by_label("What was the cause?").fill("a slice of 2000")
    page.get_by_label("What fixed it?").fill("page the orders")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".known-fix")).to_contain_text("page the orders")
    expect(visit(site, "runs/older").locator(".known-fix")).to_contain_text("a slice of 2000")


def test_the_keyboard_alone_reaches_a_loss_and_turns_the_steps(page, visit, site):
    visit(site)
    page.keyboard.press("/")
    page.keyboard.insert_text("套餐")
    expect(page.locator("tbody tr")).to_have_count(1)
    for key in ("Escape", "j", "Enter"):
        page.keyboard.press(key)
    page.locator(".flow").wait_for()
    for key in ("j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".records")).to_contain_text("套餐040")
    page.keyboard.press("2")
    page.locator(".steps").wait_for()
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".panel h2")).to_have_text("Step 2 list_orders")
    page.keyboard.press("j")
    expect(page.locator(".panel h2")).to_have_text("Step 3 test")
    page.keyboard.press("Escape")
    expect(page.locator(".panel")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(page.get_by_role("searchbox")).to_have_value("套餐")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keyboard")).to_be_visible()


def test_the_file_that_view_hands_to_the_browser_leads_to_the_run(page, own_tab, site):
    command, echoing = [sys.executable, "-m", "unsilent", "view", "lossy"], os.environ | {"BROWSER": "echo %s"}
    with subprocess.Popen(command, cwd=site.folder, env=echoing, stdout=subprocess.PIPE, text=True) as server:
        try:
            _, link, handed = (server.stdout.readline().strip() for _ in range(3))
            page.goto(handed)
            expect(page.locator(".problem h2")).to_have_text("The model saw 19 of the 50 records from list_orders")
            assert page.url == link.split("#")[0] + "#/runs/lossy"
            page.go_back()
            assert page.url == "about:blank"  # no entry of the history has the token
            page.requested[:] = [url for url in page.requested if not url.startswith(link.split("/_ui/")[0])]
        finally:
            server.terminate()


def test_a_phone_shows_the_headline_the_step_and_the_axis(page, visit, site):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(site)
    expect(page.locator(".runs .finding-line").first).to_be_in_viewport(ratio=0.99)
    visit(site, "runs/chinese")
    assert page.locator(".problem h2").bounding_box()["width"] > 300
    expect(page.locator(".tabs .count")).to_have_text("1")  # its note is not counted
    visit(site, "runs/long/steps/50")
    expect(page.locator(".panel h2")).to_be_in_viewport()
    expect(page.locator(".message", has_text="new").first).to_be_in_viewport()
    visit(site, "runs/long/tokens")
    expect(page.locator(".tick").first).to_be_visible()
    ticks = [tick.bounding_box() for tick in page.locator(".tick:visible").all()]
    assert len(ticks) > 3 and all(left["x"] + left["width"] < right["x"] for left, right in pairwise(ticks))
