"""`@unsilent.tool` under the frameworks' own decorators."""

from pathlib import Path

import pytest
from frameworks import frameworks_environment, frameworks_python, scripted_model
from probing import probed

import unsilent

pytestmark = pytest.mark.services

PROGRAM = '''
    from __future__ import annotations

    import json, os
    from typing import Annotated, Literal

    import agents, langchain_core.tools, openai, pydantic, pydantic_ai, smolagents, unsilent
    from llama_index.core.tools import FunctionTool
    from pydantic_ai.models.openai import OpenAIChatModel

    class Range(pydantic.BaseModel):
        low: int

    def search(query: Annotated[str, "words"], within: Range | None = None, order: Literal["new", "old"] = "new"):
        """Find documents.

        Args:
            query: What to look for.
            within: Where to look.
            order: Which come first.
        """
        return "found " + query

    def simple(query: str, limit: int = 3) -> str:
        """Find documents.

        Args:
            query: What to look for.
            limit: How many.
        """
        return "found " + query

    def schemas(search, simple):
        return [
            langchain_core.tools.tool(search).tool_call_schema.model_json_schema(),
            FunctionTool.from_defaults(simple).metadata.to_openai_tool(),
            agents.function_tool(search).params_json_schema,
            repr(pydantic_ai.Tool(search).tool_def),
            smolagents.tool(simple).inputs,
        ]

    marked = unsilent.tool(search)
    print(json.dumps([schemas(search, simple), schemas(marked, unsilent.tool(simple))]))

    langchain_core.tools.tool("renamed")(marked).invoke({"query": "langchain"})
    FunctionTool.from_defaults(unsilent.tool(simple)).call(query="llamaindex")
    smolagents.tool(unsilent.tool(simple))(query="smolagents")
    pydantic_ai.Agent(OpenAIChatModel("m"), tools=[marked]).run_sync("Go.")
    model = agents.OpenAIChatCompletionsModel("m", openai.AsyncOpenAI())
    agents.Runner.run_sync(agents.Agent("a", model=model, tools=[agents.function_tool(marked)]), "Go.")
'''


def test_schemas_are_the_same_and_each_call_is_one_step(tmp_path):
    script = []
    for query in ("pydantic", "agents"):
        script += [{"tool": "search", "args": {"query": query, "within": None, "order": "new"}}, {"text": "Done."}]
    with scripted_model({"steps": script}, tmp_path) as url:
        environment = {**frameworks_environment(url), "PYTHONPATH": str(Path(unsilent.__file__).parents[1])}
        result = probed(tmp_path, PROGRAM, python=frameworks_python(), env=environment)
    assert result.status == 0, result.stderr
    bare, marked = result.json()
    assert marked == bare
    calls = [step["output"] for step in result.steps("tool")]
    assert calls == [f"found {query}" for query in ("langchain", "llamaindex", "smolagents", "pydantic", "agents")]
