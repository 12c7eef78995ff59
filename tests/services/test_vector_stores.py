"""Only Qdrant's client is light enough for CI. `SCENES_PYTHON` names an environment that has the others."""

import pytest
from staging import played, unrecorded

pytestmark = pytest.mark.services
PROGRAM = "with_vector_stores.py"
NEAREST = [f"第{number}号门店的巡检记录" for number in range(3)]
ODD = [f"第{number}号门店的巡检记录" for number in (1, 3, 5)]


def table(scene, fields):
    app = played(PROGRAM)
    if not scene.startswith(("qdrant", "async_qdrant")) and "ModuleNotFoundError" in str(app.results[scene]):
        pytest.skip(app.results[scene])
    return app.table(scene, fields, "retrieval")


def test_results_are_the_same_without_the_recorder():
    assert played(PROGRAM).run.stdout == unrecorded(PROGRAM)[0]


@pytest.mark.parametrize(("scene", "setting", "total"), [("chroma", "n_results", 9), ("qdrant", "limit", 8)])
def test_a_local_index_is_counted_unless_it_is_filtered(scene, setting, total):
    limits = [(setting, 3, "records")]
    assert table(scene, "name documents total limits") == [
        ("reports", NEAREST, total, limits),
        ("reports", ODD, None, limits),
        ("reports", None, total, limits),
    ]
    assert [bool(gaps) for (gaps,) in table(scene, "gaps")] == [False, False, True]


def test_a_collection_that_is_slow_to_count_is_counted_once():
    assert table("large_chroma", "total") == [(10_002,), (None,)]


@pytest.mark.parametrize(("scene", "total"), [("async_qdrant", 8), ("milvus", None)])
def test_the_text_is_found_whatever_its_field_is_called(scene, total):
    assert table(scene, "documents top_k total") == [(NEAREST, 3, total)]


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        ("langchain_chroma", [(4, 9), (4, None)]),
        ("langchain_qdrant", [(4, 9), (4, None)]),
        ("langchain_faiss", [(4, 9), (4, None)]),
        ("langchain_bm25", [(4, 9)]),
        ("llamaindex_chroma", [(2, 9), (2, None)]),
        ("llamaindex_bm25", [(2, 9)]),
    ],
)
def test_a_framework_over_a_client_is_one_step(scene, expected):
    assert table(scene, "top_k total") == expected
