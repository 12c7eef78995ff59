import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unsilent.model import Step
from unsilent.story import Action
from unsilent.story.effects import Change, commands_in, effect_of, same_file


def effect(tool, arguments=None, **definition):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    action = Action(Step(id="1", kind="model"), tool, text, None)
    action.definition = json.dumps({"name": tool, **definition}) if definition else ""
    return effect_of(action)


def shell(command):
    return effect("bash", {"command": command})


PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-x = 1\n+x = 2\n*** Add File: b.py\n+y = 3\n*** End Patch"
DIFF = "--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-x = 1\n+x = 2"


@pytest.mark.parametrize(
    ("command", "kind", "reads", "edits"),
    [
        ("cd src && nl -ba app.py | sed -n '1,40p'", "read", ["src/app.py"], []),
        ("grep -n -A 3 'os.path' lib/a.py 2>/dev/null", "read", ["lib/a.py"], []),
        ("cd /repo; sed -i.bak -e 's/a/b/' x.py ../y.py", "edit", [], ["/repo/x.py", "/y.py"]),
        ("sed -i '' 's/a/b/' x.py", "edit", [], ["x.py"]),
        ("perl -pi -e 's/a/b/' x.py", "edit", [], ["x.py"]),
        ("cat > notes.md <<'EOF'\nrm -rf /\nsed -i s/a/b/ x.py\nEOF", "edit", [], ["notes.md"]),
        ("echo 'DEBUG=1' | sudo tee -a conf/.env", "edit", [], ["conf/.env"]),
        ("echo 'rm -rf data > x; git push -f'", "idle", [], []),
        ("pytest -q 2>&1 | tee run.log", "run", [], []),
        ("FOO=1 timeout 60 npm test > out.txt", "run", [], []),
        ("python - <<EOF\np = 'a.py'\ns = open(p).read()\nopen(p, 'w').write(s)\nEOF", "edit", ["a.py"], ["a.py"]),
        ("python3 -c \"from pathlib import Path; Path('b.py').write_text('')\"", "edit", [], ["b.py"]),
        ("python - <<EOF\nprint(open('a.json').read())\nEOF", "run", ["a.json"], []),
        (f"apply_patch <<'P'\n{PATCH}\nP", "edit", [], ["src/a.py", "b.py"]),
        (f"git apply <<'P'\n{DIFF}\nP", "edit", [], ["src/a.py"]),
        ("git apply --check fix.patch", "read", [], []),
        ("git checkout -- src/a.py", "edit", [], ["src/a.py"]),
        ("git checkout -b fix/rounding", "write", [], []),
        ("git stash", "edit", [], []),
        ("git stash list", "read", [], []),
        ("git -C repo log --oneline", "read", [], []),
        ('git commit -m "use sed -i > x"', "write", [], []),
        ("bash -lc 'cd a && cat b.txt'", "read", ["a/b.txt"], []),
        ("sleep 5 && curl -s localhost/health", "wait", [], []),
        ("curl -X POST localhost/jobs", "write", [], []),
        ("edit 3:4\nif a > b:\n    rm = 1\nend_of_edit", "edit", [], []),
        ("rm scratch.py", "write", [], []),
        ("ls # > x.py", "read", [], []),
    ],
)
def test_shell_commands(command, kind, reads, edits):
    found = shell(command)
    assert (found.kind, [*found.reads], [*found.edits], found.command) == (kind, reads, edits, command)


def test_an_edit_tells_its_old_and_new_text():
    wanted = Change("src/a.py", "x = 1", "x = 2")
    assert shell("sed -i '3s/x = 1/x = 2/g' src/a.py").changes == (wanted,)
    assert effect("apply_patch", PATCH).changes[0] == wanted
    assert effect("shell", {"command": ["apply_patch", PATCH]}).creates == ("b.py",)
    assert effect("Edit", {"file_path": "src/a.py", "old_string": "x = 1", "new_string": "x = 2"}).changes == (wanted,)
    edits = [{"oldText": "x = 1", "newText": "x = 2"}]
    assert effect("mcp__fs__edit_file", {"path": "src/a.py", "edits": edits}).changes == (wanted,)


