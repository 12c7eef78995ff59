"""Whole comparisons, on scripted models."""

import csv
import io
import json
import re
from pathlib import Path

import pytest
from needle_readers import reply
from scripted_http import Answer, encoded, scripted_http
from stored_runs import cli
from strict_apis import refusal
from support_readers import Support, said, size

from unsilent.experiments import Endpoint, ExperimentError, compare
from unsilent.experiments.rot.comparing.chat import as_dicts, size_of
from unsilent.experiments.rot.comparing.support import support_cases

TALKS = support_cases(1, 700, "en", seed=1)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(model, **choices):
    defaults = {"count": 8, "length": 1200, "seed": 1, "store": "store", "quiet": True}
    return compare(model, **defaults | choices)


def outcomes(result, arm):
    return [trial.outcome for trial in result.trials if trial.arm == arm]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_generated_conversation_has_one_answer_and_its_length(language):
    cases = support_cases(6, 3000, language, seed=5)
    assert len({case.full for case in cases}) == 6 and cases == support_cases(6, 3000, language, seed=5)
    for case in cases:
        assert size_of(case.full) == pytest.approx(3000, rel=0.05)
        assert [message.text for message in case.full if case.expected[0] in message.text] == list(case.deciding)
        assert refusal("openai", as_dicts(case.full)) is refusal("openai", as_dicts(case.focused)) is None


def test_every_remedy_runs_within_the_stated_cost(capsys):
    model = Support(attention=900)
    result = run(model, count=8, length=1200, language="zh", remedies="all", prices=(2, 10), quiet=False)
    assert result.verdict == "rot: 100.0% right with the focused context against 0.0% with the full one"
    assert set(outcomes(result, "full")) == set(outcomes(result, "layout")) == {"stale"}
    assert [result.arm(name).correct for name in ("notes", "compact", "delegate")] == [8] * 3
    assert all(refusal("openai", messages) is None for messages in model.asked)
    assert "layout changed nothing in 8 cases" in result.notes[0]
    notes = result.arm("notes")
    assert result.recommended == "notes" and notes.spent_input < result.arm("delegate").spent_input
    assert notes.spent_input > 8 * notes.tokens * 1.2, "writing the notes costs too"
    assert notes.cost == pytest.approx((2 * notes.spent_input + 10 * notes.spent_output) / 1e6)
    [(requests, tokens)] = re.findall(r"at most (\d+) requests, ([\d,]+) input", capsys.readouterr().err)
    assert len(model.asked) == result.requests <= int(requests) and result.tokens < int(tokens.replace(",", ""))


def test_fewer_tokens_alone_earn_no_recommendation():
    result = run(Support(), count=36, length=600, remedies=["clear:keep=0"])
    assert result.arm("clear:keep=0").spent_input < result.arm("full").spent_input
    assert (result.finding, result.recommended) == ("no drop", None)
    assert result.verdict.startswith("no drop of more than 9.6 points")
    assert "fewer tokens alone are no reason" in str(result)


@pytest.mark.parametrize("attention", [500, 10**9])
def test_few_cases_are_inconclusive_either_way(attention):
    result = run(Support(attention), count=4)
    assert (result.finding, result.help) == ("inconclusive", "use 50 cases or more")


def test_cases_whose_deciding_message_was_left_out_are_listed():
    async def oldest_first(query, texts):
        return range(len(texts))

    model = Support()
    result = run(model, retriever=oldest_first, remedies=["retriever:k=1,recent=0", "fit:tokens=700"])
    for arm in ("retriever:k=1,recent=0", "fit:tokens=700"):
        trials = [trial for trial in result.trials if trial.arm == arm]
        assert [trial.deciding == "left out" for trial in trials] == [not trial.is_correct for trial in trials]
    lost = [trial.case for trial in trials if trial.deciding == "left out"]
    assert 0 < len(lost) < 8
    assert re.search(rf"fit:tokens=700 +{len(lost)} of 8 +{len(lost)} +{', '.join(lost)}\n", str(result))


@pytest.mark.parametrize("remedy", ["compact:recent=0,tokens=200", "delegate"])
def test_a_summary_that_loses_the_change_is_told_from_one_that_retells_it(remedy):
    def vague(messages):
        return "They talked."

    cases = [{"messages": as_dicts(case.full), "expected": case.expected, "fact": case.deciding} for case in TALKS]
    retold, lost = (compare(model, cases, remedies=remedy, store="store", quiet=True) for model in (Support(), vague))
    assert retold.trials[2].deciding == "retold"
    assert lost.trials[2].deciding == ("left out" if remedy == "delegate" else "kept")  # compact puts names back


