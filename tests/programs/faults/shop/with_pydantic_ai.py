import functools

from common import CLIENT, SETTINGS, for_the_model
from openai import AsyncOpenAI
from pydantic_ai import Agent, ModelRetry, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from tools import TOOLS


def as_tool(function):
    @functools.wraps(function)
    def reporting(*args, **kwargs):
        try:
            return function(*args, **kwargs)
        except Exception as error:
            raise ModelRetry(for_the_model(function.__name__, error)) from error

    return function if function.__name__ in SETTINGS["essential_tools"] else reporting


async def follow(context, events):
    async for _ in events:
        pass


def run(messages):
    agent = Agent(
        OpenAIChatModel(SETTINGS["model"], provider=OpenAIProvider(openai_client=AsyncOpenAI(**CLIENT))),
        instructions=SETTINGS["instructions"],
        tools=[as_tool(function) for function in TOOLS],
        model_settings=SETTINGS["sampling"],
        retries=3,
    )
    return agent.run_sync(
        messages[-1]["content"],
        usage_limits=UsageLimits(request_limit=SETTINGS["max_turns"]),
        event_stream_handler=follow if SETTINGS["stream"] else None,
    ).output
