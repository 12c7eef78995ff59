import pytest
from storytelling import Script

from unsilent.story.facts import fact_claims, id_shapes, was_given
from unsilent.story.facts.provenance import source_of


def given(value, result="{}", asked="Where is my parcel?", tools=(), view="wire"):
    script = Script("Be brief.", tools).user(asked).call("look_up", {}, result).say("Here it is.")
    (story,) = script.stories(view)
    return was_given(story, value, story.speeches[-1])


@pytest.mark.parametrize("view", Script.VIEWS)
@pytest.mark.parametrize(
    ("value", "result"),
    [
        ("PX-2041", '{"parcel": "PX-2041"}'),
        ("px_2041", '{"parcel": "PX-2041"}'),
        ("PX2041", '{"parcel": "PX-2041"}'),
        ("PX-2041", "包裹ＰＸ２０４１已发出"),
        ("PX-41", '{"parcel": "PX-0041"}'),
        ("PX-0041", '{"parcel": 41}'),
        ("2041", '{"parcel": "PX2041"}'),
        ("#K7730215", '{"parcel": "7730215", "other": "#K1000001"}'),
        ("6222 0210 0111", '{"card": "622202100111"}'),
        ("9fceb02", "commit 9fceb02d0ae598e95dc970b74767f19372d61af8"),
        ("PX-2041", '{"log": "sent\\nPX-2041"}'),
        ("~~~k2h4", "{}"),
    ],
)
def test_a_value_is_given_in_any_formatting(value, result, view):
    assert given(value, result, view=view)


@pytest.mark.parametrize(
    ("value", "result"),
    [
        ("PX-2042", '{"parcel": "PX-2041"}'),
        ("PX-204", '{"parcel": "PX-2041"}'),
        ("7730", '{"parcel": "177305"}'),
        ("PX-512", '{"parcel": "PX-204", "price": 512}'),
    ],
)
def test_a_lookalike_is_not_given(value, result):
    assert not given(value, result)


def test_the_user_may_give_only_the_number():
    assert given("PX-512", '{"parcel": "PX-204"}', asked="Where is parcel 512?")


def test_a_tools_definition_gives_values():
    tool = {"type": "function", "function": {"name": "look_up", "description": "The depot is DP-77."}}
    assert given("DP-77", tools=[tool])


def test_neither_a_later_result_nor_the_models_own_words_give_a_value():
    script = Script().user("Hello").say("It is PX-9.").user("Go on").call("look_up", {"id": "PX-9"}, "PX-9").say("Yes.")
    (story,) = script.stories()
    assert not was_given(story, "PX-9", story.actions[0])
    assert was_given(story, "PX-9", story.speeches[-1])


@pytest.mark.parametrize(
    ("value", "source"),
    [("PX-2041", 1), ("PX-204", None), ("PX-7", 9), ("包裹", 1), ("PX2041", 1), ("PX-149", 151), ("PX-9000", None)],
)
def test_the_latest_source_is_found_however_far_back(value, source):
    script = Script().user("Go on.").call("look_up", {}, "包裹 PX-2041, PX-7")
    for number in range(400):
        script.call("look_up", {}, f"PX-{number}" if number < 150 else "nothing")
    (story,) = script.say("Here it is.").call("look_up", {}, "PX-9000").stories("transcript")
    found = source_of(story, value, story.speeches[0])
    assert (found and found.position) == source


def test_a_value_after_a_backslash_is_found_also_after_another_was_missed():
    (story,) = Script().user("Who?").call("look_up", {}, r"CORP\u204117").say("Here it is.").stories()
    assert source_of(story, "PX-9000", story.speeches[0]) is None
    assert source_of(story, "u204117", story.speeches[0]) is story.actions[0]


def test_a_long_story_gives_the_same_sources_once_it_is_indexed():
    script = Script().user("Go on.").call("look_up", {}, "包裹 px 2041; Late Parcel")
    for number in range(250):
        script.call("look_up", {}, f"parcel {number} is late")
    (story,) = script.say("Here it is.").call("look_up", {}, "Lost Parcel").stories("transcript")
    sources = {"late parcel": 1, "Parcel 7": 9, "IS LATE": 251, "包裹-PX": 1, "ATE PARCEL": None, "lost parcel": None}
    for value, source in [*sources.items()] * 12:
        found = source_of(story, value, story.speeches[0])
        assert (found and found.position) == source


def test_a_result_is_searched_once_for_all_ids_of_one_shape(monkeypatch):
    looked_at = []
    monkeypatch.setattr(id_shapes, "_is_whole", lambda place, _: looked_at.append(place[0]) or True)
    script = Script().user("Which parcels?").call("look_up", {}, "PX-2041, PX-3090")
    (story,) = script.say("Parcels PX-2047, PX-3097 and PX-3098 are late.").stories()
    siblings = [claim.reason.rpartition("; ")[2] for claim in fact_claims(story) if claim.kind == "id"]
    assert siblings == ["PX-2041 is", "PX-3090 is", "PX-3090 is"]
    assert looked_at == ["PX-2041", "PX-3090"]
