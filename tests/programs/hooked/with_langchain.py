import asyncio
import inspect
import pickle
import warnings
from typing import Annotated, TypedDict

from langchain_core.documents import BaseDocumentCompressor, Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, trim_messages
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import BaseTool, InjectedToolCallId, ToolException, tool
from langchain_core.vectorstores import InMemoryVectorStore
from langgraph.checkpoint.memory import MemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode
from langgraph.types import Command, interrupt
from scenes import mark, play, recorded_as, scene

ROWS = [{"id": number, "city": "杭州"} for number in range(3)]
CHUNKS = [f"第{number}号门店的巡检记录" for number in range(50)]
TEXTS = [f"report {number}" for number in range(9)]


def call(name, **args):
    return {"name": name, "args": args, "id": f"call-{name}", "type": "tool_call"}


def chain(*nodes, state=MessagesState, **options):
    graph, last = StateGraph(state), START
    for name, node in nodes:
        graph.add_node(name, node).add_edge(last, name)
        last = name
    return graph.add_edge(last, END).compile(**options)


def asks(*calls):
    return {"messages": [AIMessage("", tool_calls=list(calls))]}


# Tools


@tool
def rows(city: str):
    """Rows."""
    mark("inside")
    return ROWS


@tool
async def async_rows(city: str):
    """Rows."""
    mark("inside")
    return ROWS


class Lookup(BaseTool):
    name: str = "lookup"
    description: str = "Rows."

    def _run(self, city: str):
        return ROWS


@tool(response_format="content_and_artifact")
def summary():
    """Rows."""
    return "3 rows", ROWS


@tool
def commands(city: str, state: Annotated[dict, InjectedState], call_id: Annotated[str, InjectedToolCallId]):
    """Rows."""
    return Command(update={"messages": [ToolMessage("saved", tool_call_id=call_id)]})


@tool
def refuses():
    """Fails."""
    return ToolMessage("no such city", tool_call_id="call-refuses", status="error")


@tool
def fails(number: int):
    """Fails."""
    raise ToolException("the index is down")


@scene
def tools():
    node = chain(("tools", ToolNode([commands])))
    return [
        *(each.invoke(call(each.name, city="杭州")).content for each in (rows, Lookup())),
        *(each.invoke(call(each.name)).content for each in (summary, refuses)),
        node.invoke(asks(call("commands", city="杭州")))["messages"][-1].content,
    ]


@scene
async def async_tools():
    calls = [each.ainvoke(call(each.name, city="杭州")) for each in (rows, async_rows, Lookup())]
    return [message.content for message in await asyncio.gather(*calls)]


@scene
def tool_errors():
    lenient = fails.model_copy(update={"handle_tool_error": True, "handle_validation_error": True})
    assert lenient.invoke(call("fails", number=1)).status == lenient.invoke(call("fails", number="x")).status == "error"
    fails.invoke({"number": 1})


@scene
async def cancelled_tool():
    began = asyncio.Event()

    @tool
    async def hangs():
        """Never returns."""
        began.set()
        await asyncio.Event().wait()

    running = asyncio.create_task(hangs.ainvoke({}))
    await began.wait()
    running.cancel()
    return await asyncio.gather(running, return_exceptions=True)


# Searches


def filled(kind=InMemoryVectorStore):
    store = kind(DeterministicFakeEmbedding(size=8))
    store.add_documents([Document(text, id=text[-1], metadata={"even": int(text[-1]) % 2 == 0}) for text in TEXTS])
    return store


def texts(documents):
    return [document.page_content for document in documents]


def is_even(document):
    return document.metadata["even"]


class OneTenant(InMemoryVectorStore):
    def similarity_search(self, query, k=3):
        return super().similarity_search(query, k, filter=is_even)

    def _select_relevance_score_fn(self):
        return lambda score: score + 2


class Best(BaseRetriever):
    keep: int

    def _get_relevant_documents(self, query):
        return filled().similarity_search(query, k=6)[: self.keep]


class Shortlist(BaseDocumentCompressor):
    top_n: int = 2

    def compress_documents(self, docs, question, callbacks=None):
        return docs[: self.top_n]


@scene
def retriever():
    return texts(filled().as_retriever().invoke("depots"))


@scene
async def async_retriever():
    return texts(await filled().as_retriever(search_type="mmr", search_kwargs={"k": 3}).ainvoke("depots"))


@scene
def direct_search():
    return texts(document for document, _ in filled().similarity_search_with_score("depots", 5))


@scene
def filtered_searches():
    by_retriever = filled().as_retriever(search_kwargs={"filter": is_even, "k": 3})
    return texts(by_retriever.invoke("depots")), texts(filled(OneTenant).similarity_search("depots"))


@scene
def own_retrievers():
    return texts(Best(keep=6).invoke("depots")), texts(Best(keep=2).invoke("depots"))


@scene
async def wrapping_retrievers():
    try:
        from langchain_classic.retrievers import ContextualCompressionRetriever, EnsembleRetriever
    except ImportError:
        from langchain.retrievers import ContextualCompressionRetriever, EnsembleRetriever
    both = EnsembleRetriever(retrievers=[filled().as_retriever(), Best(keep=6)])
    return texts(await ContextualCompressionRetriever(base_retriever=both, base_compressor=Shortlist()).ainvoke("q"))


