"""One call to a model, in the same terms for every API."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

Role = Literal["system", "user", "assistant", "tool"]

# "cut" is an output limit; "window_full" is for servers that say the window, not the cap, ended the reply.
Stop = Literal["finished", "cut", "window_full", "blocked", "failed", "paused", "unknown"]


class ToolCall(Struct, frozen=True):
    name: str
    arguments: str
    """The raw text where the API sends text, so a cut stays visible; else the object as JSON."""
    id: str | None = None


class Message(Struct, frozen=True, cache_hash=True):
    """Compared by value, so a resent message is worked on once. Each tool result is a message of its own."""

    role: Role
    text: str = ""
    """Text parts, joined by newlines."""
    tool_calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None
    """On a tool result: the call that it answers."""
    tool: str | None = None
    """On a tool result: the tool's name, where the API gives it."""
    is_error: bool = False
    reasoning: str = ""
    attachments: int = 0
    """Images, audio, files and opaque blocks: they cost tokens that the text does not explain."""


class ToolSpec(Struct, frozen=True, cache_hash=True):
    name: str
    definition: str
    """The whole definition as JSON."""


class Limit(Struct, frozen=True):
    value: int
    setting: str
    """The name under which the user would look for it, such as `options.num_predict`."""


class Request(Struct, frozen=True, kw_only=True):
    model: str = ""
    messages: tuple[Message, ...] = ()
    """The system prompt comes first, also where the API keeps it apart."""
    paths: tuple[str, ...] = ()
    """Where each message stands in the recording, such as `messages[3]`."""
    tools: tuple[ToolSpec, ...] = ()
    output_cap: Limit | None = None
    window: Limit | None = None
    """The window that the request asks for or the framework assumes. The server may not honour it."""
    server_history: bool = False
    """The server adds history or context that is not in `messages`."""
    from_transcript: bool = False
    """The log tells the conversation and not the requests: `messages` are those since the last reply."""
    previous_reply: str | None = None
    """The id of the reply that the server is asked to continue from."""
    streamed: bool = False
    signed: bool = False
    """The model's latest turn in it carries a signature or a reasoning item. Known only from an HTTP body."""
    params: Mapping[str, Any] = {}
    """Every other field of the request, as sent."""


class Usage(Struct, frozen=True, kw_only=True):
    """None is unknown, never zero. Input includes cached tokens; output includes reasoning."""

    input: int | None = None
    output: int | None = None
    cached: int | None = None
    reasoning: int | None = None


class ContextEdit(Struct, frozen=True, kw_only=True):
    """Something that the provider says it removed from the prompt."""

    kind: Literal["tool_results", "reasoning", "compaction", "truncation"]
    setting: str
    items: int | None = None
    tokens: int | None = None


class Reply(Struct, frozen=True, kw_only=True):
    id: str | None = None
    message: Message | None = None
    stop: Stop = "unknown"
    raw_stop: str | None = None
    usage: Usage = Usage()
    edits: tuple[ContextEdit, ...] = ()
    signed: bool = False
    """Its tool calls came with a signature or a reasoning item, for the client to send back."""
    ended_early: bool = False
    """A stream with neither a stop reason nor its end marker."""


class Endpoint(Struct, frozen=True, kw_only=True):
    protocol: str = ""
    """`openai-chat`, `openai-completions`, `openai-responses`, `anthropic`, `gemini`, `ollama`, `llama.cpp`,
    `dashscope`, `bedrock`, `cohere`, or empty where a span does not say."""
    server: str = ""
    """`ollama`, `llama.cpp`, `vllm`, `deepseek`, `dashscope`, `litellm`, `openrouter`, or empty where unknown."""
    url: str = ""
    """Without credentials or query."""
    window: Limit | None = None
    """The window that the server itself stated, on a route such as `/api/ps` or `/props`."""
