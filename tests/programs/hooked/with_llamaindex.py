import asyncio

from llama_index.core import Settings, SQLDatabase, SummaryIndex, VectorStoreIndex
from llama_index.core.embeddings import MockEmbedding
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.span_handlers import SimpleSpanHandler
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.retrievers import BaseRetriever, QueryFusionRetriever, VectorIndexRetriever
from llama_index.core.schema import TextNode
from llama_index.core.tools import FunctionTool, QueryEngineTool
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from scenes import mark, play, scene
from sqlalchemy import create_engine

Settings.embed_model, Settings.llm = MockEmbedding(embed_dim=4), MockLLM(max_tokens=2)
ROWS = [{"id": number, "city": "杭州"} for number in range(3)]
NODES = [TextNode(text=f"report {number}", id_=str(number), metadata={"odd": number % 2}) for number in range(9)]
INDEX = VectorStoreIndex(NODES)


def texts(nodes):
    return [node.text for node in nodes]


def rows(city: str, key: str = ""):
    mark("inside")
    return ROWS


async def fails():
    raise LookupError("the index is down")


class Shortlist(BaseNodePostprocessor):
    top_n: int = 2

    def _postprocess_nodes(self, nodes, query_bundle=None):
        del nodes[self.top_n :]
        return nodes


class First(BaseRetriever):
    def _retrieve(self, query_bundle):
        return INDEX.as_retriever().retrieve(query_bundle)[:1]


@scene
def tools():
    engine = INDEX.as_query_engine()
    return [
        FunctionTool.from_defaults(rows)(city="杭州").content,
        FunctionTool.from_defaults(lambda query: engine.query(query), name="ask")("depots").content,
        QueryEngineTool.from_defaults(engine, name="engine")("depots").content,
    ]


@scene
async def tool_error():
    await FunctionTool.from_defaults(fails).acall()


@scene
def tool_with_callback():
    from llama_index.core.tools import ToolOutput

    cut = lambda result: ToolOutput(content="cut", tool_name="rows", raw_input={}, raw_output="cut")
    return FunctionTool.from_defaults(rows, callback=cut, partial_params={"key": "preset"})(city="杭州").content


def calling(name, **arguments):
    from llama_index.core.base.llms.types import ToolCallBlock
    from llama_index.core.llms.mock import MockFunctionCallingLLM

    replies = [
        ChatMessage(role="assistant", content="done"),
        ChatMessage(
            role="assistant", blocks=[ToolCallBlock(tool_call_id="call-1", tool_name=name, tool_kwargs=arguments)]
        ),
    ]
    return MockFunctionCallingLLM(response_generator=lambda *_, **__: replies.pop())


@scene
async def agents():
    from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent

    def agent():
        return FunctionAgent(tools=[rows], llm=calling("rows", city="杭州"), streaming=False)

    return [str(await agent().run("count")), str(await AgentWorkflow([agent()]).run("count"))]


@scene
async def approval():
    from llama_index.core.agent.workflow import FunctionAgent
    from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent

    async def refund(ctx: Context, amount: int):
        question = InputRequiredEvent(prefix=f"refund {amount}?")
        return (await ctx.wait_for_event(HumanResponseEvent, waiter_event=question)).response

    handler = FunctionAgent(tools=[refund], llm=calling("refund", amount=30), streaming=False).run("refund")
    async for event in handler.stream_events():
        if isinstance(event, InputRequiredEvent):
            handler.ctx.send_event(HumanResponseEvent(response="yes"))
    return str(await handler)


@scene
def retriever():
    return texts(INDEX.as_retriever().retrieve("depots"))


@scene
async def async_retriever():
    return texts(await INDEX.as_retriever(similarity_top_k=3).aretrieve("depots"))


@scene
def restricted():
    odd = MetadataFilters(filters=[MetadataFilter(key="odd", value=1)])
    retrievers = INDEX.as_retriever(filters=odd), VectorIndexRetriever(INDEX, node_ids=["1", "2", "3", "gone"])
    return [texts(each.retrieve("depots")) for each in retrievers]


@scene
def wrapping_retrievers():
    both = QueryFusionRetriever([INDEX.as_retriever(), First()], similarity_top_k=1, num_queries=1, use_async=False)
    return texts(both.retrieve("depots"))


@scene
def postprocessor():
    engine = INDEX.as_query_engine(similarity_top_k=5, node_postprocessors=[Shortlist()])
    return texts(engine.query("depots").source_nodes), texts(asyncio.run(engine.aquery("depots")).source_nodes)


@scene
def own_spans():
    get_dispatcher().add_span_handler(handler := SimpleSpanHandler())
    First().retrieve("depots")
    FunctionTool.from_defaults(rows)(city="杭州")
    return [span.id_.partition("-")[0] for span in handler.completed_spans]


@scene
def chat_buffer():
    memory, lengths = ChatMemoryBuffer.from_defaults(token_limit=30), []
    for _ in range(2):
        memory.put(ChatMessage(content="word " * 20))
        lengths.append(len(memory.get()))
    return lengths


@scene
async def memory():
    from llama_index.core.memory import Memory

    memory = Memory.from_defaults(token_limit=100, token_flush_size=10)
    for role in ("user", "assistant", "user"):
        await memory.aput(ChatMessage(role=role, content="word " * 30))
    return len(await memory.aget())


@scene
def window():
    for words in (10, 5000):
        index = SummaryIndex([TextNode(text=" word \n" * words)])
        index.as_query_engine(response_mode="simple_summarize").query("sum up")


@scene
def sql():
    database = SQLDatabase(create_engine("sqlite://"), max_string_length=10)
    return [database.run_sql(f"SELECT 1 AS id, '{text}' AS body")[0] for text in ("short", "a long report on a depot")]


play()
