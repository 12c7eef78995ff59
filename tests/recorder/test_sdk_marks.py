"""What the SDK's markers record, and that they leave the program as it was."""

import inspect
import subprocess
import sys

import pytest
from probing import probed, write_program

import unsilent

FUNCTIONS = '''
    import asyncio, functools, gc, inspect, json, pickle, typing
    import unsilent

    seen = []

    @unsilent.tool
    def search(query: str, limit: int = 3, **filters) -> list[str]:
        """Find things."""
        with unsilent.step("rank", layer="parse"):
            return [query] * limit

    @unsilent.tool("lookup")
    async def fetch(key):
        await asyncio.sleep(0)
        return {"key": key}

    @unsilent.tool
    def countdown(n):
        return countdown(n - 1) if n else 0

    BOOM = KeyError("boom")

    @unsilent.tool
    def fails():
        raise BOOM

    @unsilent.tool
    def pages():
        row = {"page": 1}
        try:
            seen.append((yield row))
            row["page"] = 2
            with unsilent.step("inside"):
                pass
            yield row
        except ValueError:
            yield "caught"
        finally:
            seen.append("closed")
        return "done"

    @unsilent.tool
    async def stream(name):
        try:
            seen.append((yield 1))
            yield 2
        except ValueError:
            yield "caught"
        finally:
            await asyncio.sleep(0)
            seen.append(name + " closed")

    @unsilent.tool
    async def hangs(started):
        started.set()
        await asyncio.Event().wait()

    class Shop:
        @unsilent.tool
        def price(self, item):
            return 3

        @unsilent.tool
        @classmethod
        def open(cls):
            return cls.__name__

        @unsilent.step
        @staticmethod
        def parse(text):
            return int(text)

    def drive():
        generator = pages()
        seen.append(dict(next(generator)))
        with unsilent.step("between"):
            pass
        seen.append(generator.send("sent"))
        seen.append((yield from generator))

    async def main():
        seen.append(await fetch("k"))
        whole = stream("whole")
        seen.extend([await whole.asend(None), await whole.asend("sent"), await whole.athrow(ValueError())])
        seen.append([item async for item in whole])
        async for _ in (kept := stream("left open")):
            break
        globals()["kept"] = kept
        task = asyncio.create_task(hangs(started := asyncio.Event()))
        await started.wait()
        task.cancel()
        await asyncio.wait([task])

    seen += [search("a", limit=2, lang="zh"), countdown(1), Shop().price("tea"), Shop.open(), Shop.parse("7")]
    for call in (fails, search):
        try:
            call()
        except Exception as error:
            seen.append([error is BOOM, type(error).__name__])
    list(drive())
    for _ in pages():
        break
    thrown = pages()
    seen.append([next(thrown), thrown.throw(ValueError()), list(thrown)])
    asyncio.run(main())
    seen += [
        str(inspect.signature(search)), search.__doc__, str(typing.get_type_hints(search)),
        pickle.loads(pickle.dumps(search)) is search,
        inspect.iscoroutinefunction(fetch), inspect.isgeneratorfunction(pages), inspect.isasyncgenfunction(stream),
    ]
    print(json.dumps(seen))
'''


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    return probed(tmp_path_factory.mktemp("functions"), FUNCTIONS)


def named(result, name):
    return [step for step in result.steps() if step.get("name") == name]


def test_marked_functions_behave_as_bare_ones(functions, tmp_path):
    bare = "\n".join(line for line in FUNCTIONS.splitlines() if "@unsilent." not in line)
    for source in (bare, FUNCTIONS):  # the second is not recorded
        done = subprocess.run([sys.executable, write_program(tmp_path, source)], capture_output=True, text=True)
        assert (functions.status, functions.stdout, functions.stderr) == (0, done.stdout, done.stderr)
    assert (functions.json()[-4:], functions.stderr) == ([True] * 4, "")


