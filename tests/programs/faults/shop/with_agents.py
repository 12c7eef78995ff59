import asyncio

from agents import Agent, ModelSettings, OpenAIChatCompletionsModel, RunConfig, Runner, function_tool
from agents.run import ModelInputData
from common import CLIENT, SETTINGS, Answer, for_the_model, recent
from openai import AsyncOpenAI
from tools import TOOLS


def as_tool(function):
    def report(context, error):
        return for_the_model(function.__name__, error)

    is_essential = function.__name__ in SETTINGS["essential_tools"]
    return function_tool(function, failure_error_function=None if is_essential else report, strict_mode=False)


def shorten(call):
    return ModelInputData(input=recent(call.model_data.input), instructions=call.model_data.instructions)


async def converse(messages):
    agent = Agent(
        name="Support",
        instructions=SETTINGS["instructions"],
        model=OpenAIChatCompletionsModel(SETTINGS["model"], AsyncOpenAI(**CLIENT)),
        model_settings=ModelSettings(**SETTINGS["sampling"]),
        tools=[as_tool(function) for function in TOOLS],
        output_type=Answer if SETTINGS["answer"] == "typed" else None,
    )
    config = RunConfig(call_model_input_filter=shorten, tracing_disabled=True)
    if not SETTINGS["stream"]:
        return (await Runner.run(agent, messages, max_turns=SETTINGS["max_turns"], run_config=config)).final_output
    result = Runner.run_streamed(agent, messages, max_turns=SETTINGS["max_turns"], run_config=config)
    async for _ in result.stream_events():
        pass
    return result.final_output


def run(messages):
    return asyncio.run(converse(messages))
