import json

import pytest
from formats.otlp_bodies import TOOL, step_of

from unsilent.model import Document, Failure

ROWS = '[ {"id":1,"城市":"杭州"} ]\n'
BLOCK = {"type": "text", "text": ROWS}
FIELDS = {"content": ROWS, "tool_call_id": "c"}
TOOL_MESSAGE = {"lc": 1, "type": "constructor", "id": ["langchain", "ToolMessage"], "kwargs": FIELDS}


@pytest.mark.parametrize(
    ("wrapper", "call_id"),
    [
        (ROWS, None),
        (json.dumps(ROWS), None),
        ([BLOCK], None),
        (BLOCK, None),
        ({"meta": None, "content": [BLOCK], "structuredContent": {"result": [1]}, "isError": False}, None),
        ({"blocks": [{"block_type": "text", "text": ROWS}], "tool_name": "rows", "raw_output": [1]}, None),
        ({"type": "tool", "data": FIELDS}, "c"),
        ({"content": [BLOCK | {"id": "lc_1"}], "type": "tool", "tool_call_id": "c"}, "c"),
        ({"output": TOOL_MESSAGE, "kwargs": {}}, "c"),
        ({"graph": None, "update": {"messages": [TOOL_MESSAGE]}, "goto": []}, "c"),
    ],
)
def test_result_comes_out_of_its_wrapping_byte_for_byte(wrapper, call_id):
    step = step_of(TOOL | {"output.value": json.dumps(wrapper)})
    assert (step.output, step.call_id, step.output_path, step.gaps) == (ROWS, call_id, "output.value", ())


@pytest.mark.parametrize(
    "data",
    [
        '{"content": [{"type": "text", "text": "a"}], "total": 50}',
        '{"content": []}',
        '{"output": "a"}',
        '{"type": "tool", "name": "hammer"}',
        '[{"type": "text", "text": "a", "id": 1}]',
        '[{"type": "text", "text": "a"}, {"type": "number"}]',
        '"name","team"\n"Ann","ops"',
        '{"content": [{"id": 1}, {"i',
    ],
)
def test_data_that_resembles_a_wrapper_is_left_alone(data):
    step = step_of(TOOL | {"output.value": data})
    assert (step.output, step.gaps) == (data, ())


def test_error_flag_in_a_wrapper():
    wrapper = {"type": "tool", "data": {"content": "no", "status": "error"}}
    assert step_of(TOOL | {"output.value": json.dumps(wrapper)}).failure == Failure(message="no")


@pytest.mark.parametrize(
    ("given", "call_id"),
    [
        ({"p": 1}, None),
        ({"args": [], "kwargs": {"p": 1}}, None),
        ({"input_str": "{'p': 1}", "inputs": {"p": 1}, "kwargs": {"tool_call_id": "c"}}, "c"),
        ({"name": "rows", "args": {"p": 1}, "id": "c", "type": "tool_call"}, "c"),
    ],
)
def test_arguments(given, call_id):
    step = step_of({"traceloop.span.kind": "tool", "traceloop.entity.input": json.dumps(given)})
    assert (step.input, step.call_id) == ('{"p": 1}', call_id)


@pytest.mark.parametrize(("payload", "output"), [('"a\\nb"', "a\nb"), ('{"a":[1 ]}', '{"a":[1 ]}'), ("null", None)])
def test_plain_span(payload, output):
    step = step_of(
        {"traceloop.span.kind": "task", "traceloop.entity.output": f'{{"outputs": {payload}, "kwargs": {{}}}}'}
    )
    assert (step.kind, step.output) == ("span", output)


@pytest.mark.parametrize(
    "attributes",
    [
        {
            "input.value": '{"query_bundle": {"query_str": "q"}, "similarity_top_k": 2}',
            "retrieval.documents.0.document.id": "d",
            "retrieval.documents.0.document.content": "a",
        },
        {
            "gen_ai.operation.name": "retrieval",
            "gen_ai.retrieval.query.text": "q",
            "gen_ai.request.top_k": 2.0,
            "gen_ai.retrieval.documents": '[{"id": "d", "content": "a"}]',
        },
        {
            "gen_ai.operation.name": "vector_db_retrieve",
            "traceloop.entity.input": '{"query": "q", "kwargs": {"k": 2}}',
            "traceloop.entity.output": '{"documents": [{"id": "d", "page_content": "a"}]}',
        },
    ],
)
def test_retrieval(attributes):
    step = step_of(attributes)
    assert (step.kind, step.input, step.top_k, step.documents) == ("retrieval", "q", 2, (Document("a", "d"),))
    assert step.gaps == ()


def test_documents_without_their_text_are_a_gap():
    step = step_of({"gen_ai.retrieval.documents": '[{"id": "d", "score": 0.5}]'})
    assert (step.documents, step.has_gap("output")) == ((Document("", "d"),), True)


def test_rerank():
    step = step_of(
        {
            "reranker.top_k": 1,
            "reranker.input_documents.0.document.content": "a",
            "reranker.input_documents.1.document.content": "b",
            "reranker.output_documents.0.document.content": "b",
        }
    )
    assert (step.kind, step.top_k) == ("rerank", 1)
    assert (step.candidates, step.documents) == ((Document("a"), Document("b")), (Document("b"),))


def test_embedded_texts_survive_dropped_attributes_in_the_input():
    attributes = {"input.value": '{"texts": ["a", "b"]}', "embedding.embeddings.0.embedding.text": "a"}
    step = step_of(attributes, droppedAttributesCount=2)
    assert (step.kind, step.documents, step.gaps) == ("embedding", (Document("a"), Document("b")), ())