@scene
def appearances():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        filled(OneTenant).similarity_search_with_relevance_scores("depots")
    functions = (BaseTool.run, BaseTool.arun, OneTenant.similarity_search, Shortlist.compress_documents, interrupt)
    return [
        [(each.filename == __file__, each.lineno) for each in caught],
        [(list(inspect.signature(each).parameters), inspect.iscoroutinefunction(each)) for each in functions],
        [pickle.loads(pickle.dumps(each)) is each for each in functions],
        pickle.loads(pickle.dumps(Shortlist(top_n=1))).top_n,
    ]


# Graphs


class State(TypedDict, total=False):
    docs: list
    history: list
    answer: str


def fetch(state):
    return {"docs": list(CHUNKS), "history": [HumanMessage("汇总")]}


async def async_fetch(state):
    return fetch(state)


def answer(state):
    mark("model")
    return Command(update={"answer": str(len(state["docs"]))})


def rag(first=fetch, **options):
    shorten = RunnableLambda(lambda state: {"docs": state["docs"][:20]})
    return chain(("fetch", first), ("shorten", shorten), ("reply", answer), state=State, **options)


ASKER = {"configurable": {"thread_id": 7}, "metadata": {"user_id": "ann"}}


@scene
def nodes():
    return rag().invoke({"docs": []}, ASKER)["answer"]


@scene
async def async_nodes():
    async for update in rag(async_fetch).astream({"docs": []}, ASKER, stream_mode=["updates", "messages"]):
        mark("consumer")
        last = update
    return last


@scene
def early_break():
    for update in rag().stream({"docs": []}, ASKER):
        mark("consumer")
        return list(update)
    return None


@scene
def own_tags():
    with recorded_as("tagged", session="mine"):
        return rag().invoke({"docs": []}, ASKER)["answer"]


@scene
def functional():
    @task
    def load():
        return CHUNKS

    @entrypoint()
    def flow(count):
        return load().result()[:count]

    return flow.invoke(2)


@scene
def failing_node():
    chain(("divide", lambda state: 1 / 0), state=State).invoke({"docs": []})


@tool
def refund(amount: int):
    """Asks first."""
    return f"approved: {interrupt({'amount': amount})}"


@scene
def approval():
    graph = chain(("tools", ToolNode([refund])), checkpointer=MemorySaver())
    graph.invoke(asks(call("refund", amount=30)), ASKER)
    return graph.invoke(Command(resume={"ok": True}), ASKER)["messages"][-1].content


@scene
def breakpoint_before():
    return list(rag(checkpointer=MemorySaver(), interrupt_before=["reply"]).invoke({"docs": []}, ASKER))


@scene
def jump_to_parent():
    inner = chain(("jump", lambda state: Command(graph=Command.PARENT, update={"answer": "out"})), state=State)
    return chain(("inner", inner), state=State).invoke({"docs": []})


# Limits


@scene
def trimming():
    history = [HumanMessage(text) for text in TEXTS]
    kept = trim_messages(history, max_tokens=9, token_counter=len)
    kept = trim_messages(kept, max_tokens=5, token_counter=len)
    return len(trim_messages(max_tokens=20, token_counter=lambda messages: 10 * len(messages)).invoke(kept))


@scene
def window_memory():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            from langchain_classic.memory.buffer_window import ConversationBufferWindowMemory
        except ImportError:
            from langchain.memory.buffer_window import ConversationBufferWindowMemory
        memory = ConversationBufferWindowMemory(k=1)
    for text in TEXTS[:2]:
        memory.save_context({"input": text}, {"output": "noted"})
        loaded = memory.load_memory_variables({})
    return loaded


@scene
def sql():
    from langchain_community.tools.sql_database.tool import QuerySQLDatabaseTool
    from langchain_community.utilities.sql_database import SQLDatabase

    query = QuerySQLDatabaseTool(db=SQLDatabase.from_uri("sqlite://", max_string_length=10))
    return [query.invoke(f"SELECT '{text}' AS body") for text in ("short", "a long report on a depot")]


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def calling(*calls):
    turns = [AIMessage("", tool_calls=[{**each, "id": f"call-{number}"}]) for number, each in enumerate(calls)]
    return Model(messages=iter([*turns, AIMessage("done")]))


@scene
def middleware():
    from langchain.agents import create_agent
    from langchain.agents import middleware as kinds

    summariser = Model(messages=iter(["in short"] * 9))
    for each in (
        kinds.ContextEditingMiddleware(edits=[kinds.ClearToolUsesEdit(trigger=1, keep=2)]),
        kinds.SummarizationMiddleware(
            summariser, trigger=("messages", 7), keep=("messages", 2), trim_tokens_to_summarize=30
        ),
    ):
        agent = create_agent(calling(*[call("rows", city="杭州")] * 3), [rows], middleware=[each])
        result = agent.invoke({"messages": [("user", "count")]})
    return len(result["messages"])


@scene
def human_in_the_loop():
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware

    check = HumanInTheLoopMiddleware({"rows": True})
    agent = create_agent(calling(call("rows", city="杭州")), [rows], middleware=[check], checkpointer=MemorySaver())
    agent.invoke({"messages": [("user", "count")]}, ASKER)
    return agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), ASKER)["messages"][-1].content


@scene
def deep_agent():
    from deepagents import create_deep_agent
    from deepagents.backends.utils import create_file_data

    @tool
    def dump():
        """Much text."""
        return "a line\n" * 15_000

    agent = create_deep_agent(model=calling(call("read_file", file_path="/log"), call("dump")), tools=[dump])
    result = agent.invoke({"messages": [("user", "read")], "files": {"/log": create_file_data("one\ntwo")}})
    return [len(message.content) for message in result["messages"]]


play()
