"""Real frameworks losing records, and their clean twins. tests/traces/README.md describes the files."""

import json

import pytest
from support import TRACES

import unsilent

VIEWS = {"otlp": "otlp.json.gz", "wire": "wire.jsonl.gz"}
RECORDS_IN_FILE = {"same_trace", "other_trace", "earlier_request"}
TRUTHS = {
    path.parent: json.loads(path.read_text("utf-8"))
    for folder in ("frameworks", "more-frameworks")
    for path in sorted((TRACES / folder).glob("*/truth.json"))
}
KNOWN_MISSES = {
    # The ranking call and the answering call share no message, so nothing in a wire log ties them together.
    ("llamaindex-rerank-top-n-lossy", "wire"),
    # The question says "everyone" and never names what the documents are, so the top-k stays a note.
    ("llamaindex-postprocessor-top-n-lossy", "otlp"),
}


def cases(lossy):
    return [
        pytest.param(case, view, id=f"{case.name}-{view}", marks=_marks(case, view))
        for case, truth in TRUTHS.items()
        for view in (truth["visible_in"] if lossy else VIEWS)
        if truth["lossy"] == lossy
    ]


def _marks(case, view):
    return [pytest.mark.xfail(strict=True, reason="a known miss")] * ((case.name, view) in KNOWN_MISSES)


def alarms(case, view):
    return [found for found in unsilent.check(case / VIEWS[view], config={}).findings if found.severity != "note"]


def main_alarms(case, view):
    return [found for found in alarms(case, view) if not found.caused_by]


@pytest.mark.parametrize(("case", "view"), cases(lossy=False))
def test_a_clean_run_is_left_alone(case, view):
    assert [finding.message for finding in alarms(case, view)] == []


@pytest.mark.parametrize(("case", "view"), cases(lossy=True))
def test_a_loss_that_the_file_shows_is_one_finding_with_the_right_counts(case, view):
    truth = TRUTHS[case]
    (finding,) = main_alarms(case, view)
    assert finding.cause and finding.help
    if RECORDS_IN_FILE & set(truth["evidence"][view]):
        whole = truth["reached_model"]
        assert finding.loss.before == truth["source_records"]
        assert whole <= finding.loss.after <= whole + len(truth["partial_ids"])
        assert len(finding.loss.missing) == finding.loss.before - finding.loss.after


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("deepagents-read-file", "`limit`"),
        ("langchain-approx-tokens-chinese", "count_tokens_approximately"),
        ("langchain-chars-as-tokens", "limit of 4000; if it was meant as tokens"),
        ("langchain-context-editing", "ClearToolUsesEdit"),
        ("langchain-max-tokens-json", "=512"),
        ("langchain-pandas-repr", "display.max_rows"),
        ("langchain-retriever-k", "as_retriever"),
        ("langchain-summarization", "SummarizationMiddleware"),
        ("langchain-summary-too-long", "trim_tokens_to_summarize"),
        ("langchain-trim-messages", "trim_messages"),
        ("llamaindex-chat-memory", "ChatMemoryBuffer(token_limit=) (3,000 by default)"),
        ("llamaindex-simple-summarize", "context_window=3900"),
        ("llamaindex-top-k", "similarity_top_k"),
        ("openai-agents-max-tokens-stream", "max_tokens=256"),
        ("openai-agents-output-trimmer", "ToolOutputTrimmer"),
        ("openai-agents-session-limit", "SessionSettings"),
        ("pydantic-ai-history-processor", "ProcessHistory"),
        ("pydantic-ai-pagination", "page size is 20"),
        ("pydantic-ai-slice-2000", "`[:2000]`"),
        ("smolagents-print-limit", "max_print_outputs_length"),
        ("smolagents-truncate-content", "print() the value"),
    ],
)
def test_the_report_names_the_setting(name, words):
    case = TRACES / "frameworks" / f"{name}-lossy"
    for view in TRUTHS[case]["visible_in"]:
        (finding,) = main_alarms(case, view)
        assert words in f"{finding.cause} {finding.help}"


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("openai-agents-attribute-length-limit-clean", "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"),
        ("langchain-attribute-count-limit-clean", "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"),
        ("langchain-no-content-captured-clean", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
    ],
)
def test_a_cut_recording_is_cannot_tell_with_its_remedy(name, setting):
    report = unsilent.check(TRACES / "frameworks" / name / VIEWS["otlp"], config={})
    assert "cannot tell" in str(report)
    assert any(setting in skipped.help for skipped in report.runs[0].skipped if skipped.rule == "records-dropped")


def test_records_that_the_models_code_read_are_not_said_to_be_unseen():
    report = unsilent.check(TRACES / "frameworks" / "smolagents-aggregate-in-code-clean" / VIEWS["otlp"], config={})
    assert "150 records from get_orders went to the model's code" in report.findings[0].message
