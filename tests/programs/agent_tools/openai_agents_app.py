"""Tools of every sort in the OpenAI Agents SDK, with a scripted model. It prints all that the model was sent."""

import asyncio
import inspect
import json
import os

from agents import (
    Agent,
    Model,
    ModelResponse,
    OpenAIChatCompletionsModel,
    RunConfig,
    RunContextWrapper,
    Runner,
    SessionSettings,
    SQLiteSession,
    ToolGuardrailFunctionOutput,
    ToolOutputImage,
    ToolOutputText,
    Usage,
    function_tool,
    tool_output_guardrail,
)
from agents.extensions import ToolOutputTrimmer
from agents.run import AgentRunner
from openai import AsyncOpenAI
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

ROWS = [{"id": f"订单-{i}", "amount": i} for i in range(40)]
seen = []


class Scripted(Model):
    """Each turn is a text, or a dict of tools' names and arguments."""

    def __init__(self, *turns):
        self.turns = list(turns)

    async def get_response(self, system_instructions, input, *args, **kwargs):
        seen.append(input)
        turn = self.turns.pop(0)
        if isinstance(turn, str):
            text = ResponseOutputText(type="output_text", text=turn, annotations=[])
            output = [
                ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=[text])
            ]
        else:
            output = [
                ResponseFunctionToolCall(
                    type="function_call", call_id=f"c-{name}", name=name, arguments=json.dumps(given)
                )
                for name, given in turn.items()
            ]
        return ModelResponse(output=output, usage=Usage(), response_id=None)

    def stream_response(self, *args, **kwargs):
        raise NotImplementedError


@tool_output_guardrail
def cut(data):
    del data.output[3:]
    return ToolGuardrailFunctionOutput.reject_content(str(data.output))


@function_tool(tool_output_guardrails=[cut])
def orders(context: RunContextWrapper, city: str) -> list:
    return list(ROWS)


@function_tool
async def broken() -> str:
    raise KeyError("no such table")


@function_tool(failure_error_function=None)
def fatal() -> str:
    raise FATAL


@function_tool(timeout=0.01)
async def slow() -> str:
    await asyncio.Event().wait()


@function_tool
async def endless() -> str:
    began.set()
    await asyncio.Event().wait()


@function_tool
def chart():
    return [
        ToolOutputText(text="one"),
        ToolOutputImage(image_url="data:image/png;base64,AA"),
        {"type": "text", "text": "two"},
    ]


@function_tool
def notes():
    return [{"type": "text", "text": "a note", "author": "李"}]


@function_tool
def typed(number: int) -> int:
    return number


@function_tool
def inner() -> str:
    return "from inside"


@function_tool
def streamed() -> list:
    return ROWS


@function_tool
def listing() -> str:
    return json.dumps(ROWS)


@function_tool(needs_approval=True)
def refund(amount: int) -> str:
    return "refunded"


FATAL = OSError("disk")
began = asyncio.Event()


async def main():
    helper = Agent(name="helper", model=Scripted({"inner": {}}, "helped"), tools=[inner]).as_tool("helper", "Helps")
    tools = [orders, broken, slow, chart, notes, typed, helper]
    calls = {tool.name: {} for tool in tools} | {
        "orders": {"city": "北京"},
        "typed": {"number": "x"},
        "helper": {"input": "go"},
    }
    await Runner.run(
        Agent(name="a", model=Scripted(calls, "done"), tools=tools), "go", run_config=RunConfig(group_id="g-1")
    )

    try:
        await Runner.run(Agent(name="a", model=Scripted({"fatal": {}}), tools=[fatal]), "go")
    except Exception as error:
        seen.append([type(error).__name__, error.__cause__ is FATAL])

    task = asyncio.create_task(Runner.run(Agent(name="a", model=Scripted({"endless": {}}), tools=[endless]), "go"))
    await began.wait()
    task.cancel()
    seen.append(type((await asyncio.gather(task, return_exceptions=True))[0]).__name__)

    agent = Agent(name="a", model=Scripted({"refund": {"amount": 5}}, "done"), tools=[refund])
    paused = await Runner.run(agent, "go")
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    await Runner.run(agent, state)

    model = OpenAIChatCompletionsModel("m", AsyncOpenAI(base_url=os.environ["OPENAI_BASE_URL"]))
    result = Runner.run_streamed(Agent(name="a", model=model, tools=[streamed]), "go", session=SQLiteSession("s-2"))
    seen.append([event.type async for event in result.stream_events()] + [result.final_output])


asyncio.run(main())

agent = Agent(name="a", model=Scripted({"listing": {}}, "one", "two", "three", "four"), tools=[listing])
session, trimmer = SQLiteSession("s-1"), ToolOutputTrimmer(max_output_chars=300)
for question in "abc":  # only the last has a result old enough to be trimmed
    config = RunConfig(call_model_input_filter=trimmer, session_settings=SessionSettings(limit=7))
    Runner.run_sync(agent, question, session=session, run_config=config)  # trimmed
windowed = RunConfig(session_settings=SessionSettings(limit=2))
Runner.run_sync(agent, "d", session=session, run_config=windowed)

seen.append([inspect.iscoroutinefunction(AgentRunner.run), str(inspect.signature(AgentRunner.run_streamed))])
print(json.dumps(seen))