def test_a_counted_cut_is_truncation():
    result = run(Support(window=900), length=1500, remedies="clear")
    assert result.verdict.startswith("truncation, not rot: 8 of 8 full contexts were cut")
    assert (set(outcomes(result, "full")), result.recommended) == ({"input truncated"}, None)


def test_a_cut_of_the_first_turn_alone_is_truncation():
    def model(messages):
        kept = messages if len(messages) < 9 else messages[2:]
        return reply("yearly" if "yearly" in kept[0]["content"] else "monthly", size(kept))

    chatter = [{"role": role, "content": "That is good to know. " * 8} for role in ("user", "assistant") * 10]
    told = [{"role": "user", "content": "I pay yearly."}, {"role": "assistant", "content": "Noted."}]
    case = {"messages": told + chatter, "expected": "yearly", "deciding": 0}
    cases = [case | {"question": f"How do I pay for seat {number}?"} for number in range(8)]
    result = compare(model, cases, store="store", quiet=True)
    assert result.verdict.startswith("truncation, not rot: 8 of 8") and "does not grow" in result.verdict


def test_a_gateway_that_counts_before_it_cuts_is_not_believed():
    result = run(lambda messages: reply(Support(window=300, counts=False)(messages), size(messages)))
    assert result.finding == "drop"


def test_a_cut_that_no_count_shows_is_not_called_rot():
    result = run(Support(window=300, counts=False))
    assert result.finding == "drop"
    assert "planted at the start, middle and deciding words did not come back" in result.verdict


@pytest.mark.parametrize("language", ["en", "zh"])
def test_without_counts_planted_codes_rule_out_a_cut(language):
    result = run(Support(500, counts=False), language=language)
    assert (result.finding, result.requests) == ("rot", 2 * 8 + 4)


def test_a_refusal_for_length_is_no_wrong_answer():
    def small(messages):
        if len(messages) > 10:
            raise RuntimeError("This model's maximum context length is 512 tokens. However, you requested 1200 tokens")
        return Support()(messages)

    assert run(small).verdict == "inconclusive: the endpoint refused 8 of 8 full contexts as too long"


def test_replies_that_are_cut_are_not_graded():
    result = run(lambda messages: reply("Let me think", 100 if len(messages) < 10 else 1200, "length"))
    assert "only 0 of 8 cases were graded in both arms (output cut)" in result.verdict


def test_a_remedy_does_not_win_by_failing_on_the_hard_cases():
    def lucky(messages):
        return [*messages[:1], *(m for m in messages[1:] if said("changed", m["content"])), messages[-1]]

    def model(messages):
        seen.append(len(messages) == 3)
        if seen[-1] and sum(seen) > 7:
            raise RuntimeError("out of memory")
        return Support(500 if sum(seen) < 7 else 10**9)(messages)

    seen = []
    result = run(model, count=14, remedies=lucky)
    assert (result.arm("lucky").against_full.standing, result.recommended) == ("better", None)


def test_a_remedy_that_fails_counts_as_wrong():
    result = run(lambda messages: "Sure!" if len(messages) == 1 else Support()(messages), remedies="notes")
    assert outcomes(result, "notes") == ["remedy failed"] * 8
    assert result.arm("notes").against_full.standing == "worse"
    assert "gave no JSON object" in result.notes[0]


def test_a_scorer_that_crashes_costs_no_second_round():
    def scorer(text, case):
        return text in case["expected"]

    model = Support(500)
    with pytest.raises(ExperimentError, match="lambda raised KeyError: 'anwser'"):
        run(model, scorer=lambda text, case: case["anwser"])
    with pytest.raises(ExperimentError, match=r"must return True or False, not 0\.7"):
        run(model, scorer=lambda text, case: 0.7)
    result = run(model, scorer=scorer)
    assert (result.finding, result.scorer, len(model.asked)) == ("rot", "scorer", 16 + 5)


def judge(messages):
    shown = json.loads(messages[0]["content"].split("\n")[1])
    return "**Yes**." if shown["reply"] in shown["accepted answers"] else "It names another plan.\nVerdict: no"


def test_a_judge_is_named_and_judges_like_replies_once():
    result = run(Support(700), judge=judge, remedies="clear:keep=0")
    assert (result.finding, result.scorer) == ("rot", "the judge judge")
    assert result.requests == (3 * 8 + 5) + (2 * 8 + 6)


