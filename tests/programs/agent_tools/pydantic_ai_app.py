"""Tools of every sort in Pydantic AI, with a scripted model. It prints all that the model was sent."""

import asyncio
import json
import os

from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    BinaryContent,
    DeferredToolRequests,
    DeferredToolResults,
    FunctionToolset,
    ImageUrl,
    ModelResponse,
    ModelRetry,
    RunContext,
    TextPart,
    ToolCallPart,
    ToolReturn,
    WrapperToolset,
)
from pydantic_ai.capabilities import AbstractCapability, ProcessHistory
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

ROWS = [{"id": f"订单-{i}", "amount": i} for i in range(40)]
FATAL = OSError("disk")
seen = []
began = asyncio.Event()


def scripted(*turns, call_id=None):
    """Each turn is a text, or a dict of tools' names and arguments."""
    left = list(turns)

    async def reply(messages, info):
        seen.append([str(getattr(part, "content", None)) for message in messages for part in message.parts])
        turn = left.pop(0)
        if isinstance(turn, str):
            return ModelResponse([TextPart(turn)])
        return ModelResponse([ToolCallPart(name, given, call_id or f"c-{name}") for name, given in turn.items()])

    return FunctionModel(reply)


class Cut(AbstractCapability):
    async def after_tool_execute(self, ctx, *, call, tool_def, args, result):
        if call.tool_name == "orders":
            del result[3:]
        return result


class Cutting(WrapperToolset):
    async def call_tool(self, name, tool_args, ctx, tool):
        return (await super().call_tool(name, tool_args, ctx, tool))[:3]


class Answer(BaseModel):
    total: int


def orders(context: RunContext, city: str) -> list:
    return list(ROWS)


async def stock() -> list:
    return ROWS


def retry() -> str:
    raise ModelRetry("give a city")


def typed(number: int) -> int:
    return number


def wrapped() -> ToolReturn:
    return ToolReturn("one", content=["two", BinaryContent(b"x", media_type="image/png")], metadata={"kept": ROWS})


def gallery() -> list:
    return ["photos", ImageUrl("http://127.0.0.1/a.png"), ImageUrl("http://127.0.0.1/b.png")]


def inner() -> str:
    return "from inside"


async def helper() -> str:
    return (await Agent(scripted({"inner": {}}, "helped", call_id="c-helper"), tools=[inner]).run("go")).output


def fatal() -> str:
    raise FATAL


async def endless() -> str:
    began.set()
    await asyncio.Event().wait()


def streamed() -> list:
    return ROWS


def transfer(context: RunContext, amount: int) -> str:
    raise ApprovalRequired


def refund(amount: int) -> str:
    return "refunded"


def keep_last(messages):
    return messages[-3:]


async def main():
    tools = [orders, retry, typed, wrapped, gallery, helper]
    calls = {tool.__name__: {} for tool in tools} | {
        "orders": {"city": "北京"},
        "typed": {"number": "x"},
        "shop_stock": {},
    }
    named_by_its_variable = Agent(
        scripted(calls, {"final_result": {"total": 3}}),
        output_type=Answer,
        tools=tools,
        toolsets=[Cutting(FunctionToolset([stock])).prefixed("shop")],
        capabilities=[Cut()],
    )
    async with named_by_its_variable.iter("go", conversation_id="talk-1", user_id="u-7") as run:
        seen.append([type(node).__name__ async for node in run])
    seen.append([named_by_its_variable.name, run.result.output.total])

    try:
        await Agent(scripted({"fatal": {}}), tools=[fatal]).run("go", conversation_id="talk-2")
    except OSError as error:
        seen.append(error is FATAL)

    task = asyncio.create_task(Agent(scripted({"endless": {}}), tools=[endless]).run("go"))
    await began.wait()
    task.cancel()
    seen.append(type((await asyncio.gather(task, return_exceptions=True))[0]).__name__)

    model = scripted({"transfer": {"amount": 9}, "refund": {"amount": 5}}, "done")
    agent = Agent(model, tools=[transfer], output_type=[str, DeferredToolRequests])
    agent.tool_plain(refund, requires_approval=True)
    paused = await agent.run("go")
    decisions = DeferredToolResults(approvals={"c-transfer": False, "c-refund": True})
    await agent.run(message_history=paused.all_messages(), deferred_tool_results=decisions)

    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=os.environ["OPENAI_BASE_URL"]))
    async with Agent(model, tools=[streamed]).run_stream("go", conversation_id="talk-3") as result:
        seen.append(await result.get_output())


asyncio.run(main())
agent = Agent(scripted("one", "two", "three"), capabilities=[ProcessHistory(keep_last)])
history = []
for question in "abc":  # only the last has more than three messages
    history = agent.run_sync(question, message_history=history).all_messages()
print(json.dumps(seen))