def test_a_tool_call_has_its_arguments_result_and_place(functions):
    call, wrong = named(functions, "search")
    assert (call["kind"], call["site"], call["output"]) == ("tool", "app.py:6", '["a", "a"]')
    assert call["input"] == '{"query": "a", "limit": 2, "lang": "zh"}'
    assert call["started"] <= call["ended"]
    assert [(step["parent"], step["layer"]) for step in named(functions, "rank")] == [(call["id"], "parse")]
    assert (wrong["error"]["type"], named(functions, "fails")[0]["error"]["type"]) == ("TypeError", "KeyError")
    assert named(functions, "lookup")[0]["output"] == '{"key": "k"}'
    assert [named(functions, name)[0]["input"] for name in ("price", "open")] == ['{"item": "tea"}', "{}"]
    assert [(step["kind"], step["output"]) for step in named(functions, "parse")] == [("step", "7")]
    outer, inner = named(functions, "countdown")
    assert inner["parent"] == outer["id"]


def test_a_generator_is_a_step_only_while_it_runs(functions):
    whole, left, _ = named(functions, "pages")
    assert whole["output"] == '[{"page": 1}, {"page": 2}]'
    assert (left["outcome"], left["output"]) == ("abandoned", '[{"page": 1}]')
    assert named(functions, "inside")[0]["parent"] == whole["id"]
    assert "parent" not in named(functions, "between")[0]
    streams = [(step["output"], step.get("outcome")) for step in named(functions, "stream")]
    assert streams == [('[1, 2, "caught"]', None), ("[1]", "abandoned")]
    assert named(functions, "hangs")[0]["outcome"] == "cancelled"


def test_a_killed_program_leaves_the_start_of_its_tool_and_its_latest_tags(tmp_path):
    result = probed(
        tmp_path,
        """
        import os, unsilent

        @unsilent.tool
        def dies(how):
            unsilent.tag(user=7)
            os.kill(os.getpid(), 9)

        with unsilent.record("job", session="s"):
            dies("hard")
        """,
    )
    [run], [tool] = result.steps("run"), result.steps("tool")
    assert (run["name"], run["tags"]) == ("job", {"session": "s", "user": "7"})
    assert (tool["input"], tool["run"], "ended" in tool) == ('{"how": "hard"}', run["id"], False)


def test_runs_nest_and_tags_reach_what_follows(tmp_path):
    result = probed(
        tmp_path,
        """
        import asyncio, sys, unsilent

        def mark(name):
            with unsilent.step(name):
                pass

        @unsilent.record
        async def handle(user):
            await asyncio.sleep(0)
            unsilent.tag(user=user)
            mark(user)

        def abandoned():
            with unsilent.record("abandoned"), unsilent.step("open"):
                yield

        async def main():
            async with unsilent.record("outer", session="s") as run:
                await asyncio.gather(handle("ana"), handle("bo"))
                generator.close()
                mark("after")
            print(run.id)

        unsilent.init(release="1.2")
        mark("untagged")
        with unsilent.step("login"):
            unsilent.tag(request_id="r")
        mark("tagged")
        import contextvars
        contextvars.copy_context().run(next, generator := abandoned())
        asyncio.run(main())
        with unsilent.record("exits"):
            mark("last")
            sys.exit(0)
        """,
    )
    runs = {run["id"]: run for run in result.steps("run")}
    steps = {step["name"]: step for step in result.steps("step")}
    shared = {"release": "1.2", "request_id": "r"}
    assert (steps["untagged"]["tags"], steps["tagged"]["tags"]) == ({"release": "1.2"}, shared)
    for user in ("ana", "bo"):
        run = runs[steps[user]["run"]]
        assert (run["name"], run["tags"]) == ("handle", {**shared, "session": "s", "user": user})
    assert steps["after"]["run"] == result.stdout.strip()
    assert runs[steps["after"]["run"]]["tags"] == {**shared, "session": "s"}
    assert all("ended" in run and "error" not in run for run in runs.values())