def test_a_line_that_edits_may_also_run():
    assert shell("sed -i s/a/b/ x.py && pytest").runs
    assert not shell("sed -i s/a/b/ x.py && cat x.py").runs


@pytest.mark.parametrize(
    ("tool", "arguments", "kind"),
    [
        ("str_replace_editor", {"command": "view", "path": "/a.py"}, "read"),
        ("str_replace_editor", {"command": "create", "path": "/a.py", "file_text": ""}, "edit"),
        ("write_file", {"path": "a.md", "content": "rm -rf /"}, "edit"),
        ("写入文件", {"路径": "a.md", "内容": "好"}, "edit"),
        ("delete_file", {"path": "a.md"}, "write"),
        ("getOrderDetails", {}, "read"),
        ("order_status", {}, "read"),
        ("refund_policy", {}, "read"),
        ("update_status", {}, "write"),
        ("process_refund", {}, "write"),
        ("order_cancel", {}, "write"),
        ("slack_post_message", {}, "write"),
        ("cha_xun_ding_dan", {}, "read"),
        ("quxiaodingdan", {}, "write"),
        ("查询退款进度", {}, "read"),
        ("申请退款", {}, "write"),
        ("TodoWrite", {}, "idle"),
        ("update_plan", {}, "idle"),
        ("think", {}, "idle"),
        ("wait_for_job", {}, "wait"),
        ("final_answer", {}, "finish"),
        ("transfer_to_billing_agent", {}, "finish"),
        ("transfer_to_account", {"amount": 5}, "write"),
        ("python", {"code": "print(1)"}, "run"),
        ("run_tests", {"path": "tests/a.py"}, "run"),
        ("db_query", {"query": "SELECT 1"}, "read"),
        ("db_query", {"query": "UPDATE t SET a = 1"}, "write"),
        ("search_docs", {"query": "delete from a list"}, "read"),
        ("http_request", {"method": "DELETE", "url": "/a"}, "write"),
        ("manage_calendar", {"action": "list"}, "read"),
        ("frobnicate", {}, "unknown"),
    ],
)
def test_tools(tool, arguments, kind):
    assert effect(tool, arguments).kind == kind


def test_a_description_speaks_where_the_name_does_not():
    assert effect("crm_7", description="Deletes a contact.").verb == "delete"
    assert effect("crm_8", description="Returns the order of a customer.").kind == "read"
    assert effect("crm_9", description="根据订单号取消订单").verb == "cancel"
    assert effect("build_report", annotations={"readOnlyHint": True}).kind == "read"
    assert effect("tidy", annotations={"destructiveHint": True}).kind == "write"


def test_ids():
    arguments = {"order_id": 1021, "items": [{"sku": "red"}], "card": "visa_77", "date": "2026-01-02", "note": "a b 1"}
    assert effect("cancel_order", arguments).ids == ("1021", "red", "visa_77")


def test_same_file():
    assert same_file("/repo/src/a.py", "src/a.py")
    assert not same_file("/repo/src/data.py", "a.py")


PIECES = [
    *"'\"\\\n;|&<>()`$# -",
    "<<",
    "EOF",
    "cd",
    "sed",
    "-i",
    "-e",
    "-c",
    "bash",
    "git",
    "python",
    "tee",
    "a.py",
    "s/",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_line_has_an_effect_and_quoted_text_has_none(text):
    assert shell(f"ls;{text}").command == f"ls;{text}"
    quoted = text.replace("'", "")
    assert [command.words for command in commands_in(f"ls '{quoted}'")] == [("ls", quoted)]
    assert [command.words for command in commands_in(f"cat <<END\n{text}\nEND\nls")] == [("cat",), ("ls",)]
