"""MCP clients on two transports, alone and under an agent. It prints all that it got."""

import asyncio
import json
import os
import sys
from pathlib import Path

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from agents.mcp import MCPServerStreamableHttp
from mcp import Client, ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from openai import AsyncOpenAI

URL = os.environ["MCP_URL"]
# With the whole environment, the server is recorded too.
CHILD = StdioServerParameters(
    command=sys.executable, args=[str(Path(__file__).with_name("mcp_server.py"))], env=dict(os.environ)
)
seen = []


async def main():
    async with stdio_client(CHILD) as streams, ClientSession(*streams) as session:
        await session.initialize()
        seen.append((await session.call_tool("orders", {"city": "北京"})).model_dump_json())  # over stdio
        seen.append((await session.call_tool(name="totals")).model_dump_json())
        seen.append((await session.call_tool("refused")).model_dump_json())
        try:
            await session.call_tool("endless", read_timeout_seconds=0.01)
        except Exception as error:
            seen.append(type(error).__name__)

        @function_tool
        async def shop_orders(city: str) -> str:
            return (await session.call_tool("orders", {"city": city})).content[0].text

        model = OpenAIChatCompletionsModel("m", AsyncOpenAI(base_url=os.environ["OPENAI_BASE_URL"]))
        async with MCPServerStreamableHttp({"url": URL}, client_session_timeout_seconds=100) as server:
            result = await Runner.run(Agent(name="a", model=model, tools=[shop_orders], mcp_servers=[server]), "go")
        seen.append([item["output"] for item in result.to_input_list() if "output" in item])

    async with Client(URL) as client:
        seen.append((await client.call_tool("orders", {"city": "上海"})).model_dump_json())


asyncio.run(main())
print(json.dumps(seen))