def test_records_and_approvals(tmp_path):
    result = probed(
        tmp_path,
        """
        import unsilent

        rows = [{"id": 1}, {"id": 2}]
        assert unsilent.source("rows", rows, key="id", total=9) is rows
        assert unsilent.stage("kept", rows, key=lambda row: row["id"] * 10, batches=True) is rows
        unsilent.dropped([rows.pop()], reason="old")
        print(list(unsilent.source("lazy", (row for row in rows), key=lambda row: 1 / 0)))
        unsilent.source("bad key", rows, key=lambda row: row["absent"])
        with unsilent.approval("refund", {"amount": 5}) as wait:
            print(wait.decide(False, by="ana"))
        with unsilent.approval("unanswered"):
            pass
        """,
        faults=True,
    )
    assert result.stdout == "[{'id': 1}]\nFalse\n"
    rows, kept, dropped, lazy, bad = result.steps("source", "stage", "dropped")
    assert (rows["output"], rows["key"], rows["total"], rows["site"]) == ('[{"id": 1}, {"id": 2}]', "id", 9, "app.py:4")
    assert (kept["kind"], kept["keys"], kept["batches"]) == ("stage", ["10", "20"], True)
    assert (dropped["output"], dropped["reason"]) == ('[{"id": 2}]', "old")
    assert "output" not in lazy
    assert "iterator (generator)" in lazy["gaps"][0]["reason"]
    assert bad["output"] == '[{"id": 1}]'
    assert [step["name"] for step in result.steps("lost")] == ["the `key` function for bad key raised KeyError"]
    refund, unanswered = result.steps("approval")
    assert (refund["input"], refund["decision"], refund["by"]) == ('{"amount": 5}', "rejected", "ana")
    assert ("ended" in unanswered, "decision" in unanswered) == (True, False)


def test_init_adds_functions_to_watch_to_a_recorder_that_is_running(tmp_path):
    source = """
    import unsilent

    def load():
        return [1, 2, 3]

    unsilent.init(watch="app:load")
    load()
    """
    assert [(step["name"], step["output"]) for step in probed(tmp_path, source).steps()] == [("load", "[1, 2, 3]")]


def test_markers_alone_record_nothing_and_start_nothing():
    from unsilent.recorder import probe

    rows = [1, 2]
    with unsilent.step("work"), unsilent.approval("go") as wait:
        assert unsilent.source("rows", rows, key=pytest.fail) is rows
        assert wait.decide("later") == "later"
    assert not probe.is_started()


async def _callback(report):
    pass


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: unsilent.step("x", layer="db"), "unknown layer 'db'; expected one of input, orchestration"),
        (lambda: unsilent.step(3), "`name` must be a string, not int"),
        (lambda: unsilent.source([1], "rows"), "`name` must be a string, not list"),
        (lambda: unsilent.source("rows", [], key=0), "`key` must be a field's name or a function"),
        (lambda: unsilent.source("rows", [], total="9"), "`total` must be a whole number"),
        (lambda: unsilent.dropped([], reason=None), "`reason` must be a string"),
        (lambda: unsilent.tool(dict), "put it directly above the `def`"),
        (lambda: unsilent.record("x").check(), "has been entered"),
        (lambda: unsilent.approval("x").decide(True), "inside the `with` block"),
        (lambda: unsilent.init(watch=["app.search"]), "such as 'app:search'"),
        (lambda: unsilent.init(on_findings=_callback), "must be a plain function"),
        (lambda: unsilent.init(store=3), "`store` must be a path"),
    ],
)
def test_wrong_use_is_named_at_once(misuse, message):
    with pytest.raises((TypeError, ValueError, RuntimeError), match=message):
        misuse()


def test_the_layers_are_those_of_the_model():
    from unsilent.model import Layer
    from unsilent.recorder.probe.sdk.marks import LAYERS

    assert Layer.__args__ == LAYERS
    assert all(inspect.getdoc(getattr(unsilent, name)) for name in unsilent.__all__)
