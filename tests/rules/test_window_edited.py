from model_calls import alarms, claude, found, only, order_lines
from support import user

RULE = "window-edited"
CLEARED = {"applied_edits": [{"type": "clear_tool_uses_20250919", "cleared_tool_uses": 2, "cleared_input_tokens": 900}]}


def paged(question):
    messages = [user(question)]
    for page in range(3):
        call = {"type": "tool_use", "id": f"toolu_{page}", "name": "list_orders", "input": {"page": page}}
        result = {"type": "tool_result", "tool_use_id": f"toolu_{page}", "content": order_lines(30, 30 * page + 1)}
        messages += [{"role": "assistant", "content": [call]}, user([result])]
    return messages


def test_cleared_results_under_a_question_about_all_of_them():
    call = claude(paged("How many orders are there in total?"), 600, context_management=CLEARED)
    finding = only(RULE, call)
    assert finding.message == "the provider cleared 2 tool results: the model saw 30 of 90 records"
    assert (finding.loss.missing[0], finding.loss.missing[-1]) == ("ORD-1001", "ORD-1060")
    assert alarms(call) == [RULE]


def test_otherwise_it_is_a_note():
    assert (
        only(RULE, claude(paged("What is the price of ORD-1080?"), 600, context_management=CLEARED)).severity == "note"
    )


def test_cleared_thinking_is_always_a_note():
    edits = {"applied_edits": [{"type": "clear_thinking_20251015", "cleared_thinking_turns": 3}]}
    finding = only(RULE, claude(paged("How many orders are there in total?"), 1500, context_management=edits))
    assert (finding.severity, finding.message) == ("note", "the provider removed earlier reasoning")


def test_compaction():
    content = [{"type": "compaction", "content": "Orders were listed."}, {"type": "text", "text": "Done."}]
    assert "with a summary" in only(RULE, claude(paged("What is the price of ORD-1080?"), 200, content=content)).message


def test_no_edit_no_finding():
    assert found(RULE, claude(paged("How many?"), 1500, context_management={"applied_edits": []})) == []
