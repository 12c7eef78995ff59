"""A real MCP server: on standard input and output, or with `http` on a loopback port that it prints."""

import asyncio
import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, EmbeddedResource, ImageContent, TextContent, TextResourceContents

server = MCPServer("shop", log_level="CRITICAL")


@server.tool()
def orders(city: str) -> CallToolResult:
    return CallToolResult(
        content=[
            TextContent(type="text", text=f"{city}-1"),
            ImageContent(type="image", data="AAAA", mime_type="image/png"),
            TextContent(type="text", text=f"{city}-2"),
            EmbeddedResource(type="resource", resource=TextResourceContents(uri="shop://3", text=f"{city}-3")),
        ]
    )


@server.tool()
def totals() -> CallToolResult:
    return CallToolResult(content=[], structured_content={"total": 3})


@server.tool()
def refused() -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text="no such table")], is_error=True)


@server.tool()
async def endless() -> str:
    await asyncio.Event().wait()


if "http" in sys.argv:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(listener.getsockname()[1], flush=True)
        uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run([listener])
else:
    server.run()
