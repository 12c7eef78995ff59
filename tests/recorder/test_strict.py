"""Strict mode: which requests are refused, and above all which are not."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from probing import probed
from sdk_programs import model, program, requests_received
from shapes import SHAPES
from support import assistant, system, user

from unsilent.recorder.strict import Declared, judge

CHAT = "http://localhost/v1/chat/completions"
DOCS = [
    {"id": f"doc-{n}", "score": n / 97, "正文": f"第{n}号门店的冷柜温度偏高，已在{n * 3}小时内处理完毕，复查合格。"}
    for n in range(1, 21)
]


def declare(records, *drops, kind="source", name="docs", **head):
    def encoded(value):
        return (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).encode()

    return Declared({"kind": kind, "name": name, "lane": "a", **head}, encoded(records), list(map(encoded, drops)))


def verdict(sent, *due, delivered=(), url=CHAT, **fields):
    messages = [user(sent)] if isinstance(sent, str) else sent
    body = json.dumps({"model": "m", **({"messages": messages} if messages else {}), **fields}).encode()
    return judge(url, body, "app.py:9", "a", due, [*delivered, *due])


def missing(*args, **kwargs):
    loss = verdict(*args, **kwargs).loss
    return list(loss.missing) if loss else []


def ids(first, last):
    return [f"doc-{n}" for n in range(first, last + 1)]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.sampled_from(sorted(SHAPES)),
    st.permutations(DOCS),
    st.sampled_from([("id",), ("正文",), ("正文", "id"), ("id", "score", "正文")]),
    st.integers(5, 20),
)
def test_exactly_what_was_left_out_is_missing_in_any_form(shape, docs, fields, count):
    sent = SHAPES[shape]([{field: doc[field] for field in fields} for doc in docs[:count]])
    found = missing(f"Context:\n{sent}\n\nSum up the top 3.", declare(DOCS, key="id"))
    assert sorted(found) == sorted(doc["id"] for doc in docs[count:])


def test_the_message_names_counts_keys_places_and_the_remedy():
    source = declare(DOCS, DOCS[-2:], key="id", total=90, site="app.py:3")
    stages = [declare(DOCS[:n], kind="stage", name=name, site="app.py:5") for name, n in (("all", 20), ("top", 10))]
    assert verdict(repr(DOCS[:10])[:-15], source, *stages).loss.message.splitlines() == [
        "the request holds 9 of the 20 records from docs, and was not sent",
        "  source:  20 records of a total of 90, at app.py:3",
        "  stage:   10 left in top, at app.py:5",
        "  dropped: 2, on purpose",
        "  request: 9 whole, at app.py:9",
        "  missing: doc-10 to doc-18 (the middle; doc-10 is cut mid-text)",
        "  help:    send them all; or declare those that are shortened or left out with unsilent.dropped(records, "
        "reason=...); or, if they go in several requests, pass batches=True to unsilent.source",
    ]


def test_records_that_are_all_cut_short_are_refused_unless_declared():
    sent = repr([{**doc, "正文": doc["正文"][:20]} for doc in DOCS])
    assert missing(sent, declare(DOCS)) == ids(1, 20)
    assert missing(sent, declare(DOCS, DOCS)) == []


@pytest.mark.parametrize(
    "drops",
    [[DOCS[18:]], DOCS[18:], [ids(19, 20)], ids(19, 20), [[doc["正文"] for doc in DOCS[18:]]]],
    ids=["records", "one by one", "keys", "one key at a time", "another form"],
)
def test_dropped_covers_just_what_it_was_given(drops):
    assert missing(repr(DOCS[:17]), declare(DOCS, *drops, key="id")) == ["doc-18"]


@pytest.mark.parametrize(
    "records", [{"hits": DOCS}, {doc["id"]: doc for doc in DOCS}, SHAPES["csv"](DOCS)], ids=["envelope", "map", "text"]
)
def test_records_need_not_be_a_list(records):
    assert missing(repr(DOCS[:17]), declare(records, key="id")) == ids(18, 20)


def test_the_positions_in_a_list_of_texts_are_not_taken_for_page_numbers():
    chunks = [{"metadata": {"id": doc["id"], "page": n // 3}, "text": doc["正文"]} for n, doc in enumerate(DOCS)]
    assert missing(repr([doc["正文"] for doc in DOCS[:12]]), declare(chunks, key="id")) == ids(13, 20)


def test_keys_name_records_and_make_one_of_duplicates():
    assert missing(repr(DOCS[:19]), declare(DOCS, keys=list("abcdefghijklmnopqrst"))) == ["t"]
    nested = [{"id": None, "metadata": {"id": doc["id"]}, "text": doc["正文"]} for doc in DOCS]
    assert missing("\n".join(doc["正文"] for doc in DOCS[:19]), declare(nested, key="id")) == ["doc-20"]
    again = {"id": "doc-1", "score": 0.987654, "正文": "同一门店的另一条检索结果，内容并不相同，去重时被合并。"}
    assert missing(repr(DOCS), declare([*DOCS, again], key="id")) == []


@pytest.mark.parametrize(
    "request_",
    [
        {"sent": "Rewrite this query: 冷柜"},
        {"sent": "Compare doc-3, doc-4 and doc-17."},
        {"sent": [user(repr(DOCS[:8])), assistant("See " + ", ".join(ids(1, 8))), user("And the others?")]},
        {"sent": repr(DOCS[:8]), "url": "http://localhost/v1/messages/count_tokens"},
        {"sent": [], "url": "http://localhost/v1/embeddings", "input": [doc["正文"] for doc in DOCS[:8]]},
    ],
    ids=["routing", "naming", "history", "counting", "embedding"],
)
def test_a_request_that_hands_over_no_records_settles_nothing(request_):
    others = {name: value for name, value in request_.items() if name != "sent"}
    result = verdict(request_["sent"], declare(DOCS), **others)
    assert (result.loss, list(result.delivered)) == (None, [])


def test_records_count_wherever_the_model_reads_them():
    source, rest = declare(DOCS), repr(DOCS[8:])
    assert verdict([system(repr(DOCS[:8])), user(rest)], source).delivered == [source]
    assert verdict([user(repr(DOCS[:8])), assistant("ok"), user(rest)], source).delivered == [source]
    assert verdict([user(doc["正文"]) for doc in DOCS], source).delivered == [source]
    assert verdict(rest, source, documents=DOCS[:8]).delivered == [source]


def test_what_looks_like_a_loss_by_chance_is_none():
    rows = [{"uuid": f"{n * 7919:032x}", "amount": n * 310.5} for n in range(1, 6)]
    assert missing(f"{[row['amount'] for row in rows]} Which is {rows[2]['uuid']}?", declare(rows)) == []
    assert missing("Is it paid?", declare(["paid", "open", "late"] * 10)) == []
    prices = [{"title": f"Quarterly report {n}", "amount": n * 110.25} for n in range(1, 13)]
    assert missing("\n".join(f"{row['title']}: {row['amount']:,.2f}" for row in prices), declare(prices)) == []


def test_a_request_that_is_whole_for_one_search_is_no_cut_of_another():
    one, other = declare(DOCS[:12]), declare(DOCS[5:])
    assert verdict(repr(DOCS[:12]), one, other).delivered == [one]
    assert missing(repr(DOCS[:14]), one, other) == ids(15, 20)
    windows = [declare(DOCS[start : start + 10], kind="stage") for start in (0, 5)]
    assert verdict(repr(DOCS[:10]), *windows).delivered == windows[:1]


def test_the_last_turn_excuses_nothing_but_another_task_does():
    assert missing(repr(DOCS[:12]), declare(DOCS), delivered=[declare(DOCS, DOCS[12:])]) == ids(13, 20)
    assert missing(repr(DOCS[:12]), declare(DOCS, lane="b"), delivered=[declare(DOCS[:12])]) == []


def test_what_binds_a_request_in_a_program(tmp_path):
    source = """
    import contextvars, pickle
    from concurrent.futures import ThreadPoolExecutor

    def declare(**options):
        return unsilent.source("reports", DOCS, key="id", **options)

    def elsewhere(function):
        return contextvars.Context().run(function)

    out = {}
    with unsilent.record():
        declare(total=900)
        out["routing, cut, again, whole, later"] = [refusal(p) for p in ("hi", DOCS[:20], DOCS[:20], DOCS, DOCS[:9])]
    with unsilent.record():
        declare(batches=True)
        out["batches"] = [refusal(DOCS[:25]), refusal(unsilent.stage("batch", DOCS[25:])[:20])]
    with unsilent.record():
        declare()
        unsilent.dropped((doc for doc in DOCS[20:]), reason="lazy")
        out["unreadable drop"] = refusal(DOCS[:20])
    with unsilent.record(), ThreadPoolExecutor() as pool:
        pool.submit(declare).result()
        with unsilent.record():
            out["other run"] = refusal(DOCS[:20])
        try:
            ask(DOCS[:48])
        except unsilent.RecordsLost as error:
            copy = pickle.loads(pickle.dumps(error))
            out["from a thread"] = [copy.source, copy.missing, str(copy) == str(error)]
    out["after the run"] = refusal(DOCS[:20])
    elsewhere(declare)
    out["other context"] = refusal(DOCS[:20])
    out["own context"] = elsewhere(lambda: refusal(declare()[:20]))
    unsilent.tag(user="ana")
    contextvars.copy_context().run(unsilent.tool(declare))
    out["from a tool"] = [elsewhere(lambda: refusal(DOCS[:20])), refusal(DOCS[:20])]
    sys.modules["_unsilent_recorder.hooks.strict"].LAPSES_AFTER = 0
    out["lapsed"] = refusal(DOCS[:20])
    print(json.dumps(out))
    """
    with model(tmp_path) as environment:
        result = probed(tmp_path, program(source), env=environment, strict=True)
    assert result.json() == {
        "routing, cut, again, whole, later": [None, 30, 30, None, None],
        "batches": [None, 5],
        "unreadable drop": None,
        "other run": None,
        "from a thread": ["reports", ["doc-49", "doc-50"], True],
        "after the run": None,
        "other context": None,
        "own context": 30,
        "from a tool": [None, 30],
        "lapsed": None,
    }
    refused = [step for step in result.steps("http") if step.get("error", {}).get("type") == "RecordsLost"]
    assert (len(refused), len(requests_received(tmp_path))) == (6, 10)


def test_threads_with_overlapping_searches_in_one_run_and_the_limit_on_memory(tmp_path):
    source = """
    from concurrent.futures import ThreadPoolExecutor

    together = threading.Barrier(4)

    def answer(n):
        found = unsilent.source("search", DOCS[n : n + 20])
        together.wait()
        return [refusal(found), refusal(found)]

    with unsilent.record(), ThreadPoolExecutor(4) as pool:
        print(any(any(refusals) for refusals in pool.map(answer, range(12))))
    with unsilent.record():
        for n in range(260):
            unsilent.source("never sent", [n])
    """
    with model(tmp_path) as environment:
        result = probed(tmp_path, program(source), env=environment, strict=True, faults=True)
    assert result.stdout == "False\n"
    losses = result.steps("lost")
    assert {step["name"] for step in losses} == {"strict mode holds at most 256 sources and 16 MiB"}
    assert sum(step["count"] for step in losses) == 4
