"""Real programs and real HTTP on loopback, recorded by `unsilent run`. The model is scripted."""

import json
import re
from xml.etree import ElementTree

from stored_runs import cli

import unsilent


def twins(story, project):
    printed = cli("demo", story, "--save", "out").stdout
    assert sorted(path.name for path in project.iterdir()) == [".git", "out"]
    broken, mended = (unsilent.check(f"out/{story}{ending}.jsonl") for ending in ("", "-mended"))
    assert mended.chains == [] and not mended.failed("warning")
    [chain] = broken.chains
    assert [finding.id for finding in broken.findings if not finding.caused_by] == [chain.finding]
    assert "related:" not in printed
    return chain, mended, printed


def outline(chain):
    return [(link.step, link.layer, link.tool, link.tie, link.shown) for link in chain.links]


def test_a_422_is_followed_to_the_tool_and_the_plan_step(project):
    chain, _, _ = twins("unescaped", project)
    assert outline(chain) == [
        (1, "orchestration", None, None, True),
        (2, "tool", "read_notes", "plan step", True),
        (4, "model", None, "same bytes", True),
        (5, "orchestration", None, "same error", True),
        (6, "runtime", None, "order", True),
    ]
    assert chain.links[0].message == (
        'plan step read ("read the meeting notes") calls read_notes({"meeting": "release"}), and sets no output format'
    )
    assert chain.links[1].message.endswith("which became character 81 of the request, unescaped")

    cli("learn", "out/unescaped.jsonl", "--cause", "raw notes", "--fix", "use a JSON library")
    shown = {
        name: cli("check", "out/unescaped.jsonl", "--format", name).stdout for name in ("text", "markdown", "json")
    }
    shown["brief"] = cli("brief", "out/unescaped.jsonl").stdout
    junit = ElementTree.fromstring(cli("check", "out/unescaped.jsonl", "--format", "junit").stdout)
    shown["junit"] = junit.find(".//failure").text
    for name, text in shown.items():
        words = " ".join(text.split())
        assert words.count("and sets no output format") == 1, name
        assert "raw notes" in words and "use a JSON library" in words and chain.retry in words, name
    [run] = json.loads(shown["json"])["runs"]
    assert {"layer", "tool", "step", "message"} <= set(run["chains"][0]["links"][0]) and "tallies" not in run


def test_a_bare_error_is_followed_to_the_service_and_a_fallback_is_shown(project):
    chain, mended, printed = twins("hang", project)
    assert outline(chain) == [
        (8, "external", "search_api", None, True),
        (7, "tool", "search_api", "parent and child", True),
        (9, "orchestration", None, "same error", True),
        (10, "runtime", None, "order", True),
    ]
    assert re.fullmatch(r"GET \S+/search failed after [\d.]+ ?s: HTTP 504, .*index timed out.*", chain.links[0].message)
    assert chain.links[1].plan_step == "for plan step 3"
    assert [(finding.rule, finding.tool) for finding in mended.findings] == [("fallback-answered", "search_api")]
    assert "a fallback, cached, answered for search_api" in printed
    assert all(f"attempt {n} of 3" in (project / "out/hang-mended.jsonl").read_text("utf-8") for n in (1, 2, 3))


def test_a_zero_width_space_in_the_input_is_the_root(project):
    chain, _, _ = twins("invisible", project)
    assert outline(chain) == [
        (1, "input", "get_order", None, True),
        (5, "external", "get_order", "evidence", True),
        (4, "tool", "get_order", "parent and child", True),
        (6, "orchestration", None, "same error", True),
        (7, "runtime", None, "order", True),
    ]
    assert chain.links[0].message == "U+200B ZERO WIDTH SPACE in the user's input reached get_order, which failed"
    assert chain.retry.startswith("no") and chain.other_model.startswith("no")
