"""The guards with real frameworks and clients, a scripted model and a scripted service."""

import json
import sysconfig
from pathlib import Path

import pytest
from flaky_service import service
from frameworks import frameworks_environment, frameworks_python, scripted_model
from probing import probed

import unsilent

pytestmark = pytest.mark.services

PROGRAM = '''
    import asyncio, json, os, sys
    sys.path += json.loads(os.environ["OURS"])
    import agents, anthropic, openai, pydantic
    from langchain.agents import create_agent
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command, interrupt
    from unsilent import guards

    class Filter(pydantic.BaseModel):
        year: int

    def search(query: str, where: "Filter | None" = None, limit: int = 5) -> str:
        """Search the orders.

        Args:
            query: What to look for.
        """
        raise TimeoutError("timed out")

    def schemas(function):
        theirs = agents.function_tool(function)
        return [tool(function).tool_call_schema.model_json_schema(), theirs.params_json_schema, theirs.description]

    def kind_of(guard, *args):
        try:
            guard(*args)
        except guards.GuardError as error:
            return error.kind

    def agent(function):
        return create_agent(ChatOpenAI(model="local"), [tool(function)], checkpointer=InMemorySaver())

    retrying = dict(timeout=60, retries=1, idempotent=True, backoff=0)
    cached = guards.tool(fallback=lambda query, **_: "old news", **retrying)(search)
    ask, thread = {"messages": [("user", "Find tea.")]}, {"configurable": {"thread_id": "1"}}
    seen = {"schemas": [schemas(search), schemas(cached)]}
    seen["langchain"] = agent(cached).invoke(ask, thread)["messages"][2].content

    model = agents.OpenAIChatCompletionsModel("local", openai.AsyncOpenAI())
    theirs = agents.Agent("finder", model=model, tools=[agents.function_tool(guards.tool(search))])
    seen["agents"] = asyncio.run(agents.Runner.run(theirs, "Find tea.")).to_input_list()[2]["output"]

    @guards.tool(fallback=lambda query: "old news", **retrying)
    def confirm(query: str) -> str:
        """Ask a person."""
        return interrupt("Sure?")

    paused = agent(confirm)
    seen["paused"] = paused.invoke(ask, thread)["__interrupt__"][0].value
    seen["resumed"] = paused.invoke(Command(resume="yes"), thread)["messages"][2].content

    hello = {"model": "local", "max_tokens": 9, "messages": [{"role": "user", "content": "Hello"}]}
    options = {"base_url": os.environ["SERVICE"], "api_key": "unused", "max_retries": 0}
    gpt, claude = openai.OpenAI(**options).chat.completions, anthropic.Anthropic(**options).messages
    errors = [guards.tool(lambda: client.create(**hello))().error for client in (gpt, claude)]
    seen["errors"] = [[error.kind, error.retry_after] for error in errors]
    cut = [gpt.create(**hello), ChatOpenAI(model="local", **options).invoke("Hello"), claude.create(**hello)]
    seen["cut"] = [kind_of(guards.parse_json, reply) for reply in cut]
    guards.check_request({**hello, "tools": openai.omit, "messages": [*hello["messages"], cut[0].choices[0].message]})

    seen["typed"] = repr([guards.parse_json('{"year": 1}', Filter), guards.parse_json('[{"year": 2}]', list[Filter])])
    seen["shapes"] = [kind_of(guards.parse_json, "{}", Filter), kind_of(guards.parse_json, "[{}]", list[Filter])]
    plan = [{"tool": "search", "args": {"query": "tea", "limit": "five"}}]
    seen["plans"] = [kind_of(guards.check_plan, plan, [make(cached)]) for make in (tool, agents.function_tool)]
    print(json.dumps(seen))
'''
LIMITED = (429, {"Retry-After": "7"}, "{}")
JSON = {"Content-Type": "application/json"}
CHAT = {"choices": [{"index": 0, "message": {"role": "assistant", "content": "[1]"}, "finish_reason": "length"}]}
MESSAGE = {
    "type": "message",
    "role": "assistant",
    "content": [{"type": "text", "text": "[1]"}],
    "stop_reason": "max_tokens",
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guards")
    steps = [{"tool": name, "args": {"query": "tea"}} for name in ("search", "search", "confirm")]
    script = {"steps": [turn for step in steps for turn in (step, {"text": "Done."})]}
    answers = [LIMITED, LIMITED, *((200, JSON, json.dumps(body)) for body in (CHAT, CHAT, MESSAGE))]
    ours = json.dumps([str(Path(unsilent.__file__).parents[1]), sysconfig.get_path("platlib")])
    with scripted_model(script, folder) as url, service(*answers) as server:
        env = {**frameworks_environment(url), "SERVICE": server.url, "OURS": ours}
        result = probed(folder, PROGRAM, python=frameworks_python(), env=env, timeout=600)
    assert result.status == 0, result.stderr
    return result


def test_frameworks_build_the_same_schemas(ran):
    bare, guarded = ran.json()["schemas"]
    assert guarded == bare
    assert "year" in json.dumps(bare)


def test_the_model_is_given_the_mark_or_the_error(ran):
    assert json.loads(ran.json()["langchain"])["result"] == "old news"
    assert json.loads(ran.json()["agents"])["error"]["kind"] == "timeout"


def test_an_interrupt_pauses_the_graph(ran):
    assert (ran.json()["paused"], ran.json()["resumed"]) == ("Sure?", "yes")


def test_a_guarded_call_is_the_frameworks_one_tool_step(ran):
    calls = [step for step in ran.steps("tool") if step["name"] != "<lambda>"]
    inside = [[step["name"] for step in ran.steps("step") if step.get("parent") == call["id"]] for call in calls]
    assert [("call_id" in call, "error" in call) for call in calls] == [(True, n == 1) for n in range(4)]
    assert inside == [
        ["attempt 1 of 2", "attempt 2 of 2", "fallback to a lambda"],
        ["attempt 1"],
        *[["attempt 1 of 2"]] * 2,
    ]


def test_the_clients_errors_responses_and_types_are_read(ran):
    seen = ran.json()
    assert seen["errors"] == [["rate-limited", 7]] * 2
    assert seen["cut"] == ["cut-reply"] * 3
    assert seen["typed"] == "[Filter(year=1), [Filter(year=2)]]"
    assert seen["shapes"] == ["wrong-shape"] * 2
    assert seen["plans"] == ["arguments"] * 2