def test_a_judge_that_passes_anything_is_refused_before_the_long_requests():
    model = Support()
    with pytest.raises(ExperimentError, match="does not tell the expected answer from nonsense"):
        run(model, judge=lambda messages: "yes")
    assert not model.asked


def test_a_judge_that_repeats_the_question_in_chinese_has_not_said_yes():
    with pytest.raises(ExperimentError, match="not judged and not judged"):
        run(Support(), judge=lambda messages: "是否正确：否")


def test_one_cap_holds_for_the_model_and_the_judge_together():
    model = Support()
    with pytest.raises(ExperimentError) as refused:
        run(model, cap_tokens=1)
    needed = int(re.search(r"cost ([\d,]+) tokens", str(refused.value))[1].replace(",", ""))
    with pytest.raises(ExperimentError, match=r"judge.*the cap is 100; nothing was sent"):
        run(model, judge=judge, cap_tokens=needed + 100)
    assert not model.asked


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"remedies": "retreive"}, "no remedy 'retreive'; give fit, retrieve"),
        ({"remedies": "clear:k=2"}, "clear takes keep=N, not 'k=2'"),
        ({"remedies": ["all", "fit"]}, "two arms are named 'fit'"),
        ({"remedies": "retriever"}, "needs a retriever of yours"),
        ({"count": 0}, "the count must be a whole number from 1 to 10,000"),
        ({"count": 10_000, "length": 2_000_000}, "the limit is 50,000,000"),
        ({"judge": judge, "scorer": judge}, "not both"),
        ({"cases": []}, "are for generated cases"),
    ],
)
def test_a_bad_choice_is_named(choices, message):
    with pytest.raises(ValueError, match=message):
        run(Support(), **choices)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"remedies": lambda messages: "short"}, "lambda must return a list of messages"),
        ({"retriever": lambda query, texts: ["other"]}, "case 1, retriever: .* none of its texts"),
    ],
)
def test_a_function_that_returns_the_wrong_thing_stops_it_early(choices, message):
    model = Support()
    with pytest.raises(ExperimentError, match=message):
        run(model, **choices)
    assert not model.asked


def test_anthropic_gets_calls_paired_with_results_in_every_arm():
    def messages_api(path, body):
        why = refusal("anthropic", json.loads(body)["messages"])
        text = {"type": "message", "role": "assistant", "content": [{"type": "text", "text": "{}"}]}
        return Answer(encoded({"error": {"message": why}}), 400) if why else Answer(encoded(text))

    with scripted_http({"a": messages_api}) as server:
        result = run(Endpoint(f"{server.url}/a", "m", api="anthropic"), count=2, remedies="all")
    assert [trial.reply for trial in result.trials if not trial.is_graded] == []


def test_the_command_takes_the_users_functions_and_saves_the_picture(monkeypatch):
    Path("my_arms.py").write_text(
        "print('loading')\n"
        "def newest(query, texts): return texts[::-1]\n"
        "def exact(reply, case): return reply in case['expected']\n"
        "def questions_only(messages): return [m for m in messages if m['role'] == 'user']\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    model = Support(700)
    with scripted_http({"v1": lambda path, body: Answer(encoded(model(json.loads(body)["messages"])))}) as server:
        given = f"--base-url {server.url}/v1 --model m --count 8 --length 1.2k --store store --save pairs.svg "
        given += "--retriever my_arms:newest --scorer my_arms:exact --remedy my_arms:questions_only --format csv"
        done = cli("rot", "compare", *given.split())
    rows = list(csv.DictReader(io.StringIO(done.stdout.lstrip("\ufeff"))))
    assert (done.exit_code, len(rows)) == (1, 32)
    assert [row["arm"] for row in rows[:4]] == ["focused", "full", "questions_only", "retriever"]
    assert "Paired outcomes" in Path("pairs.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("given", "message"),
    [("--remedy notes:recent", "notes takes recent=N"), ("--scorer exact", "as MODULE:FUNCTION, not 'exact'")],
)
def test_the_command_names_a_slip(given, message):
    with scripted_http({}) as server:
        done = cli("rot", "compare", "--base-url", server.url, "--model", "m", *given.split())
    assert done.exit_code == 2 and message in done.stderr


def test_the_endpoints_key_does_not_go_to_a_judge_elsewhere():
    from unsilent.cli.rot.compare import _judge

    endpoint = Endpoint("http://127.0.0.1:1/v1", "m", key_env="MY_KEY")
    assert _judge(endpoint, "j", None, None, None) == Endpoint(endpoint.base_url, "j", key_env="MY_KEY")
    assert _judge(endpoint, "j", "http://127.0.0.1:2/v1", None, None).key_env is None
