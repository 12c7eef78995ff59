from formats.otlp_bodies import CHAT, LLM, TOOL, flat, read_bodies, span, span_id, steps_of, traces

from unsilent.model import Document, Limit, Usage

ANSWER = flat("output", ("assistant", "Done"))
RETRIEVER = {"openinference.span.kind": "RETRIEVER"}


def asking(text):
    return LLM | flat("input", ("user", text)) | ANSWER


def found(*texts):
    return RETRIEVER | {f"retrieval.documents.{n}.document.content": text for n, text in enumerate(texts)}


def test_innermost_model_span_stays_with_the_outer_parameters():
    outer = asking("outer") | {"llm.invocation_parameters": '{"context_window": 3900}'}
    root, between, call = steps_of(
        span(1, {}), span(2, outer, 1), span(3, {}, 2), span(4, asking("middle"), 3), span(5, asking("inner"), 4)
    )
    assert (between.parent, call.parent, call.id) == (root.id, between.id, span_id(5))
    assert (call.request.messages[0].text, call.request.window) == ("inner", Limit(3900, "context_window"))


def test_a_clients_bare_span_takes_the_outer_content_and_its_gaps():
    outer = LLM | flat("input", ("user", "Hi"), start=9) | ANSWER | {"llm.model_name": "m"}
    (call,) = steps_of(span(1, outer, droppedAttributesCount=18), span(2, CHAT | {"gen_ai.usage.input_tokens": 5}, 1))
    assert (call.request.messages[0].text, call.reply.message.text, call.reply.usage) == ("Hi", "Done", Usage(input=5))
    assert [gap.reason for gap in call.gaps] == ["OpenTelemetry dropped 18 attributes over the limit for one span"]


def test_retried_bare_spans_do_not_lose_the_outer_content():
    failed = span(2, CHAT, 1, status={"code": 2})
    calls = steps_of(span(1, asking("Hi")), failed, span(3, CHAT, 1))
    assert [(call.request.messages[0].text, bool(call.failure), call.gaps) for call in calls] == [
        ("Hi", True, ()),
        ("Hi", False, ()),
    ]
    assert [call.reply and call.reply.message.text for call in calls] == [None, "Done"]


def test_model_call_inside_a_tool_is_another_call():
    steps = steps_of(span(1, asking("a")), span(2, TOOL, 1), span(3, asking("b"), 2))
    assert [step.kind for step in steps] == ["model", "tool", "model"]


def test_two_instrumentations_side_by_side():
    counted = asking("Hi") | {"llm.token_count.prompt": 50, "llm.token_count.completion": 5}
    for other_scope, kept in (("client", [2]), ("framework", [1, 2])):
        bodies = traces(span(1, counted), scope="framework"), traces(span(2, counted), scope=other_scope)
        assert [step.id for step in read_bodies(*bodies).steps] == list(map(span_id, kept))


def test_one_tool_call_recorded_twice():
    (tool,) = steps_of(span(1, TOOL | {"output.value": "x"}), span(2, TOOL | {"gen_ai.tool.call.id": "c"}, 1))
    assert (tool.output, tool.call_id, tool.parent, tool.gaps) == ("x", "c", None, ())


def test_a_tool_that_calls_another():
    steps = steps_of(span(1, TOOL), span(2, TOOL | {"tool.name": "other"}, 1))
    assert [step.name for step in steps] == ["rows", "other"]


def test_nested_retrievers_are_one_unless_their_results_differ():
    (same,) = steps_of(span(1, found("a")), span(2, RETRIEVER, 1))
    assert (same.documents, same.gaps) == ((Document("a"),), ())
    assert [len(step.documents) for step in steps_of(span(1, found("a")), span(2, found("a", "b"), 1))] == [1, 2]


def test_parents_in_a_circle():
    assert [step.parent for step in steps_of(span(1, {}, 2), span(2, {}, 1), span(3, {}, 3))] == [
        span_id(2),
        None,
        None,
    ]
