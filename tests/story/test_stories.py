import gc
import weakref

import pytest
from storytelling import Script
from support import Agent

import unsilent
from unsilent.story import Action, Given, Speech, stories_of


def outline(story):
    def words(moment):
        if isinstance(moment, Action):
            return moment.tool, moment.args, moment.result
        return ("said" if isinstance(moment, Speech) else "user" if moment.by_user else "given"), moment.text

    return [words(moment) for moment in story.moments]


@pytest.mark.parametrize("view", Script.VIEWS)
def test_the_story_is_the_same_however_it_was_recorded(view):
    script = (
        Script("Be brief.")
        .user("Cancel it.")
        .call("find", {"id": 1}, "one", say="Looking.")
        .call("find", {"id": 1}, "one")
    )
    script.call("cancel", {"id": 1}, "Error: locked").say("<think>It failed.</think>Done.").user("Thanks").say("Bye.")
    [story] = script.stories(view)
    assert outline(story) == [
        ("given", "Be brief."),
        ("user", "Cancel it."),
        ("said", "Looking."),
        ("find", {"id": 1}, "one"),
        ("find", {"id": 1}, "one"),
        ("cancel", {"id": 1}, "Error: locked"),
        ("said", "Done."),
        ("user", "Thanks"),
        ("said", "Bye."),
    ]
    assert story.is_whole and story.speeches[1].reasoning == "It failed."
    assert [moment.turn for moment in story.moments if isinstance(moment, Given)] == [0, 1, 2]


def test_a_command_written_in_the_reply_is_a_call():
    script = Script("Use bash.").user("Fix it.").say("Run them.\n```bash\npytest -q\n```")
    [story] = script.user("<returncode>0</returncode>\n<output>3 passed</output>").say("They pass.").stories("wire")
    [action] = story.actions
    assert (action.tool, action.args, story.speeches[0].with_calls) == ("bash", {"command": "pytest -q"}, True)
    assert "3 passed" in action.result


def test_a_checked_story_is_freed_without_a_search_for_cycles(monkeypatch):
    parts = []

    def watched(ledger):
        stories = stories_of(ledger)
        parts.extend(weakref.ref(part) for story in stories for part in (story, *story.moments))
        return stories

    monkeypatch.setattr("unsilent.diagnosis.stories_of", watched)
    agent = Agent().ask("Cancel A-17.").call("cancel_order", {"id": "A-17", "price": 20}, id="A-17")
    agent.answer("I have cancelled A-17. Its price was $20.")
    gc.disable()
    try:
        unsilent.check(agent.wire, config={})
        assert parts
        assert [part() for part in parts if part()] == []
    finally:
        gc.enable()
